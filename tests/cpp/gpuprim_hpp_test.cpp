// Every primitive and option of gpuprim.hpp, against the standard library. C++17.
#include <gpuprim/gpuprim.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <gpuprim/device/pair.hpp>
#include <numeric>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace gp = gpuprim;
using Ints = std::vector<int>;

namespace {

struct Point {
  std::uint8_t tag;
  double x;
  float y;
};

struct Name {
  char letters[5];
};

template <class Items>
struct ReadOnly {
  Items items;
  [[nodiscard]] const int* data() const { return &items[0]; }
  [[nodiscard]] std::size_t size() const { return 1; }
};

struct WriteOnly {
  int item;
  [[nodiscard]] int* data() { return &item; }
  [[nodiscard]] static std::size_t size() { return 1; }
};

template <class Argument, class = void>
constexpr bool takes_zero = false;
template <class Argument>
constexpr bool takes_zero<Argument, std::void_t<decltype(std::declval<void(Argument)>()(0))>> = true;

}  // namespace

template <>
struct gpuprim::item_traits<Point> : gpuprim::record<std::uint8_t, double, float> {};
template <>
struct gpuprim::item_traits<Name> : gpuprim::opaque<Name> {};

static_assert(gp::type_of<const long long> == GPUPRIM_I64 && gp::type_of<unsigned short> == GPUPRIM_U16);
static_assert(gp::type_of<signed char> == GPUPRIM_I8 && gp::type_of<unsigned> == GPUPRIM_U32);
static_assert(gp::type_of<gp::device::pair<float, bool>> == GPUPRIM_PAIR(GPUPRIM_F32, GPUPRIM_BOOL));
static_assert(gp::type_of<Name> == GPUPRIM_OPAQUE(5));
static_assert(gp::type_of<std::tuple<std::pair<std::uint8_t, double>, float>> == gp::type_of<Point>);

// What is const is never an output, and what would dangle is no argument.
static_assert(std::is_convertible_v<const Ints&, gp::input> && !std::is_convertible_v<const Ints&, gp::output>);
static_assert(std::is_convertible_v<const int&, gp::input> && !std::is_convertible_v<const int&, gp::output>);
static_assert(!std::is_convertible_v<gp::array<const int>, gp::output> &&
              !std::is_convertible_v<gp::input, gp::output>);
static_assert(!std::is_convertible_v<gp::array<const int>, gp::array<int>>);
static_assert(!std::is_convertible_v<gp::array<float>, gp::array<int>>);
static_assert(!std::is_convertible_v<Ints, gp::input> && !std::is_convertible_v<const Ints, gp::input>);
static_assert(!std::is_convertible_v<int, gp::input> && !std::is_convertible_v<std::vector<bool>&, gp::input>);
static_assert(std::is_convertible_v<ReadOnly<const int*>, gp::input> &&
              !std::is_convertible_v<ReadOnly<Ints>, gp::input>);
static_assert(!std::is_convertible_v<std::array<const int, 2>, gp::input> &&
              !std::is_convertible_v<std::initializer_list<int>, gp::input>);
static_assert(std::is_convertible_v<WriteOnly&, gp::output> && !std::is_convertible_v<WriteOnly, gp::output>);
static_assert(takes_zero<std::nullptr_t> && !takes_zero<gp::input> && !takes_zero<gp::output>);
static_assert(!std::is_convertible_v<int*&, gp::input> && !std::is_convertible_v<const char*, gp::scalar>);

namespace {

constexpr std::size_t n = 1000;

// In [-20, 44), with short runs.
Ints random_ints(std::size_t length = n, std::uint32_t state = 1) {
  Ints items(length);
  int item = 0;
  for (int& slot : items) {
    state = state * 1664525U + 1013904223U;
    if (state >> 30U != 0) item = static_cast<int>(state >> 16U & 63U) - 20;
    slot = item;
  }
  return items;
}

Ints counting(std::size_t length = n) {
  Ints items(length);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

Ints first(const Ints& items, int count) { return {items.begin(), items.begin() + count}; }

Ints gathered(const Ints& items, Ints indices) {
  for (int& index : indices) index = items.at(static_cast<std::size_t>(index));
  return indices;
}

Ints order_by(const Ints& items, int (*key)(int)) {
  Ints order = counting(items.size());
  const int* keys = items.data();
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return key(keys[a]) < key(keys[b]); });
  return order;
}

