#include "sweep.hpp"

#include "cases.hpp"

namespace bench {
namespace {

constexpr unsigned kFirstPower = 10;
constexpr unsigned kLastPower = 30;
constexpr uint64_t k4m = 4 * k1m;

const char* name_of(gpu::Distribution distribution) {
  switch (distribution) {
      // clang-format off
    case kUniform: return "uniform";
    case kNormal: return "normal";
    case kWaves: return "waves";
    case kOne: return "one";
    case kCounting: return "counting";
    case kRuns: return "runs";
    case kIds: return "ids";
    case kEqual: return "equal";
    case kSorted: return "sorted";
    case kReversed: return "reversed";
    case kNearlySorted: return "nearly_sorted";
    case kZipf: return "zipf";
    case kZipfHashed: return "zipf_hashed";
    case kAnd2: return "and2";
    case kAnd3: return "and3";
    case kAnd4: return "and4";
    case kAnd5: return "and5";
    case kDistinct2: return "distinct_2";
    case kDistinct1000: return "distinct_1000";
    case kTimestamps: return "timestamps";
    case kMorton: return "morton";
    case kZerosAndNans: return "zeros_and_nans";
      // clang-format on
  }
  return "";
}

const char* summary_of(Against against) {
  switch (against) {
    case Against::kOurSort:
      return "against our sort with indices; at most 1.2 times its time from 2^20 items";
    case Against::kBuiltIn:
      return "against our built-in; at most 1.05 times its time";
    case Against::kCubOnHost:
      return "the host's time in a warm call, against that in CUB's; no floor";
    case Against::kLaunches:
      return "the host's time in a warm call, against as many empty launches; at most 3 us more";
    default:
      return "against CUB; at least 0.9 of its speed on CUDA, and 0.6 on Vulkan from 2^22 items";
  }
}

// Powers of two, and an odd size midway between each two. The sizes above the base would take most of the time, so
// there powers and sizes between take turns.
std::vector<uint64_t> all_lengths() {
  std::vector<uint64_t> lengths;
  for (unsigned power = kFirstPower; power <= kLastPower; ++power) {
    const uint64_t length = uint64_t{1} << power;
    const bool small = length < Sweep::kBaseLength;
    if (small || power % 2 == 0) lengths.push_back(length);
    if (small || power % 2 == 1) lengths.push_back(length + length / 2 + 1);
  }
  return lengths;
}

}  // namespace

double floor_of(const Point& point, std::string_view backend, const Times& times) {
  switch (point.against) {
    case Against::kCub:
      if (backend == "cuda") return 0.9;
      return backend == "vulkan" && point.data.length >= k4m ? 0.6 : 0;
    case Against::kOurSort:
      return point.data.length >= k1m ? 1 / 1.2 : 0;
    case Against::kBuiltIn:
      return 1 / 1.05;
    case Against::kLaunches:
      return times.peer_us / (times.peer_us + 3);
    default:
      return 0;
  }
}

void Sweep::add(const Work& work, uint64_t length, uint64_t skip) {
  std::string name =
      std::string(work.primitive) + '/' + work.type + '/' + std::to_string(length) + '/' + name_of(work.distribution);
  if (skip != 0) name += "/unaligned";
  if (work.against == Against::kCubOnHost) name += "/host";
  if (work.against == Against::kLaunches) name += "/launches";
  points_.push_back(
      {std::move(name), summary_of(work.against), work.set_up, {length, work.distribution}, work.against, skip});
}

void Sweep::add_outline(const Work& work) {
  constexpr uint64_t kLongest = 25'000'000;
  for (const uint64_t length : {uint64_t{1024}, uint64_t{50'000}, k1m, k4m, kLongest}) add(work, length);
  add(work, kLongest, 1);
  add({work.primitive, work.type, work.set_up, work.distribution, Against::kLaunches}, k64k);
}

void Sweep::add_surface(const char* primitive, const Widths& widths, Against against) {
  const Work u8{primitive, "u8", widths.u8, kUniform, against};
  const Work u32{primitive, "u32", widths.u32, kUniform, against};
  for (const uint64_t length : all_lengths()) add(u32, length);
  add(u8);
  add({primitive, "u16", widths.u16, kUniform, against});
  add({primitive, "u64", widths.u64, kUniform, against});
  add(u8, kBaseLength, 1);
  add(u32, kBaseLength, 1);
  if (against == Against::kCub) add({primitive, "u32", widths.u32, kUniform, Against::kCubOnHost}, k64k);
  add({primitive, "u32", widths.u32, kUniform, Against::kLaunches}, k64k);
}

void Sweep::add_ordering_surface(const char* primitive, const Widths& widths, SetUp f32, Against against) {
  add_surface(primitive, widths, against);
  for (const gpu::Distribution keys : {kSorted, kReversed, kNearlySorted, kEqual, kDistinct2, kDistinct1000, kZipf,
                                       kZipfHashed, kAnd2, kAnd3, kAnd4, kAnd5, kTimestamps, kMorton}) {
    add({primitive, "u32", widths.u32, keys, against});
  }
  for (const gpu::Distribution keys : {kTimestamps, kMorton}) add({primitive, "u64", widths.u64, keys, against});
  for (const gpu::Distribution keys : {kNormal, kZerosAndNans}) add({primitive, "f32", f32, keys, against});
}

std::vector<Point> sweep_points() {
  Sweep sweep;
  for (const auto family :
       {sweep_sorts, sweep_top_k, sweep_folds, sweep_selects, sweep_segments, sweep_merges, sweep_custom}) {
    family(sweep);
  }
  return sweep.points();
}

}  // namespace bench
