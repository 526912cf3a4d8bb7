// Sorts on chip items that are no more than their keys. What is dealt is each key less the lowest.
#pragma once

#include "plugins/simt/chip_bins.cuh"

namespace gpuprim::simt {

class KeySort : JobWork {
 public:
  struct Shared {
    Dealt<Key> dealt;
    union {
      Bins bins;
      RadixRank<finish_threads> ranking;
    };
    BinTotals totals;
    Key warp_ranges[2][finish_warps];
  };

  GPUPRIM_DEVICE KeySort(const JobWork& work, Shared& shared) : JobWork(work), shared_(shared) {}

  GPUPRIM_DEVICE void run() {
    Key* entries = shared_.dealt.entries();
    Item items[finish_items];
    load(items);
    shared_.bins.clear();
    Key keys[finish_items];
    const KeyRange range = find_keys(items, keys, shared_.warp_ranges);
    const u32 bits = range.bits();
    const bool holds_items = may_be_distinct && __syncthreads_or(sorting.has_distinct(items));

#pragma unroll
    for (Key& key : keys) key -= range.lowest;
    Order order{};
    if (holds_items || bits == 0) {
#pragma unroll
      for (u32 k = 0; k < finish_items; ++k) entries[slot(k)] = holds_items ? entry_of(items[k]) : keys[k];
    } else {
      order = deal(keys, bits);
    }
    __syncthreads();
    if (order.rounds != 0) {
      shared_.dealt.order_within_bins(job.count, order.rounds);
      warp_sync();
    } else {
      order_by_radix(entries, job.count, order.low_bits, bits, shared_.ranking, [&](Key entry) {
        return holds_items ? static_cast<Key>(sorting.key(item_in(entry)) - range.lowest) : entry;
      });
    }
    store<lanes>(first_of_warp() + lane_index(), [&](u32 place) {
      return holds_items ? item_in(entries[place]) : sorting.item_of(entries[place] + range.lowest);
    });
  }

 private:
  // What dealing has achieved: bins that so many rounds will order, or else the order of so many low bits.
  struct Order {
    u32 rounds;
    u32 low_bits;
  };

  // Where equal keys must keep their order, an entry has the bits of its item instead.
  GPUPRIM_DEVICE static Key entry_of(const Item& item) {
    Key entry = 0;
    memcpy(&entry, &item, lesser(sizeof entry, sizeof item));
    return entry;
  }
  GPUPRIM_DEVICE static Item item_in(Key entry) {
    Item item{};
    memcpy(&item, &entry, lesser(sizeof entry, sizeof item));
    return item;
  }

  GPUPRIM_DEVICE u32& counter_of(bool is_present, Key key, u32 shift) const {
    return shared_.bins[is_present ? static_cast<u32>(key >> shift) % bins : Bins::spare()];
  }

  // Gives the largest count.
  GPUPRIM_DEVICE u32 count_bins(const Key (&keys)[finish_items], u32 shift) {
    const Present has = present();
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) atomicAdd(&counter_of(has(k), keys[k], shift), 1U);
    return shared_.bins.scan(job.count, shared_.totals);
  }

  // By their top bits. If those crowd, by their low bits, as a first radix pass.
  GPUPRIM_DEVICE Order deal(const Key (&keys)[finish_items], u32 bits) {
    u32 shift = shift_for(bits, finish_bin_bits);
    const u32 fullest = count_bins(keys, shift);
    if (shift != 0 && fullest > halo + 1) {
      shift = 0;
      shared_.bins.clear();
      __syncthreads();
      count_bins(keys, shift);
    }
    const Present has = present();
    u32 places[finish_items];
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) places[k] = atomicAdd(&counter_of(has(k), keys[k], shift), 1U);
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) shared_.dealt.entries()[places[k]] = has(k) ? keys[k] : ~Key{0};
    shared_.dealt.pad();
    return {shift != 0 ? fullest : 0, finish_bin_bits};
  }

  Shared& shared_;
};

}  // namespace gpuprim::simt
