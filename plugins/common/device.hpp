// One device of a GPU plugin, and the table of plugin.h over such devices.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "plugins/common/backend.hpp"
#include "plugins/common/engine.hpp"
#include "support/plugin_side.hpp"

namespace gpuprim::gpu {

// Each function keeps the promises of the table's entry of its name, and throws Error.
class Device : public Backend {
 public:
  [[nodiscard]] virtual gpuprim_plugin_device_info info() const = 0;

  virtual gpuprim_memory allocate(uint32_t kind, uint64_t bytes) = 0;
  virtual void deallocate(uint32_t kind, const gpuprim_memory& memory) = 0;
  virtual gpuprim_memory wrap_memory(void* native, uint64_t offset, uint64_t bytes) = 0;
  virtual void upload(void* stream, const gpuprim_memory& to, const void* from, uint64_t bytes) = 0;
  virtual void download(void* stream, void* to, const gpuprim_memory& from, uint64_t bytes) = 0;
  virtual void copy(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) = 0;

  virtual void* stream_create() = 0;
  virtual void* stream_wrap(void* native) = 0;
  virtual void stream_destroy(void* stream) = 0;
  virtual void* stream_native(void* stream) noexcept = 0;
  virtual void stream_synchronize(void* stream) = 0;
  virtual uint64_t stream_recording(void* stream) = 0;
  virtual void stream_wait(void* stream, void* event) = 0;

  virtual void* event_create(bool timed) = 0;
  virtual void event_destroy(void* event) = 0;
  virtual void event_record(void* stream, void* event) = 0;
  virtual bool event_query(void* event) = 0;
  virtual void event_synchronize(void* event) = 0;
  virtual double event_elapsed(void* start, void* stop) = 0;

  virtual void run(void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
    engine_.run(stream, operation, call, description);
  }

 protected:
  // A `copy` for the cases in which a driver's own would wait.
  void copy_with_kernel(void* stream, const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) {
    const std::array<gpuprim_column, 2> columns{
        {{from.handle, from.address, 1, bytes, GPUPRIM_U8}, {to.handle, to.address, 1, bytes, GPUPRIM_U8}}};
    const gpuprim_node item{.opcode = GPUPRIM_NODE_ITEM, .type = GPUPRIM_U8};
    const gpuprim_node index{.opcode = GPUPRIM_NODE_INDEX, .type = GPUPRIM_I64};
    const uint32_t only_node = 0;
    const uint32_t out_column = 1;
    const gpuprim_map_operation map{sizeof map, {&item, &only_node, 1, 1}, {{&index, &only_node, 1, 1}, &out_column}};
    gpuprim_call call{.size = sizeof call, .prepare = 1, .column_count = 2, .columns = columns.data(), .length = bytes};
    engine_.run(nullptr, GPUPRIM_OPERATION_MAP, &call, &map);
    call.prepare = 0;
    engine_.run(stream, GPUPRIM_OPERATION_MAP, &call, &map);
  }

 private:
  Engine engine_{*this};
};

using Devices = std::vector<std::unique_ptr<Device>>;

// For clean-up, which has nobody to report to, and fails as a matter of course at exit.
template <class Body>
void quietly(const Body& body) noexcept {
  status_of(body);
}

// `Discover` gives the devices, or throws why there are none. They are never destroyed: exit handlers may still use
// them, and a driver may be gone by the time that static objects are.
template <Devices (*Discover)()>
class PluginTable {
 public:
  static gpuprim_plugin named(const char* name) {
    gpuprim_plugin table{.size = sizeof table, .name = name};
    add_devices(table);
    add_memory(table);
    add_streams(table);
    add_events(table);
    return table;
  }

  static Device& at(uint32_t ordinal) {
    if (ordinal < discovered_count()) return *(*devices)[ordinal];
    const std::lock_guard lock(added().mutex);
    return *added().devices.at(ordinal);
  }

  // For a device that comes after the start. Gives an ordinal that no other device has had.
  static uint32_t add(std::unique_ptr<Device> device) {
    const std::lock_guard lock(added().mutex);
    const uint32_t ordinal = discovered_count() + added().count++;
    added().devices.emplace(ordinal, std::move(device));
    return ordinal;
  }

  // Destroys a device that was added, which may wait for its work and so is done outside the lock.
  static void remove(uint32_t ordinal) {
    std::unique_lock lock(added().mutex);
    const auto removed = added().devices.extract(ordinal);
    lock.unlock();
  }

