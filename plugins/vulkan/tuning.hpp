// Shader tuning for Vulkan devices.
#pragma once

#include <algorithm>
#include <bit>

#include "plugins/common/tuning.hpp"
#include "plugins/vulkan/glsl_source.hpp"

namespace gpuprim::vulkan {

// For 48 KiB of shared memory. Vulkan cannot limit a shader's registers, so the `blocks` of a shape have no effect.
inline gpu::Tuning hardware_tuning() {
  return {
      .map = {256, 16, 16, 6},
      .reduce = {256, 32, 32, 8},
      .reduce_run_bytes = 32,
      .reduce_blocks = 24,
      .scan = {256, 24, 96, 2},
      .scan_runs = {256, 24, 96, 2},
      .compact = {256, 32, 128, 4},
      .reduce_runs = {256, 16, 64, 4},
      .segments = {256, 16, 64, 4},
      .segment_blocks = 6,
      .short_sort = {256, 8, 60, 4},
      .merge = {128, 19, 76, 4},
      .search = {256, 4, 16, 4},
      .histogram = {512, 16, 32, 2},
      .top_k = {256, 16, 64, 4},
      .narrow_sort = {.count = {512, 16, 64, 3},
                      .partition = {256, 22, 88, 3},
                      .finish = {256, 19, 152, 2},
                      .key_finish = {256, 17, 136, 2},
                      .first_chunks = 2,
                      .second_chunks = 8,
                      .later_chunks = 8,
                      .sampled_length = 1U << 25U},
      .wide_sort = {.count = {512, 16, 64, 3},
                    .partition = {256, 18, 144, 2},
                    .finish = {256, 15, 120, 3},
                    .key_finish = {256, 17, 136, 2},
                    .first_chunks = 2,
                    .second_chunks = 4,
                    .later_chunks = 12,
                    .sampled_length = 1U << 22U},
      .pair_finish = {256, 19, 152, 2},
      .for_shaders = true,
      .patience = 128,
  };
}

// Small tiles compile quickly. Lavapipe ends the loops of a thread that has had 65,535 turns.
inline gpu::Tuning software_tuning() {
  const gpu::SortTuning sort{.count = {256, 4, 32, 1},
                             .partition = {256, 8, 64, 1},
                             .finish = {256, 13, 72, 1},
                             .key_finish = {256, 13, 72, 1},
                             .first_chunks = 2,
                             .second_chunks = 4,
                             .later_chunks = 4,
                             .sampled_length = 1U << 17U};
  return {
      .map = {128, 4, 16, 1},
      .reduce = {128, 4, 16, 1},
      .reduce_run_bytes = 8,
      .reduce_blocks = 128,
      .scan = {128, 8, 32, 1},
      .scan_runs = {128, 4, 16, 1},
      .compact = {128, 8, 32, 1},
      .reduce_runs = {128, 4, 16, 1},
      .segments = {128, 4, 16, 1},
      .segment_blocks = 4,
      .short_sort = {128, 4, 20, 1},
      .merge = {128, 5, 20, 1},
      .search = {128, 2, 8, 1},
      .histogram = {128, 4, 16, 1},
      .top_k = {128, 4, 16, 1},
      .narrow_sort = sort,
      .wide_sort = sort,
      .pair_finish = sort.finish,
      .for_shaders = true,
      .patience = 4,
      .loop_turns = 65535,
  };
}

// `max_threads` is the most that a block may have.
inline gpu::Tuning tuning_for(const ShaderTarget& target, uint32_t max_threads, bool software) {
  gpu::Tuning tuning = software ? software_tuning() : hardware_tuning();
  for (gpu::TileShape* shape :
       {&tuning.map, &tuning.reduce, &tuning.scan, &tuning.scan_runs, &tuning.compact, &tuning.reduce_runs,
        &tuning.segments, &tuning.short_sort, &tuning.merge, &tuning.search, &tuning.histogram, &tuning.top_k}) {
    shape->threads = std::min(shape->threads, std::bit_floor(max_threads));
  }
  // The counters of 512 threads would leave a small shared memory no room for items.
  if (!software && (max_threads < 512 || target.shared_bytes < 48 * 1024)) {
    tuning.narrow_sort.count.threads = tuning.wide_sort.count.threads = 256;
  }
  return tuning;
}

}  // namespace gpuprim::vulkan
