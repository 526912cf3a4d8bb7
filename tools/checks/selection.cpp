// Checks of selection, of runs, and of work in segments.
#include "checks.hpp"

namespace gpuprim::tool {
namespace {

// The places of the items that pass.
template <class Passes>
std::vector<uint32_t> places_where(size_t length, Passes passes) {
  std::vector<uint32_t> places;
  for (uint32_t i = 0; i < length; ++i) {
    if (passes(i)) places.push_back(i);
  }
  return places;
}

void expect_count(Trial& t, const gpuprim_array* count, size_t right) { t.expect<uint64_t>(count, {right}); }

void select_in_place(Trial& t) {
  const auto items = t.random<uint32_t>();
  gpuprim_array* array = t.input(items);
  gpuprim_array* count = t.output<uint64_t>(1);
  const gpuprim_select_options options{sizeof options, "x % 3 != 0"};
  require_ok(gpuprim_select(t.stream, array, array, count, &options));
  const auto places = places_where(t.length, [&](size_t i) { return items[i] % 3 != 0; });
  expect_count(t, count, places.size());
  t.expect(array, gather(items, places));
}

void select_into_too_little(Trial& t) {
  const auto items = t.random<uint64_t>();
  const auto flags = t.random<uint8_t>(3);
  auto places = places_where(t.length, [&](size_t i) { return flags[i] != 0; });
  const size_t room = places.size() / 2;
  gpuprim_array* out = t.output<uint64_t>(room);
  gpuprim_array* count = t.output<uint64_t>(1);
  const gpuprim_select_options options{
      .size = sizeof options, .flags = t.input(flags), .indices = t.output<uint32_t>(room)};
  require_ok(gpuprim_select(t.stream, t.input(items), out, count, &options));
  t.expect_report(room < places.size());
  expect_count(t, count, places.size());
  places.resize(room);
  t.expect(out, gather(items, places));
  t.expect(options.indices, places);
}

void partition_in_three(Trial& t) {
  const auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(t.length);
  gpuprim_array* counts = t.output<uint32_t>(3);
  const gpuprim_partition_options options{
      .size = sizeof options, .predicate = "x % 3 == 0", .second_predicate = "x % 3 == 1"};
  require_ok(gpuprim_partition(t.stream, t.input(items), out, counts, &options));
  t.expect(out, gather(items, stable_order(items, [](uint32_t a, uint32_t b) { return a % 3 < b % 3; })));
  std::vector<uint32_t> sizes(3);
  for (const uint32_t item : items) ++sizes[item % 3];
  t.expect(counts, sizes);
}

void find(Trial& t) {
  const auto items = t.random<uint32_t>(50000);
  gpuprim_array* index = t.output<int64_t>(1);
  const gpuprim_find_options options{sizeof options, "x == 7"};
  require_ok(gpuprim_find(t.stream, t.input(items), index, &options));
  const auto first = std::find(items.begin(), items.end(), 7U);
  t.expect<int64_t>(index, {first == items.end() ? -1 : first - items.begin()});
}

// Keys in runs, most of them short.
struct Runs {
  explicit Runs(Trial& t) : keys(t.random<uint32_t>(4)) {
    std::fill(keys.begin() + std::ssize(keys) / 2, keys.end() - std::ssize(keys) / 4, 9);
    heads = places_where(t.length, [&](size_t i) { return i == 0 || keys[i] != keys[i - 1]; });
    offsets = heads;
    offsets.push_back(static_cast<uint32_t>(t.length));
  }

