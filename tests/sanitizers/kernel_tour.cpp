// Small calls that between them launch every kernel of plugins/simt/, for scripts/sanitize-kernels. Each runs on the
// first device of GPUPRIM_BACKEND, and must give what the CPU gives.
#include <bit>
#include <cstdio>
#include <gpuprim/gpuprim.hpp>
#include <map>

namespace gpuprim {
namespace {

// Over two of the largest tiles, and whole vectors but no whole tiles.
constexpr uint64_t n = 40'004;
constexpr uint64_t thirds = (n + 2) / 3;
constexpr const char* hash = "let h = u32(i) * 0x9E3779B1; (h ^ h >> 15) * 0x85EBCA6B";

// The arrays of one call. Each ends where its allocation does, and only inputs are initialised.
class Stop {
 public:
  explicit Stop(stream queue) : on(std::move(queue)) {}

  const stream on;

  template <class T = uint32_t>
  array<T> fresh(uint64_t length) {
    // The pool does not round such a size up.
    const uint64_t room = std::bit_ceil(std::max<uint64_t>(length, 256));
    array<T> items = allocate<T>(room, on.device()).slice(room - length, length);
    kept_.push_back(items);
    return items;
  }

  template <class T = uint32_t>
  array<T> in(const std::string& expression = hash, uint64_t length = n) {
    const std::vector<T> host = to_vector(generate<T>(length, expression), stream::default_of(find_device("cpu")));
    array<T> items = fresh<T>(length);
    copy(host, items, stream::default_of(on.device()));
    stream::default_of(on.device()).synchronize();
    return items;
  }

  template <class T = uint32_t>
  array<T> out(uint64_t length = n) {
    return checked(fresh<T>(length));
  }

  template <class T>
  array<T> checked(const array<T>& items) {
    outputs_.push_back(items);
    return items;
  }

  // Empty or of a few items, but for three that end the first 100: one for each of the segmented sort's methods.
  segments uneven(uint64_t count = 100) {
    return segments::offsets(
        in("i < 98 ? i * i / 8 : i == 98 ? 2500 : i == 99 ? 6000 : " + std::to_string(n), count + 1));
  }

  [[nodiscard]] std::vector<std::vector<uint64_t>> results() const {
    on.synchronize();
    std::vector<std::vector<uint64_t>> all;
    for (const array<void>& items : outputs_) {
      uint64_t* words = all.emplace_back(items.size()).data();
      const auto host = detail::result_of<gpuprim_array*>(gpuprim_array_wrap_host, words, items.type(), items.size());
      copy(items, array<void>(adopt, host), on);
    }
    return all;
  }

