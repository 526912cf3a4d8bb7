// Counts[b] = how many items of In have Bin b. A block counts in shared memory, and adds to Counts when it ends.
//
// Its counters stand for bins, or with `by_value` for the values of a byte, whose bins are then found once. With
// `cached` there are too many bins: those that come first claim a counter, and the others are added to Counts at once.
#pragma once

#include "plugins/simt/histogram_arguments.h"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

constexpr u32 byte_values = 256;
constexpr u32 cache_slots = counters / 2;

// The copies of a counter lie side by side. In a cache, the second half holds 1 + the bin that has claimed each.
struct HistogramShared {
  u32 words[counters + spare_counters];
};

GPUPRIM_DEVICE u32 bin_of(const Bindings& bound, const In::Item& item) { return Bin::apply(bound, item, item).f0; }

// Keys are what counters stand for.
class Counters {
 public:
  GPUPRIM_DEVICE Counters(const HistogramArguments& arguments, const Bindings& bound, HistogramShared& shared)
      : bound_(bound),
        words_(shared.words),
        bins_(static_cast<u32>(arguments.bins)),
        keys_(by_value ? byte_values : bins_),
        copies_(by_value ? counters / byte_values : static_cast<u32>(arguments.copies)) {}

  // The key of items that are not counted. Its counter is never read, and saves a branch.
  GPUPRIM_DEVICE u32 spare() const { return keys_; }

  GPUPRIM_DEVICE void clear() const {
    for (u32 word = thread_index(); word < (cached ? counters : keys_ * copies_); word += threads) words_[word] = 0;
  }

  GPUPRIM_DEVICE void add(u32 key, u32 amount) const {
    if constexpr (cached) {
      add_by_cache(key, amount);
    } else {
      atomicAdd(&words_[key * copies_ + (thread_index() & (copies_ - 1))], amount);
    }
  }

  GPUPRIM_DEVICE void flush() const {
    for (u32 slot = thread_index(); slot < (cached ? cache_slots : keys_); slot += threads) {
      u32 total = 0;
      for (u32 k = 0; k < copies_; ++k) total += words_[slot * copies_ + ((slot + k) & (copies_ - 1))];
      if (total == 0) continue;
      u32 bin = slot;
      if constexpr (cached) bin = words_[cache_slots + slot] - 1;
      if constexpr (by_value) bin = bin_of(bound_, {node::from_bits<decltype(In::Item::f0)>(slot)});
      if (bin < bins_) add_to_counts(bin, total);
    }
  }

 private:
  GPUPRIM_DEVICE void add_to_counts(u32 bin, u32 amount) const {
    atomicAdd(Counts::pointer<0>(bound_, bin), Bits<decltype(Counts::Item::f0)>{amount});
  }

  GPUPRIM_DEVICE void add_by_cache(u32 bin, u32 amount) const {
    const u32 slot = bin * 0x9E3779B1U / (~0U / cache_slots + 1);
    u32 claim = words_[cache_slots + slot];
    if (claim == 0) claim = atomicCAS(&words_[cache_slots + slot], 0U, bin + 1);
    if (claim == 0 || claim == bin + 1) {
      atomicAdd(&words_[slot], amount);
    } else {
      add_to_counts(bin, amount);
    }
  }

  const Bindings& bound_;
  u32* words_;
  u32 bins_;
  u32 keys_;
  u32 copies_;
};

// Each lane has its own copies, so nothing can be crowded.
template <bool Full>
GPUPRIM_DEVICE void count_values(const Share& share, const In::Item (&items)[rows][run], const Counters& block) {
#pragma unroll
  for (u32 k = 0; k < rows * run; ++k) {
    if (Full || share.has(k / run, k % run))
      block.add(bit_cast<Bits<decltype(In::Item::f0)>>(items[k / run][k % run].f0), 1);
  }
}

// A bin that holds many items would make lanes wait for each other, so it is counted apart.
GPUPRIM_DEVICE void count_crowded(const u32 (&bins)[rows * run], u32 crowded, const Counters& block) {
  u32 in_crowded = 0;
#pragma unroll
  for (const u32 bin : bins) {
    in_crowded += bin == crowded ? 1 : 0;
    if (bin != crowded && bin != block.spare()) block.add(bin, 1);
  }
  in_crowded = warp_sum(in_crowded);
  if (lane_index() == 0 && crowded != block.spare()) block.add(crowded, in_crowded);
}

GPUPRIM_DEVICE void count_bins(const Bindings& bound, const Share& share, const In::Item (&items)[rows][run],
                               const Counters& block) {
  u32 bins[rows * run];
#pragma unroll
  for (u32 k = 0; k < rows * run; ++k) bins[k] = lesser(bin_of(bound, items[k / run][k % run]), block.spare());
  if (!share.full) {
#pragma unroll
    for (u32 k = 0; k < rows * run; ++k) bins[k] = share.has(k / run, k % run) ? bins[k] : block.spare();
  }

  const u32 first = device::shuffle(bins[0], 0);
  if (cached || device::count_lanes(device::ballot(bins[0] == first)) > lanes / 4) {
    return count_crowded(bins, first, block);
  }
#pragma unroll
  for (const u32 bin : bins) block.add(bin, 1);
}

GPUPRIM_DEVICE void histogram(const HistogramArguments& arguments, const Bindings& bound, HistogramShared& shared) {
  const u64 count = item_count(bound);
  if (u64{blockIdx.x} * tile_items >= count) return;
  const Counters block(arguments, bound, shared);
  block.clear();
  __syncthreads();
  for_each_tile(count, [&](u64 tile, const Share& share) {
    // Keeps memory busy while the warp counts.
    const u64 next = tile + gridDim.x;
    if (lane_index() == 0 && (next + 1) * tile_items <= count) {
      In::prefetch(bound, next * tile_items + warp_index() * warp_items, warp_items);
    }
    In::Item items[rows][run];
    load_share<In>(bound, share, items);
    if constexpr (!by_value) {
      count_bins(bound, share, items, block);
    } else if (share.full) {
      count_values<true>(share, items, block);
    } else {
      count_values<false>(share, items, block);
    }
  });
  __syncthreads();
  block.flush();
}

GPUPRIM_DEVICE void clear_counts(const HistogramArguments& arguments, const Bindings& bound, NoShared&) {
  for (u64 bin = u64{blockIdx.x} * threads + thread_index(); bin < arguments.bins; bin += u64{gridDim.x} * threads) {
    Counts::store(bound, bin, {});
  }
}

GPUPRIM_KERNEL(histogram, HistogramArguments, HistogramShared, threads, blocks)
GPUPRIM_KERNEL(clear_counts, HistogramArguments, NoShared, threads, 1)

}  // namespace gpuprim::simt
