// Lengths that overflow a 32-bit count or a grid's 65,535 tiles. The items are i mod 251, so that every result has a
// closed form: the device checks all of it against that, and the host checks samples.
#include <doctest/doctest.h>

#include "segments.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t period = 251;
constexpr uint64_t period_sum = period * (period - 1) / 2;

// Of the first `count` items.
uint64_t sum_of(uint64_t count) {
  const uint64_t rest = count % period;
  return count / period * period_sum + (rest * rest - rest) / 2;
}

class Huge {
 public:
  Huge(Trial& trial, Type type, uint64_t length)
      : trial_(trial),
        type_(type),
        length_(length),
        mask_(low_bits(bit_width(type))),
        data_(allocate(trial.device.handle, type, length)) {}

  void check_all() {
    check_sum();
    check_argmax();
    check_difference();
    check_scan();
    check_sort();
    check_select();
    check_top_k();
    check_histogram();
    check_reduce_by_key();
    check_segment_sums();
  }

 private:
  void check_sum() {
    start("sum");
    expect_equal("the sum", total_of(data_.get()), Items::of<uint64_t>(GPUPRIM_U64, {sum_of(length_)}));
  }

  void check_argmax() {
    start("argmax");
    trial_.upload(numbers(type_, {period}), slice(data_.get(), length_ - 1, 1).get());
    const Operand index(trial_, "index", View::allocated, GPUPRIM_U64, 1);
    require_ok(gpuprim_argmax(trial_.stream(), data_.get(), nullptr, index.get(), nullptr));
    index.expect(Items::of<uint64_t>(GPUPRIM_U64, {length_ - 1}));
  }

  void check_difference() {
    start("adjacent difference");
    require_ok(gpuprim_adjacent_difference(trial_.stream(), data_.get(), data_.get(), nullptr));
    expect_items("i == 0 ? 0 : i % 251 - (i - 1) % 251",
                 [](uint64_t i) { return i == 0 ? 0 : i % period - (i - 1) % period; });
  }

  void check_scan() {
    start("scan");
    require_ok(gpuprim_scan(trial_.stream(), data_.get(), data_.get(), nullptr));
    expect_items("i / 251 * 31375 + i % 251 * (i % 251 + 1) / 2", [](uint64_t i) { return sum_of(i + 1); });
  }

  // Every key comes p1 times, and the first p2 keys once more.
  void check_sort() {
    start("sort");
    require_ok(gpuprim_sort(trial_.stream(), data_.get(), data_.get(), nullptr));
    const uint64_t times = length_ / period;
    const uint64_t longer = length_ % period;
    expect_items("i < p2 * (p1 + 1) ? i / (p1 + 1) : (i - p2) / p1",
                 [&](uint64_t i) { return i < longer * (times + 1) ? i / (times + 1) : (i - longer) / times; });
  }

  // In place, and so that nearly all the items are kept.
  void check_select() {
    start("select");
    const Operand count(trial_, "count", View::allocated, GPUPRIM_U64, 1);
    require_ok(gpuprim_select(trial_.stream(), data_.get(), data_.get(), count.get(), nullptr));
    const uint64_t kept = length_ - (length_ + period - 1) / period;
    count.expect(Items::of<uint64_t>(GPUPRIM_U64, {kept}));
    expect_items("i < " + std::to_string(kept) + " ? i % 250 + 1 : i % 251",
                 [&](uint64_t i) { return i < kept ? i % (period - 1) + 1 : i % period; });

    start("select of every item");
    const gpuprim_select_options all{sizeof all, "x < 251"};
    require_ok(gpuprim_select(trial_.stream(), data_.get(), data_.get(), count.get(), &all));
    count.expect(Items::of<uint64_t>(GPUPRIM_U64, {length_}));
    expect_items("i % 251", [](uint64_t i) { return i % period; });
  }

