// The segments of a call, as plugin.h describes them.

struct ItemRange {
  u64 first;
  u64 count;
};

u64 segment_count() { return value_of(SegmentCount_at(0ul, 0u)); }
u64 segment_offset(u64 segment) { return value_of(SegmentOffset_at(segment, 0u)); }

// It lies among the call's items, whatever the data.
ItemRange segment_range(u64 segment) {
  const u64 first = segment_offset(segment);
  return ItemRange(SegmentBegin_present ? value_of(SegmentBegin_at(segment, 0u)) : first,
                   max(segment_offset(segment + 1ul), first) - first);
}

// For a whole warp: how many of the `count` segments have ended at each of two places, where an end counts as `weight`
// items. `passed` starts as zeros. Even if offsets decrease, a later place never gets a smaller answer.
void count_passed(u64 count, u32 weight, u64 places[2], inout u64 passed[2]) {
  u64 step = 1ul;
  while (step * lanes < count) step *= lanes;
  for (; step != 0ul; step /= lanes) {
    bool passes[2];
    [[unroll]] for (u32 side = 0u; side < 2u; ++side) {
      const u64 probe = passed[side] + (lane_index() + 1u) * step;
      passes[side] = segment_offset(min(probe, count)) + probe * weight <= places[side] && probe <= count;
    }
    [[unroll]] for (u32 side = 0u; side < 2u; ++side)
      passed[side] += step * first_lane(!passes[side]);
  }
}

// Some thread owes this for each segment. `status` is the address of the status word.
void report_segment_fault(u64 segment, u64 status) {
  const u32 fault = SegmentFault_at(segment, 0u).words[0];
  if (fault != 0u) U32s(status).at[fault - 1u] = 1u;
}