int upwards(int x) { return x; }
int downwards(int x) { return -x; }
Ints sorted(const Ints& items, int (*key)(int) = upwards) { return gathered(items, order_by(items, key)); }

gpuprim_status status_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const gp::error& failure) {
    return failure.status();
  }
  return GPUPRIM_OK;
}

}  // namespace

TEST_CASE("a failure throws the status and the library's message") {
  Ints items(3);
  gp::transform_options options;
  options.op = "x + b";
  try {
    gp::transform(items, items, options);
    FAIL("nothing was thrown");
  } catch (const gp::error& failure) {
    CHECK(failure.status() == GPUPRIM_ERROR_EXPRESSION);
    CHECK(std::string(failure.status_name()) == "GPUPRIM_ERROR_EXPRESSION");
    CHECK(std::string(failure.what()).find("'b' does not exist") != std::string::npos);
    CHECK(gp::stream().last_error() == failure.what());
  }
  options.op = std::string("x\0 + 1", 6);
  CHECK(status_of([&] { gp::transform(items, items, options); }) == GPUPRIM_ERROR_ARGUMENT);
  CHECK(status_of([&] { (void)gp::wrap_host(items).as<float>(); }) == GPUPRIM_ERROR_ARGUMENT);
  CHECK(status_of([&] { (void)gp::wrap_host(items).strided(0, {1, 1}, {1}); }) == GPUPRIM_ERROR_ARGUMENT);
  CHECK(status_of([] { (void)gp::array<int>().size(); }) == GPUPRIM_ERROR_ARGUMENT);
  CHECK(status_of([] { (void)gp::offline_device("no such target", "unused"); }) != GPUPRIM_OK);
}

TEST_CASE("devices and plugins are listed") {
  const char* reason = nullptr;
  const gp::device_ref device = gp::default_device(&reason);
  CHECK(reason != nullptr);
  CHECK(gp::devices().at(0) == device);
  CHECK(gp::find_device(device.info().backend) == device);
  const auto tried = gp::candidates();
  CHECK(std::any_of(tried.begin(), tried.end(), [](const auto& one) { return one.fate == GPUPRIM_CANDIDATE_LOADED; }));
  CHECK(std::stoi(gp::version()) == GPUPRIM_VERSION_MAJOR);
}

TEST_CASE("the pool is measured, limited and trimmed") {
  const gp::device_ref device = gp::default_device();
  constexpr std::uint64_t bytes = 1 << 22;
  const std::uint64_t used = device.pool_info().used_bytes;
  const auto held = gp::allocate<std::uint32_t>(bytes / 4);
  CHECK(device.pool_info().used_bytes >= used + bytes);
  device.set_pool_limit(bytes);
  CHECK(device.pool_info().limit_bytes == bytes);
  CHECK(status_of([] { (void)gp::allocate<std::uint8_t>(bytes); }) == GPUPRIM_ERROR_MEMORY);
  device.set_pool_limit(0);
  gp::shuffle(gp::generate<std::uint32_t>(held.size(), "i"), held);
  CHECK(device.pool_info().idle_bytes > 0);
  device.trim();
  CHECK(device.pool_info().idle_bytes == 0);
}

TEST_CASE("copies of a handle share it, and a move empties it") {
  const Ints items = random_ints();
  gp::array<const int> kept;
  {
    gp::array<int> original = gp::to_device(items);
    CHECK(original.device() == gp::default_device());
    const gp::array<int> moved = std::move(original);
    CHECK(!original);  // NOLINT(bugprone-use-after-move)
    kept = moved;
    CHECK(kept.get() == moved.get());
  }
  CHECK(gp::to_vector(kept) == items);
  CHECK(gp::to_vector(gp::wrap_device(kept.data(), 5)) == first(items, 5));
  CHECK(gp::to_vector(gp::allocate<int>(0)).empty());
}

