#include <doctest/doctest.h>

#include <algorithm>

#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

void expect_swapped(const Operand& a, const Operand& b) {
  const uint64_t count = std::min(a.count(), b.count());
  a.expect(b.contents().first(count));
  b.expect(a.contents().first(count));
}

void expect_items_swapped(const Operand& a, uint64_t a_index, const Operand& b, uint64_t b_index) {
  Items expected_a = a.contents();
  Items expected_b = b.contents();
  expected_a.assign(a_index, b.contents(), b_index);
  expected_b.assign(b_index, a.contents(), a_index);
  a.expect(expected_a);
  b.expect(expected_b);
}

void check_ranges(Trial& trial, Type type, const Layout& layout) {
  for (const uint64_t length : trial.sizes(type)) {
    const Operand a(trial, "a", layout.in, trial.input(type, length));
    const Operand b(trial, "b", layout.out, make_items(trial.random, type, length));
    trial.run([&](gpuprim_stream* stream) { return gpuprim_swap_ranges(stream, a.get(), b.get(), nullptr); });
    expect_swapped(a, b);
  }
}

const RandomCases random_ranges("swap ranges", {any_movable_type, false, true}, check_ranges);

void check_items(Trial& trial, Type type, const Layout& layout) {
  std::vector<uint64_t> lengths{1, 2, 12, 1001};
  if (trial.is_random()) lengths = {any_size(trial.random, 1, 5000)};
  for (const uint64_t length : lengths) {
    const Operand a(trial, "a", without_prefix(layout.in), trial.input(type, length));
    const Operand b(trial, "b", without_prefix(layout.out), make_items(trial.random, type, length + 3));
    const uint64_t i = trial.random.below(length);
    const uint64_t j = trial.random.below(length + 3);
    trial.run([&](gpuprim_stream* stream) { return gpuprim_iter_swap(stream, a.get(), i, b.get(), j, nullptr); });
    expect_items_swapped(a, i, b, j);
  }
}

const RandomCases random_items("iter swap", {any_movable_type, false, true}, check_items);

}  // namespace

TEST_CASE("swap_ranges exchanges two arrays") {
  run_sample("swap_ranges", {movable_types(), 3, false, true}, check_ranges);
}

TEST_CASE("iter_swap exchanges one item of each array") {
  run_sample("iter_swap", {movable_types(), 2, false, true}, check_items);
}

TEST_CASE("iter_swap works within one array, and on one item") {
  run_case("iter_swap within an array", [](Trial& trial) {
    for (const View view : {View::slice, View::host}) {
      const Operand array(trial, "array", view, numbers(GPUPRIM_I16, {1, 2, 3, 4}));
      trial.run([&](gpuprim_stream* stream) { return gpuprim_iter_swap(stream, array.get(), 2, array.get(), 2, {}); });
      array.expect_unchanged();
      trial.run([&](gpuprim_stream* stream) { return gpuprim_iter_swap(stream, array.get(), 3, array.get(), 0, {}); });
      array.expect(numbers(GPUPRIM_I16, {4, 2, 3, 1}));
    }
  });
}

TEST_CASE("swaps go from one device to another") {
  run_across_devices("swaps", [](Trial& one, Trial& other) {
    for (const uint64_t length : one.sizes(GPUPRIM_U32)) {
      const Operand a(one, "a", View::slice, one.input(GPUPRIM_U32, length));
      const Operand b(other, "b", View::step, one.input(GPUPRIM_U32, length));
      require_ok(gpuprim_swap_ranges(nullptr, a.get(), b.get(), nullptr));
      one.device.synchronize();
      other.device.synchronize();
      expect_swapped(a, b);
    }
    const Operand a(one, "a", View::slice, one.input(GPUPRIM_U32, 5));
    const Operand b(other, "b", View::slice, one.input(GPUPRIM_U32, 9));
    require_ok(gpuprim_iter_swap(nullptr, a.get(), 4, b.get(), 7, nullptr));
    one.device.synchronize();
    other.device.synchronize();
    expect_items_swapped(a, 4, b, 7);
  });
}

}  // namespace gpuprim::test