 private:
  using Memory = gpuprim_memory;

  struct Added {
    std::mutex mutex;
    std::map<uint32_t, std::unique_ptr<Device>> devices;
    uint32_t count = 0;
  };

  static inline const Devices* devices = nullptr;

  static uint32_t discovered_count() { return devices != nullptr ? static_cast<uint32_t>(devices->size()) : 0; }

  static Added& added() {
    static auto* const added = new Added;
    return *added;
  }

  template <class Body>
  static gpuprim_status guard(const Body& body) noexcept {
    return plugin::at_boundary(body);
  }

  static void add_devices(gpuprim_plugin& table) {
    table.start = [](uint32_t* count) {
      return guard([&] {
        devices = new Devices(Discover());
        *count = static_cast<uint32_t>(devices->size());
      });
    };
    table.device_info = [](uint32_t device, gpuprim_plugin_device_info* info) {
      return guard([&] { write_sized(info, at(device).info()); });
    };
    table.run = [](uint32_t device, void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
      return guard([&] { at(device).run(stream, operation, call, description); });
    };
  }

  static void add_memory(gpuprim_plugin& table) {
    table.allocate = [](uint32_t device, uint32_t kind, uint64_t bytes, Memory* memory) {
      return guard([&] { *memory = at(device).allocate(kind, bytes); });
    };
    table.deallocate = [](uint32_t device, uint32_t kind, const Memory* memory) {
      quietly([&] { at(device).deallocate(kind, *memory); });
    };
    table.wrap_memory = [](uint32_t device, void* native, uint64_t offset, uint64_t bytes, Memory* memory) {
      return guard([&] { *memory = at(device).wrap_memory(native, offset, bytes); });
    };
    table.upload = [](uint32_t device, void* stream, const Memory* to, const void* from, uint64_t bytes) {
      return guard([&] {
        if (bytes != 0) at(device).upload(stream, *to, from, bytes);
      });
    };
    table.download = [](uint32_t device, void* stream, void* to, const Memory* from, uint64_t bytes) {
      return guard([&] {
        if (bytes != 0) at(device).download(stream, to, *from, bytes);
      });
    };
    table.copy = [](uint32_t device, void* stream, const Memory* to, const Memory* from, uint64_t bytes) {
      return guard([&] {
        if (bytes != 0) at(device).copy(stream, *to, *from, bytes);
      });
    };
  }

  static void add_streams(gpuprim_plugin& table) {
    table.stream_create = [](uint32_t device, void** stream) {
      return guard([&] { *stream = at(device).stream_create(); });
    };
    table.stream_wrap = [](uint32_t device, void* native, void** stream) {
      return guard([&] { *stream = at(device).stream_wrap(native); });
    };
    table.stream_destroy = [](uint32_t device, void* stream) { quietly([&] { at(device).stream_destroy(stream); }); };
    table.stream_native = [](uint32_t device, void* stream) { return at(device).stream_native(stream); };
    table.stream_synchronize = [](uint32_t device, void* stream) {
      return guard([&] { at(device).stream_synchronize(stream); });
    };
    table.stream_recording = [](uint32_t device, void* stream, uint64_t* recording) {
      return guard([&] { *recording = at(device).stream_recording(stream); });
    };
    table.stream_wait = [](uint32_t device, void* stream, void* event) {
      return guard([&] { at(device).stream_wait(stream, event); });
    };
  }

  static void add_events(gpuprim_plugin& table) {
    table.event_create = [](uint32_t device, uint32_t timed, void** event) {
      return guard([&] { *event = at(device).event_create(timed != 0); });
    };
    table.event_destroy = [](uint32_t device, void* event) { quietly([&] { at(device).event_destroy(event); }); };
    table.event_record = [](uint32_t device, void* stream, void* event) {
      return guard([&] { at(device).event_record(stream, event); });
    };
    table.event_query = [](uint32_t device, void* event, uint32_t* reached) {
      return guard([&] { *reached = at(device).event_query(event) ? 1 : 0; });
    };
    table.event_synchronize = [](uint32_t device, void* event) {
      return guard([&] { at(device).event_synchronize(event); });
    };
    table.event_elapsed = [](uint32_t device, void* start, void* stop, double* seconds) {
      return guard([&] { *seconds = at(device).event_elapsed(start, stop); });
    };
  }
};

}  // namespace gpuprim::gpu
