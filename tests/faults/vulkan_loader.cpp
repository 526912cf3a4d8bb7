// A libvulkan.so.1 that announces every call through hooks.hpp, and passes on those that are not to fail. It makes each
// pipeline once, however often it is asked for and destroyed, since a software driver takes seconds over one.
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "plugins/vulkan/driver.hpp"
#include "tests/faults/hooks.hpp"

using namespace gpuprim::test;

namespace {

struct Rule {
  Fault fault = Fault::none;
  VkResult error = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  int objects = 0;  // that a success adds
};

// Submissions and waits are left to tests/vulkan: their failure ends the device for good.
constexpr Rule rule_for(std::string_view name) {
  if (name == "vkAllocateMemory" || name == "vkCreateBuffer") return {.fault = Fault::device_memory, .objects = 1};
  if (name == "vkBindBufferMemory") return {Fault::device_memory};
  if (name == "vkMapMemory") return {Fault::pinned_memory, VK_ERROR_MEMORY_MAP_FAILED};
  if (name == "vkCreateShaderModule") return {Fault::load, VK_ERROR_OUT_OF_HOST_MEMORY, 1};
  if (name == "vkCreateComputePipelines") return {Fault::load, VK_ERROR_UNKNOWN, 1};
  if (name == "vkAllocateCommandBuffers" || name == "vkBeginCommandBuffer") return {Fault::create};
  if (name.starts_with("vkCreate")) return {.fault = Fault::create, .objects = 1};
  if (name.starts_with("vkDestroy") || name == "vkFreeMemory") return {.objects = -1};
  return {};
}

// One function of Vulkan, which `Number` tells from others of its type.
template <int Number, class Function>
struct Wrapper;

template <int Number, class Result, class... Arguments>
struct Wrapper<Number, Result (*)(Arguments...)> {
  static inline Result (*next)(Arguments...) = nullptr;
  static inline Rule rule;

  static PFN_vkVoidFunction around(PFN_vkVoidFunction function, std::string_view name) {
    next = reinterpret_cast<decltype(next)>(function);
    rule = rule_for(name);
    return function != nullptr ? reinterpret_cast<PFN_vkVoidFunction>(call) : nullptr;
  }

  static Result call(Arguments... arguments) {
    const DriverCall scope(rule.fault);
    if constexpr (std::is_same_v<Result, VkResult>) {
      if (scope.fails()) return rule.error;
    }
    count_objects(rule.objects);
    return next(arguments...);
  }
};

PFN_vkGetDeviceProcAddr real_find_for_device = nullptr;
PFN_vkCreateShaderModule real_create_shader = nullptr;
PFN_vkCreateComputePipelines real_create_pipelines = nullptr;

template <class Key, class Handle, class Make>
VkResult make_once(const Key& key, Handle* handle, const Make& make) {
  static std::mutex mutex;
  static auto& made = *new std::map<Key, Handle>;
  const std::lock_guard lock(mutex);
  Handle& known = made[key];
  const VkResult result = known != nullptr ? VK_SUCCESS : make(&known);
  *handle = known;
  return result;
}

VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks*,
                       VkShaderModule* shader) {
  return make_once(std::string(reinterpret_cast<const char*>(info->pCode), info->codeSize), shader,
                   [&](VkShaderModule* made) { return real_create_shader(device, info, nullptr, made); });
}

VkResult create_pipeline(VkDevice device, VkPipelineCache cache, uint32_t, const VkComputePipelineCreateInfo* info,
                         const VkAllocationCallbacks*, VkPipeline* pipeline) {
  return make_once(info->stage.module, pipeline,
                   [&](VkPipeline* made) { return real_create_pipelines(device, cache, 1, info, nullptr, made); });
}

template <class Handle>
void keep(VkDevice, Handle, const VkAllocationCallbacks*) {}

template <class Function>
PFN_vkVoidFunction replace(PFN_vkVoidFunction found, Function& real, Function ours) {
  real = reinterpret_cast<Function>(found);
  return reinterpret_cast<PFN_vkVoidFunction>(ours);
}

#define GPUPRIM_WRAP(function) \
  if (name == #function) return Wrapper<__COUNTER__, PFN_##function>::around(found, name);

PFN_vkVoidFunction find_for_device(VkDevice device, const char* text) {
  const std::string_view name = text;
  PFN_vkVoidFunction found = real_find_for_device(device, text);
  if (name == "vkCreateShaderModule") found = replace(found, real_create_shader, create_shader);
  if (name == "vkCreateComputePipelines") found = replace(found, real_create_pipelines, create_pipeline);
  if (name == "vkDestroyShaderModule") found = reinterpret_cast<PFN_vkVoidFunction>(keep<VkShaderModule>);
  if (name == "vkDestroyPipeline") found = reinterpret_cast<PFN_vkVoidFunction>(keep<VkPipeline>);
  GPUPRIM_VULKAN_DEVICE_FUNCTIONS(GPUPRIM_WRAP)
  return found;
}

}  // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* text) {
  const DriverCall scope;
  static void* const loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) return nullptr;
  const std::string_view name = text;
  PFN_vkVoidFunction found =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"))(instance, text);
  if (name == "vkGetDeviceProcAddr") found = replace(found, real_find_for_device, find_for_device);
  GPUPRIM_WRAP(vkCreateInstance)
  GPUPRIM_VULKAN_INSTANCE_FUNCTIONS(GPUPRIM_WRAP)
  return found;
}
