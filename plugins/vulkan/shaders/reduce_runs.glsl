// Folds each run of equal keys, in one pass. A run's total is stored by the head of the next, and one more head stands
// after the last item. Each warp packs its heads in shared memory while the earlier tiles are counted.
#include "plugins/vulkan/shaders/head_scan.glsl"
#include "plugins/vulkan/shaders/outlet.glsl"
#include "plugins/vulkan/shaders/runs_summary.glsl"

Summary join(Summary a, Summary b) { return summary_of(joined_tail(a, b), heads_of(a) + heads_of(b)); }

// The first item is a head, so nothing is folded with this tail.
#define has_first_summary true
Summary first_summary() { return ZERO(Summary); }
#include "plugins/vulkan/shaders/tile_prefix.glsl"

shared u16 places[warps * warp_items];
u32 place_of_head(u32 rank) { return u32(places[warp_index() * warp_items + rank]); }

#if COUNTS_ITEMS
// The fold of the warp's items before `end` and after `heads` of its heads, from the last of those on.
Item length_before(u32 end, u32 heads) {
  Item total = ZERO(Item);
  total.words[0] = end - choose(heads != 0u, place_of_head(max(heads, 1u) - 1u), 0u);
  return total;
}
Item ended_by_head(u32 rank) { return length_before(place_of_head(rank), rank); }
#else
shared Item totals[warps * warp_items];  // of the warp's items in the run that each head ends
Item ended_by_head(u32 rank) { return totals[warp_index() * warp_items + rank]; }
#endif

// It holds one run at a time, as it is seldom used.
Summary summarise_again(u32 tile) {
  Total tail = no_total();
  u32 count = 0u;
  [[dont_unroll]] for (u32 row = 0u; row < rows; ++row) {
    const u64 first = u64(tile) * tile_items + warp_index() * warp_items + place_of(row, 0u);
    Item own[run];
    u32 heads = 0u;
    UNROLLED for (u32 k = 0u; k < run; ++k) {
      own[k] = In_at(first, k);
      if (first + k == 0ul || Same_apply(Keys_at(first - 1ul, k), Keys_at(first, k)).words[0] == 0u) heads |= 1u << k;
    }
    scan_row_from_heads(own, heads, tail, true);
    count += count_bits(heads);
  }
  return summary_of(tail.value, warp_sum(count));
}

Summary pack_heads(u32 tile, u64 count) {
  const Share share = share_of_tile(tile, count);
  Keys_Item keys[rows][run];
  LOAD_SHARE(Keys, share, keys)
#if !COUNTS_ITEMS
  Item items[rows][run];
  LOAD_SHARE(In, share, items)
#endif

  u32 heads;
  MARK_HEADS(Keys, Same, share, keys, heads)
  if (!share.full) heads = (heads | ~present_marks(share)) & present_marks(share_of_tile(tile, count + 1ul));
  Total tail = no_total();
#if !COUNTS_ITEMS
  scan_from_heads(items, heads, tail, true);
#endif

  const u32 first = warp_index() * warp_items;
  u32 ranks[rows];
  const u32 end = rank_marked(heads, first, ranks);
  FOR_EACH_ITEM(row, k) {
    if (is_marked(heads, row, k)) {
#if !COUNTS_ITEMS
      totals[ranks[row]] = items[row][k];
#endif
      places[ranks[row]++] = u16(place_of(row, k));
    }
  }
#if COUNTS_ITEMS
  warp_sync();
  tail.value = length_before(warp_items, end - first);
#endif
  return summary_of(tail.value, end - first);
}

// For the warp's head of that rank.
Finish_Item total_before(u32 rank, Summary earlier) {
  Item total = ended_by_head(rank);
  if (rank == 0u) total = choose(place_of_head(0u) == 0u, tail_of(earlier), fold(tail_of(earlier), total));
  total = after_init(total);
  return Finish_apply(total, total);
}

void reduce_tile(u32 tile, u64 count) {
  const Summary own = pack_heads(tile, count);
  const Summary earlier = find_warp_prefix(tile, own).value;

  const u32 heads = u32(heads_of(own));
  const u64 warp_first = u64(tile) * tile_items + warp_index() * warp_items;
  const u32 after_last = count - warp_first < warp_items ? 1u : 0u;
  STORE_IN_OUTLET(Heads, HeadsFirst, HeadsRoom, heads_of(earlier), heads - after_last, k,
                  Head_at(warp_first, place_of_head(k)))
  const u32 ends_nothing = warp_first == 0ul ? 1u : 0u;
  STORE_IN_OUTLET(Totals, TotalsFirst, TotalsRoom, heads_of(earlier) + ends_nothing - 1ul, heads - ends_nothing, k,
                  total_before(k + ends_nothing, earlier))

  if (after_last == 0u || lane_index() != 0u) return;
  const u64 runs = heads_of(earlier) + heads - 1ul;
  REPORT_LACK_OF_ROOM(Totals, TotalsFirst, TotalsRoom, runs)
  RunCount_store(0ul, 0u, long_item(runs));
}

void reduce_runs() {
  const u64 count = item_count();
  FOR_EACH_TURN(count + 1ul) reduce_tile(take_tile(), count);
}
