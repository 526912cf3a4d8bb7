// Running sums and extremes of long integers across a warp, and sums across a block.

// Subgroup operations on 64 bits are optional, so those go word by word.
u64 gpuprim_shuffle(u64 value, u32 lane) {
  return join_words(gpuprim_shuffle(low_word(value), lane), gpuprim_shuffle(high_word(value), lane));
}
GPUPRIM_DEFINE_SHUFFLES(u64)
GPUPRIM_DEFINE_SUBGROUP_FOLDS(long_sum, u64, add_integer)

u64 warp_max(u64 value, u32 width) {
  const u32 high = warp_max(high_word(value), width);
  return join_words(warp_max(high_word(value) == high ? low_word(value) : 0u, width), high);
}
u64 warp_min(u64 value, u32 width) { return ~warp_max(~value, width); }
u64 warp_inclusive_sum(u64 value) { return long_sum_inclusive_scan(value); }

// Deals the block's warps to the lanes of this one. Where there are fewer warps than lanes, some are dealt again.
#define FOR_WARPS_OF_LANE(warp) \
  [[unroll]] for (u32 dealt = 0u, warp = lane_index() % warps; dealt < warps; dealt += lanes, warp += lanes)

// Defines block_exclusive_sum(value), the sum over the earlier threads. The block passes a barrier there, and must pass
// another before the next call.
#define DEFINE_BLOCK_EXCLUSIVE_SUM(T)                                    \
  shared T warp_sums[warps];                                             \
  T block_exclusive_sum(T value) {                                       \
    const T inclusive = warp_inclusive_sum(value);                       \
    if (lane_index() == lanes - 1u) warp_sums[warp_index()] = inclusive; \
    barrier();                                                           \
    T earlier = T(0);                                                    \
    [[unroll]] for (u32 warp = 0u; warp < warps - 1u; ++warp)            \
      earlier += choose(warp < warp_index(), warp_sums[warp], T(0));     \
    return earlier + inclusive - value;                                  \
  }
