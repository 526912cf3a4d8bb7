// Calls by name in NVIDIA's profilers.
#pragma once

#include <gpuprim/plugin.h>

namespace gpuprim::cuda {

// Fills the table's range entries, if the toolkit that built the plugin had NVTX.
void add_ranges(gpuprim_plugin& table);

}  // namespace gpuprim::cuda
