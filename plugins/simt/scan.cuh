// Out[i] = the fold of Init and In up to i, in one pass. Items past the end take part, but come last and are dropped.
#pragma once

#include "plugins/simt/fold.cuh"
#include "plugins/simt/tile_prefix.cuh"

namespace gpuprim::simt {

// Scans a warp's items among themselves, and gives their total. The first of an exclusive scan is left undefined.
GPUPRIM_DEVICE Item scan_share(Item (&items)[rows][run], Fold fold) {
  Item carry{};
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    Item(&own)[run] = items[row];
#pragma unroll
    for (u32 k = 1; k < run; ++k) own[k] = fold(own[k - 1], own[k]);
    Item running = device::warp_inclusive_scan(own[run - 1], fold);
    if (row != 0) running = fold(carry, running);

    const Item previous = device::shuffle_up(running, 1);
    const Total earlier{lane_index() == 0 ? carry : previous, row != 0 || lane_index() != 0};
    carry = device::shuffle(running, lanes - 1);
#pragma unroll
    for (u32 k = run; k-- > 0;) {
      own[k] = !exclusive ? earlier.before(own[k], fold) : k == 0 ? earlier.value : earlier.before(own[k - 1], fold);
    }
  }
  return carry;
}

GPUPRIM_DEVICE void apply_prefix(const Total& prefix, Item (&items)[rows][run], Fold fold) {
  if (!Init::present && !prefix.present) return;
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      const bool first = exclusive && row + k == 0 && lane_index() == 0;
      items[row][k] = first ? prefix.value : fold(prefix.value, items[row][k]);
    }
  }
}

GPUPRIM_DEVICE void scan(const ScanArguments& arguments, const Bindings& bound, TilesInOrder<Item>& tiles) {
  const Fold fold{bound};
  const u64 count = item_count(bound);
  // The total is what an exclusive scan gives one place past the last item.
  const u64 out_count = count + arguments.writes_total;

  // Fetching tiles while they are handed out hides memory's latency. With more than a few, it holds up their loads.
  constexpr u32 few_tiles = 64;
  if (arguments.next_tile != 0 && gridDim.x <= few_tiles) prefetch_tile<In>(bound, blockIdx.x, count);

  Item items[rows][run];
  tiles.for_each(
      arguments, out_count, fold,
      [&](u64 tile) {
        load_share<In>(bound, Share::of_tile(tile, count), items);
        if (!has_block_for_each_tile(count)) prefetch_later_tile<In>(bound, tile, count);
        return scan_share(items, fold);
      },
      [&](u64 tile, const Total& prefix) {
        apply_prefix(prefix, items, fold);
        store_share<Out>(bound, Share::of_tile(tile, out_count), items);
      });
}

GPUPRIM_KERNEL(scan, ScanArguments, TilesInOrder<Item>, threads, blocks)

}  // namespace gpuprim::simt
