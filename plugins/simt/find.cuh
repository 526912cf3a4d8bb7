// Index[0] = the first index at which Passes holds, or -1. Blocks take stretches in order from a counter, which the
// first match closes. One block then reads the first stretch with a match again.
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/find_arguments.h"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

constexpr u32 closed = 1U << 31U;
constexpr u32 no_match = ~0U;

struct FindShared {
  u32 stretches[2];
  u32 first_match;
};

// The first match of this thread's share, counted from the tile's first item.
GPUPRIM_DEVICE u32 match_in_tile(const Bindings& bound, u64 tile, u64 count) {
  const Share share = Share::of_tile(tile, count);
  Passes::Item passes[rows][run];
  load_share<Passes>(bound, share, passes);
  u32 offset = no_match;
#pragma unroll
  for (u32 left = rows * run; left > 0; --left) {
    const u32 row = (left - 1) / run;
    const u32 k = (left - 1) % run;
    if (passes[row][k].f0) offset = row * row_items + k;
  }
  return offset == no_match ? no_match : warp_index() * warp_items + lane_index() * run + offset;
}

GPUPRIM_DEVICE void find_stretch(const FindArguments& arguments, const Bindings& bound, FindShared& shared) {
  const u64 count = item_count(bound);
  u32* posts = global<u32>(arguments.posts);
  if (thread_index() == 0) shared.stretches[0] = atomicAdd(&posts[0], 1U);
  __syncthreads();
  for (u32 slot = 0;; slot ^= 1U) {
    const u32 stretch = shared.stretches[slot];
    const u64 first_tile = stretch * arguments.stretch_tiles;
    if (stretch >= closed || first_tile * tile_items >= count) return;
    // The counter answers while the items are on their way.
    const u32 next = thread_index() == 0 ? atomicAdd(&posts[0], 1U) : 0;
    bool found = false;
#pragma unroll 1
    for (u64 tile = first_tile; tile < first_tile + arguments.stretch_tiles; ++tile) {
      found |= match_in_tile(bound, tile, count) != no_match;
    }
    if (thread_index() == 0) shared.stretches[slot ^ 1U] = next;
    if (!__syncthreads_or(found)) continue;
    if (thread_index() == 0) {
      atomic_or(&posts[0], closed);
      atomic_max(&posts[1], ~stretch);
    }
    return;
  }
}

GPUPRIM_DEVICE void find_item(const FindArguments& arguments, const Bindings& bound, FindShared& shared) {
  const u64 count = item_count(bound);
  const u32 stretch = arguments.posts == 0 ? 0 : ~global<u32>(arguments.posts)[1];
  if (thread_index() == 0) shared.first_match = no_match;
  __syncthreads();
  i64 index = -1;
  for (u64 k = 0; stretch != no_match && k < arguments.stretch_tiles && index < 0; ++k) {
    const u64 tile = stretch * arguments.stretch_tiles + k;
    const u32 match = warp_min(match_in_tile(bound, tile, count));
    if (match != no_match && lane_index() == 0) atomicMin(&shared.first_match, match);
    if (__syncthreads_or(match != no_match)) index = static_cast<i64>(tile * tile_items + shared.first_match);
  }
  if (thread_index() == 0) Index::store(bound, 0, {index});
}

GPUPRIM_KERNEL(find_stretch, FindArguments, FindShared, threads, blocks)
GPUPRIM_KERNEL(find_item, FindArguments, FindShared, threads, 1)

}  // namespace gpuprim::simt