TEST_CASE("host ranges, halves, records and opaque items are taken as they are") {
  int plain[] = {3, 1, 2};
  std::array<long long, 3> wide{};
  gp::scan(plain, wide);
  CHECK(wide[2] == 6);
#if __cplusplus >= 202002L
  gp::sort(std::span<const int>(plain), std::span(plain), {.descending = true});
  CHECK(plain[1] == 2);
#endif

  const gp::f16 halves[] = {{0x3C00}, {0x4000}};
  gp::bf16 sum{};
  gp::reduce(halves, sum);
  CHECK(sum.bits == 0x4040);

  std::vector<Point> points{{2, 0.5, 1}, {1, 7, 2}, {1, 3, 3}};
  std::vector<Name> names{{"last"}, {"mid"}, {"head"}};
  gp::sort_options options;
  options.values = names;
  options.sorted_values = names;
  options.descending_fields = 0b10;
  gp::sort(points, points, options);
  CHECK(gp::to_vector(gp::wrap_host(points).field<2>()) == std::vector<float>{2, 3, 1});
  CHECK(std::string(names[1].letters) == "head");
}

TEST_CASE("views are typed, and nest") {
  Ints items = counting(6);
  const auto all = gp::wrap_host(items);
  CHECK(gp::to_vector(all.strided(0, {3, 2}, {1, 3}).slice(1, 4)) == Ints{3, 1, 4, 2});
  CHECK(gp::to_vector(all.prefix(gp::generate(1, "3"))) == Ints{0, 1, 2, 0, 0, 0});
  const std::size_t count = 2;
  CHECK(gp::to_vector(all.prefix(count)) == Ints{0, 1, 0, 0, 0, 0});
  CHECK(gp::to_vector(gp::map<int>(items, "t0[5 - x] * p0", {{10}, {items}})) == Ints{50, 40, 30, 20, 10, 0});
  CHECK(gp::to_vector(gp::generate<bool>(3, "i % 2")) == std::vector<bool>{false, true, false});
  CHECK(gp::map(gp::placeholder<float>(1), "(x, i)").type() == gp::type_of<std::pair<float, std::int64_t>>);

  const gp::array<const std::pair<int, float>> pairs = gp::zip(items, gp::generate<float>(6, "i / 2.0"));
  CHECK(gp::to_vector(pairs).back() == std::pair(5, 2.5F));
  const gp::array<const std::tuple<int, float, int>> triples = gp::zip(pairs, all);
  CHECK(gp::to_vector(triples.field(2).as<int>()) == items);
  CHECK(gp::zip(gp::map(items, "x > 0"), items).type() == gp::type_of<std::pair<bool, int>>);
}

TEST_CASE("streams order work, report bad data and take scratch") {
  const Ints items = random_ints();
  const auto dry = gp::stream::create_dry();
  const auto shape = gp::placeholder<int>(n);
  gp::sort(shape, shape, {}, dry);
  const auto stream = gp::stream::create();
  stream.set_scratch(gp::allocate<std::uint8_t>(dry.scratch_needed()));
  dry.reset();
  CHECK(dry.scratch_needed() == 0);

  const auto keys = gp::allocate_pinned<int>(n);
  std::copy(items.begin(), items.end(), keys.data());
  const auto start = gp::event::create();
  const auto stop = gp::event::create();
  stream.record(start);
  gp::sort(keys, keys, {}, stream);
  stream.record(stop);
  gp::stream::default_of(stream.device()).wait(stop);
  stop.synchronize();
  CHECK(stop.reached());
  CHECK(stop.seconds_since(start) > 0);
  CHECK(Ints(keys.data(), keys.data() + n) == sorted(items));
  stream.set_scratch({});

  const auto wrapped = gp::stream::wrap(stream.native());
  gp::scatter(items, gp::generate(n, "i + 1"), keys, {}, wrapped);
  CHECK(status_of([&] { stream.synchronize(); }) == GPUPRIM_OK);
  CHECK(status_of([&] { wrapped.synchronize(); }) == GPUPRIM_ERROR_DATA);
  CHECK(status_of([&] { wrapped.check(); }) == GPUPRIM_OK);
}

