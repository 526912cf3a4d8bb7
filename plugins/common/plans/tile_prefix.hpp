// The host's part in the kernels whose tiles need the fold of all earlier ones.
#pragma once

#include "plugins/common/tile.hpp"

namespace gpuprim::gpu {

inline void declare_tile_prefix(const Plan& plan, Specialisation& kernels) {
  if (!plan.capabilities().forward_progress) kernels.constant("patience", plan.tuning().patience);
}

// Cleared scratch for the counter that hands out tiles, and for the posts of the tiles and of their groups.
template <class Arguments>
Arguments take_posts(Plan& plan, uint64_t tiles, uint32_t summary_bytes) {
  if (tiles <= 1) return {};
  const uint64_t post_bytes = ceil_div(summary_bytes, sizeof(uint32_t)) * sizeof(uint64_t);
  const uint64_t groups = ceil_div(tiles, plan.capabilities().lanes);
  // The counter has a cache line to itself.
  const uint64_t bytes = GPUPRIM_SCRATCH_ALIGNMENT + (tiles + groups) * post_bytes;
  const uint64_t next_tile = plan.scratch(bytes);
  plan.clear(next_tile, bytes);
  const uint64_t tile_posts = next_tile + GPUPRIM_SCRATCH_ALIGNMENT;
  return {.next_tile = next_tile, .tile_posts = tile_posts, .group_posts = tile_posts + tiles * post_bytes};
}

// For each item a thread moves `moved_bytes`, which if they are many takes loops.
template <class Arguments>
void launch_in_order(Plan& plan, const Kernel& kernel, uint64_t tiles, const Arguments& arguments,
                     uint32_t moved_bytes = 0) {
  const uint64_t tile_turns = 256 + uint64_t{8} * moved_bytes;
  const uint64_t wanted =
      plan.capabilities().forward_progress ? kernel.resident_blocks() : plan.blocks_for(kernel, tiles);
  plan.launch(kernel, plan.enough_blocks(tiles, wanted, tile_turns), arguments);
}

}  // namespace gpuprim::gpu
