// The arguments of each kernel, which the plans fill in. Every field is one word; those named for memory hold
// addresses.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

struct NoArguments {
  u64 unused;
};

struct ScatterArguments {
  u64 out_length;
  u64 bad_index_flag;
};

struct AdjacentArguments {
  u64 edges;  // in place: for each tile, the neighbour that another tile overwrites
};

struct ReduceArguments {
  u64 partials;  // one for each block
  u64 max_blocks;
};

// The next two start alike, for the tiles' prefixes. With 0 for `next_tile`, there is only one tile.
struct ScanArguments {
  u64 next_tile;
  u64 tile_posts;
  u64 group_posts;
  u64 writes_total;
};

struct CompactArguments {
  u64 next_tile;
  u64 tile_posts;
  u64 group_posts;
  u64 status;
  u64 edges;  // in place: for each tile, the item before it
};

// The first three have an element for each stretch.
struct WalkArguments {
  u64 tails;     // the fold of the items of the segment that goes on in the next stretch; or a neighbour, in place
  u64 openings;  // the fold of the items of a segment that began in an earlier stretch, and ends in this one
  u64 closers;   // two words: that segment, or all bits; and twice its first stretch, plus 1 if it has such items
  u64 max_blocks;
  u64 status;
};

// Of segment_blocks.cuh.
struct Cell {
  u32 segment;  // in which it starts, if that is shared out among cells
  u32 arrived;  // in a segment's first cell: how many of its cells are done
};

struct CellArguments {
  u64 cells;
  u64 totals;  // one for each cell
  u64 cell_bits;
  u64 takes_cells;
  u64 status;
};

}  // namespace gpuprim::simt
