// Merges `ways` sorted runs, a tile of the result at a time. One launch finds each tile's window, which is the stretch
// of every run that goes into it. The next brings windows into shared memory, where each thread merges a few items.
//
// Cuts can cross only if the input is not sorted. Items then stay where they are, so that none is lost or repeated.
#include "plugins/vulkan/shaders/block_arithmetic.glsl"

#define Item In_Item

// An index among all the items.
#if LONG_OFFSETS
#define Offset u64
#else
#define Offset u32
#endif

#define FOR_EACH_WAY(way) [[unroll]] for (u32 way = 0u; way < ways; ++way)
#define FOR_THREAD_ITEMS(k) UNROLLED for (u32 k = 0u; k < thread_items; ++k)

bool less(Item a, Item b) { return Less_apply(a, b).words[0] != 0u; }

// Runs that lie one after another.
struct Runs {
  Offset bounds[ways + 1u];
};

// A place in each run.
struct Cut {
  Offset at[ways];
};

// The tile's slots up to ends[way] are filled from that run, each with the item at slot + shifts[way].
struct Window {
  Offset shifts[ways];
  u32 ends[ways];
};

// The including file defines these: a run's item at a position, what a tile is cut from, and how it is cut.
Item read_item(u32 way, Offset position);
Runs runs_of(u64 tile);
Cut cut_at(Runs runs, Offset rank);

// With the items where they are: those before `middle` count as one run, and the others as a second.
Window uncut_window(u64 tile, u64 middle, u64 count) {
  const u64 first = tile * tile_items;
  Window window;
  FOR_EACH_WAY(way) {
    window.shifts[way] = Offset(first);
    window.ends[way] = u32(min(max(way == 0u ? middle : count, first) - first, u64(tile_items)));
  }
  return window;
}

u32 count_of(Window window) { return window.ends[ways - 1u]; }

// Moves the cut on by `step` items at a time, while that cannot take it past the `left` items that it still lacks. Of
// the items that are `step` ahead in their runs, the least has fewer than `step` before it in each of the others.
void advance_cut(Runs runs, Offset step, inout Offset left, inout Cut cut) {
  Item ahead[ways];
  FOR_EACH_WAY(way) ahead[way] = ZERO(Item);
  for (u32 moved = ways; left > ways * (step - 1u); left -= step) {
    bool reaches[ways];
    FOR_EACH_WAY(way) {
      reaches[way] = runs.bounds[way + 1u] - cut.at[way] >= step;
      if ((moved == ways || moved == way) && reaches[way]) ahead[way] = read_item(way, cut.at[way] + step - 1u);
    }
    Item least = ZERO(Item);
    moved = ways;
    FOR_EACH_WAY(way) {
      const bool wins = reaches[way] && (moved == ways || less(ahead[way], least));
      least = choose(wins, ahead[way], least);
      moved = wins ? way : moved;
    }
    FOR_EACH_WAY(way) cut.at[way] += way == moved ? step : Offset(0);
  }
}

// The cut before which lie the first `rank` items of the merge. Steps are powers of two, so all tiles look at the same
// few items until the steps are shorter than a tile, and those come from the cache.
Cut find_cut(Runs runs, Offset rank) {
  Cut cut;
  FOR_EACH_WAY(way) cut.at[way] = runs.bounds[way];
  for (Offset step = Offset(1) << bit_width(rank / (2u * ways)); step != 0u; step /= 2u) {
    advance_cut(runs, step, rank, cut);
  }
  return cut;
}

// For each run, the two words of its shift and then its end.
WordQuads stored_window(u64 tile) { return WordQuads(arguments.windows + tile * (16u * ways)); }

// It is empty if the cuts cross.
void write_window(u64 tile, Cut first, Cut end) {
  bool crosses = false;
  FOR_EACH_WAY(way) crosses = crosses || end.at[way] < first.at[way];
  if (crosses && arguments.disordered != 0ul) U32s(arguments.disordered).at[0] = 1u;
  u32 slot = 0u;
  FOR_EACH_WAY(way) {
    const u64 shift = u64(first.at[way]) - slot;
    slot += crosses ? 0u : u32(end.at[way] - first.at[way]);
    stored_window(tile).at[way] = uvec4(low_word(shift), high_word(shift), slot, 0u);
  }
}

// For tiles that start `stride` items apart. A lane's tile ends at the cut of the next lane, so the last lane of a warp
// has no tile.
void find_windows(u64 count, u32 stride) {
  const u64 tiles = ceil_div(count, u64(stride));
  for (u64 warp = u64(block_index()) * warps + warp_index(); warp * (lanes - 1u) < tiles;
       warp += block_count() * warps) {
    const u64 tile = warp * (lanes - 1u) + lane_index();
    const Runs runs = runs_of(tile);
    const Cut first = cut_at(runs, tile < tiles ? Offset(tile * stride - runs.bounds[0]) : Offset(0));
    Cut end;
    FOR_EACH_WAY(way) {
      const Offset next = gpuprim_shuffle_down(first.at[way], 1u);
      end.at[way] = (tile + 1u) * stride >= runs.bounds[ways] ? runs.bounds[way + 1u] : next;
    }
    if (tile < tiles && lane_index() != lanes - 1u) write_window(tile, first, end);
  }
}

