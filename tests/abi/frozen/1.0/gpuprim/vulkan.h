/* gpuprim on an application's own Vulkan device, buffers and command buffers. C99; needs no vendor header, and works
 * with Vulkan's on either side of it. Its handles are Vulkan's on a 64-bit host.
 *
 *  1. Before vkCreateDevice, gpuprim_vulkan_enable_features says what to enable.
 *  2. gpuprim_vulkan_adopt_device makes the VkDevice a gpuprim_device.
 *  3. gpuprim_vulkan_wrap_buffer makes a VkBuffer an array, and gpuprim_stream_wrap a VkCommandBuffer a stream.
 *  4. Before vkDestroyDevice, gpuprim_vulkan_release_device.
 *
 * A call on a wrapped command buffer records commands and submits nothing. The command buffer is of a compute queue
 * family, in the recording state and outside a render pass; the call changes its compute pipeline and push constants.
 * It may be submitted any number of times until the stream is reset or released, but runs of one stream's work must
 * not overlap on different queues. Such a stream takes no events and no unpinned host arrays.
 *
 * Barriers: gpuprim's commands run in the stages COMPUTE_SHADER and TRANSFER, and wait for all earlier commands of
 * those two stages in the queue. The caller orders its other stages before them, and all its later uses of the arrays,
 * the host's too, after them.
 */
#ifndef GPUPRIM_VULKAN_H
#define GPUPRIM_VULKAN_H

#include "gpuprim.h"

#ifdef __cplusplus
extern "C" {
#endif

struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkBuffer_T;
struct VkDeviceCreateInfo;
struct VkPhysicalDeviceFeatures2;

/* A PFN_vkGetInstanceProcAddr. */
typedef void (*(*gpuprim_vulkan_get_instance_proc_addr)(struct VkInstance_T* instance, const char* name))(void);

/* The application's objects. It is read only during a call. */
typedef struct gpuprim_vulkan_objects {
  uint64_t size;
  gpuprim_vulkan_get_instance_proc_addr get_instance_proc_addr; /* by default that of libvulkan.so.1 */
  struct VkInstance_T* instance;                                /* created for Vulkan 1.2 or later */
  struct VkPhysicalDevice_T* physical_device;
  /* The rest is for adoption alone. */
  struct VkDevice_T* device;
  const struct VkDeviceCreateInfo* device_info; /* what `device` was created with */
  uint32_t queue_family;                        /* of a compute queue, for the calls that are not recorded */
  uint32_t queue_index;
} gpuprim_vulkan_objects;

/* Turns on, in the chain of structs that starts at `features`, what gpuprim needs and what else it can use of the
 * physical device, and turns nothing off. `extensions` receives the device extensions to enable with them, in a list
 * that lives as long as the process.
 *
 * The chain needs VkPhysicalDeviceVulkan11Features and VkPhysicalDeviceVulkan12Features, or the separate structs that
 * those replace. A device whose subgroup size varies also needs VkPhysicalDeviceSubgroupSizeControlFeatures or
 * VkPhysicalDeviceVulkan13Features. VkPhysicalDeviceShaderAtomicFloatFeaturesEXT is optional.
 * GPUPRIM_ERROR_UNSUPPORTED names what a physical device that cannot be used lacks. */
GPUPRIM_API gpuprim_status gpuprim_vulkan_enable_features(const gpuprim_vulkan_objects* objects,
                                                          struct VkPhysicalDeviceFeatures2* features,
                                                          const char* const** extensions, uint32_t* extension_count);

/* A new device, which is never listed and never the default, and uses only the features that `device_info` enables.
 *
 * The queue is used only during calls on streams that are not command buffers, each of which has submitted its work
 * when it returns. No other thread of the application may use the queue meanwhile. */
GPUPRIM_API gpuprim_status gpuprim_vulkan_adopt_device(const gpuprim_vulkan_objects* objects, gpuprim_device** device);

/* Waits for the work that gpuprim has submitted to an adopted device, and destroys all that it has made there, also if
 * the device was lost. No other call on the device may be in progress, and its recorded work must no longer be running
 * or be replayed. Its arrays, streams and events can still be released; any other use is GPUPRIM_ERROR_NO_DEVICE. */
GPUPRIM_API gpuprim_status gpuprim_vulkan_release_device(gpuprim_device* device);

/* `length` items of a VkBuffer of the adopted `device`, from byte `offset` on, which is aligned for `type`. The buffer
 * is bound to memory, has the usages STORAGE_BUFFER, SHADER_DEVICE_ADDRESS, TRANSFER_SRC and TRANSFER_DST, and must
 * outlive the work that uses it. */
GPUPRIM_API gpuprim_status gpuprim_vulkan_wrap_buffer(gpuprim_device* device, struct VkBuffer_T* buffer,
                                                      uint64_t offset, gpuprim_type type, uint64_t length,
                                                      gpuprim_array** array);

#ifdef __cplusplus
}
#endif

#endif
