// Folds of the segments in one stretch, and of a segment that lies in several.
#include "plugins/vulkan/shaders/head_scan.glsl"
#include "plugins/vulkan/shaders/segment_walk.glsl"

// The kernel defines it. One lane calls it for each segment that ends in the stretch, with the fold of the items that
// it has there.
void end_segment(u64 segment, Total total);

#ifndef KERNEL_segment_scan
// Items of one row and one k lie side by side, to keep to different banks.
shared Item totals[warps][warp_items];

Item total_at(u64 offset) {
  const u32 place = u32(min(offset - walk.first, u64(warp_items - 1u)));
  return totals[warp_index()][place - place % row_items + place % run * lanes + place % row_items / run];
}

void fold_window(inout Total carry) {
  const u64 first_segment = walk.segment;
  Item items[rows][run];
  LOAD_WINDOW(In, items)
  if (!walk.has_heads && !is_last_window()) {
    FOR_EACH_ROW(row) {
      UNROLLED for (u32 k = 1u; k < run; ++k) items[row][0] = fold(items[row][0], items[row][k]);
      add(carry, warp_reduce(items[row][0]));
    }
    return;
  }

  scan_from_heads(items, walk.heads, carry, true);
  warp_sync();
  FOR_EACH_ITEM(row, k) totals[warp_index()][(row * run + k) * lanes + lane_index()] = items[row][k];
  warp_sync();
  for (u64 segment = first_segment + lane_index(); segment < walk.segment; segment += lanes) {
    const u64 end = segment_offset(segment + 1ul);
    end_segment(segment, Total(total_at(end), end > max(segment_offset(segment), walk.stretch.from.offset)));
  }
  if (is_last_window() && lane_index() == 0u) {
    store_item(arguments.tails, stretch_index(), total_at(walk.stretch.to.offset));
  }
}

// Also stores the stretch's tail.
void fold_stretch(Stretch stretch) {
  Total carry = no_total();
  FOR_EACH_WINDOW(stretch) fold_window(carry);
}
#endif

// For the whole warp: the fold of the tails of the stretches from `first` up to this warp's.
Total fold_tails(u64 first) {
  const u32 batch = In_BYTES <= 16 ? 8u : 1u;
  const u32 count = u32(stretch_index() - first);
  Total total = no_total();
  for (u32 done = 0u; done < count; done += batch * lanes) {
    // The loads do not depend on a test, so that the whole batch is in flight together.
    const u32 own_first = done + lane_index() * batch;
    Item own = load_item(arguments.tails, first + min(own_first, count - 1u));
    UNROLLED for (u32 k = 1u; k < batch; ++k) {
      const Item tail = load_item(arguments.tails, first + min(own_first + k, count - 1u));
      own = choose(own_first + k < count, fold(own, tail), own);
    }
    add(total, warp_reduce(own, min(ceil_div(count - done, batch), lanes)));
  }
  return total;
}
