// The bookkeeping of the sort: starts it, and turns each segment's counts into offsets, smaller segments and jobs.
// These kernels have one thread for each digit.
#pragma once

#include "plugins/simt/sort_quantiles.cuh"

namespace gpuprim::simt {

constexpr u32 digit_warps = digits / lanes;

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
GPUPRIM_DEVICE void for_each_chunk(const Sorting& sorting, u32 (&taken)[max_sort_levels], u32& next, Body body) {
  const u32 chunks = sorting.arguments.starts ? gridDim.x : sorting.level().chunks;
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

struct StartShared {
  SegmentsShared segments;
  QuantileSample sample;
  u32 sampled_digits[digits + 1];  // and last, how many samples have their neighbour's digit
};

// How a segment's digits are found.
struct Digits {
  Key low;
  u32 shift;
  bool spreads = false;

  GPUPRIM_DEVICE static Digits of(const KeyRange& range) { return {range.lowest, shift_for(range.bits(), digit_bits)}; }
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

// Adds a segment to `level`, whose lists are the arguments' next ones.
GPUPRIM_DEVICE Queued queue_segment(const Sorting& sorting, SortLevel& level, u64 first, u64 count, const Digits& by,
                                    Place from) {
  const u64 all_tiles = ceil_div<u64>(item_count(sorting.bound), partition_capacity);
  const u64 tiles = ceil_div<u64>(count, partition_capacity);
  const u64 most_tiles = ceil_div<u64>(all_tiles, sorting.arguments.next_chunk_target);
  const auto chunks = static_cast<u32>(ceil_div(tiles, most_tiles));

  const Queued queued{atomicAdd(&level.segments, 1U), atomicAdd(&level.chunks, chunks), chunks};
  const u32 first_row =
      atomicAdd(&level.row_units, chunks * (count < narrow_segment ? 1 : sizeof(Offset) / sizeof(u16)));
  global<SortSegment>(sorting.arguments.next_segments)[queued.index] = {
      first, count, by.low, queued.first_chunk, first_row, static_cast<u8>(by.shift), by.spreads, static_cast<u8>(from),
      0,     chunks};
  return queued;
}

// The same for the whole block, which shares the work of a segment with many chunks.
GPUPRIM_DEVICE void queue_segment_together(const Sorting& sorting, SortLevel& level, u64 first, u64 count,
                                           const Digits& by, Place from, SegmentsShared& shared) {
  if (thread_index() == 0) {
    const Queued queued = queue_segment(sorting, level, first, count, by, from);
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

constexpr u32 samples_each = 4;

GPUPRIM_DEVICE KeyRange sample_range(const Sorting& sorting, Place from, u64 count, SegmentsShared& shared) {
  KeyRange range;
  sorting.reading(from, [&](auto source) {
    const u64 gap = (count - 1) / (digits * samples_each - 1);
#pragma unroll
    for (u32 k = 0; k < samples_each; ++k) {
      // The last item is among them, as it ends the range of sorted input.
      const u32 sample = k * digits + thread_index();
      const Key key =
          sorting.key(source.at(sorting.bound, sample == 1 ? count - 1 : lesser(sample_at(sample, gap), count - 1)));
      range.add(key, key);
    }
  });
  return range.across_block(shared.warp_ranges);
}

// Of a sample's range: one that probably holds all the keys.
GPUPRIM_DEVICE KeyRange widened(const KeyRange& range) {
  // Most keys fill an aligned range. Those that straddle a boundary get a margin on both sides instead.
  const u32 aligned_bits = bit_width(static_cast<Key>(range.lowest ^ range.highest));
  if (aligned_bits <= range.bits() + 1) {
    const Key mask = aligned_bits == 0 ? 0 : ~Key{0} >> (bits_of<Key> - aligned_bits);
    return {static_cast<Key>(range.lowest & ~mask), static_cast<Key>(range.lowest | mask)};
  }
  const Key span = ~Key{0} >> (bits_of<Key> - range.bits() - 1);
  const Key low = range.lowest - lesser<Key>((span - (range.highest - range.lowest)) / 2, range.lowest);
  return {low, static_cast<Key>(low + span)};
}

// Whether a sample's first digits are scattered. Where they are not, lanes that count ahead would wait for each other,
// and the second level would have to count again.
GPUPRIM_DEVICE bool is_scattered(const Sorting& sorting, const SortSegment& whole, u32 (&tallies)[digits + 1]) {
  constexpr u32 samples = digits * samples_each;
  const u64 gap = (whole.count - 1) / samples;
  tallies[thread_index()] = 0;
  if (thread_index() == 0) tallies[digits] = 0;
  Item items[2 * samples_each];
#pragma unroll
  for (u32 k = 0; k < 2 * samples_each; ++k) {
    items[k] = In::at(sorting.bound, sample_at(k / 2 * digits + thread_index(), gap) + k % 2);
  }
  u32 found[2 * samples_each];
  find_digits<1>(sorting, whole, items, found);
  __syncthreads();
#pragma unroll
  for (u32 k = 0; k < 2 * samples_each; k += 2) {
    atomicAdd(&tallies[found[k]], 1U);
    if (found[k] == found[k + 1]) atomicAdd(&tallies[digits], 1U);
  }
  __syncthreads();
  return !__syncthreads_or(greater(tallies[thread_index()], tallies[digits]) > samples / 32);
}

GPUPRIM_DEVICE void clear_totals(const Sorting& sorting) {
  if (thread_index() < sizeof(SortTotals) / sizeof(u32)) global<u32>(sorting.arguments.totals)[thread_index()] = 0;
  __syncthreads();
}

// Where the host knows the count and no range is guessed, the first count does the work of sort_start.
GPUPRIM_DEVICE ChunkWork start_in_count(const Sorting& sorting) {
  SortSegment segment{};
  segment.count = item_count(sorting.bound);
  segment.shift = shift_for(sorting.arguments.key_bits, digit_bits);
  segment.from = sorting.arguments.from;
  segment.chunk_count = gridDim.x;
  if (thread_index() == 0) sorting.chunk(blockIdx.x).segment = 0;
  if (blockIdx.x == 0) clear_totals(sorting);
  if (blockIdx.x == 0 && thread_index() == 0) {
    sorting.segment(0) = segment;
    sorting.level() = {1, gridDim.x, 0};
  }
  return {segment, blockIdx.x};
}

// Makes all the items the one segment of the first level, or one job if they are few.
GPUPRIM_DEVICE void sort_start(const SortArguments& arguments, const Bindings& bound, StartShared& shared) {
  const Sorting sorting{arguments, bound};
  const u64 count = item_count(bound);
  const auto from = static_cast<Place>(arguments.from);
  clear_totals(sorting);

  if (count <= finish_capacity) {
    queue_jobs(sorting, 0, thread_index() == 0 ? count : 0, from);
    return;
  }
  Digits by{0, shift_for(arguments.key_bits, digit_bits)};
  if (arguments.guesses_range) {
    const KeyRange range = sample_range(sorting, from, count, shared.segments);
    by = Digits::of(widened(range));
    if (has_quantiles && fills_cells(range)) {
      shared.sample.make_table(sorting, from, count);
      by = {0, digit_bits, true};
    }
  }
  queue_segment_together(sorting, sorting.totals().levels[0], 0, count, by, from, shared.segments);
  if (!counts_ahead || arguments.ahead == 0 || count < ahead_length || by.shift < digit_bits) return;
  const bool scattered = is_scattered(sorting, *global<SortSegment>(arguments.next_segments), shared.sampled_digits);
  if (thread_index() == 0) sorting.totals().ahead.is_wanted = scattered;
}

// Sums each digit over the chunks, and fills `shared.starts`.
GPUPRIM_DEVICE void scan_rows(const Sorting& sorting, const SortSegment& segment, SegmentsShared& shared) {
  constexpr u32 batch = long_offsets ? 16 : 32;
  const Rows rows(sorting, segment);
  Offset total = 0;
  rows.with_counter(thread_index(), [&](auto* counter) {
    for (u32 first = 0; first < segment.chunk_count; first += batch, counter += batch * digits) {
      u32 counts[batch];
#pragma unroll
      for (u32 k = 0; k < batch; ++k) counts[k] = first + k < segment.chunk_count ? counter[k * digits] : 0;
#pragma unroll
      for (u32 k = 0; k < batch; ++k) {
        if (first + k < segment.chunk_count) counter[k * digits] = total;
        total += counts[k];
      }
    }
  });
  const Offset start = block_exclusive_sum(total, shared.warp_totals);
  rows.with_counter(thread_index(), [&](auto* counter) { *counter = start; });
  shared.starts[thread_index()] = start;
  if (thread_index() == 0) shared.starts[digits] = segment.count;
  __syncthreads();
}

// Packs neighbouring small buckets into groups that fill a job. Gives the end of the group that this thread's digit
// leads, or the digit itself if it leads none. A bucket of over half a job stays alone, which cuts the digits into
// stretches that are packed in parallel.
GPUPRIM_DEVICE u32 group_buckets(SegmentsShared& shared) {
  const u32 digit = thread_index();
  auto alone = [&](u32 d) { return shared.starts[d + 1] - shared.starts[d] > finish_capacity / 2; };
  const bool opens_stretch = digit == 0 || alone(digit) || alone(digit - 1);
  shared.leads_group[digit] = opens_stretch;
  __syncthreads();

  u32 end = digit + 1;
  while (end < digits && !shared.leads_group[end] && shared.starts[end + 1] - shared.starts[digit] <= finish_capacity) {
    ++end;
  }
  const bool closes_stretch = end == digits || shared.leads_group[end];
  shared.group_ends[digit] = closes_stretch ? 0 : end;
  __syncthreads();

  if (opens_stretch) {
    for (u32 next = shared.group_ends[digit]; next != 0; next = shared.group_ends[next])
      shared.leads_group[next] = true;
  }
  __syncthreads();
  return shared.leads_group[digit] ? end : digit;
}

// Whether the first level has been counted ahead, with none of these faults.
GPUPRIM_DEVICE bool is_counted_ahead(const Sorting& sorting, u32 faults) {
  if (!counts_ahead || sorting.arguments.ahead == 0 || sorting.arguments.level != 0) return false;
  return sorting.totals().ahead.is_wanted && (sorting.totals().ahead.faults & faults) == 0;
}

// Cuts the bucket of this thread's digit where the items of one block that counted ahead meet those of the next.
GPUPRIM_DEVICE void cut_ahead(const Sorting& sorting, const SortSegment& whole, const Queued& bucket, u64 first,
                              u64 count) {
  const u32 blocks = sorting.totals().ahead.blocks;
  Rows(sorting, whole).with_counter(thread_index(), [&](const auto* counter) {
    u64 begin = 0;
    for (u32 k = 0; k < bucket.chunk_count; ++k) {
      const u32 chunk = first_chunk_ahead(whole, first_block_ahead(k + 1, bucket.chunk_count, blocks), blocks);
      const u64 end = chunk == 0 ? 0 : chunk == whole.chunk_count ? count : counter[chunk * digits];
      chunk_ahead(sorting, bucket.first_chunk + k) = {first + begin, static_cast<u32>(end - begin), thread_index()};
      begin = end;
    }
  });
}

// Queues what is left to do for the buckets that partitioning a segment, of keys in `range`, into `to` will make.
GPUPRIM_DEVICE void queue_buckets(const Sorting& sorting, const SortSegment& segment, const KeyRange& range, Place to,
                                  SortLevel& next_level, SegmentsShared& shared) {
  const bool spreads = has_quantiles && segment.spreads;
  const u32 digit = thread_index();
  const u64 first = segment.first + shared.starts[digit];
  // If every bucket holds one key, the segment is sorted.
  if (segment.shift == 0 && !spreads) return deliver(sorting, segment, to);
  const u64 count = (shared.starts[group_buckets(shared)] - shared.starts[digit]) * sorting.wanted(first, 1);
  queue_jobs(sorting, first, count <= finish_capacity ? count : 0, to);
  const bool cuts_ahead = is_counted_ahead(sorting, ahead_overflowed | ahead_saw_distinct);
  if (cuts_ahead && digit == 0) sorting.totals().ahead.cuts_second_level = 1;
  if (count > finish_capacity) {
    const auto low = static_cast<Key>(segment.low + (u64{digit} << segment.shift));
    Digits by{low, shift_for(segment.shift, digit_bits), spreads};
    if (spreads && segment.shift == 0) by = Digits::of(keys_at_quantile(sorting, low, range));
    const Queued bucket = queue_segment(sorting, next_level, first, count, by, to);
    bucket.link_chunks(sorting, 0, 1);
    if (cuts_ahead) cut_ahead(sorting, segment, bucket, first, count);
  }
}

// From the input, the first move goes where an unbroken series of them would end in the output.
GPUPRIM_DEVICE Place destination(const Sorting& sorting, const SortSegment& segment) {
  const auto from = static_cast<Place>(segment.from);
  if (from != Place::input) return from == Place::output ? Place::spare : Place::output;
  return sorting.arguments.in_place || ceil_div<u32>(segment.shift, digit_bits) % 2 == 1 ? Place::spare : Place::output;
}

GPUPRIM_DEVICE void sort_split(const SortArguments& arguments, const Bindings& bound, SegmentsShared& shared) {
  const Sorting sorting{arguments, bound};
  SortLevel& next_level = sorting.totals().levels[arguments.level + 1];
  for (u32 index = blockIdx.x; index < sorting.level().segments; index += gridDim.x) {
    const SortSegment segment = sorting.segment(index);
    const auto from = static_cast<Place>(segment.from);
    KeyRange range;
    for (u32 k = thread_index(); k < segment.chunk_count; k += digits) {
      const SortChunk& chunk = sorting.chunk(segment.first_chunk + k);
      range.add(chunk.lowest, chunk.highest);
    }
    range = range.across_block(shared.warp_ranges);

    KeyRange ends = range;
    if (has_quantiles && segment.spreads)
      ends = {quantile_of(sorting, range.lowest), quantile_of(sorting, range.highest)};
    const u64 low_digit = (ends.lowest - segment.low) >> segment.shift;
    const u64 high_digit = (ends.highest - segment.low) >> segment.shift;
    const bool guessed_wrong = ends.lowest < segment.low || high_digit >= digits;
    // A chunk that was counted ahead has several digits, and claims all keys as its range.
    const bool is_known_to_part = is_cut_ahead(sorting) && range.lowest == 0 && range.highest == ~Key{0};
    Place to = Place::nowhere;
    if (range.lowest == range.highest) {
      deliver(sorting, segment, from);
    } else if (!is_known_to_part && (guessed_wrong || low_digit == high_digit)) {
      queue_segment_together(sorting, next_level, segment.first, segment.count, Digits::of(range), from, shared);
    } else {
      to = destination(sorting, segment);
      scan_rows(sorting, segment, shared);
      queue_buckets(sorting, segment, range, to, next_level, shared);
    }
    if (thread_index() == 0) sorting.segment(index).to = static_cast<u8>(to);
    __syncthreads();
  }
}

GPUPRIM_KERNEL(sort_start, SortArguments, StartShared, digits, 1)
GPUPRIM_KERNEL(sort_split, SortArguments, SegmentsShared, digits, 3)

}  // namespace gpuprim::simt
