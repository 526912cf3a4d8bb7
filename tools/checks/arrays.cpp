// Checks of the primitives that move, fold and scan whole arrays, and of views.
#include "checks.hpp"

namespace gpuprim::tool {
namespace {

void copy_between_streams(Trial& t) {
  const auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(t.length);
  const auto pinned = create<Array>(gpuprim_array_allocate_pinned, t.device, GPUPRIM_U32, t.length);
  const auto other = create<Stream>(gpuprim_stream_create, t.device);
  const auto event = create<Event>(gpuprim_event_create, t.device);
  const auto order = [&](gpuprim_stream* first, gpuprim_stream* second) {
    require_ok(gpuprim_event_record(first, event.get()));
    require_ok(gpuprim_stream_wait(second, event.get()));
  };
  require_ok(gpuprim_copy(t.stream, t.input(items), pinned.get(), nullptr));
  order(t.stream, other.get());
  require_ok(gpuprim_copy(other.get(), pinned.get(), out, nullptr));
  order(other.get(), t.stream);
  t.expect(out, items);
}

void transform(Trial& t) {
  auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(t.length);
  const gpuprim_scalar addend{GPUPRIM_U32, {.u32 = 7}};
  const gpuprim_transform_options options{
      .size = sizeof options, .op = "x * 3 + p0", .params = &addend, .param_count = 1};
  require_ok(gpuprim_transform(t.stream, t.input(items), out, &options));
  for (uint32_t& item : items) item = item * 3 + 7;
  t.expect(out, items);
}

void scatter(Trial& t) {
  const auto items = t.random<uint32_t>();
  const auto order = stable_order(t.random<uint8_t>());
  gpuprim_array* out = t.output<uint32_t>(t.length);
  require_ok(gpuprim_scatter(t.stream, t.input(gather(items, order)), t.input(order), out, nullptr));
  t.expect(out, items);
}

void scatter_sum(Trial& t) {
  const auto items = t.random<uint32_t>();
  std::vector<uint32_t> sums(1000, 1);
  const auto indices = t.random<int32_t>(sums.size());
  gpuprim_array* out = t.input(sums);
  const gpuprim_scatter_options options{sizeof options, "sum"};
  require_ok(gpuprim_scatter(t.stream, t.input(items), t.input(indices), out, &options));
  for (size_t i = 0; i < t.length; ++i) sums[indices[i]] += items[i];
  t.expect(out, sums);
}

void scatter_out_of_range(Trial& t) {
  const std::vector<uint32_t> before{5};
  gpuprim_array* out = t.input(before);
  gpuprim_array* indices = t.input(std::vector<uint32_t>(t.length, 1));
  require_ok(gpuprim_scatter(t.stream, t.input(t.random<uint32_t>()), indices, out, nullptr));
  t.expect_report(t.length != 0);
  t.expect(out, before);
}

void swap_ranges(Trial& t) {
  const auto first = t.random<uint64_t>();
  const auto second = t.random<uint64_t>();
  gpuprim_array* a = t.input(first);
  gpuprim_array* b = t.input(second);
  require_ok(gpuprim_swap_ranges(t.stream, a, b, nullptr));
  t.expect(a, second);
  t.expect(b, first);
}

void adjacent_difference(Trial& t) {
  auto items = t.random<uint32_t>();
  gpuprim_array* array = t.input(items);
  require_ok(gpuprim_adjacent_difference(t.stream, array, array, nullptr));
  std::adjacent_difference(items.begin(), items.end(), items.begin());
  t.expect(array, items);
}

// Floats are small integers, whose sum is exact in any order.
template <class Item>
void sum(Trial& t) {
  const auto items = t.random<Item>(std::is_integral_v<Item> ? UINT64_MAX : 8);
  gpuprim_array* out = t.output<Item>(1);
  require_ok(gpuprim_reduce(t.stream, t.input(items), out, nullptr));
  t.expect<Item>(out, {std::accumulate(items.begin(), items.end(), Item{0})});
}

// Any sum in f32 would lose the small items among the large ones, which cancel.
void reproducible_sum(Trial& t) {
  auto items = t.random<float>(1000);
  double exact = 0;
  for (size_t i = 0; i < t.length; ++i) {
    if (i % 3 == 1) items[i] = i + 1 < t.length ? std::ldexp(items[i], 80) : 0;
    if (i % 3 == 2) items[i] = -items[i - 1];
    if (i % 3 == 0) exact += items[i];
  }
  gpuprim_array* out = t.output<float>(1);
  const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
  require_ok(gpuprim_reduce(t.stream, t.input(items), out, &options));
  t.expect<float>(out, {static_cast<float>(exact)});
}

void argmin(Trial& t) {
  const auto items = t.random<float>(1000);
  gpuprim_array* value = t.output<float>(1);
  gpuprim_array* index = t.output<int64_t>(1);
  require_ok(gpuprim_argmin(t.stream, t.input(items), value, index, nullptr));
  const auto first = std::min_element(items.begin(), items.end());
  t.expect<float>(value, {items.empty() ? infinity : *first});
  t.expect<int64_t>(index, {items.empty() ? -1 : first - items.begin()});
}

void argmax(Trial& t) {
  const auto items = t.random<int32_t>(1000);
  gpuprim_array* index = t.output<int32_t>(1);
  require_ok(gpuprim_argmax(t.stream, t.input(items), nullptr, index, nullptr));
  const auto first = static_cast<int32_t>(std::max_element(items.begin(), items.end()) - items.begin());
  t.expect<int32_t>(index, {items.empty() ? -1 : first});
}

// Tiles wait for each other, so a fault of memory ordering may show only now and then.
void scan_repeatedly(Trial& t) {
  auto items = t.random<uint32_t>();
  gpuprim_array* array = t.input(items);
  for (int round = 0; round < 20; ++round) {
    require_ok(gpuprim_scan(t.stream, array, array, nullptr));
    std::partial_sum(items.begin(), items.end(), items.begin());
  }
  t.expect(array, items);
}

void scan_to_offsets(Trial& t) {
  const auto items = t.random<uint64_t>();
  gpuprim_array* out = t.output<uint64_t>(t.length + 1);
  const gpuprim_scan_options options{.size = sizeof options, .exclusive = 1};
  require_ok(gpuprim_scan(t.stream, t.input(items), out, &options));
  std::vector<uint64_t> offsets(t.length + 1);
  std::partial_sum(items.begin(), items.end(), offsets.begin() + 1);
  t.expect(out, offsets);
}

void scan_with_equal_bits(Trial& t) {
  auto items = t.random<float>(1U << 24U);
  for (float& item : items) item = item / 3 - 2796202;
  gpuprim_array* in = t.input(items);
  const auto scanned = [&] {
    gpuprim_array* out = t.output<float>(t.length);
    require_ok(gpuprim_scan(t.stream, in, out, nullptr));
    return out;
  };
  const auto first = t.read<float>(scanned());
  double exact = 0;
  double magnitude = 0;
  for (size_t i = 0; i < t.length; ++i) {
    exact += items[i];
    magnitude += std::abs(items[i]);
    if (!(std::abs(first[i] - exact) <= magnitude * 1e-5))
      throw WrongAnswer(concat("item ", i, " is far from its sum"));
  }
  for (int round = 0; round < 3; ++round) t.expect(scanned(), first);
}

void scan_in_order(Trial& t) {
  auto factors = t.random<uint32_t>();
  auto addends = t.random<uint32_t>();
  // An even factor would soon make the operator forget its left side.
  for (uint32_t& factor : factors) factor |= 1U;
  gpuprim_array* first = t.input(factors);
  gpuprim_array* second = t.input(addends);
  const Array both = zip({first, second});
  const gpuprim_scan_options options{sizeof options, "(a.0 * b.0, a.1 * b.0 + b.1)"};
  require_ok(gpuprim_scan(t.stream, both.get(), both.get(), &options));
  for (size_t i = 1; i < t.length; ++i) {
    addends[i] += addends[i - 1] * factors[i];
    factors[i] *= factors[i - 1];
  }
  t.expect(first, factors);
  t.expect(second, addends);
}

void sum_of_map(Trial& t) {
  const auto items = t.random<uint8_t>();
  gpuprim_array* out = t.output<uint32_t>(1);
  require_ok(gpuprim_reduce(t.stream, map(t.input(items), "x & 15").get(), out, nullptr));
  t.expect<uint32_t>(
      out, {std::accumulate(items.begin(), items.end(), 0U, [](uint32_t a, uint8_t x) { return a + (x & 15U); })});
}

void scan_of_reverse(Trial& t) {
  auto items = t.random<uint32_t>();
  gpuprim_array* out = t.output<uint32_t>(t.length);
  const Array reverse = strided(t.input(items), t.length != 0 ? t.length - 1 : 0, {t.length}, {-1});
  require_ok(gpuprim_scan(t.stream, reverse.get(), out, nullptr));
  std::reverse(items.begin(), items.end());
  std::partial_sum(items.begin(), items.end(), items.begin());
  t.expect(out, items);
}

void scan_of_prefix(Trial& t) {
  auto items = t.random<uint32_t>();
  const auto count = static_cast<int32_t>(t.length * 2 / 3);
  gpuprim_array* array = t.input(items);
  const Array first = prefix(array, t.input<int32_t>({count}));
  require_ok(gpuprim_scan(t.stream, first.get(), first.get(), nullptr));
  std::partial_sum(items.begin(), items.begin() + count, items.begin());
  t.expect(array, items);
}

constexpr std::array checks{
    Check{"copy: through pinned memory, on two streams", copy_between_streams, false},
    Check{"transform: an expression with a param", transform},
    Check{"scatter: a permutation", scatter},
    Check{"scatter: sums at equal indices", scatter_sum},
    Check{"scatter: an index out of range is reported", scatter_out_of_range},
    Check{"swap_ranges: u64", swap_ranges},
    Check{"adjacent_difference: u32, in place", adjacent_difference},
    Check{"reduce: sum of u32", sum<uint32_t>},
    Check{"reduce: sum of f64", sum<double>},
    Check{"reduce: reproducible sum of f32 that cancel", reproducible_sum},
    Check{"argmin: the first of equal f32", argmin},
    Check{"argmax: the index alone", argmax},
    Check{"scan: u32, in place, 20 times", scan_repeatedly},
    Check{"scan: u64, exclusive, with the total", scan_to_offsets},
    Check{"scan: f32, the same bits on every run", scan_with_equal_bits},
    Check{"scan: zipped pairs, an operator that does not commute", scan_in_order},
    Check{"views: sum of a map of u8", sum_of_map},
    Check{"views: scan of a reverse", scan_of_reverse},
    Check{"views: scan of a prefix", scan_of_prefix},
};

}  // namespace

std::span<const Check> array_checks() { return checks; }

}  // namespace gpuprim::tool
