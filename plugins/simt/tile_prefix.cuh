// The fold of all earlier tiles, found within one launch. `Operator` folds two summaries, and has their `start()`.
//
// Tiles form groups of one warp's width. A tile posts only its own total, and scans the totals of its group. The last
// tile of a group posts the group's total, and later the fold of all groups up to it. Groups are always folded one by
// one from the left, so the result does not depend on which posts a tile happens to see, and no tile waits on a chain.
#pragma once

#include "plugins/simt/partial.cuh"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

enum class Posted : u32 { nothing, total, running_total };

// A summary and what it stands for. In memory every word carries the mark beside 32 bits of the summary, so no fence is
// needed: a post is whole when its marks agree.
template <class Summary>
struct Post {
  static constexpr u32 words = (sizeof(Summary) + 3) / 4;

  Summary value;
  Posted mark;

  GPUPRIM_DEVICE static u64 of_tile(u64 posts, u64 tile) { return posts + tile * (8 * words); }
  GPUPRIM_DEVICE static u64 of_group(u64 posts, u64 group) { return posts + group * group_post_bytes; }

  GPUPRIM_DEVICE void write(u64 address) const {
    u32 bits[words] = {};
    memcpy(bits, &value, sizeof value);
#pragma unroll
    for (u32 k = 0; k < words; ++k) {
      store_relaxed(global<u64>(address) + k, u64{static_cast<u32>(mark)} << 32 | bits[k]);
    }
  }

  GPUPRIM_DEVICE static Post read(u64 address) {
    u32 bits[words];
    u32 marks = ~0U;
#pragma unroll
    for (u32 k = 0; k < words; ++k) {
      const u64 word = load_relaxed(global<u64>(address) + k);
      bits[k] = static_cast<u32>(word);
      marks &= static_cast<u32>(word >> 32);
    }
    Post post{{}, static_cast<Posted>(marks)};
    memcpy(&post.value, bits, sizeof post.value);
    return post;
  }

  // Lane k reads the post of the group k + 1 before `group`.
  GPUPRIM_DEVICE static Post read_earlier_group(u64 group_posts, u64 group) {
    return lane_index() < group ? read(of_group(group_posts, group - 1 - lane_index())) : Post{};
  }
};

// The summary of a scan that starts again at heads: the fold since the last one. Nothing before a head is waited for.
template <class T>
struct Tail {
  T value;
  u32 has_head;
};

template <class Summary>
GPUPRIM_DEVICE device::lane_mask lanes_with_heads(const Post<Summary>& /*post*/) {
  return 0;
}
template <class T>
GPUPRIM_DEVICE device::lane_mask lanes_with_heads(const Post<Tail<T>>& post) {
  return device::ballot(post.mark != Posted::nothing && post.value.has_head != 0);
}

// The fold of the start and the groups before `group`. `post` is a first reading of them.
template <class Summary, class Operator>
GPUPRIM_DEVICE Partial<Summary> fold_earlier_groups(u64 group_posts, u64 group, Post<Summary> post, Operator fold) {
  if (group == 0) return fold.start();
  u32 nearest;
  for (;;) {
    const device::lane_mask running = device::ballot(post.mark == Posted::running_total);
    const device::lane_mask missing = device::ballot(post.mark == Posted::nothing);
    nearest = first_lane(running);
    if (running != 0 && nearest < first_lane(missing)) break;
    pause();
    // Polls hold up the posts, so only what may help is read again.
    if (running == 0 || (post.mark == Posted::nothing && lane_index() < nearest)) {
      post = Post<Summary>::read_earlier_group(group_posts, group);
    }
  }
  Summary total = device::shuffle(post.value, nearest);
  while (nearest-- > 0) total = fold(total, device::shuffle(post.value, nearest));
  return {total, true};
}

