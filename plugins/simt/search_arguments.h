// The arguments of the kernels of search.cuh.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

struct SearchArguments {
  u64 sorted_length;
  u64 index;
};

}  // namespace gpuprim::simt
