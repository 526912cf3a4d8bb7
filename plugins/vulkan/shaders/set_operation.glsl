// A set operation on In and Second. Among equal items, the nth of one input is the partner of the nth of the other.
// Cuts are those of a merge, moved so that they part no partners; what lies between two is then a set operation of its
// own. The tiles are gone through twice: to count their results, and to write them.
#include "plugins/vulkan/shaders/merge_inputs.glsl"

// As in plugins/simt/merge_arguments.h.
const u32 keeps_lone_first = 1u;
const u32 keeps_lone_second = 2u;
const u32 keeps_partners = 4u;

// A cut may move back by one item.
const u32 tile_stride = tile_items - 1u;
const u32 most_results = thread_items + 1u;

// One kernel balances cuts of the inputs, and another those of a tile.
#ifdef KERNEL_cut_tiles
#define Index Offset
Item item_at(Index place) { return read_item(place < first_count ? 0u : 1u, place); }
#else
#define Index u32
Item item_at(Index place) { return slots[place]; }
#endif

// How many items equal `key` in a row, up to `limit`: from `place` on, or else before it. Few steps find few items.
Index count_equals(Item key, Index place, Index limit, bool onwards) {
  Index found = Index(0);
  bool grows = true;
  for (Index step = Index(1); step != 0u; step = grows ? 2u * step : step / 2u) {
    bool advances = step <= limit - found;
    if (advances && onwards) advances = !less(key, item_at(place + found + step - 1u));
    if (advances && !onwards) advances = !less(item_at(place - found - step), key);
    found += advances ? step : Index(0);
    grows = grows && advances;
  }
  return found;
}

// For the cut at `a` and `b` of the runs [0, middle) and [middle, end). A merge takes equal items from the first run
// first, so some of those are traded for their partners.
void balance(Index middle, Index end, inout Index a, inout Index b) {
  if (a == 0u || b == end) return;
  const Item key = item_at(a - 1u);
  if (less(key, item_at(b))) return;
  const Index in_first = count_equals(key, a, a, false);
  const Index excess = in_first - min(in_first, count_equals(key, b, b - middle, false));
  const Index traded = count_equals(key, b, min(excess / 2u, end - b), true);
  a -= traded == excess / 2u ? excess - traded : traded;
  b += traded;
}

void report_results(u64 results) {
  Total_store(0ul, 0u, Words2(u32[](low_word(results), high_word(results))));
  check_room(results);
}

U64s results_of(u64 tile) { return U64s(arguments.results + 8u * tile); }

#if defined(KERNEL_cut_tiles)

Cut cut_at(Runs runs, Offset rank) {
  Cut cut = find_cut(runs, rank);
  balance(first_count, both_count, cut.at[0], cut.at[1]);
  return cut;
}

void cut_tiles() {
  count_inputs();
  find_windows(u64(both_count), tile_stride);
}

#elif defined(KERNEL_combine_tiles)

DEFINE_BLOCK_EXCLUSIVE_SUM(u32)
shared u32 tile_results;

// Walks the thread's part of the tile. Gives a bit for each of `items` that is a result.
u32 find_results(RunPair pair, out Item items[most_results]) {
  const u32 rank = min(thread_index() * thread_items, pair.end);
  u32 a = cut_pair(pair, rank);
  u32 b = opposite(pair, a, rank);
  balance(pair.middle, pair.end, a, b);
  starts[thread_index()] = a | b << 16;
  barrier();

  u32 ends = pair.middle | pair.end << 16;
  if (thread_index() != threads - 1u) ends = starts[thread_index() + 1u];
  u32 kept = 0u;
  UNROLLED for (u32 k = 0u; k < most_results; ++k) {
    const Item at_a = slots[a];
    const Item at_b = slots[b];
    const bool a_is_less = less(at_a, at_b);
    const bool b_is_less = less(at_b, at_a);
    const bool has_b = b < ends >> 16;
    const bool takes_a = a < (ends & 0xFFFFu) && !(has_b && b_is_less);
    const bool takes_b = has_b && !(takes_a && a_is_less);
    const u32 kind = takes_a ? (takes_b ? keeps_partners : keeps_lone_first) : (takes_b ? keeps_lone_second : 0u);
    items[k] = choose(takes_a, at_a, at_b);
    kept |= (u32(arguments.keeps) & kind) != 0u ? 1u << k : 0u;
    a += u32(takes_a);
    b += u32(takes_b);
  }
  return kept;
}

// Input that is not sorted can give more results than the tile has items; those are dropped.
void combine_tile(u64 tile) {
  Item items[most_results];
  const RunPair pair = load_inputs(tile);
  const u32 kept = find_results(pair, items);
  u32 slot = block_exclusive_sum(count_bits(kept));
  if (thread_index() == threads - 1u) {
    const u32 results = min(slot + count_bits(kept), pair.end);
    tile_results = results;
    if (arguments.windows == 0ul) {
      report_results(u64(results));
    } else if (arguments.writes == 0ul) {
      results_of(tile).at[0] = u64(results);
    }
  }
  if (!Out_present || arguments.writes == 0ul) return;

  UNROLLED for (u32 k = 0u; k < most_results; ++k) {
    if ((kept >> k & 1u) != 0u && slot < tile_items) slots[slot++] = items[k];
  }
  barrier();
  u64 first = 0ul;
  if (arguments.windows != 0ul) first = results_of(tile).at[0];
  store_results(first, tile_results);
}

void combine_tiles() {
  count_inputs();
  const u64 tiles = arguments.windows == 0ul ? 1ul : ceil_div(u64(both_count), u64(tile_stride));
  for (u64 tile = block_index(); tile < tiles; tile += block_count()) combine_tile(tile);
}

#else

DEFINE_BLOCK_EXCLUSIVE_SUM(u64)

// One block turns each tile's results into those of the tiles before it.
void sum_results() {
  count_inputs();
  const u64 tiles = ceil_div(u64(both_count), u64(tile_stride));
  const u64 each = ceil_div(tiles, u64(threads));
  const u64 first = thread_index() * each;
  const u64 end = min(first + each, tiles);
  u64 sum = 0ul;
  for (u64 tile = first; tile < end; ++tile) sum += results_of(tile).at[0];
  sum = block_exclusive_sum(sum);
  for (u64 tile = first; tile < end; ++tile) {
    const u64 results = results_of(tile).at[0];
    results_of(tile).at[0] = sum;
    sum += results;
  }
  if (thread_index() == threads - 1u) report_results(sum);
}

#endif