  // The largest item comes last, and the first of the ties behind it.
  void check_top_k() {
    start("top k");
    trial_.upload(numbers(type_, {period}), slice(data_.get(), length_ - 1, 1).get());
    const Operand values(trial_, "values", View::allocated, type_, 3);
    const Operand indices(trial_, "indices", View::allocated, GPUPRIM_U64, 3);
    require_ok(gpuprim_top_k(trial_.stream(), data_.get(), 3, values.get(), indices.get(), nullptr));
    values.expect(numbers(type_, {period, period - 1, period - 1}));
    indices.expect(Items::of<uint64_t>(GPUPRIM_U64, {length_ - 1, period - 1, 2 * period - 1}));
  }

  // A bin for each value, and then one for them all.
  void check_histogram() {
    start("histogram");
    std::vector<uint64_t> each(period, length_ / period);
    for (uint64_t bin = 0; bin < length_ % period; ++bin) ++each[bin];
    const gpuprim_histogram_options options{sizeof options, param(GPUPRIM_I32, 0), param(GPUPRIM_I32, period)};
    for (const std::vector<uint64_t>& expected : {each, {length_}}) {
      const Operand counts(trial_, "counts", View::allocated, GPUPRIM_U64, expected.size());
      require_ok(gpuprim_histogram(trial_.stream(), data_.get(), counts.get(), &options));
      counts.expect(Items::of(GPUPRIM_U64, expected));
    }
  }

  // Each period is a run, whose keys are computed.
  void check_reduce_by_key() {
    start("reduce by key");
    const uint64_t runs = (length_ + period - 1) / period;
    const Array totals = allocate(trial_.device.handle, GPUPRIM_U32, runs);
    const Operand count(trial_, "count", View::allocated, GPUPRIM_U64, 1);
    require_ok(gpuprim_reduce_by_key(trial_.stream(), generate(length_, "u8(i / 251)").get(), data_.get(), nullptr,
                                     totals.get(), count.get(), nullptr));
    count.expect(Items::of<uint64_t>(GPUPRIM_U64, {runs}));
    expect_equal("the whole periods", total_of(map(totals.get(), "x == 31375").get()),
                 Items::of<uint64_t>(GPUPRIM_U64, {length_ / period}));
  }

  // The last segment starts just before the end, so that its offset is as large as can be.
  void check_segment_sums() {
    start("segment reduce");
    const std::vector<uint64_t> offsets{5, length_ / 3, length_ - 1000, length_};
    std::vector<uint64_t> sums(offsets.size() - 1);
    for (size_t s = 0; s < sums.size(); ++s) sums[s] = sum_of(offsets[s + 1]) - sum_of(offsets[s]);
    const auto segments =
        create<Segments>(gpuprim_segments_offsets, trial_.upload(Items::of(GPUPRIM_U64, offsets)).get());
    const gpuprim_reduce_options options{.size = sizeof options, .segments = segments.get()};
    const Operand totals(trial_, "totals", View::allocated, GPUPRIM_U64, sums.size());
    require_ok(gpuprim_reduce(trial_.stream(), data_.get(), totals.get(), &options));
    totals.expect(Items::of(GPUPRIM_U64, sums));
  }

  void start(const std::string& what) {
    trial_.note(what);
    require_ok(gpuprim_transform(trial_.stream(), generate(length_, "i % 251").get(), data_.get(), nullptr));
  }

  Items total_of(const gpuprim_array* array) {
    const Operand total(trial_, "total", View::allocated, GPUPRIM_U64, 1);
    require_ok(gpuprim_reduce(trial_.stream(), array, total.get(), nullptr));
    return total.read();
  }

  void expect_items(const std::string& formula, const std::function<uint64_t(uint64_t)>& item_at) {
    constexpr uint64_t sample = 1000;
    std::vector<uint64_t> firsts{0, length_ - sample};
    for (uint64_t edge = uint64_t{1} << 29U; edge + sample <= length_; edge *= 2) firsts.push_back(edge - sample / 2);
    for (int k = 0; k < 16; ++k) firsts.push_back(trial_.random.below(length_ - sample));
    for (const uint64_t first : firsts) {
      Items expected(type_, sample);
      for (uint64_t i = 0; i < sample; ++i) expected.set_bits(i, 0, item_at(first + i));
      expect_equal("from item " + std::to_string(first) + ", out",
                   trial_.download(slice(data_.get(), first, sample).get()), expected);
    }
    const Bindings bindings{
        {param(GPUPRIM_I64, mask_), param(GPUPRIM_I64, length_ / period), param(GPUPRIM_I64, length_ % period)}};
    const Array right = map(data_.get(), "x == ((" + formula + ") & p0)", bindings);
    expect_equal("the number of right items", total_of(right.get()), Items::of<uint64_t>(GPUPRIM_U64, {length_}));
  }

