// Queues the segments of the next level, and the jobs of the last kernel. A block has one thread for each digit.
#pragma once

#include "plugins/simt/sort_chunks.cuh"

namespace gpuprim::simt {

constexpr u32 digit_warps = digits / lanes;

struct SegmentsShared {
  Key warp_ranges[2][digit_warps];
  Offset warp_totals[digit_warps];
  Offset starts[digits + 1];
  u16 group_ends[digits];
  bool leads_group[digits];
  u32 first_chunk;
  u32 chunk_count;
  u32 index;
};

// How a segment's digits are found.
struct Digits {
  Key low;
  u32 shift;
  bool spreads = false;

  GPUPRIM_DEVICE static Digits of(const KeyRange& range) { return {range.lowest, shift_for(range.bits(), digit_bits)}; }
  GPUPRIM_DEVICE static Digits at_top(const Sorting& sorting) {
    return {0, shift_for(sorting.arguments.key_bits, digit_bits)};
  }
};

// What a new segment's chunks need in order to point at it.
struct Queued {
  u32 index;
  u32 first_chunk;
  u32 chunk_count;

  GPUPRIM_DEVICE void link_chunks(const Sorting& sorting, u32 first, u32 step) const {
    for (u32 k = first; k < chunk_count; k += step) {
      global<SortChunk>(sorting.arguments.next_chunks)[first_chunk + k].segment = index;
    }
  }
};

// Its share of the next level's chunks.
GPUPRIM_DEVICE u32 chunks_for(const Sorting& sorting, u64 count) {
  const u64 all_tiles = ceil_div<u64>(item_count(sorting.bound), partition_capacity);
  const u64 most_tiles = ceil_div<u64>(all_tiles, sorting.arguments.next_chunk_target);
  return static_cast<u32>(ceil_div(ceil_div<u64>(count, partition_capacity), most_tiles));
}

// Adds a segment to `level`, whose lists are the arguments' next ones. With 0 for `chunks`, it gets its share.
GPUPRIM_DEVICE Queued queue_segment(const Sorting& sorting, SortLevel& level, u64 first, u64 count, const Digits& by,
                                    Place from, u32 chunks = 0) {
  if (chunks == 0) chunks = chunks_for(sorting, count);
  const Queued queued{atomicAdd(&level.segments, 1U), atomicAdd(&level.chunks, chunks), chunks};
  const u32 first_row =
      atomicAdd(&level.row_units, chunks * (count < narrow_segment ? 1 : sizeof(Offset) / sizeof(u16)));
  global<SortSegment>(sorting.arguments.next_segments)[queued.index] = {first,      count,
                                                                        by.low,     queued.first_chunk,
                                                                        first_row,  static_cast<u8>(by.shift),
                                                                        by.spreads, static_cast<u8>(from),
                                                                        0,          chunks,
                                                                        0};
  return queued;
}

// The same for the whole block, which shares the work of a segment with many chunks.
GPUPRIM_DEVICE void queue_segment_together(const Sorting& sorting, SortLevel& level, u64 first, u64 count,
                                           const Digits& by, Place from, SegmentsShared& shared, u32 chunks = 0) {
  if (thread_index() == 0) {
    const Queued queued = queue_segment(sorting, level, first, count, by, from, chunks);
    shared.index = queued.index;
    shared.first_chunk = queued.first_chunk;
    shared.chunk_count = queued.chunk_count;
  }
  __syncthreads();
  Queued{shared.index, shared.first_chunk, shared.chunk_count}.link_chunks(sorting, thread_index(), digits);
}

// A warp queues, for each lane with a `count` above 0, jobs that cover its range. Only a range that needs no sorting
// may be longer than one job.
GPUPRIM_DEVICE void queue_jobs(const Sorting& sorting, u64 first, u64 count, Place from) {
  const auto jobs = static_cast<u32>(ceil_div<u64>(count, finish_capacity));
  const u32 through_lane = device::warp_inclusive_scan(jobs, [](u32 a, u32 b) { return a + b; });
  u32 index = 0;
  if (lane_index() == lanes - 1 && through_lane != 0) index = atomicAdd(&sorting.totals().jobs, through_lane);
  index = device::shuffle(index, lanes - 1) + through_lane - jobs;

  auto write = [&](u32 at, u64 range_first, u64 range_count, u64 job) {
    const u64 skipped = job * finish_capacity;
    const auto length = static_cast<u32>(lesser<u64>(range_count - skipped, finish_capacity));
    global<SortJob>(sorting.arguments.jobs)[at + job] = {range_first + skipped, length, from};
  };
  if (jobs == 1) write(index, first, count, 0);
  for (device::lane_mask left = device::ballot(jobs > 1); left != 0; left &= left - 1) {
    const u32 lane = first_lane(left);
    const u32 at = device::shuffle(index, lane);
    const u64 range_first = device::shuffle(first, lane);
    const u64 range_count = device::shuffle(count, lane);
    for (u64 job = lane_index(); job * finish_capacity < range_count; job += lanes) {
      write(at, range_first, range_count, job);
    }
  }
}

// For the whole block: queues the jobs that take a segment, which is in order, to where it belongs.
GPUPRIM_DEVICE void deliver(const Sorting& sorting, const SortSegment& segment, Place from) {
  if (from == Place::output && !sorting.fills_head()) return;
  queue_jobs(sorting, segment.first, thread_index() == 0 ? sorting.wanted(segment.first, segment.count) : 0, from);
}

}  // namespace gpuprim::simt
