// The arguments of the histogram's kernels.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

struct HistogramArguments {
  u64 bins;
  u64 copies;  // of each counter in shared memory: a power of two
};

}  // namespace gpuprim::simt
