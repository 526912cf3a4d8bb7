#include "plugins/vulkan/physical_device.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <thread>
#include <utility>

namespace gpuprim::vulkan {
namespace {

// Where a feature lies in a chain of structs.
struct Place {
  VkStructureType type;
  size_t offset;
  uint32_t extension = 0;  // a bit, if the struct is an extension's
};

constexpr uint32_t size_control_extension = 1;
constexpr uint32_t atomic_float_extension = 2;

// Most features have two places: in the struct of a version, and in the struct of the extension that they came from.
struct Feature {
  std::string_view name;
  bool required;
  std::array<Place, 2> places;
};

constexpr Feature feature(std::string_view name, bool required, Place first,
                          Place second = {VK_STRUCTURE_TYPE_MAX_ENUM}) {
  return {name, required, {first, second}};
}

#define PLACE(Struct, TYPE, member, extension) \
  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, offsetof(VkPhysicalDevice##Struct, member), extension}
#define CORE(member, required) feature(#member, required, PLACE(Features2, FEATURES_2, features.member, 0))
#define PROMOTED(member, required, minor, Struct, TYPE, extension)                                    \
  feature(#member, required, PLACE(Vulkan1##minor##Features, VULKAN_1_##minor##_FEATURES, member, 0), \
          PLACE(Struct##Features, TYPE##_FEATURES, member, extension))
#define ATOMIC_FLOAT(member) \
  feature(#member, false,    \
          PLACE(ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT, member, atomic_float_extension))

constexpr std::array all_features{
    CORE(shaderInt16, true),
    CORE(shaderInt64, true),
    PROMOTED(storageBuffer16BitAccess, true, 1, 16BitStorage, 16BIT_STORAGE, 0),
    PROMOTED(storageBuffer8BitAccess, true, 2, 8BitStorage, 8BIT_STORAGE, 0),
    PROMOTED(shaderInt8, true, 2, ShaderFloat16Int8, SHADER_FLOAT16_INT8, 0),
    PROMOTED(scalarBlockLayout, true, 2, ScalarBlockLayout, SCALAR_BLOCK_LAYOUT, 0),
    PROMOTED(shaderSubgroupExtendedTypes, true, 2, ShaderSubgroupExtendedTypes, SHADER_SUBGROUP_EXTENDED_TYPES, 0),
    PROMOTED(timelineSemaphore, true, 2, TimelineSemaphore, TIMELINE_SEMAPHORE, 0),
    PROMOTED(bufferDeviceAddress, true, 2, BufferDeviceAddress, BUFFER_DEVICE_ADDRESS, 0),
    PROMOTED(vulkanMemoryModel, true, 2, VulkanMemoryModel, VULKAN_MEMORY_MODEL, 0),
    PROMOTED(vulkanMemoryModelDeviceScope, true, 2, VulkanMemoryModel, VULKAN_MEMORY_MODEL, 0),
    CORE(shaderFloat64, false),
    PROMOTED(shaderBufferInt64Atomics, false, 2, ShaderAtomicInt64, SHADER_ATOMIC_INT64, 0),
    PROMOTED(subgroupSizeControl, false, 3, SubgroupSizeControl, SUBGROUP_SIZE_CONTROL, size_control_extension),
    PROMOTED(computeFullSubgroups, false, 3, SubgroupSizeControl, SUBGROUP_SIZE_CONTROL, size_control_extension),
    ATOMIC_FLOAT(shaderBufferFloat32Atomics),
    ATOMIC_FLOAT(shaderBufferFloat32AtomicAdd)};

#undef ATOMIC_FLOAT
#undef PROMOTED
#undef CORE
#undef PLACE

consteval size_t bit_of(std::string_view name) {
  size_t bit = 0;
  while (all_features.at(bit).name != name) ++bit;
  return bit;
}

// Null if the chain has no such struct.
VkBool32* find_flag(const void* chain, const Place& place) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
    if (link->sType == place.type) return reinterpret_cast<VkBool32*>(reinterpret_cast<uintptr_t>(link) + place.offset);
  }
  return nullptr;
}

Features features_in(const void* chain) {
  Features found;
  for (size_t bit = 0; bit < all_features.size(); ++bit) {
    for (const Place& place : all_features[bit].places) {
      const VkBool32* flag = find_flag(chain, place);
      if (flag != nullptr && *flag != VK_FALSE) found.set(bit);
    }
  }
  return found;
}

// A place for every feature, but for those of the extensions that are left out.
struct FeatureChain {
  FeatureChain(bool with_size_control, bool with_atomic_float) {
    if (with_size_control) size_control.pNext = std::exchange(version12.pNext, &size_control);
    if (with_atomic_float) atomic_float.pNext = std::exchange(version12.pNext, &atomic_float);
  }
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;

  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceSubgroupSizeControlFeatures size_control{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceVulkan12Features version12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features version11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &version12};
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &version11};
};

std::span<const char* const> extension_names(uint32_t extensions) {
  static constexpr std::array names{VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
                                    VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME};
  return {names.begin() + ((extensions & size_control_extension) != 0 ? 0 : 1),
          names.end() - ((extensions & atomic_float_extension) != 0 ? 0 : 1)};
}

uint32_t kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return GPUPRIM_DEVICE_DISCRETE_GPU;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? GPUPRIM_DEVICE_SOFTWARE_GPU : GPUPRIM_DEVICE_INTEGRATED_GPU;
}

[[noreturn]] void refuse_device(const Properties& device, std::string_view lack) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, device.name, " cannot be used: the device lacks ", lack);
}

}  // namespace

