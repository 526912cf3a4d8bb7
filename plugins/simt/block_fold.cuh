// A block folds a range of In, or the totals of other blocks. Each warp folds one stretch, in order.
#pragma once

#include "plugins/simt/fold.cuh"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

struct ReduceShared {
  Item warp_totals[warps];
};

// An operator that only chooses, as argmax does, leaves the total as it is in most rows. Every lane then holds that.
template <class Test = Beats>
GPUPRIM_DEVICE bool may_change(const Bindings& bound, const Total& total, const Item (&items)[run]) {
  if constexpr (Test::present) {
    bool changes = !total.present;
#pragma unroll
    for (u32 k = 0; k < run; ++k) changes |= Test::apply(bound, total.value, items[k]).f0;
    return device::ballot(changes) != 0;
  }
  return true;
}

// Adds a warp's share to the total that its first lane holds.
template <bool Full>
GPUPRIM_DEVICE void fold_share(const Share& share, const Item (&items)[rows][run], Total& total, Fold fold) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    const u32 busy_lanes = Full ? lanes : device::count_lanes(device::ballot(share.has(row, 0)));
    if (busy_lanes == 0) break;
    if (Full && !may_change(fold.bound, total, items[row])) continue;
    Item own = items[row][0];
#pragma unroll
    for (u32 k = 1; k < run; ++k) {
      if (Full || share.has(row, k)) own = fold(own, items[row][k]);
    }
    own = device::warp_reduce_to_first(own, fold, busy_lanes);
    total.add(Beats::present ? device::shuffle(own, 0) : own, fold);
  }
}

// From `first` on, a run or an item at a time. Gives where it stopped.
template <class Source, bool AsRuns>
GPUPRIM_DEVICE u64 fold_full_shares(const Bindings& bound, u64 first, u64 end, Total& total) {
  if constexpr (AsRuns) {
    if (!Source::template holds_runs<run>(bound)) return first;
  }
#pragma unroll 1
  for (; first + warp_items <= end; first += warp_items) {
    const Share share(first, end);
    Item items[rows][run];
    if constexpr (AsRuns) {
      load_runs<Source>(bound, share, items);
    } else {
      load_items<Source, true>(bound, share, items);
    }
    fold_share<true>(share, items, total, Fold{bound});
  }
  return first;
}

// For the first thread: the fold of what the first lanes of the first `busy_warps` warps hold.
GPUPRIM_DEVICE Item fold_warps(Item own, u32 busy_warps, Fold fold, ReduceShared& shared) {
  if (lane_index() == 0) shared.warp_totals[warp_index()] = own;
  __syncthreads();
  if (warp_index() != 0) return own;
  return device::warp_reduce_to_first<warps>(shared.warp_totals[lane_index() % warps], fold, busy_warps);
}

// For the first thread: the fold of the items from `block_first`, where a run starts, up to `end`. Each warp takes
// `stretch` of them. The block must pass a barrier before it uses `shared` again.
GPUPRIM_DEVICE Item fold_items(const Bindings& bound, u64 block_first, u64 end, u64 stretch, ReduceShared& shared) {
  const Fold fold{bound};
  Total total{};
  const u64 warp_first = block_first + warp_index() * stretch;
  const u64 warp_end = lesser(warp_first + stretch, end);
  // Each way of loading has its own loop, as narrow items stay packed only up to where such paths meet.
  u64 first = warp_first;
  if constexpr (run > 1) first = fold_full_shares<In, true>(bound, first, warp_end, total);
  first = fold_full_shares<In, false>(bound, first, warp_end, total);
  if (first < warp_end) {
    const Share share(first, end);
    Item items[rows][run];
    load_items<In>(bound, share, items);
    fold_share<false>(share, items, total, fold);
  }

  const u32 busy_warps = device::count_lanes(device::ballot(block_first + lane_index() * stretch < end));
  return fold_warps(total.value, busy_warps, fold, shared);
}

// The same for so many totals.
GPUPRIM_DEVICE Item fold_partials(const Item* totals, u32 partials, Fold fold, ReduceShared& shared) {
  constexpr u32 batch = sizeof(Item) <= 16 ? 8 : 1;
  const u32 each = greater(ceil_div(partials, threads), 1U);
  const u32 end = lesser((thread_index() + 1) * each, partials);

  Total total{};
  for (u32 first = thread_index() * each; first < end; first += batch) {
#pragma unroll
    for (u32 k = 0; k < batch; ++k) {
      // The load does not depend on the test, so that the whole batch is in flight together.
      const Item partial = totals[lesser(first + k, end - 1)];
      if (first + k < end) total.add(partial, fold);
    }
  }

  const u32 busy_lanes = device::count_lanes(device::ballot(total.present));
  const Item warp_total = device::warp_reduce_to_first(total.value, fold, busy_lanes);
  const u32 busy_warps = device::count_lanes(device::ballot(lane_index() * lanes * each < partials));
  return fold_warps(warp_total, busy_warps, fold, shared);
}

}  // namespace gpuprim::simt
