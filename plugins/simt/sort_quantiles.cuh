// Floats crowd into a few binades, so their top digits separate little. Instead, the first two levels take their digits
// from a key's quantile: an estimate, in 16 bits, of how many keys come before it.
//
// A table cuts all possible keys into equal cells. An entry has the quantile of its cell's first key in the high half,
// and in the low half how many the cell spans. Keys with different top digits never share a quantile, so however poor
// the estimate is, the two levels do at least the work of one.
#pragma once

#include "plugins/simt/sort_items.cuh"

namespace gpuprim::simt {

constexpr bool has_quantiles = quantile_cell_bits != 0;
constexpr u32 quantile_cells = 1U << quantile_cell_bits;

GPUPRIM_DEVICE u32 top_word(Key key) { return static_cast<u32>(key >> (bits_of<Key> - 32)); }
GPUPRIM_DEVICE u32 cell_of(Key key) { return top_word(key) >> (32 - quantile_cell_bits) % 32; }

GPUPRIM_DEVICE u32 quantile_of(const Sorting& sorting, Key key) {
  const u32 entry = global<u32>(sorting.arguments.quantiles)[cell_of(key)];
  return (entry >> 16) + static_cast<u32>(u64{top_word(key) << quantile_cell_bits} * (entry & 0xFFFF) >> 32);
}

// The keys of `within` that have this quantile, of which there must be one.
GPUPRIM_DEVICE KeyRange keys_at_quantile(const Sorting& sorting, u32 quantile, const KeyRange& within) {
  KeyRange range{within.highest, within.lowest};
#pragma unroll 1
  for (u32 bit = within.bits(); bit-- > 0;) {
    const Key step = Key{1} << bit;
    const Key lower = range.lowest - lesser<Key>(step, range.lowest - within.lowest);
    const Key higher = range.highest + lesser<Key>(step, within.highest - range.highest);
    if (quantile_of(sorting, lower) >= quantile) range.lowest = lower;
    if (quantile_of(sorting, higher) <= quantile) range.highest = higher;
  }
  return range;
}

// Whether keys of this range lie in enough cells for the table to tell them apart.
GPUPRIM_DEVICE bool fills_cells(const KeyRange& range) { return cell_of(range.highest - range.lowest) >= 8; }

// Makes the table, with one thread for each digit. It lives in shared memory.
class QuantileSample {
 public:
  GPUPRIM_DEVICE void make_table(const Sorting& sorting, Place from, u64 count) {
    for (u32 k = thread_index(); k < quantile_cells + digits; k += digits) cells_[k] = 0;
    __syncthreads();
    // The estimate must be better where the buckets are many.
    const u32 sample_bits = lesser(greater(bit_width(count), 25U), 29U) - 11;
    count_cells(sorting, from, count, (1U << sample_bits) / lanes);
    __syncthreads();
    make_entries(sample_bits);
    __syncthreads();
    for (u32 k = thread_index(); k < quantile_cells; k += digits) global<u32>(sorting.arguments.quantiles)[k] = cell(k);
  }

 private:
  static constexpr u32 cells_each = has_quantiles ? quantile_cells / digits : 1;

  // A gap after each thread's cells keeps the threads to different banks.
  GPUPRIM_DEVICE u32& cell(u32 number) { return cells_[number + number / cells_each]; }

  // A warp reads a row of neighbouring keys, as memory gives those for the price of one.
  GPUPRIM_DEVICE void count_cells(const Sorting& sorting, Place from, u64 count, u32 rows) {
    constexpr u32 batch = 16;
    const u64 gap = count / rows;
    sorting.reading(from, [&](auto source) {
#pragma unroll 1
      for (u32 first = warp_index() * batch; first < rows; first += digits / lanes * batch) {
        Key keys[batch];
#pragma unroll
        for (u32 k = 0; k < batch; ++k) {
          keys[k] = sorting.key(source.at(sorting.bound, lesser(sample_at(first + k, gap) + lane_index(), count - 1)));
        }
#pragma unroll
        for (u32 k = 0; k < batch; ++k) atomicAdd(&cell(cell_of(keys[k])), 1U);
      }
    });
  }

  // A thread has the cells of one top digit, and leaves one quantile unused after them.
  GPUPRIM_DEVICE void make_entries(u32 sample_bits) {
    const auto quantile_after = [&](u32 keys) {
      return static_cast<u32>(u64{keys} * (0x10000 - digits) >> sample_bits) + thread_index();
    };
    u32* own = &cell(thread_index() * cells_each);
    u32 total = 0;
    for (u32 k = 0; k < cells_each; ++k) total += own[k];
    u32 before = block_exclusive_sum(total, warp_totals_);
    for (u32 k = 0; k < cells_each; ++k) {
      const u32 first = quantile_after(before);
      before += own[k];
      own[k] = first << 16 | (quantile_after(before) - first);
    }
  }

  u32 cells_[quantile_cells + digits];
  u32 warp_totals_[digits / lanes];
};

}  // namespace gpuprim::simt
