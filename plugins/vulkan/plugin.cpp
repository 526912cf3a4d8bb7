// The backend "vulkan". Devices that can be used are numbered in Vulkan's order, and adopted ones after them.
#include "plugins/vulkan/device.hpp"

namespace gpuprim::vulkan {
namespace {

gpu::Devices discover() {
  const auto instance = std::make_shared<const Instance>();
  gpu::Devices devices;
  std::string refusals;
  for (VkPhysicalDevice handle : instance->physical_devices()) {
    status_of([&] { devices.push_back(std::make_unique<Device>(PhysicalDevice(instance, handle))); },
              [&](const char* reason) {
                plugin::log(GPUPRIM_LOG_INFO, "vulkan: ", reason);
                refusals += concat(refusals.empty() ? "" : "; ", reason);
              });
  }
  if (!devices.empty()) return devices;
  fail(GPUPRIM_ERROR_NO_DEVICE, refusals.empty() ? "the drivers that libvulkan.so.1 found have no device" : refusals);
}

using Table = gpu::PluginTable<discover>;

PhysicalDevice physical_device_of(const gpuprim_vulkan_objects& objects) {
  const auto find_function = reinterpret_cast<PFN_vkGetInstanceProcAddr>(objects.get_instance_proc_addr);
  return {std::make_shared<const Instance>(objects.instance, find_function), objects.physical_device};
}

gpuprim_status enable_features(const gpuprim_vulkan_objects* objects, VkPhysicalDeviceFeatures2* features,
                               const char* const** extensions, uint32_t* extension_count) {
  return plugin::at_boundary([&] {
    const auto names = physical_device_of(plugin::read_description<gpuprim_vulkan_objects>(objects)).enable(*features);
    *extensions = names.data();
    *extension_count = static_cast<uint32_t>(names.size());
  });
}

gpuprim_status adopt_device(const gpuprim_vulkan_objects* objects, uint32_t* device) {
  return plugin::at_boundary([&] {
    const auto known = plugin::read_description<gpuprim_vulkan_objects>(objects);
    *device = Table::add(std::make_unique<Device>(physical_device_of(known), known));
  });
}

void release_device(uint32_t device) {
  gpu::quietly([&] { Table::remove(device); });
}

gpuprim_status wrap_buffer(uint32_t device, VkBuffer buffer, uint64_t offset, uint64_t bytes, gpuprim_memory* memory) {
  return plugin::at_boundary(
      [&] { *memory = static_cast<Device&>(Table::at(device)).wrap_buffer(buffer, offset, bytes); });
}

constexpr gpuprim_vulkan_plugin interop{sizeof interop, enable_features, adopt_device, release_device, wrap_buffer};

}  // namespace
}  // namespace gpuprim::vulkan

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  gpuprim_plugin table = gpuprim::vulkan::Table::named("vulkan");
  table.interop = &gpuprim::vulkan::interop;
  table.range_begin = gpuprim::vulkan::Label::begin_range;
  table.range_end = gpuprim::vulkan::Label::end_range;
  return gpuprim::plugin::negotiate(newest_version, host, plugin, table);
}