// Called by one whole warp. Earlier tiles must have been started.
template <class Summary, class Operator>
GPUPRIM_DEVICE Partial<Summary> tile_prefix(u64 tile_posts, u64 group_posts, u64 tile, const Summary& tile_total,
                                            Operator fold) {
  using Post = simt::Post<Summary>;
  const u64 group = tile / lanes;
  const u32 place = tile % lanes;
  const bool closes_group = place == lanes - 1 && lane_index() == lanes - 1;
  if (lane_index() == 0) Post{tile_total, Posted::total}.write(Post::of_tile(tile_posts, tile));
  const Post earlier_group = Post::read_earlier_group(group_posts, group);

  Post post{tile_total, lane_index() < place ? Posted::nothing : Posted::total};
  device::lane_mask headed;
  for (;;) {
    if (post.mark == Posted::nothing) post = Post::read(Post::of_tile(tile_posts, group * lanes + lane_index()));
    headed = lanes_with_heads(post) & ((device::lane_mask{1} << place) - 1);
    // No post is missing after the last head.
    if (device::ballot(post.mark == Posted::nothing) <= headed) break;
    pause();
  }
  const Summary within_group = device::warp_inclusive_scan(post.value, fold);
  if (closes_group && group != 0) Post{within_group, Posted::total}.write(Post::of_group(group_posts, group));

  Partial<Summary> prefix{};
  if (headed == 0) prefix = fold_earlier_groups(group_posts, group, earlier_group, fold);
  if (closes_group)
    Post{prefix.before(within_group, fold), Posted::running_total}.write(Post::of_group(group_posts, group));
  if (place != 0) prefix.add(device::shuffle(within_group, place - 1), fold);
  return prefix;
}

template <class Source>
GPUPRIM_DEVICE void prefetch_tile(const Bindings& bound, u64 tile, u64 count) {
  if (lane_index() == 0 && (tile + 1) * tile_items <= count) {
    Source::prefetch(bound, tile * tile_items + warp_index() * warp_items, warp_items);
  }
}

// Keeps memory busy while tiles wait for each other. What is fetched much further ahead is evicted before its use.
template <class Source>
GPUPRIM_DEVICE void prefetch_later_tile(const Bindings& bound, u64 tile, u64 count) {
  prefetch_tile<Source>(bound, tile + gridDim.x * 3 / 8, count);
}

GPUPRIM_DEVICE bool has_block_for_each_tile(u64 count) { return u64{gridDim.x} * tile_items >= count; }

// Tiles are handed out in order, so that a tile only ever waits for blocks that are running.
// Unlike an add, an increment with a limit is not shared out in the warp, which would wait for the result at once.
GPUPRIM_DEVICE u32 take_tile(u64 next_tile, u32 only_tile) {
  return next_tile == 0 ? only_tile : atomicInc(global<u32>(next_tile), ~0U - 1);
}

// Of one tile.
template <class Summary>
struct WarpPrefixes {
  Summary totals[warps];
  Partial<Summary> prefixes[warps];

  // Called by one whole warp, once the totals are there.
  template <class Arguments, class Operator>
  GPUPRIM_DEVICE void find(const Arguments& arguments, u64 tile, Operator fold) {
    const Summary running = device::warp_inclusive_scan<warps>(totals[lane_index() % warps], fold);
    const Summary tile_total = device::shuffle(running, warps - 1);
    const Summary earlier_warps = device::shuffle_up(running, 1);
    Partial<Summary> prefix = arguments.next_tile == 0
                                  ? fold.start()
                                  : tile_prefix(arguments.tile_posts, arguments.group_posts, tile, tile_total, fold);
    if (lane_index() != 0) prefix.add(earlier_warps, fold);
    if (lane_index() < warps) prefixes[lane_index()] = prefix;
  }
};

// It lives in shared memory.
template <class Summary>
class TilesInOrder {
 public:
  // For each of the block's tiles of `count` items, `begin(tile)` gives the warp's summary, and then `end(tile,
  // prefix)` gets the fold of all that comes before the warp.
  template <class Arguments, class Operator, class Begin, class End>
  GPUPRIM_DEVICE void for_each(const Arguments& arguments, u64 count, Operator fold, Begin begin, End end) {
    if (thread_index() == 0) tile_ = take_tile(arguments.next_tile, 0);
    __syncthreads();
    for (u64 tile = tile_; tile * tile_items < count; tile = tile_) {
      const Summary warp_total = begin(tile);
      if (lane_index() == 0) warps_.totals[warp_index()] = warp_total;
      __syncthreads();

      if (warp_index() == 0) warps_.find(arguments, tile, fold);
      __syncthreads();

      u32 next_tile = 0;
      if (thread_index() == 0) next_tile = take_tile(arguments.next_tile, 1);
      end(tile, warps_.prefixes[warp_index()]);
      if (thread_index() == 0) tile_ = next_tile;
      __syncthreads();
    }
  }

 private:
  WarpPrefixes<Summary> warps_;
  u32 tile_;
};

}  // namespace gpuprim::simt
