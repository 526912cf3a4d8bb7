// The backend "hip": AMD GPUs, through the HIP runtime. Devices have HIP's own ordinals.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "plugins/hip/hiprtc.hpp"
#include "plugins/hip/memory.hpp"
#include "plugins/hip/module.hpp"
#include "plugins/hip/platform.hpp"
#include "plugins/hip/ranges.hpp"

namespace gpuprim::hip {
namespace {

// A launch has fewer than 2^32 threads, and a block up to 1,024.
constexpr uint32_t max_blocks = UINT32_MAX / 1024;

struct Properties {
  std::string name;
  std::string target;
  size_t memory_bytes = 0;
  bool integrated = false;
  gpu::Capabilities capabilities{};
};

Properties read_properties(const Runtime& runtime, int ordinal) {
  const auto check = [&](hipError_t result) { runtime.check(result, "read a device's properties"); };
  const auto attribute = [&](hipDeviceAttribute_t which) {
    int value = 0;
    check(runtime.hipDeviceGetAttribute(&value, which, ordinal));
    return static_cast<uint32_t>(value);
  };
  Properties device{.target = platform::target_of(runtime, ordinal)};
  hipDevice_t handle = 0;
  std::array<char, 257> name{};
  check(runtime.hipDeviceGet(&handle, ordinal));
  check(runtime.hipDeviceGetName(name.data(), name.size() - 1, handle));
  check(runtime.hipDeviceTotalMem(&device.memory_bytes, handle));
  device.name = name.front() != '\0' ? name.data() : device.target;
  device.integrated = attribute(hipDeviceAttributeIntegrated) != 0;
  device.capabilities = {.lanes = attribute(hipDeviceAttributeWarpSize),
                         .shared_bytes = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock),
                         .multiprocessors = attribute(hipDeviceAttributeMultiprocessorCount),
                         .max_blocks = max_blocks,
                         .forward_progress = true};
  return device;
}

// "" if the device can run kernels.
std::string why_unusable(const Properties& device, const gpu::Target& target) {
  if (platform::lanes_of(device.target) == 0) {
    return concat(device.name, " is \"", device.target, "\", but the kernels need gfx900 or newer");
  }
  return target.is_precompiled() ? "" : why_not_compiled(device.target);
}

class Device final : public gpu::Device {
 public:
  Device(const Runtime& runtime, int ordinal)
      : runtime_(runtime),
        context_{runtime, ordinal},
        properties_(read_properties(runtime, ordinal)),
        target_(make_target(properties_.target, properties_.capabilities)),
        incomplete_(why_unusable(properties_, target_)) {}

  [[nodiscard]] gpuprim_plugin_device_info info() const override {
    return {.name = properties_.name.c_str(),
            .incomplete = incomplete_.empty() ? nullptr : incomplete_.c_str(),
            .memory_bytes = properties_.memory_bytes,
            .kind = properties_.integrated ? GPUPRIM_DEVICE_INTEGRATED_GPU : GPUPRIM_DEVICE_DISCRETE_GPU,
            .subgroup_width = target_.capabilities.lanes,
            .traits = GPUPRIM_TRAIT_NATIVE};
  }

  [[nodiscard]] const gpu::Capabilities& capabilities() const override { return target_.capabilities; }
  [[nodiscard]] const gpu::Tuning& tuning() const override { return target_.tuning; }

  std::unique_ptr<gpu::Module> compile(const gpu::Specialisation& specialisation) override {
    if (platform::lanes_of(target_.name) == 0) fail(GPUPRIM_ERROR_UNSUPPORTED, incomplete_, "; use another device");
    return load_module(context_, target_, specialisation);
  }

  gpuprim_memory allocate(uint32_t kind, uint64_t bytes) override { return allocate_memory(context_, kind, bytes); }
  void deallocate(uint32_t kind, const gpuprim_memory& memory) override { free_memory(context_, kind, memory); }

  gpuprim_memory wrap_memory(void* native, uint64_t offset, uint64_t bytes) override {
    return check_pointer(context_, address_of(native) + offset, bytes);
  }

  void clear(void* stream, const gpuprim_memory& memory, uint64_t bytes) override {
    if (bytes == 0) return;
    const Current current(context_);
    runtime_.check(runtime_.hipMemsetAsync(pointer_to(memory.address), 0, bytes, Stream::of(stream)), "clear scratch");
  }

