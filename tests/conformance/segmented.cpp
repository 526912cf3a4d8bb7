// Reduce, argmin, argmax, scan and adjacent difference with segments. The sort's cases are in sort.cpp.
#include <doctest/doctest.h>

#include <cmath>

#include "invariance.hpp"
#include "operators.hpp"
#include "outputs.hpp"
#include "random.hpp"
#include "sample.hpp"
#include "segments.hpp"

namespace gpuprim::test {
namespace {

constexpr Cutting by_rows{SegmentForm::rows};
constexpr Cutting by_offsets{SegmentForm::offsets};
constexpr Cutting by_ranges{SegmentForm::ranges, {GPUPRIM_I64}};
constexpr Cutting by_runs{SegmentForm::runs, {GPUPRIM_F32}};
constexpr Layout in_place{.placement = Placement::in_place};

// An output with a result for each segment.
gpuprim_array* add_totals(Outputs& outputs, const std::string& name, Output output, const Items& results,
                          const Cutting& cutting, const Cut& cut, Match match = Match::bits) {
  if (cutting.form == SegmentForm::runs) return outputs.add(name, output, results, match);
  return outputs.add_fixed(name, output, results, cut.capacity(), match);
}

void run_reading(const Cut& cut, const Operand& in, const Outputs& outputs, const Call& call) {
  if (cut.run(call, in.count(), false, outputs.outcome())) {
    outputs.expect();
  } else {
    outputs.expect_guards();
  }
  in.expect_unchanged();
}

// `serial` gives the output of one segment.
void run_writing(const Cut& cut, const Items& input, const InOut& arrays, Match match, const Call& call,
                 const std::function<Items(const Items&)>& serial) {
  if (!cut.run(call, arrays.count(), true)) return arrays.expect_guards();
  Items expected = arrays.old_output();
  for (const Span span : cut.spans(arrays.count())) {
    if (span.end > span.begin) overwrite(expected, span.begin, serial(items_in(input, span)));
  }
  arrays.expect(expected, match);
}

void check_reduce(Trial& trial, const Cutting& cutting, const Cut& cut, const Layout& layout, const Operator& op,
                  bool with_init) {
  const Operand in(trial, "in", layout.in, op.input(trial, cut.length()));
  const Init init(trial, op, with_init);
  const Spans spans = cut.spans(in.count());
  Items totals(op.fold.out, spans.size());
  for (uint64_t s = 0; s < spans.size(); ++s) {
    totals.assign(s, reference::reduce(items_in(in.contents(), spans[s]), init.fold()), 0);
  }
  Outputs outputs(trial);
  gpuprim_array* out = add_totals(outputs, "out", {op.fold.out, layout.out}, totals, cutting, cut, op.match());
  auto options = init.options<gpuprim_reduce_options>(op);
  options.segments = cut.get();
  run_reading(cut, in, outputs, [&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out, &options); });
}

void check_reduce(Trial& trial, const Cutting& cutting, const Layout& layout, const Operator& op, bool with_init) {
  for_each_cut(trial, cutting, op.in,
               [&](const Cut& cut) { check_reduce(trial, cutting, cut, layout, op, with_init); });
}

struct Winners {
  Builtin op;
  Output value;
  Output index;
  bool array_indices = false;
};

void check_arg(Trial& trial, const Cutting& cutting, View in_view, Type type, const Winners& wanted) {
  const auto fold = reference::builtin_fold(std::vector(fields_of(type).size(), wanted.op), type);
  const Items identity = reference::reduce(Items(type, 0), fold);
  const auto function = wanted.op == Builtin::min ? gpuprim_argmin : gpuprim_argmax;
  for_each_cut(trial, cutting, type, [&](const Cut& cut) {
    const Operand in(trial, "in", in_view, trial.keys(type, cut.length()));
    const Spans spans = cut.spans(in.count());
    Items values(type, spans.size());
    std::vector<uint64_t> indices(spans.size(), UINT64_MAX);
    for (uint64_t s = 0; s < spans.size(); ++s) {
      values.assign(s, identity, 0);
      if (spans[s].begin == spans[s].end) continue;
      const auto rank = static_cast<uint64_t>(reference::first_winner(items_in(in.contents(), spans[s]), wanted.op));
      values.assign(s, in.contents(), spans[s].begin + rank);
      indices[s] = rank + (wanted.array_indices ? spans[s].begin : 0);
    }
    Outputs outputs(trial);
    gpuprim_array* value = add_totals(outputs, "value", wanted.value, values, cutting, cut);
    gpuprim_array* index = add_totals(outputs, "index", wanted.index, integers(indices), cutting, cut);
    const gpuprim_arg_options options{sizeof options, cut.get(), wanted.array_indices ? 1U : 0U};
    run_reading(cut, in, outputs, [&](gpuprim_stream* on) { return function(on, in.get(), value, index, &options); });
  });
}

struct ScanForm {
  bool exclusive = false;
  bool with_init = false;
};

void check_scan(Trial& trial, const Cut& cut, const Layout& layout, const Operator& op, ScanForm form) {
  const auto serial = form.exclusive ? reference::exclusive_scan : reference::inclusive_scan;
  const Items input = op.input(trial, cut.length());
  trial.note(trial.note() + (form.exclusive ? ", exclusive" : ", inclusive"));
  const Init init(trial, op, form.with_init);
  const InOut arrays(trial, layout, input, op.fold.out);
  auto options = init.options<gpuprim_scan_options>(op);
  options.exclusive = form.exclusive ? 1 : 0;
  options.segments = cut.get();
  run_writing(
      cut, input, arrays, op.match(),
      [&](gpuprim_stream* on) { return gpuprim_scan(on, arrays.in(), arrays.out(), &options); },
      [&](const Items& part) { return serial(part, init.fold()).first(part.size()); });
}

void check_scan(Trial& trial, const Cutting& cutting, const Layout& layout, const Operator& op, ScanForm form) {
  for_each_cut(trial, cutting, op.in, [&](const Cut& cut) { check_scan(trial, cut, layout, op, form); });
}

void check_difference(Trial& trial, const Cutting& cutting, const Layout& layout, Type type, bool right) {
  const reference::Combine subtract = reference::subtraction(type);
  for_each_cut(trial, cutting, type, [&](const Cut& cut) {
    const Items input = trial.keys(type, cut.length());
    trial.note(trial.note() + (right ? ", right" : ", left"));
    const InOut arrays(trial, layout, input, type);
    const gpuprim_adjacent_difference_options options{
        .size = sizeof options, .right = right ? 1U : 0U, .segments = cut.get()};
    run_writing(
        cut, input, arrays, Match::any_nan,
        [&](gpuprim_stream* on) { return gpuprim_adjacent_difference(on, arrays.in(), arrays.out(), &options); },
        [&](const Items& part) { return reference::adjacent_difference(part, subtract, type, right); });
  });
}

// Cases for each of the given forms, and for a sample of the others.
void run_forms(const std::string& name, const std::vector<Cutting>& usual, const std::vector<Cutting>& others,
               const std::function<void(Trial&, const Cutting&)>& body) {
  run_choices(name + " by", usual, usual.size(), body);
  run_choices(name + " by", others, 1, body);
}

constexpr Cutting by_counted_offsets{SegmentForm::offsets, {GPUPRIM_U64, View::prefix}};
constexpr Cutting by_counted_ranges{SegmentForm::ranges, {GPUPRIM_U32, View::prefix}};
constexpr Cutting by_steps{SegmentForm::runs, {GPUPRIM_U16, View::prefix, true}};

template <class Options>
UnaryCall with_segments(gpuprim_status (*function)(gpuprim_stream*, const gpuprim_array*, gpuprim_array*,
                                                   const Options*),
                        const gpuprim_segments* segments) {
  return [function, segments](gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out) {
    const Options options{.size = sizeof options, .segments = segments};
    return function(stream, in, out, &options);
  };
}

Segments placeholder_segments(const Cutting& cutting, uint64_t count, uint64_t length) {
  const auto bounds = [&](uint64_t size) { return placeholder(cutting.bounds.type, size); };
  if (cutting.form == SegmentForm::rows) return create<Segments>(gpuprim_segments_rows, count, length / count);
  if (cutting.form == SegmentForm::offsets) return create<Segments>(gpuprim_segments_offsets, bounds(count + 1).get());
  return create<Segments>(gpuprim_segments_ranges, bounds(count).get(), bounds(count).get());
}

// The slack is for what tiles need, and is a sixteenth of a byte a segment.
template <class Function>
void check_extra_scratch(Trial& trial, const Cutting& cutting, Function function, Type type, bool one_each) {
  constexpr uint64_t length = uint64_t{1} << 26U;
  constexpr uint64_t many = length / 2;
  const auto needed = [&](uint64_t count) {
    const Segments segments = placeholder_segments(cutting, count, length);
    const Array in = placeholder(type, length);
    const Array out = placeholder(type, one_each ? count : length);
    return trial.dry_run(
        [&](gpuprim_stream* on) { return with_segments(function, segments.get())(on, in.get(), out.get()); });
  };
  const uint64_t for_few = needed(2);
  const uint64_t for_many = needed(many);
  expect(for_many <= for_few + 8 * many + many / 16, "needs " + std::to_string(for_few) +
                                                         " bytes for 2 segments, and " + std::to_string(for_many) +
                                                         " for " + std::to_string(many));
}

void check_any_arg(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  const Cutting cutting = any_cutting(random);
  check_arg(
      trial, cutting, layout.in, type,
      {random.one_in(2) ? Builtin::min : Builtin::max, {type, layout.out}, any_index_output(random), random.one_in(2)});
}

const RandomCases random_args("segment arg", {any_computable_type}, check_any_arg);

void check_any_difference(Trial& trial, Type type, const Layout& layout) {
  const Cutting cutting = any_cutting(trial.choices());
  check_difference(trial, cutting, layout, type, trial.choices().one_in(2));
}

const RandomCases random_differences("segment adjacent", {any_computable_type, true}, check_any_difference);

const RandomCases random_reductions("segment reduce", {any_computable_type},
                                    [](Trial& trial, Type type, const Layout& layout) {
                                      const Cutting cutting = any_cutting(trial.choices());
                                      const Operator op = any_operator(trial, type, true);
                                      check_reduce(trial, cutting, layout, op,
                                                   trial.choices().one_in(2) || !op.fold.identity);
                                    });

const RandomCases random_scans("segment scan", {any_computable_type, true},
                               [](Trial& trial, Type type, const Layout& layout) {
                                 const Cutting cutting = any_cutting(trial.choices());
                                 const Operator op = any_operator(trial, type, layout.placement == Placement::apart);
                                 const bool exclusive = trial.choices().one_in(2);
                                 check_scan(trial, cutting, layout, op,
                                            {exclusive, trial.choices().one_in(2) || (exclusive && !op.fold.identity)});
                               });

}  // namespace

