// Counts the digits of every chunk of a level, and learns the range of its keys.
#pragma once

#include "plugins/simt/sort_segments.cuh"

namespace gpuprim::simt {

struct CountShared {
  u32 counts[digits];
  Key warp_ranges[2][count_threads / lanes];
  u32 next_chunk;
};

// What a thread learns of a chunk while it counts.
struct Survey {
  KeyRange range;
  bool distinct = false;
  i32 crowding = 0;  // above 0 if so many lanes share a digit that atomics would be slower than ballots
};

template <bool Full>
GPUPRIM_DEVICE void count_tile(const Sorting& sorting, const ChunkWork& work, u32 done, Survey& survey,
                               CountShared& shared) {
  const i32 left = Full ? count_threads * count_items : static_cast<i32>(work.count - done - thread_index());
  Item items[count_items];
  sorting.load<count_threads>(work.from(), work.first + done + thread_index(), left, items);
  // A few digits at a time take few registers.
  constexpr u32 together = count_items % 4 == 0 ? 4 : 1;
#pragma unroll
  for (u32 first = 0; first < count_items; first += together) {
    Item some[together];
#pragma unroll
    for (u32 k = 0; k < together; ++k) some[k] = items[first + k];
    u32 found[together];
    work.find_digits(sorting, some, found);
#pragma unroll
    for (u32 k = 0; k < together; ++k) {
      if (static_cast<i32>((first + k) * count_threads) >= left) continue;
      const Key key = sorting.key(some[k]);
      atomicAdd(&shared.counts[found[k]], 1U);
      survey.range.add(key, key);
      survey.distinct |= sorting.is_distinct(some[k]);
    }
    if (Full && !always_stable && first == 0) {
      survey.crowding += device::count_lanes(device::ballot(found[0] == device::shuffle(found[0], 0))) - crowded_lanes;
    }
  }
}

GPUPRIM_DEVICE void sort_count(const SortArguments& arguments, const Bindings& bound, CountShared& shared) {
  constexpr u32 tile = count_threads * count_items;
  const Sorting sorting{arguments, bound};
  for_each_chunk(sorting, sorting.totals().counted, shared.next_chunk, [&](u32 index) {
    const ChunkWork work = arguments.starts ? start_in_count(sorting) : ChunkWork(sorting, index);
    if (thread_index() < digits) shared.counts[thread_index()] = 0;
    __syncthreads();

    Survey survey;
    u32 done = 0;
    for (; work.count - done >= tile; done += tile) count_tile<true>(sorting, work, done, survey, shared);
    if (done < work.count) count_tile<false>(sorting, work, done, survey, shared);

    const KeyRange range = survey.range.across_block(shared.warp_ranges);
    const bool keeps_order = __syncthreads_or(survey.distinct || (thread_index() == 0 && survey.crowding > 0));
    if (thread_index() < digits) {
      Rows(sorting, work.segment).with_counter([&](auto* counter) {
        counter[work.ordinal * digits] = shared.counts[thread_index()];
      });
    }
    if (thread_index() == 0) {
      SortChunk& chunk = sorting.chunk(index);
      chunk.lowest = range.lowest;
      chunk.highest = range.highest;
      chunk.keeps_order = keeps_order;
    }
  });
}

GPUPRIM_KERNEL(sort_count, SortArguments, CountShared, count_threads, count_blocks)

}  // namespace gpuprim::simt
