// The segments of a call, as plugin.h describes them.
#pragma once

#include "plugins/simt/block.cuh"

namespace gpuprim::simt {

struct ItemRange {
  u64 first;
  u64 count;
};

struct Segments {
  const Bindings& bound;

  GPUPRIM_DEVICE u64 count() const { return static_cast<u64>(SegmentCount::at(bound, 0).f0); }
  GPUPRIM_DEVICE u64 offset(u64 segment) const { return static_cast<u64>(SegmentOffset::at(bound, segment).f0); }

  // It lies among the call's items, whatever the data.
  GPUPRIM_DEVICE ItemRange range(u64 segment) const {
    const u64 first = offset(segment);
    return {SegmentBegin::present ? static_cast<u64>(SegmentBegin::at(bound, segment).f0) : first,
            greater(offset(segment + 1), first) - first};
  }

  // For a whole warp: how many of the `count` segments have ended at each of two places, where an end counts as
  // `weight` items. `passed` starts as zeros. Even if offsets decrease, a later place never gets a smaller answer.
  GPUPRIM_DEVICE void count_passed(u64 count, u32 weight, const u64 (&places)[2], u64 (&passed)[2]) const {
    u64 step = 1;
    while (step * lanes < count) step *= lanes;
    for (; step != 0; step /= lanes) {
      bool passes[2];
#pragma unroll
      for (u32 side = 0; side < 2; ++side) {
        const u64 probe = passed[side] + (lane_index() + 1) * step;
        passes[side] = (offset(lesser(probe, count)) + probe * weight <= places[side]) & (probe <= count);
      }
#pragma unroll
      for (u32 side = 0; side < 2; ++side) passed[side] += step * first_lane(device::ballot(!passes[side]));
    }
  }

  // Some thread owes this for each segment. `status` is the address of the status word.
  GPUPRIM_DEVICE void report_fault(u64 segment, u64 status) const {
    const u32 fault = SegmentFault::at(bound, segment).f0;
    if (fault != 0) global<u32>(status)[fault - 1] = 1;
  }
};

}  // namespace gpuprim::simt
