// The backend "fiber": the GPU plans and kernels, run on the CPU. Work is done as it is enqueued.
#include <chrono>
#include <cstring>

#include "plugins/common/device.hpp"
#include "plugins/common/simt_source.hpp"
#include "plugins/cuda/tuning.hpp"
#include "plugins/hip/tuning.hpp"
#include "tests/fiber/compiler.hpp"
#include "tests/fiber/heap.hpp"
#include "tests/fiber/scheduler.hpp"

namespace gpuprim::fiber {
namespace {

constexpr uint32_t multiprocessors = 4;

class Kernel final : public gpu::Kernel {
 public:
  Kernel(std::string_view name, const KernelInfo& info, uint32_t lanes, Heap& heap)
      : name_(name), info_(info), lanes_(lanes), heap_(heap) {}

  [[nodiscard]] uint32_t resident_blocks() const override { return fiber::resident_blocks; }

  void launch(void* /*stream*/, uint32_t blocks, std::span<const uint64_t> arguments) const override {
    try {
      if (arguments.size_bytes() < info_.argument_bytes) {
        fail(GPUPRIM_ERROR_INTERNAL, "it takes ", info_.argument_bytes, " bytes, but got ", arguments.size_bytes());
      }
      fiber::launch(info_, lanes_, blocks, arguments.data());
      heap_.check_guards();
    } catch (const Error& error) {
      fail(error.status(), "kernel ", name_, ": ", error.what());
    }
  }

 private:
  std::string name_;
  KernelInfo info_;
  uint32_t lanes_;
  Heap& heap_;
};

class Module final : public gpu::Module {
 public:
  Module(gpu::SharedLibrary library, const gpu::Capabilities& capabilities, Heap& heap)
      : library_(std::move(library)), capabilities_(capabilities), heap_(heap) {}

  std::unique_ptr<gpu::Kernel> kernel(std::string_view name, uint32_t threads) override {
    KernelInfo* info = nullptr;
    library_.bind(info, concat("gpuprim_", name).c_str());
    if (threads != info->threads) {
      fail(GPUPRIM_ERROR_INTERNAL, "kernel ", name, " is compiled for ", info->threads, " threads, not ", threads);
    }
    if (info->shared_bytes > capabilities_.shared_bytes) {
      fail(GPUPRIM_ERROR_INTERNAL, "kernel ", name, " needs ", info->shared_bytes,
           " bytes of shared memory, but the device has ", capabilities_.shared_bytes);
    }
    return std::make_unique<Kernel>(name, *info, capabilities_.lanes, heap_);
  }

 private:
  gpu::SharedLibrary library_;
  const gpu::Capabilities& capabilities_;
  Heap& heap_;
};

class Device final : public gpu::Device {
 public:
  Device(const char* vendor, uint32_t lanes, uint32_t shared_bytes, const gpu::Tuning& tuning)
      : name_(concat("Fibers, ", lanes, " lanes, tuned for ", vendor)),
        capabilities_{.lanes = lanes,
                      .shared_bytes = shared_bytes,
                      .multiprocessors = multiprocessors,
                      .max_blocks = INT32_MAX,
                      .forward_progress = true},
        tuning_(tuning),
        compiler_(lanes) {
    tuning_.cluster_blocks = 0;
    // Low enough for the lengths that fibers have time for.
    tuning_.narrow_sort.sampled_length = tuning_.wide_sort.sampled_length = 1U << 16U;
    for (gpu::SortTuning* sort : {&tuning_.narrow_sort, &tuning_.wide_sort}) sort->ahead_length >>= 8U;
  }

  [[nodiscard]] gpuprim_plugin_device_info info() const override {
    return {.name = name_.c_str(),
            .memory_bytes = Heap::capacity,
            .kind = GPUPRIM_DEVICE_SOFTWARE_GPU,
            .subgroup_width = capabilities_.lanes};
  }

  [[nodiscard]] const gpu::Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] const gpu::Tuning& tuning() const override { return tuning_; }

