// Out[0] = the fold of Init and In. How the input is cut depends only on its count, so float results repeat.
#pragma once

#include "plugins/simt/block_fold.cuh"

namespace gpuprim::simt {

// The items that each warp folds: whole tiles, for at most `max_blocks` blocks.
GPUPRIM_DEVICE u64 stretch_of(u64 count, u64 max_blocks) {
  return count <= max_blocks * tile_items ? warp_items : ceil_div<u64>(count, max_blocks * tile_items) * warp_items;
}

// A small call feels the time that a division takes.
GPUPRIM_DEVICE u32 partials_of(u64 count, u64 max_blocks) {
  if (count <= max_blocks * tile_items) return ceil_div<u64>(count, tile_items);
  return ceil_div<u64>(count, warps * stretch_of(count, max_blocks));
}

GPUPRIM_DEVICE void store_result(const Bindings& bound, u64 count, const Item& total) {
  Out::store(bound, 0, count == 0 ? Empty::at(bound, 0) : Fold{bound}.after_init(total));
}

// A launch of one block gives the result itself.
GPUPRIM_DEVICE void reduce(const ReduceArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  const u64 count = item_count(bound);
  const u64 stretch = stretch_of(count, arguments.max_blocks);
  const u64 block_first = u64{blockIdx.x} * warps * stretch;
  if (block_first >= count && gridDim.x > 1) return;

  const Item block_total = fold_items(bound, block_first, count, stretch, shared);
  if (thread_index() != 0) return;
  if (gridDim.x == 1) {
    store_result(bound, count, block_total);
  } else {
    global<Item>(arguments.partials)[blockIdx.x] = block_total;
  }
}

GPUPRIM_DEVICE void reduce_partials(const ReduceArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  const u64 count = item_count(bound);
  const u32 partials = partials_of(count, arguments.max_blocks);
  const Item result = fold_partials(global<Item>(arguments.partials), partials, Fold{bound}, shared);
  if (thread_index() == 0) store_result(bound, count, result);
}

GPUPRIM_KERNEL(reduce, ReduceArguments, ReduceShared, threads, blocks)
GPUPRIM_KERNEL(reduce_partials, ReduceArguments, ReduceShared, threads, 1)

#ifdef GPUPRIM_CLUSTER_KERNEL
// The work of both launches, for the few blocks that can wait for each other.
GPUPRIM_DEVICE void reduce_together(const ReduceArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  reduce(arguments, bound, shared);
  cluster_sync();
  if (blockIdx.x == 0) reduce_partials(arguments, bound, shared);
}

GPUPRIM_CLUSTER_KERNEL(reduce_together, ReduceArguments, ReduceShared, threads)
#endif

}  // namespace gpuprim::simt
