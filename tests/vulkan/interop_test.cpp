// gpuprim on an application's device, buffers and command buffers. Under the validation layers, closing each
// application also checks that the release has left no object behind.
#include <array>
#include <cstring>
#include <numeric>

#include "examples/vulkan_app.h"
#include "fixture.hpp"
#include "tests/group_by.hpp"

namespace gpuprim::test {
namespace {

constexpr VkPipelineStageFlags our_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

struct Application : App {
  Application() : App{} { open_app(this); }
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application() { close_app(this); }

  void wait() const { check_vulkan(vkQueueWaitIdle(queue)); }
};

// Keys in a host-visible buffer of the application, some way into it.
class Mapped {
 public:
  static constexpr uint64_t offset = 20;

  Mapped(const Application& app, size_t length)
      : app_(app),
        buffer_(create_buffer(&app, offset + length * sizeof(uint32_t),
                              VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)),
        words_(reinterpret_cast<uint32_t*>(static_cast<std::byte*>(buffer_.host) + offset), length),
        array_(create<Array>(gpuprim_vulkan_wrap_buffer, app.gpuprim, buffer_.handle, offset, GPUPRIM_U32, length)) {}
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { destroy_buffer(&app_, &buffer_); }

  [[nodiscard]] VkBuffer handle() const { return buffer_.handle; }
  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] gpuprim_array* get() const { return array_.get(); }
  [[nodiscard]] Keys read() const { return {words_.begin(), words_.end()}; }
  void write(const Keys& words) const { std::copy(words.begin(), words.end(), words_.begin()); }

 private:
  const Application& app_;
  Buffer buffer_;
  std::span<uint32_t> words_;
  Array array_;
};

struct Recording {
  Recording(const Application& app, const std::function<void(gpuprim_stream*)>& calls)
      : commands(begin_commands(&app)), stream(create<Stream>(gpuprim_stream_wrap, app.gpuprim, commands)) {
    calls(stream.get());
    record_barrier(commands, our_stages, VK_PIPELINE_STAGE_HOST_BIT);
    check_vulkan(vkEndCommandBuffer(commands));
  }

  VkCommandBuffer commands;
  Stream stream;
};

// The application's own way to Vulkan, on which a device is lost at the first submission.
PFN_vkVoidFunction find_losing_function(VkInstance instance, const char* name) {
  static constexpr PFN_vkQueueSubmit lose = [](VkQueue, uint32_t, const VkSubmitInfo*, VkFence) {
    return VK_ERROR_DEVICE_LOST;
  };
  static constexpr PFN_vkGetDeviceProcAddr find = [](VkDevice device, const char* wanted) {
    const bool submits = std::strcmp(wanted, "vkQueueSubmit") == 0;
    return submits ? reinterpret_cast<PFN_vkVoidFunction>(lose) : vkGetDeviceProcAddr(device, wanted);
  };
  const bool finds = std::strcmp(name, "vkGetDeviceProcAddr") == 0;
  return finds ? reinterpret_cast<PFN_vkVoidFunction>(find) : vkGetInstanceProcAddr(instance, name);
}

void adopt_again(Application& app) {
  require_ok(gpuprim_vulkan_release_device(app.gpuprim));
  require_ok(gpuprim_vulkan_adopt_device(&app.objects, &app.gpuprim));
}

}  // namespace

TEST_CASE("two recorded sorts are replayed together, after other calls have used the pool") {
  constexpr size_t length = 30'000;
  const Application app;
  const std::array<Mapped, 2> keys{{{app, length}, {app, length}}};
  const auto sorting = [&](const Mapped& mapped) {
    return Recording(app,
                     [&](gpuprim_stream* on) { require_ok(gpuprim_sort(on, mapped.get(), mapped.get(), nullptr)); });
  };
  const std::array recordings{sorting(keys[0]), sorting(keys[1])};
  for (uint64_t seed = 0; seed < 6; seed += 3) {
    require_ok(gpuprim_device_trim(app.gpuprim));
    const Array other = upload(app.gpuprim, random_keys(seed + 2, length));
    require_ok(gpuprim_sort(nullptr, other.get(), other.get(), nullptr));
    for (size_t k = 0; k < keys.size(); ++k) {
      keys[k].write(random_keys(seed + k, length));
      submit_commands(&app, recordings[k].commands, nullptr);
    }
    app.wait();
    for (size_t k = 0; k < keys.size(); ++k) CHECK(keys[k].read() == sorted(random_keys(seed + k, length)));
    CHECK(download(other) == sorted(random_keys(seed + 2, length)));
  }
}

