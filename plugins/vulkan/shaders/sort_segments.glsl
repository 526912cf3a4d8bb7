// The bookkeeping of the sort: starts it, and turns each segment's counts into offsets, smaller segments and jobs.
// These kernels have one thread for each digit.

// What a new segment's chunks need in order to point at it.
struct Queued {
  u32 index;
  u32 first_chunk;
  u32 chunk_count;
};

shared Queued queued_together;
shared Offset starts[digits + 1u];
shared u32 group_ends[digits];
shared bool leads_group[digits];
DEFINE_BLOCK_EXCLUSIVE_SUM(Offset)
#include "plugins/vulkan/shaders/sort_quantiles.glsl"
#if defined(KERNEL_sort_start) && MAY_START_LOW
#include "plugins/vulkan/shaders/sort_skew.glsl"
#endif

void link_chunks(Queued queued, u32 first, u32 stride) {
  for (u32 k = first; k < queued.chunk_count; k += stride) {
    SortChunks(arguments.next_chunks).at[queued.first_chunk + k].segment = queued.index;
  }
}

// Its share of the next level's chunks.
u32 chunks_for(u64 count) {
  const u64 all_tiles = ceil_div(item_count(), u64(partition_capacity));
  return u32(ceil_div(ceil_div(count, u64(partition_capacity)), ceil_div(all_tiles, arguments.next_chunk_target)));
}

// Adds a segment to `level`, whose lists are the arguments' next ones.
Queued queue_segment(u32 level, u64 first, u64 count, u32 chunks, Digits by, u32 from) {
  const u32 row_units = count < narrow_segment ? 1u : offset_bytes / 2u;

  const Queued queued =
      Queued(atomicAdd(TOTALS.levels[level].segments, 1u), atomicAdd(TOTALS.levels[level].chunks, chunks), chunks);
  const u32 first_row = atomicAdd(TOTALS.levels[level].row_units, chunks * row_units);
  SortSegments(arguments.next_segments).at[queued.index] =
      SortSegment(first, count, u64(by.low), queued.first_chunk, first_row, u8(by.shift), u8(by.spreads), u8(from),
                  u8(0), chunks);
  return queued;
}

// The same for the whole block, which shares the work of a segment with many chunks.
void queue_segment_together(u32 level, u64 first, u64 count, u32 chunks, Digits by, u32 from) {
  if (thread_index() == 0u) queued_together = queue_segment(level, first, count, chunks, by, from);
  barrier();
  link_chunks(queued_together, thread_index(), digits);
}

void write_job(u32 first_job, u32 job, u64 first, u64 count, u32 from) {
  const u64 skipped = u64(job) * finish_capacity;
  SortJobs(arguments.jobs).at[first_job + job] =
      SortJob(first + skipped, u32(min(count - skipped, u64(finish_capacity))), from);
}

// A warp queues, for each lane with a `count` above 0, jobs that cover its range. Only a range that needs no sorting
// may be longer than one job.
void queue_jobs(u64 first, u64 count, u32 from) {
  const u32 jobs = u32(ceil_div(count, u64(finish_capacity)));
  const u32 through_lane = warp_inclusive_sum(jobs);
  u32 index = 0u;
  if (lane_index() == lanes - 1u && through_lane != 0u) index = atomicAdd(TOTALS.jobs, through_lane);
  index = gpuprim_shuffle(index, lanes - 1u) + through_lane - jobs;
  if (jobs == 1u) write_job(index, 0u, first, count, from);
  for (u32 lane = first_lane(jobs > 1u); lane != lanes; lane = first_lane(jobs > 1u && lane_index() > lane)) {
    const u32 first_job = gpuprim_shuffle(index, lane);
    const u32 range_jobs = gpuprim_shuffle(jobs, lane);
    const u64 range_first = gpuprim_shuffle(first, lane);
    const u64 range_count = gpuprim_shuffle(count, lane);
    for (u32 job = lane_index(); job < range_jobs; job += lanes) {
      write_job(first_job, job, range_first, range_count, from);
    }
  }
}

// For the whole block: queues the jobs that take a segment, which is in order, to where it belongs.
void deliver(SortSegment segment, u32 from) {
  if (from == place_output && !fills_head()) return;
  queue_jobs(segment.first, thread_index() == 0u ? wanted_of(segment.first, segment.count) : 0ul, from);
}

