#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"
#include "segments.hpp"

namespace gpuprim::test {
namespace {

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
    return reference::sorted_indices(items_in(items, span), {wanted_.smallest ? 0 : (1U << items.fields().size()) - 1});
  }

  Wanted wanted_;
  Operand values_;
  Operand indices_;
};

Call top_k(Trial& trial, const Operand& in, uint64_t k, const Outputs& outputs, const Wanted& wanted,
           const gpuprim_segments* segments = nullptr) {
  trial.note(trial.note() + (wanted.smallest ? ", smallest " : ", largest ") + std::to_string(k));
  const gpuprim_top_k_options options{sizeof options, wanted.smallest, segments, wanted.array_indices};
  return [&, k, options](gpuprim_stream* on) {
    return gpuprim_top_k(on, in.get(), k, outputs.values(), outputs.indices(), &options);
  };
}

void check_top_k(Trial& trial, const Items& items, uint64_t k, const Wanted& wanted = {}, const Layout& layout = {}) {
  const Operand in(trial, "in", layout.in, items);
  const Outputs outputs(trial, wanted, layout.out, items.type(), k);
  trial.run(top_k(trial, in, k, outputs, wanted));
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
  for (uint64_t i = 0; i < length / 4 * 3; ++i) values[i] = static_cast<double>(i - i % 3);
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

struct Segmented {
  Cutting cutting;
  Type type;
  View view = View::allocated;

  [[nodiscard]] std::string name() const { return cutting.name() + ", " + name_of(type) + " " + name_of(view); }
};

void check_cut(Trial& trial, const Segmented& choice, const Cut& cut, uint64_t k, const Wanted& wanted) {
  const Operand in(trial, "in", choice.view, trial.keys(choice.type, cut.length()));
  Spans spans = cut.spans(in.count());
  // The outputs for runs may have room to spare, or too little.
  const bool runs = choice.cutting.form == SegmentForm::runs && spans.size() > 1;
  const uint64_t room = runs ? spans.size() - 1 + trial.random.below(3) : cut.capacity();
  const gpuprim_status outcome = room < spans.size() ? GPUPRIM_ERROR_DATA : GPUPRIM_OK;
  const Outputs outputs(trial, wanted, View::slice, choice.type, room * k);
  if (!cut.run(top_k(trial, in, k, outputs, wanted, cut.get()), in.count(), false, outcome)) {
    return outputs.expect_guards();
  }
  spans.resize(std::min(room, spans.size()));
  outputs.expect(in.contents(), spans, 0, k);
}

// Rows that are short for their k are sorted, which takes kernels of its own.
bool sorts_rows(const Segmented& choice, const Cut& cut, uint64_t k) {
  if (choice.cutting.form != SegmentForm::rows) return false;
  const uint64_t length = cut.length() / std::max<uint64_t>(cut.capacity(), 1);
  return length < 4 * k || (k > 32 && length <= 1024);
}

void check_segmented(Trial& trial, const Segmented& choice) {
  const Wanted wanted = Wanted::any(trial.random);
  for_each_cut(trial, choice.cutting, choice.type, [&](const Cut& cut) {
    std::vector<uint64_t> choices{1, 2, 3, 8, 17, 32, 33, 100, 256};
    if (tries_every_k(trial)) choices.insert(choices.end(), {700, 2048, 2500, 4500});
    std::erase_if(choices, [&](uint64_t k) {
      const uint64_t most_results = k <= 32 ? 40'000 : k * 100;
      return k > 1 && (cut.capacity() * k > most_results || (!tries_every_k(trial) && sorts_rows(choice, cut, k)));
    });
    if (!tries_every_k(trial) && sorts_rows(choice, cut, 1)) return;
    for (int turn = settings().full ? 3 : 1; turn > 0; --turn) {
      check_cut(trial, choice, cut, trial.random.pick(choices), wanted);
    }
  });
}

// The range of k is a choice, as each has kernels of its own.
uint64_t any_k_in_a_range(Trial& trial) {
  const auto [least, most] =
      trial.choices().pick<std::pair<uint64_t, uint64_t>>({{1, 32}, {33, 256}, {257, 2048}, {2049, 50'000}});
  return any_size(trial.random, least, most);
}

const RandomCases random_tops("top k", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  const Wanted wanted = Wanted::any(trial.choices());
  const uint64_t k = any_k_in_a_range(trial);
  check_top_k(trial, trial.keys(type, trial.any_length(type)), k, wanted, layout);
});

const RandomCases random_segments("segment top k", {any_computable_type},
                                  [](Trial& trial, Type type, const Layout& layout) {
                                    const Segmented choice{any_cutting(trial.choices()), type, layout.in};
                                    const Wanted wanted = Wanted::any(trial.choices());
                                    const uint64_t k = any_k_in_a_range(trial);
                                    for_each_cut(trial, choice.cutting, type, [&](const Cut& cut) {
                                      constexpr uint64_t most_results = 50'000;
                                      check_cut(trial, choice, cut,
                                                std::min(k, 1 + most_results / (cut.capacity() + 1)), wanted);
                                    });
                                  });

const RandomCases random_ranks("nth", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  const Wanted wanted = Wanted::any(trial.choices());
  const Items items = trial.keys(type, trial.any_length(type));
  const uint64_t near_an_end = any_size(trial.random, 0, items.size());
  const auto k =
      trial.random.pick<uint64_t>({near_an_end, items.size() - near_an_end, trial.random.below(items.size() + 2)});
  const Array rank = trial.choices().one_in(3) ? trial.upload(Items::of<uint64_t>(GPUPRIM_U64, {k})) : nullptr;
  check_nth(trial, items, k, wanted, layout, rank.get());
});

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
  run_case(pitfall("top k of hard floats"), [](Trial& trial) {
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
  run_case("top k from the head of a sort", [](Trial& trial) {
    for (const uint64_t k : {2049, 35'000}) for_hard_floats(trial, [&](const Items& in) { check_top_k(trial, in, k); });
  });
  for (const Device& device : devices()) {
    if (device.is_software_gpu() && !settings().full) {
      leave_out("more of top-k with a k above 2,048 on " + device.name +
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
      for (const Pattern pattern : {Pattern::uniform, Pattern::two_distinct, Pattern::all_equal}) {
        const Items wide = trial.keys(record({GPUPRIM_U8, GPUPRIM_F64}), 30'000, pattern);
        check_top_k(trial, wide, 9000, {.values = false});
      }
    });
  }
}

TEST_CASE("top-k works on each segment") {
  const Cutting rows{SegmentForm::rows};
  const Cutting offsets{SegmentForm::offsets};
  const Cutting ranges{SegmentForm::ranges, {GPUPRIM_U64}};
  const Cutting runs{SegmentForm::runs, {GPUPRIM_U8}};
  const Type wide = record({GPUPRIM_U8, GPUPRIM_F64});
  const std::vector<Segmented> even{
      {rows, GPUPRIM_F32}, {rows, GPUPRIM_BF16, View::slice}, {rows, GPUPRIM_I64, View::prefix}};
  const std::vector<Segmented> uneven{{offsets, GPUPRIM_U32},
                                      {offsets, GPUPRIM_U8, View::prefix},
                                      {ranges, GPUPRIM_F64},
                                      {ranges, GPUPRIM_F16, View::prefix},
                                      {runs, GPUPRIM_I32, View::map}};
  const std::vector<Segmented> sorted{
      {rows, wide}, {offsets, wide, View::prefix}, {ranges, wide}, {runs, wide, View::zip}};
  run_choices("top k by", even, 1, check_segmented);
  run_choices("top k by", uneven, 1, check_segmented);
  run_choices("top k of wide items by", sorted, settings().full ? 1 : 0, check_segmented);
}

TEST_CASE("top-k needs no more scratch for a shorter input") {
  for (const Device& device : devices()) {
    if (!device.is_cpu() && !settings().full) continue;
    run_case(device, "top k scratch", [](Trial& trial) {
      for (const uint64_t k : {10, 2048, 5000, 3'000'000, 20'000'000, 40'000'000}) {
        const Array values = placeholder(GPUPRIM_F32, k);
        const Array indices = placeholder(GPUPRIM_I32, k);
        uint64_t needed = 0;
        for (const uint64_t length : {0, 1, 5000, 5001, 2'097'152, 2'097'153, 3'000'001, 24'000'000, 24'000'001,
                                      1 << 27, (1 << 27) + 1, 160'000'000, 160'000'001, 1 << 28}) {
          trial.note("the largest " + std::to_string(k) + " of " + std::to_string(length));
          const Array in = placeholder(GPUPRIM_F32, length);
          const uint64_t before = std::exchange(needed, trial.dry_run([&](gpuprim_stream* on) {
            return gpuprim_top_k(on, in.get(), k, values.get(), indices.get(), nullptr);
          }));
          expect(before <= needed, "it needs less scratch than a shorter input");
        }
      }
    });
  }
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

// The input is a view, whose length makes a GPU's kernels hold 64-bit indices. Only a real GPU reads all of it.
TEST_CASE("top-k and nth take more than 2^32 items") {
  for (const Device& device : devices()) {
    if (device.is_software_gpu() && !settings().full) continue;
    run_case(device, "top k and nth beyond 2^32 items", [](Trial& trial) {
      constexpr uint64_t length = (uint64_t{1} << 32U) + 30'000;
      const uint64_t read = trial.device.is_real_gpu() ? length : 50'000;
      const auto places = [](const std::vector<uint64_t>& values) { return Items::of(GPUPRIM_U64, values); };
      const Array pairs = generate(length, "u32(i / 2)");

      const Array begins = trial.upload(places({length - 20, length - read}));
      const Array ends = trial.upload(places({length, length}));
      const auto ranges = create<Segments>(gpuprim_segments_ranges, begins.get(), ends.get());
      const gpuprim_top_k_options by_range{.size = sizeof by_range, .segments = ranges.get()};
      const Operand indices(trial, "indices", View::slice, GPUPRIM_U64, 6);
      require_ok(gpuprim_top_k(trial.stream(), pairs.get(), 3, nullptr, indices.get(), &by_range));
      indices.expect(places({18, 19, 16, read - 2, read - 1, read - 4}));

      const Array ties = prefix(generate(length, "u8(i == 0)").get(), trial.upload(places({read})).get());
      const Operand index(trial, "index", View::slice, GPUPRIM_U64, 1);
      require_ok(gpuprim_nth(trial.stream(), ties.get(), read - 5, nullptr, index.get(), nullptr));
      index.expect(places({read - 4}));
    });
  }
}

TEST_CASE("top-k of ranges that overlap many times is right, or on a software GPU reported") {
  run_case("top k of the same range again and again, in long loops", [](Trial& trial) {
    constexpr uint64_t count = 40;
    constexpr uint64_t k = 1500;
    const uint64_t length = Trial::capped(uint64_t{1} << 20U);
    const uint64_t rising = length - 8576;
    const Array in = generate(length, "u32(i < p0 ? i : 0)", {{param(GPUPRIM_I64, rising)}});
    const Array ends = generate(count, "p0", {{param(GPUPRIM_I64, length)}});
    const auto ranges = create<Segments>(gpuprim_segments_ranges, generate(count, "0").get(), ends.get());
    const gpuprim_top_k_options options{.size = sizeof options, .segments = ranges.get()};
    const Operand indices(trial, "indices", View::allocated, GPUPRIM_U64, count * k);
    require_ok(gpuprim_top_k(trial.stream(), in.get(), k, nullptr, indices.get(), &options));
    const gpuprim_status status = gpuprim_stream_synchronize(trial.stream());
    if (status == GPUPRIM_ERROR_DATA && trial.device.is_software_gpu()) {
      return expect(std::string(gpuprim_last_error()).find("overlap") != std::string::npos, gpuprim_last_error());
    }
    require_ok(status);
    std::vector<uint64_t> best(count * k);
    for (uint64_t place = 0; place < best.size(); ++place) best[place] = rising - 1 - place % k;
    indices.expect(Items::of(GPUPRIM_U64, best));
  });
}

TEST_CASE("top-k and nth refuse outputs that do not fit") {
  run_case("top k and nth refusals", [](Trial& trial) {
    const Operand in(trial, "in", View::allocated, trial.input(GPUPRIM_F32, 12));
    const Operand values(trial, "values", View::allocated, GPUPRIM_F32, 3);
    const Operand shorts(trial, "shorts", View::allocated, GPUPRIM_I16, 3);
    const Array one = slice(values.get(), 0, 1);
    const auto rows = create<Segments>(gpuprim_segments_rows, 3, 4);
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
    const Array zero = trial.upload(Items::of<int32_t>(GPUPRIM_I32, {0}));
    const gpuprim_nth_options ranked{.size = sizeof ranked, .rank = zero.get()};
    refused(gpuprim_nth(on, in.get(), 1, slice(values.get(), 1, 1).get(), nullptr, &ranked), "`k`");
    in.expect_unchanged();
    values.expect_unchanged();
  });
}

}  // namespace gpuprim::test
