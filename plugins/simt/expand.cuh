// Out[i] = Result(the segment of item i, its rank there).
#pragma once

#include "plugins/simt/segment_walk.cuh"

namespace gpuprim::simt {

GPUPRIM_DEVICE void expand(const WalkArguments& arguments, const Bindings& bound, WalksShared& shared) {
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  if (stretch.is_empty()) return;
  Walk walk(segments, stretch, arguments.status, shared.walks[warp_index()]);
  walk.for_each_window([&] {
    walk.find_heads();
    Result::Item results[rows][run];
    walk.for_each_label([&](u32 row, u32 k, u64 label) {
      const u64 segment = lesser(label, segments.count());
      const u64 rank = walk.first() + place_of(row, k) - segments.offset(segment);
      results[row][k] = Result::apply(bound, {static_cast<i64>(segment), static_cast<i64>(rank)}, {});
    });
    walk.store<Out>(results);
  });
}

GPUPRIM_KERNEL(expand, WalkArguments, WalksShared, threads, blocks)

}  // namespace gpuprim::simt
