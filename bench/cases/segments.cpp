// Work on u32 items in segments that 32-bit offsets give.
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "cases.hpp"
#include "reference.hpp"

namespace bench {
namespace {

// Gives the segments' lengths, one after another. The last segment is cut short.
using Lengths = std::function<int()>;
using Shape = Lengths (*)();

template <int Length>
Lengths even() {
  return [] { return Length; };
}

constexpr Shape huge = even<INT32_MAX>;

// Pareto's law with the exponent 0.8: floor(min(u^(-1 / 0.8), 4e6)) for uniform u from std::mt19937(1).
// 2^26 items make 817,739 segments. Of those 43% have one item, and three have 4,000,000.
Lengths skewed() {
  return [random = std::mt19937(1)]() mutable {
    const double uniform = 1 - std::generate_canonical<double, 53>(random);
    return static_cast<int>(std::min(std::pow(uniform, -1 / 0.8), 4e6));
  };
}

// 2^20 empty segments and 2^14 of 1,024 items, by turns.
Lengths mostly_empty() {
  return [segment = uint64_t{0}]() mutable { return segment++ % (k1m + 16384) < k1m ? 0 : 1024; };
}

// What a case's length counts. Shapes are compared with each other at equal items plus segments.
enum class Size { kItems, kItemsAndSegments };

struct Segmented {
  Operand in;
  Operand offsets;
  Segments segments;
  int length;
  int segment_count;

  [[nodiscard]] reference::Offsets for_reference() const { return {offsets.peer<int>(), segment_count, length}; }
  [[nodiscard]] uint64_t bytes() const { return length * sizeof(uint32_t); }
};

Segmented segmented_input(Trial& trial, const Data& data, Shape shape, Size size) {
  const Lengths next_length = shape();
  std::vector<int> offsets{0};
  for (int left = count(data); left > 0;) {
    if (size == Size::kItemsAndSegments) --left;
    const int length = std::min(next_length(), left);
    offsets.push_back(offsets.back() + length);
    left -= length;
  }
  const Buffer buffer{GPUPRIM_I32, offsets.size()};
  gpu::copy(buffer.data(), offsets.data(), buffer.bytes());
  const Operand operand = trial.input(buffer);
  return {trial.input(GPUPRIM_U32, {static_cast<uint64_t>(offsets.back()), data.distribution}), operand,
          make_segments(gpuprim_segments_offsets, operand.ours()), offsets.back(), count(buffer) - 1};
}

// The same segments, as begins and ends.
Segmented as_ranges(Segmented input) {
  const Array begins = make_array(gpuprim_array_slice, input.offsets.ours(), 0, input.segment_count);
  const Array ends = make_array(gpuprim_array_slice, input.offsets.ours(), 1, input.segment_count);
  input.segments = make_segments(gpuprim_segments_ranges, begins.get(), ends.get());
  return input;
}

void sums(Trial& trial, const Segmented& input) {
  const Operand out = trial.output("out", GPUPRIM_U32, input.segment_count);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_reduce_options options{.size = sizeof options, .segments = input.segments.get()};
    return gpuprim_reduce(stream, input.in.ours(), out.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::segment_sums(scratch, input.in.peer<uint32_t>(), out.peer<uint32_t>(), input.offsets.peer<int>(),
                       input.segment_count);
  };
}

void range_sums(Trial& trial, const Segmented& input) { sums(trial, as_ranges(input)); }

// CUB's sums only give the expected result.
void sums_against_read(Trial& trial, const Segmented& input) {
  sums(trial, input);
  peer::run(trial.peer);
  trial.peer = one_read(input.in, input.bytes());
}

void range_sums_against_read(Trial& trial, const Segmented& input) { sums_against_read(trial, as_ranges(input)); }

void argmax(Trial& trial, const Segmented& input) {
  const Operand value = trial.output("value", GPUPRIM_U32, input.segment_count);
  const Operand index = trial.output("index", GPUPRIM_I32, input.segment_count);
  reference::segment_argmax(input.in.peer<uint32_t>(), input.for_reference(), value.peer<uint32_t>(),
                            index.peer<int32_t>());
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_arg_options options{.size = sizeof options, .segments = input.segments.get()};
    return gpuprim_argmax(stream, input.in.ours(), value.ours(), index.ours(), &options);
  };
  trial.peer = one_read(input.in, input.bytes());
}

void scan(Trial& trial, const Segmented& input) {
  const Operand out = trial.output("out", GPUPRIM_U32, input.length);
  reference::segment_exclusive_sums(input.in.peer<uint32_t>(), input.for_reference(), out.peer<uint32_t>());
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_scan_options options{.size = sizeof options, .exclusive = 1, .segments = input.segments.get()};
    return gpuprim_scan(stream, input.in.ours(), out.ours(), &options);
  };
  trial.peer = one_copy(input.in, input.bytes());
}

