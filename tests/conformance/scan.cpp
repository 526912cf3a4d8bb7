#include <doctest/doctest.h>

#include "invariance.hpp"
#include "operators.hpp"
#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

struct Form {
  bool exclusive;
  bool with_init;
};

void check_scan(Trial& trial, const Layout& layout, const Operator& op, Form form, uint64_t length) {
  const Items input = op.input(trial, length);
  trial.note(trial.note() + (form.exclusive ? ", exclusive" : ", inclusive"));
  const Init init(trial, op, form.with_init);
  const InOut arrays(trial, layout, input, op.fold.out);
  auto options = init.options<gpuprim_scan_options>(op);
  options.exclusive = form.exclusive ? 1 : 0;
  trial.run([&](gpuprim_stream* stream) { return gpuprim_scan(stream, arrays.in(), arrays.out(), &options); });
  const auto scan = form.exclusive ? reference::exclusive_scan : reference::inclusive_scan;
  arrays.expect(scan(input.first(arrays.count()), init.fold()).first(arrays.count()), op.match());
}

void check_operator(Trial& trial, const Layout& layout, const Operator& op) {
  const bool exclusive = trial.choices().one_in(2);
  const Form form{exclusive, trial.choices().one_in(2) || (exclusive && !op.fold.identity)};
  for (const uint64_t length : trial.sizes(op.in)) check_scan(trial, layout, op, form, length);
}

void check_plain(Trial& trial, const Operator& op) { check_operator(trial, {}, op); }

Items scan(Trial& trial, const Items& input, Type type, const gpuprim_scan_options& options) {
  const Operand in(trial, "in", View::allocated, input);
  const Operand out(trial, "out", View::allocated, type, input.size());
  trial.run([&](gpuprim_stream* stream) { return gpuprim_scan(stream, in.get(), out.get(), &options); });
  return out.read();
}

constexpr gpuprim_scan_options exclusive_sum{.size = sizeof(gpuprim_scan_options), .exclusive = 1};

Items offsets_of(const Items& counts) {
  return reference::exclusive_scan(counts, reference::builtin_fold({Builtin::sum}, counts.type()));
}

void check_total(Trial& trial, const Layout& layout, const Operator& op, bool with_init, uint64_t length) {
  const Operand in(trial, "in", layout.in, op.input(trial, length));
  const Operand out(trial, "out", without_prefix(layout.out), op.fold.out, length + 1);
  const Init init(trial, op, with_init);
  auto options = init.options<gpuprim_scan_options>(op);
  options.exclusive = 1;
  trial.run([&](gpuprim_stream* stream) { return gpuprim_scan(stream, in.get(), out.get(), &options); });
  out.expect(reference::exclusive_scan(in.contents().first(in.count()), init.fold()), op.match());
  in.expect_unchanged();
}

const RandomCases random_scans("scan", {any_computable_type, true}, [](Trial& trial, Type type, const Layout& layout) {
  const bool apart = layout.placement == Placement::apart;
  const Operator op = any_operator(trial, type, apart);
  if (!apart || !trial.choices().one_in(4)) return check_operator(trial, layout, op);
  const bool with_init = trial.choices().one_in(2) || !op.fold.identity;
  check_total(trial, layout, op, with_init, trial.any_length(op.in));
});

}  // namespace

TEST_CASE("scan folds every type between every kind of array") {
  run_sample("scan", {computable_types(), 5, true}, [](Trial& trial, Type type, const Layout& layout) {
    check_operator(trial, layout, any_builtin(trial.random, type));
  });
}

TEST_CASE("scan has every built-in operator") { run_choices("scan", scalar_builtins(), 1, check_plain); }

TEST_CASE("scan accumulates in the output's type") {
  run_choices("scan", converting_sums(), 1, check_plain);
  run_case("scan of i8 hundreds", [](Trial& trial) {
    expect_equal("out", scan(trial, numbers(GPUPRIM_I8, {100, 100, 100, 100}), GPUPRIM_I32, exclusive_sum),
                 numbers(GPUPRIM_I32, {0, 100, 200, 300}));
  });
}

TEST_CASE("scan carries across tiles and groups of tiles") {
  const Operator sum = builtin(Builtin::sum, GPUPRIM_U32);
  run_edges("scan of u32", [&](Trial& trial, uint64_t length) { check_scan(trial, {}, sum, {false, false}, length); });
  run_case("scan of millions of items", [&](Trial& trial) {
    const uint64_t length = Trial::capped(trial.device.is_real_gpu() ? 20'000'003 : 2'300'003);
    check_scan(trial, {}, sum, {false, false}, length);
  });
}

TEST_CASE("scan keeps its operands in order, with init first") {
  const Operator op = affine();
  run_case("scan of affine maps, inclusive", [&](Trial& trial) {
    const gpuprim_scan_options options{sizeof options, op.text.c_str()};
    expect_equal("out",
                 scan(trial, Items::of<std::array<uint32_t, 2>>(op.in, {{2, 1}, {3, 1}, {5, 1}}), op.in, options),
                 Items::of<std::array<uint32_t, 2>>(op.in, {{2, 1}, {6, 4}, {30, 21}}));
    check_scan(trial, {}, op, {false, false}, Trial::capped(2'300'003));
  });
  run_edges("scan of affine maps, exclusive and in place,", [&](Trial& trial, uint64_t length) {
    check_scan(trial, {.placement = Placement::in_place}, op, {true, true}, length);
  });
  run_choices("scan", custom_operators(), 1, check_plain);
}

