// Offline devices and `gpuprim precompile`, and the use of their kernels on the mock driver with no compiler.
#include <vector>

#include "tests/cuda/cuda_calls.hpp"
#include "tests/cuda/mock_driver.hpp"
#include "tests/fiber/temporary_folder.hpp"

namespace gpuprim::test {
namespace {

namespace fs = std::filesystem;

gpuprim_status try_offline(const char* target, const char* folder, gpuprim_device** device) {
  const gpuprim_offline_options options{sizeof options, folder};
  return gpuprim_device_offline(target, &options, device);
}

Stream offline_stream(const char* target, const char* folder) {
  gpuprim_device* device = nullptr;
  require_ok(try_offline(target, folder, &device));
  return create<Stream>(gpuprim_stream_create_dry, device);
}

gpuprim_status transform(gpuprim_stream* stream, const Array& items, const char* op) {
  const gpuprim_transform_options options{sizeof options, op};
  return gpuprim_transform(stream, items.get(), items.get(), &options);
}

void run_tool(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), TOOL_FILE);
  arguments.push_back(nullptr);
  in_new_process([&] { REQUIRE(execv(TOOL_FILE, const_cast<char**>(arguments.data())) == 0); });
}

// Runs `body` on an sm_90 and an sm_89, with the plugin and the cache in `root`.
void without_compiler(const TemporaryFolder& root, const std::function<void()>& body) {
  fs::copy(PLUGIN_FILE, root.path(), fs::copy_options::skip_existing);
  in_new_process([&] {
    setenv("MOCK_CUDA_DEVICES", "89 90", 1);
    setenv("GPUPRIM_PLUGIN_PATH", root.path().c_str(), 1);
    setenv("GPUPRIM_CACHE_DIR", root.path("cache").c_str(), 1);
    setenv("GPUPRIM_NVRTC", root.path("libnvrtc-missing.so").c_str(), 1);
    body();
  });
}

void call_on(gpuprim_array* in, gpuprim_array* out) {
  gpuprim_stream* stream = nullptr;
  require_ok(gpuprim_stream_default(cuda_device(1), &stream));
  const Array one = allocate(cuda_device(1), GPUPRIM_U32, 1);
  const Array index = allocate(cuda_device(1), GPUPRIM_I64, 1);
  const gpuprim_scan_options exclusive{.size = sizeof exclusive, .exclusive = 1};
  require_ok(gpuprim_transform(stream, in, out, nullptr));
  require_ok(gpuprim_adjacent_difference(stream, in, out, nullptr));
  require_ok(gpuprim_reduce(stream, in, one.get(), nullptr));
  require_ok(gpuprim_argmax(stream, in, one.get(), index.get(), nullptr));
  require_ok(gpuprim_scan(stream, in, out, &exclusive));
  require_ok(gpuprim_sort(stream, in, out, nullptr));
}

void call_at_every_length_and_address() {
  for (const uint64_t length : {0, 1, 1001, 5000000}) {
    const Array base = allocate(cuda_device(1), GPUPRIM_U32, 2 * length + 4);
    const Array aligned = slice(base.get(), 0, length);
    const Array shifted = slice(base.get(), length + 2, length);
    std::vector<uint32_t> on_host(length);
    call_on(aligned.get(), aligned.get());
    call_on(shifted.get(), aligned.get());
    call_on(wrap_host(on_host.data(), GPUPRIM_U32, length).get(), shifted.get());
  }
  // Chunks are due for this one, but their kernels are not among those that were precompiled.
  std::vector<uint32_t> items(1'000'000);
  uint32_t sum = 0;
  require_ok(gpuprim_device_set_pool_limit(cuda_device(1), 6'000'000));
  require_ok(gpuprim_reduce(create<Stream>(gpuprim_stream_create, cuda_device(1)).get(),
                            wrap_host(items.data(), GPUPRIM_U32, items.size()).get(),
                            wrap_host(&sum, GPUPRIM_U32, 1).get(), nullptr));
  require_ok(gpuprim_device_set_pool_limit(cuda_device(1), 0));
  const auto pinned = [] { return create<Array>(gpuprim_array_allocate_pinned, cuda_device(1), GPUPRIM_F64, 9); };
  const Array first = pinned();
  require_ok(gpuprim_copy(nullptr, first.get(), pinned().get(), nullptr));
  require_ok(gpuprim_iter_swap(nullptr, first.get(), 1, first.get(), 4, nullptr));

  const auto dry = create<Stream>(gpuprim_stream_create_dry, cuda_device(1));
  const Array longest = placeholder(GPUPRIM_U32, (uint64_t{1} << 32U) + 1);
  require_ok(gpuprim_sort(dry.get(), longest.get(), longest.get(), nullptr));
}

TEST_SUITE_BEGIN("precompile");

