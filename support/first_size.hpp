// The size that each struct which the library reads had in the release that introduced it. Programs and plugins built
// then still send that size, so a number here never changes when its struct grows.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>

namespace gpuprim {

// Deleted, so that no struct can be read until its size is recorded.
template <class Sized>
constexpr uint64_t first_size() = delete;

#define GPUPRIM_FIRST_SIZE(Sized, bytes)   \
  template <>                              \
  constexpr uint64_t first_size<Sized>() { \
    return bytes;                          \
  }                                        \
  static_assert(first_size<Sized>() <= sizeof(Sized))

// 1.0
GPUPRIM_FIRST_SIZE(gpuprim_offline_options, 16);
GPUPRIM_FIRST_SIZE(gpuprim_map_options, 40);
GPUPRIM_FIRST_SIZE(gpuprim_runs_options, 40);
GPUPRIM_FIRST_SIZE(gpuprim_copy_options, 8);
GPUPRIM_FIRST_SIZE(gpuprim_transform_options, 40);
GPUPRIM_FIRST_SIZE(gpuprim_scatter_options, 16);
GPUPRIM_FIRST_SIZE(gpuprim_swap_options, 8);
GPUPRIM_FIRST_SIZE(gpuprim_adjacent_difference_options, 56);
GPUPRIM_FIRST_SIZE(gpuprim_reduce_options, 64);
GPUPRIM_FIRST_SIZE(gpuprim_arg_options, 24);
GPUPRIM_FIRST_SIZE(gpuprim_scan_options, 64);
GPUPRIM_FIRST_SIZE(gpuprim_sort_options, 120);
GPUPRIM_FIRST_SIZE(gpuprim_shuffle_options, 16);
GPUPRIM_FIRST_SIZE(gpuprim_select_options, 56);
GPUPRIM_FIRST_SIZE(gpuprim_partition_options, 72);
GPUPRIM_FIRST_SIZE(gpuprim_find_options, 40);
GPUPRIM_FIRST_SIZE(gpuprim_unique_options, 64);
GPUPRIM_FIRST_SIZE(gpuprim_run_length_options, 48);
GPUPRIM_FIRST_SIZE(gpuprim_expand_options, 24);
GPUPRIM_FIRST_SIZE(gpuprim_reduce_by_key_options, 56);
GPUPRIM_FIRST_SIZE(gpuprim_top_k_options, 32);
GPUPRIM_FIRST_SIZE(gpuprim_nth_options, 24);
GPUPRIM_FIRST_SIZE(gpuprim_merge_options, 80);
GPUPRIM_FIRST_SIZE(gpuprim_search_options, 56);
GPUPRIM_FIRST_SIZE(gpuprim_histogram_options, 48);
GPUPRIM_FIRST_SIZE(gpuprim_vulkan_objects, 56);
GPUPRIM_FIRST_SIZE(gpuprim_vulkan_plugin, 40);

}  // namespace gpuprim
