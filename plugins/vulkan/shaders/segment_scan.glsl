// A scan of each segment. A first launch folds the tails of the stretches, which costs little unless segments are long.
#include "plugins/vulkan/shaders/stretch_fold.glsl"

#ifndef KERNEL_segment_scan
void end_segment(u64 segment, Total total) {}

void fold_stretch_tails() {
  Stretch tail = find_stretch();
  tail.from = Cut(tail.to.segment, max(tail.from.offset, tail.to.segment_offset), tail.to.segment_offset);
  if (splits_segment(tail.to)) fold_stretch(tail);
}
#endif

void segment_scan() {
  const Stretch stretch = find_stretch();
  if (is_empty(stretch)) return;
  Total carry = fold_tails(splits_segment(stretch.from) ? stretch.first_stretch : stretch_index());
  FOR_EACH_WINDOW(stretch) {
    Item items[rows][run];
    LOAD_WINDOW(In, items)
    scan_from_heads(items, walk.heads, carry, EXCLUSIVE != 0);
    FOR_EACH_ITEM(row, k) {
      const bool is_first = EXCLUSIVE != 0 && is_marked(walk.heads, row, k);
      items[row][k] = choose(is_first, total_of_init().value, after_init(items[row][k]));
    }
    STORE_WINDOW(Out, items)
  }
}
