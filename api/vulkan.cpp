// The entry points of vulkan.h. They check their arguments; the plugin does the rest.
#include <gpuprim/vulkan.h>

#include <algorithm>
#include <cstring>

#include "api/array.hpp"
#include "api/device.hpp"
#include "loader/handshake.hpp"

namespace gpuprim {
namespace {

gpuprim_device& require_adopted(gpuprim_device* device) {
  if (device == nullptr || device->origin() != Origin::adopted) {
    refuse("`device` was not adopted; pass one that gpuprim_vulkan_adopt_device gave");
  }
  return *device;
}

struct Backend {
  const gpuprim_plugin& table;
  gpuprim_vulkan_plugin interop;  // the entries that an older plugin lacks are null
};

Backend find_backend() {
  const gpuprim_plugin& table = find_plugin("vulkan");
  if (table.interop == nullptr || declared_size(table.interop) < first_size<gpuprim_vulkan_plugin>()) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "the vulkan plugin cannot use an application's objects; install gpuprim's own");
  }
  Backend backend{table, {}};
  std::memcpy(&backend.interop, table.interop, std::min(declared_size(table.interop), sizeof backend.interop));
  return backend;
}

gpuprim_vulkan_objects read_objects(const gpuprim_vulkan_objects* objects) {
  const gpuprim_vulkan_objects known = read_struct("objects", objects);
  if (known.instance == nullptr) refuse_null("objects->instance");
  if (known.physical_device == nullptr) refuse_null("objects->physical_device");
  return known;
}

}  // namespace
}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_vulkan_enable_features(const gpuprim_vulkan_objects* objects,
                                              VkPhysicalDeviceFeatures2* features, const char* const** extensions,
                                              uint32_t* extension_count) {
  return at_boundary([&] {
    const gpuprim_vulkan_objects known = read_objects(objects);
    if (features == nullptr) refuse_null("features");
    required("extensions", extensions);
    required("extension_count", extension_count);
    const auto [table, interop] = find_backend();
    loader::check(table, interop.enable_features(&known, features, extensions, extension_count));
  });
}

gpuprim_status gpuprim_vulkan_adopt_device(const gpuprim_vulkan_objects* objects, gpuprim_device** device) {
  return at_boundary([&] {
    const gpuprim_vulkan_objects known = read_objects(objects);
    if (known.device == nullptr) refuse_null("objects->device");
    if (known.device_info == nullptr) refuse_null("objects->device_info");
    required("device", device);
    const auto [table, interop] = find_backend();
    uint32_t ordinal = 0;
    loader::check(table, interop.adopt_device(&known, &ordinal));
    *device = &add_device(loader::describe_device(table, ordinal), Origin::adopted);
  });
}

gpuprim_status gpuprim_vulkan_release_device(gpuprim_device* device) {
  return at_boundary([&] {
    if (device == nullptr) return;
    gpuprim_device& adopted = require_adopted(device);
    const Backend backend = find_backend();
    if (adopted.mark_released()) backend.interop.release_device(adopted.ordinal());
  });
}

gpuprim_status gpuprim_vulkan_wrap_buffer(gpuprim_device* device, VkBuffer_T* buffer, uint64_t offset,
                                          gpuprim_type type, uint64_t length, gpuprim_array** array) {
  return at_boundary([&] {
    gpuprim_device& adopted = require_adopted(device);
    if (buffer == nullptr) refuse_null("buffer");
    const uint64_t bytes = checked_bytes(type, length);
    if (const uint32_t alignment = layout_of(type).alignment; offset % alignment != 0) {
      refuse("`offset` is not aligned for ", type_name(type), "; it must be a multiple of ", alignment);
    }
    auto storage = make_device_storage(Residence::device, &adopted, type);
    adopted.check(find_backend().interop.wrap_buffer(adopted.ordinal(), buffer, offset, bytes, &storage->memory));
    hand_over("array", array, whole_array(std::move(storage), length));
  });
}
