/* Orders points from back to front, as a renderer of splats or particles does in every frame.
 *
 * The program owns its Vulkan objects (see vulkan_app.c). Each of two frames in flight has a command buffer that is
 * recorded once. The camera and the number of points are in a GPU buffer, so a replay sorts whatever is there by then.
 */
#include <stddef.h>
#include <string.h>

#include "example.h"
#include "vulkan_app.h"

enum { MAX_POINTS = 100000, FRAMES_IN_FLIGHT = 2, FRAME_COUNT = 6 };

typedef struct Point {
  float x, y, z;
} Point;

typedef struct Scene {
  uint32_t count;
  float forward[3];
  Point points[MAX_POINTS];
  uint32_t order[MAX_POINTS]; /* the result: an index buffer */
} Scene;

typedef struct Frame {
  Buffer on_device;
  Buffer on_host; /* stands in for the passes before and after the sort */
  VkCommandBuffer commands;
  VkFence done;
  gpuprim_stream* stream; /* holds the sort's scratch, so each frame in flight has its own */
} Frame;

static gpuprim_array* wrap(const App* app, const Frame* frame, size_t offset, gpuprim_type type, uint64_t length) {
  gpuprim_array* array;
  check(gpuprim_vulkan_wrap_buffer(app->gpuprim, frame->on_device.handle, offset, type, length, &array));
  return array;
}

static void record_sort(const App* app, const Frame* frame) {
  const gpuprim_type coordinates[] = {GPUPRIM_F32, GPUPRIM_F32, GPUPRIM_F32};
  gpuprim_type point;
  check(gpuprim_type_record(coordinates, 3, &point));
  const gpuprim_array* count = wrap(app, frame, offsetof(Scene, count), GPUPRIM_U32, 1);
  const gpuprim_array* forward = wrap(app, frame, offsetof(Scene, forward), GPUPRIM_F32, 3);
  const gpuprim_array* points = wrap(app, frame, offsetof(Scene, points), point, MAX_POINTS);
  gpuprim_array* order = wrap(app, frame, offsetof(Scene, order), GPUPRIM_U32, MAX_POINTS);

  /* Depths are computed as the sort reads them, and only for as many points as there are when it runs. */
  const gpuprim_map_options camera = {sizeof camera, .tables = &forward, .table_count = 1};
  gpuprim_array *depths, *visible_depths;
  check(gpuprim_array_map(points, "x.0 * t0[0] + x.1 * t0[1] + x.2 * t0[2]", &camera, &depths));
  check(gpuprim_array_prefix(depths, count, &visible_depths));
  const gpuprim_sort_options back_to_front = {sizeof back_to_front, .indices = order, .descending = 1};
  check(gpuprim_sort(frame->stream, visible_depths, NULL, &back_to_front));

  const gpuprim_array* arrays[] = {visible_depths, depths, order, points, forward, count};
  for (size_t k = 0; k < sizeof arrays / sizeof(void*); ++k) gpuprim_array_release(arrays[k]);
}

static Frame record_frame(const App* app) {
  const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  const VkBufferCopy inputs = {0, 0, offsetof(Scene, order)};
  const VkBufferCopy order = {inputs.size, inputs.size, sizeof(Scene) - inputs.size};
  Frame frame = {
      create_buffer(app, sizeof(Scene), VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT),
      create_buffer(app, sizeof(Scene), VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT),
      begin_commands(app)};
  check_vulkan(vkCreateFence(app->objects.device, &fence, NULL, &frame.done));
  check(gpuprim_stream_wrap(app->gpuprim, frame.commands, &frame.stream));

  /* gpuprim waits for earlier transfers and dispatches by itself. The barrier after it is ours. */
  vkCmdCopyBuffer(frame.commands, frame.on_host.handle, frame.on_device.handle, 1, &inputs);
  record_sort(app, &frame);
  record_barrier(frame.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                 VK_PIPELINE_STAGE_TRANSFER_BIT);
  vkCmdCopyBuffer(frame.commands, frame.on_device.handle, frame.on_host.handle, 1, &order);
  record_barrier(frame.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
  check_vulkan(vkEndCommandBuffer(frame.commands));
  return frame;
}

static void destroy_frame(const App* app, const Frame* frame) {
  gpuprim_stream_release(frame->stream);
  vkDestroyFence(app->objects.device, frame->done, NULL);
  destroy_buffer(app, &frame->on_host);
  destroy_buffer(app, &frame->on_device);
}

/* Whole numbers, so that the host computes the very same depths. */
static float random_coordinate(uint64_t* state) { return (float)random_below(state, 1024) - 512; }

static void start_frame(const App* app, const Frame* frame, uint32_t number) {
  static const uint32_t counts[FRAME_COUNT] = {60000, MAX_POINTS, 777, 0, 31415, 99999};
  Scene* scene = frame->on_host.host;
  uint64_t state = number;
  scene->count = counts[number];
  for (int axis = 0; axis < 3; ++axis) scene->forward[axis] = random_coordinate(&state);
  for (uint32_t k = 0; k < scene->count; ++k) {
    scene->points[k].x = random_coordinate(&state);
    scene->points[k].y = random_coordinate(&state);
    scene->points[k].z = random_coordinate(&state);
  }
  submit_commands(app, frame->commands, frame->done);
}

static float depth_of(const Scene* scene, uint32_t index) {
  const Point* point = &scene->points[index];
  return point->x * scene->forward[0] + point->y * scene->forward[1] + point->z * scene->forward[2];
}

/* Points of equal depth stay in their order, so no index can come twice. */
static int is_back_to_front(const Scene* scene) {
  for (uint32_t k = 0; k < scene->count; ++k) {
    if (scene->order[k] >= scene->count) return 0;
    if (k == 0) continue;
    const float before = depth_of(scene, scene->order[k - 1]), depth = depth_of(scene, scene->order[k]);
    if (before < depth || (before == depth && scene->order[k - 1] >= scene->order[k])) return 0;
  }
  return 1;
}

static int finish_frame(const App* app, const Frame* frame, uint32_t number) {
  static Scene scene; /* the host may read mapped memory slowly */
  check_vulkan(vkWaitForFences(app->objects.device, 1, &frame->done, VK_TRUE, UINT64_MAX));
  check_vulkan(vkResetFences(app->objects.device, 1, &frame->done));
  memcpy(&scene, frame->on_host.host, sizeof scene);
  const int right = is_back_to_front(&scene);
  printf("Frame %u: %u points, %s\n", number, scene.count, right ? "from back to front" : "IN THE WRONG ORDER");
  return right;
}

int main(void) {
  App app;
  Frame frames[FRAMES_IN_FLIGHT];
  gpuprim_device_info info = {sizeof info};
  int right = 1;
  open_app(&app);
  check(gpuprim_device_get_info(app.gpuprim, &info));
  printf("Device: %s\n", info.name);
  for (int k = 0; k < FRAMES_IN_FLIGHT; ++k) frames[k] = record_frame(&app);

  for (uint32_t number = 0; number < FRAME_COUNT + FRAMES_IN_FLIGHT; ++number) {
    const Frame* frame = &frames[number % FRAMES_IN_FLIGHT];
    if (number >= FRAMES_IN_FLIGHT) right &= finish_frame(&app, frame, number - FRAMES_IN_FLIGHT);
    if (number < FRAME_COUNT) start_frame(&app, frame, number);
  }

  for (int k = 0; k < FRAMES_IN_FLIGHT; ++k) destroy_frame(&app, &frames[k]);
  close_app(&app);
  if (right) puts("All frames are right.");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
