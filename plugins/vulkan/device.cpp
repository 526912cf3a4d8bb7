#include "plugins/vulkan/device.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <set>

#include "plugins/simt/sort_state.h"
#include "plugins/vulkan/tuning.hpp"

// Names this library to the C++ runtime.
extern "C" void* __dso_handle;

namespace gpuprim::vulkan {
namespace {

// A copy of so many bytes over the bus outlasts a submission, and the host has the next one to prepare meanwhile.
constexpr uint64_t prompt_copy_bytes = uint64_t{4} << 20U;

struct Event {
  explicit Event(bool is_timed) : timed(is_timed) {}

  bool timed;
  Query query;
  Ticket ticket = 0;
};

// The commands for a command buffer of the application, which own their memory for arguments.
class Recording : public Commands {
 public:
  Recording(Device& device, const Context& context, VkCommandBuffer buffer)
      : Commands(context, device.allocate(GPUPRIM_MEMORY_DEVICE, argument_bytes), true), device_(device) {
    record_into(buffer);
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    gpu::quietly([&] { device_.deallocate(GPUPRIM_MEMORY_DEVICE, arguments()); });
  }

 private:
  Device& device_;
};

Event& event_of(void* event) { return *static_cast<Event*>(event); }

void require_running(const void* stream, std::string_view what) {
  if (stream == nullptr) return;
  fail(GPUPRIM_ERROR_ARGUMENT, "`stream` is a command buffer, which cannot ", what, "; use Vulkan's own means there");
}

void require_compute_queue(const Properties& properties, const gpuprim_vulkan_objects& objects) {
  const VkDeviceCreateInfo& info = *objects.device_info;
  for (const VkDeviceQueueCreateInfo& queues : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queues.queueFamilyIndex != objects.queue_family || queues.flags != 0) continue;
    const bool computes = (properties.queue_families.at(objects.queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    if (computes && objects.queue_index < queues.queueCount) return;
  }
  fail(GPUPRIM_ERROR_ARGUMENT, "`objects` names queue ", objects.queue_index, " of family ", objects.queue_family,
       ", which is not a compute queue that `device_info` creates; name one that is");
}

// Runs `body` when this process exits, but not when a child of it does, and before the exit handlers that exist by now.
template <class Body>
void at_exit(const Body& body) {
  struct Handler {
    Body body;
    pid_t process;
  };
  const auto run = [](void* pointer) {
    const std::unique_ptr<Handler> handler(static_cast<Handler*>(pointer));
    if (handler->process == getpid()) handler->body();
  };
  abi::__cxa_atexit(run, new Handler{body, getpid()}, &__dso_handle);
}

// Waits for the queue when this thread ends or calls exit, which is before any exit handler runs.
void drain_at_thread_end(Queue& queue) {
  struct Drain {
    std::set<Queue*> queues;
    pid_t process = getpid();

    ~Drain() {
      if (process != getpid()) return;
      for (Queue* each : queues) gpu::quietly([&] { each->wait(each->latest()); });
    }
  };
  thread_local Drain drain;
  drain.queues.insert(&queue);
}

}  // namespace

Device::Session::Session(const Device& owner, VkDevice device, uint32_t family, uint32_t index,
                         Queue::Owner queue_owner)
    : context(owner.physical_.instance(), device != nullptr ? device : owner.physical_.create_device(),
              queue_owner == Queue::Owner::library),
      allocator(context, owner.physical_.properties()),
      modules(context, owner.physical_.properties(), owner.target_, PhysicalDevice::has_full_subgroups(owner.enabled_)),
      timestamps(context, owner.physical_.properties(), family),
      queue(context, family, index, queue_owner, allocator.allocate(GPUPRIM_MEMORY_DEVICE, Commands::argument_bytes)) {}

Device::Device(const PhysicalDevice& physical, Features enabled)
    : physical_(physical),
      enabled_(enabled),
      target_(physical.shader_target(enabled)),
      tuning_(tuning_for(target_, physical.properties().max_threads,
                         physical.properties().kind == GPUPRIM_DEVICE_SOFTWARE_GPU)) {}

Device::Device(const PhysicalDevice& physical, const gpuprim_vulkan_objects& objects)
    : Device(physical, enabled_features(*objects.device_info) & physical.offered()) {
  if (const std::string missing = physical.missing_from(enabled_); !missing.empty()) {
    fail(GPUPRIM_ERROR_ARGUMENT, "`device_info` does not enable ", missing,
         "; create the device with what gpuprim_vulkan_enable_features sets");
  }
  require_compute_queue(physical.properties(), objects);
  adopted_ = true;
  session_ = std::make_unique<Session>(*this, objects.device, objects.queue_family, objects.queue_index,
                                       Queue::Owner::application);
  is_open_ = true;
}

void Device::open() {
  const std::lock_guard lock(open_mutex_);
  if (is_open_) return;
  session_ = std::make_unique<Session>(*this, nullptr, physical_.compute_family(), 0, Queue::Owner::library);
  // Drivers and layers take themselves apart in their own exit handlers, and crash if work is running or comes later.
  at_exit([this] {
    exiting_ = true;
    session_->queue.finish();
  });
  is_open_ = true;
}

Device::Session& Device::session() {
  if (exiting_) fail(GPUPRIM_ERROR_DEVICE, "the process is exiting, and Vulkan takes no more work; call earlier");
  if (!is_open_) open();
  return *session_;
}

Queue& Device::queue() { return is_open_ ? session_->queue : session().queue; }

gpuprim_plugin_device_info Device::info() const {
  const Properties& properties = physical_.properties();
  const bool sorts = properties.max_threads >= simt::digits;
  return {.name = properties.name.c_str(),
          .incomplete = sorts ? nullptr : "it lacks blocks of 256 threads, which a sort needs",
          .memory_bytes = properties.memory_bytes,
          .kind = properties.kind,
          .subgroup_width = properties.capabilities.lanes};
}

std::unique_ptr<gpu::Module> Device::compile(const gpu::Specialisation& specialisation) {
  ModuleLoader& modules = session().modules;
  // A software driver compiles a shader when it first runs, and its compiler then adds exit handlers that precede ours.
  if (target_.software && !adopted_) drain_at_thread_end(queue());
  return modules.load(specialisation, queue());
}

void Device::run(void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
  Queue& queue = session().queue;
  gpu::Device::run(stream, operation, call, description);
  if (call->prepare == 0 && stream == nullptr) queue.end_call();
}

gpuprim_memory Device::allocate(uint32_t kind, uint64_t bytes) { return session().allocator.allocate(kind, bytes); }

void Device::deallocate(uint32_t /*kind*/, const gpuprim_memory& memory) { session().allocator.deallocate(memory); }

gpuprim_memory Device::wrap_memory(void* native, uint64_t offset, uint64_t bytes) {
  return session().allocator.find(static_cast<const std::byte*>(native) + offset, bytes);
}

gpuprim_memory Device::wrap_buffer(VkBuffer buffer, uint64_t offset, uint64_t bytes) {
  return vulkan::wrap_buffer(session().context, buffer, offset, bytes);
}

void Device::clear(void* stream, const gpuprim_memory& memory, uint64_t bytes) {
  if (bytes != 0) session().queue.record(stream, [&](Commands& commands) { commands.clear(memory, bytes); });
}

void Device::upload(void* stream, const gpuprim_memory& to, const void* from, uint64_t bytes) {
  require_running(stream, "read a host array");
  session().staging.upload(to, static_cast<const std::byte*>(from), bytes);
  queue().end_call();
}

void Device::download(void* stream, void* to, const gpuprim_memory& from, uint64_t bytes) {
  require_running(stream, "write a host array");
  session().staging.download(static_cast<std::byte*>(to), from, bytes);
}

void Device::copy(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) {
  if (to.address == from.address) return;
  session().queue.record(stream, [&](Commands& commands) { commands.copy(to, from, bytes); });
  if (stream != nullptr) return;
  const bool crosses_bus = (to.host == nullptr) != (from.host == nullptr);
  if (crosses_bus && bytes >= prompt_copy_bytes) queue().submit(queue().latest());
  queue().end_call();
}

void* Device::stream_wrap(void* native) {
  if (native == nullptr) return nullptr;
  if (!adopted_) {
    fail(GPUPRIM_ERROR_ARGUMENT, "`device` is not the VkDevice that the command buffer `native` belongs to; pass the ",
         "one that gpuprim_vulkan_adopt_device gave");
  }
  return static_cast<Commands*>(
      handles_.make<Recording>(*this, session().context, static_cast<VkCommandBuffer>(native)));
}

void Device::stream_destroy(void* stream) { handles_.destroy(static_cast<Recording*>(static_cast<Commands*>(stream))); }

void* Device::stream_native(void* stream) noexcept {
  return stream != nullptr ? static_cast<Commands*>(stream)->buffer() : nullptr;
}

void Device::stream_synchronize(void* stream) {
  require_running(stream, "be waited for");
  if (is_open_) queue().wait(queue().latest());
}

// The queue runs all streams' work in the order in which it came.
void Device::stream_wait(void* stream, void* /*event*/) { require_running(stream, "wait for an event"); }

void* Device::event_create(bool timed) { return handles_.make<Event>(timed); }

void Device::event_destroy(void* event) { handles_.destroy(event); }

void Device::event_record(void* stream, void* event) {
  require_running(stream, "record an event");
  Queue& queue = session().queue;
  Event& ours = event_of(event);
  Timestamps& timestamps = session().timestamps;
  ours.ticket = ours.timed && timestamps.has_clock() ? queue.record_timestamp(timestamps, ours.query) : queue.latest();
  if (ours.timed) queue.end_call();
}

// Only the caller's events are timed. The pool asks about its own whenever it lends memory, which must not end a batch.
bool Device::event_query(void* event) {
  const Event& ours = event_of(event);
  if (ours.timed) queue().submit(ours.ticket);
  return queue().reached(ours.ticket);
}

void Device::event_synchronize(void* event) { queue().wait(event_of(event).ticket); }

double Device::event_elapsed(void* start, void* stop) {
  queue().wait(std::max(event_of(start).ticket, event_of(stop).ticket));
  return session().timestamps.seconds_between(event_of(start).query, event_of(stop).query);
}

}  // namespace gpuprim::vulkan
