// A scan of a warp's items that starts again at each item that is marked as a head.
#include "plugins/vulkan/shaders/fold.glsl"
#include "plugins/vulkan/shaders/marks.glsl"

// Of one row, in which this thread has `own` and its `heads`. `carry` is the fold since the last head before the row,
// and becomes that after it. An exclusive scan leaves at each head the fold of what the head ends; with no carry, the
// first item is then undefined.
void scan_row_from_heads(inout Item own[run], u32 heads, inout Total carry, bool leaves_own_out) {
  Item running = own[0];
  UNROLLED for (u32 k = 1u; k < run; ++k) running = choose(is_marked(heads, 0u, k), own[k], fold(running, own[k]));

  const u32 headed = last_lane_through(heads != 0u);
  const u32 reach = lane_index() - (headed == lanes ? 0u : headed);
  GPUPRIM_FOR_EACH_POWER(delta, lanes, {
    const Item earlier = gpuprim_shuffle(running, (lane_index() - delta) % lanes);
    if (delta <= reach) running = fold(earlier, running);
  })
  if (headed == lanes) running = followed_by(carry, running);

  const Item previous = gpuprim_shuffle(running, (lane_index() - 1u) % lanes);
  Total before = Total(choose(lane_index() == 0u, carry.value, previous), carry.present || lane_index() != 0u);
  carry = Total(gpuprim_shuffle(running, lanes - 1u), true);
  UNROLLED for (u32 k = 0u; k < run; ++k) {
    const Item through = choose(is_marked(heads, 0u, k), own[k], followed_by(before, own[k]));
    own[k] = choose(leaves_own_out, before.value, through);
    before = Total(through, true);
  }
}

void scan_from_heads(inout Item items[rows][run], u32 heads, inout Total carry, bool leaves_own_out) {
  u32 fineness = with_term(all_coarse, carry.value);
  FOR_EACH_ITEM(row, k) fineness = with_term(fineness, items[row][k]);
  WITH_TERMS(fineness,
             FOR_EACH_ROW(row) scan_row_from_heads(items[row], marks_in_row(heads, row), carry, leaves_own_out))
}
