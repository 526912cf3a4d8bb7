// A scan of a warp's items that starts again at each item that is marked as a head.
#pragma once

#include "plugins/simt/fold.cuh"
#include "plugins/simt/marks.cuh"

namespace gpuprim::simt {

// `carry` is the fold since the last head before the warp's items, and becomes that after them. An exclusive scan
// leaves at each head the fold of what the head ends; with no carry, the first item is then undefined.
template <bool Exclusive>
GPUPRIM_DEVICE void scan_from_heads(Item (&items)[rows][run], u32 heads, Total& carry, Fold fold) {
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    Item(&own)[run] = items[row];
    Item running = own[0];
#pragma unroll
    for (u32 k = 1; k < run; ++k) running = is_marked(heads, row, k) ? own[k] : fold(running, own[k]);

    const device::lane_mask headed = device::ballot(marks_in_row(heads, row) != 0) & (device::lanes_below() * 2 + 1);
    const u32 reach = lane_index() - last_lane(headed | 1);
#pragma unroll
    for (u32 delta = 1; delta < lanes; delta *= 2) {
      const Item earlier = device::shuffle_up(running, delta);
      if (delta <= reach) running = fold(earlier, running);
    }
    if (headed == 0) running = carry.before(running, fold);

    const Item previous = device::shuffle_up(running, 1);
    Total before{lane_index() == 0 ? carry.value : previous, carry.present || lane_index() != 0};
    carry = {device::shuffle(running, lanes - 1), true};
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      const Item through = is_marked(heads, row, k) ? own[k] : before.before(own[k], fold);
      own[k] = Exclusive ? before.value : through;
      before = {through, true};
    }
  }
}

}  // namespace gpuprim::simt
