// The k best items of each segment, by the method that plugins/simt/top_k.cuh describes.
#include "plugins/vulkan/shaders/top_k_entries.glsl"

#ifdef KERNEL_top_k_groups
#include "plugins/vulkan/shaders/top_k_groups.glsl"
#else
#include "plugins/vulkan/shaders/top_k_blocks.glsl"
#endif
