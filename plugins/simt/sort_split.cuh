// Turns a segment's counts into offsets, smaller segments and jobs. A block has one thread for each digit.
#pragma once

#include "plugins/simt/sort_segments.cuh"

namespace gpuprim::simt {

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
  const bool cuts_ahead = is_counted_ahead(sorting);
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

// From the input, the first move goes where a series of so many more would end in the output.
GPUPRIM_DEVICE Place destination(const Sorting& sorting, const SortSegment& segment, u32 later_moves) {
  if (is_written_anew(segment)) return Place::output;
  const auto from = static_cast<Place>(segment.from);
  if (from != Place::input) return from == Place::output ? Place::spare : Place::output;
  return sorting.arguments.in_place || later_moves % 2 == 1 ? Place::spare : Place::output;
}

// The block must pass a barrier before it uses `shared` again.
GPUPRIM_DEVICE void split_segment(const Sorting& sorting, u32 index, SegmentsShared& shared) {
  SortLevel& next_level = sorting.totals().levels[sorting.arguments.level + 1];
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
  const bool starts_low = may_start_low && sorting.totals().starts_low;
  Place to = Place::nowhere;
  if (range.lowest == range.highest) {
    deliver(sorting, segment, from);
  } else if (!starts_low && !is_known_to_part && (guessed_wrong || low_digit == high_digit)) {
    queue_segment_together(sorting, next_level, segment.first, segment.count, Digits::of(range), from, shared);
  } else {
    // Counting from there leaves the lowest digit as it is.
    const Digits higher{static_cast<Key>(range.lowest - range.lowest % digits), segment.shift + digit_bits};
    const u32 later_bits =
        starts_low ? shift_for(KeyRange{higher.low, range.highest}.bits(), higher.shift) : segment.shift;
    to = destination(sorting, segment, ceil_div(later_bits, digit_bits));
    scan_rows(sorting, segment, shared);
    if (!starts_low) {
      queue_buckets(sorting, segment, range, to, next_level, shared);
    } else if (later_bits != 0) {
      queue_segment_together(sorting, next_level, 0, segment.count, higher, to, shared, segment.chunk_count);
    } else {
      deliver(sorting, segment, to);
    }
  }
  if (thread_index() == 0) sorting.segment(index).to = static_cast<u8>(to);
}

}  // namespace gpuprim::simt