// A round never starts in the spare.
KeyRange sample_range(u32 from, u64 count) {
  const u32 samples_each = 4u;
  const u64 gap = (count - 1ul) / (digits * samples_each - 1u);
  KeyRange range = no_keys;
  FOR_EACH(k, samples_each) {
    // The last item is among them, as it ends the range of sorted input.
    const u32 number = k * digits + thread_index();
    const u64 index = number == 1u ? count - 1ul : min(sample_at(number, gap), count - 1ul);
    const Key key = key_of(from == place_input ? In_at(index, 0u) : Out_at(index, 0u));
    widen(range, key, key);
  }
  return across_block(range);
}

// Of a sample's range: one that probably holds all the keys.
KeyRange widened(KeyRange range) {
  // Most keys fill an aligned range. Those that straddle a boundary get a margin on both sides instead.
  const u32 aligned_bits = bit_width(range.lowest ^ range.highest);
  if (aligned_bits <= bits_of(range) + 1u) {
    const Key mask = aligned_bits == 0u ? Key(0) : ~Key(0) >> (key_width - aligned_bits);
    return KeyRange(range.lowest & ~mask, range.lowest | mask);
  }
  const Key span = ~Key(0) >> (key_width - bits_of(range) - 1u);
  const Key low = range.lowest - min((span - (range.highest - range.lowest)) / Key(2), range.lowest);
  return KeyRange(low, low + span);
}

// Makes all the items the one segment of the first level, or one job if they are few.
void sort_start() {
  const u64 count = item_count();
  const u32 from = u32(arguments.from);
  if (thread_index() < sort_totals_words) {
    // A barrier does not order a plain store before another thread's atomics.
    atomicStore(U32s(arguments.totals).at[thread_index()], 0u, gl_ScopeDevice, gl_StorageSemanticsNone,
                gl_SemanticsRelaxed);
  }
  memory_barrier();

  if (count <= finish_capacity) {
    queue_jobs(0ul, thread_index() == 0u ? count : 0ul, from);
    return;
  }
  Digits by = top_digits();
  if (arguments.guesses_range != 0ul) {
    const KeyRange range = sample_range(from, count);
    by = digits_of(widened(range));
#ifdef MAKES_QUANTILES
    if (fills_cells(range)) {
      make_quantiles(count);
      by = Digits(Key(0), digit_bits, true);
    }
#endif
#if defined(KERNEL_sort_start) && MAY_START_LOW
    if (by.shift > digit_bits && !fills_head() && is_skewed(count, by)) {
      if (thread_index() == 0u) TOTALS.starts_low = 1u;
      by = Digits(Key(0), 0u, false);
    }
#endif
  }
  queue_segment_together(0u, 0ul, count, chunks_for(count), by, from);
}

// Sums each digit over the chunks, and fills `starts`.
void scan_rows(SortSegment segment) {
  const u32 in_flight = KEEPS_LOOPS != 0 || LANES < 32 ? 4u : 32u;
  const Rows rows = rows_of(segment);
  Offset total = 0u;
  for (u32 first = 0u; first < segment.chunk_count; first += in_flight) {
    // The loads do not depend on a test, so that they are all in flight together.
    u32 counts[in_flight];
    if (rows.narrow) {
      FOR_EACH(k, in_flight) counts[k] = u32(NARROW_COUNTER(rows, min(first + k, segment.chunk_count - 1u)));
    } else {
      FOR_EACH(k, in_flight) counts[k] = u32(WIDE_COUNTER(rows, min(first + k, segment.chunk_count - 1u)));
    }
    FOR_EACH(k, in_flight) {
      if (first + k < segment.chunk_count) {
        store_counter(rows, first + k, total);
        total += counts[k];
      }
    }
  }
  const Offset start = block_exclusive_sum(total);
  store_counter(rows, 0u, start);
  starts[thread_index()] = start;
  if (thread_index() == 0u) starts[digits] = Offset(segment.count);
  barrier();
}

bool stays_alone(u32 digit) { return starts[digit + 1u] - starts[digit] > finish_capacity / 2u; }

