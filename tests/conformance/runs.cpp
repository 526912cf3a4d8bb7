// Unique, run-length encoding, expand and reduce by key.
#include <doctest/doctest.h>

#include "invariance.hpp"
#include "operators.hpp"
#include "outputs.hpp"
#include "random.hpp"
#include "sample.hpp"
#include "segments.hpp"
#include "tests/group_by.hpp"

namespace gpuprim::test {
namespace {

using Places = std::vector<uint64_t>;

Places begins_of(const Spans& runs) {
  Places begins;
  for (const Span run : runs) begins.push_back(run.begin);
  return begins;
}

// Runs of any length from one item to all of them, which add up to `total`.
Lengths any_runs(Trial& trial, uint64_t total) {
  const auto longest = trial.random.pick<uint64_t>({1, 3, 100, total + 1});
  trial.note(std::to_string(total) + " keys in runs of up to " + std::to_string(longest));
  Lengths lengths;
  for (; total > 0; total -= lengths.back()) lengths.push_back(std::min(total, 1 + trial.random.below(longest)));
  return lengths;
}

std::string describe(const KeyKind& kind) { return ", keys " + Cutting{SegmentForm::runs, kind}.name(); }

struct Unique {
  Type key;
  bool stepping = false;
  Layout keys;
  Type value = 0;
  Layout values;
  Output indices;
  Output count{GPUPRIM_U32};
};

void check_unique(Trial& trial, const Unique& unique, const Lengths& lengths) {
  const KeyKind kind{unique.key, unique.keys.in, unique.stepping};
  trial.note(trial.note() + describe(kind));
  const Items input = keys_in_runs(trial.random, kind, lengths);
  Compacted keys(trial, "keys", unique.keys, input);
  std::optional<Compacted> values;
  if (unique.value != 0)
    values.emplace(trial, "values", unique.values, make_items(trial.random, unique.value, input.size()));
  const Places firsts =
      begins_of(runs_of(input.first(std::min(keys.count(), values ? values->count() : UINT64_MAX)), kind));

  Outputs outputs(trial);
  gpuprim_unique_options options{sizeof options};
  const Equality equality(kind, options);
  if (values) {
    options.values = values->in();
    options.unique_values = values->out(outputs, firsts, unique.value);
  }
  options.indices = outputs.add("indices", unique.indices, integers(firsts));
  gpuprim_array* out = keys.out(outputs, firsts, unique.key);
  gpuprim_array* count = outputs.add_count(unique.count, firsts.size());
  outputs.run([&](gpuprim_stream* on) { return gpuprim_unique_consecutive(on, keys.in(), out, count, &options); });
  keys.expect(outputs);
  if (values) values->expect(outputs);
}

void check_unique_shapes(Trial& trial, const Unique& unique) {
  for_each_shape(trial, unique.value != 0 ? unique.value : unique.key,
                 [&](const Lengths& lengths) { check_unique(trial, unique, lengths); });
}

struct Encoding {
  KeyKind keys;
  Output unique_keys;
  Output lengths;
  Output offsets;
  Output count{GPUPRIM_I64};
};

void check_encoding(Trial& trial, const Encoding& encoding, const Lengths& shape) {
  trial.note(trial.note() + describe(encoding.keys));
  const Operand keys(trial, "keys", encoding.keys.view, keys_in_runs(trial.random, encoding.keys, shape));
  const Spans runs = runs_of(keys.contents().first(keys.count()), encoding.keys);
  Lengths sizes;
  for (const Span run : runs) sizes.push_back(run.end - run.begin);
  Places offsets = begins_of(runs);
  offsets.push_back(keys.count());

  Outputs outputs(trial);
  gpuprim_run_length_options options{sizeof options};
  const Equality equality(encoding.keys, options);
  options.offsets = outputs.add_closed("offsets", encoding.offsets, integers(offsets));
  gpuprim_array* firsts = outputs.add("unique_keys", encoding.unique_keys, keys.contents().gather(begins_of(runs)));
  gpuprim_array* lengths = outputs.add("lengths", encoding.lengths, integers(sizes));
  gpuprim_array* count = outputs.add_count(encoding.count, runs.size());
  outputs.run(
      [&](gpuprim_stream* on) { return gpuprim_run_length_encode(on, keys.get(), firsts, lengths, count, &options); });
  keys.expect_unchanged();
}

void check_encoding_shapes(Trial& trial, const Encoding& encoding) {
  for_each_shape(trial, encoding.keys.type, [&](const Lengths& shape) { check_encoding(trial, encoding, shape); });
}

struct Expansion {
  Type type;  // 0 for no items
  Layout layout;
  Output lengths;
  Output indices;
  Output ranks;
  Output count{GPUPRIM_I32};
};

// Lengths wrap in a narrow type, and so can be negative.
void check_expand(Trial& trial, const Expansion& expansion, const Lengths& shape) {
  const Type length_type = expansion.lengths.type;
  trial.note(trial.note() + ", lengths " + name_of(length_type) + " " + name_of(expansion.lengths.view));
  const Operand lengths(trial, "lengths", expansion.lengths.view, reference::cast(integers(shape), length_type));
  std::optional<Compacted> items;
  if (expansion.type != 0)
    items.emplace(trial, "items", expansion.layout, make_items(trial.random, expansion.type, shape.size()));
  Places sources;
  Places ranks;
  bool negative = false;
  for (uint64_t i = 0; i < std::min(lengths.count(), items ? items->count() : UINT64_MAX); ++i) {
    const auto length = static_cast<int64_t>(to_double(length_type, lengths.contents().bits(i)));
    negative = negative || length < 0;
    for (int64_t rank = 0; rank < length; ++rank) {
      sources.push_back(i);
      ranks.push_back(static_cast<uint64_t>(rank));
    }
  }

  Outputs outputs(trial);
  const gpuprim_expand_options options{sizeof options, outputs.add("indices", expansion.indices, integers(sources)),
                                       outputs.add("ranks", expansion.ranks, integers(ranks))};
  const gpuprim_array* in = items ? items->in() : nullptr;
  gpuprim_array* out = items ? items->out(outputs, sources, expansion.type) : nullptr;
  gpuprim_array* count = outputs.add_count(expansion.count, sources.size());
  outputs.run([&](gpuprim_stream* on) { return gpuprim_expand(on, in, lengths.get(), out, count, &options); },
              negative);
  lengths.expect_unchanged();
  if (items) items->expect(outputs);
}

void check_expand_shapes(Trial& trial, const Expansion& expansion) {
  for_each_shape(trial, expansion.type != 0 ? expansion.type : Type{GPUPRIM_I64},
                 [&](const Lengths& shape) { check_expand(trial, expansion, shape); });
  if (trial.is_random()) return;  // its narrow lengths wrap
  trial.note("negative lengths");
  if (is_signed(expansion.lengths.type)) check_expand(trial, expansion, {2, UINT64_MAX, 100, 0, UINT64_MAX - 99, 1});
}

struct Grouping {
  KeyKind keys;
  Layout values;
  bool with_init = false;
  Output unique_keys;
  Output count{GPUPRIM_U64};
};

void check_reduce_by_key(Trial& trial, const Grouping& grouping, const Operator& op, const Lengths& shape) {
  const std::string note = trial.note() + describe(grouping.keys);
  const Items key_items = keys_in_runs(trial.random, grouping.keys, shape);
  const Items value_items = op.input(trial, key_items.size());
  trial.note(note + ", " + op.text);
  const Operand keys(trial, "keys", grouping.keys.view, key_items);
  const Operand values(trial, "values", grouping.values.in, value_items);
  const Init init(trial, op, grouping.with_init);
  const Spans runs = runs_of(key_items.first(std::min(keys.count(), values.count())), grouping.keys);
  Items folds(op.fold.out, runs.size());
  for (uint64_t r = 0; r < runs.size(); ++r)
    folds.assign(r, reference::reduce(items_in(value_items, runs[r]), init.fold()), 0);

  Outputs outputs(trial);
  auto options = init.options<gpuprim_reduce_by_key_options>(op);
  const Equality equality(grouping.keys, options);
  gpuprim_array* firsts = outputs.add("unique_keys", grouping.unique_keys, key_items.gather(begins_of(runs)));
  gpuprim_array* totals = outputs.add("totals", {op.fold.out, grouping.values.out}, folds, op.match());
  gpuprim_array* count = outputs.add_count(grouping.count, runs.size());
  outputs.run([&](gpuprim_stream* on) {
    return gpuprim_reduce_by_key(on, keys.get(), values.get(), firsts, totals, count, &options);
  });
  keys.expect_unchanged();
  values.expect_unchanged();
}

void check_group_shapes(Trial& trial, const Grouping& grouping, const Operator& op) {
  for_each_shape(trial, op.in, [&](const Lengths& shape) { check_reduce_by_key(trial, grouping, op, shape); });
}

Output any_output(Random& random, Type type) {
  return random.one_in(4) ? Output{} : Output{type, random.pick(output_views(type))};
}

void check_any_unique(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  const Type value = random.one_in(2) ? 0 : random.pick(movable_types());
  const Layout values =
      value == 0 ? Layout{} : Layout{random.pick(input_views(value)), random.pick(output_views(value))};
  check_unique_shapes(trial, {type, is_integer(type) && random.one_in(3), layout, value, values,
                              any_index_output(random), any_index_output(random)});
}

const RandomCases random_uniques("unique", {any_computable_type, true}, check_any_unique);

void check_any_encoding(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  check_encoding_shapes(trial, {{type, layout.in, is_integer(type) && random.one_in(3)},
                                random.one_in(4) ? Output{} : Output{type, layout.out},
                                any_index_output(random),
                                any_index_output(random)});
}

const RandomCases random_encodings("run length", {any_computable_type}, check_any_encoding);

void check_any_expansion(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  const Type lengths = GPUPRIM_I8 + random.below(8);
  check_expand_shapes(trial, {type,
                              layout,
                              {lengths, random.pick(input_views(lengths))},
                              any_index_output(random),
                              any_index_output(random),
                              any_index_output(random)});
}

const RandomCases random_expansions("expand", {any_movable_type}, check_any_expansion);

void check_any_grouping(Trial& trial, const Layout& layout, const Operator& op) {
  Random& random = trial.choices();
  const KeyKind keys = any_key_kind(random);
  check_group_shapes(trial, {keys, layout, random.one_in(2), any_output(random, keys.type), any_index_output(random)},
                     op);
}

const RandomCases random_groupings("reduce by key", {any_computable_type},
                                   [](Trial& trial, Type type, const Layout& layout) {
                                     check_any_grouping(trial, layout, any_operator(trial, type, true));
                                   });

}  // namespace

TEST_CASE("unique keeps the first key of each run, where all NaNs are equal and so are the two zeros") {
  constexpr Layout in_place{.placement = Placement::in_place};
  const Unique floats{GPUPRIM_F32, false, in_place, GPUPRIM_U32, in_place};
  run_case("unique of floats with values, in place", [&](Trial& trial) { check_unique_shapes(trial, floats); });
  run_edges("unique of floats with values, in place,",
            [&](Trial& trial, uint64_t length) { check_unique(trial, floats, any_runs(trial, length)); });
  run_case("unique by a custom equality, with indices", [](Trial& trial) {
    check_unique_shapes(trial, {.key = GPUPRIM_U8, .stepping = true, .indices = {GPUPRIM_I64}});
  });
  run_sample("unique", {computable_types(), 1, true}, check_any_unique);
}

TEST_CASE("run-length encoding gives each run's key, length and offset, and the closing offset if there is room") {
  const Encoding whole{{GPUPRIM_F32}, {GPUPRIM_F32}, {GPUPRIM_I32}, {GPUPRIM_I64}};
  run_case("run length of floats", [&](Trial& trial) { check_encoding_shapes(trial, whole); });
  run_edges("run length of floats",
            [&](Trial& trial, uint64_t length) { check_encoding(trial, whole, any_runs(trial, length)); });
  run_sample("run length", {computable_types(), 1}, check_any_encoding);
}

TEST_CASE("expand repeats each item, and gives each result's source and rank") {
  run_case("expand with indices and ranks", [](Trial& trial) {
    check_expand_shapes(trial, {GPUPRIM_U32, {}, {GPUPRIM_I32}, {GPUPRIM_I32}, {GPUPRIM_I64}});
  });
  run_case("expand of 255-byte items, in long loops", [](Trial& trial) {
    constexpr Type type = GPUPRIM_OPAQUE(255);
    const Items items = make_items(trial.random, type, 1);
    const uint64_t repeats = Trial::capped(145'000);
    const Array lengths = trial.upload(Items::of<uint64_t>(GPUPRIM_U64, {repeats}));
    const Array in = trial.upload(items);
    const Operand out(trial, "out", View::allocated, type, repeats);
    trial.run([&](auto* on) { return gpuprim_expand(on, in.get(), lengths.get(), out.get(), nullptr, nullptr); });
    out.expect(items.gather(Places(repeats, 0)));
  });
  run_sample("expand", {movable_types(), 1}, check_any_expansion);
}

TEST_CASE("the count of an expansion saturates") {
  const std::vector<Type> types{GPUPRIM_I32, GPUPRIM_U32, GPUPRIM_I64};
  for (const Device& device : devices()) {
    for (const Type type : sample_of(device, "expand", types, 1)) {
      run_case(device, "expand past the largest " + name_of(type), [&](Trial& trial) {
        check_expand_shapes(trial, {0, {}, {GPUPRIM_I64}, {GPUPRIM_I32}, {}, {type}});
        const uint64_t huge = type == GPUPRIM_I64 ? INT64_MAX : uint64_t{1} << 32U;
        trial.note("lengths of " + std::to_string(huge));
        const Array lengths = trial.upload(Items::of<uint64_t>(GPUPRIM_I64, {2, huge, huge, huge, 1}));
        Outputs outputs(trial);
        const gpuprim_expand_options options{sizeof options,
                                             outputs.add_fixed("indices", {GPUPRIM_I32}, integers({0, 0, 1, 1}), 4)};
        gpuprim_array* count = outputs.add_count({type}, from_double(type, 1e30));
        outputs.run([&](auto* on) { return gpuprim_expand(on, nullptr, lengths.get(), nullptr, count, &options); },
                    true);
      });
    }
  }
}

TEST_CASE("reduce by key folds each run, in order and with init first") {
  const Grouping plain{.unique_keys = {GPUPRIM_U32}};
  const Operator sum = builtin(Builtin::sum, GPUPRIM_F32);
  run_case("reduce by key of floats", [&](Trial& trial) { check_group_shapes(trial, plain, sum); });
  run_edges("reduce by key of floats",
            [&](Trial& trial, uint64_t length) { check_reduce_by_key(trial, plain, sum, any_runs(trial, length)); });
  run_case("reduce by key of affine maps, with a custom equality", [](Trial& trial) {
    const Grouping grouping{{GPUPRIM_I16, View::allocated, true}, {}, true, {GPUPRIM_I16}};
    check_group_shapes(trial, grouping, affine());
    trial.note("runs of many tiles");
    check_reduce_by_key(trial, grouping, affine(), {3, trial.device.size_cap(), 1, trial.device.size_cap() / 3});
  });
  run_sample("reduce by key", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    check_any_grouping(trial, layout, any_builtin(trial.random, type));
  });
  std::vector<Operator> others = custom_operators();
  for (const Operator& op : converting_sums()) others.push_back(op);
  run_choices("reduce by key", others, 0, [](Trial& trial, const Operator& op) { check_any_grouping(trial, {}, op); });
}

TEST_CASE("float sums by key have the same bits on every run and at every alignment") {
  const auto with_runs = [](Trial& trial, const Lengths& lengths, const auto& check) {
    const Array keys = trial.upload(keys_in_runs(trial.random, {}, lengths));
    const Array firsts = allocate(trial.device.handle, GPUPRIM_U32, lengths.size());
    const Array count = allocate(trial.device.handle, GPUPRIM_U64, 1);
    check(info_of(keys.get()).length, lengths.size(), [&](gpuprim_stream* on, auto* in, auto* out) {
      return gpuprim_reduce_by_key(on, keys.get(), in, firsts.get(), out, count.get(), nullptr);
    });
  };
  run_case(pitfall("reduce by key of rough floats, repeated"), [&](Trial& trial) {
    const uint64_t large = trial.device.size_cap() / 4;
    with_runs(trial, {7, large, 1001, 130, large / 3, 5000, 33},
              [&](uint64_t length, uint64_t runs, const UnaryCall& call) {
                expect_repeatable(trial, {rough_floats(length, 0), rough_floats(length, 1)}, runs, call);
              });
  });
  run_shifts("reduce by key", [&](Trial& trial, const Shifts& shifts) {
    with_runs(trial, Lengths(12, 1001), [&](uint64_t length, uint64_t runs, const UnaryCall& call) {
      const Items input = rough_floats(length, trial.random.fraction());
      expect_equal("totals", shifts.run(trial, input, runs, call), Shifts{}.run(trial, input, runs, call));
    });
  });
}

TEST_CASE("select, sort and reduce by key follow each other through prefixes, with no wait") {
  run_case("group-by with counts on the device", [](Trial& trial) {
    const auto items = [](const Keys& keys) { return Items::of(GPUPRIM_U32, keys); };
    for (size_t number = 0; number < group_by_rounds; ++number) {
      trial.note("round " + std::to_string(number));
      const GroupByRound round = group_by_round(number, trial.device.size_cap() / 4 + 1);
      const Array keys = trial.upload(items(round.keys));
      const Array values = trial.upload(items(round.values));
      const Operand groups(trial, "groups", View::allocated, items(round.poison));
      const Operand sums(trial, "sums", View::allocated, items(round.poison));
      const Operand count(trial, "count", View::allocated, GPUPRIM_U32, 1);
      const GroupBy group_by{keys.get(), values.get(), groups.get(), sums.get(), count.get()};
      trial.run([&](gpuprim_stream* stream) {
        group_by.enqueue(trial.device.handle, stream);
        return GPUPRIM_OK;
      });
      count.expect(items(round.group_count));
      groups.expect(items(round.groups));
      sums.expect(items(round.sums));
    }
  });
}

}  // namespace gpuprim::test
