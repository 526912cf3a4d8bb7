// Index[0] = the first index at which Passes holds, or -1. Blocks take stretches in order from a counter, which the
// first match closes. One block then reads the first stretch with a match again.
#include "plugins/vulkan/shaders/tile.glsl"

const u32 closed = 1u << 31;
const u32 no_match = ~0u;

shared u32 stretches[2];
shared u32 matched[2];
shared u32 first_match;

// The first match of this thread's share, counted from the tile's first item.
u32 match_in_tile(u64 tile, u64 count) {
  const Share share = share_of_tile(tile, count);
  Passes_Item passes[rows][run];
  LOAD_SHARE(Passes, share, passes)
  u32 offset = no_match;
  FOR_EACH_ITEM(row, k) {
    if (passes[rows - 1u - row][run - 1u - k].words[0] != 0u) offset = offset_of(rows - 1u - row, run - 1u - k);
  }
  return offset == no_match ? no_match : warp_index() * warp_items + lane_index() * run + offset;
}

void find_stretch() {
  const u64 count = item_count();
  if (thread_index() == 0u) {
    stretches[0] = atomicAdd(U32s(arguments.posts).at[0], 1u);
    matched[0] = matched[1] = 0u;
  }
  barrier();
  for (u32 taken = 1u;; ++taken) {
    const u32 slot = taken % 2u;
    const u32 stretch = stretches[slot ^ 1u];
    const u64 first_tile = stretch * arguments.stretch_tiles;
    if (stretch >= closed || first_tile * tile_items >= count) return;
    // The counter answers while the items are on their way.
    u32 next = closed;
    if (thread_index() == 0u && taken < arguments.most_stretches) next = atomicAdd(U32s(arguments.posts).at[0], 1u);
    for (u64 tile = first_tile; tile < first_tile + arguments.stretch_tiles; ++tile) {
      if (match_in_tile(tile, count) != no_match) matched[slot] = 1u;
    }
    if (thread_index() == 0u) stretches[slot] = next;
    barrier();
    if (matched[slot] == 0u) continue;
    if (thread_index() == 0u) {
      atomicOr(U32s(arguments.posts).at[0], closed);
      atomicMax(U32s(arguments.posts).at[1], ~stretch);
    }
    return;
  }
}

void find_item() {
  const u64 count = item_count();
  const u32 stretch = arguments.posts == 0ul ? 0u : ~U32s(arguments.posts).at[1];
  if (thread_index() == 0u) first_match = no_match;
  u64 index = ~0ul;
  for (u64 k = 0ul; stretch != no_match && k < arguments.stretch_tiles && index == ~0ul; ++k) {
    const u64 tile = stretch * arguments.stretch_tiles + k;
    const u32 match = warp_min(match_in_tile(tile, count));
    barrier();
    if (lane_index() == 0u) atomicMin(first_match, match);
    barrier();
    if (first_match != no_match) index = tile * tile_items + first_match;
  }
  if (thread_index() == 0u) Index_store(0ul, 0u, Index_Item(u32[](low_word(index), high_word(index))));
}
