// Out[s] = the fold of Init and the items of segment s. A second launch finishes the segments that stretches split.
#pragma once

#include "plugins/simt/segment_blocks.cuh"
#include "plugins/simt/segment_total.cuh"
#include "plugins/simt/stretch_fold.cuh"

namespace gpuprim::simt {

struct Closer {
  u64 segment;
  u64 first_stretch_and_opening;
};

constexpr u64 no_segment = ~0ULL;

GPUPRIM_DEVICE void segment_reduce(const WalkArguments& arguments, const Bindings& bound, FoldShared& shared) {
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  Closer& closer = global<Closer>(arguments.closers)[stretch_index()];
  // The lane that will see the stretch's first segment.
  if (lane_index() == 0) closer.segment = no_segment;
  if (stretch.is_empty()) return;
  fold_stretch(arguments, segments, stretch, shared, [&](u64 segment, const Total& total) {
    if (segment != stretch.from.segment || !stretch.from.splits_segment()) return store_total(bound, segment, total);
    closer = {segment, 2 * stretch.first_stretch + total.present};
    global<Item>(arguments.openings)[stretch_index()] = total.value;
  });
}

GPUPRIM_DEVICE void close_segments(const WalkArguments& arguments, const Bindings& bound, NoShared&) {
  const Fold fold{bound};
  const Closer closer = global<Closer>(arguments.closers)[stretch_index()];
  if (closer.segment == no_segment) return;
  const Item opening = global<Item>(arguments.openings)[stretch_index()];
  Total total = fold_tails(arguments, closer.first_stretch_and_opening / 2, fold);
  if (closer.first_stretch_and_opening % 2 != 0) total.add(opening, fold);
  if (lane_index() == 0) store_total(bound, closer.segment, total);
}

GPUPRIM_KERNEL(segment_reduce, WalkArguments, FoldShared, threads, blocks)
GPUPRIM_KERNEL(close_segments, WalkArguments, NoShared, threads, blocks)

}  // namespace gpuprim::simt
