/* Runs vulkan_best_pair.comp, a shader of the program's own that finds each row's best pair with the device headers. */
#include <stddef.h>
#include <string.h>

#include "best_pair.h"
#include "vulkan_app.h"

enum { WORKGROUP_COUNT = 16 };

static const uint32_t spirv[] = {
#include "vulkan_best_pair.inc"
};

/* As the shader has them. */
typedef struct Arguments {
  VkDeviceAddress costs;
  VkDeviceAddress results;
  uint32_t row_count;
  uint32_t row_length;
} Arguments;

static void find_best_pairs(const App* app, const Buffer* table) {
  const VkBufferDeviceAddressInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = table->handle};
  const VkDeviceAddress address = vkGetBufferDeviceAddress(app->objects.device, &buffer);
  const Arguments arguments = {address + offsetof(Table, costs), address + offsetof(Table, best), ROW_COUNT,
                               ROW_LENGTH};
  const Shader shader = {spirv, sizeof spirv, &arguments, sizeof arguments};
  dispatch_and_wait(app, &shader, WORKGROUP_COUNT);
}

int main(void) {
  static Table table; /* the host may read mapped memory slowly */
  App app;
  gpuprim_device_info info = {sizeof info};
  open_app(&app);
  check(gpuprim_device_get_info(app.gpuprim, &info));
  printf("Device: %s\n", info.name);

  const Buffer buffer =
      create_buffer(&app, sizeof table, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  make_table(&table);
  memcpy(buffer.host, &table, sizeof table);
  find_best_pairs(&app, &buffer);
  memcpy(&table, buffer.host, sizeof table);
  destroy_buffer(&app, &buffer);
  close_app(&app);
  return report_table(&table);
}
