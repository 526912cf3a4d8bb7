#include "vulkan_app.h"

#include "example.h"

enum { MAX_LISTED = 16 };

static void require(int condition, const char* failure) {
  if (condition) return;
  fprintf(stderr, "%s\n", failure);
  exit(EXIT_FAILURE);
}

void check_vulkan(VkResult result) {
  if (result >= VK_SUCCESS) return;
  fprintf(stderr, "a Vulkan call failed with VkResult %d\n", (int)result);
  exit(EXIT_FAILURE);
}

/* A renderer would turn on its own features in the same structs, and add its own extensions to the list. */
static gpuprim_status choose_features(App* app) {
  app->size_control =
      (VkPhysicalDeviceSubgroupSizeControlFeatures){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  app->features12 =
      (VkPhysicalDeviceVulkan12Features){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &app->size_control};
  app->features11 =
      (VkPhysicalDeviceVulkan11Features){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &app->features12};
  app->features = (VkPhysicalDeviceFeatures2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &app->features11};
  app->device_info = (VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &app->features};
  const gpuprim_status status =
      gpuprim_vulkan_enable_features(&app->objects, &app->features, &app->device_info.ppEnabledExtensionNames,
                                     &app->device_info.enabledExtensionCount);
  /* The struct of an extension that the device lacks must leave the chain. */
  if (!app->size_control.subgroupSizeControl) app->features12.pNext = NULL;
  return status;
}

static void choose_physical_device(App* app) {
  static const VkPhysicalDeviceType best_first[] = {VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                                    VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                                    VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_CPU};
  VkPhysicalDevice devices[MAX_LISTED];
  uint32_t count = MAX_LISTED;
  gpuprim_status status = GPUPRIM_OK;
  check_vulkan(vkEnumeratePhysicalDevices(app->objects.instance, &count, devices));
  for (size_t rank = 0; rank < sizeof best_first / sizeof *best_first; ++rank) {
    for (uint32_t k = 0; k < count; ++k) {
      VkPhysicalDeviceProperties properties;
      vkGetPhysicalDeviceProperties(devices[k], &properties);
      if (properties.deviceType != best_first[rank]) continue;
      app->objects.physical_device = devices[k];
      status = choose_features(app);
      if (status == GPUPRIM_OK) return;
    }
  }
  check(status);
  require(0, "Vulkan has no device");
}

static void choose_queue(App* app) {
  static const float priority = 1;
  VkQueueFamilyProperties families[MAX_LISTED];
  uint32_t count = MAX_LISTED, family = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(app->objects.physical_device, &count, families);
  while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family;
  app->objects.queue_family = family;
  app->queue_info = (VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                              .queueCount = 1, .pQueuePriorities = &priority};
  app->device_info.queueCreateInfoCount = 1;
  app->device_info.pQueueCreateInfos = &app->queue_info;
}

void open_app(App* app) {
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  *app = (App){.objects = {sizeof app->objects, .device_info = &app->device_info}};
  check_vulkan(vkCreateInstance(&instance, NULL, &app->objects.instance));
  choose_physical_device(app);
  choose_queue(app);
  check_vulkan(vkCreateDevice(app->objects.physical_device, &app->device_info, NULL, &app->objects.device));
  check(gpuprim_vulkan_adopt_device(&app->objects, &app->gpuprim));

  const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = app->objects.queue_family};
  check_vulkan(vkCreateCommandPool(app->objects.device, &pool, NULL, &app->pool));
  vkGetDeviceQueue(app->objects.device, app->objects.queue_family, 0, &app->queue);
}

void close_app(App* app) {
  check_vulkan(vkDeviceWaitIdle(app->objects.device));
  vkDestroyCommandPool(app->objects.device, app->pool, NULL);
  check(gpuprim_vulkan_release_device(app->gpuprim));
  vkDestroyDevice(app->objects.device, NULL);
  vkDestroyInstance(app->objects.instance, NULL);
}

static uint32_t find_memory_type(const App* app, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(app->objects.physical_device, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1U) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
  }
  require(0, "the device has no suitable type of memory");
  return 0;
}

Buffer create_buffer(const App* app, VkDeviceSize bytes, VkMemoryPropertyFlags wanted) {
  VkDevice device = app->objects.device;
  Buffer buffer = {0};
  VkMemoryRequirements needs;
  const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes,
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                            VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                            VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check_vulkan(vkCreateBuffer(device, &info, NULL, &buffer.handle));
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);

  const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                           find_memory_type(app, needs.memoryTypeBits, wanted)};
  check_vulkan(vkAllocateMemory(device, &allocation, NULL, &buffer.memory));
  check_vulkan(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  if (wanted & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) {
    check_vulkan(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.host));
  }
  return buffer;
}

void destroy_buffer(const App* app, const Buffer* buffer) {
  vkDestroyBuffer(app->objects.device, buffer->handle, NULL);
  vkFreeMemory(app->objects.device, buffer->memory, NULL);
}

VkCommandBuffer begin_commands(const App* app) {
  const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = app->pool,
                                            .commandBufferCount = 1};
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VkCommandBuffer commands;
  check_vulkan(vkAllocateCommandBuffers(app->objects.device, &info, &commands));
  check_vulkan(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later) {
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, earlier, later, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void submit_commands(const App* app, VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check_vulkan(vkQueueSubmit(app->queue, 1, &info, fence));
}

static VkPipeline create_pipeline(const App* app, const Shader* shader, VkPipelineLayout layout) {
  VkDevice device = app->objects.device;
  const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = shader->spirv_bytes,
                                           .pCode = shader->spirv};
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout};
  info.stage = (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                 .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"};
  /* The device headers need full subgroups. */
  if (app->size_control.computeFullSubgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline;
  check_vulkan(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
  check_vulkan(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  vkDestroyShaderModule(device, info.stage.module, NULL);
  return pipeline;
}

void dispatch_and_wait(const App* app, const Shader* shader, uint32_t workgroup_count) {
  const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, shader->argument_bytes};
  const VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &range};
  VkPipelineLayout layout;
  check_vulkan(vkCreatePipelineLayout(app->objects.device, &info, NULL, &layout));
  VkPipeline pipeline = create_pipeline(app, shader, layout);

  VkCommandBuffer commands = begin_commands(app);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, shader->argument_bytes, shader->arguments);
  vkCmdDispatch(commands, workgroup_count, 1, 1);
  record_barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
  check_vulkan(vkEndCommandBuffer(commands));
  submit_commands(app, commands, VK_NULL_HANDLE);
  check_vulkan(vkQueueWaitIdle(app->queue));

  vkDestroyPipeline(app->objects.device, pipeline, NULL);
  vkDestroyPipelineLayout(app->objects.device, layout, NULL);
}
