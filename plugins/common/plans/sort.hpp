// The segmented sort, for plans that make their own segments.
#pragma once

#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {

// Sorts each of `segments`, which take the place of the call's. They lie among the call's items.
void plan_segment_sort(Plan& plan, const gpuprim_sort_operation& sort, const gpuprim_plugin_segments& segments);

}  // namespace gpuprim::gpu
