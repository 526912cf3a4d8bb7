// The arguments of the kernels that merge: merge.cuh, set_operation.cuh and merge_sort.cuh.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

// Which items a set operation keeps: those of one input that have no partner in the other, and the first of partners.
constexpr u32 keeps_lone_first = 1;
constexpr u32 keeps_lone_second = 2;
constexpr u32 keeps_partners = 4;

// With 0 for `windows`, there is only one tile.
struct MergeArguments {
  u64 windows;     // one for each tile
  u64 disordered;  // a word that is set if the cuts of two tiles cross; 0 in a set operation
  u64 prefetched;  // how many tiles ahead
  u64 second_length;
  u64 too_small_flag;
  u64 pass;           // of a sort, as is the next
  u64 cuts_together;  // a whole warp makes each cut
  u64 keeps;          // of a set operation, as are the next two
  u64 results;        // for each tile, its number of results, and later that of the tiles before it
  u64 writes;         // 0 while results are only counted
};

}  // namespace gpuprim::simt
