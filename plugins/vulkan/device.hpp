// One device of the backend: a physical device that we open when it is first used, or the application's logical one.
#pragma once

#include <gpuprim/vulkan.h>

#include "plugins/common/device.hpp"
#include "plugins/vulkan/handles.hpp"
#include "plugins/vulkan/module.hpp"
#include "plugins/vulkan/staging.hpp"
#include "plugins/vulkan/timestamps.hpp"

namespace gpuprim::vulkan {

// A stream is null, which stands for the queue, or the Commands of a command buffer of the application.
class Device final : public gpu::Device {
 public:
  explicit Device(const PhysicalDevice& physical) : Device(physical, physical.offered()) {}
  // Refuses a logical device or a queue that lacks what we need.
  Device(const PhysicalDevice& physical, const gpuprim_vulkan_objects& objects);

  [[nodiscard]] gpuprim_plugin_device_info info() const override;
  [[nodiscard]] const gpu::Capabilities& capabilities() const override { return physical_.properties().capabilities; }
  [[nodiscard]] const gpu::Tuning& tuning() const override { return tuning_; }
  std::unique_ptr<gpu::Module> compile(const gpu::Specialisation& specialisation) override;
  void run(void* stream, uint32_t operation, gpuprim_call* call, const void* description) override;

  gpuprim_memory allocate(uint32_t kind, uint64_t bytes) override;
  void deallocate(uint32_t kind, const gpuprim_memory& memory) override;
  gpuprim_memory wrap_memory(void* native, uint64_t offset, uint64_t bytes) override;
  gpuprim_memory wrap_buffer(VkBuffer buffer, uint64_t offset, uint64_t bytes);
  void clear(void* stream, const gpuprim_memory& memory, uint64_t bytes) override;
  void upload(void* stream, const gpuprim_memory& to, const void* from, uint64_t bytes) override;
  void download(void* stream, void* to, const gpuprim_memory& from, uint64_t bytes) override;
  void copy(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) override;

  void* stream_create() override { return nullptr; }
  void* stream_wrap(void* native) override;
  void stream_destroy(void* stream) override;
  void* stream_native(void* stream) noexcept override;
  void stream_synchronize(void* stream) override;
  uint64_t stream_recording(void* stream) override { return reinterpret_cast<uintptr_t>(stream); }
  void stream_wait(void* stream, void* event) override;

  void* event_create(bool timed) override;
  void event_destroy(void* event) override;
  void event_record(void* stream, void* event) override;
  bool event_query(void* event) override;
  void event_synchronize(void* event) override;
  double event_elapsed(void* start, void* stop) override;

 private:
  // All that lives on the logical device. The queue comes after what its work uses, so that it is finished first.
  struct Session {
    // With a null `device` it creates one.
    Session(const Device& owner, VkDevice device, uint32_t family, uint32_t index, Queue::Owner queue_owner);

    Context context;
    Allocator allocator;
    ModuleLoader modules;
    Timestamps timestamps;
    Queue queue;
    Staging staging{allocator, queue};
  };

  Device(const PhysicalDevice& physical, Features enabled);
  Session& session();
  // For waits and queries, which still work while the process exits.
  Queue& queue();
  void open();

  PhysicalDevice physical_;
  Features enabled_;
  ShaderTarget target_;
  gpu::Tuning tuning_;
  bool adopted_ = false;
  std::mutex open_mutex_;
  std::atomic<bool> is_open_{false};
  std::atomic<bool> exiting_{false};
  std::unique_ptr<Session> session_;
  Handles handles_;
};

}  // namespace gpuprim::vulkan
