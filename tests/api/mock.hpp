// The backend "mock": GPUs whose work stays queued until something waits for it, and is then done by the CPU plugin.
// An operation on memory that is not a live allocation of its device fails the test. For one call at a time.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace gpuprim::test::mock {

enum Ordinal : uint32_t {
  first,  // the default device
  second,
  plain_only,  // has no sort, and only its map reads views
  no_map,      // the same, with no map
  device_count
};

// Also unsets GPUPRIM_BACKEND. The two functions after it call it, if nothing has.
void register_plugin();
gpuprim_device* device(Ordinal ordinal = first);
gpuprim_device* cpu();

// What the library has asked of the plugin, and how the plugin is to fail.
struct Ledger {
  uint64_t preparations = 0;
  std::vector<uint32_t> operations;  // the codes of those that were enqueued
  std::vector<uint64_t> scratches;   // the address of each one's scratch
  uint64_t uploaded_bytes = 0;
  uint64_t downloaded_bytes = 0;
  uint64_t allocations = 0;
  uint64_t waits = 0;

  uint64_t memory_limit = UINT64_MAX;  // on allocated_bytes()
  uint64_t largest_allocation = UINT64_MAX;
  uint64_t pinned_allocations_left = UINT64_MAX;
  uint64_t copies_left = UINT64_MAX;
  uint64_t event_records_left = UINT64_MAX;
  uint64_t event_waits_left = UINT64_MAX;
  gpuprim_status preparation_status = GPUPRIM_OK;
  gpuprim_status enqueue_status = GPUPRIM_OK;

  // While these run, other threads may call the plugin.
  std::function<void()> before_upload = [] {};
  std::function<void()> before_enqueue = [] {};
};
Ledger& ledger();

// Of device memory, on all the devices.
uint64_t allocated_bytes();

// Does all queued work, behind the library's back.
void finish();

// Work that is recorded, in the manner of a graph.
using Recording = std::vector<std::function<void()>>;
void begin_recording(gpuprim_stream* stream);
Recording end_recording(gpuprim_stream* stream);
void replay(const Recording& recording);

}  // namespace gpuprim::test::mock
