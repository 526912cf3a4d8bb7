/* The functions that only hand their arguments to a plugin: those of vulkan.h, and gpuprim_device_offline.
 * A plugin that is linked into the client takes the name "vulkan", and checks what arrives. */
#include "harness.h"

enum { ADOPTED = 100, OFFLINE = 200 };

static uint64_t handles[6];
static int32_t buffer_items[] = {1, 2, 3};
static const char* const extension_names[] = {"VK_one"};
static uint32_t adopted_count, released_count, offline_count;

#define HANDLE(number) ((void*)&handles[number])

static void (*find_function(struct VkInstance_T* instance, const char* name))(void) {
  (void)instance, (void)name;
  return NULL;
}

#define OBJECTS                                                                                                      \
  .get_instance_proc_addr = find_function, .instance = HANDLE(0), .physical_device = HANDLE(1), .device = HANDLE(2), \
  .device_info = HANDLE(3), .queue_family = 4, .queue_index = 5

static void expect_objects(const gpuprim_vulkan_objects* objects) {
  const gpuprim_vulkan_objects sent = {objects->size, OBJECTS};
  EXPECT(objects->size >= sizeof sent && memcmp(objects, &sent, sizeof sent) == 0);
  for (uint64_t k = sizeof sent; k < objects->size; ++k) EXPECT(((const char*)objects)[k] == 0);
}

static gpuprim_status enable_features(const gpuprim_vulkan_objects* objects, struct VkPhysicalDeviceFeatures2* features,
                                      const char* const** extensions, uint32_t* extension_count) {
  expect_objects(objects);
  EXPECT(features == HANDLE(4));
  *extensions = extension_names;
  *extension_count = 1;
  return GPUPRIM_OK;
}

static gpuprim_status adopt_device(const gpuprim_vulkan_objects* objects, uint32_t* device) {
  expect_objects(objects);
  *device = ADOPTED + adopted_count++;
  return GPUPRIM_OK;
}

static void release_device(uint32_t device) {
  EXPECT(device == ADOPTED + released_count);
  ++released_count;
}

static gpuprim_status wrap_buffer(uint32_t device, struct VkBuffer_T* buffer, uint64_t offset, uint64_t bytes,
                                  gpuprim_memory* memory) {
  EXPECT(device == ADOPTED + released_count && buffer == HANDLE(5) && offset == 4 && bytes == 8);
  *memory = (gpuprim_memory){buffer, (uintptr_t)&buffer_items[1], &buffer_items[1]};
  return GPUPRIM_OK;
}

static gpuprim_status offline_device(const char* target, const char* folder, uint32_t* device) {
  EXPECT(strcmp(target, "relic") == 0 && strcmp(folder, "kernels") == 0);
  *device = OFFLINE + offline_count++;
  return GPUPRIM_OK;
}

static gpuprim_status start(uint32_t* device_count) {
  *device_count = 1;
  return GPUPRIM_OK;
}

static gpuprim_status device_info(uint32_t device, gpuprim_plugin_device_info* info) {
  info->name = device >= OFFLINE ? "offline" : device >= ADOPTED ? "adopted" : "listed";
  info->incomplete = "every operation";
  info->kind = GPUPRIM_DEVICE_SOFTWARE_GPU;
  info->traits = GPUPRIM_TRAIT_HOST;
  return GPUPRIM_OK;
}

static gpuprim_status run(uint32_t device, void* stream, uint32_t operation, gpuprim_call* call,
                          const void* description) {
  (void)device, (void)stream, (void)operation, (void)call, (void)description;
  return GPUPRIM_ERROR_UNSUPPORTED;
}

static gpuprim_status entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  static const gpuprim_vulkan_plugin interop = {sizeof interop, enable_features, adopt_device, release_device,
                                                wrap_buffer};
  EXPECT(newest_version >= 1 && host->size >= sizeof *host && plugin->size >= sizeof *plugin);
  *plugin = (gpuprim_plugin){sizeof *plugin,
                             .version = 1,
                             .name = "vulkan",
                             .start = start,
                             .device_info = device_info,
                             .run = run,
                             .interop = &interop,
                             .offline_device = offline_device};
  return GPUPRIM_OK;
}

void register_stand_in(void) { OK(gpuprim_register_plugin(entry)); }

static bool is_named(gpuprim_device* device, const char* name) {
  gpuprim_device_info info = {sizeof info};
  return gpuprim_device_get_info(device, &info) == GPUPRIM_OK && strcmp(info.name, name) == 0;
}

void check_stand_in(void) {
  const char* const* extensions = NULL;
  uint32_t count = 0;
  WITH(gpuprim_vulkan_objects, gpuprim_vulkan_enable_features(options, HANDLE(4), &extensions, &count), OBJECTS);
  EXPECT(count == 1 && strcmp(extensions[0], "VK_one") == 0);

  gpuprim_device* device = NULL;
  gpuprim_array_info array = {sizeof array};
  WITH(gpuprim_vulkan_objects, gpuprim_vulkan_adopt_device(options, &device), OBJECTS);
  EXPECT(is_named(device, "adopted"));
  OK(gpuprim_vulkan_wrap_buffer(device, HANDLE(5), 4, GPUPRIM_I32, 2, new_array()));
  OK(gpuprim_array_get_info(latest(), &array));
  EXPECT(array.device == device && array.length == 2 && array.data == &buffer_items[1]);
  OK(gpuprim_vulkan_release_device(device));
  EXPECT(released_count == adopted_count);

  WITH(gpuprim_offline_options, gpuprim_device_offline("relic", options, &device), .folder = "kernels");
  EXPECT(is_named(device, "offline"));
}