TEST_CASE("copy, transform, scatter, the swaps and adjacent difference") {
  const Ints items = random_ints();
  Ints out(n);
  Ints expected(n);
  gp::copy(items, out);
  CHECK(out == items);
  gp::transform(items, out, {"x * p0 + t0[i]", {3}, {items}});
  std::transform(items.begin(), items.end(), expected.begin(), [](int x) { return 4 * x; });
  CHECK(out == expected);
  gp::transform(nullptr, out, {"i"});
  CHECK(out == counting());

  gp::swap_ranges(out, expected);
  CHECK(expected == counting());
  gp::iter_swap(out, 2, expected, 7);
  CHECK(out[2] == 7);
  CHECK(expected[7] == 4 * items[2]);

  gp::scatter(items, gp::generate(n, "999 - i"), out);
  CHECK(out == Ints(items.rbegin(), items.rend()));
  int total = 5;
  gp::scatter(items, gp::generate(n, "0"), total, {"sum"});
  CHECK(total == std::accumulate(items.begin(), items.end(), 5));

  gp::adjacent_difference(items, out);
  std::adjacent_difference(items.begin(), items.end(), expected.begin());
  CHECK(out == expected);
  gp::adjacent_difference(items, out, {"a * b", {}, {}, true, gp::segments::rows(2, 500)});
  std::adjacent_difference(items.rbegin(), items.rend(), expected.rbegin(), std::multiplies<>());
  expected[499] = items[499];
  CHECK(out == expected);
}

TEST_CASE("reduce, argmin, argmax and scan, whole and in segments") {
  const Ints items = random_ints();
  const auto middle = items.begin() + 400;
  int value = 0;
  std::int64_t index = 0;
  gp::reduce(items, value, {"a ^ b", "p0", {77}});
  CHECK(value == std::accumulate(items.begin(), items.end(), 77, std::bit_xor<>()));
  const double cancelling[] = {1e100, 1, -1e100};
  double exact = 0;
  gp::reduce_options reproducible;
  reproducible.reproducible = true;
  gp::reduce(cancelling, exact, reproducible);
  CHECK(exact == 1);

  const Ints bounds{0, 400, 1000};
  Ints each(2);
  gp::reduce_options pieces;
  pieces.segments = gp::segments::offsets(bounds);
  gp::reduce(items, each, pieces);
  CHECK(each == Ints{std::accumulate(items.begin(), middle, 0), std::accumulate(middle, items.end(), 0)});

  gp::argmin(items, value, index);
  CHECK(index == std::min_element(items.begin(), items.end()) - items.begin());
  CHECK(value == *std::min_element(items.begin(), items.end()));
  gp::argmax(items, nullptr, index, {gp::segments::ranges(bounds[1], bounds[2]), true});
  CHECK(index == std::max_element(middle, items.end()) - items.begin());

  Ints out(n);
  Ints expected(n);
  gp::scan(items, out, {"max"});
  std::partial_sum(items.begin(), items.end(), expected.begin(), [](int a, int b) { return std::max(a, b); });
  CHECK(out == expected);
  gp::scan(items, out, {"", "9", {}, {}, true, gp::segments::runs(gp::generate(n, "i"), {"b != p0", {400}})});
  std::exclusive_scan(middle, items.end(), std::exclusive_scan(items.begin(), middle, expected.begin(), 9), 9);
  CHECK(out == expected);
}