Features enabled_features(const VkDeviceCreateInfo& info) {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  if (info.pEnabledFeatures != nullptr) core.features = *info.pEnabledFeatures;
  return features_in(&core) | features_in(info.pNext);
}

PhysicalDevice::PhysicalDevice(std::shared_ptr<const Instance> instance, VkPhysicalDevice handle)
    : instance_(std::move(instance)),
      handle_(handle),
      extensions_(enumerate<VkExtensionProperties>(instance_->vkEnumerateDeviceExtensionProperties, handle, nullptr)) {
  VkPhysicalDeviceProperties core{};
  instance_->vkGetPhysicalDeviceProperties(handle, &core);
  properties_.name = core.deviceName;
  properties_.kind = kind_of(core.deviceType);
  properties_.limits = core.limits;
  properties_.max_threads =
      std::min(core.limits.maxComputeWorkGroupInvocations, core.limits.maxComputeWorkGroupSize[0]);
  properties_.capabilities = {.shared_bytes = core.limits.maxComputeSharedMemorySize,
                              .max_blocks = std::min<uint32_t>(core.limits.maxComputeWorkGroupCount[0], INT32_MAX),
                              .forward_progress = false};
  properties_.queue_families =
      enumerate<VkQueueFamilyProperties>(instance_->vkGetPhysicalDeviceQueueFamilyProperties, handle);
  if (core.apiVersion < VK_API_VERSION_1_2) refuse_device(properties_, "Vulkan 1.2");
  if (compute_family() == properties_.queue_families.size()) refuse_device(properties_, "a compute queue");

  read_features();
  read_subgroups();
  read_multiprocessors();
  read_memory();
  if (const std::string missing = missing_from(offered_); !missing.empty()) refuse_device(properties_, missing);
}

bool PhysicalDevice::has_extension(std::string_view name) const {
  return std::any_of(extensions_.begin(), extensions_.end(),
                     [&](const VkExtensionProperties& extension) { return name == extension.extensionName; });
}

template <class Struct>
Struct PhysicalDevice::read(VkStructureType type, const char* extension) const {
  Struct wanted{type};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &wanted};
  if (extension == nullptr || has_extension(extension)) instance_->vkGetPhysicalDeviceProperties2(handle_, &head);
  return wanted;
}

