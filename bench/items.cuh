// What the benchmark's own kernels share: a loop over items, and access to items of any width.
#pragma once

#include <cuda_runtime.h>

#include "gpu.hpp"

namespace bench::gpu {

template <class Body>
__global__ void for_each_kernel(uint64_t length, Body body) {
  const uint64_t step = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < length; i += step) body(i);
}

template <class Body>
void for_each(uint64_t length, Body body) {
  constexpr unsigned kBlocks = 2048;
  constexpr unsigned kThreads = 256;
  for_each_kernel<<<kBlocks, kThreads>>>(length, body);
  check(cudaGetLastError(), "launching a kernel (is this GPU in GPUPRIM_BENCH_ARCHITECTURES?)");
}

__device__ inline uint64_t load_bits(const void* data, uint64_t item_bytes, uint64_t i) {
  if (item_bytes == 1) return static_cast<const uint8_t*>(data)[i];
  if (item_bytes == 2) return static_cast<const uint16_t*>(data)[i];
  if (item_bytes == 4) return static_cast<const uint32_t*>(data)[i];
  return static_cast<const uint64_t*>(data)[i];
}

__device__ inline void store_bits(void* data, uint64_t item_bytes, uint64_t i, uint64_t bits) {
  if (item_bytes == 1) static_cast<uint8_t*>(data)[i] = static_cast<uint8_t>(bits);
  if (item_bytes == 2) static_cast<uint16_t*>(data)[i] = static_cast<uint16_t>(bits);
  if (item_bytes == 4) static_cast<uint32_t*>(data)[i] = static_cast<uint32_t>(bits);
  if (item_bytes == 8) static_cast<uint64_t*>(data)[i] = bits;
}

}  // namespace bench::gpu
