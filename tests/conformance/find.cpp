#include <doctest/doctest.h>

#include "composed.hpp"
#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

void expect_found(Trial& trial, const gpuprim_array* in, const gpuprim_find_options* options, int64_t expected,
                  Type index_type = GPUPRIM_I64, View view = View::allocated) {
  const Operand index(trial, "index", without_prefix(view), index_type, 1);
  trial.run([&](gpuprim_stream* stream) { return gpuprim_find(stream, in, index.get(), options); });
  Items wanted(index_type, 1);
  wanted.set_bits(0, 0, static_cast<uint64_t>(expected) & low_bits(bit_width(index_type)));
  index.expect(wanted);
}

// The items are zero before `first`, which may be past the end. After it, some or all are not.
void check_find(Trial& trial, const Layout& layout, Type type, uint64_t length, uint64_t first, Type index_type) {
  trial.note(std::to_string(length) + " items, the first match at " + std::to_string(first));
  std::vector<double> values(length, -0.0);
  const uint64_t step = trial.random.pick<uint64_t>({1, 3, 1001, length + 1});
  for (uint64_t i = first; i < length; i += step) values[i] = 1;
  const Operand in(trial, "in", layout.in, numbers(type, values));
  expect_found(trial, in.get(), nullptr, first < in.count() ? static_cast<int64_t>(first) : -1, index_type, layout.out);
  in.expect_unchanged();
}

// Most predicates pass an early item, so a bound on the index holds them back.
void check_composed(Trial& trial, Type type, const Layout& layout, Type index_type) {
  const Composed composed(trial, item_and_index(type));
  const Composed::Function predicate = composed.predicate();
  const Operand in(trial, "in", layout.in, trial.keys(type, trial.any_length(type)));
  const std::vector<bool> passes = passing(predicate, in.contents());
  uint64_t first = trial.random.below(passes.size() + 1);
  Bindings bindings = composed.bindings();
  const std::string text = predicate.text + " && i >= p" + std::to_string(bindings.params.size());
  bindings.params.push_back(param(GPUPRIM_U64, first));
  auto options = bindings.options<gpuprim_find_options>();
  options.predicate = text.c_str();
  while (first < in.count() && !passes[first]) ++first;
  expect_found(trial, in.get(), &options, first < in.count() ? static_cast<int64_t>(first) : -1, index_type,
               layout.out);
}

const RandomCases random_finds("find", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  const Type index = any_index_type(trial.choices());
  if (type > GPUPRIM_F64 || trial.choices().one_in(2)) return check_composed(trial, type, layout, index);
  const uint64_t length = trial.any_length(type);
  check_find(trial, layout, type, length, any_size(trial.random, 0, length), index);
});

}  // namespace

TEST_CASE("find gives the first item that is not zero, or -1") {
  run_sample("find", {scalar_types(), 2}, [](Trial& trial, Type type, const Layout& layout) {
    const Type index = any_index_type(trial.random);
    for (const uint64_t length : trial.sizes(type)) {
      for (const uint64_t first : {trial.random.below(length + 1), trial.random.pick<uint64_t>({0, length})}) {
        check_find(trial, layout, type, length, first, index);
      }
    }
  });
}

TEST_CASE("find tests no item past the end, and takes matches on both sides of every tile's edge") {
  run_case("find with a predicate", [](Trial& trial) {
    const uint64_t length = trial.device.size_cap() / 4 + 1;
    const Array items = trial.upload(Items::of(GPUPRIM_U64, iota(length)));
    const auto check = [&](uint64_t count, uint64_t first) {
      trial.note(std::to_string(count) + " items, the first match at " + std::to_string(first));
      const Bindings bindings{{param(GPUPRIM_U64, first)}};
      auto options = bindings.options<gpuprim_find_options>();
      options.predicate = "x != i || i >= p0";
      expect_found(trial, slice(items.get(), 0, count).get(), &options,
                   first < count ? static_cast<int64_t>(first) : -1);
    };
    for (const uint64_t edge : edge_sizes(std::min<uint64_t>(length - 1, 20'000))) {
      check(length, edge);
      check(edge, edge - trial.random.below(2));
    }
    check(length, length - 1);
  });
}

// Reading all of it would take minutes at the least.
TEST_CASE("find leaves early") {
  run_case("find in a very long view", [](Trial& trial) {
    const uint64_t length = uint64_t{1} << (trial.device.is_software_gpu() ? 34U : 48U);
    expect_found(trial, generate(length, "i >= 70001").get(), nullptr, 70'001);
  });
}

}  // namespace gpuprim::test
