// The memory behind arrays.
#pragma once

#include <gpuprim/plugin.h>

#include <memory>
#include <optional>

#include "api/pool.hpp"

namespace gpuprim {

// No storage is larger, so offsets within one, and sums of a few sizes, fit an int64_t.
inline constexpr uint64_t max_storage_bytes = uint64_t{1} << 61U;

enum class Residence : uint8_t {
  device,
  pinned,  // host memory that its device reaches directly
  host,
  nowhere  // a placeholder, or a call's own memory before it is allocated
};

struct Storage {
  Residence residence = Residence::nowhere;
  gpuprim_device* device = nullptr;  // of device and pinned memory
  gpuprim_type type = 0;
  gpuprim_memory memory{};
  Lease lease;  // if the memory is the pool's
};

// Side-by-side bytes of a storage.
struct Range {
  std::shared_ptr<Storage> storage;
  int64_t offset = 0;
  uint64_t bytes = 0;

  [[nodiscard]] gpuprim_memory memory() const { return advance(storage->memory, offset); }
};

// Storage that is nowhere. Its made-up address is aligned as an allocation is, and is apart from its neighbours'.
std::shared_ptr<Storage> make_placeholder(gpuprim_type type, uint64_t bytes);
std::shared_ptr<Storage> make_host_storage(gpuprim_type type, const void* data);

// Whether kernels of `device` can use the storage where it is.
bool reaches(const gpuprim_device& device, const Storage& storage);

// How many bytes `to` starts after `from`; nothing if their addresses cannot be compared.
inline std::optional<int64_t> distance(const Storage& from, const Storage& to) {
  if (&from == &to) return 0;
  if (from.memory.host != nullptr && to.memory.host != nullptr) {
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(to.memory.host) -
                                reinterpret_cast<uintptr_t>(from.memory.host));
  }
  if (from.device == nullptr || from.device != to.device) return std::nullopt;
  return static_cast<int64_t>(to.memory.address - from.memory.address);
}

// length * item_size, or GPUPRIM_ERROR_MEMORY if no storage can be so large.
uint64_t storage_bytes(uint64_t length, uint64_t item_size);

// The offset of `bytes` more in a block of `total` bytes, which grows to hold them and stays aligned.
uint64_t append_aligned(uint64_t& total, uint64_t bytes);

}  // namespace gpuprim
