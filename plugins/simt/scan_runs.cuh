// A scan that starts again at each item for which Heads is true. A tile waits for earlier ones only back to a head.
#pragma once

#include "plugins/simt/head_scan.cuh"
#include "plugins/simt/tile_prefix.cuh"

namespace gpuprim::simt {

struct JoinTails {
  Fold fold;

  GPUPRIM_DEVICE Tail<Item> operator()(const Tail<Item>& a, const Tail<Item>& b) const {
    return {b.has_head ? b.value : fold(a.value, b.value), a.has_head | b.has_head};
  }
  GPUPRIM_DEVICE Partial<Tail<Item>> start() const { return {{fold.start().value, 0}, Init::present}; }
};

// Of the warp's first head; `warp_items` if it has none.
GPUPRIM_DEVICE u32 first_place(u32 heads) {
  const u32 first = node::ctz(heads);
  return warp_min(heads != 0 ? place_of(first / run, first % run) : warp_items);
}

// To the warp's results before `end`.
GPUPRIM_DEVICE void apply_prefix(const Item& prefix, u32 end, Item (&items)[rows][run], Fold fold) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    if (row * row_items >= end) continue;
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      if (place_of(row, k) < end) items[row][k] = fold(prefix, items[row][k]);
    }
  }
  if (exclusive && lane_index() == 0) items[0][0] = prefix;
}

GPUPRIM_DEVICE void scan_runs(const ScanArguments& arguments, const Bindings& bound, TilesInOrder<Tail<Item>>& tiles) {
  const Fold fold{bound};
  const u64 count = item_count(bound);
  const u64 out_count = count + arguments.writes_total;

  Item items[rows][run];
  u32 first_head = 0;
  tiles.for_each(
      arguments, out_count, JoinTails{fold},
      [&](u64 tile) {
        const Share share = Share::of_tile(tile, count);
        load_share<In>(bound, share, items);
        const u32 heads = load_marks<Heads>(bound, share);
        // The two sources have the same columns.
        prefetch_later_tile<In>(bound, tile, count);
        first_head = first_place(heads);
        Total tail{};
        scan_from_heads<exclusive != 0>(items, heads, tail, fold);
        return Tail<Item>{tail.value, first_head != warp_items};
      },
      [&](u64 tile, const Partial<Tail<Item>>& prefix) {
        if (prefix.present) apply_prefix(prefix.value.value, first_head + exclusive, items, fold);
        store_share<Out>(bound, Share::of_tile(tile, out_count), items);
      });
}

GPUPRIM_KERNEL(scan_runs, ScanArguments, TilesInOrder<Tail<Item>>, threads, blocks)

}  // namespace gpuprim::simt
