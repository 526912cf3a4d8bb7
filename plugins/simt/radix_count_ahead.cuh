// Counts the first level's digits together with the second's, which saves that level its read of the keys.
//
// Each block counts a stretch of the first level's chunks, in a table of all pairs of digits. Partitioning keeps the
// chunks' order within a bucket, so the second level's chunks can be cut where blocks meet, and sum those blocks' rows.
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/radix_count.cuh"

namespace gpuprim::simt {

constexpr u32 ahead_warps = ahead_threads / lanes;
constexpr u32 row_words = digits / 2;

struct CountAheadShared {
  u32 table[counts_ahead ? digits * row_words : 1];  // with two counters in each word
  u32 row_totals[digits];                            // of the chunks so far
  u32 total;
  Key warp_ranges[2][ahead_warps];
};

// Stores the chunk's counts of first digits, which are what the table's rows have gained.
GPUPRIM_DEVICE void post_gains(const Sorting& sorting, const ChunkWork& work, CountAheadShared& shared) {
  u32 gains = 0;
  for (u32 digit = warp_index(); digit < digits; digit += ahead_warps) {
    u32 own = 0;
#pragma unroll
    for (u32 k = 0; k < row_words; k += lanes) {
      const u32 word = shared.table[digit * row_words + k + lane_index()];
      own += word % 0x10000 + word / 0x10000;
    }
    const u32 total = warp_sum(own);
    if (lane_index() != 0) continue;
    const u32 gain = total - shared.row_totals[digit];
    Rows(sorting, work.segment).with_counter(digit, [&](auto* counter) { counter[work.ordinal * digits] = gain; });
    shared.row_totals[digit] = total;
    gains += gain;
  }
  if (lane_index() == 0) atomicAdd(&shared.total, gains);
}

GPUPRIM_DEVICE void sort_count_ahead(const SortArguments& arguments, const Bindings& bound, CountAheadShared& shared) {
  const Sorting sorting{arguments, bound};
  CountAhead& ahead = sorting.totals().ahead;
  if (!counts_ahead || !ahead.is_wanted) return;
  for (u32 k = thread_index(); k < digits * row_words; k += ahead_threads) shared.table[k] = 0;
  if (thread_index() < digits) shared.row_totals[thread_index()] = 0;
  if (thread_index() == 0) shared.total = 0;
  if (thread_index() == 0 && blockIdx.x == 0) ahead.blocks = gridDim.x;
  __syncthreads();

  SortSegment segment = sorting.segment(0);
  segment.from = static_cast<u8>(Place::input);  // as it is, but now the compiler knows
  u32 counted = 0;
  const u32 end = first_chunk_ahead(segment, blockIdx.x + 1, gridDim.x);
  for (u32 index = first_chunk_ahead(segment, blockIdx.x, gridDim.x); index < end; ++index) {
    const ChunkWork work(segment, index);
    const KeyRange own = count_chunk<ahead_threads, 2>(
        sorting, work, [&](u32 pair) { atomicAdd(&shared.table[pair / 2], 1U << pair % 2 * 16); });
    const KeyRange range = own.across_block(shared.warp_ranges);
    post_gains(sorting, work, shared);
    __syncthreads();
    counted += work.count;
    // A counter that overflows loses its count. The first level is then counted again.
    if (shared.total != counted) {
      if (thread_index() == 0) atomic_or(&ahead.overflowed, 1U);
      return;
    }
    if (thread_index() == 0) post_range(sorting.chunk(index), range);
  }

  for (u32 k = thread_index(); k < digits * row_words; k += ahead_threads) {
    reinterpret_cast<u32*>(row_ahead(sorting, k / row_words, blockIdx.x, gridDim.x))[k % row_words] = shared.table[k];
  }
}

GPUPRIM_KERNEL(sort_count_ahead, SortArguments, CountAheadShared, ahead_threads, 1)

}  // namespace gpuprim::simt
