// Starts a sort: chooses its first digit, perhaps from a sample. A block has one thread for each digit.
#pragma once

#include "plugins/simt/sort_skew.cuh"

namespace gpuprim::simt {

struct StartShared {
  SegmentsShared segments;
  QuantileSample sample;
  SkewSample skew;
  u32 sampled_digits[digits + 1];  // and last, how many samples have their neighbour's digit
};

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
  segment.shift = Digits::at_top(sorting).shift;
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
  Digits by = Digits::at_top(sorting);
  if (arguments.guesses_range) {
    const KeyRange range = sample_range(sorting, from, count, shared.segments);
    by = Digits::of(widened(range));
    if (has_quantiles && fills_cells(range)) {
      shared.sample.make_table(sorting, from, count);
      by = {0, digit_bits, true};
    }
    if (may_start_low && by.shift > digit_bits && !sorting.fills_head() && shared.skew.is_skewed(sorting, count, by)) {
      if (thread_index() == 0) sorting.totals().starts_low = 1;
      by = {};
    }
  }
  queue_segment_together(sorting, sorting.totals().levels[0], 0, count, by, from, shared.segments);
  if (!counts_ahead || arguments.ahead == 0 || count < ahead_length || by.shift < digit_bits) return;
  const bool scattered = is_scattered(sorting, *global<SortSegment>(arguments.next_segments), shared.sampled_digits);
  if (thread_index() == 0) sorting.totals().ahead.is_wanted = scattered;
}

GPUPRIM_KERNEL(sort_start, SortArguments, StartShared, digits, 1)

}  // namespace gpuprim::simt