  void upload(void* stream, const gpuprim_memory& to, const void* from, uint64_t bytes) override {
    copy_and_wait(stream, pointer_for_copy(to), from, bytes);
  }

  void download(void* stream, void* to, const gpuprim_memory& from, uint64_t bytes) override {
    copy_and_wait(stream, to, pointer_for_copy(from), bytes);
  }

  void copy(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) override {
    // The runtime's own copy from host memory to host memory waits for the stream.
    if (to.host != nullptr && from.host != nullptr) return copy_with_kernel(stream, to, from, bytes);
    const Current current(context_);
    enqueue_copy(stream, pointer_for_copy(to), pointer_for_copy(from), bytes);
  }

  void* stream_create() override {
    const Unrecorded scope(context_);
    auto stream = std::make_unique<Stream>(Stream{nullptr, true});
    runtime_.check(runtime_.hipStreamCreateWithFlags(&stream->native, hipStreamNonBlocking), "create a stream");
    return stream.release();
  }

  void* stream_wrap(void* native) override {
    Stream stream{static_cast<hipStream_t>(native), false};
    // 0, hipStreamLegacy and hipStreamPerThread are of whichever device is current.
    const bool implicit = address_of(native) <= 2;
    // A query that the runtime does not allow during a capture would end the capture.
    if (!implicit && capture_of(stream.native).status == hipStreamCaptureStatusNone) require_ours(stream.native);
    return new Stream(stream);
  }

  void stream_destroy(void* stream) override {
    const std::unique_ptr<Stream> ours(static_cast<Stream*>(stream));
    if (!ours->owned) return;
    const Unrecorded scope(context_);
    // HIP does not promise that the work of a destroyed stream completes.
    runtime_.succeeded(runtime_.hipStreamSynchronize(ours->native));
    runtime_.succeeded(runtime_.hipStreamDestroy(ours->native));
  }

  void* stream_native(void* stream) noexcept override { return Stream::of(stream); }

  void stream_synchronize(void* stream) override {
    const Unrecorded scope(context_);
    runtime_.check(runtime_.hipStreamSynchronize(Stream::of(stream)), "wait for the stream");
  }

  uint64_t stream_recording(void* stream) override {
    const Capture capture = capture_of(Stream::of(stream));
    if (capture.status == hipStreamCaptureStatusNone) return 0;
    if (capture.status == hipStreamCaptureStatusInvalidated) {
      fail(GPUPRIM_ERROR_ARGUMENT, "stream: an earlier HIP error has spoilt its graph capture; end the capture");
    }
    if (!platform::captures_launches(runtime_.version())) {
      fail(GPUPRIM_ERROR_UNSUPPORTED, "stream: it is being captured into a graph, which needs ROCm 6 or later; ",
           "update ROCm, or make the call outside the capture");
    }
    return capture.id + 1;
  }

  void stream_wait(void* stream, void* event) override {
    const Current current(context_);
    runtime_.check(runtime_.hipStreamWaitEvent(Stream::of(stream), native_event(event), 0), "order two streams");
  }

  // Every event is timed, for `event_query`.
  void* event_create(bool /*timed*/) override {
    const Unrecorded scope(context_);
    hipEvent_t event = nullptr;
    runtime_.check(runtime_.hipEventCreateWithFlags(&event, hipEventDefault), "create an event");
    return event;
  }

  void event_destroy(void* event) override {
    const Unrecorded scope(context_);
    runtime_.succeeded(runtime_.hipEventDestroy(native_event(event)));
  }

  void event_record(void* stream, void* event) override {
    const Current current(context_);
    runtime_.check(runtime_.hipEventRecord(native_event(event), Stream::of(stream)), "record an event");
  }

  // From ROCm 6 on, hipEventQuery and hipEventSynchronize use the stream on which the event was recorded: they read
  // freed memory if it was destroyed, and spoil a capture that has begun on it since. Timing an event does neither.
  bool event_query(void* event) override {
    const Unrecorded scope(context_);
    float milliseconds = 0;
    const hipError_t result = runtime_.hipEventElapsedTime(&milliseconds, native_event(event), native_event(event));
    if (result == hipErrorNotReady) return false;
    runtime_.check(result, "query an event");
    return true;
  }

