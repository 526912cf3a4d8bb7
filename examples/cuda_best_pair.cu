// A kernel of the program's own that finds each row's best pair with the device headers. It needs no libgpuprim.
// vulkan_best_pair.comp is the same in GLSL.
#include <cuda_runtime.h>

#include <cmath>
#include <gpuprim/device/pair.hpp>
#include <gpuprim/device/warp.hpp>

#include "best_pair.h"

namespace {

namespace device = gpuprim::device;

constexpr int block_threads = 128;
constexpr int exit_no_gpu = 77;

// Pairs compare by key and then by value, so of equal costs the first column wins.
using Candidate = device::pair<float, uint32_t>;

__device__ Candidate better(Candidate a, Candidate b) { return b < a ? b : a; }

// A warp takes a row. Each lane finds the best of its share of the columns, and then the warp the best of those.
__global__ void find_best_pairs(Table* table) {
  const uint32_t row = (blockIdx.x * blockDim.x + threadIdx.x) / device::lane_count;
  if (row >= ROW_COUNT) return;
  Candidate best{INFINITY, UINT32_MAX};
  for (uint32_t column = device::lane_index(); column < ROW_LENGTH; column += device::lane_count) {
    best = better(best, {table->costs[row][column], column});
  }
  best = device::warp_reduce_to_first(best, better);
  if (device::lane_index() == 0) table->best[row] = {best.key, best.value};
}

void check_cuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "a CUDA call failed: %s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

}  // namespace

int main() {
  cudaDeviceProp properties{};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, 0); error != cudaSuccess) {
    fprintf(stderr, "this example needs an NVIDIA GPU and its driver: %s\n", cudaGetErrorString(error));
    return exit_no_gpu;
  }
  printf("Device: %s\n", properties.name);

  static Table table;
  Table* on_device = nullptr;
  make_table(&table);
  check_cuda(cudaMalloc(&on_device, sizeof table));
  check_cuda(cudaMemcpy(on_device, &table, sizeof table, cudaMemcpyHostToDevice));
  const int block_rows = block_threads / properties.warpSize;
  find_best_pairs<<<(ROW_COUNT + block_rows - 1) / block_rows, block_threads>>>(on_device);
  check_cuda(cudaGetLastError());
  check_cuda(cudaMemcpy(&table, on_device, sizeof table, cudaMemcpyDeviceToHost));
  check_cuda(cudaFree(on_device));
  return report_table(&table);
}