TEST_CASE("an exclusive scan into one more item also writes the total") {
  run_edges("scan with a total, in place,", [](Trial& trial, uint64_t length) {
    const Operand data(trial, "data", View::allocated, trial.input(GPUPRIM_U32, length + 1));
    const Array counts = slice(data.get(), 0, length);
    trial.run([&](gpuprim_stream* stream) { return gpuprim_scan(stream, counts.get(), data.get(), &exclusive_sum); });
    data.expect(offsets_of(data.contents().first(length)));
  });
  run_case("scan with a total, of a prefix", [](Trial& trial) {
    for (const uint64_t length : trial.sizes(GPUPRIM_I64)) {
      check_total(trial, {View::prefix, View::reverse}, builtin(Builtin::sum, GPUPRIM_I64), false, length);
    }
  });
}

TEST_CASE("a scan may have more tiles than a Vulkan grid has blocks") {
  for (const Device& device : devices()) {
    if (std::string_view(device.info.backend) != "vulkan") continue;
    run_case(device, pitfall("scan of more than 65,535 tiles"), [](Trial& trial) {
      const uint64_t length = Trial::capped(uint64_t{66'000} * (trial.device.is_software_gpu() ? 1024 : 16'384));
      const Array out = allocate(trial.device.handle, GPUPRIM_U8, length);
      require_ok(gpuprim_scan(trial.stream(), generate(length, "u8(i % 257 == 0)").get(), out.get(), nullptr));
      const Operand right(trial, "the number of right items", View::allocated, GPUPRIM_U64, 1);
      require_ok(gpuprim_reduce(trial.stream(), map(out.get(), "x == u8(i / 257 + 1)").get(), right.get(), nullptr));
      right.expect(Items::of<uint64_t>(GPUPRIM_U64, {length}));
    });
  }
}

// Shaders add without looking for denormals where all of a warp's terms are too large to make any.
TEST_CASE("float sums keep their denormals") {
  for (const uint64_t exponent : {0U, 23U, 24U}) {
    run_case(
        pitfall("sums of floats that cancel to their last bit, exponent " + std::to_string(exponent)),
        [&](Trial& trial) {
          // Zeros, but for a pair of neighbours and a pair in two tiles: few enough for every grouping to be exact.
          constexpr uint64_t sign = uint64_t{1} << 31U;
          Items input(GPUPRIM_F32, 30'000);
          for (uint64_t i = 0; i < input.size(); ++i) input.set_bits(i, 0, 0);
          for (const auto& [first, second] : {std::pair{100U, 101U}, std::pair{4000U, 25'000U}}) {
            input.set_bits(first, 0, exponent << 23U | 1U);
            input.set_bits(second, 0, sign | exponent << 23U);
          }
          const auto sum = reference::builtin_fold({Builtin::sum}, GPUPRIM_F32);
          const Items sums = scan(trial, input, GPUPRIM_F32, {.size = sizeof(gpuprim_scan_options)});
          expect_equal("out", sums, reference::inclusive_scan(input, sum));

          const Operand in(trial, "in", View::allocated, input);
          const Operand total(trial, "total", View::allocated, GPUPRIM_F32, 1);
          trial.run([&](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.get(), total.get(), nullptr); });
          total.expect(reference::reduce(input, sum));
        });
  }
}

// Shaders take the device's products first, and make a run's again if one of them is not a normal number.
TEST_CASE("a map's products keep their denormals") {
  run_case(pitfall("scan of halved floats"), [](Trial& trial) {
    Items input(GPUPRIM_F32, 30'000);
    Items halves(GPUPRIM_F32, input.size());
    for (uint64_t i = 0; i < input.size(); ++i) {
      // Only some halves are denormals. The others are small enough for every grouping to be exact.
      const uint64_t sign = i % 2 << 31U;
      const bool is_tiny = i / 2 % 1001 == 1000;
      input.set_bits(i, 0, sign | (is_tiny ? 1U : 2U) << 23U);
      halves.set_bits(i, 0, sign | (is_tiny ? 1U << 22U : 1U << 23U));
    }
    const Operand in(trial, "in", View::allocated, input);
    const Operand out(trial, "out", View::allocated, GPUPRIM_F32, input.size());
    const Array halved = map(in.get(), "x * 0.5", {});
    trial.run([&](gpuprim_stream* stream) { return gpuprim_scan(stream, halved.get(), out.get(), nullptr); });
    out.expect(reference::inclusive_scan(halves, reference::builtin_fold({Builtin::sum}, GPUPRIM_F32)));
  });
}

TEST_CASE("a float scan has the same bits on every run and at every alignment") {
  const auto sums = [](gpuprim_stream* stream, auto* in, auto* out) { return gpuprim_scan(stream, in, out, {}); };
  run_case(pitfall("scan of rough floats, repeated"), [&](Trial& trial) {
    const uint64_t length = trial.device.size_cap();
    expect_repeatable(trial, {rough_floats(length, 0), rough_floats(length, 1)}, length, sums);
  });
  run_shifts("scan", [&](Trial& trial, const Shifts& shifts) {
    const Items input = rough_floats(40'040, trial.random.fraction());
    expect_equal("out", shifts.run(trial, input, input.size(), sums), Shifts{}.run(trial, input, input.size(), sums));
  });
  for (const Type type : {GPUPRIM_U8, GPUPRIM_U64}) {
    run_shifts("scan of " + name_of(type), [&](Trial& trial, const Shifts& shifts) {
      const Items input = trial.input(type, 20'020);
      expect_equal("out", shifts.run(trial, input, input.size(), sums), Shifts{}.run(trial, input, input.size(), sums));
    });
  }
}

}  // namespace gpuprim::test
