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

// With 0 for `next_tile`, there is only one tile.
struct ScanArguments {
  u64 next_tile;
  u64 tile_posts;
  u64 group_posts;
  u64 writes_total;
};

}  // namespace gpuprim::simt
