// Out[s] = the fold of Init and the items of segment s, where segments are long on average and do not overlap. Each
// gets a block, which has no search to make first.
//
// The items are also cut into equal cells. A segment longer than two of them is left to a second launch, in which each
// cell that starts in it gets a block. The last of those to end folds their totals.
#pragma once

#include "plugins/simt/block_fold.cuh"
#include "plugins/simt/segment_total.cuh"
#include "plugins/simt/segments.cuh"

namespace gpuprim::simt {

struct Cells {
  const CellArguments& arguments;

  GPUPRIM_DEVICE Cell& operator[](u64 number) const { return global<Cell>(arguments.cells)[number]; }
  GPUPRIM_DEVICE u64 start(u64 number) const { return number << arguments.cell_bits; }
  // The first that starts at this item or later.
  GPUPRIM_DEVICE u64 from(u64 item) const { return (item + start(1) - 1) >> arguments.cell_bits; }
  GPUPRIM_DEVICE bool share(const ItemRange& range) const { return range.count > start(2); }
};

// For the first thread. The few items before the start of a run are folded one by one.
GPUPRIM_DEVICE Total fold_range(const Bindings& bound, u64 first, u64 end, ReduceShared& shared) {
  const Fold fold{bound};
  const u64 runs_first = lesser(ceil_div<u64>(first, run) * run, end);
  const auto early = static_cast<u32>(runs_first - first);
  const Item own = thread_index() < early ? In::at(bound, first + thread_index()) : Item{};
  const u64 stretch = ceil_div<u64>(end - runs_first, tile_items) * warp_items;
  const Item rest = fold_items(bound, runs_first, end, stretch, shared);
  Total total{};
  if (early != 0 && warp_index() == 0) total.add(device::warp_reduce_to_first<run>(own, fold, early), fold);
  if (runs_first != end) total.add(rest, fold);
  return total;
}

// The items that a block folds, of a segment that has so many cells.
struct Part {
  u64 segment;
  u64 first;
  u64 end;
  u64 first_cell;
  u32 cells;
};

// It declines a long segment. It tells the cells that start in the segment whether they have work.
GPUPRIM_DEVICE bool take_segment(const Segments& segments, const Cells& cells, Part& part) {
  const ItemRange range = segments.range(blockIdx.x);
  part = {blockIdx.x, range.first, range.first + range.count, 0, 1};
  if (thread_index() == 0) segments.report_fault(part.segment, cells.arguments.status);
  const bool is_shared = cells.share(range);
  for (u64 cell = cells.from(part.first) + thread_index(); cell < cells.from(part.end); cell += threads) {
    cells[cell] = {is_shared ? blockIdx.x : ~0U, 0};
  }
  return !is_shared;
}

// A cell that starts in no segment holds anything, so all that it says is checked.
GPUPRIM_DEVICE bool take_cell(const Segments& segments, const Cells& cells, Part& part) {
  const u64 segment = cells[blockIdx.x].segment;
  if (segment >= segments.count()) return false;
  const ItemRange range = segments.range(segment);
  const u64 first_cell = cells.from(range.first);
  const u64 end_cell = cells.from(range.first + range.count);
  part = {segment, blockIdx.x == first_cell ? range.first : cells.start(blockIdx.x),
          lesser(cells.start(blockIdx.x + 1), range.first + range.count), first_cell,
          static_cast<u32>(end_cell - first_cell)};
  return cells.share(range) && blockIdx.x >= first_cell && blockIdx.x < end_cell;
}

// Both launches are of this kernel, which halves the time to compile them.
GPUPRIM_DEVICE void segment_blocks(const CellArguments& arguments, const Bindings& bound, ReduceShared& shared) {
  if constexpr (SegmentBegin::present) return;
  const Segments segments{bound};
  const Cells cells{arguments};
  Part part;
  if (arguments.takes_cells ? !take_cell(segments, cells, part)
                            : blockIdx.x >= segments.count() || !take_segment(segments, cells, part)) {
    return;
  }
  Total total = fold_range(bound, part.first, part.end, shared);
  if (arguments.takes_cells) {
    Item* totals = global<Item>(arguments.totals);
    if (thread_index() == 0) totals[blockIdx.x] = total.value;
    if (!is_last_block(cells[part.first_cell].arrived, part.cells)) return;
    total.value = fold_partials(totals + part.first_cell, part.cells, Fold{bound}, shared);
  }
  if (thread_index() == 0) store_total(bound, part.segment, total);
}

GPUPRIM_KERNEL(segment_blocks, CellArguments, ReduceShared, threads, blocks * 3 / 2)

}  // namespace gpuprim::simt
