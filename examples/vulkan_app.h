/* The Vulkan objects that a renderer would already have, with the device created for gpuprim and adopted by it.
 * Any failure ends the program. */
#ifndef GPUPRIM_VULKAN_APP_H
#define GPUPRIM_VULKAN_APP_H

#include <gpuprim/vulkan.h>
#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct App {
  VkPhysicalDeviceFeatures2 features;
  VkPhysicalDeviceVulkan11Features features11;
  VkPhysicalDeviceVulkan12Features features12;
  VkPhysicalDeviceSubgroupSizeControlFeatures size_control;
  VkDeviceQueueCreateInfo queue_info;
  VkDeviceCreateInfo device_info;
  gpuprim_vulkan_objects objects;
  VkQueue queue;
  VkCommandPool pool;
  gpuprim_device* gpuprim;
} App;

typedef struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  void* host; /* if it is host-visible */
} Buffer;

/* A compute shader, and its push constants. */
typedef struct Shader {
  const uint32_t* spirv;
  size_t spirv_bytes;
  const void* arguments;
  uint32_t argument_bytes;
} Shader;

void check_vulkan(VkResult result);

/* On the best physical device that gpuprim can use. `app` must not move afterwards. */
void open_app(App* app);
void close_app(App* app);

Buffer create_buffer(const App* app, VkDeviceSize bytes, VkMemoryPropertyFlags wanted);
void destroy_buffer(const App* app, const Buffer* buffer);

/* In the recording state. It is freed with the app. */
VkCommandBuffer begin_commands(const App* app);
/* Makes the writes of `earlier` stages visible to the accesses of `later` ones. */
void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later);
/* `fence` may be null. */
void submit_commands(const App* app, VkCommandBuffer commands, VkFence fence);

/* Afterwards the host can read what the shader wrote. */
void dispatch_and_wait(const App* app, const Shader* shader, uint32_t workgroup_count);

#ifdef __cplusplus
}
#endif

#endif