  void event_synchronize(void* event) override {
    constexpr uint64_t eager_polls = 1000;
    for (uint64_t polls = 0; !event_query(event); ++polls) {
      if (polls >= eager_polls) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  double event_elapsed(void* start, void* stop) override {
    event_synchronize(start);
    event_synchronize(stop);
    const Unrecorded scope(context_);
    float milliseconds = 0;
    runtime_.check(runtime_.hipEventElapsedTime(&milliseconds, native_event(start), native_event(stop)),
                   "time two events");
    return milliseconds / 1000.0;
  }

 private:
  struct Capture {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    unsigned long long id = 0;
  };

  static hipEvent_t native_event(void* event) { return static_cast<hipEvent_t>(event); }

  // Host memory that the caller has registered has another address on the device.
  static void* pointer_for_copy(const gpuprim_memory& memory) {
    return memory.host != nullptr ? memory.host : pointer_to(memory.address);
  }

  void enqueue_copy(void* stream, void* to, const void* from, uint64_t bytes) {
    runtime_.check(runtime_.hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, Stream::of(stream)), "copy memory");
  }

  // Only the wait makes sure that the host's side is done with: the runtime returns early if the caller has pinned it.
  void copy_and_wait(void* stream, void* to, const void* from, uint64_t bytes) {
    const Unrecorded scope(context_);
    enqueue_copy(stream, to, from, bytes);
    runtime_.check(runtime_.hipStreamSynchronize(Stream::of(stream)), "wait for the stream");
  }

  Capture capture_of(hipStream_t stream) {
    const Current current(context_);
    Capture capture;
    const hipError_t result = runtime_.hipStreamGetCaptureInfo(stream, &capture.status, &capture.id);
    const bool implicit = result == hipErrorStreamCaptureImplicit;
    // The null stream is never captured, and older runtimes fail when asked about it.
    if (stream == nullptr && !implicit && !runtime_.succeeded(result)) return {};
    const bool misused = implicit || result == hipErrorInvalidHandle || result == hipErrorInvalidValue ||
                         result == hipErrorContextIsDestroyed;
    runtime_.check(result, "use the stream", misused ? GPUPRIM_ERROR_ARGUMENT : GPUPRIM_ERROR_DEVICE);
    return capture;
  }

  void require_ours(hipStream_t stream) {
    const Unrecorded scope(context_);
    if (runtime_.hipGetStreamDeviceId(stream) == context_.ordinal) return;
    fail(GPUPRIM_ERROR_ARGUMENT, "native is not a stream of hip:", context_.ordinal,
         "; wrap it for the device that it was created on");
  }

  const Runtime& runtime_;
  Context context_;
  Properties properties_;
  gpu::Target target_;
  std::string incomplete_;
};

// A card that cannot be used stays, as an incomplete device, so that the others keep their ordinals.
gpu::Devices discover() {
  const Runtime& runtime = Runtime::start();
  gpu::Devices devices;
  for (int ordinal = 0; ordinal < runtime.device_count(); ++ordinal) {
    devices.push_back(std::make_unique<Device>(runtime, ordinal));
  }
  return devices;
}

gpu::Target offline_target(std::string_view name) {
  const std::string target(name);
  const uint32_t lanes = platform::lanes_of(target);
  if (lanes == 0) fail(GPUPRIM_ERROR_NO_DEVICE, "its targets are gfx900 and newer, written as gfx90a or gfx1100 is");
  if (const std::string reason = why_not_compiled(target); !reason.empty()) fail(GPUPRIM_ERROR_COMPILE, reason);
  return make_target(target, gpu::offline_capabilities(lanes, platform::shared_bytes));
}

}  // namespace
}  // namespace gpuprim::hip

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  using Table = gpuprim::gpu::PluginTable<gpuprim::hip::discover>;
  gpuprim_plugin table = Table::named("hip");
  table.offline_device = gpuprim::gpu::add_offline_device<Table, gpuprim::hip::offline_target>;
  gpuprim::hip::add_ranges(table);
  return gpuprim::plugin::negotiate(newest_version, host, plugin, table);
}