void PhysicalDevice::read_features() {
  FeatureChain chain(has_extension(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME),
                     has_extension(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME));
  instance_->vkGetPhysicalDeviceFeatures2(handle_, &chain.head);
  offered_ = features_in(&chain.head);
  const std::string hidden = concat(',', gpu::environment("GPUPRIM_TEST_HIDE_FEATURES"), ',');
  for (size_t bit = 0; bit < all_features.size(); ++bit) {
    if (hidden.find(concat(',', all_features[bit].name, ',')) != std::string::npos) offered_.reset(bit);
  }
}

void PhysicalDevice::read_subgroups() {
  constexpr VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                            VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                            VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
  const auto subgroups =
      read<VkPhysicalDeviceSubgroupProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  if ((subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 ||
      (subgroups.supportedOperations & needed) != needed || subgroups.subgroupSize < 4) {
    refuse_device(properties_, "subgroups of 4 or more lanes with votes, ballots and shuffles");
  }
  uint32_t& lanes = properties_.capabilities.lanes;
  lanes = subgroups.subgroupSize;

  const auto control = read<VkPhysicalDeviceSubgroupSizeControlProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  properties_.lanes_vary = control.minSubgroupSize != control.maxSubgroupSize &&
                           (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  if (!properties_.lanes_vary) return;
  constexpr uint32_t preferred_lanes = 32;
  lanes = std::clamp(preferred_lanes, control.minSubgroupSize, control.maxSubgroupSize);
  properties_.max_threads = std::min(properties_.max_threads / lanes, control.maxComputeWorkgroupSubgroups) * lanes;
}

// Only two vendors tell. For the others these are guesses, which decide how work is cut up and never a result's truth.
void PhysicalDevice::read_multiprocessors() {
  const auto nvidia = read<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME);
  const auto amd = read<VkPhysicalDeviceShaderCorePropertiesAMD>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME);
  uint32_t& count = properties_.capabilities.multiprocessors;
  count = properties_.kind == GPUPRIM_DEVICE_DISCRETE_GPU ? 32 : 8;
  if (properties_.kind == GPUPRIM_DEVICE_SOFTWARE_GPU) count = std::clamp(std::thread::hardware_concurrency(), 1U, 32U);
  properties_.multiprocessor_threads = 1024;
  properties_.multiprocessor_shared_bytes = 2 * properties_.capabilities.shared_bytes;
  if (nvidia.shaderSMCount != 0) {
    count = nvidia.shaderSMCount;
    properties_.multiprocessor_threads = nvidia.shaderWarpsPerSM * properties_.capabilities.lanes;
    // Those with 64 warps are the large chips, whose shared memory is larger too.
    if (nvidia.shaderWarpsPerSM >= 64) properties_.multiprocessor_shared_bytes *= 2;
  } else if (amd.computeUnitsPerShaderArray != 0) {
    count = amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray;
    properties_.multiprocessor_threads =
        amd.simdPerComputeUnit * amd.wavefrontsPerSimd * properties_.capabilities.lanes;
    properties_.multiprocessor_shared_bytes = 64 * 1024;
  }
}

void PhysicalDevice::read_memory() {
  instance_->vkGetPhysicalDeviceMemoryProperties(handle_, &properties_.memory);
  for (const VkMemoryHeap& heap : std::span(properties_.memory.memoryHeaps, properties_.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    properties_.memory_bytes = std::max(properties_.memory_bytes, heap.size);
  }
  const auto allocations =
      read<VkPhysicalDeviceMaintenance3Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
  const auto buffers = read<VkPhysicalDeviceMaintenance4Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, VK_KHR_MAINTENANCE_4_EXTENSION_NAME);
  properties_.max_allocation_bytes =
      std::min(allocations.maxMemoryAllocationSize, buffers.maxBufferSize != 0 ? buffers.maxBufferSize : UINT64_MAX);
}