// `middle` is as in uncut_window.
Window take_window(u64 tile, u64 middle, u64 count) {
  if (arguments.windows == 0ul) return uncut_window(0ul, middle, count);
  Window window;
  FOR_EACH_WAY(way) {
    const uvec4 stored = stored_window(tile).at[way];
    window.shifts[way] = Offset(join_words(stored.x, stored.y));
    window.ends[way] = stored.z;
  }
  if (arguments.disordered != 0ul && U32s(arguments.disordered).at[0] != 0u) return uncut_window(tile, middle, count);
  return window;
}

#if defined(KERNEL_cut_tiles) || defined(KERNEL_sum_results)
shared Item slots[1];
#else
shared Item slots[tile_items + thread_items + 1u];  // threads read a little past their runs
#endif
shared u32 starts[threads];
shared bool tile_disordered;

// The part of a window that one thread loads. Threads are dealt to the runs, so that each reads only one; they take an
// item more than they merge, which leaves enough of them.
struct Share {
  u32 way;  // `ways` if it has none
  u32 first;
  u32 last;
  u32 stride;
  Offset shift;
};

const u32 share_items = thread_items + 1u;

Share share_of(Window window) {
  Share share = Share(ways, 0u, 0u, 0u, Offset(0));
  u32 member = thread_index();
  u32 start = 0u;
  FOR_EACH_WAY(way) {
    const u32 members = ceil_div(window.ends[way] - start, share_items);
    if (member < members) share = Share(way, start + member, window.ends[way] - 1u, members, window.shifts[way]);
    member -= members;
    start = window.ends[way];
  }
  return share;
}

// To load the last slot again costs less than a test.
u32 slot_of(Share share, u32 k) { return min(share.first + k * share.stride, share.last); }

// For a run whose item at a position is the source's at position - base. Loads that choose their source one by one
// would wait for each other.
#define LOAD_SHARE(Source, base, share)                                                   \
  if (share.way != ways) {                                                                \
    Item loaded[share_items];                                                             \
    UNROLLED for (u32 k = 0u; k < share_items; ++k) {                                     \
      loaded[k] = Source##_at(u64(slot_of(share, k) + (share.shift - base)), 0u);         \
    }                                                                                     \
    UNROLLED for (u32 k = 0u; k < share_items; ++k) slots[slot_of(share, k)] = loaded[k]; \
  }

void finish_loading() {
  if (thread_index() == 0u) tile_disordered = false;
  barrier();
}

// The block must pass a barrier before it loads another tile.
#define STORE_TILE(Sink, first, count)                            \
  FOR_EACH_LEFT(k, thread_items, threads, count - thread_index(), \
                Sink##_store(first + thread_index(), k * threads, slots[thread_index() + k * threads]))

// The first `count` of a thread's items go to the slots from `first` on.
void put_items(Item items[thread_items], u32 first, u32 count) {
  FOR_EACH_LEFT(k, thread_items, 1u, count, slots[first + k] = items[k])
  barrier();
}

// Two neighbouring runs in shared memory.
struct RunPair {
  u32 first;
  u32 middle;
  u32 end;
};

u32 opposite(RunPair pair, u32 slot, u32 rank) { return pair.middle + rank + pair.first - slot; }

// Where the first run is cut by the first `rank` items of the merge. The second is cut at `opposite` that slot.
u32 cut_pair(RunPair pair, u32 rank) {
  u32 low = pair.first + rank - min(rank, pair.end - pair.middle);
  u32 high = min(pair.first + rank, pair.middle);
  while (low < high) {
    const u32 slot = (low + high) / 2u;
    const bool beyond = less(slots[opposite(pair, slot, rank) - 1u], slots[slot]);
    high = beyond ? slot : high;
    low = beyond ? low : slot + 1u;
  }
  return low;
}

void merge_serially(u32 a, u32 a_end, u32 b, u32 b_end, out Item merged[thread_items]) {
  Item at_a = slots[a];
  Item at_b = slots[b];
  FOR_THREAD_ITEMS(k) {
    const bool b_is_less = less(at_b, at_a);
    const bool a_is_over = a >= a_end;
    const bool b_wins = b < b_end && b_is_less;
    const bool takes_b = a_is_over || b_wins;
    merged[k] = choose(takes_b, at_b, at_a);
    a = takes_b ? a : a + 1u;
    b = takes_b ? b + 1u : b;
    // One load for both sides has fewer bank conflicts than one for each.
    const Item next = slots[takes_b ? b : a];
    at_a = choose(takes_b, at_a, next);
    at_b = choose(takes_b, next, at_b);
  }
}

// Merges pairs of runs where they lie. The whole block calls, and this thread is the `member`th of those on `pair`.
void merge_pairs(RunPair pair, u32 member) {
  const u32 pair_count = pair.end - pair.first;
  const u32 rank = min(member * thread_items, pair_count);
  const u32 end_rank = min(rank + thread_items, pair_count);
  const u32 a = cut_pair(pair, rank);
  starts[thread_index()] = a;
  barrier();

  u32 a_end = pair.middle;
  if (end_rank != pair_count) a_end = starts[thread_index() + 1u];
  if (a_end - a > end_rank - rank) tile_disordered = true;
  Item merged[thread_items];
  merge_serially(a, a_end, opposite(pair, a, rank), opposite(pair, a_end, end_rank), merged);
  barrier();

  put_items(merged, pair.first + rank, tile_disordered ? 0u : end_rank - rank);
}
