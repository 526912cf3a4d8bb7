#include "plugins/cuda/ranges.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <sys/auxv.h>

void gpuprim::cuda::add_ranges(gpuprim_plugin& table) {
  // NVTX loads the tool that a variable names, which a privileged process must not do.
  if (getauxval(AT_SECURE) != 0) return;
  table.range_begin = [](const char* name) { nvtxRangePushA(name); };
  table.range_end = [] { nvtxRangePop(); };
}
#else
void gpuprim::cuda::add_ranges(gpuprim_plugin& /*table*/) {}
#endif
