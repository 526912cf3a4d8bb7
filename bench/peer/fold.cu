#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/version.cuh>

#include "peer.hpp"

namespace bench::peer {
namespace {

using Minus = cuda::std::minus<uint32_t>;

}  // namespace

std::string version() {
  return "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
         std::to_string(CUB_SUBMINOR_VERSION);
}

template <class T>
void sum(Scratch& scratch, const T* in, T* out, int length) {
  check(cub::DeviceReduce::Sum(scratch.data(), scratch.bytes, in, out, length));
}

template void sum(Scratch&, const uint8_t*, uint8_t*, int);
template void sum(Scratch&, const uint16_t*, uint16_t*, int);
template void sum(Scratch&, const uint32_t*, uint32_t*, int);
template void sum(Scratch&, const uint64_t*, uint64_t*, int);
template void sum(Scratch&, const float*, float*, int);

void argmax(Scratch& scratch, const float* in, float* value, int64_t* index, int length) {
  check(cub::DeviceReduce::ArgMax(scratch.data(), scratch.bytes, in, value, index, length));
}

template <class T>
void exclusive_sum(Scratch& scratch, const T* in, T* out, int length) {
  check(cub::DeviceScan::ExclusiveSum(scratch.data(), scratch.bytes, in, out, length));
}

template void exclusive_sum(Scratch&, const uint8_t*, uint8_t*, int);
template void exclusive_sum(Scratch&, const uint16_t*, uint16_t*, int);
template void exclusive_sum(Scratch&, const uint32_t*, uint32_t*, int);
template void exclusive_sum(Scratch&, const uint64_t*, uint64_t*, int);

void inclusive_sum(Scratch& scratch, const float* in, float* out, int length) {
  check(cub::DeviceScan::InclusiveSum(scratch.data(), scratch.bytes, in, out, length));
}

void subtract_left(Scratch& scratch, const uint32_t* in, uint32_t* out, int length) {
  check(cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch.data(), scratch.bytes, in, out, length, Minus{}));
}

void subtract_left_in_place(Scratch& scratch, uint32_t* items, int length) {
  check(cub::DeviceAdjacentDifference::SubtractLeft(scratch.data(), scratch.bytes, items, length, Minus{}));
}

void segment_sums(Scratch& scratch, const uint32_t* in, uint32_t* out, const int* offsets, int segment_count) {
  check(cub::DeviceSegmentedReduce::Sum(scratch.data(), scratch.bytes, in, out, segment_count, offsets, offsets + 1));
}

void byte_histogram(Scratch& scratch, const uint8_t* in, uint32_t* counts, int length) {
  check(cub::DeviceHistogram::HistogramEven(scratch.data(), scratch.bytes, in, counts, 257, 0, 256, length));
}

void histogram(Scratch& scratch, const float* in, uint32_t* counts, int bins, float limit, int length) {
  check(
      cub::DeviceHistogram::HistogramEven(scratch.data(), scratch.bytes, in, counts, bins + 1, -limit, limit, length));
}

}  // namespace bench::peer
