#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using SegmentsHandle = std::unique_ptr<gpuprim_segments, Releaser<gpuprim_segments_release>>;

struct Span {
  uint64_t begin;
  uint64_t end;
};
using Spans = std::vector<Span>;

struct Wanted {
  bool smallest = false;
  bool values = true;
  Type indices = GPUPRIM_I32;  // 0 for none
  bool array_indices = false;

  static Wanted any(Random& random) {
    const Type indices = random.pick<Type>({0, GPUPRIM_I32, GPUPRIM_U32, GPUPRIM_I64, GPUPRIM_U64});
    return {random.one_in(2), indices == 0 || !random.one_in(4), indices, random.one_in(2)};
  }
};

// The results of a call, and how they compare with a stable sort.
class Outputs {
 public:
  Outputs(Trial& trial, const Wanted& wanted, View view, Type type, uint64_t length)
      : wanted_(wanted),
        values_(trial, "values", without_prefix(view), type, length),
        indices_(trial, "indices", View::slice, wanted.indices != 0 ? wanted.indices : Type{GPUPRIM_I64}, length) {}

  [[nodiscard]] gpuprim_array* values() const { return wanted_.values ? values_.get() : nullptr; }
  [[nodiscard]] gpuprim_array* indices() const { return wanted_.indices != 0 ? indices_.get() : nullptr; }

  // They start with ranks [first, first + k) of each span.
  void expect(const Items& items, const Spans& spans, uint64_t first, uint64_t k) const {
    Items values(items.type(), spans.size() * k);
    std::vector<int64_t> indices;
    for (const Span& span : spans) {
      const std::vector<uint64_t> order = order_of(items, span);
      for (uint64_t rank = 0; rank < k; ++rank) {
        const bool present = first < order.size() && rank < order.size() - first;
        const uint64_t index = present ? span.begin + order[first + rank] : 0;
        values.set(indices.size(), present ? items.get(index) : Item{});
        indices.push_back(present ? static_cast<int64_t>(index - (wanted_.array_indices ? 0 : span.begin)) : -1);
      }
    }
    if (wanted_.values) values_.expect(values);
    if (wanted_.indices != 0) indices_.expect(reference::cast(Items::of(GPUPRIM_I64, indices), wanted_.indices));
  }

  void expect_guards() const {
    values_.expect_guards();
    indices_.expect_guards();
  }

 private:
  [[nodiscard]] std::vector<uint64_t> order_of(const Items& items, const Span& span) const {
    std::vector<uint64_t> places = iota(std::max(std::min(span.end, items.size()), span.begin) - span.begin);
    for (uint64_t& place : places) place += span.begin;
    return reference::sorted_indices(items.gather(places), {wanted_.smallest ? 0 : (1U << items.fields().size()) - 1});
  }

  Wanted wanted_;
  Operand values_;
  Operand indices_;
};

void top_k(Trial& trial, const Operand& in, uint64_t k, const Outputs& outputs, const Wanted& wanted,
           const gpuprim_segments* segments = nullptr, gpuprim_status outcome = GPUPRIM_OK) {
  trial.note(trial.note() + (wanted.smallest ? ", smallest " : ", largest ") + std::to_string(k));
  const gpuprim_top_k_options options{sizeof options, wanted.smallest, segments, wanted.array_indices};
  trial.run(
      [&](gpuprim_stream* on) { return gpuprim_top_k(on, in.get(), k, outputs.values(), outputs.indices(), &options); },
      outcome);
}

void check_top_k(Trial& trial, const Items& items, uint64_t k, const Wanted& wanted = {}, const Layout& layout = {}) {
  const Operand in(trial, "in", layout.in, items);
  const Outputs outputs(trial, wanted, layout.out, items.type(), k);
  top_k(trial, in, k, outputs, wanted);
  outputs.expect(items, {{0, in.count()}}, 0, k);
  in.expect_unchanged();
}

void check_nth(Trial& trial, const Items& items, uint64_t k, const Wanted& wanted, const Layout& layout = {},
               const gpuprim_array* rank = nullptr) {
  const Operand in(trial, "in", layout.in, items);
  const Outputs outputs(trial, wanted, layout.out, items.type(), 1);
  trial.note(trial.note() + ", rank " + std::to_string(k));
  const gpuprim_nth_options options{sizeof options, !wanted.smallest, rank};
  trial.run([&](gpuprim_stream* on) {
    return gpuprim_nth(on, in.get(), rank != nullptr ? 0 : k, outputs.values(), outputs.indices(), &options);
  });
  outputs.expect(items, {{0, in.count()}}, k, 1);
  in.expect_unchanged();
}

