// Out[s] = the fold of Init and the items of segment s. A second launch finishes the segments that stretches split.
#ifdef KERNEL_segment_blocks
#include "plugins/vulkan/shaders/segment_blocks.glsl"
#else
#include "plugins/vulkan/shaders/stretch_fold.glsl"
#include "plugins/vulkan/shaders/segment_total.glsl"

const u64 no_segment = ~0ul;

U64s own_closer() { return U64s(arguments.closers + 16ul * stretch_index()); }

void end_segment(u64 segment, Total total) {
  if (segment != walk.stretch.from.segment || !splits_segment(walk.stretch.from)) {
    store_total(segment, total);
    return;
  }
  own_closer().at[0] = segment;
  own_closer().at[1] = 2ul * walk.stretch.first_stretch + (total.present ? 1ul : 0ul);
  store_item(arguments.openings, stretch_index(), total.value);
}

void segment_reduce() {
  const Stretch stretch = find_stretch();
  // The lane that will see the stretch's first segment.
  if (lane_index() == 0u) own_closer().at[0] = no_segment;
  if (!is_empty(stretch)) fold_stretch(stretch);
  report_lost_turns(arguments.status);
}

void close_segments() {
  const u64 segment = own_closer().at[0];
  if (segment == no_segment) return;
  const u64 first_stretch_and_opening = own_closer().at[1];
  Total total = fold_tails(first_stretch_and_opening / 2ul);
  if (first_stretch_and_opening % 2ul != 0ul) add(total, load_item(arguments.openings, stretch_index()));
  if (lane_index() == 0u) store_total(segment, total);
}
#endif
