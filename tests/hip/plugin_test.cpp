// The plugin's host code, on a mock of the HIP runtime and with the real hipRTC.
#include <array>

#include "plugins/common/shared_library.hpp"
#include "tests/cuda/cuda_calls.hpp"
#include "tests/fiber/temporary_folder.hpp"
#include "tests/hip/mock_runtime.hpp"

namespace gpuprim::test {
namespace {

// Runs `body` in a process whose runtime is the mock of ROCm `major`, with a device for each of `targets`.
void on_mock(int major, const std::vector<std::string>& targets, const std::function<void(MockRuntime&)>& body) {
  in_new_process([&] {
    // Opened by the application, as a framework opens its own copy; the plugin must find that one.
    static const auto* library = new gpu::SharedLibrary(GPUPRIM_MOCK_RUNTIME, GPUPRIM_ERROR_INTERNAL);
    MockRuntime* mock = nullptr;
    library->bind(mock, "mock_runtime");
    mock->major = major;
    mock->targets = targets;
    body(*mock);
  });
}

gpuprim_device* hip_device(int ordinal = 0) {
  gpuprim_device* device = nullptr;
  require_ok(gpuprim_device_find(concat("hip:", ordinal).c_str(), &device));
  return device;
}

gpuprim_device_info info_of(int ordinal) { return handles::info_of(hip_device(ordinal)); }

gpuprim_status try_square(gpuprim_stream* stream, gpuprim_array* items) {
  const gpuprim_transform_options options{sizeof options, "x * x"};
  return gpuprim_transform(stream, items, items, &options);
}

TEST_SUITE_BEGIN("plugin");

TEST_CASE("each version of ROCm gives the devices' targets, and runs a call on the right device") {
  for (const int major : {5, 6, 7}) {
    on_mock(major, {"gfx90a:sramecc+:xnack-", "gfx1030"}, [](MockRuntime& mock) {
      REQUIRE(std::string_view(info_of(0).name) == "gfx90a");
      REQUIRE(info_of(0).subgroup_width == 64);
      REQUIRE(info_of(1).subgroup_width == 32);
      REQUIRE(info_of(1).incomplete == nullptr);
      require_ok(try_square(nullptr, allocate(hip_device(1), GPUPRIM_U32, 1000).get()));
      REQUIRE(mock.launches == 1);
      REQUIRE(mock.launch_device == 1);
      REQUIRE(mock.current_device == 0);
      REQUIRE(mock.last_error == 0);
    });
  }
}

TEST_CASE("a GPU that hipRTC does not know, or that is too old, is refused and keeps its ordinal") {
  on_mock(6, {"gfx1f00", "gfx1999", "gfx803", "gfx90a"}, [](MockRuntime& mock) {
    const std::array reasons{"gfx900 or newer", "hipRTC does not know gfx1999", "gfx900 or newer"};
    for (int ordinal = 0; ordinal < 3; ++ordinal) {
      require_mention(info_of(ordinal).incomplete, reasons.at(ordinal));
      require_refusal(try_square(nullptr, allocate(hip_device(ordinal), GPUPRIM_U32, 9).get()),
                      GPUPRIM_ERROR_UNSUPPORTED, reasons.at(ordinal));
    }
    REQUIRE(mock.modules == 0);
    gpuprim_device* best = nullptr;
    require_ok(gpuprim_device_default(&best, nullptr));
    REQUIRE(best == hip_device(3));
  });
}

TEST_CASE("a device needs no compiler for what was precompiled for its target") {
  const TemporaryFolder cache;
  const auto use_cache = [&] { setenv("GPUPRIM_CACHE_DIR", cache.path().c_str(), 1); };
  const auto without_compiler = [&](const std::function<void(MockRuntime&)>& body) {
    on_mock(7, {"gfx90a:xnack-"}, [&](MockRuntime& mock) {
      use_cache();
      setenv("GPUPRIM_HIPRTC", cache.path("libhiprtc.so.7").c_str(), 1);
      body(mock);
    });
  };
  without_compiler([](MockRuntime&) { require_mention(info_of(0).incomplete, "hipRTC, which compiles the kernels"); });
  in_new_process([&] {
    use_cache();
    gpuprim_device* offline = nullptr;
    require_ok(gpuprim_device_offline("gfx90a", nullptr, &offline));
    require_ok(try_square(create<Stream>(gpuprim_stream_create_dry, offline).get(), placeholder(GPUPRIM_U32, 9).get()));
  });
  without_compiler([](MockRuntime& mock) {
    REQUIRE(info_of(0).incomplete == nullptr);
    require_ok(try_square(nullptr, allocate(hip_device(), GPUPRIM_U32, 9).get()));
    REQUIRE(mock.launches == 1);
  });
}

TEST_CASE("only pointers and streams of the device are wrapped, and a refusal leaves no error with HIP") {
  for (const int major : {5, 7}) {
    on_mock(major, {"gfx90a", "gfx90a"}, [](MockRuntime& mock) {
      const gpu::SharedLibrary library(GPUPRIM_MOCK_RUNTIME, GPUPRIM_ERROR_INTERNAL);
      int (*allocate_on_device)(void**, size_t) = nullptr;
      library.bind(allocate_on_device, "hipMalloc");
      void* data = nullptr;
      REQUIRE(allocate_on_device(&data, 400) == 0);
      std::array<uint32_t, 100> host{};
      require_ok(try_wrap(hip_device(), data, 100));
      require_refusal(try_wrap(hip_device(), data, 101), GPUPRIM_ERROR_ARGUMENT, "has 400 bytes");
      require_refusal(try_wrap(hip_device(1), data, 100), GPUPRIM_ERROR_ARGUMENT, "of hip:0, not of hip:1");
      require_refusal(try_wrap(hip_device(), host.data(), 100), GPUPRIM_ERROR_ARGUMENT, "not a device pointer");

      gpuprim_array* huge = nullptr;
      require_refusal(gpuprim_array_allocate(hip_device(), GPUPRIM_U8, uint64_t{1} << 33U, &huge), GPUPRIM_ERROR_MEMORY,
                      "release arrays");
      REQUIRE(mock.last_error == 0);

      int (*create_stream)(void**, unsigned) = nullptr;
      library.bind(create_stream, "hipStreamCreateWithFlags");
      void* native = nullptr;
      REQUIRE(create_stream(&native, 0) == 0);
      REQUIRE(create<Stream>(gpuprim_stream_wrap, hip_device(), native) != nullptr);
      gpuprim_stream* foreign = nullptr;
      require_refusal(gpuprim_stream_wrap(hip_device(1), native, &foreign), GPUPRIM_ERROR_ARGUMENT, "stream of hip:1");
    });
  }
}

TEST_CASE("an error of the application's is neither ours nor lost") {
  on_mock(7, {"gfx90a"}, [](MockRuntime& mock) {
    constexpr int invalid_value = 1;
    const Array items = allocate(hip_device(), GPUPRIM_U32, 1000);
    mock.last_error = invalid_value;
    require_ok(try_square(nullptr, items.get()));
    require_ok(gpuprim_stream_synchronize(nullptr));
    REQUIRE((mock.launches == 1 && mock.last_error == invalid_value));
  });
}

TEST_CASE("an array may span ranges that the caller has mapped side by side") {
  on_mock(6, {"gfx90a"}, [](MockRuntime&) {
    int (*map_range)(void*, size_t, size_t, void*, unsigned long long) = nullptr;
    const gpu::SharedLibrary library(GPUPRIM_MOCK_RUNTIME, GPUPRIM_ERROR_INTERNAL);
    library.bind(map_range, "hipMemMap");
    std::array<uint32_t, 500> space{};
    for (const size_t first : {0, 100, 200, 400}) REQUIRE(map_range(&space.at(first), 400, 0, nullptr, 0) == 0);
    require_ok(try_wrap(hip_device(), space.data(), 300));
    require_refusal(try_wrap(hip_device(), space.data(), 301), GPUPRIM_ERROR_ARGUMENT, "needs 1204");
    require_refusal(try_wrap(hip_device(), &space[200], 300), GPUPRIM_ERROR_ARGUMENT, "has 400 bytes");
  });
}

TEST_CASE("events and pooled memory outlive the stream that last used them") {
  on_mock(7, {"gfx90a"}, [](MockRuntime& mock) {
    const auto event = create<Event>(gpuprim_event_create, hip_device());
    {
      const auto stream = create<Stream>(gpuprim_stream_create, hip_device());
      require_ok(try_square(stream.get(), allocate(hip_device(), GPUPRIM_U32, 9).get()));
      require_ok(gpuprim_event_record(stream.get(), event.get()));
    }
    REQUIRE(allocate(hip_device(), GPUPRIM_U32, 9) != nullptr);

    mock.polls_until_done = 1100;
    uint32_t reached = 1;
    require_ok(gpuprim_event_query(event.get(), &reached));
    REQUIRE(reached == 0);
    require_ok(gpuprim_event_synchronize(event.get()));
    require_ok(gpuprim_event_query(event.get(), &reached));
    REQUIRE(reached == 1);
  });
}

TEST_CASE("a call may be captured on a stream that has run calls before") {
  on_mock(6, {"gfx90a"}, [](MockRuntime& mock) {
    const Array items = allocate(hip_device(), GPUPRIM_U32, 100000);
    const auto stream = create<Stream>(gpuprim_stream_create, hip_device());
    for (const bool capturing : {false, true}) {
      mock.capturing = capturing;
      require_ok(gpuprim_scan(stream.get(), items.get(), items.get(), nullptr));
    }
    REQUIRE(mock.launches == 2);
    mock.capturing = false;
  });
}

TEST_CASE("a first call may be captured from ROCm 6 on, and is refused before") {
  for (const int major : {5, 6}) {
    on_mock(major, {"gfx90a"}, [&](MockRuntime& mock) {
      const Array items = allocate(hip_device(), GPUPRIM_U32, 100000);
      const auto stream = create<Stream>(gpuprim_stream_create, hip_device());
      mock.capturing = true;
      const gpuprim_status status = gpuprim_scan(stream.get(), items.get(), items.get(), nullptr);
      if (major == 5) require_refusal(status, GPUPRIM_ERROR_UNSUPPORTED, "needs ROCm 6");
      if (major == 6) require_ok(status);
      REQUIRE(mock.launches == (major == 6 ? 1 : 0));
      mock.capturing = false;
    });
  }
}

TEST_CASE("a launch has fewer than 2^32 threads") {
  on_mock(6, {"gfx90a"}, [](MockRuntime& mock) {
    const Array one = allocate(hip_device(), GPUPRIM_U32, 1);
    const Array many = strided(one.get(), 0, {uint64_t{1} << 40U}, {0});
    const Array indices = strided(allocate(hip_device(), GPUPRIM_I32, 1).get(), 0, {uint64_t{1} << 40U}, {0});
    require_ok(
        gpuprim_scatter(nullptr, many.get(), indices.get(), allocate(hip_device(), GPUPRIM_U32, 1).get(), nullptr));
    REQUIRE(mock.most_threads > uint64_t{1} << 29U);
    REQUIRE(mock.most_threads <= UINT32_MAX);
  });
}

TEST_CASE("after a fork the GPU is refused by name") {
  on_mock(6, {"gfx90a"}, [](MockRuntime& mock) {
    const Array items = allocate(hip_device(), GPUPRIM_U32, 1000);
    in_new_process([&] { require_refusal(try_square(nullptr, items.get()), GPUPRIM_ERROR_NO_DEVICE, "fork"); });
    require_ok(try_square(nullptr, items.get()));
    REQUIRE(mock.launches == 1);
  });
}

TEST_CASE("a program may exit in silence with live handles, and release others from an exit handler") {
  const TemporaryFolder folder;
  on_mock(6, {"gfx90a"}, [&](MockRuntime&) {
    static gpuprim_array* items = nullptr;
    std::atexit([] { gpuprim_array_release(items); });
    items = allocate(hip_device(), GPUPRIM_U32, 1000).release();
    static gpuprim_stream* const stream = create<Stream>(gpuprim_stream_create, hip_device()).release();
    require_ok(try_square(stream, items));
    REQUIRE(std::freopen(folder.path("stderr").c_str(), "w", stderr) != nullptr);
  });
  CHECK(folder.read("stderr").empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace gpuprim::test
