// Folds each run of equal keys, in one pass. A run's total is stored by the head of the next, and one more head stands
// after the last item. Each warp packs its heads in shared memory while the earlier tiles are counted.
#pragma once

#include "plugins/simt/head_scan.cuh"
#include "plugins/simt/outlet.cuh"
#include "plugins/simt/tile_scout.cuh"

namespace gpuprim::simt {

// Of some items: their heads, and their fold since the last one.
struct RunsSummary {
  Item tail;
  Choose<long_counts, u64, u32> heads;
};

struct JoinRuns {
  Fold fold;

  GPUPRIM_DEVICE RunsSummary operator()(const RunsSummary& a, const RunsSummary& b) const {
    return {b.heads != 0 ? b.tail : fold(a.tail, b.tail), a.heads + b.heads};
  }
  // The first item is a head, so nothing is folded with this tail.
  GPUPRIM_DEVICE Partial<RunsSummary> start() const { return {{}, true}; }
};

// What a warp keeps of a tile. By the time that it is stored the input has left the cache, so the results of as many
// heads as there is room for are kept too, from the end down.
struct PackedHeads {
  static constexpr u32 total_bytes = counts_items ? 0 : sizeof(Item);
  static constexpr u32 head_room = (total_bytes > 2 ? total_bytes : 2) * warp_items / sizeof(Head::Item);

  union {
    Item totals[counts_items ? 1 : warp_items];  // of the warp's items in the run that each head ends
    Head::Item heads[head_room != 0 ? head_room : 1];
  };
  u16 places[warp_items];

  GPUPRIM_DEVICE Head::Item& head(u32 rank) { return heads[head_room - 1 - rank]; }
  GPUPRIM_DEVICE static u32 kept_of(u32 heads) {
    return lesser(heads, head_room - lesser<u32>(ceil_div<u32>(heads * total_bytes, sizeof(Head::Item)), head_room));
  }
};

using RunsShared = ScoutedTiles<RunsSummary, PackedHeads>;

// With `counts_items`: the fold of so many items.
GPUPRIM_DEVICE Item length_of(u32 items) {
  const u64 length = items;
  Item total{};
  memcpy(&total, &length, lesser<u32>(sizeof total, sizeof length));
  return total;
}

GPUPRIM_DEVICE RunsSummary pack_heads(const Bindings& bound, u64 tile, u64 count, PackedHeads& kept) {
  const Share share = Share::of_tile(tile, count);
  Keys::Item keys[rows][run];
  Item items[rows][run];
  load_share<Keys>(bound, share, keys);
  if constexpr (!counts_items) load_share<In>(bound, share, items);
  prefetch_later_tile<Keys>(bound, tile, count);
  prefetch_later_tile<In>(bound, tile, count);

  u32 heads = mark_heads<Keys, Same>(bound, share, keys);
  if (!share.full) heads = (heads | ~present_marks(share)) & present_marks(Share::of_tile(tile, count + 1));
  Total tail{};
  if constexpr (!counts_items) scan_from_heads<true>(items, heads, tail, Fold{bound});
  u16* places = kept.places;
  const u32 packed = rank_marked(heads, 0, [&](u32 row, u32 k, u32 rank) {
    if constexpr (!counts_items) kept.totals[rank] = items[row][k];
    places[rank] = place_of(row, k);
  });
  warp_sync();
  if constexpr (counts_items) tail.value = length_of(warp_items - (packed != 0 ? places[packed - 1] : 0));
  const u64 warp_first = share.first - lane_index() * run;
  // The head that stands after the last item has no result.
  const u32 results =
      Heads::present ? lesser(PackedHeads::kept_of(packed), packed - (count - warp_first < warp_items)) : 0;
#pragma unroll 3
  for (u32 rank = lane_index(); rank < results; rank += lanes)
    kept.head(rank) = Head::at(bound, warp_first + places[rank]);
  return {tail.value, packed};
}

// The fold of the warp's items in the run that its head of that rank ends.
GPUPRIM_DEVICE Item total_before(u32 rank, const PackedHeads& kept) {
  const u16* places = kept.places;
  return counts_items ? length_of(places[rank] - (rank != 0 ? places[rank - 1] : 0)) : kept.totals[rank];
}

GPUPRIM_DEVICE void store_runs(const CompactArguments& arguments, const Bindings& bound, u64 tile, u64 count,
                               const RunsSummary& earlier, u32 heads, PackedHeads& kept) {
  const Fold fold{bound};
  const Outlet<Heads, HeadsFirst, HeadsRoom> head_outlet{bound};
  const Outlet<Totals, TotalsFirst, TotalsRoom> total_outlet{bound};
  const u64 warp_first = tile * tile_items + warp_index() * warp_items;
  const u16* places = kept.places;

  const u32 after_last = count - warp_first < warp_items ? 1 : 0;
  head_outlet.store(earlier.heads, heads - after_last, [&](u32 k) {
    return k < PackedHeads::kept_of(heads) ? kept.head(k) : Head::at(bound, warp_first + places[k]);
  });

  const u32 ends_nothing = warp_first == 0 ? 1 : 0;
  total_outlet.store(earlier.heads + ends_nothing - 1, heads - ends_nothing, [&](u32 k) {
    Item total = total_before(k + ends_nothing, kept);
    if (k + ends_nothing == 0) total = places[0] == 0 ? earlier.tail : fold(earlier.tail, total);
    total = fold.after_init(total);
    return Finish::apply(bound, total, total);
  });

  if (after_last == 0 || lane_index() != 0) return;
  const u64 runs = earlier.heads + heads - 1;
  total_outlet.report_lack_of_room(runs, arguments.status);
  RunCount::store(bound, 0, {static_cast<i64>(runs)});
}

GPUPRIM_DEVICE void reduce_runs(const CompactArguments& arguments, const Bindings& bound, RunsShared& shared) {
  const u64 count = item_count(bound);
  shared.for_each(
      arguments, count + 1, JoinRuns{{bound}},
      [&](u64 tile, PackedHeads& kept) { return pack_heads(bound, tile, count, kept); },
      [&](u64 tile, const Partial<RunsSummary>& earlier, const RunsSummary& own, PackedHeads& kept) {
        store_runs(arguments, bound, tile, count, earlier.value, own.heads, kept);
      });
}

GPUPRIM_KERNEL(reduce_runs, CompactArguments, RunsShared, scouted_threads, blocks)

}  // namespace gpuprim::simt
