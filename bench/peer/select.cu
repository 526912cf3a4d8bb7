#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "peer.hpp"

namespace bench::peer {
namespace {

struct HasParity {
  uint32_t parity;

  template <class T>
  __device__ bool operator()(T item) const {
    return (item & 1) == parity;
  }
};

}  // namespace

template <class T>
void select(Scratch& scratch, const T* in, uint32_t parity, T* out, int* count, int length) {
  check(cub::DeviceSelect::If(scratch.data(), scratch.bytes, in, out, count, length, HasParity{parity}));
}

template void select(Scratch&, const uint8_t*, uint32_t, uint8_t*, int*, int);
template void select(Scratch&, const uint16_t*, uint32_t, uint16_t*, int*, int);
template void select(Scratch&, const uint32_t*, uint32_t, uint32_t*, int*, int);
template void select(Scratch&, const uint64_t*, uint32_t, uint64_t*, int*, int);

void partition(Scratch& scratch, const uint32_t* in, uint32_t* out, int* count, int length) {
  check(cub::DevicePartition::If(scratch.data(), scratch.bytes, in, out, count, length, HasParity{1}));
}

void unique(Scratch& scratch, const uint32_t* keys, uint32_t* unique_keys, int* count, int length) {
  check(cub::DeviceSelect::Unique(scratch.data(), scratch.bytes, keys, unique_keys, count, length));
}

void run_length_encode(Scratch& scratch, const uint32_t* keys, uint32_t* unique_keys, uint32_t* lengths, int* count,
                       int length) {
  check(cub::DeviceRunLengthEncode::Encode(scratch.data(), scratch.bytes, keys, unique_keys, lengths, count, length));
}

void sum_by_key(Scratch& scratch, const uint32_t* keys, const float* values, uint32_t* unique_keys, float* totals,
                int* count, int length) {
  check(cub::DeviceReduce::ReduceByKey(scratch.data(), scratch.bytes, keys, unique_keys, values, totals, count,
                                       cuda::std::plus<>{}, length));
}

void inclusive_sum_by_key(Scratch& scratch, const uint32_t* keys, const float* values, float* out, int length) {
  check(cub::DeviceScan::InclusiveSumByKey(scratch.data(), scratch.bytes, keys, values, out, length));
}

}  // namespace bench::peer
