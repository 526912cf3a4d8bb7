// Out[i] = Combine(In(i), In(i - 1)), or with `right`, In(i + 1); Edge(In(i)) where there is no such neighbour.
#pragma once

#include "plugins/simt/tile_edges.cuh"

namespace gpuprim::simt {

using Item = In::Item;

// The item of a run whose neighbour lies outside it, and the step to a neighbour.
constexpr u32 outer = right ? run - 1 : 0;
constexpr u64 step = right ? 1 : ~0ULL;

GPUPRIM_DEVICE void save_edges(const AdjacentArguments& arguments, const Bindings& bound, NoShared&) {
  TileEdges<right>::save(bound, arguments.edges);
}

GPUPRIM_DEVICE void adjacent_difference(const AdjacentArguments& arguments, const Bindings& bound, NoShared&) {
  const u64 count = item_count(bound);
  const bool in_place = arguments.edges != 0;
  for_each_tile(count, [&](u64 tile, const Share& share) {
    Item items[rows][run];
    Item outside[rows] = {};
    load_share<In>(bound, share, items);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
      const u64 neighbour = share.index(row, outer) + step;
      const bool saved = in_place && row == (right ? rows - 1 : 0) && neighbour == TileEdges<right>::index(tile);
      if (neighbour < count) outside[row] = saved ? global<Item>(arguments.edges)[tile] : In::at(bound, neighbour);
    }
    if (in_place) __syncthreads();

    Combine::Item results[rows][run];
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        const Item& item = items[row][k];
        const bool alone = right ? share.index(row, k) + 1 == count : row + k == 0 && share.first == 0;
        results[row][k] = alone ? Edge::apply(bound, item, item)
                                : Combine::apply(bound, item, k == outer ? outside[row] : items[row][(k + step) % run]);
      }
    }
    store_share<Out>(bound, share, results);
  });
}

GPUPRIM_KERNEL(save_edges, AdjacentArguments, NoShared, threads, 1)
GPUPRIM_KERNEL(adjacent_difference, AdjacentArguments, NoShared, threads, blocks)

}  // namespace gpuprim::simt
