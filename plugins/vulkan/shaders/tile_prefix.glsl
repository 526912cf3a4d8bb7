// The fold of all earlier tiles, found within one launch, on a device that may never run a block while another waits.
//
// Tiles form groups of one warp's width. A tile posts only its own total, and scans the totals of its group. The last
// tile of a group posts the group's total, and later the fold of all groups up to it. Groups are always folded one by
// one from the left, so the result does not depend on which posts a tile happens to see.
//
// No wait is longer than `patience` polls. After that a block makes the missing post itself, with the same folds as the
// tile that owes it, so a post has the same bits whoever makes it.
//
// It follows the definitions of `Summary`, a struct of SUMMARY_WORDS words with shuffles; of `join`, which folds two;
// and of `first_summary()`, which comes before all tiles if `has_first_summary`. If HAS_HEAD(summary) is defined,
// it says that nothing before the summary counts, so that nothing before it is waited for.
GPUPRIM_DEFINE_SUBGROUP_FOLDS(summary, Summary, join)

// The fold of some summaries, perhaps of none.
struct Prefix {
  Summary value;
  bool present;
};

Summary followed_by(Prefix prefix, Summary later) { return choose(prefix.present, join(prefix.value, later), later); }
void add(inout Prefix prefix, Summary later) { prefix = Prefix(followed_by(prefix, later), true); }
Prefix first_prefix() { return Prefix(first_summary(), has_first_summary); }

// The kernel defines it: the summary of this warp's items in a full tile, with the bits that the tile's owner gets.
Summary summarise_again(u32 tile);

// What a post stands for.
const u32 posted_nothing = 0u;
const u32 posted_total = 1u;
const u32 posted_running_total = 2u;

// In memory every word carries the mark above 16 bits of the item, so no fence and no 64-bit atomic is needed: a post
// is whole when its marks agree.
struct Post {
  Summary value;
  u32 mark;
};

const u32 post_words = 2u * SUMMARY_WORDS;

u64 post_of_tile(u32 tile) { return arguments.tile_posts + u64(tile) * (4u * post_words); }
u64 post_of_group(u32 group) { return arguments.group_posts + u64(group) * group_post_bytes; }

// A post may be made several times, and a late total must not replace a running total.
void write_post(u64 address, Summary value, u32 mark) {
  U32s words = U32s(address);
  [[unroll]] for (u32 w = 0u; w < post_words; ++w) {
    atomicMax(words.at[w], mark << 16 | (value.words[w / 2u] >> w % 2u * 16u & 0xFFFFu));
  }
}

Post read_post(u64 address) {
  Post post = Post(ZERO(Summary), 0xFFFFu);
  [[unroll]] for (u32 w = 0u; w < post_words; ++w) {
    const u32 word = load_relaxed(address + 4u * w);
    post.value.words[w / 2u] |= (word & 0xFFFFu) << w % 2u * 16u;
    post.mark &= word >> 16;
  }
  return post;
}

// Lane k reads the post of the group k + 1 before `group`. Before the first group there is nothing to miss.
Post read_earlier_group(u32 group) {
  if (lane_index() >= group) return Post(ZERO(Summary), posted_total);
  return read_post(post_of_group(group - 1u - lane_index()));
}

// Reads the totals of the first `count` tiles of a group, a lane each. Gives the first that is missing, or `lanes`.
u32 await_tiles(u32 group, u32 count, inout Summary total) {
  bool lacks = lane_index() < count;
  u32 missing = 0u;
  for (u32 poll = 0u; poll < patience && missing != lanes; ++poll) {
    if (lacks) {
      const Post post = read_post(post_of_tile(group * lanes + lane_index()));
      total = post.value;
      lacks = post.mark == posted_nothing;
    }
#ifdef HAS_HEAD
    const LaneMask headed = ballot(!lacks && lane_index() < count && HAS_HEAD(total));
    if ((headed & LaneMask(gl_SubgroupGtMask)) != LaneMask(0u)) lacks = false;
#endif
    missing = first_lane(lacks);
  }
  return missing;
}

// Folds Init and the groups before `group`, of which `post` is a first reading. Gives `group`, or if it cannot, an
// earlier group that has yet to be closed.
u32 await_groups(u32 group, Post post, out Prefix prefix) {
  prefix = first_prefix();
  if (group == 0u) return group;
  u32 nearest;
  for (u32 poll = 1u;; ++poll) {
    nearest = first_lane(post.mark == posted_running_total);
    const u32 missing = first_lane(post.mark == posted_nothing);
    if (nearest < missing) break;
    if (poll >= patience) return group - min(missing + 1u, min(group, lanes));
    // Polls hold up the posts, so only what may help is read again.
    if (nearest == lanes || (post.mark == posted_nothing && lane_index() < nearest)) post = read_earlier_group(group);
  }
  prefix = Prefix(gpuprim_shuffle(post.value, nearest), true);
  while (nearest-- > 0u) prefix.value = join(prefix.value, gpuprim_shuffle(post.value, nearest));
  return group;
}