 private:
  std::vector<array<void>> kept_;  // so that no memory is used twice
  std::vector<array<void>> outputs_;
};

using Call = void (*)(Stop&);

void difference_in_place(Stop& s, const segments& cuts) {
  const auto items = s.checked(s.in());
  adjacent_difference(items, items, {.segments = cuts}, s.on);
}

void unique_in_place(Stop& s) {
  const auto keys = s.in("i / 3");
  s.checked(keys.slice(0, thirds));
  unique_consecutive(keys, keys, s.out(1), {}, s.on);
}

// Enough for a table of quantiles.
void sort_floats(Stop& s) {
  constexpr uint64_t length = 1U << 18U;
  sort(s.in<float>("i * 7919 % 20011 - 10000", length), s.out<float>(length), {}, s.on);
}

// Enough to count two levels together, and to have a second.
void sort_many(Stop& s) {
  const uint64_t length = default_device().info().kind == GPUPRIM_DEVICE_DISCRETE_GPU ? 1U << 25U : 1'300'000;
  sort(s.in(hash, length), s.out(length), {}, s.on);
}

// Enough for a sample, which finds that they are.
void sort_skewed(Stop& s) {
  const uint64_t length = default_device().info().kind == GPUPRIM_DEVICE_DISCRETE_GPU ? 1U << 22U : 140'000;
  sort(s.in("u32(i * 0x9E3779B1) & u32(i * 0x85EBCA6B) & 0xC30FFF", length), s.out(length), {.indices = s.out(length)},
       s.on);
}

// Too many for a block each.
void reduce_short_segments(Stop& s) {
  reduce(s.in(), s.out(2000), {.segments = segments::offsets(s.in("i * i / 100", 2001))}, s.on);
}

// One is shared out among blocks.
void reduce_long_segments(Stop& s) {
  reduce(s.in(hash, 2 * n), s.out(3), {.segments = segments::offsets(s.in("i * i * i * 2963 + i / 3 * 7", 4))}, s.on);
}

void histogram_of(Stop& s, uint32_t bins) {
  histogram(s.in("i * 7919 % " + std::to_string(bins)), s.out(bins), {}, s.on);
}

const std::map<std::string, Call> calls{
    {"transform", [](Stop& s) { transform(s.in(), s.out(), {.op = "x * x"}, s.on); }},
    {"scatter", [](Stop& s) { scatter(s.in(), s.in("i % 1000"), s.checked(s.in("0", 1000)), {.op = "max"}, s.on); }},
    {"swap", [](Stop& s) { swap_ranges(s.checked(s.in()), s.checked(s.in("i")), s.on); }},
    {"difference", [](Stop& s) { difference_in_place(s, {}); }},
    {"reduce", [](Stop& s) { reduce(s.in(), s.out(1), {}, s.on); }},
    // More than one cluster of blocks takes.
    {"reduce-many", [](Stop& s) { reduce(s.in(hash, 3 * n), s.out(1), {}, s.on); }},
    {"exact-sum", [](Stop& s) { reduce(s.in<float>(), s.out<float>(1), {.reproducible = true}, s.on); }},
    {"scan", [](Stop& s) { scan(s.in(), s.out(), {}, s.on); }},
    {"scan-runs", [](Stop& s) { scan(s.in(), s.out(), {.segments = segments::runs(s.in("i * i / 30000000"))}, s.on); }},
    {"sort-keys", [](Stop& s) { sort(s.in(), s.out(), {}, s.on); }},
    // Stably, and through a second level.
    {"sort-pairs", [](Stop& s) { sort(s.in("i % 3 << 24 | i * 7919 % 257"), s.out(), {.indices = s.out()}, s.on); }},
    {"sort-bytes", [](Stop& s) { sort(s.in<uint8_t>("u8(i * i / 7)"), s.out<uint8_t>(), {}, s.on); }},
    {"sort-skewed", sort_skewed},
    {"sort-floats", sort_floats},
    {"sort-many", sort_many},
    {"merge-sort", [](Stop& s) { sort(s.in(), s.out(), {.less = "a % 999 < b % 999"}, s.on); }},
    {"select", [](Stop& s) { select(s.in("i"), s.out(thirds), s.out(1), {.predicate = "x % 3 == 0"}, s.on); }},
    {"unique", unique_in_place},
    {"find", [](Stop& s) { find(s.in("i"), s.out<int64_t>(1), {.predicate = "x > 30000"}, s.on); }},
    {"by-key", [](Stop& s) { reduce_by_key(s.in("i / 3"), s.in(), s.out(thirds), s.out(thirds), s.out(1), {}, s.on); }},
    {"expand", [](Stop& s) { expand(s.in(), s.in("i % 4"), s.out(n / 4 * 6), s.out(1), {}, s.on); }},
    {"segment-reduce", reduce_short_segments},
    {"segment-reduce-long", reduce_long_segments},
    {"segment-scan", [](Stop& s) { scan(s.in(), s.out(), {.segments = s.uneven()}, s.on); }},
    {"segment-difference", [](Stop& s) { difference_in_place(s, s.uneven()); }},
    {"segment-sort", [](Stop& s) { sort(s.in(), s.out(), {.segments = s.uneven(400)}, s.on); }},
    {"segment-sort-few", [](Stop& s) { sort(s.in(), s.out(), {.segments = s.uneven()}, s.on); }},
    {"top-k", [](Stop& s) { top_k(s.in(), 100, s.out(100), s.out(100), {}, s.on); }},
    {"top-k-rows",
     [](Stop& s) { top_k(s.in(hash, 4000), 4, s.out(400), s.out(400), {.segments = segments::rows(100, 40)}, s.on); }},
    {"nth", [](Stop& s) { nth(s.in(), n / 2, s.out(1), s.out(1), {}, s.on); }},
    {"merge", [](Stop& s) { merge(s.in("2 * i", 9000), s.in("3 * i", 7000), s.out(16'000), {}, s.on); }},
    {"union", [](Stop& s) { set_union(s.in("2 * i", 9000), s.in("3 * i", 6000), s.out(12'000), s.out(1), {}, s.on); }},
    {"search", [](Stop& s) { equal_range(s.in("i / 2"), s.in("i * 7919 % 20011"), s.out(), s.out(), {}, s.on); }},
    {"histogram", [](Stop& s) { histogram_of(s, 1000); }},
    {"histogram-many-bins", [](Stop& s) { histogram_of(s, 100'000); }},
};

auto results_on(device_ref device, Call call) {
  Stop dry(stream::create_dry(device));
  call(dry);
  Stop stop(stream::create(device));
  if (const uint64_t bytes = dry.on.scratch_needed(); bytes != 0) stop.on.set_scratch(stop.fresh<uint8_t>(bytes));
  call(stop);
  return stop.results();
}

}  // namespace
}  // namespace gpuprim

int main(int argc, char** argv) try {
  using namespace gpuprim;
  if (argc == 1) {
    for (const auto& [name, call] : calls) std::puts(name.c_str());
    return 0;
  }
  if (argc != 2 || !calls.contains(argv[1])) throw std::runtime_error("give one of the names that it lists, or none");
  const Call call = calls.at(argv[1]);
  if (results_on(default_device(), call) != results_on(find_device("cpu"), call)) {
    throw std::runtime_error("the results differ from the CPU's");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpuprim-kernel-tour: %s\n", error.what());
  return 1;
}
