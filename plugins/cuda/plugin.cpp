// The backend "cuda": NVIDIA GPUs, through the driver API. Devices have CUDA's own ordinals.
#include <algorithm>
#include <array>
#include <optional>

#include "plugins/common/device.hpp"
#include "plugins/cuda/driver.hpp"
#include "plugins/cuda/memory.hpp"
#include "plugins/cuda/module.hpp"
#include "plugins/cuda/ranges.hpp"

namespace gpuprim::cuda {
namespace {

constexpr int oldest_compute_capability = 75;

struct KnownTarget {
  int compute_capability;
  uint32_t shared_kibibytes;  // the most that one block may have
};

constexpr std::array<KnownTarget, 11> known_targets{{{75, 64},
                                                     {80, 163},
                                                     {86, 99},
                                                     {87, 163},
                                                     {89, 99},
                                                     {90, 227},
                                                     {100, 227},
                                                     {103, 227},
                                                     {110, 227},
                                                     {120, 99},
                                                     {121, 99}}};

// Shared memory decides the kernels' tiles, so a card uses no more than the offline device of its target does.
uint32_t usable_shared_bytes(int compute_capability, uint32_t reported) {
  for (const KnownTarget& known : known_targets) {
    if (known.compute_capability == compute_capability) return std::min(reported, known.shared_kibibytes << 10U);
  }
  return reported;
}

// What can be learnt of a device without a context.
struct Properties {
  int ordinal = 0;
  CUdevice handle = 0;
  std::string name;
  int compute_capability = 0;
  size_t memory_bytes = 0;
  bool integrated = false;
  gpu::Capabilities capabilities{};
};

Properties read_properties(const Driver& driver, int ordinal) {
  const auto check = [&](CUresult result) { driver.check(result, "read a device's properties"); };
  Properties device{.ordinal = ordinal};
  check(driver.cuDeviceGet(&device.handle, ordinal));
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver.cuDeviceGetAttribute(&value, which, device.handle));
    return static_cast<uint32_t>(value);
  };
  std::array<char, 256> name{};
  check(driver.cuDeviceGetName(name.data(), name.size() - 1, device.handle));
  check(driver.cuDeviceTotalMem(&device.memory_bytes, device.handle));
  device.name = name.data();
  device.compute_capability = static_cast<int>(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  device.integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  const uint32_t shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  device.capabilities = {.lanes = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
                         .shared_bytes = usable_shared_bytes(device.compute_capability, shared_bytes),
                         .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                         .max_blocks = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                         .forward_progress = true};
  return device;
}

bool is_too_old(const Properties& device) { return device.compute_capability < oldest_compute_capability; }

std::string why_too_old(const Properties& device) {
  return concat(device.name, " is sm_", device.compute_capability, ", but the kernels need sm_",
                oldest_compute_capability, " or newer");
}

class Device final : public gpu::Device {
 public:
  Device(const Driver& driver, Properties properties, gpu::Target target, std::string incomplete)
      : driver_(driver),
        properties_(std::move(properties)),
        incomplete_(std::move(incomplete)),
        target_(std::move(target)),
        context_(driver, properties_.handle) {}

  [[nodiscard]] gpuprim_plugin_device_info info() const override {
    return {.name = properties_.name.c_str(),
            .incomplete = incomplete_.empty() ? nullptr : incomplete_.c_str(),
            .memory_bytes = properties_.memory_bytes,
            .kind = properties_.integrated ? GPUPRIM_DEVICE_INTEGRATED_GPU : GPUPRIM_DEVICE_DISCRETE_GPU,
            .subgroup_width = properties_.capabilities.lanes,
            .traits = GPUPRIM_TRAIT_NATIVE};
  }

  [[nodiscard]] const gpu::Capabilities& capabilities() const override { return properties_.capabilities; }
  [[nodiscard]] const gpu::Tuning& tuning() const override { return target_.tuning; }

  std::unique_ptr<gpu::Module> compile(const gpu::Specialisation& specialisation) override {
    if (is_too_old(properties_)) fail(GPUPRIM_ERROR_UNSUPPORTED, why_too_old(properties_), "; use another device");
    return load_module(context_, target_, specialisation);
  }

  // Launches and clears come only from here and from `copy`, and rely on the context that those make current.
  void run(void* stream, uint32_t operation, gpuprim_call* call, const void* description) override {
    std::optional<Current> current;
    if (call->prepare == 0) current.emplace(context_);
    gpu::Device::run(stream, operation, call, description);
  }