const u32 no_tile = ~0u;

// Called by one whole warp. Finds the prefix and gives no_tile, or gives an earlier tile whose total must be posted
// before the next try. Each turn of the loop closes a group or moves to an earlier one.
u32 try_tile_prefix(u32 tile, Summary tile_total, out Prefix prefix) {
  const u32 own_group = tile / lanes;
  const u32 place = tile % lanes;
  for (u32 group = own_group;;) {
    const bool helps = group != own_group;
    const bool closes = lane_index() == lanes - 1u && (helps || (place == lanes - 1u && WITHHOLDS_POSTS == 0));
    const Post earlier_group = read_earlier_group(group);

    Summary total = tile_total;
    const u32 missing = await_tiles(group, helps ? lanes : place, total);
    if (missing != lanes) return group * lanes + missing;
    const Summary within_group = summary_inclusive_scan(total);
    if (closes && group != 0u) write_post(post_of_group(group), within_group, posted_total);

    u32 open_group = group;
    prefix = Prefix(ZERO(Summary), false);
#ifdef HAS_HEAD
    if (!subgroupAny((helps || lane_index() < place) && HAS_HEAD(total)))
#endif
      open_group = await_groups(group, earlier_group, prefix);
    if (open_group != group) {
      group = open_group;
      continue;
    }
    if (closes) write_post(post_of_group(group), followed_by(prefix, within_group), posted_running_total);
    if (!helps) {
      const Summary earlier_tiles = gpuprim_shuffle(within_group, (place - 1u) % lanes);
      if (place != 0u) add(prefix, earlier_tiles);
      return no_tile;
    }
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    group = own_group;
  }
}

shared Summary warp_summaries[warps];
shared Summary tile_prefix;
shared u32 missing_tile;
shared u32 taken_tile;

// The fold of the summaries of the first `count` warps, one at least. There may be more warps than lanes.
Summary fold_warp_summaries(u32 count) {
  Summary total = warp_summaries[0];
  for (u32 warp = 1u; warp < count; ++warp) total = join(total, warp_summaries[warp]);
  return total;
}

// The block must pass a barrier before `warp_summaries` is used again.
void post_total_of(u32 tile) {
  const Summary own = summarise_again(tile);
  if (lane_index() == 0u) warp_summaries[warp_index()] = own;
  barrier();
  if (thread_index() == 0u) write_post(post_of_tile(tile), fold_warp_summaries(warps), posted_total);
}

// A scan in place may overwrite a tile's items while another block folds them. So it posts all totals beforehand.
void post_totals() {
  const u32 full_tiles = u32(item_count() / tile_items);
  for (u32 tile = block_index(); tile < full_tiles; tile += block_count()) {
    post_total_of(tile);
    barrier();
  }
}

// The whole block calls it. Gives the fold of all that comes before this warp, whose summary is `own`.
Prefix find_warp_prefix(u32 tile, Summary own) {
  if (lane_index() == 0u) warp_summaries[warp_index()] = own;
  barrier();
  const bool looks_back = warp_index() == 0u && tile != 0u;
  // The first warp has no earlier ones, and needs the tile's total instead.
  const Summary warps_total = fold_warp_summaries(warp_index() == 0u ? warps : warp_index());
  if (thread_index() == 0u && arguments.next_tile != 0ul && WITHHOLDS_POSTS == 0) {
    write_post(post_of_tile(tile), warps_total, posted_total);
  }
  Prefix prefix = first_prefix();
  while (tile != 0u) {
    if (looks_back) {
      const u32 missing = try_tile_prefix(tile, warps_total, prefix);
      if (lane_index() == 0u) {
        missing_tile = missing;
        tile_prefix = prefix.value;
      }
    }
    barrier();
    const u32 missing = missing_tile;
    prefix = Prefix(tile_prefix, true);
    if (missing == no_tile) break;
    post_total_of(missing);
    memory_barrier();
  }
  if (warp_index() != 0u) add(prefix, warps_total);
  return prefix;
}

u32 take_tile() {
  if (thread_index() == 0u)
    taken_tile = arguments.next_tile == 0ul ? 0u : atomicAdd(U32s(arguments.next_tile).at[0], 1u);
  barrier();
  return taken_tile;
}

// Tiles are handed out in order, so that a tile only ever looks back at blocks that have started. A block takes no more
// than its part of them, as a software device limits the turns of its loops. The body calls take_tile().
#define FOR_EACH_TURN(count) \
  for (u32 turn = block_index(), turns = u32(ceil_div(count, u64(tile_items))); turn < turns; turn += block_count())
