// A warp's walk along its stretch, one window of offsets at a time. No warp waits for another.
#include "plugins/vulkan/shaders/marks.glsl"
#include "plugins/vulkan/shaders/stretch.glsl"

// What a walk tells of each item, besides whether it is a head: its segment, or the way from its offset to its index.
#define HAS_LABELS (LABELS_SEGMENTS || SegmentBegin_PRESENT)
const u32 head_words = (warp_items + 31u) / 32u;

shared u32 head_bits[warps][head_words];
#if HAS_LABELS
shared u64 labels[warps][1u + warp_items];  // for the segment that was open, and then at each head
#endif

struct Walk {
  Stretch stretch;
  u64 first;     // the window's first offset
  u64 segment;   // the first whose end has not been passed
  u64 next_end;  // that end
  u64 open_label;
  u64 window_label;
  u32 heads;
  bool has_heads;
};

Walk walk;

u64 label_of(u64 segment) {
  return LABELS_SEGMENTS != 0 ? segment : segment_range(segment).first - segment_offset(segment);
}

void look_ahead() {
  walk.next_end = ~0ul;
  if (walk.segment >= segment_count()) return;
  walk.next_end = segment_offset(walk.segment + 1ul);
  if (LABELS_SEGMENTS != 0 || SegmentBegin_present) walk.open_label = label_of(walk.segment);
}

void start_walk(Stretch stretch) {
  walk = Walk(stretch, row_start(stretch.from.offset), stretch.from.segment, 0ul, 0ul, 0ul, 0u, false);
  look_ahead();
}

// Moves to the next window. Only decreasing offsets leave segments after the last one.
void leave_window() {
  walk.first += warp_items;
  if (walk.first <= walk.stretch.to.offset) return;
  for (u64 segment = walk.segment + lane_index(); segment < walk.stretch.to.segment; segment += lanes) {
    report_segment_fault(segment, arguments.status);
  }
}

// The body must call find_heads or LOAD_WINDOW first. The last window holds the stretch's end.
#define FOR_EACH_WINDOW(whole) for (start_walk(whole); walk.first <= walk.stretch.to.offset; leave_window())

bool is_last_window() { return walk.stretch.to.offset - walk.first < warp_items; }
Share window_share() { return share_from(walk.first, walk.stretch.to.offset); }

bool is_head(u32 place) { return walk.has_heads && (head_bits[warp_index()][place / 32u] >> place % 32u & 1u) != 0u; }

// The items of the window that belong to the stretch.
u32 present_in_window() {
  return present_marks(window_share()) & ~present_marks(share_from(walk.first, walk.stretch.from.offset));
}

void pass_end(u64 segment, u32 place, bool is_repeated) {
  report_segment_fault(segment, arguments.status);
  if (is_repeated) return;
  atomicOr(head_bits[warp_index()][place / 32u], 1u << place % 32u);
#if HAS_LABELS
  const u64 next = segment + 1ul;
  if (next < segment_count() && segment_range(next).count != 0ul) labels[warp_index()][1u + place] = label_of(next);
#endif
}

// Tries a few ends for each lane, and tells whether all lay in the window.
bool pass_ends() {
  const u32 batch = 2u;
  const u32 left = u32(min(walk.stretch.to.segment - walk.segment, u64(batch * lanes)));
  u32 places[batch];
  [[unroll]] for (u32 k = 0u; k < batch; ++k) {
    const u32 own = k * lanes + lane_index();
    const u64 end = segment_offset(walk.segment + min(own + 1u, left));
    places[k] = own < left ? u32(min(end - walk.first, u64(warp_items))) : warp_items;
  }
  bool all_passed = true;
  [[unroll]] for (u32 k = 0u; k < batch; ++k) {
    const u32 passed = first_lane(!all_passed || places[k] == warp_items);
    // Many empty segments end in one place, and one lane marks it.
    const bool is_repeated = gpuprim_shuffle_down(places[k], 1u) == places[k] && lane_index() != lanes - 1u;
    if (lane_index() < passed) pass_end(walk.segment + lane_index(), places[k], is_repeated);
    walk.segment += passed;
    all_passed = passed == lanes;
  }
  return all_passed;
}