  std::unique_ptr<gpu::Module> compile(const gpu::Specialisation& specialisation) override {
    const std::string source = gpu::simt_source(specialisation, "tests/fiber/intrinsics.hpp");
    return std::make_unique<Module>(compiler_.load(source), capabilities_, heap_);
  }

  gpuprim_memory allocate(uint32_t kind, uint64_t bytes) override {
    const uint64_t address = heap_.allocate(bytes);
    return {nullptr, address, kind == GPUPRIM_MEMORY_PINNED ? reinterpret_cast<void*>(address) : nullptr};
  }

  void deallocate(uint32_t /*kind*/, const gpuprim_memory& memory) override { heap_.deallocate(memory.address); }

  gpuprim_memory wrap_memory(void* native, uint64_t offset, uint64_t bytes) override {
    const uint64_t address = reinterpret_cast<uintptr_t>(native) + offset;
    if (bytes != 0) heap_.require_range(address, bytes, GPUPRIM_ERROR_ARGUMENT);
    return {nullptr, address, nullptr};
  }

  void clear(void* /*stream*/, const gpuprim_memory& memory, uint64_t bytes) override {
    if (bytes != 0) std::memset(reach(memory, bytes), 0, bytes);
  }
  void upload(void* /*stream*/, const gpuprim_memory& to, const void* from, uint64_t bytes) override {
    std::memcpy(reach(to, bytes), from, bytes);
  }
  void download(void* /*stream*/, void* to, const gpuprim_memory& from, uint64_t bytes) override {
    std::memcpy(to, reach(from, bytes), bytes);
  }
  void copy(void* /*stream*/, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) override {
    std::memmove(reach(to, bytes), reach(from, bytes), bytes);
  }

  void* stream_create() override { return new Stream{}; }
  void* stream_wrap(void* native) override { return new Stream{native}; }
  void stream_destroy(void* stream) override { delete static_cast<Stream*>(stream); }
  void* stream_native(void* stream) noexcept override { return static_cast<Stream*>(stream)->native; }
  void stream_synchronize(void* /*stream*/) override {}
  uint64_t stream_recording(void* /*stream*/) override { return 0; }
  void stream_wait(void* /*stream*/, void* /*event*/) override {}

  void* event_create(bool /*timed*/) override { return new Event; }
  void event_destroy(void* event) override { delete static_cast<Event*>(event); }
  void event_record(void* /*stream*/, void* event) override { *static_cast<Event*>(event) = Event::clock::now(); }
  bool event_query(void* /*event*/) override { return true; }
  void event_synchronize(void* /*event*/) override {}
  double event_elapsed(void* start, void* stop) override {
    return std::chrono::duration<double>(*static_cast<Event*>(stop) - *static_cast<Event*>(start)).count();
  }

 private:
  struct Stream {
    void* native;
  };
  using Event = std::chrono::steady_clock::time_point;

  [[nodiscard]] void* reach(const gpuprim_memory& memory, uint64_t bytes) const {
    heap_.require_range(memory.address, bytes, GPUPRIM_ERROR_DEVICE);
    return reinterpret_cast<void*>(memory.address);
  }

  std::string name_;
  gpu::Capabilities capabilities_;
  gpu::Tuning tuning_;
  Compiler compiler_;
  Heap heap_;
};

gpu::Devices discover() {
  gpu::Devices devices;
  devices.push_back(std::make_unique<Device>("NVIDIA", 32, 227 * 1024, cuda::tuning_for(90)));
  for (const uint32_t lanes : {64U, 32U}) {
    constexpr uint32_t shared_bytes = hip::block_shared_bytes - hip::reserved_shared_bytes;
    devices.push_back(std::make_unique<Device>("AMD", lanes, shared_bytes, hip::tuning_for(lanes)));
  }
  return devices;
}

}  // namespace
}  // namespace gpuprim::fiber

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  using Table = gpuprim::gpu::PluginTable<gpuprim::fiber::discover>;
  return gpuprim::plugin::negotiate(newest_version, host, plugin, Table::named("fiber"));
}
