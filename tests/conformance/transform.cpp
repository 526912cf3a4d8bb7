#include <doctest/doctest.h>

#include "composed.hpp"
#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

Type any_type_like(Random& random, Type type) {
  Types fields = fields_of(type);
  for (Type& field : fields) field = random.pick(scalar_types());
  return record(fields);
}

void check_transform(Trial& trial, const Layout& layout, const Items& input, const gpuprim_transform_options* options,
                     const Items& expected, Match match = Match::bits) {
  const InOut arrays(trial, layout, input, expected.type());
  trial.run([&](gpuprim_stream* stream) { return gpuprim_transform(stream, arrays.in(), arrays.out(), options); });
  arrays.expect(expected.first(arrays.count()), match);
}

void check_casts(Trial& trial, Type type, const Layout& layout) {
  const Type out = layout.placement == Placement::apart ? any_type_like(trial.choices(), type) : type;
  for (const uint64_t length : trial.sizes(type)) {
    const Items input = trial.keys(type, length);
    trial.note(trial.note() + ", into " + name_of(out));
    const Match match = out == type ? Match::bits : Match::any_nan;
    check_transform(trial, layout, input, nullptr, reference::cast(input, out), match);
  }
}

const RandomCases random_casts("cast", {any_computable_type, true}, check_casts);

void check_composed(Trial& trial, Type type, const Layout& layout) {
  // Many results make more of each compile.
  Types fields(1 + trial.choices().below(GPUPRIM_MAX_FIELDS));
  for (Type& field : fields) field = any_scalar_type(trial.choices());
  const Type out = layout.placement == Placement::apart ? record(fields) : type;
  const Composed composed(trial, item_and_index(type));
  const Composed::Function op = composed.results(out);
  const Items input = trial.keys(type, trial.any_length(GPUPRIM_OPAQUE(64)));
  Items expected(out, input.size());
  for (uint64_t i = 0; i < input.size(); ++i) expected.set(i, op.value(input.get(i), {i}));
  auto options = composed.bindings().options<gpuprim_transform_options>();
  options.op = op.text.c_str();
  check_transform(trial, layout, input, &options, expected, Match::any_nan);
}

const RandomCases random_transforms("transform", {any_computable_type, true}, check_composed);
const RandomCases random_expressions("expression", {any_computable_type}, check_composed);

}  // namespace

TEST_CASE("transform casts to the output's type") {
  run_sample("transform", {computable_types(), 4, true}, check_casts);
}

TEST_CASE("transform gives its expression the item, the index, params and tables") {
  run_edges("transform in place with params and a table", [](Trial& trial, uint64_t length) {
    const Items table = trial.input(GPUPRIM_I64, 1000);
    const Items input = trial.input(GPUPRIM_I64, length);
    const uint64_t factor = trial.random.next();
    const Array device_table = trial.upload(table);
    const Bindings bindings{{param(GPUPRIM_I64, factor)}, {device_table.get()}};
    auto options = bindings.options<gpuprim_transform_options>();
    options.op = "x * p0 + i + t0[i % 1100 - 50]";
    Items expected(GPUPRIM_I64, length);
    for (uint64_t i = 0; i < length; ++i) {
      const uint64_t place = i % 1100 - 50;
      expected.set_bits(i, 0, input.bits(i) * factor + i + (place < table.size() ? table.bits(place) : 0));
    }
    check_transform(trial, {.placement = Placement::in_place}, input, &options, expected);
  });
}

TEST_CASE("transform fills its output from the index alone") {
  run_case("transform with no input, and of a counting view", [](Trial& trial) {
    for (const uint64_t length : trial.sizes(GPUPRIM_U16)) {
      trial.note(std::to_string(length) + " items");
      const Items expected = reference::cast(Items::of(GPUPRIM_U64, iota(length)), GPUPRIM_U16);
      const Operand filled(trial, "filled", View::slice, GPUPRIM_U16, length);
      const gpuprim_transform_options options{sizeof options, "i"};
      trial.run([&](gpuprim_stream* stream) { return gpuprim_transform(stream, nullptr, filled.get(), &options); });
      filled.expect(expected);

      const Operand counted(trial, "counted", View::slice, GPUPRIM_U16, length);
      const Array counting = generate(length, "i");
      trial.run([&](gpuprim_stream* stream) { return gpuprim_transform(stream, counting.get(), counted.get(), {}); });
      counted.expect(expected);
    }
  });
}

}  // namespace gpuprim::test
