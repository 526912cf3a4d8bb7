#include <doctest/doctest.h>

#include "composed.hpp"
#include "invariance.hpp"
#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Options = gpuprim_adjacent_difference_options;

void check_difference(Trial& trial, const Layout& layout, const Items& input, const Options& options,
                      const reference::Combine& combine, Type out) {
  trial.note(trial.note() + (options.right != 0 ? ", right" : ", left"));
  const InOut arrays(trial, layout, input, out);
  trial.run([&](gpuprim_stream* on) { return gpuprim_adjacent_difference(on, arrays.in(), arrays.out(), &options); });
  arrays.expect(reference::adjacent_difference(input.first(arrays.count()), combine, out, options.right != 0),
                Match::any_nan);
}

void check_subtraction(Trial& trial, const Layout& layout, const Items& input, bool right) {
  const Options options{.size = sizeof options, .right = right ? 1U : 0U};
  check_difference(trial, layout, input, options, reference::subtraction(input.type()), input.type());
}

const RandomCases random_differences("adjacent difference", {any_computable_type, true},
                                     [](Trial& trial, Type type, const Layout& layout) {
                                       const bool right = trial.choices().one_in(2);
                                       const Items input = trial.keys(type, trial.any_length(type));
                                       if (trial.choices().one_in(3))
                                         return check_subtraction(trial, layout, input, right);
                                       const Composed composed(trial, {{"a", type}, {"b", type}});
                                       const Composed::Function op = composed.results(type);
                                       auto options = composed.bindings().options<Options>();
                                       options.op = op.text.c_str();
                                       options.right = right ? 1 : 0;
                                       check_difference(trial, layout, input, options, op.value, type);
                                     });

}  // namespace

TEST_CASE("adjacent difference subtracts field by field") {
  const Sampling sampling{computable_types(), 4, true};
  run_sample("adjacent_difference", sampling, [](Trial& trial, Type type, const Layout& layout) {
    const bool right = trial.random.one_in(2);
    for (const uint64_t length : trial.sizes(type)) check_subtraction(trial, layout, trial.keys(type, length), right);
  });
}

TEST_CASE("adjacent difference in place reads each neighbour before it is overwritten") {
  for (const bool right : {false, true}) {
    run_edges(right ? "right difference in place" : "left difference in place", [&](Trial& trial, uint64_t length) {
      check_subtraction(trial, {.placement = Placement::in_place}, trial.input(GPUPRIM_U32, length), right);
    });
  }
  run_case("adjacent_difference of squares in place", [](Trial& trial) {
    const uint64_t length = Trial::capped((1U << 22U) + 1);
    Items squares(GPUPRIM_U32, length);
    Items odd_numbers(GPUPRIM_U32, length);
    for (uint64_t i = 0; i < length; ++i) {
      squares.set_bits(i, 0, i * i);
      odd_numbers.set_bits(i, 0, i == 0 ? 0 : 2 * i - 1);
    }
    const Operand data(trial, "data", View::allocated, squares);
    trial.run([&](gpuprim_stream* on) { return gpuprim_adjacent_difference(on, data.get(), data.get(), nullptr); });
    data.expect(odd_numbers);
  });
}

TEST_CASE("adjacent difference takes any operator, and casts to the output's type") {
  run_case("adjacent_difference with params and a table", [](Trial& trial) {
    const bool right = trial.random.one_in(2);
    for (const uint64_t length : trial.sizes(GPUPRIM_U64)) {
      const Items table = trial.input(GPUPRIM_U64, 200);
      const Array device_table = trial.upload(table);
      const uint64_t factor = trial.random.next();
      const Bindings bindings{{param(GPUPRIM_U64, factor)}, {device_table.get()}};
      auto options = bindings.options<Options>();
      options.op = "a * p0 + t0[b]";
      options.right = right ? 1 : 0;
      const auto combine = [&](const Item& a, const Item& b) {
        return Item{a[0] * factor + (b[0] < table.size() ? table.bits(b[0]) : 0)};
      };
      check_difference(trial, {View::slice, View::slice}, trial.input(GPUPRIM_U8, length), options, combine,
                       GPUPRIM_U64);
    }
  });
}

TEST_CASE("adjacent difference is the same at every alignment") {
  run_shifts("adjacent_difference", [](Trial& trial, const Shifts& shifts) {
    const Items input = trial.input(GPUPRIM_U8, 20'021);
    const Items actual = shifts.run(trial, input, input.size(), [](gpuprim_stream* stream, auto* in, auto* out) {
      return gpuprim_adjacent_difference(stream, in, out, nullptr);
    });
    expect_equal("out", actual,
                 reference::adjacent_difference(input, reference::subtraction(GPUPRIM_U8), GPUPRIM_U8, false));
  });
}

}  // namespace gpuprim::test
