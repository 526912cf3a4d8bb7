// In place, tiles overwrite each other's neighbours, so a launch of its own sets those aside first.
#pragma once

#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

template <bool Right>
struct TileEdges {
  // The neighbour that lies outside the tile. Before the first item, the index wraps past any count.
  GPUPRIM_DEVICE static u64 index(u64 tile) { return Right ? (tile + 1) * tile_items : tile * tile_items - 1; }

  GPUPRIM_DEVICE static void save(const Bindings& bound, u64 edges) {
    const u64 count = item_count(bound);
    for (u64 tile = u64{blockIdx.x} * threads + thread_index(); tile * tile_items < count;
         tile += u64{gridDim.x} * threads) {
      if (index(tile) < count) global<In::Item>(edges)[tile] = In::at(bound, index(tile));
    }
  }
};

}  // namespace gpuprim::simt