TEST_CASE("reduce folds each segment, in order and with init first") {
  run_forms("segment reduce of floats", {by_offsets, by_rows}, {}, [](Trial& trial, const Cutting& cutting) {
    check_reduce(trial, cutting, {}, builtin(Builtin::sum, GPUPRIM_F32), false);
  });
  run_forms("segment reduce of a prefix of affine maps", {by_ranges, by_counted_offsets},
            {by_rows, by_runs, by_steps, by_counted_ranges},
            [](Trial& trial, const Cutting& cutting) { check_reduce(trial, cutting, {View::prefix}, affine(), true); });
  run_sample("segment reduce", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Cutting cutting = any_cutting(trial.random);
    const Operator op = any_builtin(trial.random, type);
    check_reduce(trial, cutting, layout, op, trial.random.one_in(2));
  });
  std::vector<Operator> others = custom_operators();
  for (const Operator& op : converting_sums()) others.push_back(op);
  run_choices("segment reduce", others, 0,
              [](Trial& trial, const Operator& op) { check_reduce(trial, any_cutting(trial.random), {}, op, true); });
}

// A GPU gives each of a few segments a block, and shares the longest out among several.
TEST_CASE("reduce folds a few long segments in order") {
  run_case("segment reduce of a few long segments", [](Trial& trial) {
    for (const Lengths& lengths : {Lengths{3, 70'001, 0, 16'384, 16'385, 5, 24'576, 1}, Lengths{65'531, 0, 5}}) {
      check_reduce(trial, by_offsets, Cut(trial, by_offsets, lengths), {}, affine(), true);
    }
  });
}

TEST_CASE("a scan carries a run through many tiles that have no head") {
  for (const bool exclusive : {false, true}) {
    run_case(std::string(exclusive ? "exclusive" : "inclusive") + " scan of long runs", [&](Trial& trial) {
      const uint64_t longest = settings().small ? 20'003 : 300'003;
      const Cut cut(trial, by_runs, Lengths{1, 4095, longest, 2, 8192, longest / 7, 1});
      check_scan(trial, cut, exclusive ? in_place : Layout{}, affine(), {exclusive, exclusive});
    });
  }
}

TEST_CASE("ranges may hold each item thousands of times") {
  run_case("segment reduce of sliding windows, in long loops", [](Trial& trial) {
    constexpr uint64_t width = 4000;
    const uint64_t windows = settings().small ? 10 : 2500;
    Spans spans;
    std::vector<uint64_t> sums;
    for (uint64_t s = 0; s < windows; ++s) {
      spans.push_back({s, s + width});
      sums.push_back(s * width + width * (width - 1) / 2);
    }
    const Cut cut(trial, by_ranges, spans, windows + width);
    const Items input = Items::of(GPUPRIM_U64, iota(cut.length()));
    expect_equal("out", Shifts{}.run(trial, input, windows, with_segments(gpuprim_reduce, cut.get())),
                 Items::of(GPUPRIM_U64, sums));
  });
}

TEST_CASE("an empty segment gives the identity") {
  run_case("segment reduce of 7 floats", [](Trial& trial) {
    const Cut cut(trial, by_offsets, Spans{{0, 0}, {0, 3}, {3, 3}, {3, 7}, {7, 7}}, 7);
    const Items input = numbers(GPUPRIM_F32, {5, 1, 3, 9, 7, 8, 6});
    expect_equal("out", Shifts{}.run(trial, input, 5, with_segments(gpuprim_reduce, cut.get())),
                 numbers(GPUPRIM_F32, {0, 9, 0, 30, 0}));
  });
}

TEST_CASE("argmin and argmax give the first winner of each segment") {
  run_forms("segment argmin of floats", {by_offsets}, {}, [](Trial& trial, const Cutting& cutting) {
    check_arg(trial, cutting, View::allocated, GPUPRIM_F32, {Builtin::min, {GPUPRIM_F32}, {GPUPRIM_I32}});
  });
  run_forms("segment argmax with array indices", {}, {by_rows, by_ranges, by_runs, by_counted_offsets},
            [](Trial& trial, const Cutting& cutting) {
              check_arg(trial, cutting, View::prefix, GPUPRIM_I16, {Builtin::max, {}, {GPUPRIM_I64}, true});
            });
  run_sample("segment arg", {computable_types(), 1}, check_any_arg);
}

TEST_CASE("a scan starts again from init in each segment") {
  run_forms("segment scan of floats", {by_offsets, by_runs}, {}, [](Trial& trial, const Cutting& cutting) {
    check_scan(trial, cutting, {}, builtin(Builtin::sum, GPUPRIM_F32), {});
  });
  run_forms("segment scan of affine maps, exclusive and in place,", {by_ranges},
            {by_rows, by_counted_offsets, by_steps},
            [](Trial& trial, const Cutting& cutting) { check_scan(trial, cutting, in_place, affine(), {true, true}); });
  run_sample("segment scan", {computable_types(), 1, true}, [](Trial& trial, Type type, const Layout& layout) {
    const Cutting cutting = any_cutting(trial.random);
    const Operator op = any_builtin(trial.random, type);
    check_scan(trial, cutting, layout, op, {trial.random.one_in(2), trial.random.one_in(2)});
  });
}

TEST_CASE("an adjacent difference stays within each segment") {
  const auto run_side = [](bool right, const std::vector<Cutting>& usual, const std::vector<Cutting>& others) {
    run_forms(
        right ? "segment adjacent, right and in place," : "segment adjacent, left and in place,", usual, others,
        [&](Trial& trial, const Cutting& cutting) { check_difference(trial, cutting, in_place, GPUPRIM_U32, right); });
  };
  run_side(false, {}, {by_offsets, by_ranges, by_rows, by_runs});
  run_side(true, {}, {by_counted_offsets, by_ranges, by_rows, by_steps});
  run_sample("segment adjacent", {computable_types(), 1}, check_any_difference);
}

TEST_CASE("float sums of segments have the same bits on every run and at every alignment") {
  const auto run_rough = [](const std::string& name, auto function, bool one_each) {
    run_case(name + " of rough floats, repeated", [&](Trial& trial) {
      const uint64_t large = trial.device.size_cap() / 8;
      const Cut cut(trial, by_offsets, Lengths{7, large, 0, 1001, 130, large / 3, 5000, 33});
      expect_repeatable(trial, {rough_floats(cut.length(), 0), rough_floats(cut.length(), 1)},
                        one_each ? cut.capacity() : cut.length(), with_segments(function, cut.get()));
    });
    run_shifts(name + " of rows of 1,001", [&](Trial& trial, const Shifts& shifts) {
      const auto rows = create<Segments>(gpuprim_segments_rows, 12, 1001);
      const UnaryCall call = with_segments(function, rows.get());
      const Items input = rough_floats(12'012, trial.random.fraction());
      const uint64_t length = one_each ? 12 : input.size();
      expect_equal("out", shifts.run(trial, input, length, call), Shifts{}.run(trial, input, length, call));
    });
  };
  run_rough("segment reduce", gpuprim_reduce, true);
  run_rough("segment scan", gpuprim_scan, false);
}

// Each remainder takes some 180 turns of a loop, and lavapipe allows a thread 65,535.
TEST_CASE("a long segment of costly items is summed whole") {
  run_case(pitfall("segment reduce of remainders of far-apart floats"), [](Trial& trial) {
    constexpr uint64_t length = 1U << 16U;
    int64_t sum = 0;
    for (uint64_t i = 0; i < length; ++i)
      sum += static_cast<int64_t>(std::fmod(1e300, static_cast<double>(i + 3) * 1e-300) * 1e300);
    const Array in = generate(length, "i64(1e300 % (f64(i + 3) * 1e-300) * 1e300)");
    const auto row = create<Segments>(gpuprim_segments_rows, 1, length);
    const Operand out(trial, "out", View::allocated, GPUPRIM_I64, 1);
    const gpuprim_reduce_options options{.size = sizeof options, .segments = row.get()};
    trial.run([&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out.get(), &options); });
    out.expect(Items::of<int64_t>(GPUPRIM_I64, {sum}));
  });
}

TEST_CASE("a segment takes at most 8 bytes of scratch") {
  const auto run_scratch = [](const std::string& name, auto function, Type type, bool one_each) {
    const auto check = [&](Trial& trial, const Cutting& cutting) {
      check_extra_scratch(trial, cutting, function, type, one_each);
    };
    run_choices("scratch of a " + name + " by", std::vector{by_offsets}, 1, check);
    run_choices("scratch of a " + name + " by", std::vector{by_ranges, by_rows}, 0, check);
  };
  run_scratch("segment reduce", gpuprim_reduce, GPUPRIM_F32, true);
  run_scratch("segment scan", gpuprim_scan, GPUPRIM_F32, false);
  run_scratch("segment adjacent", gpuprim_adjacent_difference, GPUPRIM_U32, false);
  run_scratch("segment sort", gpuprim_sort, GPUPRIM_U32, false);
}

}  // namespace gpuprim::test
