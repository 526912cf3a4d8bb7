#include "api/storage.hpp"

#include "api/device.hpp"
#include "support/arithmetic.hpp"

namespace gpuprim {

std::shared_ptr<Storage> make_placeholder(gpuprim_type type, uint64_t bytes) {
  static std::atomic<uint64_t> made_up_bytes{0};
  const uint64_t first = made_up_bytes.fetch_add(round_up(bytes + 1, GPUPRIM_SCRATCH_ALIGNMENT));
  auto storage = std::make_shared<Storage>();
  storage->type = type;
  storage->memory.address = max_storage_bytes + first % max_storage_bytes;
  return storage;
}

std::shared_ptr<Storage> make_host_storage(gpuprim_type type, const void* data) {
  auto storage = std::make_shared<Storage>();
  storage->residence = Residence::host;
  storage->type = type;
  storage->memory = {nullptr, reinterpret_cast<uintptr_t>(data), const_cast<void*>(data)};
  return storage;
}

bool reaches(const gpuprim_device& device, const Storage& storage) {
  if (storage.residence == Residence::nowhere || storage.device == &device) return true;
  return storage.residence != Residence::device && device.is_host();
}

uint64_t storage_bytes(uint64_t length, uint64_t item_size) {
  if (length > max_storage_bytes / item_size) {
    fail(GPUPRIM_ERROR_MEMORY, "a length of ", length, " items of ", item_size,
         " bytes is more than any memory holds; use fewer items");
  }
  return length * item_size;
}

uint64_t append_aligned(uint64_t& total, uint64_t bytes) {
  const uint64_t offset = total;
  total = storage_bytes(total + round_up(storage_bytes(bytes, 1), GPUPRIM_SCRATCH_ALIGNMENT), 1);
  return offset;
}

}  // namespace gpuprim