// Passes the ends that lie in the window. Each is the head of the next segment.
void find_heads() {
  const bool starts_segment = walk.first <= walk.stretch.from.offset && !splits_segment(walk.stretch.from);
  const bool passes_ends = walk.segment < walk.stretch.to.segment && walk.next_end < walk.first + warp_items;
  walk.window_label = walk.open_label;
  walk.has_heads = starts_segment || passes_ends;
  walk.heads = 0u;
  if (!walk.has_heads) return;

  warp_sync();
  const u32 start = u32(walk.stretch.from.offset - walk.first);
  if (lane_index() < head_words) {
    head_bits[warp_index()][lane_index()] = starts_segment && lane_index() == start / 32u ? 1u << start % 32u : 0u;
  }
#if HAS_LABELS
  if (lane_index() == 0u) {
    labels[warp_index()][0] = walk.open_label;
    if (starts_segment) labels[warp_index()][1u + start] = walk.open_label;
  }
#endif
  warp_sync();
  if (passes_ends) {
    while (pass_ends()) {
    }
    look_ahead();
  }
  warp_sync();
  FOR_EACH_ROW(row) {
    const u32 place = place_of(row, 0u);
    walk.heads |= marks_in_row(head_bits[warp_index()][place / 32u] >> place % 32u, 0u) << row * run;
  }
}

GPUPRIM_DEFINE_SUBGROUP_FOLDS(latest, u32, max)

// Items that are not present may get any label.
void find_labels(out u64 own[rows][run]) {
  FOR_EACH_ITEM(row, k) own[row][k] = walk.window_label;
#if HAS_LABELS
  if (!walk.has_heads) return;
  u32 latest = 0u;
  FOR_EACH_ROW(row) {
    const u32 heads = marks_in_row(walk.heads, row);
    const u32 last = heads != 0u ? place_of(row, 0u) + bit_width(heads) : 0u;
    const u32 through = max(latest, latest_inclusive_scan(last));
    const u32 before = gpuprim_shuffle_up(through, 1u);
    u64 label = labels[warp_index()][lane_index() == 0u ? latest : before];
    latest = gpuprim_shuffle(through, lanes - 1u);
    UNROLLED for (u32 k = 0u; k < run; ++k) {
      if (is_marked(heads, 0u, k)) label = labels[warp_index()][1u + place_of(row, k)];
      own[row][k] = label;
    }
  }
#endif
}

#if SegmentBegin_PRESENT
#define SHIFTS(shifts)   \
  u64 shifts[rows][run]; \
  find_labels(shifts);
#define SHIFT(shifts, row, k) shifts[row][k]
#else
#define SHIFTS(shifts)
#define SHIFT(shifts, row, k) 0ul
#endif

// Does `statement` for each item that is present, whose index is `base` + offset_of(row, k).
#define FOR_EACH_PRESENT(row, k, base, statement)                               \
  {                                                                             \
    const u32 present = present_in_window();                                    \
    SHIFTS(shifts)                                                              \
    FOR_EACH_ITEM(row, k) {                                                     \
      const u64 base = walk.first + lane_index() * run + SHIFT(shifts, row, k); \
      if (is_marked(present, row, k)) statement                                 \
    }                                                                           \
  }

// It also finds the heads. Items that are not present may have any value.
#if SegmentBegin_PRESENT
#define LOAD_WINDOW(Source, items)                           \
  find_heads();                                              \
  FOR_EACH_ITEM(row, k) items[row][k] = ZERO(Source##_Item); \
  FOR_EACH_PRESENT(row, k, base, items[row][k] = Source##_at(base, offset_of(row, k));)
#else
#define LOAD_WINDOW(Source, items)      \
  {                                     \
    const Share share = window_share(); \
    LOAD_SHARE(Source, share, items)    \
  }                                     \
  find_heads();
#endif

#define STORE_WINDOW(Sink, items)                                                               \
  {                                                                                             \
    Share share = window_share();                                                               \
    share.full = share.full && !SegmentBegin_present && walk.first >= walk.stretch.from.offset; \
    STORE_RUNS_OR_ELSE(Sink, share, items)                                                      \
    FOR_EACH_PRESENT(row, k, base, Sink##_store(base, offset_of(row, k), items[row][k]);)       \
  }
