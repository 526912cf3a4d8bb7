// What a physical device offers, what the backend asks of it, and what the plans may assume of it.
#pragma once

#include <gpuprim/plugin.h>

#include <bitset>
#include <span>
#include <string>

#include "plugins/common/backend.hpp"
#include "plugins/vulkan/driver.hpp"
#include "plugins/vulkan/glsl_source.hpp"

namespace gpuprim::vulkan {

// One bit for each feature that the backend can use.
using Features = std::bitset<32>;

// The features that a logical device was created with.
Features enabled_features(const VkDeviceCreateInfo& info);

// What does not depend on the features that are enabled.
struct Properties {
  std::string name;
  uint32_t kind = 0;  // GPUPRIM_DEVICE_...
  gpu::Capabilities capabilities{};
  uint32_t max_threads = 0;  // in a block
  uint32_t multiprocessor_threads = 0;
  uint32_t multiprocessor_shared_bytes = 0;
  bool lanes_vary = false;  // unless a pipeline fixes their number
  uint64_t memory_bytes = 0;
  uint64_t max_allocation_bytes = 0;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> queue_families;
};

class PhysicalDevice {
 public:
  // GPUPRIM_ERROR_UNSUPPORTED names what a device that cannot be used lacks.
  PhysicalDevice(std::shared_ptr<const Instance> instance, VkPhysicalDevice handle);

  [[nodiscard]] const Instance& instance() const { return *instance_; }
  [[nodiscard]] const Properties& properties() const { return properties_; }
  [[nodiscard]] Features offered() const { return offered_; }

  // Sets the features that are offered and have a place in the chain, and gives the extensions that those need.
  // The list lives as long as the process.
  std::span<const char* const> enable(VkPhysicalDeviceFeatures2& chain) const;
  // The names of the features that must be enabled and are not; "" if there are none.
  [[nodiscard]] std::string missing_from(Features enabled) const;

  [[nodiscard]] ShaderTarget shader_target(Features enabled) const;
  [[nodiscard]] static bool has_full_subgroups(Features enabled);

  [[nodiscard]] uint32_t compute_family() const;
  // With all that is offered enabled, and one queue of compute_family().
  [[nodiscard]] VkDevice create_device() const;

 private:
  [[nodiscard]] bool has_extension(std::string_view name) const;
  // Zero if the device does not have `extension`, which may be null.
  template <class Struct>
  Struct read(VkStructureType type, const char* extension = nullptr) const;
  void read_features();
  void read_subgroups();
  void read_multiprocessors();
  void read_memory();

  std::shared_ptr<const Instance> instance_;
  VkPhysicalDevice handle_;
  std::vector<VkExtensionProperties> extensions_;
  Properties properties_;
  Features offered_;
};

}  // namespace gpuprim::vulkan
