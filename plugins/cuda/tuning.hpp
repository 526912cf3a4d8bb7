// Kernel tuning for NVIDIA GPUs. The numbers were chosen on an H100, and have been timed on no other card.
#pragma once

#include <initializer_list>

#include "plugins/common/tuning.hpp"

namespace gpuprim::cuda {

// `compute_capability` is 75 for sm_75, and so on.
inline gpu::Tuning tuning_for(int compute_capability) {
  gpu::Tuning tuning{
      .map = {256, 16, 16, 6},
      .reduce = {256, 32, 64, 6},
      .reduce_run_bytes = 32,
      .reduce_blocks = 24,
      .scan = {256, 64, 256, 2},
      .scan_runs = {256, 16, 64, 4},
      .compact = {256, 32, 128, 3},
      .reduce_runs = {256, 32, 128, 2},
      .segments = {256, 16, 64, 4},
      .segment_blocks = 4,
      .short_sort = {256, 8, 64, 6},
      .merge = {256, 17, 68, 4},
      .search = {512, 8, 32, 2},
      .histogram = {1024, 32, 64, 1},
      .top_k = {256, 16, 64, 4},
      .narrow_sort = {.count = {256, 16, 64, 4},
                      .partition = {512, 16, 64, 2},
                      .finish = {512, 9, 72, 3},
                      .key_finish = {256, 17, 68, 4},
                      .first_chunks = 6,
                      .second_chunks = 12,
                      .later_chunks = 12,
                      .sampled_length = 1U << 22U},
      .wide_sort = {.count = {256, 16, 64, 4},
                    .partition = {512, 12, 96, 2},
                    .finish = {512, 9, 72, 2},
                    .key_finish = {512, 9, 72, 2},
                    .first_chunks = 6,
                    .second_chunks = 12,
                    .later_chunks = 12,
                    .sampled_length = 1U << 22U},
  };
  if (compute_capability == 90 || compute_capability / 10 == 10) {
    // These have the shared memory for one large tile, of which each bucket gets longer pieces.
    tuning.wide_sort.partition = {1024, 12, 96, 1};
    tuning.narrow_sort.first_chunks = tuning.wide_sort.first_chunks = 2;
    tuning.narrow_sort.second_chunks = tuning.wide_sort.second_chunks = 4;
    tuning.narrow_sort.ahead_length = tuning.wide_sort.ahead_length = 1U << 25U;
  }
  if (compute_capability >= 90) {
    // One cluster of these tiles reduces 256 KiB.
    tuning.cluster_blocks = 8;
    tuning.reduce = {512, 32, 64, 3};
    tuning.reduce_blocks = 12;
  }
  if (compute_capability < 80) {
    // Turing holds 1,024 threads on a multiprocessor.
    tuning.map.blocks = tuning.reduce.blocks = 4;
    for (gpu::SortTuning* sort : {&tuning.narrow_sort, &tuning.wide_sort}) sort->finish.blocks = 2;
  }
  return tuning;
}

}  // namespace gpuprim::cuda
