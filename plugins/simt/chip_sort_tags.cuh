// Sorts items on chip, stably. They stay where they were loaded. What is dealt is a tag for each: the top bits of its
// key within the job's keys, then its index.
#pragma once

#include "plugins/simt/chip_bins.cuh"

namespace gpuprim::simt {

// The top bit of a tag marks a slot past the end.
constexpr u32 tag_key_bits = 31 - finish_index_bits;
constexpr u32 tag_index_mask = (1U << finish_index_bits) - 1;
constexpr u32 tag_bin_shift = 31 - finish_bin_bits;

class TagSort : JobWork {
 public:
  struct Shared {
    Item items[finish_capacity];
    union {
      Bins bins;
      struct {
        Dealt<u32> dealt;
        u8 run_lengths[finish_slots / 2];
      } tagged;
      struct {
        RadixRank<finish_threads> ranking;
        u16 order[finish_slots];
      } radix;
    };
    BinTotals totals;
    Key warp_ranges[2][finish_warps];
  };

  GPUPRIM_DEVICE TagSort(const JobWork& work, Shared& shared) : JobWork(work), shared_(shared) {}

  GPUPRIM_DEVICE void run() {
    Item items[finish_items];
    load(items);
    const Present has = present();
    shared_.bins.clear();
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      if (finish_capacity == finish_slots || has(k)) shared_.items[slot(k)] = items[k];
    }
    Key keys[finish_items];
    const KeyRange range = find_keys(items, keys, shared_.warp_ranges);
    if (range.bits() != 0 && order_tags(keys, range)) {
      store_in_order([&](u32 place) { return shared_.tagged.dealt.entries()[place] & tag_index_mask; });
    } else {
      order_indices(range);
      store_in_order([&](u32 place) { return shared_.radix.order[place]; });
    }
    __syncthreads();
  }

 private:
  GPUPRIM_DEVICE Key key_of(u32 index) const { return sorting.key(shared_.items[index]); }

  // It declines keys that crowd into a bin.
  GPUPRIM_DEVICE bool order_tags(const Key (&keys)[finish_items], const KeyRange& range) {
    const u32 bits = range.bits();
    const Present has = present();
    u32 tags[finish_items];
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      const Key at_top = static_cast<Key>(keys[k] - range.lowest) << (bits_of<Key> - bits);
      const u32 tag = has(k) ? static_cast<u32>(at_top >> (bits_of<Key> - 31)) : Bins::spare() << tag_bin_shift;
      tags[k] = tag & ~tag_index_mask;
      atomicAdd(&shared_.bins[tag >> tag_bin_shift], 1U);
    }
    const u32 fullest = shared_.bins.scan(job.count, shared_.totals);
    if (fullest > halo + 1) return false;

    // For now each holds its place instead of its index.
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) tags[k] += atomicAdd(&shared_.bins[tags[k] >> tag_bin_shift], 1U);
    __syncthreads();
    Dealt<u32>& dealt = shared_.tagged.dealt;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k)
      dealt.entries()[tags[k] & tag_index_mask] = (tags[k] & ~tag_index_mask) + slot(k);
    dealt.pad();
    __syncthreads();
    dealt.order_within_bins(job.count, fullest);
    __syncthreads();
    if (bits > tag_key_bits) order_equal_tags();
    return true;
  }

  // Tags hold only the top bits of wide keys. The rare runs that agree in those are ordered by their whole keys.
  GPUPRIM_DEVICE void order_equal_tags() {
    u32* tags = shared_.tagged.dealt.entries();
    auto agree = [](u32 a, u32 b) { return (a ^ b) <= tag_index_mask; };
    u32 followed = 0;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      if (slot(k) + 1 < job.count && agree(tags[slot(k)], tags[slot(k) + 1])) followed |= 1U << k;
    }
    // A run belongs to the thread of its first tag. Its end is marked before any tag moves.
    u32 leads = 0;
    for (; followed != 0; followed &= followed - 1) {
      const u32 k = node::ctz(followed);
      const u32 first = slot(k);
      if (first != 0 && agree(tags[first - 1], tags[first])) continue;
      u32 end = first + 2;
      while (end < job.count && agree(tags[first], tags[end])) ++end;
      shared_.tagged.run_lengths[first / 2] = end - first;
      leads |= 1U << k;
    }
    __syncthreads();
    for (; leads != 0; leads &= leads - 1) {
      const u32 first = slot(node::ctz(leads));
      insertion_sort(tags + first, shared_.tagged.run_lengths[first / 2]);
    }
    __syncthreads();
  }

  GPUPRIM_DEVICE void insertion_sort(u32* tags, u32 count) const {
#pragma unroll 1
    for (u32 next = 1; next < count; ++next) {
      const u32 tag = tags[next];
      const Key key = key_of(tag & tag_index_mask);
      u32 place = next;
#pragma unroll 1
      for (; place > 0 && key < key_of(tags[place - 1] & tag_index_mask); --place) tags[place] = tags[place - 1];
      tags[place] = tag;
    }
  }

  GPUPRIM_DEVICE void order_indices(const KeyRange& range) {
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) shared_.radix.order[slot(k)] = slot(k);
    __syncthreads();
    order_by_radix(shared_.radix.order, job.count, 0, range.bits(), shared_.radix.ranking,
                   [&](u32 index) { return static_cast<Key>(key_of(index) - range.lowest); });
  }

  // `index_at` tells which item belongs at a place.
  template <class IndexAt>
  GPUPRIM_DEVICE void store_in_order(IndexAt index_at) const {
    store<finish_threads>(thread_index(), [&](u32 place) { return shared_.items[index_at(place)]; });
  }

  Shared& shared_;
};

}  // namespace gpuprim::simt
