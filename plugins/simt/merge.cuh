// Out = the stable merge of In and Second.
#pragma once

#include "plugins/simt/merge_inputs.cuh"

namespace gpuprim::simt {

GPUPRIM_DEVICE void cut_tiles(const MergeArguments& arguments, const Bindings& bound, NoShared&) {
  const Inputs inputs(arguments, bound);
  find_windows(
      arguments, inputs.count, tile_items, [&](u64) { return inputs.runs(); },
      [&](const Runs& runs, Offset rank) { return find_cut(inputs, runs, rank); });
}

GPUPRIM_DEVICE void merge_tiles(const MergeArguments& arguments, const Bindings& bound, MergeShared& shared) {
  const Inputs inputs(arguments, bound);
  if (blockIdx.x == 0 && thread_index() == 0) check_room(arguments, bound, inputs.count);
  for (u64 tile = blockIdx.x; tile * tile_items < inputs.count; tile += gridDim.x) {
    const Window window = inputs.window(arguments, tile);
    load_tile(inputs, window, shared);
    merge_pairs(Order{bound}, {0, window.end(0), window.count()}, thread_index(), shared);
    store_results(bound, tile * tile_items, window.count(), shared);
  }
}

GPUPRIM_KERNEL(cut_tiles, MergeArguments, NoShared, cut_threads, 1)
GPUPRIM_KERNEL(merge_tiles, MergeArguments, MergeShared, threads, blocks)

}  // namespace gpuprim::simt