TEST_CASE("a sort of 501 segments is recorded as the first call, and replayed on new keys and offsets") {
  constexpr uint32_t length = 30'000;
  constexpr size_t segment_count = 501;
  const Application app;
  const Mapped keys(app, length), offsets(app, segment_count + 1);
  const Recording recording(app, [&](gpuprim_stream* stream) {
    const auto segments = create<Segments>(gpuprim_segments_offsets, offsets.get());
    const gpuprim_sort_options options{.size = sizeof options, .segments = segments.get()};
    require_ok(gpuprim_sort(stream, keys.get(), keys.get(), &options));
  });
  for (const uint32_t spread : {length, 2000U}) {
    CAPTURE(spread);
    const Keys bounds = random_offsets(segment_count, spread, length);
    keys.write(random_keys(spread, length));
    offsets.write(bounds);
    submit_commands(&app, recording.commands, nullptr);
    app.wait();
    CHECK(keys.read() == sorted_within(bounds, random_keys(spread, length)));
    CHECK(gpuprim_stream_check(recording.stream.get()) == GPUPRIM_OK);
  }
}

TEST_CASE("select, sort and reduce by key are recorded together, and replayed on data that gives other counts") {
  constexpr size_t length = 30'000;
  const Application app;
  const Mapped keys(app, length), values(app, length), groups(app, length), sums(app, length), count(app, 1);
  const Recording recording(app, [&](gpuprim_stream* stream) {
    GroupBy{keys.get(), values.get(), groups.get(), sums.get(), count.get()}.enqueue(app.gpuprim, stream);
  });
  for (size_t number = 0; number < group_by_rounds; ++number) {
    CAPTURE(number);
    const GroupByRound round = group_by_round(number, length);
    keys.write(round.keys);
    values.write(round.values);
    groups.write(round.poison);
    sums.write(round.poison);
    count.write({round.poison[0]});
    submit_commands(&app, recording.commands, nullptr);
    app.wait();
    CHECK(count.read() == round.group_count);
    CHECK(groups.read() == round.groups);
    CHECK(sums.read() == round.sums);
    CHECK(gpuprim_stream_check(recording.stream.get()) == GPUPRIM_OK);
  }
}

TEST_CASE("arguments that are too long to push survive other calls and replays") {
  const Application app;
  const Mapped words(app, 100);
  // Each table adds an address and a length.
  constexpr uint32_t table_count = 20;
  const auto add = [&](gpuprim_stream* stream, uint32_t first) {
    std::vector<Array> tables;
    Bindings bindings;
    std::string sum = "x * 3";
    for (uint32_t k = 0; k < table_count; ++k) {
      bindings.tables.push_back(tables.emplace_back(upload(app.gpuprim, {first + k})).get());
      sum += " + t" + std::to_string(k) + "[x - x]";
    }
    auto options = bindings.options<gpuprim_transform_options>();
    options.op = sum.c_str();
    require_ok(gpuprim_transform(stream, words.get(), words.get(), &options));
  };
  const auto added = [](uint32_t x, uint32_t first) { return x * 3 + table_count * (2 * first + table_count - 1) / 2; };
  const Recording recording(app, [&](gpuprim_stream* stream) {
    for (const uint32_t first : {100, 200, 300}) add(stream, first);
  });

  uint32_t expected = 1;
  words.write(Keys(100, expected));
  for (const uint32_t first : {400, 500}) {
    for (uint32_t k = 0; k < 3; ++k) add(nullptr, first + k);
    submit_commands(&app, recording.commands, nullptr);
    app.wait();
    for (const uint32_t each : {first, first + 1, first + 2, 100U, 200U, 300U}) expected = added(expected, each);
    CHECK(words.read() == Keys(100, expected));
  }
}

TEST_CASE("a call on the adopted queue has submitted its work when it returns") {
  const Application app;
  const Mapped words(app, 3), copied(app, 3);
  Keys host{4, 5, 6};
  require_ok(gpuprim_copy(nullptr, wrap(host).get(), words.get(), nullptr));
  app.wait();
  CHECK(words.read() == host);
  require_ok(increment(nullptr, words.array()));
  app.wait();
  CHECK(words.read() == Keys{5, 6, 7});
  require_ok(gpuprim_copy(nullptr, words.get(), copied.get(), nullptr));
  app.wait();
  CHECK(copied.read() == Keys{5, 6, 7});
}

