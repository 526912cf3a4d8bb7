#include "plugins/cuda/memory.hpp"

#include <array>

namespace gpuprim::cuda {
namespace {

CUresult allocate_pinned(const Driver& driver, uint64_t bytes, void*& host, CUdeviceptr& address) {
  constexpr unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
  CUresult result = driver.cuMemHostAlloc(&host, bytes, flags);
  if (result != CUDA_SUCCESS) return result;
  result = driver.cuMemHostGetDevicePointer(&address, host, 0);
  if (result != CUDA_SUCCESS) driver.cuMemFreeHost(host);
  return result;
}

struct PointerFacts {
  unsigned type = 0;  // a CUmemorytype; 0 for memory that CUDA does not know
  unsigned managed = 0;
  int ordinal = 0;
  CUcontext context = nullptr;
  CUdeviceptr device_pointer = 0;
  CUdeviceptr range_start = 0;
  size_t range_bytes = 0;
  CUmemoryPool pool = nullptr;
};

PointerFacts facts_of(const Driver& driver, uint64_t pointer) {
  PointerFacts facts;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT,
                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  std::array<void*, attributes.size()> results{
      &facts.type,           &facts.managed,     &facts.ordinal,     &facts.context,
      &facts.device_pointer, &facts.range_start, &facts.range_bytes, &facts.pool};
  driver.check(driver.cuPointerGetAttributes(attributes.size(), attributes.data(), results.data(), pointer),
               "look up the pointer `data`", GPUPRIM_ERROR_ARGUMENT);
  return facts;
}

void check_range(const Driver& driver, const PointerFacts& facts, uint64_t pointer, uint64_t bytes) {
  const uint64_t offset = pointer - facts.range_start;
  // Registered host memory may have its range reported at another address.
  if (offset >= facts.range_bytes) return;
  const uint64_t room = facts.range_bytes - offset;
  if (bytes <= room) return;
  // Memory that the caller maps by hand has neither context nor pool, and may go on in the next range.
  const bool mapped = facts.context == nullptr && facts.pool == nullptr;
  if (mapped && pointer + bytes > pointer && facts_of(driver, pointer + bytes - 1).type == facts.type) return;
  gpu::refuse_short_allocation(room, bytes);
}

}  // namespace

gpuprim_memory allocate_memory(const Context& context, uint32_t kind, uint64_t bytes) {
  const Unrecorded scope(context);
  const Driver& driver = context.driver();
  const gpu::Allocation allocation(kind, bytes);
  const std::string action = allocation.action();  // nothing may throw once the memory is ours
  void* host = nullptr;
  CUdeviceptr address = 0;
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  if (allocation.is_plausible()) {
    result = allocation.pinned ? allocate_pinned(driver, allocation.bytes, host, address)
                               : driver.cuMemAlloc(&address, allocation.bytes);
  }
  driver.check(result, action.c_str());
  return {nullptr, address, host};
}

void free_memory(const Context& context, uint32_t kind, const gpuprim_memory& memory) {
  const Unrecorded scope(context);
  if (kind == GPUPRIM_MEMORY_PINNED) {
    context.driver().cuMemFreeHost(memory.host);
  } else {
    context.driver().cuMemFree(memory.address);
  }
}

gpuprim_memory check_pointer(const Context& context, int ordinal, uint64_t pointer, uint64_t bytes) {
  if (bytes == 0) return {nullptr, pointer, nullptr};
  const Unrecorded scope(context);
  const PointerFacts facts = facts_of(context.driver(), pointer);
  const bool pinned = facts.type == CU_MEMORYTYPE_HOST && facts.managed == 0;
  if (facts.type == 0 || (pinned && facts.device_pointer == 0)) gpu::refuse_host_pointer();
  if (!pinned && facts.managed == 0 && facts.ordinal != ordinal) gpu::refuse_pointer_of("cuda", facts.ordinal, ordinal);
  check_range(context.driver(), facts, pointer, bytes);
  if (pinned) return {nullptr, facts.device_pointer, reinterpret_cast<void*>(pointer)};
  return {nullptr, pointer, nullptr};
}

}  // namespace gpuprim::cuda