std::span<const char* const> PhysicalDevice::enable(VkPhysicalDeviceFeatures2& chain) const {
  Features placed;
  uint32_t extensions = 0;
  std::vector<VkBool32*> flags;
  for (size_t bit = 0; bit < all_features.size(); ++bit) {
    for (const Place& place : all_features[bit].places) {
      VkBool32* flag = find_flag(&chain, place);
      if (flag == nullptr || !offered_[bit]) continue;
      flags.push_back(flag);
      placed.set(bit);
      extensions |= place.extension;
    }
  }
  if (const std::string missing = missing_from(placed); !missing.empty()) {
    fail(GPUPRIM_ERROR_ARGUMENT, "`features` has no struct in its chain for ", missing, "; add one");
  }
  for (VkBool32* flag : flags) *flag = VK_TRUE;
  return extension_names(extensions);
}

std::string PhysicalDevice::missing_from(Features enabled) const {
  std::string names;
  for (size_t bit = 0; bit < all_features.size(); ++bit) {
    const bool fixes_lanes = bit == bit_of("subgroupSizeControl") || bit == bit_of("computeFullSubgroups");
    const bool required = all_features[bit].required || (fixes_lanes && properties_.lanes_vary);
    if (required && !enabled[bit]) names += concat(names.empty() ? "" : ", ", all_features[bit].name);
  }
  return names;
}

ShaderTarget PhysicalDevice::shader_target(Features enabled) const {
  ShaderTarget target;
  target.lanes = properties_.capabilities.lanes;
  target.push_constant_bytes = properties_.limits.maxPushConstantsSize;
  target.shared_bytes = properties_.capabilities.shared_bytes;
  target.float64 = enabled[bit_of("shaderFloat64")];
  target.int64_atomics = enabled[bit_of("shaderBufferInt64Atomics")];
  target.float32_atomic_add = enabled[bit_of("shaderBufferFloat32AtomicAdd")];
  const auto floats =
      read<VkPhysicalDeviceFloatControlsProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  // Shaders ask it of f32 alone, which a device with one mode for all widths does not allow.
  target.preserves_denormals32 = floats.shaderDenormPreserveFloat32 != VK_FALSE &&
                                 floats.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  target.preserves_specials32 = floats.shaderSignedZeroInfNanPreserveFloat32 != VK_FALSE;
  target.software = properties_.kind == GPUPRIM_DEVICE_SOFTWARE_GPU;
  target.withholds_posts = gpu::environment("GPUPRIM_TEST_WITHHOLD_POSTS") == "1";
  return target;
}

bool PhysicalDevice::has_full_subgroups(Features enabled) { return enabled[bit_of("computeFullSubgroups")]; }

uint32_t PhysicalDevice::compute_family() const {
  const auto& families = properties_.queue_families;
  const auto first_with = [&](VkQueueFlags looked_at) {
    const auto computes = [&](const auto& family) { return (family.queueFlags & looked_at) == VK_QUEUE_COMPUTE_BIT; };
    return static_cast<uint32_t>(std::find_if(families.begin(), families.end(), computes) - families.begin());
  };
  // On a queue that can draw, an H100 runs only one block with much shared memory on each multiprocessor.
  const uint32_t without_graphics = first_with(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
  return without_graphics < families.size() ? without_graphics : first_with(VK_QUEUE_COMPUTE_BIT);
}

VkDevice PhysicalDevice::create_device() const {
  FeatureChain chain(offered_[bit_of("subgroupSizeControl")], offered_[bit_of("shaderBufferFloat32AtomicAdd")]);
  const std::span<const char* const> extensions = enable(chain.head);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = compute_family(),
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &chain.head,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = nullptr;
  const std::string action = concat("open ", properties_.name);
  check(instance_->vkCreateDevice(handle_, &info, nullptr, &device), action);
  return device;
}

}  // namespace gpuprim::vulkan
