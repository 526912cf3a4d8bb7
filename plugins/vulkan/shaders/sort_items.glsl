// How the levels' kernels reach items, and what they learn from their keys.
#include "plugins/vulkan/shaders/block_arithmetic.glsl"
#include "plugins/vulkan/shaders/sort_key.glsl"
#include "plugins/vulkan/shaders/sort_state.glsl"

// Whether one of the block's items could be told from another with an equal key, so that their order must be kept. A
// barrier lies between the post and the question, and another before the next post.
#if MAY_BE_DISTINCT
shared u32 warp_has_distinct[warps];

#define POST_DISTINCT(items)                                                                \
  {                                                                                         \
    u32 distinct = 0u;                                                                      \
    FOR_EACH(k, items.length()) distinct |= Distinct_apply(items[k], items[k]).words[0];    \
    distinct = u32(subgroupAny(distinct != 0u));                                            \
    if (lane_index() == 0u) warp_has_distinct[warp_index()] = distinct;                     \
  }

bool block_has_distinct() {
  u32 distinct = 0u;
  FOR_WARPS_OF_LANE(warp) distinct |= warp_has_distinct[warp];
  return subgroupAny(distinct != 0u);
}
#else
#define POST_DISTINCT(items)
bool block_has_distinct() { return false; }
#endif

// An item then has as many words as its key.
#if !ALWAYS_STABLE
#if RadixKey_BYTES == 8
Item words_of(Key key) { return Item(u32[](low_word(key), high_word(key))); }
#else
Item words_of(Key key) { return Item(u32[](key)); }
#endif

// Unless it is distinct.
Item item_of(Key key) { return ItemOfKey_apply(words_of(key), words_of(key)); }
#endif

// Whether radix_fill.glsl takes the place of its partition.
bool is_written_anew(SortSegment segment) {
  return ALWAYS_STABLE == 0 && MAY_BE_DISTINCT == 0 && u32(segment.shift) == 0u;
}

bool fills_head() { return Head_present && arguments.head_length != 0ul; }

// Of `count` sorted items from `first` on, how many are wanted.
u64 wanted_of(u64 first, u64 count) {
  return fills_head() ? min(count, max(arguments.head_length, first) - first) : count;
}

#define LOAD_FROM(Source, first, left, stride, items) \
  FOR_EACH_LEFT(k, items.length(), stride, left, items[k] = Source##_at(first, k * stride))

// items[k] = the item at first + k * stride, for k * stride < left. Each place has its own loop, with no branch in it.
#define LOAD_AS(Input, place, first, left, stride, items) \
  FOR_EACH(k, items.length()) items[k] = ZERO(Item);      \
  if (place == place_input) {                             \
    LOAD_FROM(Input, first, left, stride, items)          \
  } else if (place == place_output) {                     \
    LOAD_FROM(Out, first, left, stride, items)            \
  } else {                                                \
    LOAD_FROM(Spare, first, left, stride, items)          \
  }
#define LOAD_ITEMS(place, first, left, stride, items) LOAD_AS(In, place, first, left, stride, items)

// The same in two steps, of which the first does not wait for memory.
#define START_LOADS(place, first, left, stride, items) LOAD_AS(InRaw, place, first, left, stride, items)
#define END_LOADS(place, first, left, stride, items)                                                  \
  if (place == place_input) {                                                                         \
    FOR_EACH(k, items.length())                                                                       \
      items[k] = choose(i32(k * stride) < left, In_from_raw(first + k * stride, items[k]), items[k]); \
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
KeyRange across_lanes(KeyRange range, u32 width) {
  return KeyRange(warp_min(range.lowest, width), warp_max(range.highest, width));
}

#ifndef KERNEL_sort_partition
shared KeyRange warp_ranges[warps];

// For all threads. The block passes a barrier here, and must pass another before the next call.
KeyRange across_block(KeyRange range) {
  range = across_lanes(range, lanes);
  if (lane_index() == 0u) warp_ranges[warp_index()] = range;
  barrier();
  FOR_WARPS_OF_LANE(warp) widen(range, warp_ranges[warp].lowest, warp_ranges[warp].highest);
  return across_lanes(range, warps);
}
#endif

// Where a sample is taken, of some that are about `gap` apart. The jitter avoids a period of the data.
u64 sample_at(u32 number, u64 gap) { return number * gap + (gap * (number * 0x9E3779B9u >> 22) >> 10); }

// The table of plugins/simt/sort_quantiles.cuh.
u32 top_word(Key key) { return u32(key >> (key_width - 32u)); }
u32 cell_of(Key key) { return top_word(key) >> (32u - quantile_cell_bits) % 32u; }

u32 quantile_of(Key key) {
  const u32 entry = U32s(arguments.quantiles).at[cell_of(key)];
  return (entry >> 16) + high_word(u64(top_word(key) << quantile_cell_bits) * (entry & 0xFFFFu));
}

bool spreads(SortSegment segment) { return quantile_cell_bits != 0u && u32(segment.spreads) != 0u; }

#define FIND_DIGITS(work, items, found)                                                                         \
  if (spreads(work.segment)) {                                                                                  \
    FOR_EACH(k, items.length()) found[k] = (quantile_of(key_of(items[k])) >> u32(work.segment.shift)) % digits; \
  } else {                                                                                                      \
    FOR_EACH(k, items.length()) {                                                                               \
      found[k] = u32(key_of(items[k]) - Key(work.segment.low) >> u32(work.segment.shift)) % digits;             \
    }                                                                                                           \
  }

// The shift that leaves the top `kept` of `bits` bits.
u32 shift_for(u32 bits, u32 kept) { return bits > kept ? bits - kept : 0u; }

// How a segment's digits are found.
struct Digits {
  Key low;
  u32 shift;
  bool spreads;
};

Digits digits_of(KeyRange range) { return Digits(range.lowest, shift_for(bits_of(range), digit_bits), false); }
Digits top_digits() { return Digits(Key(0), shift_for(u32(arguments.key_bits), digit_bits), false); }

// How radix_rank.glsl deals out its counters.
const u32 team_warps = lanes < 32u ? 32u / lanes : 1u;
const u32 teams = warps / team_warps;
const u32 rank_counters = teams * digits;
