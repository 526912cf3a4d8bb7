// Counts the digits of every chunk of a level, and learns the range of its keys. The block that counts a segment's last
// chunk also splits the segment.
#pragma once

#include "plugins/simt/sort_split.cuh"
#include "plugins/simt/sort_start.cuh"

namespace gpuprim::simt {

static_assert(count_threads == digits);

struct CountShared {
  u32 counts[digits];
  SegmentsShared segments;
  u32 next_chunk;
};

template <u32 Threads, u32 Levels, bool Full, class Add>
GPUPRIM_DEVICE void count_tile(const Sorting& sorting, const ChunkWork& work, u32 done, KeyRange& range, Add add) {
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
      range.add(key, key);
    }
  }
}

// Calls `add` with the `Levels` digits of each item, and gives the range of the thread's keys.
template <u32 Threads, u32 Levels, class Add>
GPUPRIM_DEVICE KeyRange count_chunk(const Sorting& sorting, const ChunkWork& work, Add add) {
  constexpr u32 tile = Threads * count_items;
  KeyRange range;
  u32 done = 0;
  for (; work.count - done >= tile; done += tile) count_tile<Threads, Levels, true>(sorting, work, done, range, add);
  if (done < work.count) count_tile<Threads, Levels, false>(sorting, work, done, range, add);
  return range;
}

GPUPRIM_DEVICE void post_range(SortChunk& chunk, const KeyRange& range) {
  chunk.lowest = range.lowest;
  chunk.highest = range.highest;
}

GPUPRIM_DEVICE void post_count(const Sorting& sorting, const ChunkWork& work, u32 count) {
  Rows(sorting, work.segment).with_counter(thread_index(), [&](auto* counter) {
    counter[work.ordinal * digits] = count;
  });
}

// Sums the rows that were counted ahead. It declines keys that crowd, since their range is worth learning.
GPUPRIM_DEVICE bool take_counts_ahead(const Sorting& sorting, const ChunkWork& work, u32 index) {
  constexpr u32 batch = 16;
  const u32 blocks = sorting.totals().ahead.blocks;
  const u32 first = first_block_ahead(work.ordinal, work.segment.chunk_count, blocks);
  const u32 end = first_block_ahead(work.ordinal + 1, work.segment.chunk_count, blocks);
  const u16* counters = row_ahead(sorting, chunk_ahead(sorting, index).digit, 0, blocks) + thread_index();
  u32 count = 0;
#pragma unroll 1
  for (u32 block = first; block < end; block += batch) {
#pragma unroll
    for (u32 k = 0; k < batch; ++k) count += block + k < end ? counters[(block + k) * digits] : 0;
  }
  if (__syncthreads_or(count >= work.count / 16)) return false;
  post_count(sorting, work, count);
  if (thread_index() == 0) post_range(sorting.chunk(index), {0, ~Key{0}});
  return true;
}

GPUPRIM_DEVICE void count_and_post(const Sorting& sorting, const ChunkWork& work, u32 index, CountShared& shared) {
  if (is_cut_ahead(sorting) && take_counts_ahead(sorting, work, index)) return;
  shared.counts[thread_index()] = 0;
  __syncthreads();
  const KeyRange own = count_chunk<digits, 1>(sorting, work, [&](u32 digit) { atomicAdd(&shared.counts[digit], 1U); });
  const KeyRange range = own.across_block(shared.segments.warp_ranges);
  post_count(sorting, work, shared.counts[thread_index()]);
  if (thread_index() == 0) post_range(sorting.chunk(index), range);
}

// Counts a chunk, and tells whether its segment is then to be split.
GPUPRIM_DEVICE bool completes_segment(const Sorting& sorting, u32 index, CountShared& shared) {
  const bool starts = sorting.arguments.starts;
  const ChunkWork work = starts ? start_in_count(sorting) : ChunkWork(sorting, index);
  count_and_post(sorting, work, index, shared);
  // Nothing has cleared the segment's count of chunks.
  if (starts) return false;
  return is_last_block(sorting.segment(sorting.chunk(index).segment).counted_chunks, work.segment.chunk_count);
}

GPUPRIM_DEVICE void sort_count(const SortArguments& arguments, const Bindings& bound, CountShared& shared) {
  const Sorting sorting{arguments, bound};
  const bool is_counted = arguments.only_splits || is_counted_ahead(sorting);
  const u32 chunks = is_counted ? 1 : arguments.starts ? gridDim.x : sorting.level().chunks;
  for_each_chunk(sorting, chunks, sorting.totals().counted, shared.next_chunk, [&](u32 index) {
    if (is_counted || completes_segment(sorting, index, shared)) {
      split_segment(sorting, sorting.chunk(index).segment, shared.segments);
    }
  });
}

GPUPRIM_KERNEL(sort_count, SortArguments, CountShared, count_threads, count_blocks)

}  // namespace gpuprim::simt
