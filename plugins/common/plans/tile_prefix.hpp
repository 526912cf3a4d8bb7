// The host's part in the kernels whose tiles need the fold of all earlier ones.
#pragma once

#include "plugins/common/tile.hpp"

namespace gpuprim::gpu {

// The posts of tiles whose summaries have so many bytes.
class TilePosts {
 public:
  TilePosts(Plan& plan, uint32_t summary_bytes)
      : plan_(plan), post_bytes_(ceil_div(summary_bytes, sizeof(uint32_t)) * sizeof(uint64_t)) {}

  void declare(Specialisation& kernels) const {
    kernels.constant("group_post_bytes", group_post_bytes());
    if (!plan_.capabilities().forward_progress) kernels.constant("patience", plan_.tuning().patience);
  }

  // Cleared scratch for the counter that hands out tiles, and for the posts of the tiles and of their groups.
  template <class Arguments>
  [[nodiscard]] Arguments take(uint64_t tiles) const {
    if (tiles <= 1) return {};
    const uint64_t group_bytes = ceil_div(tiles, plan_.capabilities().lanes) * group_post_bytes();
    const uint64_t bytes = line_bytes + group_bytes + tiles * post_bytes_;
    const uint64_t next_tile = plan_.scratch(bytes);
    plan_.clear(next_tile, bytes);
    const uint64_t group_posts = next_tile + line_bytes;
    return {.next_tile = next_tile, .tile_posts = group_posts + group_bytes, .group_posts = group_posts};
  }

 private:
  // All blocks use the counter and the groups' posts, so each has a line of the cache to itself.
  static constexpr uint32_t line_bytes = 128;
  [[nodiscard]] uint32_t group_post_bytes() const { return round_up(post_bytes_, line_bytes); }

  Plan& plan_;
  uint32_t post_bytes_;
};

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
