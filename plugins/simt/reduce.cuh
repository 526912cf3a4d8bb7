// Out[0] = the fold of Init and In. Each warp folds one stretch of the input, in order; how the input is cut depends
// only on its count, so float results repeat.
#pragma once

#include "plugins/simt/fold.cuh"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

struct ReduceShared {
  Item warp_totals[warps];
};

// The items that each warp folds: whole tiles, for at most `max_blocks` blocks.
GPUPRIM_DEVICE u64 stretch_of(u64 count, u64 max_blocks) {
  return count <= max_blocks * tile_items ? warp_items : ceil_div<u64>(count, max_blocks * tile_items) * warp_items;
}

// A small call feels the time that a division takes.
GPUPRIM_DEVICE u32 partials_of(u64 count, u64 max_blocks) {
  if (count <= max_blocks * tile_items) return ceil_div<u64>(count, tile_items);
  return ceil_div<u64>(count, warps * stretch_of(count, max_blocks));
}

// Adds a warp's share to the total that its first lane holds.
template <bool Full>
GPUPRIM_DEVICE void fold_share(const Share& share, const Item (&items)[rows][run], Total& total, Fold fold) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    const u32 busy_lanes = Full ? lanes : device::count_lanes(device::ballot(share.has(row, 0)));
    if (busy_lanes == 0) break;
    Item own = items[row][0];
#pragma unroll
    for (u32 k = 1; k < run; ++k) {
      if (Full || share.has(row, k)) own = fold(own, items[row][k]);
    }
    total.add(device::warp_reduce_to_first(own, fold, busy_lanes), fold);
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

GPUPRIM_DEVICE void store_result(const Bindings& bound, u64 count, const Item& total) {
  Out::store(bound, 0, count == 0 ? Empty::at(bound, 0) : Fold{bound}.after_init(total));
}

// A launch of one block gives the result itself.
GPUPRIM_DEVICE void reduce(const ReduceArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  const Fold fold{bound};
  const u64 count = item_count(bound);
  const u64 stretch = stretch_of(count, arguments.max_blocks);
  const u64 block_first = u64{blockIdx.x} * warps * stretch;
  if (block_first >= count && gridDim.x > 1) return;

  Total total{};
  const u64 warp_first = block_first + warp_index() * stretch;
  const u64 warp_end = lesser(warp_first + stretch, count);
  // Each way of loading has its own loop, as narrow items stay packed only up to where such paths meet.
  u64 first = warp_first;
  if constexpr (run > 1) first = fold_full_shares<In, true>(bound, first, warp_end, total);
  first = fold_full_shares<In, false>(bound, first, warp_end, total);
  if (first < warp_end) {
    const Share share(first, count);
    Item items[rows][run];
    load_items<In>(bound, share, items);
    fold_share<false>(share, items, total, fold);
  }

  const u32 busy_warps = device::count_lanes(device::ballot(block_first + lane_index() * stretch < count));
  const Item block_total = fold_warps(total.value, busy_warps, fold, shared);
  if (thread_index() != 0) return;
  if (gridDim.x == 1) {
    store_result(bound, count, block_total);
  } else {
    global<Item>(arguments.partials)[blockIdx.x] = block_total;
  }
}

GPUPRIM_DEVICE void reduce_partials(const ReduceArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  constexpr u32 batch = sizeof(Item) <= 16 ? 8 : 1;
  const Fold fold{bound};
  const u64 count = item_count(bound);
  const u32 partials = partials_of(count, arguments.max_blocks);
  const u32 each = greater(ceil_div(partials, threads), 1U);
  const u32 end = lesser((thread_index() + 1) * each, partials);

  Total total{};
  for (u32 first = thread_index() * each; first < end; first += batch) {
#pragma unroll
    for (u32 k = 0; k < batch; ++k) {
      // The load does not depend on the test, so that the whole batch is in flight together.
      const Item partial = global<Item>(arguments.partials)[lesser(first + k, end - 1)];
      if (first + k < end) total.add(partial, fold);
    }
  }

  const u32 busy_lanes = device::count_lanes(device::ballot(total.present));
  const Item warp_total = device::warp_reduce_to_first(total.value, fold, busy_lanes);
  const u32 busy_warps = device::count_lanes(device::ballot(lane_index() * lanes * each < partials));
  const Item result = fold_warps(warp_total, busy_warps, fold, shared);
  if (thread_index() == 0) store_result(bound, count, result);
}

GPUPRIM_KERNEL(reduce, ReduceArguments, ReduceShared, threads, blocks)
GPUPRIM_KERNEL(reduce_partials, ReduceArguments, ReduceShared, threads, 1)

}  // namespace gpuprim::simt
