// The tile of the streaming kernels. A thread holds `rows` runs of `run` items. The runs of a warp's lanes lie side by
// side, its rows one after another, and so do the warps of a block. The layout is the same at any alignment.
#pragma once

#include "plugins/simt/block.cuh"

namespace gpuprim::simt {

constexpr u32 warps = threads / lanes;
constexpr u32 row_items = lanes * run;
constexpr u32 warp_items = rows * row_items;
constexpr u32 tile_items = warps * warp_items;

// The part of a tile that one thread holds.
struct Share {
  u64 first;  // its first item
  i32 left;   // how many of the warp's items there are from that one on; negative past the end
  bool full;  // the warp has all its items

  // For the warp whose items start at `warp_first`, of `count` in all.
  GPUPRIM_DEVICE Share(u64 warp_first, u64 count) {
    const u32 present = warp_first < count ? static_cast<u32>(lesser<u64>(count - warp_first, warp_items)) : 0;
    first = warp_first + lane_index() * run;
    left = static_cast<i32>(present - lane_index() * run);
    full = present == warp_items;
  }

  GPUPRIM_DEVICE static Share of_tile(u64 tile, u64 count) {
    return {tile * tile_items + warp_index() * warp_items, count};
  }

  GPUPRIM_DEVICE u64 index(u32 row, u32 k) const { return first + row * row_items + k; }
  GPUPRIM_DEVICE bool has(u32 row, u32 k) const { return static_cast<i32>(row * row_items + k) < left; }
};

// For a full share of a source that holds runs.
template <class Source, class Item>
GPUPRIM_DEVICE void load_runs(const Bindings& bound, const Share& share, Item (&items)[rows][run]) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) Source::load_run(bound, share.index(row, 0), items[row]);
}

// Items past the end are zero.
template <class Source, bool Full = false, class Item>
GPUPRIM_DEVICE void load_items(const Bindings& bound, const Share& share, Item (&items)[rows][run]) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      items[row][k] = Full || share.has(row, k) ? Source::at(bound, share.index(row, k)) : Item{};
    }
  }
}

template <class Source, class Item>
GPUPRIM_DEVICE void load_share(const Bindings& bound, const Share& share, Item (&items)[rows][run]) {
  if constexpr (run > 1) {
    if (share.full && Source::template holds_runs<run>(bound)) return load_runs<Source>(bound, share, items);
  }
  load_items<Source>(bound, share, items);
}

// The whole warp stores its full shares.
template <class Sink, class Item>
GPUPRIM_DEVICE void store_full_share(const Bindings& bound, const Share& share, const Item (&items)[rows][run]) {
  if (Sink::template holds_runs<run>(bound)) {
#pragma unroll
    for (u32 row = 0; row < rows; ++row) Sink::template store_run<true>(bound, share.index(row, 0), items[row]);
  } else {
#pragma unroll
    for (u32 row = 0; row < rows; ++row) Sink::template store_run<false>(bound, share.index(row, 0), items[row]);
  }
}

template <class Sink, class Item>
GPUPRIM_DEVICE void store_share(const Bindings& bound, const Share& share, const Item (&items)[rows][run]) {
  if constexpr (run > 1) {
    if (share.full) return store_full_share<Sink>(bound, share, items);
  }
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      if (share.has(row, k)) Sink::store(bound, share.index(row, k), items[row][k]);
    }
  }
}

// Gives the tiles to the blocks in turn.
template <class Body>
GPUPRIM_DEVICE void for_each_tile(u64 count, Body body) {
  for (u64 tile = blockIdx.x; tile * tile_items < count; tile += gridDim.x) body(tile, Share::of_tile(tile, count));
}

}  // namespace gpuprim::simt
