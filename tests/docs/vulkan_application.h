/* The application that the Vulkan block takes for granted. It checks that the recorded work sorts its buffer. */
#ifndef GPUPRIM_DOCS_VULKAN_APPLICATION_H
#define GPUPRIM_DOCS_VULKAN_APPLICATION_H

#include "examples/vulkan_app.h"

#define BEGIN_BLOCK                                                 \
  open_app(&first);                                                 \
  VkInstance instance = first.objects.instance;                     \
  VkPhysicalDevice physical_device = first.objects.physical_device; \
  VkPhysicalDeviceFeatures2 features = first.features;              \
  VkDeviceCreateInfo info = first.device_info;                      \
  const uint32_t family = first.objects.queue_family, n = KEY_COUNT;
#define END_BLOCK close_devices();

#include "checks.h"

enum { KEY_COUNT = 100 };

/* `first` lends its instance and its structs to the device that the block makes, which is that of `second`. */
static App first, second;
static Buffer own_buffer;

static VkBuffer my_buffer(VkDevice device, VkDeviceSize bytes) {
  second.objects = first.objects;
  second.objects.device = device;
  own_buffer =
      create_buffer(&second, bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  for (uint32_t k = 0; k < KEY_COUNT; ++k) ((uint32_t*)own_buffer.host)[k] = k * 37 % KEY_COUNT;
  return own_buffer.handle;
}

static VkCommandBuffer my_begin_commands(VkDevice device) {
  const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = second.objects.queue_family};
  check_vulkan(vkCreateCommandPool(device, &pool, NULL, &second.pool));
  vkGetDeviceQueue(device, second.objects.queue_family, 0, &second.queue);
  return begin_commands(&second);
}

static void my_submit_and_wait(VkCommandBuffer commands) {
  record_barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                 VK_PIPELINE_STAGE_HOST_BIT);
  check_vulkan(vkEndCommandBuffer(commands));
  submit_commands(&second, commands, VK_NULL_HANDLE);
  check_vulkan(vkQueueWaitIdle(second.queue));
  for (uint32_t k = 0; k < KEY_COUNT; ++k) EXPECT(((uint32_t*)own_buffer.host)[k], k);
}

static void close_devices(void) {
  destroy_buffer(&second, &own_buffer);
  vkDestroyCommandPool(second.objects.device, second.pool, NULL);
  vkDestroyDevice(second.objects.device, NULL);
  close_app(&first);
}

#endif