// Where each compile counts, a case keeps to the values of k that share their kernels.
bool tries_every_k(const Trial& trial) { return trial.device.is_cpu() || settings().full; }

uint64_t any_k(Trial& trial, uint64_t length) {
  if (!tries_every_k(trial)) return trial.random.pick<uint64_t>({1, 2, 7, 32, 33, 100, 256});
  return trial.random.pick<uint64_t>({0, 1, 2, 7, 32, 33, 256, 257, 2048, 2049, length / 2, length, length + 3});
}

// Keys that keep beating those before them, in whatever order tiles are read.
Items rising_then_low(Trial& trial, uint64_t length) {
  trial.note(std::to_string(length) + " keys that rise, and then are low");
  std::vector<double> values(length);
  for (uint64_t i = 0; i < length / 4 * 3; ++i) values[i] = static_cast<double>(i / 3);
  return numbers(GPUPRIM_F32, values);
}

Items from_bits(Trial& trial, uint64_t length, const std::vector<uint32_t>& cycle, const std::string& name) {
  trial.note(name);
  std::vector<uint32_t> bits(length);
  for (uint64_t i = 0; i < length; ++i) bits[i] = cycle[i % cycle.size()];
  return Items::of(GPUPRIM_F32, bits);
}

// Calls `check` with floats of every pattern that is hard for a selection.
void for_hard_floats(Trial& trial, const std::function<void(const Items&)>& check) {
  const uint64_t length = Trial::capped(70'001);
  for (const Pattern pattern : {Pattern::all_equal, Pattern::sorted, Pattern::reversed, Pattern::two_distinct,
                                Pattern::nested_clusters, Pattern::bell, Pattern::extremes}) {
    check(trial.keys(GPUPRIM_F32, length, pattern));
  }
  check(rising_then_low(trial, length));
  check(from_bits(trial, 5000, {0, 0x80000000}, "both zeros"));
  check(from_bits(trial, 5000, {0x7F800000, 0xFFC00000, 0x7FC00001, 0xFF800000, 0x7FC00000}, "NaNs and infinities"));
}

enum class Form { rows, offsets, ranges, runs };

struct Cutting {
  Form form;
  Type type;
  View view = View::allocated;

  [[nodiscard]] std::string name() const {
    const std::array names{"rows", "offsets", "ranges", "runs"};
    return std::string(names.at(static_cast<size_t>(form))) + " of " + name_of(type) + ", " + name_of(view);
  }
};

// Lengths up to twice `usual`, with one segment of half the items. Only offsets and ranges have empty ones.
Spans any_spans(Random& random, Form form, uint64_t length, uint64_t usual) {
  Spans spans;
  if (form == Form::rows) {
    for (uint64_t row = 0; row < length / usual; ++row) spans.push_back({row * usual, (row + 1) * usual});
    return spans;
  }
  for (uint64_t begin = form == Form::runs ? 0 : 3; begin < length; begin = spans.back().end) {
    const uint64_t count = spans.size() == 2 ? length / 2 : random.below(2 * usual) + (form == Form::runs ? 1 : 0);
    spans.push_back({begin, std::min(begin + count, length)});
  }
  if (form != Form::ranges) return spans;
  // Some now overlap, and some leave gaps.
  for (Span& span : spans) span.begin = std::min(span.begin - random.below(4) + random.below(4), span.end);
  spans.push_back({0, length});
  return random.shuffled(spans);
}

SegmentsHandle segments_of(Trial& trial, Form form, const Spans& spans) {
  if (form == Form::rows) return create<SegmentsHandle>(gpuprim_segments_rows, spans.size(), spans[0].end);
  std::vector<uint64_t> begins;
  std::vector<uint64_t> ends;
  std::vector<uint8_t> keys;
  for (const Span& span : spans) {
    begins.push_back(span.begin);
    ends.push_back(span.end);
    if (form == Form::runs) keys.resize(span.end, static_cast<uint8_t>(begins.size()));
  }
  if (form == Form::runs) {
    return create<SegmentsHandle>(gpuprim_segments_runs, trial.upload(Items::of(GPUPRIM_U8, keys)).get(), nullptr);
  }
  const auto upload = [&](const std::vector<uint64_t>& places) { return trial.upload(Items::of(GPUPRIM_U64, places)); };
  if (form == Form::ranges)
    return create<SegmentsHandle>(gpuprim_segments_ranges, upload(begins).get(), upload(ends).get());
  begins.push_back(ends.back());
  return create<SegmentsHandle>(gpuprim_segments_offsets, upload(begins).get());
}

struct Shape {
  uint64_t length;
  uint64_t usual;  // of a segment
  uint64_t k;
};

void check_segments(Trial& trial, const Cutting& cutting, const Shape& shape, const Wanted& wanted) {
  const Operand in(trial, "in", cutting.view, trial.keys(cutting.type, shape.length));
  trial.note(trial.note() + ", in segments of about " + std::to_string(shape.usual));
  Spans spans = any_spans(trial.random, cutting.form, shape.length, shape.usual);
  const SegmentsHandle segments = segments_of(trial, cutting.form, spans);
  // The outputs for runs may have room to spare, or too little.
  const uint64_t room = spans.size() + (cutting.form == Form::runs ? trial.random.pick<int>({-1, 0, 2}) : 0);
  const Outputs outputs(trial, wanted, View::slice, cutting.type, room * shape.k);
  top_k(trial, in, shape.k, outputs, wanted, segments.get(), room < spans.size() ? GPUPRIM_ERROR_DATA : GPUPRIM_OK);
  spans.resize(std::min(room, spans.size()));
  outputs.expect(in.contents().first(in.count()), spans, 0, shape.k);
}

void check_cutting(Trial& trial, const Cutting& cutting) {
  const Wanted wanted = Wanted::any(trial.random);
  const uint64_t longest = Trial::capped(100'003);
  std::vector<Shape> shapes{{300, 5, 1},     {900, 9, 2},        {3000, 33, 8},      {20'000, 256, 8},
                            {9000, 130, 32}, {20'000, 1100, 33}, {longest, 3000, 5}, {longest, longest / 3, 100}};
  if (tries_every_k(trial)) {
    shapes.insert(shapes.end(), {{500, 4, 6}, {4000, 200, 70}, {longest, 9000, 1024}, {20'000, 4000, 2500}});
  }
  for (const Shape& shape : shapes) check_segments(trial, cutting, shape, wanted);
}

}  // namespace

TEST_CASE("top-k gives the first k items of a stable sort") {
  run_sample("top k", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Wanted wanted = Wanted::any(trial.random);
    for (const uint64_t length : trial.sizes(type)) {
      const uint64_t k = any_k(trial, length);
      check_top_k(trial, trial.keys(type, length), k, wanted, layout);
    }
  });
}

TEST_CASE("top-k is exact on ties, sorted keys and special floats") {
  run_case("top k of hard floats", [](Trial& trial) {
    for (const uint64_t k : {3, 100, 1500}) for_hard_floats(trial, [&](const Items& in) { check_top_k(trial, in, k); });

    trial.note("padding leaks");
    check_top_k(trial, numbers(GPUPRIM_F32, std::vector(5, -HUGE_VAL)), 3);
    std::vector<uint32_t> close(1024);
    for (uint32_t i = 0; i < close.size(); ++i) close[i] = 0x40000000 + i;
    check_top_k(trial, from_bits(trial, 32'768, close, "close keys"), 2048);
    // Its pieces take more than one launch to merge.
    check_top_k(trial, trial.keys(GPUPRIM_F32, trial.device.size_cap(), Pattern::bell), 2048);
  });
}

TEST_CASE("top-k takes any k") {
  for (const Device& device : devices()) {
    if (device.is_software_gpu() && !settings().full) {
      leave_out("top-k of a k above 2,048 on " + device.name +
                ": it is composed of operations that have their own cases");
      continue;
    }
    run_case(device, "top k of a large k", [](Trial& trial) {
      const Wanted wanted{.smallest = true};
      for (const View view : {View::allocated, View::prefix}) {
        for (const uint64_t k : {2049, 29'999, 30'000, 30'005}) {
          check_top_k(trial, trial.keys(GPUPRIM_F32, 30'000), k, wanted, {view, View::host});
        }
        for (const Pattern pattern : {Pattern::uniform, Pattern::two_distinct}) {
          check_top_k(trial, trial.keys(GPUPRIM_I16, Trial::capped(2'100'000), pattern), 5000, {}, {view});
        }
      }
    });
  }
}

TEST_CASE("top-k works on each segment") {
  const Type wide = record({GPUPRIM_U8, GPUPRIM_F64});
  run_choices(
      "top k by",
      std::vector<Cutting>{
          {Form::rows, GPUPRIM_F32}, {Form::rows, GPUPRIM_BF16, View::slice}, {Form::rows, GPUPRIM_I64, View::prefix}},
      1, check_cutting);
  run_choices("top k by",
              std::vector<Cutting>{{Form::offsets, GPUPRIM_U32},
                                   {Form::offsets, GPUPRIM_U8, View::prefix},
                                   {Form::ranges, GPUPRIM_F64},
                                   {Form::ranges, GPUPRIM_F16, View::prefix},
                                   {Form::runs, GPUPRIM_I32, View::map}},
              1, check_cutting);
  run_choices(
      "top k by",
      std::vector<Cutting>{
          {Form::rows, wide}, {Form::offsets, wide, View::prefix}, {Form::ranges, wide}, {Form::runs, wide, View::zip}},
      0, check_cutting);
}

TEST_CASE("top-k reports offsets that decrease, and stays within its arrays") {
  run_choices("top k with bad", std::vector<Cutting>{{Form::offsets, GPUPRIM_U32}}, 0,
              [](Trial& trial, const Cutting& cutting) {
                const uint64_t length = Trial::capped(70'000);
                const Operand in(trial, "in", View::slice, trial.input(cutting.type, length));
                Spans spans;
                for (uint64_t number = 0; number < 12; ++number)
                  spans.push_back({number % 2 * (length + number), length});
                const Outputs outputs(trial, {}, View::slice, cutting.type, spans.size() * 4);
                top_k(trial, in, 4, outputs, {}, segments_of(trial, cutting.form, spans).get(), GPUPRIM_ERROR_DATA);
                outputs.expect_guards();
                in.expect_unchanged();
              });
}

TEST_CASE("nth gives the item of a rank in a stable sort") {
  run_sample("nth", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Wanted wanted = Wanted::any(trial.random);
    for (const uint64_t length : trial.sizes(type)) {
      const auto k = trial.random.pick<uint64_t>({0, length / 2, trial.random.below(length + 1), length - 1, length});
      check_nth(trial, trial.keys(type, length), k, wanted, layout);
    }
  });
  run_case("nth of hard floats, at a rank in an array", [](Trial& trial) {
    for_hard_floats(trial, [&](const Items& in) {
      const auto length = static_cast<int64_t>(in.size());
      for (const int64_t k : {length / 3, trial.random.pick<int64_t>({-1, 0, length - 1, length})}) {
        const Array rank = trial.upload(Items::of<int64_t>(GPUPRIM_I64, {k}));
        check_nth(trial, in, k, {.smallest = true}, {}, rank.get());
      }
    });
  });
}

TEST_CASE("top-k and nth refuse outputs that do not fit") {
  run_case("top k and nth refusals", [](Trial& trial) {
    const Operand in(trial, "in", View::allocated, trial.input(GPUPRIM_F32, 12));
    const Operand values(trial, "values", View::allocated, GPUPRIM_F32, 3);
    const Operand shorts(trial, "shorts", View::allocated, GPUPRIM_I16, 3);
    const Array one = slice(values.get(), 0, 1);
    const auto rows = create<SegmentsHandle>(gpuprim_segments_rows, 3, 4);
    const gpuprim_top_k_options by_row{.size = sizeof by_row, .segments = rows.get()};
    const gpuprim_nth_options float_rank{.size = sizeof float_rank, .rank = one.get()};
    const auto refused = [&](gpuprim_status status, const std::string& word) {
      const std::string message = gpuprim_last_error();
      expect(status == GPUPRIM_ERROR_ARGUMENT && message.find(word) != std::string::npos,
             "no refusal named " + word + ": " + message);
    };
    gpuprim_stream* on = trial.stream();
    refused(gpuprim_top_k(on, nullptr, 3, values.get(), nullptr, nullptr), "`in`");
    refused(gpuprim_top_k(on, in.get(), 3, nullptr, nullptr, nullptr), "both null");
    refused(gpuprim_top_k(on, in.get(), 4, values.get(), nullptr, nullptr), "`k`");
    refused(gpuprim_top_k(on, in.get(), 3, shorts.get(), nullptr, nullptr), "`values`");
    refused(gpuprim_top_k(on, in.get(), 3, values.get(), shorts.get(), nullptr), "`indices`");
    refused(gpuprim_top_k(on, in.get(), 3, values.get(), nullptr, &by_row), "`segments`");
    refused(gpuprim_top_k(on, in.get(), 3, slice(in.get(), 0, 3).get(), nullptr, nullptr), "`values`");
    refused(gpuprim_nth(on, in.get(), 0, nullptr, nullptr, nullptr), "both null");
    refused(gpuprim_nth(on, in.get(), 0, values.get(), nullptr, nullptr), "`value`");
    refused(gpuprim_nth(on, in.get(), 0, slice(values.get(), 1, 1).get(), nullptr, &float_rank), "`rank`");
    in.expect_unchanged();
    values.expect_unchanged();
  });
}

}  // namespace gpuprim::test
