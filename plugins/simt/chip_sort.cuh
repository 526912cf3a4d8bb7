// Sorts ranges that fit in shared memory, stably, and writes them to the output.
#pragma once

#include "plugins/simt/chip_sort_keys.cuh"
#include "plugins/simt/chip_sort_tags.cuh"

namespace gpuprim::simt {

using ChipSort = Choose<always_stable, TagSort, KeySort>;

// A block reads the descriptions of this many of its jobs at once.
constexpr u32 jobs_at_once = 16;

struct FinishShared {
  ChipSort::Shared sort;
  SortJob jobs[jobs_at_once + 1];
};

// With no list of jobs, all the items are one job.
GPUPRIM_DEVICE void sort_finish(const SortArguments& arguments, const Bindings& bound, FinishShared& shared) {
  const Sorting sorting{arguments, bound};
  const bool listed = arguments.jobs != 0;
  const SortJob whole{0, static_cast<u32>(item_count(bound)), static_cast<Place>(arguments.from)};
  const u32 jobs = listed ? sorting.totals().jobs : whole.count != 0;

  for (u32 first = blockIdx.x; first < jobs; first += jobs_at_once * gridDim.x) {
    if (thread_index() <= jobs_at_once) {
      const u32 index = first + thread_index() * gridDim.x;
      shared.jobs[thread_index()] = index >= jobs ? SortJob{} : listed ? global<SortJob>(arguments.jobs)[index] : whole;
    }
    __syncthreads();
#pragma unroll 1
    for (u32 k = 0; k < jobs_at_once && first + k * gridDim.x < jobs; ++k) {
      const SortJob& next = shared.jobs[k + 1];
      if (thread_index() == finish_threads - 1) sorting.prefetch(next.from, next.first, next.count);
      ChipSort({sorting, shared.jobs[k]}, shared.sort).run();
    }
    __syncthreads();
  }
}

GPUPRIM_KERNEL(sort_finish, SortArguments, FinishShared, finish_threads, finish_blocks)

}  // namespace gpuprim::simt