TEST_CASE("a card with no compiler runs the kernels that are installed beside its plugin") {
  const TemporaryFolder root;
  const std::string kernels = root.path("kernels");
  std::vector arguments{"precompile", "--target", "sm_90", "--output", kernels.c_str()};
  for (const char* name : {"copy", "swap.f64", "transform.u32.to_u32", "adjacent_difference.u32.left", "reduce.u32.sum",
                           "argmax.u32.index_i64", "scan.u32.sum.exclusive", "sort.u32.keys.up*"}) {
    arguments.insert(arguments.end(), {"--only", name});
  }
  run_tool(arguments);
  for (const auto& entry : fs::directory_iterator(kernels)) {
    CHECK((entry.status().permissions() & fs::perms::others_read) != fs::perms::none);
  }

  fs::permissions(kernels, fs::perms::owner_write, fs::perm_options::remove);
  without_compiler(root, [] {
    gpuprim_device* best = nullptr;
    require_ok(gpuprim_device_default(&best, nullptr));
    REQUIRE(best == cuda_device(1));
    REQUIRE(info_of(best).incomplete == nullptr);
    require_mention(info_of(cuda_device(0)).incomplete, "libnvrtc-missing.so");
    call_at_every_length_and_address();
    REQUIRE(mock_counts().launches > 0);
    require_refusal(transform(nullptr, allocate(best, GPUPRIM_U32, 9), "x * x"), GPUPRIM_ERROR_COMPILE,
                    "GPUPRIM_NVRTC");
  });
  without_compiler(root, [&] {
    setenv("GPUPRIM_LOG", "debug", 1);
    REQUIRE(std::freopen(root.path("log").c_str(), "w", stderr) != nullptr);
    require_ok(transform(nullptr, allocate(cuda_device(1), GPUPRIM_U32, 9), "x"));
  });
  fs::permissions(kernels, fs::perms::owner_write, fs::perm_options::add);
  CHECK_FALSE(fs::exists(root.path("cache")));
}

TEST_CASE("a program precompiles its own call into the kernel cache, with no GPU") {
  const TemporaryFolder root;
  in_new_process([&] {
    setenv("MOCK_CUDA_DEVICES", "", 1);
    setenv("GPUPRIM_CACHE_DIR", root.path("cache").c_str(), 1);
    require_ok(transform(offline_stream("sm_89", nullptr).get(), placeholder(GPUPRIM_U32, 5), "x * x"));
  });
  without_compiler(root, [] {
    REQUIRE(info_of(cuda_device(0)).incomplete == nullptr);
    require_ok(transform(nullptr, allocate(cuda_device(0), GPUPRIM_U32, 100000), "x * x"));
  });
}

TEST_CASE("an offline device has only dry streams, and is in no list") {
  in_new_process([] {
    setenv("MOCK_CUDA_DEVICES", "90", 1);
    gpuprim_device* device = nullptr;
    require_ok(gpuprim_device_offline("sm_75", nullptr, &device));
    REQUIRE(std::string_view(info_of(device).name) == "sm_75");
    uint32_t count = 0;
    require_ok(gpuprim_device_count(&count));
    REQUIRE(count == 1);

    gpuprim_stream* stream = nullptr;
    gpuprim_array* array = nullptr;
    gpuprim_event* event = nullptr;
    const auto refused = [](gpuprim_status status) {
      require_refusal(status, GPUPRIM_ERROR_UNSUPPORTED, "the offline device sm_75");
    };
    refused(gpuprim_stream_create(device, &stream));
    refused(gpuprim_stream_wrap(device, nullptr, &stream));
    refused(gpuprim_stream_default(device, &stream));
    refused(gpuprim_event_create(device, &event));
    refused(gpuprim_array_allocate(device, GPUPRIM_U32, 1, &array));
    refused(gpuprim_array_allocate_pinned(device, GPUPRIM_U32, 1, &array));
    refused(gpuprim_array_wrap_device(device, &count, GPUPRIM_U32, 1, &array));
    require_ok(gpuprim_device_trim(device));
    require_ok(gpuprim_stream_synchronize(create<Stream>(gpuprim_stream_create_dry, device).get()));
  });
}

TEST_CASE("a wrong target, a folder that cannot be written and a missing compiler are errors") {
  const TemporaryFolder root;
  gpuprim_device* device = nullptr;
  in_new_process([&] {
    require_refusal(try_offline(nullptr, nullptr, &device), GPUPRIM_ERROR_ARGUMENT, "`target`");
    require_refusal(try_offline("sm_90", "", &device), GPUPRIM_ERROR_ARGUMENT, "`folder`");
    require_refusal(try_offline("sm_70", nullptr, &device), GPUPRIM_ERROR_NO_DEVICE, "sm_75 sm_80");
    const Stream stream = offline_stream("sm_90", root.write("file", "").c_str());
    require_refusal(transform(stream.get(), placeholder(GPUPRIM_U32, 5), "x"), GPUPRIM_ERROR_COMPILE,
                    "cannot be written");
  });
  without_compiler(root, [&] {
    require_refusal(try_offline("sm_90", nullptr, &device), GPUPRIM_ERROR_COMPILE, "libnvrtc-missing.so");
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace gpuprim::test