void difference(Trial& trial, const Segmented& input) {
  const Operand out = trial.output("out", GPUPRIM_U32, input.length);
  reference::segment_differences(input.in.peer<uint32_t>(), input.for_reference(), out.peer<uint32_t>());
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_adjacent_difference_options options{.size = sizeof options, .segments = input.segments.get()};
    return gpuprim_adjacent_difference(stream, input.in.ours(), out.ours(), &options);
  };
  trial.peer = one_copy(input.in, input.bytes());
}

void sort(Trial& trial, const Segmented& input) {
  const Operand sorted = trial.output("sorted_keys", GPUPRIM_U32, input.length);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_sort_options options{.size = sizeof options, .segments = input.segments.get()};
    return gpuprim_sort(stream, input.in.ours(), sorted.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::sort_segments(scratch, input.in.peer<uint32_t>(), sorted.peer<uint32_t>(), input.length,
                        input.offsets.peer<int>(), input.segment_count);
  };
}

template <auto Work, Shape Cut>
void by_items(Trial& trial, const Data& data) {
  Work(trial, segmented_input(trial, data, Cut, Size::kItems));
}

template <auto Work, Shape Cut>
void by_shape(Trial& trial, const Data& data) {
  Work(trial, segmented_input(trial, data, Cut, Size::kItemsAndSegments));
}

constexpr Data kData{k64m, kUniform};

constexpr const char* kEmptyRead = "counting the segments, of which 2^22 are empty; against one read";
constexpr const char* kHugeRead = "counting their one segment; against one read";
constexpr const char* kSkewedRead = "counting the segments, whose lengths follow a power law; against one read";
constexpr const char* kEmptyCopy = "counting the segments, of which 2^22 are empty; against a copy";
constexpr const char* kHugeCopy = "counting their one segment; against a copy";
constexpr const char* kSkewedCopy = "counting the segments, whose lengths follow a power law; against a copy";

constexpr auto kCases = std::to_array<Case>({
    {"segment_reduce_8", "sums of segments of 8", by_items<sums, even<8>>, kData},
    {"segment_reduce_128", "sums of segments of 128", by_items<sums, even<128>>, kData},
    {"segment_reduce_4096", "sums of segments of 4,096", by_items<sums, even<4096>>, kData},
    {"segment_reduce_skewed", "sums of segments whose lengths follow a power law", by_items<sums, skewed>, kData},
    {"segment_reduce_ranges_128", "sums of ranges of 128", by_items<range_sums, even<128>>, kData},
    {"segment_sort_2", "segments of 2", by_items<sort, even<2>>, kData},
    {"segment_sort_8", "segments of 8", by_items<sort, even<8>>, kData},
    {"segment_sort_32", "segments of 32", by_items<sort, even<32>>, kData},
    {"segment_sort_128", "segments of 128", by_items<sort, even<128>>, kData},
    {"segment_sort_512", "segments of 512", by_items<sort, even<512>>, kData},
    {"segment_sort_4096", "segments of 4,096", by_items<sort, even<4096>>, kData},
    {"segment_sort_skewed", "segments whose lengths follow a power law", by_items<sort, skewed>, kData},
    {"shape_reduce_empty", kEmptyRead, by_shape<sums_against_read, mostly_empty>, kData},
    {"shape_reduce_huge", kHugeRead, by_shape<sums_against_read, huge>, kData},
    {"shape_reduce_skewed", kSkewedRead, by_shape<sums_against_read, skewed>, kData},
    {"shape_reduce_ranges_empty", kEmptyRead, by_shape<range_sums_against_read, mostly_empty>, kData},
    {"shape_reduce_ranges_huge", kHugeRead, by_shape<range_sums_against_read, huge>, kData},
    {"shape_reduce_ranges_skewed", kSkewedRead, by_shape<range_sums_against_read, skewed>, kData},
    {"shape_argmax_empty", kEmptyRead, by_shape<argmax, mostly_empty>, kData},
    {"shape_argmax_huge", kHugeRead, by_shape<argmax, huge>, kData},
    {"shape_argmax_skewed", kSkewedRead, by_shape<argmax, skewed>, kData},
    {"shape_scan_empty", kEmptyCopy, by_shape<scan, mostly_empty>, kData},
    {"shape_scan_huge", kHugeCopy, by_shape<scan, huge>, kData},
    {"shape_scan_skewed", kSkewedCopy, by_shape<scan, skewed>, kData},
    {"shape_difference_empty", kEmptyCopy, by_shape<difference, mostly_empty>, kData},
    {"shape_difference_huge", kHugeCopy, by_shape<difference, huge>, kData},
    {"shape_difference_skewed", kSkewedCopy, by_shape<difference, skewed>, kData},
});

}  // namespace

std::span<const Case> segment_cases() { return kCases; }

void sweep_segments(Sweep& sweep) {
  sweep.add_outline({"segment_reduce_4096", "u32", by_items<sums, even<4096>>, kUniform});
  sweep.add_outline({"segment_sort_8", "u32", by_items<sort, even<8>>, kUniform});
  sweep.add_outline({"segment_sort_4096", "u32", by_items<sort, even<4096>>, kUniform});
}

}  // namespace bench
