#include "api/host_table.hpp"

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "api/huge_pages.hpp"
#include "api/pool.hpp"
#include "loader/host.hpp"

namespace gpuprim {
namespace {

using Clock = std::chrono::steady_clock;

gpuprim_memory host_memory(void* data) { return {nullptr, reinterpret_cast<uintptr_t>(data), data}; }

gpuprim_status out_of_memory() {
  loader::plugin_host().set_error("the host's allocator refused");
  return GPUPRIM_ERROR_MEMORY;
}

gpuprim_status copy_bytes(void* to, const void* from, uint64_t bytes) {
  std::memcpy(to, from, bytes);
  return GPUPRIM_OK;
}

template <class Result, class Value>
gpuprim_status answer(Result* result, Value value) {
  *result = value;
  return GPUPRIM_OK;
}

template <class Entry>
void supply(Entry& entry, std::type_identity_t<Entry> ours) {
  if (entry == nullptr) entry = ours;
}

void complete_memory(gpuprim_plugin& table) {
  supply(table.allocate, [](uint32_t, uint32_t, uint64_t bytes, gpuprim_memory* memory) {
    void* data = std::aligned_alloc(GPUPRIM_SCRATCH_ALIGNMENT, bytes);
    if (data == nullptr) return out_of_memory();
    prefer_huge_pages(data, bytes);
    return answer(memory, host_memory(data));
  });
  supply(table.deallocate, [](uint32_t, uint32_t, const gpuprim_memory* memory) { std::free(memory->host); });
  supply(table.wrap_memory, [](uint32_t, void* native, uint64_t offset, uint64_t, gpuprim_memory* memory) {
    return answer(memory, advance(host_memory(native), static_cast<int64_t>(offset)));
  });
  supply(table.upload, [](uint32_t, void*, const gpuprim_memory* to, const void* from, uint64_t bytes) {
    return copy_bytes(to->host, from, bytes);
  });
  supply(table.download, [](uint32_t, void*, void* to, const gpuprim_memory* from, uint64_t bytes) {
    return copy_bytes(to, from->host, bytes);
  });
  supply(table.copy, [](uint32_t, void*, const gpuprim_memory* to, const gpuprim_memory* from, uint64_t bytes) {
    return copy_bytes(to->host, from->host, bytes);
  });
}

void complete_streams(gpuprim_plugin& table) {
  supply(table.stream_create, [](uint32_t, void** stream) { return answer(stream, nullptr); });
  supply(table.stream_wrap, [](uint32_t, void* native, void** stream) -> gpuprim_status {
    if (native == nullptr) return answer(stream, nullptr);
    loader::plugin_host().set_error("`native` is not null, but this backend has no streams of its own; pass null");
    return GPUPRIM_ERROR_ARGUMENT;
  });
  supply(table.stream_destroy, [](uint32_t, void*) {});
  supply(table.stream_native, [](uint32_t, void*) -> void* { return nullptr; });
  supply(table.stream_synchronize, [](uint32_t, void*) -> gpuprim_status { return GPUPRIM_OK; });
  supply(table.stream_recording, [](uint32_t, void*, uint64_t* recording) { return answer(recording, 0U); });
  supply(table.stream_wait, [](uint32_t, void*, void*) -> gpuprim_status { return GPUPRIM_OK; });
}

// Work is done when a call returns, so an event is just the time at which it was recorded.
Clock::time_point& time_of(void* event) { return *static_cast<Clock::time_point*>(event); }

void complete_events(gpuprim_plugin& table) {
  supply(table.event_create, [](uint32_t, uint32_t, void** event) {
    *event = new (std::nothrow) Clock::time_point;
    return *event != nullptr ? gpuprim_status{GPUPRIM_OK} : out_of_memory();
  });
  supply(table.event_destroy, [](uint32_t, void* event) { delete &time_of(event); });
  supply(table.event_record, [](uint32_t, void*, void* event) { return answer(&time_of(event), Clock::now()); });
  supply(table.event_query, [](uint32_t, void*, uint32_t* reached) { return answer(reached, 1U); });
  supply(table.event_synchronize, [](uint32_t, void*) -> gpuprim_status { return GPUPRIM_OK; });
  supply(table.event_elapsed, [](uint32_t, void* start, void* stop, double* seconds) {
    return answer(seconds, std::chrono::duration<double>(time_of(stop) - time_of(start)).count());
  });
}

}  // namespace

void complete_host_table(gpuprim_plugin& table) {
  complete_memory(table);
  complete_streams(table);
  complete_events(table);
}

}  // namespace gpuprim
