// The arguments of the exact sum's kernels.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

// With 0 for `total`, there is only one block.
struct ExactSumArguments {
  u64 total;  // cleared words, laid out as a block's are, and then one for the specials
};

}  // namespace gpuprim::simt
