#include "plugins/hip/memory.hpp"

#include <bit>

namespace gpuprim::hip {
namespace {

hipError_t allocate_pinned(const Runtime& runtime, uint64_t bytes, void*& host, void*& device) {
  // Coherent, so that the host sees what kernels wrote after a wait of any kind.
  constexpr unsigned flags = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  hipError_t result = runtime.hipHostMalloc(&host, bytes, flags);
  if (result != hipSuccess) return result;
  result = runtime.hipHostGetDevicePointer(&device, host, 0);
  if (result != hipSuccess) runtime.succeeded(runtime.hipHostFree(host));
  return result;
}

// The attributes' field for the type of memory is not read: ROCm 6 renamed it, and numbered its values anew.
hipPointerAttribute_t attributes_of(const Runtime& runtime, uint64_t pointer) {
  hipPointerAttribute_t attributes{};
  // For memory that HIP does not know, ROCm 5 fails, and later versions give no device pointer.
  const hipError_t result = runtime.hipPointerGetAttributes(&attributes, pointer_to(pointer));
  if (!runtime.succeeded(result) && result == hipErrorInvalidValue) return {};
  runtime.check(result, "look up the pointer `data`", GPUPRIM_ERROR_ARGUMENT);
  return attributes;
}

// The bytes from `pointer` to the end of its allocation; UINT64_MAX if HIP cannot tell.
uint64_t room_at(const Runtime& runtime, uint64_t pointer) {
  hipDeviceptr_t start{};
  size_t bytes = 0;
  const auto inside = std::bit_cast<hipDeviceptr_t>(pointer);
  if (!runtime.succeeded(runtime.hipMemGetAddressRange(&start, &bytes, inside))) return UINT64_MAX;
  // Registered host memory may have its range reported at another address.
  const uint64_t offset = pointer - std::bit_cast<uint64_t>(start);
  return offset < bytes ? bytes - offset : UINT64_MAX;
}

void check_range(const Runtime& runtime, uint64_t pointer, uint64_t bytes) {
  const uint64_t room = room_at(runtime, pointer);
  if (bytes <= room) return;
  // Memory that the caller maps by hand may go on in the next range, and HIP cannot safely be asked if it is such.
  const auto is_known = [&](uint64_t address) { return attributes_of(runtime, address).devicePointer != nullptr; };
  if (pointer + bytes > pointer && is_known(pointer + room) && is_known(pointer + bytes - 1)) return;
  gpu::refuse_short_allocation(room, bytes);
}

}  // namespace

gpuprim_memory allocate_memory(const Context& context, uint32_t kind, uint64_t bytes) {
  const Runtime& runtime = context.runtime;
  const Unrecorded scope(context);
  const gpu::Allocation allocation(kind, bytes);
  const std::string action = allocation.action();  // nothing may throw once the memory is ours
  void* host = nullptr;
  void* device = nullptr;
  hipError_t result = hipErrorOutOfMemory;
  if (allocation.is_plausible()) {
    result = allocation.pinned ? allocate_pinned(runtime, allocation.bytes, host, device)
                               : runtime.hipMalloc(&device, allocation.bytes);
  }
  runtime.check(result, action.c_str());
  return {nullptr, address_of(device), host};
}

void free_memory(const Context& context, uint32_t kind, const gpuprim_memory& memory) {
  const Runtime& runtime = context.runtime;
  const Unrecorded scope(context);
  runtime.succeeded(kind == GPUPRIM_MEMORY_PINNED ? runtime.hipHostFree(memory.host)
                                                  : runtime.hipFree(pointer_to(memory.address)));
}

gpuprim_memory check_pointer(const Context& context, uint64_t pointer, uint64_t bytes) {
  if (bytes == 0) return {nullptr, pointer, nullptr};
  const Unrecorded scope(context);
  const hipPointerAttribute_t attributes = attributes_of(context.runtime, pointer);
  if (attributes.devicePointer == nullptr) gpu::refuse_host_pointer();
  const bool managed = attributes.isManaged != 0;
  const bool pinned = attributes.hostPointer != nullptr && !managed;
  if (!pinned && !managed && attributes.device != context.ordinal) {
    gpu::refuse_pointer_of("hip", attributes.device, context.ordinal);
  }
  check_range(context.runtime, pointer, bytes);
  if (pinned) return {nullptr, address_of(attributes.devicePointer), attributes.hostPointer};
  return {nullptr, pointer, nullptr};
}

}  // namespace gpuprim::hip
