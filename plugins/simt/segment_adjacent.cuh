// The adjacent difference within each segment.
#pragma once

#include "plugins/simt/segment_walk.cuh"

namespace gpuprim::simt {

using Item = In::Item;

// The item of a run whose neighbour lies outside it, and the step to a neighbour.
constexpr u32 outer = right ? run - 1 : 0;
constexpr u64 step = right ? 1 : ~0ULL;

// The neighbour that lies in another stretch, if there is one.
GPUPRIM_DEVICE Item edge_of(const Segments& segments, const Stretch& stretch) {
  const Cut cut = right ? stretch.to : stretch.from;
  if (!cut.splits_segment() || cut.segment == segments.count()) return {};
  const ItemRange range = segments.range(cut.segment);
  const u64 rank = cut.offset - cut.segment_offset - (right ? 0 : 1);
  return rank < range.count ? In::at(segments.bound, range.first + rank) : Item{};
}

// In place, another warp may overwrite it, so it is set aside first.
GPUPRIM_DEVICE void save_stretch_edges(const WalkArguments& arguments, const Bindings& bound, NoShared&) {
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  if (lane_index() == 0) global<Item>(arguments.tails)[stretch_index()] = edge_of(segments, stretch);
}

// Marks the items that have no neighbour in their segment.
GPUPRIM_DEVICE u32 mark_alone(const Walk& walk) {
  if constexpr (!right) return walk.heads();
  const u64 last = walk.next_end() - walk.first() - 1;
  u32 alone = 0;
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    const u32 after = place_of(row, run);
    u32 ends = marks_in_row(walk.heads(), row) >> 1 | (after < warp_items && walk.is_head(after) ? 1U << outer : 0);
    if (last - place_of(row, 0) < run) ends |= 1U << (last - place_of(row, 0));
    alone |= ends << row * run;
  }
  return alone;
}

GPUPRIM_DEVICE void segment_adjacent(const WalkArguments& arguments, const Bindings& bound, WalksShared& shared) {
  const Segments segments{bound};
  const Stretch stretch(segments, arguments.max_blocks);
  if (stretch.is_empty()) return;
  const u64 count = item_count(bound);
  Item edge = arguments.tails != 0 ? global<Item>(arguments.tails)[stretch_index()] : edge_of(segments, stretch);

  Walk walk(segments, stretch, arguments.status, shared.walks[warp_index()]);
  walk.for_each_window([&] {
    Item items[rows][run];
    Item outside[rows] = {};
    walk.load<In>(items);
    const u32 alone = mark_alone(walk);
    walk.for_each_item([&](u32 row, u32 k, u64 index) {
      if (k != outer || is_marked(alone, row, k) || index + step >= count) return;
      const bool at_edge = right ? walk.first() + place_of(row, run) == stretch.to.offset : place_of(row, 0) == 0;
      outside[row] = at_edge ? edge : In::at(bound, index + step);
    });
    if constexpr (!right) edge = device::shuffle(items[rows - 1][run - 1], lanes - 1);
    warp_sync();

    Combine::Item results[rows][run];
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        const Item& item = items[row][k];
        results[row][k] = is_marked(alone, row, k)
                              ? Edge::apply(bound, item, item)
                              : Combine::apply(bound, item, k == outer ? outside[row] : items[row][(k + step) % run]);
      }
    }
    walk.store<Out>(results);
  });
}

GPUPRIM_KERNEL(save_stretch_edges, WalkArguments, NoShared, threads, 1)
GPUPRIM_KERNEL(segment_adjacent, WalkArguments, WalksShared, threads, blocks)

}  // namespace gpuprim::simt
