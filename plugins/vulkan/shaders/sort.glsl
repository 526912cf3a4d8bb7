// The stable radix sort from the top digit down that plugins/simt/sort.cuh describes.
//
// A shader is charged for all the shared memory that it declares, so each kernel sees only its own part.
#include "plugins/vulkan/shaders/sort_items.glsl"

#if defined(KERNEL_sort_count)
#include "plugins/vulkan/shaders/radix_count.glsl"
#elif defined(KERNEL_sort_partition)
#include "plugins/vulkan/shaders/radix_partition.glsl"
#elif defined(KERNEL_sort_finish)
#include "plugins/vulkan/shaders/chip_sort.glsl"
#else
#include "plugins/vulkan/shaders/sort_segments.glsl"
#endif
