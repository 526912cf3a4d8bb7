#include <doctest/doctest.h>

#include "invariance.hpp"
#include "operators.hpp"
#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

Items reduce(Trial& trial, const Operand& in, Type type, const gpuprim_reduce_options* options,
             View out_view = View::allocated) {
  const Operand out(trial, "out", without_prefix(out_view), type, 1);
  trial.run([&](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.get(), out.get(), options); });
  in.expect_unchanged();
  return out.read();
}

void check_reduce(Trial& trial, const Layout& layout, const Operator& op, bool with_init, uint64_t length) {
  const Operand in(trial, "in", layout.in, op.input(trial, length));
  const Init init(trial, op, with_init);
  const auto options = init.options<gpuprim_reduce_options>(op);
  expect_equal("out", reduce(trial, in, op.fold.out, &options, layout.out),
               reference::reduce(in.contents().first(in.count()), init.fold()), op.match());
}

void check_operator(Trial& trial, const Layout& layout, const Operator& op) {
  const bool with_init = trial.random.one_in(2);
  for (const uint64_t length : trial.sizes(op.in)) {
    if (length > 0 || with_init || op.fold.identity) check_reduce(trial, layout, op, with_init, length);
  }
}

void check_plain(Trial& trial, const Operator& op) { check_operator(trial, {}, op); }

const RandomCases random_reductions("reduce", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  const Operator op = any_operator(trial, type, true);
  const bool with_init = trial.choices().one_in(2) || (!op.fold.identity && layout.in == View::prefix);
  const uint64_t least = with_init || op.fold.identity ? 0 : 1;
  check_reduce(trial, layout, op, with_init, std::max(least, trial.any_length(op.in)));
});

}  // namespace

TEST_CASE("reduce folds every type from every kind of array") {
  run_sample("reduce", {computable_types(), 3}, [](Trial& trial, Type type, const Layout& layout) {
    check_operator(trial, layout, any_builtin(trial.random, type));
  });
}

TEST_CASE("reduce has every built-in operator") { run_choices("reduce", scalar_builtins(), 1, check_plain); }

TEST_CASE("reduce accumulates in the output's type") {
  run_choices("reduce", converting_sums(), 1, check_plain);
  run_case("reduce of f16 ones", [](Trial& trial) {
    const Operand ones(trial, "in", View::allocated, numbers(GPUPRIM_F16, std::vector<double>(40'000, 1)));
    expect_equal("out", reduce(trial, ones, GPUPRIM_F16, nullptr), numbers(GPUPRIM_F16, {40'000}));
  });
}

TEST_CASE("reduce keeps its operands in order, with init first") {
  run_edges("reduce of affine maps",
            [op = affine()](Trial& trial, uint64_t length) { check_reduce(trial, {}, op, true, length); });
  run_choices("reduce", custom_operators(), 1, check_plain);
}

TEST_CASE("reduce takes init from a table") {
  run_case("reduce with init in device memory", [](Trial& trial) {
    const Operand in(trial, "in", View::allocated, numbers(GPUPRIM_I32, {1, 2, 3}));
    const Array carried = trial.upload(numbers(GPUPRIM_I32, {1000}));
    const Bindings bindings{{}, {carried.get()}};
    auto options = bindings.options<gpuprim_reduce_options>();
    options.init = "t0[0]";
    expect_equal("out", reduce(trial, in, GPUPRIM_I32, &options), numbers(GPUPRIM_I32, {1006}));
  });
}

TEST_CASE("in a minimum a NaN wins, and of equal items the first") {
  run_case(pitfall("reduce min of special floats"), [](Trial& trial) {
    const gpuprim_reduce_options options{sizeof options, "min"};
    const auto check = [&](const std::vector<uint32_t>& bits, uint32_t expected) {
      const Operand in(trial, "in", View::allocated, Items::of(GPUPRIM_F32, bits));
      expect_equal("out", reduce(trial, in, GPUPRIM_F32, &options), Items::of<uint32_t>(GPUPRIM_F32, {expected}));
    };
    check({0x7F800000}, 0x7F800000);
    for (const uint64_t length : {3, 130, 5000, 39'000}) {
      trial.note(std::to_string(length) + " items");
      const uint64_t place = trial.random.below(length - 1);
      for (const uint32_t zero : {0x00000000U, 0x80000000U}) {
        std::vector<uint32_t> bits(place, 0x3F800000);
        bits.push_back(zero);
        bits.resize(length, zero ^ 0x80000000U);
        check(bits, zero);
      }
      std::vector<uint32_t> bits(place, 0xFF800000);
      bits.push_back(0x7FC00123);
      bits.resize(length, 0xFFC00456);
      check(bits, 0x7FC00123);
    }
  });
}

TEST_CASE("on a GPU, small floats beside an index add up before they meet a large one") {
  for (const Device& device : devices()) {
    if (device.is_cpu()) continue;
    run_case(device, pitfall("reduce of small floats and an index"), [](Trial& trial) {
      const Array in = generate(1U << 22U, "(i == 0 ? f32(16777216) : i < 1024 ? f32(0.25) : f32(0), i)");
      const Operand out(trial, "out", View::allocated, GPUPRIM_PAIR(GPUPRIM_F32, GPUPRIM_I64), 1);
      const gpuprim_reduce_options options{sizeof options, "(sum, min)"};
      trial.run([&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out.get(), &options); });
      CHECK(std::bit_cast<float>(static_cast<uint32_t>(out.read().bits(0, 0))) >= 16777216.0F + 128);
    });
  }
}

TEST_CASE("a float sum has the same bits on every run and at every alignment") {
  const auto sum = [](gpuprim_stream* stream, auto* in, auto* out) { return gpuprim_reduce(stream, in, out, {}); };
  run_case(pitfall("reduce of rough floats, repeated"), [&](Trial& trial) {
    const uint64_t length = trial.device.size_cap() / 2;
    expect_repeatable(trial, {rough_floats(length, 0), rough_floats(length, 1)}, 1, sum);
  });
  run_shifts("reduce", [&](Trial& trial, const Shifts& shifts) {
    const Items input = rough_floats(40'040, trial.random.fraction());
    expect_equal("out", shifts.run(trial, input, 1, sum), Shifts{}.run(trial, input, 1, sum));
  });
}

}  // namespace gpuprim::test