  gpuprim_memory allocate(uint32_t kind, uint64_t bytes) override { return allocate_memory(context_, kind, bytes); }
  void deallocate(uint32_t kind, const gpuprim_memory& memory) override { free_memory(context_, kind, memory); }

  gpuprim_memory wrap_memory(void* native, uint64_t offset, uint64_t bytes) override {
    return check_pointer(context_, properties_.ordinal, address_of(native) + offset, bytes);
  }

  void clear(void* stream, const gpuprim_memory& memory, uint64_t bytes) override {
    if (bytes == 0) return;
    driver_.check(driver_.cuMemsetD32Async(memory.address, 0, bytes / 4, Stream::of(stream)), "clear scratch");
  }

  void upload(void* stream, const gpuprim_memory& to, const void* from, uint64_t bytes) override {
    copy_and_wait(stream, to.address, address_of(from), bytes);
  }

  void download(void* stream, void* to, const gpuprim_memory& from, uint64_t bytes) override {
    copy_and_wait(stream, address_of(to), from.address, bytes);
  }

  void copy(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) override {
    const Current current(context_);
    // The driver's own copy from host memory to host memory waits for the stream.
    if (to.host != nullptr && from.host != nullptr) return copy_with_kernel(stream, to, from, bytes);
    driver_.check(driver_.cuMemcpyAsync(to.address, from.address, bytes, Stream::of(stream)), "copy memory");
  }

  void* stream_create() override {
    const Unrecorded scope(context_);
    auto stream = std::make_unique<Stream>(Stream{nullptr, true});
    driver_.check(driver_.cuStreamCreate(&stream->native, CU_STREAM_NON_BLOCKING), "create a stream");
    return stream.release();
  }

  void* stream_wrap(void* native) override {
    Stream stream{static_cast<CUstream>(native), false};
    // A query that the driver does not allow during a capture would end the capture.
    if (native != nullptr && stream_recording(&stream) == 0) require_our_context(stream.native);
    return new Stream(stream);
  }

  void stream_destroy(void* stream) override {
    const std::unique_ptr<Stream> ours(static_cast<Stream*>(stream));
    if (!ours->owned) return;
    const Unrecorded scope(context_);
    driver_.cuStreamDestroy(ours->native);
  }

  void* stream_native(void* stream) noexcept override { return Stream::of(stream); }

  void stream_synchronize(void* stream) override {
    const Unrecorded scope(context_);
    driver_.check(driver_.cuStreamSynchronize(Stream::of(stream)), "wait for the stream");
  }

  uint64_t stream_recording(void* stream) override {
    const Current current(context_);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture = 0;
    const CUresult result = driver_.capture_info(Stream::of(stream), &status, &capture, nullptr, nullptr, nullptr);
    const bool misused = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || result == CUDA_ERROR_INVALID_HANDLE;
    driver_.check(result, "use the stream", misused ? GPUPRIM_ERROR_ARGUMENT : GPUPRIM_ERROR_DEVICE);
    if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
      fail(GPUPRIM_ERROR_ARGUMENT, "stream: an earlier CUDA error has spoilt its graph capture; end the capture");
    }
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture + 1 : 0;
  }

  void stream_wait(void* stream, void* event) override {
    const Current current(context_);
    driver_.check(driver_.cuStreamWaitEvent(Stream::of(stream), native_event(event), 0), "order two streams");
  }

