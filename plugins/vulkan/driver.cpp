#include "plugins/vulkan/driver.hpp"

namespace gpuprim::vulkan {
namespace {

constexpr const char* loader_name = "libvulkan.so.1";

std::string name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "VK_ERROR_OUT_OF_HOST_MEMORY";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "VK_ERROR_OUT_OF_DEVICE_MEMORY";
    case VK_ERROR_INITIALIZATION_FAILED:
      return "VK_ERROR_INITIALIZATION_FAILED";
    case VK_ERROR_TOO_MANY_OBJECTS:
      return "VK_ERROR_TOO_MANY_OBJECTS";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost (VK_ERROR_DEVICE_LOST), and with it all its arrays";
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return concat(loader_name, " found no driver (VK_ERROR_INCOMPATIBLE_DRIVER); install the one for the GPU");
    default:
      return concat("VkResult ", static_cast<int>(result));
  }
}

template <class Function>
void bind(Function& function, PFN_vkVoidFunction found, const char* name) {
  if (found == nullptr) fail(GPUPRIM_ERROR_NO_DEVICE, "Vulkan has no ", name, "; version 1.2 is needed");
  function = reinterpret_cast<Function>(found);
}

}  // namespace

std::string describe_failure(VkResult result, std::string_view action) {
  return concat("Vulkan could not ", action, ": ", name_of(result));
}

void check(VkResult result, std::string_view action, gpuprim_status otherwise) {
  if (result == VK_SUCCESS) return;
  gpuprim_status status = result == VK_ERROR_DEVICE_LOST ? GPUPRIM_ERROR_DEVICE : otherwise;
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == VK_ERROR_TOO_MANY_OBJECTS) {
    status = GPUPRIM_ERROR_MEMORY;
  }
  fail(status, describe_failure(result, action));
}

Instance::Instance() : owned_(true) {
  const PFN_vkGetInstanceProcAddr find_function = open_loader();
  PFN_vkCreateInstance create = nullptr;
  bind(create, find_function(nullptr, "vkCreateInstance"), "vkCreateInstance");
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "gpuprim", .apiVersion = VK_API_VERSION_1_2};
  const char* const labels = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application,
                            .enabledExtensionCount = 1,
                            .ppEnabledExtensionNames = &labels};
  // Nearly every loader has it, and to ask first would load each driver once more.
  VkResult result = create(&info, nullptr, &handle_);
  if (result == VK_ERROR_EXTENSION_NOT_PRESENT) {
    info.enabledExtensionCount = 0;
    result = create(&info, nullptr, &handle_);
  }
  check(result, "start", GPUPRIM_ERROR_NO_DEVICE);
  bind_functions(find_function);
}

Instance::Instance(VkInstance instance, PFN_vkGetInstanceProcAddr find_function) : handle_(instance) {
  bind_functions(find_function != nullptr ? find_function : open_loader());
}

Instance::~Instance() {
  if (owned_) vkDestroyInstance(handle_, nullptr);
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  return enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, handle_);
}

PFN_vkGetInstanceProcAddr Instance::open_loader() {
  PFN_vkGetInstanceProcAddr find_function = nullptr;
  try {
    loader_.emplace(loader_name, GPUPRIM_ERROR_NO_DEVICE).bind(find_function, "vkGetInstanceProcAddr");
  } catch (const Error& error) {
    fail(error.status(), "Vulkan's loader, ", loader_name, ", cannot be loaded (", error.what(),
         "); install it (Debian: libvulkan1) and a driver");
  }
  return find_function;
}

void Instance::bind_functions(PFN_vkGetInstanceProcAddr find_function) {
#define BIND(name) bind(name, find_function(handle_, #name), #name);
  GPUPRIM_VULKAN_INSTANCE_FUNCTIONS(BIND);
#undef BIND
#define FIND(name) name = reinterpret_cast<decltype(name)>(find_function(handle_, #name));
  GPUPRIM_VULKAN_LABEL_FUNCTIONS(FIND);
#undef FIND
}

Context::Context(const Instance& instance, VkDevice logical_device, bool owned)
    : device(logical_device), owner_(owned ? logical_device : nullptr, {instance.vkDestroyDevice}) {
#define BIND(name) bind(name, instance.vkGetDeviceProcAddr(device, #name), #name);
  GPUPRIM_VULKAN_DEVICE_FUNCTIONS(BIND);
#undef BIND
  vkCmdBeginDebugUtilsLabelEXT = instance.vkCmdBeginDebugUtilsLabelEXT;
  vkCmdEndDebugUtilsLabelEXT = instance.vkCmdEndDebugUtilsLabelEXT;
}

uint64_t Context::address_of(VkBuffer buffer) const {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer};
  return vkGetBufferDeviceAddress(device, &info);
}

}  // namespace gpuprim::vulkan
