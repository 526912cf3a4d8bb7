// A scan of each segment. A first launch folds the tails of the stretches, which costs little unless segments are long.
#pragma once

#include "plugins/simt/stretch_fold.cuh"

namespace gpuprim::simt {

GPUPRIM_DEVICE void fold_stretch_tails(const WalkArguments& arguments, const Bindings& bound, FoldShared& shared) {
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  if (stretch.to.splits_segment()) fold_stretch(arguments, segments, stretch.tail(), shared, [](u64, const Total&) {});
}

GPUPRIM_DEVICE void segment_scan(const WalkArguments& arguments, const Bindings& bound, WalksShared& shared) {
  const Fold fold{bound};
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  if (stretch.is_empty()) return;
  Total carry = stretch.from.splits_segment() ? fold_tails(arguments, stretch.first_stretch, fold) : Total{};

  Walk walk(segments, stretch, arguments.status, shared.walks[warp_index()]);
  walk.for_each_window([&] {
    Item items[rows][run];
    walk.load<In>(items);
    scan_from_heads<exclusive != 0>(items, walk.heads(), carry, fold);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        const bool is_first = exclusive && is_marked(walk.heads(), row, k);
        items[row][k] = is_first ? fold.start().value : fold.after_init(items[row][k]);
      }
    }
    walk.store<Out>(items);
  });
}

GPUPRIM_KERNEL(fold_stretch_tails, WalkArguments, FoldShared, threads, blocks)
GPUPRIM_KERNEL(segment_scan, WalkArguments, WalksShared, threads, blocks)

}  // namespace gpuprim::simt
