// The arguments of the kernels that find the first match.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

// A stretch is some neighbouring tiles, so that a 32-bit number can name it. With 0 for `posts`, there is only one.
struct FindArguments {
  u64 posts;  // two cleared words: the next stretch to take, and the inverse of the first with a match
  u64 stretch_tiles;
  u64 most_stretches;  // for one block, where the device limits the turns of loops
};

}  // namespace gpuprim::simt
