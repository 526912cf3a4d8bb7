// Folds of the segments in one stretch, and of a segment that lies in several.
#pragma once

#include "plugins/simt/head_scan.cuh"
#include "plugins/simt/segment_walk.cuh"

namespace gpuprim::simt {

struct FoldShared {
  Item totals[warps][warp_items];
  WalkShared walks[warps];
};

// Stores the stretch's tail. For each segment that ends in it, one lane calls visit(segment, total) with the fold of
// its items in the stretch, if it has any.
template <class Visit>
GPUPRIM_DEVICE void fold_stretch(const WalkArguments& arguments, const Segments& segments, const Stretch& stretch,
                                 FoldShared& shared, Visit visit) {
  // Of segments for each lane, where there are many.
  constexpr u32 batch = sizeof(Item) <= 8 ? 4 : 1;
  const Fold fold{segments.bound};
  Item* totals = shared.totals[warp_index()];
  // Items of one row and one k lie side by side, to keep to different banks.
  const auto total_at = [&](u64 offset_in_window) {
    const auto place = static_cast<u32>(lesser<u64>(offset_in_window, warp_items - 1));
    return totals[place - place % row_items + place % run * lanes + place % row_items / run];
  };
  Walk walk(segments, stretch, arguments.status, shared.walks[warp_index()]);
  Total carry{};
  walk.for_each_window([&] {
    const u64 first_segment = walk.segment();
    Item items[rows][run];
    walk.load<In>(items);
    if (!walk.has_heads() && !walk.is_last()) {
#pragma unroll
      for (u32 row = 0; row < rows; ++row) {
#pragma unroll
        for (u32 k = 1; k < run; ++k) items[row][0] = fold(items[row][0], items[row][k]);
        carry.add(device::warp_reduce(items[row][0], fold), fold);
      }
      return;
    }

    scan_from_heads<true>(items, walk.heads(), carry, fold);
    warp_sync();
#pragma unroll
    for (u32 item = 0; item < rows * run; ++item) totals[item * lanes + lane_index()] = items[item / run][item % run];
    warp_sync();
    const auto end_segment = [&](u64 segment, u64 begin, u64 end) {
      visit(segment, Total{total_at(end - walk.first()), end > greater(begin, stretch.from.offset)});
    };
    u64 first = first_segment;
    for (; walk.segment() - first >= batch * lanes; first += batch * lanes) {
      u64 offsets[batch][2];
#pragma unroll
      for (u32 k = 0; k < 2 * batch; ++k)
        offsets[k / 2][k % 2] = segments.offset(first + lane_index() + k / 2 * lanes + k % 2);
#pragma unroll
      for (u32 k = 0; k < batch; ++k) end_segment(first + lane_index() + k * lanes, offsets[k][0], offsets[k][1]);
    }
#pragma unroll 1
    for (u64 segment = first + lane_index(); segment < walk.segment(); segment += lanes) {
      end_segment(segment, segments.offset(segment), segments.offset(segment + 1));
    }
    if (walk.is_last() && lane_index() == 0) {
      global<Item>(arguments.tails)[stretch_index()] = total_at(stretch.to.offset - walk.first());
    }
  });
}

// For the whole warp: the fold of the tails of the stretches from `first` up to this warp's.
GPUPRIM_DEVICE Total fold_tails(const WalkArguments& arguments, u64 first, Fold fold) {
  constexpr u32 batch = sizeof(Item) <= 16 ? 8 : 1;
  const Item* tails = global<Item>(arguments.tails) + first;
  const auto count = static_cast<u32>(stretch_index() - first);
  Total total{};
  for (u32 done = 0; done < count; done += batch * lanes) {
    // The loads do not depend on a test, so that the whole batch is in flight together.
    const u32 own_first = done + lane_index() * batch;
    Item own = tails[lesser(own_first, count - 1)];
#pragma unroll
    for (u32 k = 1; k < batch; ++k) {
      const Item tail = tails[lesser(own_first + k, count - 1)];
      if (own_first + k < count) own = fold(own, tail);
    }
    total.add(device::warp_reduce(own, fold, lesser(ceil_div(count - done, batch), lanes)), fold);
  }
  return total;
}

}  // namespace gpuprim::simt
