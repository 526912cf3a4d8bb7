// Walks the segments, sorts the short ones stably, and claims a cell for each of the others.
//
// A short segment is cut into runs, one for each thread, and a tile is as many whole segments as the block has threads
// for. A thread sorts its run in registers, and then the runs of each segment are merged in pairs. So the time depends
// on the segments' lengths, and not on their keys.
#include "plugins/vulkan/shaders/block_arithmetic.glsl"
#include "plugins/vulkan/shaders/segments.glsl"
#include "plugins/vulkan/shaders/sort_key.glsl"

const u32 longest_short = tile_runs * run_items;
// Segments of up to two items would leave most of a run empty, so they are sorted where they are found.
const u32 longest_tiny = run_items >= 4u ? 2u : 0u;

struct Span {
  Offset first;
  u32 count;
};

// A merge reads one slot past its end.
DEFINE_SHARED_ITEMS((longest_short + longest_short / bank_items + 1u))
shared Span tile_segments[short_threads];
shared Span run_spans[short_threads];
shared u32 run_ends[short_threads];  // of each segment
shared u64 stretch[2];
shared u32 taken_segments;
shared u32 warp_longest[warps];
DEFINE_BLOCK_EXCLUSIVE_SUM(u32)

// The gaps keep the runs of neighbouring threads in different banks.
u32 with_gaps(u32 slot) { return slot + slot / bank_items; }
Item item_in(u32 slot) { return shared_item(with_gaps(slot)); }
u32 own_slot() { return thread_index() * run_items; }

// For a whole warp. Blocks get stretches of about equal work, counting a segment as a run of items. Even if offsets
// decrease, each segment is in one stretch.
void find_stretch() {
  const u64 count = segment_count();
  const u64 low = segment_offset(0ul);
  const u64 length = ceil_div(max(segment_offset(count), low) - low + count * run_items, u64(block_count()));
  const u64 places[2] = u64[](low + block_index() * length, low + (block_index() + 1u) * length);
  u64 passed[2] = u64[](0ul, 0ul);
  count_passed(count, run_items, places, passed);
  if (lane_index() != 0u) return;
  stretch[0] = block_index() == 0u ? 0ul : passed[0];
  stretch[1] = block_index() + 1u == block_count() ? count : passed[1];
}

// Tells how many segments fit the tile.
u32 take_segments(ItemRange range) {
  const u32 count = range.count > longest_tiny && range.count <= longest_short ? u32(range.count) : 0u;
  const u32 runs = ceil_div(count, run_items);
  const u32 start = block_exclusive_sum(runs);
  tile_segments[thread_index()] = Span(Offset(range.first), count);
  run_ends[thread_index()] = start + runs;
  const bool fits = start + runs <= tile_runs;
  if (fits ? thread_index() == short_threads - 1u : start <= tile_runs) taken_segments = thread_index() + u32(fits);
  const u32 longest = warp_max(fits ? count : 0u);
  if (lane_index() == 0u) warp_longest[warp_index()] = longest;
  barrier();
  return taken_segments;
}

void sort_tiny(ItemRange range) {
  const u64 last = range.first + range.count - 1ul;
  Item a;
  Item b;
  if (arguments.reads_output != 0ul) {
    a = Out_at(range.first, 0u);
    b = Out_at(last, 0u);
  } else {
    a = In_at(range.first, 0u);
    b = In_at(last, 0u);
  }
  const bool swaps = key_of(b) < key_of(a);
  Out_store(range.first, 0u, choose(swaps, b, a));
  if (range.count == 2ul) Out_store(last, 0u, choose(swaps, a, b));
}

// Where a thread's run is.
struct Placing {
  u32 segment_slot;
  u32 segment_count;  // 0 if the thread has no run
  u32 count;
};

