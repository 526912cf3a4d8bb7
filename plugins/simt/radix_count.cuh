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

template <u32 Threads, u32 Levels, bool Full, class Add>
GPUPRIM_DEVICE void count_tile(const Sorting& sorting, const ChunkWork& work, u32 done, Survey& survey, Add add) {
  const i32 left = Full ? Threads * count_items : static_cast<i32>(work.count - done - thread_index());
  Item items[count_items];
  sorting.load<Threads>(work.from(), work.first + done + thread_index(), left, items);
  // A few digits at a time take few registers.
  constexpr u32 together = count_items % 4 == 0 ? 4 : 1;
#pragma unroll
  for (u32 first = 0; first < count_items; first += together) {
    Item some[together];
#pragma unroll
    for (u32 k = 0; k < together; ++k) some[k] = items[first + k];
    u32 found[together];
    find_digits<Levels>(sorting, work.segment, some, found);
#pragma unroll
    for (u32 k = 0; k < together; ++k) {
      if (static_cast<i32>((first + k) * Threads) >= left) continue;
      const Key key = sorting.key(some[k]);
      add(found[k]);
      survey.range.add(key, key);
      survey.distinct |= sorting.is_distinct(some[k]);
    }
    if (Full && Levels == 1 && !always_stable && first == 0) {
      survey.crowding += device::count_lanes(device::ballot(found[0] == device::shuffle(found[0], 0))) - crowded_lanes;
    }
  }
}

// Calls `add` with the `Levels` digits of each item.
template <u32 Threads, u32 Levels, class Add>
GPUPRIM_DEVICE Survey count_chunk(const Sorting& sorting, const ChunkWork& work, Add add) {
  constexpr u32 tile = Threads * count_items;
  Survey survey;
  u32 done = 0;
  for (; work.count - done >= tile; done += tile) count_tile<Threads, Levels, true>(sorting, work, done, survey, add);
  if (done < work.count) count_tile<Threads, Levels, false>(sorting, work, done, survey, add);
  return survey;
}

GPUPRIM_DEVICE void post_survey(SortChunk& chunk, const KeyRange& range, bool keeps_order) {
  chunk.lowest = range.lowest;
  chunk.highest = range.highest;
  chunk.keeps_order = keeps_order;
}

GPUPRIM_DEVICE void post_count(const Sorting& sorting, const ChunkWork& work, u32 count) {
  if (thread_index() >= digits) return;
  Rows(sorting, work.segment).with_counter(thread_index(), [&](auto* counter) {
    counter[work.ordinal * digits] = count;
  });
}

// Sums the rows that were counted ahead. It declines keys that crowd, since their range and order are worth learning.
GPUPRIM_DEVICE bool take_counts_ahead(const Sorting& sorting, const ChunkWork& work, u32 index) {
  constexpr u32 batch = 16;
  const u32 blocks = sorting.totals().ahead.blocks;
  const u32 first = first_block_ahead(work.ordinal, work.segment.chunk_count, blocks);
  const u32 end = first_block_ahead(work.ordinal + 1, work.segment.chunk_count, blocks);
  const u16* counters = row_ahead(sorting, chunk_ahead(sorting, index).digit, 0, blocks) + thread_index();
  u32 count = 0;
#pragma unroll 1
  for (u32 block = first; block < end && thread_index() < digits; block += batch) {
#pragma unroll
    for (u32 k = 0; k < batch; ++k) count += block + k < end ? counters[(block + k) * digits] : 0;
  }
  if (__syncthreads_or(count >= work.count / 16)) return false;
  post_count(sorting, work, count);
  if (thread_index() == 0) post_survey(sorting.chunk(index), {0, ~Key{0}}, false);
  return true;
}

GPUPRIM_DEVICE void sort_count(const SortArguments& arguments, const Bindings& bound, CountShared& shared) {
  const Sorting sorting{arguments, bound};
  if (is_counted_ahead(sorting, ahead_overflowed)) return;
  for_each_chunk(sorting, sorting.totals().counted, shared.next_chunk, [&](u32 index) {
    const ChunkWork work = arguments.starts ? start_in_count(sorting) : ChunkWork(sorting, index);
    if (is_cut_ahead(sorting) && take_counts_ahead(sorting, work, index)) return;
    if (thread_index() < digits) shared.counts[thread_index()] = 0;
    __syncthreads();

    const Survey survey =
        count_chunk<count_threads, 1>(sorting, work, [&](u32 digit) { atomicAdd(&shared.counts[digit], 1U); });
    const KeyRange range = survey.range.across_block(shared.warp_ranges);
    const bool keeps_order = __syncthreads_or(survey.distinct || (thread_index() == 0 && survey.crowding > 0));
    post_count(sorting, work, shared.counts[thread_index() % digits]);
    if (thread_index() == 0) post_survey(sorting.chunk(index), range, keeps_order);
  });
}

GPUPRIM_KERNEL(sort_count, SortArguments, CountShared, count_threads, count_blocks)

}  // namespace gpuprim::simt
