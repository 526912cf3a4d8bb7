/* The profiler's Vulkan layer, for one instance and one device at a time. */
#define VK_NO_PROTOTYPES
#include <string.h>
#include <vulkan/vk_layer.h>

#include "profiler.h"

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static PFN_vkCmdBeginDebugUtilsLabelEXT next_begin_label;
static PFN_vkCmdEndDebugUtilsLabelEXT next_end_label;
static PFN_vkCmdDispatch next_dispatch;
static PFN_vkEndCommandBuffer next_finish;

static VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                                VkInstance* instance) {
  VkLayerInstanceCreateInfo* link = (VkLayerInstanceCreateInfo*)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) {
    link = (VkLayerInstanceCreateInfo*)link->pNext;
  }
  next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  return ((PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance"))(info, callbacks, instance);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                              const VkAllocationCallbacks* callbacks, VkDevice* device) {
  VkLayerDeviceCreateInfo* link = (VkLayerDeviceCreateInfo*)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) {
    link = (VkLayerDeviceCreateInfo*)link->pNext;
  }
  const PFN_vkVoidFunction create = link->u.pLayerInfo->pfnNextGetInstanceProcAddr(NULL, "vkCreateDevice");
  next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  return ((PFN_vkCreateDevice)create)(physical, info, callbacks, device);
}

static void begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT* label) {
  profiler_report("begin", label->pLabelName);
  next_begin_label(commands, label);
}

static void end_label(VkCommandBuffer commands) {
  profiler_report("end", "");
  next_end_label(commands);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  profiler_report("dispatch", "");
  next_dispatch(commands, x, y, z);
}

static VkResult finish(VkCommandBuffer commands) {
  profiler_report("finish", "");
  return next_finish(commands);
}

#define INTERCEPT(function, ours)                      \
  if (found != NULL && strcmp(name, #function) == 0) { \
    next_##ours = (PFN_##function)found;               \
    return (PFN_vkVoidFunction)(ours);                 \
  }

static PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction found) {
  INTERCEPT(vkCmdBeginDebugUtilsLabelEXT, begin_label)
  INTERCEPT(vkCmdEndDebugUtilsLabelEXT, end_label)
  INTERCEPT(vkCmdDispatch, dispatch)
  INTERCEPT(vkEndCommandBuffer, finish)
  return found;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
  return intercept(name, next_device_function(device, name));
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char* name) {
  if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)instance_function;
  if (strcmp(name, "vkCreateInstance") == 0) return (PFN_vkVoidFunction)create_instance;
  if (strcmp(name, "vkCreateDevice") == 0) return (PFN_vkVoidFunction)create_device;
  return next_instance_function != NULL ? intercept(name, next_instance_function(instance, name)) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = device_function;
  return VK_SUCCESS;
}