  void* event_create(bool timed) override {
    const Unrecorded scope(context_);
    CUevent event = nullptr;
    driver_.check(driver_.cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING), "create an event");
    return event;
  }

  void event_destroy(void* event) override {
    const Unrecorded scope(context_);
    driver_.cuEventDestroy(native_event(event));
  }

  void event_record(void* stream, void* event) override {
    const Current current(context_);
    driver_.check(driver_.cuEventRecord(native_event(event), Stream::of(stream)), "record an event");
  }

  bool event_query(void* event) override {
    const Unrecorded scope(context_);
    const CUresult result = driver_.cuEventQuery(native_event(event));
    if (result == CUDA_ERROR_NOT_READY) return false;
    driver_.check(result, "query an event");
    return true;
  }

  void event_synchronize(void* event) override {
    const Unrecorded scope(context_);
    driver_.check(driver_.cuEventSynchronize(native_event(event)), "wait for an event");
  }

  double event_elapsed(void* start, void* stop) override {
    event_synchronize(start);
    event_synchronize(stop);
    const Unrecorded scope(context_);
    float milliseconds = 0;
    driver_.check(driver_.elapsed_time(&milliseconds, native_event(start), native_event(stop)), "time two events");
    return milliseconds / 1000.0;
  }

 private:
  static CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
  static CUevent native_event(void* event) { return static_cast<CUevent>(event); }

  // Only the wait makes sure that the host's side is done with: the driver returns early if the caller has pinned it,
  // or if the device reaches all host memory.
  void copy_and_wait(void* stream, CUdeviceptr to, CUdeviceptr from, uint64_t bytes) {
    const Unrecorded scope(context_);
    driver_.check(driver_.cuMemcpyAsync(to, from, bytes, Stream::of(stream)), "copy a host array");
    driver_.check(driver_.cuStreamSynchronize(Stream::of(stream)), "wait for the stream");
  }

  void require_our_context(CUstream stream) {
    const Unrecorded scope(context_);
    CUcontext context = nullptr;
    driver_.check(driver_.cuStreamGetCtx(stream, &context), "use `native` as a stream", GPUPRIM_ERROR_ARGUMENT);
    if (context == context_.handle()) return;
    fail(GPUPRIM_ERROR_ARGUMENT, "native is a stream of another device or context; it must be of the primary context ",
         "of cuda:", properties_.ordinal, ", as the CUDA runtime's streams for that device are");
  }

  const Driver& driver_;
  Properties properties_;
  std::string incomplete_;
  gpu::Target target_;
  Context context_;
};

std::vector<Properties> list_devices(const Driver& driver) {
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "count the devices");
  if (count == 0) fail(GPUPRIM_ERROR_NO_DEVICE, "NVIDIA's driver, libcuda.so.1, has no GPU");
  std::vector<Properties> found;
  found.reserve(static_cast<size_t>(count));
  for (int ordinal = 0; ordinal < count; ++ordinal) found.push_back(read_properties(driver, ordinal));
  return found;
}

gpu::Devices discover() {
  const Driver& driver = Driver::start();
  const std::vector<Properties> found = list_devices(driver);
  if (std::all_of(found.begin(), found.end(), is_too_old)) fail(GPUPRIM_ERROR_NO_DEVICE, why_too_old(found.front()));

  const auto nvrtc = std::make_shared<Nvrtc>(driver.version());
  const std::string no_compiler = nvrtc->why_missing();
  const bool line_info = no_compiler.empty() && plugin::host()->log_level >= GPUPRIM_LOG_DEBUG;
  gpu::Devices devices;
  for (const Properties& device : found) {
    gpu::Target target = make_target(device.compute_capability, device.capabilities, nvrtc, line_info);
    std::string incomplete = no_compiler.empty() || target.is_precompiled() ? "" : no_compiler;
    // An old card beside newer ones stays, as an incomplete device, so that the others keep their ordinals.
    if (is_too_old(device)) incomplete = why_too_old(device);
    devices.push_back(std::make_unique<Device>(driver, device, std::move(target), std::move(incomplete)));
  }
  return devices;
}

gpu::Target offline_target(std::string_view name) {
  // With no driver to suit, any NVRTC that this code can drive will do.
  constexpr int newest_version = std::max(CUDA_VERSION, 13000);
  std::string names;
  for (const auto& [compute_capability, shared_kibibytes] : known_targets) {
    names += concat(" sm_", compute_capability);
    if (name != concat("sm_", compute_capability)) continue;
    auto nvrtc = std::make_shared<Nvrtc>(newest_version);
    if (const std::string reason = nvrtc->why_missing(); !reason.empty()) fail(GPUPRIM_ERROR_COMPILE, reason);
    return make_target(compute_capability, gpu::offline_capabilities(32, shared_kibibytes << 10U), std::move(nvrtc),
                       false);
  }
  fail(GPUPRIM_ERROR_NO_DEVICE, "its targets are", names);
}

}  // namespace
}  // namespace gpuprim::cuda

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  using Table = gpuprim::gpu::PluginTable<gpuprim::cuda::discover>;
  gpuprim_plugin table = Table::named("cuda");
  table.offline_device = gpuprim::gpu::add_offline_device<Table, gpuprim::cuda::offline_target>;
  gpuprim::cuda::add_ranges(table);
  return gpuprim::plugin::negotiate(newest_version, host, plugin, table);
}
