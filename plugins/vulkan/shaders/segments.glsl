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

// Once a thread has had the turns that lavapipe allows, each loop ends after one. Plans launch enough blocks to prevent
// that, but cannot know how much ranges overlap.
void report_lost_turns(u64 status) {
#if SOFTWARE
  if (!SegmentBegin_present) return;
  const u32 too_much_overlap = 2u;
  // The compiler must not know how many these are.
  const u32 wanted = 2u + (u32(status) & 1u);
  u32 turns = 0u;
  [[dont_unroll]] do {
    ++turns;
  } while (turns < wanted);
  if (turns < wanted) U32s(status).at[too_much_overlap] = 1u;
#endif
}
