// The arguments of the kernel that sorts short segments.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

// The items are cut into cells that are one item longer than a short segment. A cell's claim is 0, or 1 + the number of
// a longer segment that begins in it. Two that begin in one cell overlap, and then either may keep it.
struct ShortSortArguments {
  u64 claims;  // a u64 for each cell
  u64 word;    // which 64 bits of the key this round sorts by
  u64 reads_output;
  u64 status;
};

}  // namespace gpuprim::simt
