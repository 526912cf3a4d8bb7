// As TilesInOrder, for kernels whose tiles wait in shared memory. The block has one more warp, which finds a tile's
// prefix while the others begin the next tile.
#pragma once

#include "plugins/simt/tile_prefix.cuh"

namespace gpuprim::simt {

constexpr u32 scouted_threads = threads + lanes;

// It lives in shared memory. `Kept` is what a warp keeps of a tile.
template <class Summary, class Kept>
class ScoutedTiles {
 public:
  // For each of the block's tiles of `count` items, `begin(tile, kept)` gives the warp's summary. Later `end(tile,
  // prefix, summary, kept)` also gets the fold of all that comes before the warp.
  template <class Arguments, class Operator, class Begin, class End>
  GPUPRIM_DEVICE void for_each(const Arguments& arguments, u64 count, Operator fold, Begin begin, End end) {
    constexpr u32 none = ~0U;
    // The shuffle shows that the lanes stay together. Where they might part, ptxas 13.0 can run out of predicates.
    const u32 warp = device::shuffle(warp_index(), 0);
    // With a block for each tile, none should take two.
    const bool takes_more = !has_block_for_each_tile(count);
    const auto unless_past_end = [&](u32 tile) { return u64{tile} * tile_items < count ? tile : none; };
    if (thread_index() == 0) sides_[0].tile = unless_past_end(take_tile(arguments.next_tile, 0));
    __syncthreads();
    u32 earlier = none;
#pragma unroll 1
    for (u32 side = 0;; side ^= 1) {
      Side& now = sides_[side];
      Side& other = sides_[side ^ 1];
      const u32 tile = now.tile;
      if (warp == warps) {
        u32 next = none;
        if (lane_index() == 0 && takes_more && tile != none) next = take_tile(arguments.next_tile, 0);
        if (earlier != none) other.warps.find(arguments, earlier, fold);
        if (lane_index() == 0) other.tile = unless_past_end(next);
      } else if (tile != none) {
        const Summary own = begin(tile, now.kept[warp]);
        if (lane_index() == 0) now.warps.totals[warp] = own;
      }
      __syncthreads();
      if (warp != warps && earlier != none) {
        end(earlier, other.warps.prefixes[warp], other.warps.totals[warp], other.kept[warp]);
        warp_sync();
      }
      if (tile == none) return;
      earlier = tile;
    }
  }

 private:
  struct Side {
    Kept kept[simt::warps];
    WarpPrefixes<Summary> warps;
    u32 tile;
  };

  Side sides_[2];
};

}  // namespace gpuprim::simt