  std::vector<uint32_t> keys;
  std::vector<uint32_t> heads;
  std::vector<uint32_t> offsets;
};

std::vector<uint32_t> lengths_of(const std::vector<uint32_t>& offsets) {
  std::vector<uint32_t> lengths(offsets.size() - 1);
  for (size_t s = 0; s < lengths.size(); ++s) lengths[s] = offsets[s + 1] - offsets[s];
  return lengths;
}

// Calls visit(begin, end) with each segment's iterators.
template <class Visit>
void for_each_segment(std::vector<uint32_t>& items, const std::vector<uint32_t>& offsets, Visit visit) {
  for (size_t s = 0; s + 1 < offsets.size(); ++s) visit(items.begin() + offsets[s], items.begin() + offsets[s + 1]);
}

std::vector<uint32_t> sums_of(std::vector<uint32_t> items, const std::vector<uint32_t>& offsets) {
  std::vector<uint32_t> sums;
  for_each_segment(items, offsets, [&](auto begin, auto end) { sums.push_back(std::accumulate(begin, end, 0U)); });
  return sums;
}

void unique_in_place(Trial& t) {
  const Runs runs(t);
  const auto values = t.random<uint64_t>();
  gpuprim_array* keys = t.input(runs.keys);
  gpuprim_array* count = t.output<uint64_t>(1);
  const gpuprim_unique_options options{
      .size = sizeof options, .values = t.input(values), .unique_values = t.output<uint64_t>(t.length)};
  require_ok(gpuprim_unique_consecutive(t.stream, keys, keys, count, &options));
  expect_count(t, count, runs.heads.size());
  t.expect(keys, gather(runs.keys, runs.heads));
  t.expect(options.unique_values, gather(values, runs.heads));
}

void run_length_encode(Trial& t) {
  const Runs runs(t);
  gpuprim_array* keys = t.output<uint32_t>(t.length);
  gpuprim_array* lengths = t.output<uint32_t>(t.length);
  gpuprim_array* count = t.output<uint64_t>(1);
  const gpuprim_run_length_options options{.size = sizeof options, .offsets = t.output<uint32_t>(t.length + 1)};
  require_ok(gpuprim_run_length_encode(t.stream, t.input(runs.keys), keys, lengths, count, &options));
  expect_count(t, count, runs.heads.size());
  t.expect(keys, gather(runs.keys, runs.heads));
  t.expect(lengths, lengths_of(runs.offsets));
  t.expect(options.offsets, runs.offsets);
}

void expand(Trial& t) {
  const auto items = t.random<uint32_t>();
  const auto lengths = t.random<uint32_t>(4);
  std::vector<uint32_t> sources;
  std::vector<uint32_t> ranks;
  for (uint32_t i = 0; i < t.length; ++i) {
    sources.resize(sources.size() + lengths[i], i);
    for (uint32_t rank = 0; rank < lengths[i]; ++rank) ranks.push_back(rank);
  }
  gpuprim_array* out = t.output<uint32_t>(sources.size());
  gpuprim_array* count = t.output<uint64_t>(1);
  const gpuprim_expand_options options{sizeof options, t.output<uint32_t>(sources.size()),
                                       t.output<uint32_t>(sources.size())};
  require_ok(gpuprim_expand(t.stream, t.input(items), t.input(lengths), out, count, &options));
  expect_count(t, count, sources.size());
  t.expect(out, gather(items, sources));
  t.expect(options.indices, sources);
  t.expect(options.ranks, ranks);
}

void reduce_by_key(Trial& t) {
  const Runs runs(t);
  const auto values = t.random<uint32_t>();
  gpuprim_array* keys = t.output<uint32_t>(t.length);
  gpuprim_array* totals = t.output<uint32_t>(t.length);
  gpuprim_array* count = t.output<uint64_t>(1);
  require_ok(gpuprim_reduce_by_key(t.stream, t.input(runs.keys), t.input(values), keys, totals, count, nullptr));
  expect_count(t, count, runs.heads.size());
  t.expect(keys, gather(runs.keys, runs.heads));
  t.expect(totals, sums_of(values, runs.offsets));
}

void scan_of_runs(Trial& t) {
  const Runs runs(t);
  auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(t.length);
  const auto segments = create<Segments>(gpuprim_segments_runs, t.input(runs.keys), nullptr);
  const gpuprim_scan_options options{.size = sizeof options, .segments = segments.get()};
  require_ok(gpuprim_scan(t.stream, t.input(items), out, &options));
  for_each_segment(items, runs.offsets, [](auto begin, auto end) { std::partial_sum(begin, end, begin); });
  t.expect(out, items);
}

void segment_sums(Trial& t) {
  const Uneven cut(t);
  const auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(cut.count());
  const gpuprim_reduce_options options{.size = sizeof options, .segments = cut.segments.get()};
  require_ok(gpuprim_reduce(t.stream, t.input(items), out, &options));
  t.expect(out, sums_of(items, cut.offsets));
}

// From every third offset to the next but one, last first.
void argmin_of_ranges(Trial& t) {
  const Uneven cut(t);
  const auto items = t.random<uint32_t>(1000);
  std::vector<int64_t> begins;
  std::vector<int64_t> ends;
  std::vector<int32_t> indices;
  for (size_t s = cut.count(); s >= 2; s -= std::min<size_t>(s, 3)) {
    const auto begin = items.begin() + begins.emplace_back(cut.offsets[s - 2]);
    const auto end = items.begin() + ends.emplace_back(cut.offsets[s]);
    indices.push_back(begin == end ? -1 : static_cast<int32_t>(std::min_element(begin, end) - begin));
  }
  gpuprim_array* index = t.output<int32_t>(indices.size());
  const auto ranges = create<Segments>(gpuprim_segments_ranges, t.input(begins), t.input(ends));
  const gpuprim_arg_options options{sizeof options, ranges.get()};
  require_ok(gpuprim_argmin(t.stream, t.input(items), nullptr, index, &options));
  t.expect(index, indices);
}

void segment_scan(Trial& t) {
  const Uneven cut(t);
  auto items = t.random<uint32_t>();
  gpuprim_array* array = t.input(items);
  const gpuprim_scan_options options{.size = sizeof options, .exclusive = 1, .segments = cut.segments.get()};
  require_ok(gpuprim_scan(t.stream, array, array, &options));
  for_each_segment(items, cut.offsets, [](auto begin, auto end) { std::exclusive_scan(begin, end, begin, 0U); });
  t.expect(array, items);
}

void differences_of_rows(Trial& t) {
  const size_t row_length = t.length < 13 ? 1 : 13;
  auto items = t.random<uint32_t>();
  items.resize(t.length / row_length * row_length);
  gpuprim_array* array = t.input(items);
  const auto rows = create<Segments>(gpuprim_segments_rows, t.length / row_length, row_length);
  const gpuprim_adjacent_difference_options options{.size = sizeof options, .segments = rows.get()};
  require_ok(gpuprim_adjacent_difference(t.stream, array, array, &options));
  for (size_t i = items.size(); i-- > 0;) items[i] -= i % row_length == 0 ? 0 : items[i - 1];
  t.expect(array, items);
}

constexpr std::array checks{
    Check{"select: u32, by a predicate, in place", select_in_place},
    Check{"select: by flags, with indices, into outputs that are too small", select_into_too_little},
    Check{"partition: in three, stably", partition_in_three},
    Check{"find: the first match, or none", find},
    Check{"unique_consecutive: in place, with values", unique_in_place},
    Check{"run_length_encode: lengths and offsets", run_length_encode},
    Check{"expand: items, indices and ranks", expand},
    Check{"reduce_by_key: sums of u32", reduce_by_key},
    Check{"segments: sums, by offsets", segment_sums},
    Check{"segments: argmin of ranges with gaps, last first", argmin_of_ranges},
    Check{"segments: exclusive scan in place, by offsets", segment_scan},
    Check{"segments: scan of runs of keys", scan_of_runs},
    Check{"segments: adjacent difference of rows, in place", differences_of_rows},
};

}  // namespace

std::span<const Check> selection_checks() { return checks; }

}  // namespace gpuprim::tool
