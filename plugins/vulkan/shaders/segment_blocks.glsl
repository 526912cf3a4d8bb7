// Out[s] = the fold of Init and the items of segment s, with a block for each segment, or for each cell of a long one.
// plugins/simt/segment_blocks.cuh describes it.
#include "plugins/vulkan/shaders/block_fold.glsl"
#include "plugins/vulkan/shaders/segment_total.glsl"
#include "plugins/vulkan/shaders/segments.glsl"

// The words of a Cell.
#define CELL_SEGMENT(number) U32s(arguments.cells + 8ul * (number)).at[0]
#define CELL_ARRIVED(number) U32s(arguments.cells + 8ul * (number)).at[1]

u64 cell_start(u64 number) { return number << arguments.cell_bits; }
// The first that starts at this item or later.
u64 cell_from(u64 item) { return (item + cell_start(1ul) - 1ul) >> arguments.cell_bits; }
bool is_shared_out(ItemRange range) { return range.count > cell_start(2ul); }

// For the first thread. The few items before the start of a run are folded one by one.
Total fold_range(u64 first, u64 end) {
  const u64 runs_first = min(ceil_div(first, u64(run)) * run, end);
  const u32 early = warp_index() == 0u ? u32(runs_first - first) : 0u;
  Item own[(run + lanes - 1u) / lanes];
  [[unroll]] for (u32 k = 0u; k < own.length(); ++k) {
    own[k] = ZERO(Item);
    if (k * lanes + lane_index() < early) own[k] = In_at(first, k * lanes + lane_index());
  }
  const Item rest = fold_items(runs_first, end, ceil_div(end - runs_first, u64(tile_items)) * warp_items);
  Total total = no_total();
  [[unroll]] for (u32 k = 0u; k < own.length(); ++k) {
    if (agreed(k * lanes < early)) add(total, warp_reduce_to_first(own[k], early - k * lanes));
  }
  if (runs_first != end) add(total, rest);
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
bool take_segment(inout Part part) {
  if (block_index() >= segment_count()) return false;
  const ItemRange range = segment_range(block_index());
  part = Part(block_index(), range.first, range.first + range.count, 0ul, 1u);
  if (thread_index() == 0u) report_segment_fault(part.segment, arguments.status);
  for (u64 cell = cell_from(part.first) + thread_index(); cell < cell_from(part.end); cell += threads) {
    CELL_SEGMENT(cell) = is_shared_out(range) ? block_index() : ~0u;
    CELL_ARRIVED(cell) = 0u;
  }
  return !is_shared_out(range);
}

// A cell that starts in no segment holds anything, so all that it says is checked.
bool take_cell(inout Part part) {
  const u64 cell = block_index();
  const u64 segment = CELL_SEGMENT(cell);
  if (segment >= segment_count()) return false;
  const ItemRange range = segment_range(segment);
  const u64 first_cell = cell_from(range.first);
  const u64 end_cell = cell_from(range.first + range.count);
  part = Part(segment, cell == first_cell ? range.first : cell_start(cell),
              min(cell_start(cell + 1ul), range.first + range.count), first_cell, u32(end_cell - first_cell));
  return is_shared_out(range) && cell >= first_cell && cell < end_cell;
}

// Cells' totals pass between the blocks of one launch, so they move as atomic words.
const u32 total_words = (In_BYTES + 3) / 4;
u64 total_word(u64 cell, u32 w) { return arguments.totals + 4ul * (cell * total_words + w); }

Item load_partial(u64 cell) {
  Item total;
  [[unroll]] for (u32 w = 0u; w < total_words; ++w) total.words[w] = load_relaxed(total_word(cell, w));
  return total;
}

shared bool is_last_cell;

// Posts the first thread's total, and tells the whole block whether all the segment's cells have.
bool completes_segment(Part part, Item total) {
  if (thread_index() == 0u) {
    [[unroll]] for (u32 w = 0u; w < total_words; ++w) store_relaxed(total_word(block_index(), w), total.words[w]);
    is_last_cell = atomicAdd(CELL_ARRIVED(part.first_cell), 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer,
                             gl_SemanticsAcquireRelease) == part.cells - 1u;
  }
  memory_barrier();
  return is_last_cell;
}

void segment_blocks() {
  if (SegmentBegin_present) return;
  Part part = Part(0ul, 0ul, 0ul, 0ul, 0u);
  if (!agreed(arguments.takes_cells != 0ul ? take_cell(part) : take_segment(part))) return;
  Total total = fold_range(part.first, part.end);
  if (arguments.takes_cells != 0ul) {
    if (!agreed(completes_segment(part, total.value))) return;
    total.value = fold_partials(part.first_cell, part.cells);
  }
  if (thread_index() == 0u) store_total(part.segment, total);
}
