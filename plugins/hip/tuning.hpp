// Kernel tuning for AMD GPUs. No number was measured on one: they keep tiles in shared memory and items in registers.
#pragma once

#include "plugins/common/tuning.hpp"

namespace gpuprim::hip {

// The shared memory that one block may have on every AMD GPU.
constexpr uint32_t block_shared_bytes = 64 * 1024;
// Of which HIP's __syncthreads_or takes this much for itself.
constexpr uint32_t reserved_shared_bytes = 256;

// `lanes` is 64 or 32. A multiprocessor is four SIMDs: a compute unit at 64 lanes, and a workgroup processor at 32.
inline gpu::Tuning tuning_for(uint32_t lanes) {
  // Each wave has its own counters, so a partition has eight waves at either width.
  const uint32_t partition_threads = 8 * lanes;
  const uint32_t sort_blocks = lanes == 64 ? 1 : 2;
  gpu::SortTuning narrow_sort{.count = {256, 16, 64, 2},
                              .partition = {partition_threads, 16, 64, sort_blocks},
                              .finish = {512, 9, 72, 1},
                              .key_finish = {512, 9, 72, 1},
                              .first_chunks = 4,
                              .second_chunks = 8,
                              .later_chunks = 8,
                              .sampled_length = 1U << 22U};
  gpu::SortTuning wide_sort = narrow_sort;
  wide_sort.partition.max_items = 8;
  return {.map = {256, 16, 16, 4},
          .reduce = {256, 32, 64, 4},
          .reduce_run_bytes = 32,
          .reduce_blocks = 16,
          .scan = {256, 32, 128, 2},
          .scan_runs = {256, 16, 64, 2},
          .compact = {256, 16, 64, 2},
          .reduce_runs = {256, 16, 64, 2},
          .segments = {256, 16, 64, 2},
          .segment_blocks = 4,
          .short_sort = {256, 8, 44, 2},
          .merge = {256, 11, 44, 2},
          .search = {256, 8, 32, 2},
          .histogram = {512, 32, 64, 1},
          .top_k = {256, 16, 64, 2},
          .narrow_sort = narrow_sort,
          .wide_sort = wide_sort};
}

}  // namespace gpuprim::hip
