// Shares out segments by their work. Their items and their ends, in order, make one list, of which each warp takes an
// equal stretch. An end counts as `end_weight` items. An item's offset counts the items of the segments laid end to
// end.
#pragma once

#include "plugins/simt/segments.cuh"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

GPUPRIM_DEVICE u64 stretch_index() { return u64{blockIdx.x} * warps + warp_index(); }
GPUPRIM_DEVICE u64 row_start(u64 offset) { return offset - offset % row_items; }

// A place in the list. It is at the start of a row of offsets or of a segment, so that whole runs can be moved.
struct Cut {
  u64 segment;  // the first whose end comes later
  u64 offset;
  u64 segment_offset;

  GPUPRIM_DEVICE bool splits_segment() const { return segment_offset < offset; }
};

struct Stretch {
  Cut from;
  Cut to;
  u64 first_stretch;  // of a segment that `from` splits

  // This warp's. The cuts depend only on the segments, so float results repeat.
  GPUPRIM_DEVICE Stretch(const Segments& segments, u64 max_blocks) {
    const u64 count = segments.count();
    const u64 low = segments.offset(0);
    const u64 high = greater(segments.offset(count), low);
    const u64 end = high + count * end_weight;
    // However a cut is rounded, a stretch within a segment has items.
    const u64 length = greater<u64>(ceil_div(end - low, max_blocks * tile_items), rows == 1 ? 2 : 1) * warp_items;
    const u64 places[2] = {low + stretch_index() * length, low + (stretch_index() + 1) * length};

    u64 passed[2] = {};
    if (places[0] < end) segments.count_passed(count, end_weight, places, passed);

    // Every bound here holds by itself unless offsets decrease.
    if (stretch_index() == 0) passed[0] = 0;
    const auto cut = [&](u32 side) -> Cut {
      if (places[side] >= end || passed[side] == count) return {count, high, high};
      const u64 most = lesser(greater(places[side], passed[side] * end_weight) - passed[side] * end_weight, high);
      const u64 offset = most - lesser<u64>(most - lesser(segments.offset(passed[side] + 1), most), end_weight);
      const u64 segment_offset = lesser(segments.offset(passed[side]), offset);
      return {passed[side], greater(segment_offset, row_start(offset)), segment_offset};
    };
    from = cut(0);
    to = cut(1);
    to.offset = greater(to.offset, from.offset);
    first_stretch = lesser((row_start(from.segment_offset) + row_items - 1 + from.segment * end_weight - low) / length,
                           stretch_index());
  }

  GPUPRIM_DEVICE bool is_empty() const { return from.segment == to.segment && from.offset == to.offset; }

  // Its items in the segment that `to` splits.
  GPUPRIM_DEVICE Stretch tail() const {
    Stretch tail = *this;
    tail.from = {to.segment, greater(from.offset, to.segment_offset), to.segment_offset};
    return tail;
  }
};

}  // namespace gpuprim::simt
