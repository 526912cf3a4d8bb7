// Checks of the primitives that order items or rely on their order, and of histograms.
#include <iterator>

#include "checks.hpp"

namespace gpuprim::tool {
namespace {

bool float_less(float a, float b) { return std::isnan(b) ? !std::isnan(a) : a < b; }

std::vector<float> awkward_floats(Trial& t) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr std::array specials{0.0F, -0.0F, infinity, -infinity, nan, -nan, std::numeric_limits<float>::denorm_min()};
  std::vector<float> items = t.random<float>(1U << 20U);
  for (float& item : items) {
    const auto choice = static_cast<size_t>(item) % 50;
    item = choice < specials.size() ? specials[choice] : item / 64 - 8192;
  }
  return items;
}

void sort_in_place(Trial& t) {
  auto keys = t.random<uint32_t>();
  gpuprim_array* array = t.input(keys);
  require_ok(gpuprim_sort(t.stream, array, array, nullptr));
  std::sort(keys.begin(), keys.end());
  t.expect(array, keys);
}

void sort_through_buffer(Trial& t) {
  auto keys = t.random<int64_t>();
  const auto buffer = create<DoubleBuffer>(gpuprim_double_buffer_create, t.input(keys), t.output<int64_t>(t.length));
  const gpuprim_sort_options options{.size = sizeof options, .key_buffer = buffer.get(), .descending = 1};
  require_ok(gpuprim_sort(t.stream, nullptr, nullptr, &options));
  std::sort(keys.begin(), keys.end(), std::greater());
  t.expect(gpuprim_double_buffer_current(buffer.get()), keys);
}

void sort_pairs(Trial& t) {
  const auto keys = t.random<uint32_t>(257);
  const auto values = t.random<uint32_t>();
  gpuprim_array* sorted = t.output<uint32_t>(t.length);
  const gpuprim_sort_options options{
      .size = sizeof options, .values = t.input(values), .sorted_values = t.output<uint32_t>(t.length)};
  require_ok(gpuprim_sort(t.stream, t.input(keys), sorted, &options));
  const auto order = stable_order(keys);
  t.expect(sorted, gather(keys, order));
  t.expect(options.sorted_values, gather(values, order));
}

void sort_floats(Trial& t) {
  const auto keys = awkward_floats(t);
  gpuprim_array* sorted = t.output<float>(t.length);
  const gpuprim_sort_options options{.size = sizeof options, .indices = t.output<uint32_t>(t.length)};
  require_ok(gpuprim_sort(t.stream, t.input(keys), sorted, &options));
  const auto order = stable_order(keys, float_less);
  t.expect(sorted, gather(keys, order));
  t.expect(options.indices, order);
}

// The places of the items in a stable sort of each segment.
std::vector<uint32_t> order_in_segments(const std::vector<uint32_t>& keys, const Uneven& cut) {
  std::vector<uint32_t> order;
  for (size_t s = 0; s < cut.count(); ++s) {
    const std::vector<uint32_t> segment(keys.begin() + cut.offsets[s], keys.begin() + cut.offsets[s + 1]);
    for (const uint32_t place : stable_order(segment)) order.push_back(cut.offsets[s] + place);
  }
  return order;
}

void sort_segments(Trial& t) {
  const Uneven cut(t);
  const auto keys = t.random<uint32_t>(100000);
  gpuprim_array* sorted = t.output<uint32_t>(t.length);
  const gpuprim_sort_options options{.size = sizeof options,
                                     .indices = t.output<uint32_t>(t.length),
                                     .segments = cut.segments.get(),
                                     .array_indices = 1};
  require_ok(gpuprim_sort(t.stream, t.input(keys), sorted, &options));
  const auto order = order_in_segments(keys, cut);
  t.expect(sorted, gather(keys, order));
  t.expect(options.indices, order);
}

void sort_by_comparator(Trial& t) {
  const auto keys = t.random<uint32_t>();
  gpuprim_array* array = t.input(keys);
  const gpuprim_sort_options options{.size = sizeof options, .less = "a % 1000 > b % 1000"};
  require_ok(gpuprim_sort(t.stream, array, array, &options));
  t.expect(array, gather(keys, stable_order(keys, [](uint32_t a, uint32_t b) { return a % 1000 > b % 1000; })));
}

void shuffle(Trial& t) {
  std::vector<uint32_t> items(t.length);
  std::iota(items.begin(), items.end(), 0);
  gpuprim_array* in = t.input(items);
  const auto shuffled = [&](uint64_t seed) {
    gpuprim_array* out = t.output<uint32_t>(t.length);
    const gpuprim_shuffle_options options{sizeof options, seed};
    require_ok(gpuprim_shuffle(t.stream, in, out, &options));
    return out;
  };
  auto first = t.read<uint32_t>(shuffled(1));
  t.expect(shuffled(1), first);
  if (t.length > 1 && t.read<uint32_t>(shuffled(2)) == first) throw WrongAnswer("two seeds give the same order");
  std::sort(first.begin(), first.end());
  if (first != items) throw WrongAnswer("the result is no permutation of the input");
}

void top_k(Trial& t) {
  constexpr size_t k = 100;
  const auto items = awkward_floats(t);
  gpuprim_array* values = t.output<float>(k);
  gpuprim_array* indices = t.output<uint32_t>(k);
  require_ok(gpuprim_top_k(t.stream, t.input(items), k, values, indices, nullptr));
  auto order = stable_order(items, [](float a, float b) { return float_less(b, a); });
  auto largest = gather(items, order);
  order.resize(k, UINT32_MAX);
  largest.resize(k, 0);
  t.expect(values, largest);
  t.expect(indices, order);
}

void top_k_of_segments(Trial& t) {
  constexpr size_t k = 5;
  const Uneven cut(t);
  const auto items = t.random<uint32_t>(1000);
  gpuprim_array* indices = t.output<uint32_t>(cut.count() * k);
  const gpuprim_top_k_options options{.size = sizeof options, .smallest = 1, .segments = cut.segments.get()};
  require_ok(gpuprim_top_k(t.stream, t.input(items), k, nullptr, indices, &options));
  const auto order = order_in_segments(items, cut);
  std::vector<uint32_t> smallest;
  for (size_t s = 0; s < cut.count(); ++s) {
    for (size_t i = cut.offsets[s]; i < cut.offsets[s] + k; ++i) {
      smallest.push_back(i < cut.offsets[s + 1] ? order[i] - cut.offsets[s] : UINT32_MAX);
    }
  }
  t.expect(indices, smallest);
}

void median(Trial& t) {
  auto items = t.random<uint32_t>(100000);
  items.push_back(7);
  const size_t k = items.size() / 2;
  gpuprim_array* value = t.output<uint32_t>(1);
  gpuprim_array* index = t.output<uint32_t>(1);
  require_ok(gpuprim_nth(t.stream, t.input(items), k, value, index, nullptr));
  const uint32_t place = stable_order(items)[k];
  t.expect<uint32_t>(value, {items[place]});
  t.expect<uint32_t>(index, {place});
}

// With many keys that repeat, and many that are missing.
std::vector<uint32_t> sorted_keys(Trial& t, size_t count) {
  auto keys = t.random<uint32_t>(t.length / 2 + 1);
  keys.resize(count);
  std::sort(keys.begin(), keys.end());
  return keys;
}

void merge_pairs(Trial& t) {
  auto keys = sorted_keys(t, t.length);
  const auto b = sorted_keys(t, t.length / 3);
  std::vector<uint32_t> places(keys.size() + b.size());
  std::iota(places.begin(), places.end(), 0);
  gpuprim_array* values = t.input(places);
  const Array a_values = slice(values, 0, keys.size());
  const Array b_values = slice(values, keys.size(), b.size());
  gpuprim_array* out = t.output<uint32_t>(places.size());
  const gpuprim_merge_options options{.size = sizeof options,
                                      .a_values = a_values.get(),
                                      .b_values = b_values.get(),
                                      .out_values = t.output<uint32_t>(places.size())};
  require_ok(gpuprim_merge(t.stream, t.input(keys), t.input(b), out, &options));
  keys.insert(keys.end(), b.begin(), b.end());
  const auto order = stable_order(keys);
  t.expect(out, gather(keys, order));
  t.expect(options.out_values, order);
}

void set_operations(Trial& t) {
  const auto a = sorted_keys(t, t.length);
  const auto b = sorted_keys(t, t.length / 3);
  const gpuprim_array* a_array = t.input(a);
  const gpuprim_array* b_array = t.input(b);
  const auto check = [&](uint32_t operation, const auto& standard) {
    gpuprim_array* out = t.output<uint32_t>(a.size() + b.size());
    gpuprim_array* count = t.output<uint64_t>(1);
    require_ok(gpuprim_set_operation(t.stream, operation, a_array, b_array, out, count, nullptr));
    std::vector<uint32_t> right;
    standard(a, b, std::back_inserter(right));
    t.expect<uint64_t>(count, {right.size()});
    t.expect(out, right);
  };
  check(GPUPRIM_SET_UNION, std::ranges::set_union);
  check(GPUPRIM_SET_INTERSECTION, std::ranges::set_intersection);
  check(GPUPRIM_SET_DIFFERENCE, std::ranges::set_difference);
  check(GPUPRIM_SET_SYMMETRIC_DIFFERENCE, std::ranges::set_symmetric_difference);
}

void bounds(Trial& t) {
  const auto keys = sorted_keys(t, t.length);
  const auto queries = t.random<uint32_t>(t.length / 2 + 3);
  const gpuprim_array* sorted = t.input(keys);
  const gpuprim_array* asked = t.input(queries);
  const auto output = [&] { return t.output<int64_t>(t.length); };
  const std::array outs{output(), output(), output(), output()};
  require_ok(gpuprim_lower_bound(t.stream, sorted, asked, outs[0], nullptr));
  require_ok(gpuprim_upper_bound(t.stream, sorted, asked, outs[1], nullptr));
  require_ok(gpuprim_equal_range(t.stream, sorted, asked, outs[2], outs[3], nullptr));
  std::array<std::vector<int64_t>, 2> right;
  for (const uint32_t query : queries) {
    const auto [lower, upper] = std::equal_range(keys.begin(), keys.end(), query);
    right[0].push_back(lower - keys.begin());
    right[1].push_back(upper - keys.begin());
  }
  for (size_t k = 0; k < outs.size(); ++k) t.expect(outs[k], right[k % 2]);
}

template <size_t Bins>
void even_histogram(Trial& t) {
  constexpr uint32_t lower = 1000;
  constexpr uint32_t upper = 900000;
  const auto items = t.random<uint32_t>(1000000);
  gpuprim_array* out = t.output<uint32_t>(Bins);
  const gpuprim_histogram_options options{sizeof options, {GPUPRIM_U32, {.u32 = lower}}, {GPUPRIM_U32, {.u32 = upper}}};
  require_ok(gpuprim_histogram(t.stream, t.input(items), out, &options));
  std::vector<uint32_t> counts(Bins);
  for (const uint32_t item : items) {
    if (item >= lower && item <= upper) ++counts[std::min((item - lower) * Bins / (upper - lower), Bins - 1)];
  }
  t.expect(out, counts);
}

void histogram_by_edges(Trial& t) {
  const std::vector<float> edges{-5000, -1, 0, 0.5, 70, infinity};
  const auto items = awkward_floats(t);
  std::vector<uint64_t> counts(edges.size() - 1);
  gpuprim_array* out = t.output<uint64_t>(counts.size());
  const gpuprim_histogram_options options{.size = sizeof options, .edges = t.input(edges)};
  require_ok(gpuprim_histogram(t.stream, t.input(items), out, &options));
  for (const float item : items) {
    if (item >= edges[0]) ++counts[std::upper_bound(edges.begin(), edges.end() - 1, item) - edges.begin() - 1];
  }
  t.expect(out, counts);
}

constexpr std::array checks{
    Check{"sort: u32, in place", sort_in_place},
    Check{"sort: i64, descending, through a double buffer", sort_through_buffer},
    Check{"sort: pairs, stably", sort_pairs},
    Check{"sort: f32 with zeros, infinities and NaNs, and indices", sort_floats},
    Check{"sort: segments of many lengths, with indices", sort_segments},
    Check{"sort: with a comparator, stably, in place", sort_by_comparator},
    Check{"shuffle: a permutation that follows the seed", shuffle},
    Check{"top_k: the largest 100 f32, with ties and NaNs", top_k},
    Check{"top_k: the smallest 5 of each segment", top_k_of_segments},
    Check{"nth: the median and its index", median},
    Check{"merge: pairs, stably", merge_pairs},
    Check{"set_operation: all four, with keys that repeat", set_operations},
    Check{"lower_bound, upper_bound and equal_range: u32", bounds},
    Check{"histogram: u32 in 7 even bins", even_histogram<7>},
    Check{"histogram: u32 in 100,000 even bins", even_histogram<100000>},
    Check{"histogram: f32 between given edges", histogram_by_edges},
};

}  // namespace

std::span<const Check> order_checks() { return checks; }

}  // namespace gpuprim::tool