TEST_CASE("a recorded scan takes its scratch from the application's buffer, and is replayed") {
  constexpr size_t length = 30'000;
  const Application app;
  const Mapped words(app, length), scratch(app, length);
  const Recording recording(app, [&](gpuprim_stream* stream) {
    require_ok(gpuprim_stream_set_scratch(stream, scratch.get()));
    require_ok(gpuprim_scan(stream, words.get(), words.get(), nullptr));
  });
  for (const uint64_t seed : {1, 2}) {
    Keys expected = random_keys(seed, length);
    words.write(expected);
    scratch.write(expected);
    submit_commands(&app, recording.commands, nullptr);
    app.wait();
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    CHECK(words.read() == expected);
  }
}

TEST_CASE("a replay that meets a bad index sets the stream's status word") {
  const Application app;
  const Mapped indices(app, 2), out(app, 2);
  const Recording recording(app, [&](gpuprim_stream* stream) {
    require_ok(gpuprim_scatter(stream, indices.get(), indices.get(), out.get(), nullptr));
  });
  for (const uint32_t index : {1, 2, 1}) {
    indices.write({0, index});
    submit_commands(&app, recording.commands, nullptr);
    app.wait();
    CHECK(gpuprim_stream_check(recording.stream.get()) == (index == 2 ? GPUPRIM_ERROR_DATA : GPUPRIM_OK));
  }
}

TEST_CASE("a command buffer takes no host arrays, events or waits, and only its own device takes it") {
  const Application app;
  const Mapped words(app, 3);
  const auto event = create<Event>(gpuprim_event_create, app.gpuprim);
  require_ok(gpuprim_event_record(nullptr, event.get()));
  const Recording recording(app, [&](gpuprim_stream* stream) {
    Keys host(3);
    require_failure(gpuprim_copy(stream, wrap(host).get(), words.get(), nullptr), GPUPRIM_ERROR_ARGUMENT, "host array");
    require_failure(gpuprim_event_record(stream, event.get()), GPUPRIM_ERROR_ARGUMENT, "command buffer");
    require_failure(gpuprim_stream_wait(stream, event.get()), GPUPRIM_ERROR_ARGUMENT, "command buffer");
    require_failure(gpuprim_stream_synchronize(stream), GPUPRIM_ERROR_ARGUMENT, "being recorded");
  });
  void* native = nullptr;
  require_ok(gpuprim_stream_native(recording.stream.get(), &native));
  CHECK(native == recording.commands);

  gpuprim_device* listed = nullptr;
  gpuprim_stream* stream = nullptr;
  require_ok(gpuprim_device_find("vulkan", &listed));
  require_failure(gpuprim_stream_wrap(listed, native, &stream), GPUPRIM_ERROR_ARGUMENT, "gpuprim_vulkan_adopt_device");
  require_failure(gpuprim_vulkan_release_device(listed), GPUPRIM_ERROR_ARGUMENT, "not adopted");
}

TEST_CASE("a range that is not in the buffer or not aligned is refused") {
  const Application app;
  const Mapped words(app, 3);
  gpuprim_array* array = nullptr;
  const auto wrap_range = [&](VkBuffer buffer, uint64_t offset, uint64_t length) {
    return gpuprim_vulkan_wrap_buffer(app.gpuprim, buffer, offset, GPUPRIM_U32, length, &array);
  };
  require_failure(wrap_range(nullptr, 0, 1), GPUPRIM_ERROR_ARGUMENT, "`buffer` is null");
  require_failure(wrap_range(words.handle(), 2, 1), GPUPRIM_ERROR_ARGUMENT, "`offset` is not aligned");
  require_failure(wrap_range(words.handle(), 0, 1'000'000), GPUPRIM_ERROR_ARGUMENT, "`buffer` has at most");
  require_failure(wrap_range(words.handle(), UINT64_MAX - 3, 2), GPUPRIM_ERROR_ARGUMENT, "`buffer` has at most");
}