  Trial& trial_;
  Type type_;
  uint64_t length_;
  uint64_t mask_;
  Array data_;
};

void check_every_primitive(Trial& trial, Type type, uint64_t length) { Huge(trial, type, length).check_all(); }

// Each key of 32 bits comes once, scattered by an odd factor, and 0 once more.
void check_scattered_sort(Trial& trial, Type type, uint64_t length) {
  const Array keys = allocate(trial.device.handle, type, length);
  const Array scattered = generate(length, "let h = u32(i) * 0x9E3779B1; (h ^ h >> 15) * 0x85EBCA6B");
  require_ok(gpuprim_transform(trial.stream(), scattered.get(), keys.get(), nullptr));
  require_ok(gpuprim_sort(trial.stream(), keys.get(), keys.get(), nullptr));
  const Operand right(trial, "the number of right items", View::allocated, GPUPRIM_U64, 1);
  require_ok(gpuprim_reduce(trial.stream(), map(keys.get(), "i64(x) == max(i - 1, 0)").get(), right.get(), nullptr));
  right.expect(Items::of<uint64_t>(GPUPRIM_U64, {length}));
}

// Why the device cannot take so many bytes; empty if it can.
std::string obstacle(const Device& device, uint64_t bytes) {
  if (!device.is_real_gpu()) return "it is not a real GPU";
  if (settings().small) return "sizes are to be small";
  // A sort takes twice its data, and other shards need room too.
  return device.info.memory_bytes < 4 * bytes ? "it has too little memory" : "";
}

// The lengths of one case run one after another, so that shards never hold many such arrays at once.
void run_huge(const std::string& name, Type type, const std::vector<uint64_t>& lengths,
              void (*check)(Trial&, Type, uint64_t) = check_every_primitive) {
  for (const Device& device : devices()) {
    if (const std::string why = obstacle(device, lengths.back() * size_of(type)); !why.empty()) {
      leave_out(std::string(name).append(" on ").append(device.name).append(": ").append(why));
      continue;
    }
    run_case(device, name, [&](Trial& trial) {
      for (const uint64_t length : lengths) {
        INFO("length ", length);
        require_ok(gpuprim_device_trim(device.handle));
        check(trial, type, length);
      }
    });
    require_ok(gpuprim_device_trim(device.handle));
  }
}

constexpr uint64_t two_to(uint32_t power) { return uint64_t{1} << power; }

// No tile has more than 2^14 items.
constexpr uint64_t many_tiles = two_to(30) + two_to(20) + 1;

}  // namespace

TEST_CASE("a call may have more than 65,535 tiles") { run_huge("over 65,535 tiles of u8", GPUPRIM_U8, {many_tiles}); }

// So that the closed forms are known to be right before a GPU is at hand.
TEST_CASE("the checks of huge arrays pass on a small one") {
  for (const Device& device : devices()) {
    if (!device.is_cpu()) continue;
    run_case(device, "closed forms on a small array",
             [](Trial& trial) { Huge(trial, GPUPRIM_U8, 40'001).check_all(); });
  }
}

TEST_SUITE("huge" * doctest::skip(!settings().full)) {
  TEST_CASE("counts do not overflow 32 bits") {
    run_huge("u8 around 2^31 and 2^32", GPUPRIM_U8, {two_to(31) - 1, two_to(31) + 1, two_to(32) - 1, two_to(32) + 1});
  }

  TEST_CASE("byte offsets do not overflow 32 bits") { run_huge("over 4 GiB of u32", GPUPRIM_U32, {many_tiles}); }

  TEST_CASE("every level of a sort takes more than 2^32 keys") {
    run_huge("over 2^32 scattered u32", GPUPRIM_U32, {two_to(32) + 1}, check_scattered_sort);
  }
}

}  // namespace gpuprim::test
