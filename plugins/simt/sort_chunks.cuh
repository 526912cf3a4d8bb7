// How a level's segments are cut into chunks, and how a block finds its chunk's items, digits and counters.
#pragma once

#include "plugins/simt/sort_quantiles.cuh"

namespace gpuprim::simt {

// A segment's chunks are whole tiles, and about equal.
GPUPRIM_DEVICE u64 chunk_length(const SortSegment& segment) {
  return ceil_div<u64>(ceil_div<u64>(segment.count, partition_capacity), segment.chunk_count) * partition_capacity;
}

// Where the stretch begins that a block counts ahead.
GPUPRIM_DEVICE u32 first_chunk_ahead(const SortSegment& whole, u32 block, u32 blocks) {
  return block * whole.chunk_count / blocks;
}

// The first of the blocks whose items make a chunk of the second level.
GPUPRIM_DEVICE u32 first_block_ahead(u32 ordinal, u32 chunks, u32 blocks) { return ordinal * blocks / chunks; }

// A block's counts of the second digits after a first one. Those of the next block follow them.
GPUPRIM_DEVICE u16* row_ahead(const Sorting& sorting, u32 digit, u32 block, u32 blocks) {
  return global<u16>(sorting.arguments.ahead) + (digit * blocks + block) * digits;
}

GPUPRIM_DEVICE ChunkAhead& chunk_ahead(const Sorting& sorting, u32 index) {
  return global<ChunkAhead>(sorting.arguments.ahead + sorting.totals().ahead.blocks * ahead_table_bytes)[index];
}

GPUPRIM_DEVICE bool is_cut_ahead(const Sorting& sorting) {
  return counts_ahead && sorting.arguments.ahead != 0 && sorting.arguments.level == 1 &&
         sorting.totals().ahead.cuts_second_level;
}

// The `Levels` digits of each item, from its segment's on.
template <u32 Levels, u32 Count>
GPUPRIM_DEVICE void find_digits(const Sorting& sorting, const SortSegment& segment, const Item (&items)[Count],
                                u32 (&found)[Count]) {
  constexpr u32 values = 1U << Levels * digit_bits;
  const u32 shift = segment.shift - (Levels - 1) * digit_bits;
  if (has_quantiles && segment.spreads) {
#pragma unroll
    for (u32 k = 0; k < Count; ++k) found[k] = (quantile_of(sorting, sorting.key(items[k])) >> shift) % values;
  } else {
#pragma unroll
    for (u32 k = 0; k < Count; ++k) {
      const auto above_low = static_cast<Key>(sorting.key(items[k]) - static_cast<Key>(segment.low));
      found[k] = static_cast<u32>(above_low >> shift) % values;
    }
  }
}

// Whether radix_fill.cuh takes the place of its partition.
GPUPRIM_DEVICE bool is_written_anew(const SortSegment& segment) {
  return !always_stable && !may_be_distinct && segment.shift == 0;
}

// A chunk, as the block that works on it sees it.
struct ChunkWork {
  SortSegment segment;
  u32 ordinal;  // within the segment
  u64 first;
  u32 count;

  GPUPRIM_DEVICE ChunkWork(const Sorting& sorting, u32 index)
      : ChunkWork(sorting.segment(sorting.chunk(index).segment), index) {
    if (!is_cut_ahead(sorting)) return;
    first = chunk_ahead(sorting, index).first;
    count = chunk_ahead(sorting, index).count;
  }

  GPUPRIM_DEVICE ChunkWork(const SortSegment& whole, u32 index) : segment(whole) {
    const u64 length = chunk_length(segment);
    ordinal = index - segment.first_chunk;
    first = segment.first + ordinal * length;
    count = static_cast<u32>(lesser(length, segment.count - ordinal * length));
  }

  GPUPRIM_DEVICE Place from() const { return static_cast<Place>(segment.from); }
  GPUPRIM_DEVICE Place to() const { return static_cast<Place>(segment.to); }
};

// A block starts with the chunk of its own number, and then takes those that are left. A launch thus needs no more
// blocks than the device holds, and costs little on a level with no chunks. `next` is in shared memory.
template <class Body>
GPUPRIM_DEVICE void for_each_chunk(const Sorting& sorting, u32 chunks, u32 (&taken)[max_sort_levels], u32& next,
                                   Body body) {
  for (u32 index = blockIdx.x; index < chunks; index = next) {
    body(index);
    if (chunks <= gridDim.x) return;
    __syncthreads();
    if (thread_index() == 0) next = gridDim.x + atomicAdd(&taken[sorting.arguments.level], 1U);
    __syncthreads();
  }
}

// The counters of a segment's chunks. Counting fills them; splitting replaces the first row with where each digit
// starts in the segment, and the others with how many of the digit the earlier chunks have.
struct Rows {
  u64 first;
  bool narrow;

  GPUPRIM_DEVICE Rows(const Sorting& sorting, const SortSegment& segment)
      : first(sorting.arguments.rows + u64{segment.first_row} * row_unit_bytes),
        narrow(segment.count < narrow_segment) {}

  // Calls `body` with the counter of a digit in the first row. Rows are `digits` counters apart.
  template <class Body>
  GPUPRIM_DEVICE void with_counter(u32 digit, Body body) const {
    if (narrow) {
      body(global<u16>(first) + digit);
    } else {
      body(global<Offset>(first) + digit);
    }
  }
};

// Whether this is the first level, and has been counted ahead.
GPUPRIM_DEVICE bool is_counted_ahead(const Sorting& sorting) {
  if (!counts_ahead || sorting.arguments.ahead == 0 || sorting.arguments.level != 0) return false;
  return sorting.totals().ahead.is_wanted && !sorting.totals().ahead.overflowed;
}

}  // namespace gpuprim::simt