TEST_CASE("sort and shuffle") {
  const Ints items = random_ints();
  Ints out(n);
  gp::sort_options options;
  options.indices = out;
  SUBCASE("downwards") {
    options.descending = true;
    gp::sort(items, nullptr, options);
    CHECK(out == order_by(items, downwards));
  }
  SUBCASE("on some bits") {
    options.begin_bit = 1;
    options.end_bit = 3;
    gp::sort(items, nullptr, options);
    CHECK(out == order_by(items, [](int x) { return x & 6; }));
  }
  SUBCASE("by a comparator") {
    options.less = "a % p0 < b % p0";
    options.params = {7};
    gp::sort(items, nullptr, options);
    CHECK(out == order_by(items, [](int x) { return x % 7; }));
  }
  SUBCASE("in rows") {
    options.segments = gp::segments::rows(n, 1);
    options.array_indices = true;
    gp::sort(items, nullptr, options);
    CHECK(out == counting());
  }
  SUBCASE("through double buffers") {
    const gp::double_buffer keys(gp::allocate<int>(n), gp::to_device(items));
    const gp::double_buffer values(gp::to_device(counting()), gp::allocate<int>(n));
    CHECK(gp::to_vector(keys.alternate()) == items);
    keys.swap();
    options = {};
    options.key_buffer = keys;
    options.value_buffer = values;
    gp::sort(nullptr, nullptr, options);
    CHECK(gp::to_vector(keys.current()) == sorted(items));
    CHECK(gp::to_vector(values.current()) == order_by(items, upwards));
  }
  SUBCASE("shuffle") {
    Ints other(n);
    gp::shuffle(items, out, {1});
    gp::shuffle(items, other, {2});
    CHECK(out != other);
    CHECK(sorted(out) == sorted(items));
  }
}

TEST_CASE("select, partition and find") {
  const Ints items = random_ints();
  const auto large = [](int x) { return x > 30; };
  Ints expected = items;
  const auto second = std::stable_partition(expected.begin(), expected.end(), large);
  const auto rest = std::stable_partition(second, expected.end(), [](int x) { return x < 0; });
  Ints out(n);
  Ints more(n);
  Ints others(n);
  int count = 0;

  gp::select(items, out, count, {"x > p0", {30}});
  CHECK(first(out, count) == Ints(expected.begin(), second));
  gp::select(items, nullptr, count, {"", {}, {}, gp::map(items, "x > 30"), more});
  CHECK(gathered(items, first(more, count)) == Ints(expected.begin(), second));

  int counts[3];
  gp::partition(items, out, counts, {"x > 30", {}, {}, {}, "x < 0"});
  CHECK(out == expected);
  gp::partition(items, out, counts, {"", {}, {}, gp::map(items, "x > 30"), "x < 0", more, others});
  CHECK(first(more, counts[1]) == Ints(second, rest));
  CHECK(first(others, counts[2]) == Ints(rest, expected.end()));

  gp::find(items, count, {"x > p0", {30}});
  CHECK(count == std::find_if(items.begin(), items.end(), large) - items.begin());
}

TEST_CASE("unique, run-length encoding, expand and reduce by key") {
  const Ints items = random_ints();
  Ints expected = items;
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  Ints keys(n);
  Ints starts(n);
  Ints out(n);
  int count = 0;
  gp::unique_consecutive(items, keys, count, {"", {}, {}, gp::generate<int>(n, "i"), out, starts});
  CHECK(first(keys, count) == expected);
  CHECK(gathered(items, first(starts, count)) == expected);
  CHECK(out == starts);
  gp::unique_consecutive(items, nullptr, count, {"false"});
  CHECK(count == n);

  Ints lengths(n);
  Ints offsets(n);
  gp::run_length_encode(items, keys, lengths, count, {"", {}, {}, offsets});
  CHECK(first(offsets, count) == first(starts, count));
  Ints runs(n);
  Ints ranks(n);
  gp::expand(keys, lengths, out, count, {runs, ranks});
  CHECK(out == items);
  out = gathered(starts, runs);
  std::transform(out.begin(), out.end(), ranks.begin(), out.begin(), std::plus<>());
  CHECK(out == counting());
  gp::run_length_encode(items, nullptr, out, count, {"true"});
  CHECK(first(out, count) == Ints{1000});

  gp::reduce_by_key(items, gp::generate(n, "1"), keys, out, count);
  CHECK(first(keys, count) == expected);
  CHECK(first(out, count) == first(lengths, count));
  gp::reduce_by_key(items, items, nullptr, out, count, {"xor", "5", {}, {}, "true"});
  CHECK(first(out, count) == Ints{std::accumulate(items.begin(), items.end(), 5, std::bit_xor<>())});
}

