// The GPUs that run the same compiled SIMT kernels, and the offline device that stands for them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plugins/common/device.hpp"
#include "plugins/common/kernel_cache.hpp"
#include "plugins/common/simt_source.hpp"

namespace gpuprim::gpu {

// A real device finds what an offline one has compiled if their targets agree in `key`, `tuning` and `intrinsics`, and
// in the capabilities that shape kernels: lanes, shared bytes and forward progress. Any thread may use it.
struct Target {
  std::string backend;  // "cuda"
  std::string name;     // "sm_90"
  Capabilities capabilities;
  Tuning tuning;
  std::string intrinsics;  // the backend's header, as simt_source takes it
  CacheKey key;            // of what all its kernels share: headers, options and name
  std::function<std::string(const std::string& source)> compile;

  // Sets `key` and `compile`, after `name`. compiler(source, headers, options) gets the SIMT files and `own_files`.
  template <class Compiler>
  void compile_with(EmbeddedFiles own_files, const std::vector<std::string>& options, const Compiler& compiler) {
    std::vector<EmbeddedFile> headers;
    for (const EmbeddedFiles files : {simt_files(), own_files})
      headers.insert(headers.end(), files.begin(), files.end());
    key = CacheKey().with_files(headers).with(name);
    for (const std::string& option : options) key = key.with(option);
    compile = [=](const std::string& source) { return compiler(source, headers, options); };
  }

  [[nodiscard]] std::string label() const { return concat(backend, ": ", name); }

  // Gives the module load(code), as KernelCache::get does for the standard cache.
  template <class Load>
  std::unique_ptr<Module> load(const Specialisation& specialisation, const Load& load) const {
    const std::string source = simt_source(specialisation, intrinsics);
    uint32_t origin = GPUPRIM_KERNELS_ON_DISK;
    std::unique_ptr<Module> module =
        KernelCache::standard().get(key.with(source), label(), compiler(source, origin), load);
    module->origin = origin;
    return module;
  }

  // Compiles `source` when it is called, and says so in `origin`.
  [[nodiscard]] KernelCache::Compile compiler(const std::string& source, uint32_t& origin) const {
    return [this, &source, &origin] {
      origin = GPUPRIM_KERNELS_COMPILED;
      return compile(source);
    };
  }

  // An offline device leaves an empty entry under this key, since a kernel's own key does not show its target.
  [[nodiscard]] CacheKey mark() const {
    return key.with(concat("precompiled by ", GPUPRIM_VERSION_MAJOR, '.', GPUPRIM_VERSION_MINOR, '.',
                           GPUPRIM_VERSION_PATCH, " for ", capabilities.lanes, ' ', capabilities.shared_bytes));
  }

  // Whether the standard cache has kernels from an offline device. Then a device with no compiler is complete.
  [[nodiscard]] bool is_precompiled() const { return KernelCache::standard().has(mark()); }
};

// The number of multiprocessors and blocks shapes launches and scratch, never a kernel.
constexpr Capabilities offline_capabilities(uint32_t lanes, uint32_t shared_bytes) {
  return {.lanes = lanes,
          .shared_bytes = shared_bytes,
          .multiprocessors = 128,
          .max_blocks = INT32_MAX,
          .forward_progress = true};
}

// Compiles into a folder, and can do nothing else.
class OfflineDevice final : public Device {
 public:
  OfflineDevice(Target target, const char* folder) : target_(std::move(target)), folder_(folder) {}

  [[nodiscard]] gpuprim_plugin_device_info info() const override {
    return {.name = target_.name.c_str(),
            .incomplete = "it is offline, and has only dry streams",
            .kind = GPUPRIM_DEVICE_DISCRETE_GPU,
            .subgroup_width = target_.capabilities.lanes,
            .traits = GPUPRIM_TRAIT_NATIVE};
  }

  [[nodiscard]] const Capabilities& capabilities() const override { return target_.capabilities; }
  [[nodiscard]] const Tuning& tuning() const override { return target_.tuning; }

  std::unique_ptr<Module> compile(const Specialisation& specialisation) override {
    const std::string source = simt_source(specialisation, target_.intrinsics);
    auto module = std::make_unique<StoredModule>();
    module->origin = GPUPRIM_KERNELS_ON_DISK;
    folder_.add(target_.key.with(source), target_.label(), target_.compiler(source, module->origin));
    if (!folder_.has(target_.mark())) folder_.put(target_.mark(), "");
    return module;
  }

  void clear(void*, const gpuprim_memory&, uint64_t) override { refuse(); }
  gpuprim_memory allocate(uint32_t, uint64_t) override { refuse(); }
  void deallocate(uint32_t, const gpuprim_memory&) override { refuse(); }
  gpuprim_memory wrap_memory(void*, uint64_t, uint64_t) override { refuse(); }
  void upload(void*, const gpuprim_memory&, const void*, uint64_t) override { refuse(); }
  void download(void*, void*, const gpuprim_memory&, uint64_t) override { refuse(); }
  void copy(void*, const gpuprim_memory&, const gpuprim_memory&, uint64_t) override { refuse(); }
  void* stream_create() override { refuse(); }
  void* stream_wrap(void*) override { refuse(); }
  void stream_destroy(void*) override { refuse(); }
  void* stream_native(void*) noexcept override { return nullptr; }
  void stream_synchronize(void*) override { refuse(); }
  uint64_t stream_recording(void*) override { refuse(); }
  void stream_wait(void*, void*) override { refuse(); }
  void* event_create(bool) override { refuse(); }
  void event_destroy(void*) override { refuse(); }
  void event_record(void*, void*) override { refuse(); }
  bool event_query(void*) override { refuse(); }
  void event_synchronize(void*) override { refuse(); }
  double event_elapsed(void*, void*) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { fail(GPUPRIM_ERROR_UNSUPPORTED, "an offline device only compiles"); }

  struct StoredKernel final : Kernel {
    [[nodiscard]] uint32_t resident_blocks() const override { return 1; }
    void launch(void*, uint32_t, std::span<const uint64_t>) const override { refuse(); }
  };

  struct StoredModule final : Module {
    std::unique_ptr<Kernel> kernel(std::string_view, uint32_t) override { return std::make_unique<StoredKernel>(); }
  };

  Target target_;
  KernelFolder folder_;
};

// The entry `offline_device` of a PluginTable. `Find` throws GPUPRIM_ERROR_NO_DEVICE for another backend's target.
template <class Table, Target (*Find)(std::string_view name)>
gpuprim_status add_offline_device(const char* target, const char* folder, uint32_t* device) {
  return plugin::at_boundary([&] { *device = Table::add(std::make_unique<OfflineDevice>(Find(target), folder)); });
}

}  // namespace gpuprim::gpu
