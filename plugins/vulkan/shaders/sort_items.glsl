// How the levels' kernels reach items, and what they learn from their keys.
#include "plugins/vulkan/shaders/block_arithmetic.glsl"
#include "plugins/vulkan/shaders/sort_key.glsl"
#include "plugins/vulkan/shaders/sort_state.glsl"

// Whether an item with an equal key could be told from this one, so that their order must be kept.
bool is_distinct(Item item) { return Distinct_apply(item, item).words[0] != 0u; }

bool fills_head() { return Head_present && arguments.head_length != 0ul; }

// Of `count` sorted items from `first` on, how many are wanted.
u64 wanted_of(u64 first, u64 count) {
  return fills_head() ? min(count, max(arguments.head_length, first) - first) : count;
}

#define LOAD_FROM(Source, first, left, stride, items)                      \
  FOR_EACH(k, items.length()) {                                            \
    if (i32(k * stride) < left) items[k] = Source##_at(first, k * stride); \
  }

// items[k] = the item at first + k * stride, for k * stride < left. Each place has its own loop, with no branch in it.
#define LOAD_ITEMS(place, first, left, stride, items) \
  FOR_EACH(k, items.length()) items[k] = ZERO(Item);  \
  if (place == place_input) {                         \
    LOAD_FROM(In, first, left, stride, items)         \
  } else if (place == place_output) {                 \
    LOAD_FROM(Out, first, left, stride, items)        \
  } else {                                            \
    LOAD_FROM(Spare, first, left, stride, items)      \
  }

// The lowest and highest of some keys.
struct KeyRange {
  Key lowest;
  Key highest;
};

const KeyRange no_keys = KeyRange(~Key(0), Key(0));

void widen(inout KeyRange range, Key low, Key high) {
  range = KeyRange(min(range.lowest, low), max(range.highest, high));
}
u32 bits_of(KeyRange range) { return bit_width(range.highest - range.lowest); }
KeyRange across_warp(KeyRange range) { return KeyRange(warp_min(range.lowest), warp_max(range.highest)); }

#ifndef KERNEL_sort_partition
shared KeyRange warp_ranges[warps];

// For all threads. The block passes a barrier here, and must pass another before the next call.
KeyRange across_block(KeyRange range) {
  range = across_warp(range);
  if (lane_index() == 0u) warp_ranges[warp_index()] = range;
  barrier();
  FOR_WARPS_OF_LANE(warp) widen(range, warp_ranges[warp].lowest, warp_ranges[warp].highest);
  return across_warp(range);
}
#endif

u32 digit_of(ChunkWork work, Item item) {
  return u32(key_of(item) - Key(work.segment.low) >> u32(work.segment.shift)) % digits;
}

// The shift that leaves the top `kept` of `bits` bits.
u32 shift_for(u32 bits, u32 kept) { return bits > kept ? bits - kept : 0u; }

// How radix_rank.glsl deals out its counters.
const u32 team_warps = lanes < 32u ? 32u / lanes : 1u;
const u32 teams = warps / team_warps;
const u32 rank_counters = teams * digits;
