// Vulkan's functions, found at run time, and owners for its objects.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "plugins/common/shared_library.hpp"

#define GPUPRIM_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(vkCreateDevice)                          \
  X(vkDestroyDevice)                         \
  X(vkDestroyInstance)                       \
  X(vkEnumerateDeviceExtensionProperties)    \
  X(vkEnumeratePhysicalDevices)              \
  X(vkGetDeviceProcAddr)                     \
  X(vkGetPhysicalDeviceFeatures2)            \
  X(vkGetPhysicalDeviceMemoryProperties)     \
  X(vkGetPhysicalDeviceProperties)           \
  X(vkGetPhysicalDeviceProperties2)          \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define GPUPRIM_VULKAN_DEVICE_FUNCTIONS(X) \
  X(vkAllocateCommandBuffers)              \
  X(vkAllocateMemory)                      \
  X(vkBeginCommandBuffer)                  \
  X(vkBindBufferMemory)                    \
  X(vkCmdBindPipeline)                     \
  X(vkCmdCopyBuffer)                       \
  X(vkCmdDispatch)                         \
  X(vkCmdFillBuffer)                       \
  X(vkCmdPipelineBarrier)                  \
  X(vkCmdPushConstants)                    \
  X(vkCmdResetQueryPool)                   \
  X(vkCmdUpdateBuffer)                     \
  X(vkCmdWriteTimestamp)                   \
  X(vkCreateBuffer)                        \
  X(vkCreateCommandPool)                   \
  X(vkCreateComputePipelines)              \
  X(vkCreatePipelineLayout)                \
  X(vkCreateQueryPool)                     \
  X(vkCreateSemaphore)                     \
  X(vkCreateShaderModule)                  \
  X(vkDestroyBuffer)                       \
  X(vkDestroyCommandPool)                  \
  X(vkDestroyPipeline)                     \
  X(vkDestroyPipelineLayout)               \
  X(vkDestroyQueryPool)                    \
  X(vkDestroySemaphore)                    \
  X(vkDestroyShaderModule)                 \
  X(vkEndCommandBuffer)                    \
  X(vkFreeMemory)                          \
  X(vkGetBufferDeviceAddress)              \
  X(vkGetBufferMemoryRequirements)         \
  X(vkGetDeviceQueue)                      \
  X(vkGetQueryPoolResults)                 \
  X(vkGetSemaphoreCounterValue)            \
  X(vkMapMemory)                           \
  X(vkQueueSubmit)                         \
  X(vkWaitSemaphores)

// Null unless the instance has VK_EXT_debug_utils.
#define GPUPRIM_VULKAN_LABEL_FUNCTIONS(X) \
  X(vkCmdBeginDebugUtilsLabelEXT)         \
  X(vkCmdEndDebugUtilsLabelEXT)

#define GPUPRIM_VULKAN_MEMBER(name) PFN_##name name = nullptr;

namespace gpuprim::vulkan {

static_assert(std::is_pointer_v<VkBuffer>, "handles are kept as pointers, which needs a 64-bit host");

// "Vulkan could not `action`", and why.
std::string describe_failure(VkResult result, std::string_view action);

// Throws that description. A lack of memory and a lost device have their own statuses.
void check(VkResult result, std::string_view action, gpuprim_status otherwise = GPUPRIM_ERROR_DEVICE);

// The list that a function gives when it is asked first for the count.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  if (count != 0) function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

class Instance {
 public:
  // One of our own, from the system's loader. GPUPRIM_ERROR_NO_DEVICE says why there is none.
  Instance();
  // The application's. A null `find_function` stands for that of the system's loader.
  Instance(VkInstance instance, PFN_vkGetInstanceProcAddr find_function);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  [[nodiscard]] std::vector<VkPhysicalDevice> physical_devices() const;

  GPUPRIM_VULKAN_INSTANCE_FUNCTIONS(GPUPRIM_VULKAN_MEMBER)
  GPUPRIM_VULKAN_LABEL_FUNCTIONS(GPUPRIM_VULKAN_MEMBER)

 private:
  PFN_vkGetInstanceProcAddr open_loader();
  void bind_functions(PFN_vkGetInstanceProcAddr find_function);

  std::optional<gpu::SharedLibrary> loader_;
  VkInstance handle_ = nullptr;
  bool owned_ = false;
};

template <class Handle>
struct Destroyer {
  using Function = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);
  VkDevice device = nullptr;
  Function destroy = nullptr;

  void operator()(Handle handle) const { destroy(device, handle, nullptr); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

// A logical device and its functions.
class Context {
 public:
  Context(const Instance& instance, VkDevice logical_device, bool owned);

  template <class Handle, class Info>
  Owned<Handle> create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       typename Destroyer<Handle>::Function destroy, const Info& info, std::string_view action,
                       gpuprim_status otherwise = GPUPRIM_ERROR_DEVICE) const {
    Handle handle = nullptr;
    check(make(device, &info, nullptr, &handle), action, otherwise);
    return Owned<Handle>(handle, {device, destroy});
  }

  [[nodiscard]] uint64_t address_of(VkBuffer buffer) const;

  VkDevice device;
  GPUPRIM_VULKAN_DEVICE_FUNCTIONS(GPUPRIM_VULKAN_MEMBER)
  GPUPRIM_VULKAN_LABEL_FUNCTIONS(GPUPRIM_VULKAN_MEMBER)

 private:
  struct DestroyDevice {
    PFN_vkDestroyDevice destroy;
    void operator()(VkDevice handle) const { destroy(handle, nullptr); }
  };

  std::unique_ptr<VkDevice_T, DestroyDevice> owner_;
};

}  // namespace gpuprim::vulkan