// Packs neighbouring small buckets into groups that fill a job. Gives the end of the group that this thread's digit
// leads, or the digit itself if it leads none. A bucket of over half a job stays alone, which cuts the digits into
// stretches that are packed in parallel.
u32 group_buckets() {
  const u32 digit = thread_index();
  const bool opens_stretch = digit == 0u || stays_alone(digit) || stays_alone(digit - 1u);
  leads_group[digit] = opens_stretch;
  barrier();

  u32 end = digit + 1u;
  while (end < digits && !leads_group[end] && starts[end + 1u] - starts[digit] <= finish_capacity) ++end;
  const bool closes_stretch = end == digits || leads_group[end];
  group_ends[digit] = closes_stretch ? 0u : end;
  barrier();

  if (opens_stretch) {
    for (u32 next = group_ends[digit]; next != 0u; next = group_ends[next]) leads_group[next] = true;
  }
  barrier();
  return leads_group[digit] ? end : digit;
}

// Queues what is left to do for the buckets that partitioning a segment, of keys in `range`, into `to` will make.
void queue_buckets(SortSegment segment, KeyRange range, u32 to, u32 next_level) {
  const u32 digit = thread_index();
  const u32 shift = u32(segment.shift);
  if (shift == 0u && !spreads(segment)) {
    // Every bucket holds one key, so the segment is sorted.
    deliver(segment, to);
    return;
  }
  const u64 first = segment.first + starts[digit];
  const u64 count = (starts[group_buckets()] - starts[digit]) * wanted_of(first, 1ul);
  queue_jobs(first, count <= finish_capacity ? count : 0ul, to);
  if (count > finish_capacity) {
    const Key low = Key(segment.low + (u64(digit) << shift));
    Digits by = Digits(low, shift_for(shift, digit_bits), spreads(segment));
    if (spreads(segment) && shift == 0u) by = digits_of(keys_at_quantile(u32(low), range));
    link_chunks(queue_segment(next_level, first, count, chunks_for(count), by, to), 0u, 1u);
  }
}

// From the input, the first move goes where a series of so many more would end in the output.
u32 destination(SortSegment segment, u32 later_moves) {
  if (is_written_anew(segment)) return place_output;
  const u32 from = u32(segment.from);
  if (from != place_input) return from == place_output ? place_spare : place_output;
  return arguments.in_place != 0ul || later_moves % 2u == 1u ? place_spare : place_output;
}

void sort_split() {
  const u32 segments = LEVEL.segments;
  const u32 next_level = u32(arguments.level) + 1u;
  for (u32 index = block_index(); index < segments; index += block_count()) {
    const SortSegment segment = SEGMENT(index);
    const u32 from = u32(segment.from);
    KeyRange range = no_keys;
    for (u32 k = thread_index(); k < segment.chunk_count; k += digits) {
      widen(range, Key(CHUNK(segment.first_chunk + k).lowest), Key(CHUNK(segment.first_chunk + k).highest));
    }
    range = across_block(range);

    KeyRange ends = range;
    if (spreads(segment)) ends = KeyRange(Key(quantile_of(range.lowest)), Key(quantile_of(range.highest)));
    const u64 low_digit = ends.lowest - segment.low >> u32(segment.shift);
    const u64 high_digit = ends.highest - segment.low >> u32(segment.shift);
    const bool guessed_wrong = ends.lowest < segment.low || high_digit >= digits;
    const bool starts_low = MAY_START_LOW != 0 && TOTALS.starts_low != 0u;
    u32 to = place_nowhere;
    if (range.lowest == range.highest) {
      deliver(segment, from);
    } else if (!starts_low && (guessed_wrong || low_digit == high_digit)) {
      queue_segment_together(next_level, segment.first, segment.count, chunks_for(segment.count), digits_of(range),
                             from);
    } else {
      // Counting from there leaves the lowest digit as it is.
      const Digits higher = Digits(range.lowest - range.lowest % digits, u32(segment.shift) + digit_bits, false);
      const u32 higher_bits = shift_for(bit_width(range.highest - higher.low), higher.shift);
      to = destination(segment, ceil_div(starts_low ? higher_bits : u32(segment.shift), digit_bits));
      scan_rows(segment);
      if (!starts_low) {
        queue_buckets(segment, range, to, next_level);
      } else if (higher_bits != 0u) {
        queue_segment_together(next_level, 0ul, segment.count, segment.chunk_count, higher, to);
      } else {
        deliver(segment, to);
      }
    }
    memory_barrier();
    if (thread_index() == 0u) SEGMENT(index).to = u8(to);
  }
}
