// Deals the items to up to three outlets, in order and in one pass. Each warp packs what it keeps in shared memory, and
// stores it in whole lines once the earlier tiles are counted. All that a tile overwrites in place is packed by then.
#pragma once

#include "plugins/simt/marks.cuh"
#include "plugins/simt/outlet.cuh"
#include "plugins/simt/tile_edges.cuh"
#include "plugins/simt/tile_scout.cuh"

namespace gpuprim::simt {

using Item = In::Item;

struct WayCounts {
  Choose<long_counts, u64, u32> of[ways];
};

struct AddCounts {
  GPUPRIM_DEVICE WayCounts operator()(WayCounts a, const WayCounts& b) const {
#pragma unroll
    for (u32 way = 0; way < ways; ++way) a.of[way] += b.of[way];
    return a;
  }
  GPUPRIM_DEVICE Partial<WayCounts> start() const { return {{}, true}; }
};

// For a wide result only its place is packed, and its item is read again.
template <bool Whole>
struct Packed {
  Result::Item result;

  GPUPRIM_DEVICE void put(const Bindings& bound, const Item& item, u64 index, u32 /*place*/) {
    result = Result::apply(bound, item, item, index);
  }
  GPUPRIM_DEVICE Result::Item get(const Bindings& /*bound*/, u64 /*warp_first*/) const { return result; }
};

template <>
struct Packed<false> {
  u16 place;

  GPUPRIM_DEVICE void put(const Bindings& /*bound*/, const Item& /*item*/, u64 /*index*/, u32 at) { place = at; }
  GPUPRIM_DEVICE Result::Item get(const Bindings& bound, u64 warp_first) const {
    const Item item = In::at(bound, warp_first + place);
    return Result::apply(bound, item, item, warp_first + place);
  }
};

using PackedShare = Packed<packs_results != 0>[warp_items];
using CompactShared = ScoutedTiles<WayCounts, PackedShare>;

template <class Visit>
GPUPRIM_DEVICE void for_each_outlet(const Bindings& bound, Visit visit) {
  visit(0, Outlet<Out0, First0, Room0>{bound});
  if constexpr (ways > 1) visit(1, Outlet<Out1, First1, Room1>{bound});
  if constexpr (ways > 2) visit(2, Outlet<Out2, First2, Room2>{bound});
}

template <class Choice = Way>
GPUPRIM_DEVICE void mark_ways(const Bindings& bound, const Share& share, const Item (&items)[rows][run], u64 edge,
                              u32 (&marks)[ways]) {
  if constexpr (compares_neighbours) {
    marks[0] = mark_heads<In, Choice>(bound, share, items, edge);
  } else {
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        const u32 chosen = Choice::apply(bound, items[row][k], items[row][k], share.index(row, k)).f0;
#pragma unroll
        for (u32 way = 0; way < ways; ++way) {
          if (chosen == way) marks[way] |= mark_of(row, k);
        }
      }
    }
  }
}

// Packs a warp's items, one way after another.
GPUPRIM_DEVICE WayCounts pack_share(const CompactArguments& arguments, const Bindings& bound, u64 tile, u64 count,
                                    PackedShare& kept) {
  const Share share = Share::of_tile(tile, count);
  Item items[rows][run];
  load_share<In>(bound, share, items);
  prefetch_later_tile<In>(bound, tile, count);
  u32 marks[ways] = {};
  const bool has_edge = saves_edges && arguments.edges != 0 && warp_index() == 0;
  mark_ways(bound, share, items, has_edge ? arguments.edges + tile * sizeof(Item) : 0, marks);

  WayCounts counts;
  u32 packed = 0;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) {
    const u32 end = rank_marked(marks[way] & present_marks(share), packed, [&](u32 row, u32 k, u32 rank) {
      if constexpr (Result::present) {
        kept[rank].put(bound, items[row][k], share.index(row, k), place_of(row, k));
      }
    });
    counts.of[way] = end - packed;
    packed = end;
  }
  return counts;
}

GPUPRIM_DEVICE void compact(const CompactArguments& arguments, const Bindings& bound, CompactShared& shared) {
  const u64 count = item_count(bound);
  const auto store = [&](u64 tile, const Partial<WayCounts>& earlier, WayCounts own, const PackedShare& kept) {
    const u64 warp_first = tile * tile_items + warp_index() * warp_items;
    const bool is_last = thread_index() == threads - 1 && (tile + 1) * tile_items >= count;
    const auto* packed = kept;
    for_each_outlet(bound, [&](u32 way, auto outlet) {
      outlet.store(earlier.value.of[way], own.of[way], [&](u32 k) { return packed[k].get(bound, warp_first); });
      packed += own.of[way];
      if (!is_last) return;
      const u64 results = earlier.value.of[way] + own.of[way];
      outlet.report_lack_of_room(results, arguments.status);
      if (way < counted_ways) Counts::store(bound, way, {static_cast<i64>(results)});
    });
  };
  // With no items, one tile still stores the counts.
  shared.for_each(
      arguments, greater<u64>(count, 1), AddCounts{},
      [&](u64 tile, PackedShare& kept) { return pack_share(arguments, bound, tile, count, kept); }, store);
}

GPUPRIM_DEVICE void save_edges(const CompactArguments& arguments, const Bindings& bound, NoShared&) {
  if constexpr (saves_edges) TileEdges<false>::save(bound, arguments.edges);
}

GPUPRIM_KERNEL(save_edges, CompactArguments, NoShared, threads, 1)
GPUPRIM_KERNEL(compact, CompactArguments, CompactShared, scouted_threads, blocks)

}  // namespace gpuprim::simt