// Also tells the warp where the run is in memory.
Placing find_run(u32 runs) {
  const u32 own = thread_index();
  if (own >= runs) {
    run_spans[own] = Span(Offset(0), 0u);
    return Placing(0u, 0u, 0u);
  }
  u32 segment = own;
  if (run_ends[own] != own + 1u || tile_segments[own].count == 0u) {
    segment = 0u;
    UNROLLED for (u32 halvings = 1u; halvings <= 10u; ++halvings) {
      const u32 gap = short_threads >> halvings;
      if (gap != 0u) segment += choose(run_ends[segment + gap - 1u] <= own, gap, 0u);
    }
  }
  const Span span = tile_segments[segment];
  const u32 segment_slot = (run_ends[segment] - ceil_div(span.count, run_items)) * run_items;
  const u32 before = own_slot() - segment_slot;
  const u32 count = min(span.count - before, run_items);
  run_spans[own] = Span(span.first + before, count);
  return Placing(segment_slot, span.count, count);
}

// Whether the warp's runs are all full, and follow each other in memory.
bool is_dense() {
  const Span own = run_spans[thread_index()];
  const Offset expected = run_spans[warp_index() * lanes].first + lane_index() * run_items;
  return run_items > 1u && subgroupAll(own.count == run_items && own.first == expected);
}

u32 first_warp_slot() { return warp_index() * lanes * run_items + lane_index(); }
u32 warp_place(u32 k) { return with_gaps(first_warp_slot()) + with_gaps(k * lanes); }

// Does `statement` for the items of the warp's runs, with the lanes side by side. Item k of a lane is at
// `warp_place(k)` among the shared items, and at `index + ahead` in memory.
#define FOR_WARP_ITEMS(dense, statement)                                                  \
  if (dense) {                                                                            \
    const u64 index = run_spans[warp_index() * lanes].first + lane_index();               \
    FOR_EACH(k, run_items) {                                                              \
      const u32 ahead = k * lanes;                                                        \
      statement;                                                                          \
    }                                                                                     \
  } else {                                                                                \
    FOR_EACH(k, run_items) {                                                              \
      const Span span = run_spans[first_warp_slot() / run_items + k * lanes / run_items]; \
      const u64 index = span.first + lane_index() % run_items;                            \
      const u32 ahead = 0u;                                                               \
      if (lane_index() % run_items < span.count) statement;                               \
    }                                                                                     \
  }

void load_runs(bool dense) {
  Item items[run_items];
  FOR_EACH(k, run_items) items[k] = ZERO(Item);
  if (arguments.reads_output != 0ul) {
    FOR_WARP_ITEMS(dense, items[k] = Out_at(index, ahead))
  } else {
    FOR_WARP_ITEMS(dense, items[k] = In_at(index, ahead))
  }
  FOR_WARP_ITEMS(dense, share_item(warp_place(k), items[k]))
  warp_sync();
}

void share_run(Item items[run_items]) { FOR_EACH(k, run_items) share_item(with_gaps(own_slot()) + k, items[k]); }

#if RUN_ITEMS > 1
// An odd-even transposition sort of the thread's run. Only neighbours are exchanged, so it is stable.
void order_neighbours(u32 count) {
  Item items[run_items];
  Key keys[run_items];
  [[unroll]] for (u32 k = 0u; k < run_items; ++k) {
    items[k] = shared_item(with_gaps(own_slot()) + k);
    keys[k] = key_of(items[k]);
  }
  FOR_EACH(turn, run_items / 2u) {
    // The even pairs, and then the odd ones.
    [[unroll]] for (u32 pair = 0u; pair < run_items - 1u; ++pair) {
      const u32 k = 2u * pair % (run_items - 1u) + 1u;
      const bool smaller = keys[k] < keys[k - 1u];
      const bool swaps = k < count && smaller;
      const Key key = keys[k];
      const Item item = items[k];
      keys[k] = choose(swaps, keys[k - 1u], key);
      items[k] = choose(swaps, items[k - 1u], item);
      keys[k - 1u] = choose(swaps, key, keys[k - 1u]);
      items[k - 1u] = choose(swaps, item, items[k - 1u]);
    }
  }
  share_run(items);
}
#endif