TEST_CASE("features are set in separate structs too, and a chain with no place for one is left as it was") {
  const Application app;
  VkPhysicalDevice16BitStorageFeatures storage{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &storage};
  const char* const* extensions = nullptr;
  uint32_t count = 0;
  require_failure(gpuprim_vulkan_enable_features(&app.objects, &features, &extensions, &count), GPUPRIM_ERROR_ARGUMENT,
                  "bufferDeviceAddress");
  CHECK(storage.storageBuffer16BitAccess == VK_FALSE);

  VkPhysicalDeviceVulkan13Features version13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features version12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &version13};
  storage.pNext = &version12;
  version12.drawIndirectCount = VK_TRUE;
  require_ok(gpuprim_vulkan_enable_features(&app.objects, &features, &extensions, &count));
  CHECK(storage.storageBuffer16BitAccess == VK_TRUE);
  CHECK(version12.drawIndirectCount == VK_TRUE);
  CHECK(count == 0);
}

TEST_CASE("adoption refuses a device without a required feature, and a queue that it does not have") {
  Application app;
  gpuprim_device* device = nullptr;
  require_failure(gpuprim_vulkan_adopt_device(nullptr, &device), GPUPRIM_ERROR_ARGUMENT, "`objects` is null");
  gpuprim_vulkan_objects objects = app.objects;
  objects.queue_index = 1;
  require_failure(gpuprim_vulkan_adopt_device(&objects, &device), GPUPRIM_ERROR_ARGUMENT, "not a compute queue");
  app.features12.timelineSemaphore = VK_FALSE;
  require_failure(gpuprim_vulkan_adopt_device(&app.objects, &device), GPUPRIM_ERROR_ARGUMENT, "timelineSemaphore");
}

TEST_CASE("without 64-bit floats, only arithmetic on them is refused") {
  Application app;
  app.features.features.shaderFloat64 = VK_FALSE;
  adopt_again(app);
  const auto stream = create<Stream>(gpuprim_stream_create, app.gpuprim);
  std::array<double, 3> items{2.5, -1, 0.25};
  double sum = 0;
  const Array keys = wrap_host(items.data(), GPUPRIM_F64, items.size());
  require_failure(gpuprim_reduce(stream.get(), keys.get(), wrap_host(&sum, GPUPRIM_F64, 1).get(), nullptr),
                  GPUPRIM_ERROR_UNSUPPORTED, "the device lacks");
  require_mention(gpuprim_last_error(), "shaderFloat64");
  require_ok(gpuprim_sort(stream.get(), keys.get(), keys.get(), nullptr));
  CHECK(items == std::array{-1.0, 0.25, 2.5});
}

TEST_CASE("a release waits for queued work, and handles outlive it") {
  Application app;
  const Mapped words(app, 3);
  const Array array = upload(app.gpuprim, {1, 2, 3});
  const auto event = create<Event>(gpuprim_event_create, app.gpuprim);
  const Recording recording(app, [&](gpuprim_stream* stream) { require_ok(increment(stream, array)); });
  require_ok(gpuprim_copy(nullptr, array.get(), words.get(), nullptr));
  gpuprim_device* released = app.gpuprim;
  adopt_again(app);
  CHECK(words.read() == Keys{1, 2, 3});

  require_failure(increment(nullptr, array), GPUPRIM_ERROR_NO_DEVICE, "was released");
  require_failure(gpuprim_event_record(nullptr, event.get()), GPUPRIM_ERROR_NO_DEVICE, "was released");
  require_ok(gpuprim_vulkan_release_device(released));
  CHECK(download(upload(app.gpuprim, {4, 5})) == Keys{4, 5});
}

TEST_CASE("an adopted device that is lost gives an error, and can be released") {
  Application app;
  app.objects.get_instance_proc_addr = find_losing_function;
  adopt_again(app);
  require_failure(increment(nullptr, allocate(app.gpuprim, GPUPRIM_U32, 1)), GPUPRIM_ERROR_DEVICE, "device was lost");
}

// Run alone, to show that the layers whose silence the other tests rely on are there and would speak.
TEST_CASE("planted hazard" * doctest::skip()) {
  const Application app;
  const Mapped words(app, 3);
  VkCommandBuffer commands = begin_commands(&app);
  for (const uint32_t value : {1, 2}) vkCmdFillBuffer(commands, words.handle(), 0, 4, value);
}

}  // namespace gpuprim::test
