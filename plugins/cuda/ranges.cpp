#include "plugins/cuda/ranges.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <sys/auxv.h>

void gpuprim::cuda::add_ranges(gpuprim_plugin& table) {
  // NVTX loads the tool that a variable names, which a privileged process must not do.
  if (getauxval(AT_SECURE) != 0) return;
  table.range_begin = [](const char* name) {
    // Left to itself, NVTX fills its table of functions while other threads read it.
    [[maybe_unused]] static const bool started = (nvtxInitialize(nullptr), true);
    nvtxRangePushA(name);
  };
  table.range_end = [] { nvtxRangePop(); };
}
#else
void gpuprim::cuda::add_ranges(gpuprim_plugin& /*table*/) {}
#endif