// Gives this thread's run of the merge of the sorted slots from `first` to `middle` and from there to `end`.
void merge(u32 first, u32 middle, u32 end, out Item items[run_items]) {
  // The earlier threads take the left piece up to slot `left`, and the right one up to `sum - left`.
  const u32 sum = own_slot() + middle;
  u32 left = max(sum - min(sum, end), first);
  for (u32 high = min(own_slot(), middle); left < high;) {
    const u32 probe = (left + high) / 2u;
    const bool too_far = key_of(item_in(sum - 1u - probe)) < key_of(item_in(probe));
    high = choose(too_far, probe, high);
    left = choose(too_far, left, probe + 1u);
  }

  u32 right = sum - left;
  Item left_item = item_in(left);
  Item right_item = item_in(right);
  Key left_key = key_of(left_item);
  Key right_key = key_of(right_item);
  FOR_EACH(k, run_items) {
    const bool takes_right = right < end && (left >= middle || right_key < left_key);
    items[k] = choose(takes_right, right_item, left_item);
    const u32 next = choose(takes_right, right, left) + 1u;
    const Item item = item_in(next);
    const Key key = key_of(item);
    right = choose(takes_right, next, right);
    right_item = choose(takes_right, item, right_item);
    right_key = choose(takes_right, key, right_key);
    left = choose(takes_right, left, next);
    left_item = choose(takes_right, left_item, item);
    left_key = choose(takes_right, left_key, key);
  }
}

// Merges each segment's sorted pieces of `width` items in pairs. A last piece may have no partner.
void merge_pieces(Placing placing, u32 width) {
  const u32 first = own_slot() - (own_slot() - placing.segment_slot & 2u * width - 1u);
  const u32 end = min(first + 2u * width, placing.segment_slot + placing.segment_count);
  const bool merges = end > first + width;
  Item items[run_items];
  FOR_EACH(k, run_items) items[k] = ZERO(Item);
  barrier();
  if (merges) merge(first, first + width, end, items);
  barrier();
  if (merges) share_run(items);
}

void sort_runs(Placing placing) {
  u32 longest = 0u;
  FOR_WARPS_OF_LANE(warp) longest = max(longest, warp_longest[warp]);
  longest = warp_max(longest);
  warp_sync();
  const bool dense = is_dense();
  load_runs(dense);
#if RUN_ITEMS > 1
  if (placing.count > 1u) order_neighbours(placing.count);
#endif
  [[dont_unroll]] for (u32 width = run_items; agreed(width < longest); width *= 2u) { merge_pieces(placing, width); }
  warp_sync();
  FOR_WARP_ITEMS(dense, Out_store(index, ahead, shared_item(warp_place(k))))
}

// Deals with as many of the segments from `first` to `end` as fit one tile, and tells how many those were.
u32 sort_tile(u64 first, u64 end) {
  const u64 segment = first + thread_index();
  ItemRange range = ItemRange(0ul, 0ul);
  if (segment < end) {
    range = segment_range(segment);
    report_segment_fault(segment, arguments.status);
  }
  const u32 taken = take_segments(range);
  const u32 runs = run_ends[taken - 1u];
  if (thread_index() < taken) {
    if (range.count > longest_short) {
      U64s(arguments.claims + range.first / (longest_short + 1u) * 8ul).at[0] = segment + 1ul;
    }
    if (longest_tiny != 0u && range.count != 0ul && range.count <= longest_tiny) sort_tiny(range);
  }
  if (agreed(runs != 0u)) sort_runs(find_run(runs));
  return taken;
}

void short_sort() {
  if (warp_index() == 0u) find_stretch();
  barrier();
  const u64 end = stretch[1];
  for (u64 first = stretch[0]; agreed(first < end);) first += sort_tile(first, end);
}