TEST_CASE("top-k and nth") {
  const Ints items = random_ints();
  Ints values(10);
  Ints indices(10);
  gp::top_k(items, 10, values, indices);
  CHECK(values == first(sorted(items, downwards), 10));
  CHECK(indices == first(order_by(items, downwards), 10));
  const Ints bounds{400, 1000};
  int index = 0;
  gp::top_k(items, 1, nullptr, index, {true, gp::segments::offsets(bounds), true});
  CHECK(index == std::min_element(items.begin() + 400, items.end()) - items.begin());

  int value = 0;
  gp::nth(items, 500, value, nullptr);
  CHECK(value == sorted(items)[500]);
  gp::nth(items, 0, nullptr, index, {true, bounds[0]});
  CHECK(index == order_by(items, downwards)[400]);
}

TEST_CASE("merge, set operations and searches") {
  const Ints a = sorted(random_ints(100, 2), downwards);
  const Ints b = sorted(random_ints(80, 3), downwards);
  const std::greater<> less;
  gp::merge_options order;
  gp::search_options search;
  SUBCASE("descending") { order.descending = search.descending = true; }
  SUBCASE("descending fields") { order.descending_fields = search.descending_fields = 1; }
  SUBCASE("a comparator") { order.less = search.less = "a > b"; }

  Ints out(180);
  Ints room(180);
  int count = 0;
  const auto matches = [&](Ints::iterator end) { return first(out, count) == Ints(room.begin(), end); };
  gp::set_union(a, b, out, count, order);
  CHECK(matches(std::set_union(a.begin(), a.end(), b.begin(), b.end(), room.begin(), less)));
  gp::set_intersection(a, b, out, count, order);
  CHECK(matches(std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), room.begin(), less)));
  gp::set_difference(a, b, out, count, order);
  CHECK(matches(std::set_difference(a.begin(), a.end(), b.begin(), b.end(), room.begin(), less)));
  gp::set_symmetric_difference(a, b, out, count, order);
  CHECK(matches(std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), room.begin(), less)));

  Ints values(180);
  order.a_values = a;
  order.b_values = b;
  order.out_values = values;
  gp::merge(a, b, out, order);
  std::merge(a.begin(), a.end(), b.begin(), b.end(), room.begin(), less);
  CHECK(out == room);
  CHECK(values == room);

  Ints lower;
  Ints upper;
  for (const int query : b) {
    const auto [begin, end] = std::equal_range(a.begin(), a.end(), query, less);
    lower.push_back(static_cast<int>(begin - a.begin()));
    upper.push_back(static_cast<int>(end - a.begin()));
  }
  out.resize(80);
  room.resize(80);
  gp::lower_bound(a, b, out, search);
  CHECK(out == lower);
  gp::upper_bound(a, b, out, search);
  CHECK(out == upper);
  gp::equal_range(a, b, out, room, search);
  CHECK(out == lower);
  CHECK(room == upper);
}

TEST_CASE("histogram") {
  const Ints items = random_ints();
  const auto below = static_cast<int>(std::count_if(items.begin(), items.end(), [](int x) { return x < 12; }));
  const Ints edges{-20, 12, 44};
  Ints counts(2);
  SUBCASE("even bins") { gp::histogram(items, counts, {-20, 44}); }
  SUBCASE("edges") { gp::histogram(items, counts, {{}, {}, edges}); }
  CHECK(counts == Ints{below, 1000 - below});
}
