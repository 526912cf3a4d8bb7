// Shares out segments by their work. Their items and their ends, in order, make one list, of which each warp takes an
// equal stretch. An end counts as `end_weight` items. An item's offset counts the items of the segments laid end to
// end.
#include "plugins/vulkan/shaders/segments.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

u64 stretch_index() { return u64(block_index()) * warps + warp_index(); }
u64 row_start(u64 offset) { return offset & ~u64(row_items - 1u); }

// A place in the list. It is at the start of a row of offsets or of a segment, so that whole runs can be moved.
struct Cut {
  u64 segment;  // the first whose end comes later
  u64 offset;
  u64 segment_offset;
};

bool splits_segment(Cut cut) { return cut.segment_offset < cut.offset; }

struct Stretch {
  Cut from;
  Cut to;
  u64 first_stretch;  // of a segment that `from` splits
};

bool is_empty(Stretch stretch) {
  return stretch.from.segment == stretch.to.segment && stretch.from.offset == stretch.to.offset;
}

// Every bound here holds by itself unless offsets decrease.
Cut cut_at(u64 place, u64 passed, u64 high) {
  if (place >= high + segment_count() * end_weight || passed == segment_count())
    return Cut(segment_count(), high, high);
  const u64 most = min(max(place, passed * end_weight) - passed * end_weight, high);
  const u64 offset = most - min(most - min(segment_offset(passed + 1ul), most), u64(end_weight));
  const u64 own_offset = min(segment_offset(passed), offset);
  return Cut(passed, max(own_offset, row_start(offset)), own_offset);
}

// This warp's. The cuts depend only on the segments, so float results repeat.
Stretch find_stretch() {
  const u64 count = segment_count();
  const u64 low = segment_offset(0ul);
  const u64 high = max(segment_offset(count), low);
  const u64 end = high + count * end_weight;
  // However a cut is rounded, a stretch within a segment has items.
  const u64 length = max(ceil_div(end - low, arguments.max_blocks * tile_items), rows == 1u ? 2ul : 1ul) * warp_items;
  const u64 places[2] = u64[](low + stretch_index() * length, low + (stretch_index() + 1ul) * length);

  u64 passed[2] = u64[](0ul, 0ul);
  if (places[0] < end) count_passed(count, end_weight, places, passed);

  const Cut from = cut_at(places[0], stretch_index() == 0ul ? 0ul : passed[0], high);
  Cut to = cut_at(places[1], passed[1], high);
  to.offset = max(to.offset, from.offset);
  const u64 first_stretch =
      (row_start(from.segment_offset) + row_items - 1u + from.segment * end_weight - low) / length;
  return Stretch(from, to, min(first_stretch, stretch_index()));
}
