#include "tests/hip/mock_runtime.hpp"

#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "tests/faults/hooks.hpp"

using namespace gpuprim::test;

MockRuntime mock_runtime;

struct ihipStream_t {
  int device;
  bool destroyed = false;
};

struct ihipEvent_t {
  bool timed;
  hipStream_t stream = nullptr;
};

namespace {

MockRuntime& mock = mock_runtime;

struct Block {
  size_t bytes;
  int device;
  bool pinned;
};
auto& blocks = *new std::map<char*, Block>;
auto& streams = *new std::deque<ihipStream_t>;
hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;

hipError_t failure(hipError_t error) {
  mock.last_error = error;
  return error;
}

template <class Result, class Value>
hipError_t give(Result* result, Value value) {
  *result = static_cast<Result>(value);
  return hipSuccess;
}

// Runs `body`, unless the test program has this call fail.
template <class Body>
hipError_t unless(Fault fault, const Body& body) {
  const DriverCall call(fault);
  if (!call.fails()) return body();
  const bool allocates = fault == Fault::device_memory || fault == Fault::pinned_memory || fault == Fault::create;
  return failure(allocates ? hipErrorOutOfMemory : hipErrorUnknown);
}

// For the calls that a capture forbids.
hipError_t unrecorded() {
  const bool forbidden = mock.capturing && capture_mode != hipStreamCaptureModeRelaxed;
  return forbidden ? failure(hipErrorStreamCaptureUnsupported) : hipSuccess;
}

hipError_t allocate(void** pointer, size_t bytes, bool pinned) {
  if (bytes > size_t{1} << 30U) return failure(hipErrorOutOfMemory);
  return unless(pinned ? Fault::pinned_memory : Fault::device_memory, [&] {
    *pointer = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
    blocks[static_cast<char*>(*pointer)] = {bytes, mock.current_device, pinned};
    count_objects(1);
    return unrecorded();
  });
}

const std::pair<char* const, Block>* block_of(const void* pointer) {
  for (const auto& entry : blocks) {
    if (pointer >= entry.first && pointer < entry.first + entry.second.bytes) return &entry;
  }
  return nullptr;
}

hipError_t poll() { return mock.polls_until_done-- > 0 ? hipErrorNotReady : hipSuccess; }

// From ROCm 6 on, a query or a wait looks at the event's stream as it is now.
hipError_t look_at_stream_of(hipEvent_t event) {
  if (mock.major == 5 || event->stream == nullptr) return hipSuccess;
  if (event->stream->destroyed) std::abort();
  return mock.capturing ? failure(hipErrorCapturedEvent) : hipSuccess;
}

hipError_t write_properties(void* properties, int ordinal) {
  const size_t target_offset = mock.major == 5 ? 396 : 1160;
  std::strcpy(static_cast<char*>(properties), "A name with gfx000 in it");
  std::strcpy(static_cast<char*>(properties) + target_offset, mock.targets.at(ordinal).c_str());
  return hipSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return give(version, mock.major * 10000000 + 200000); }
hipError_t hipGetLastError() { return static_cast<hipError_t>(std::exchange(mock.last_error, 0)); }
const char* hipGetErrorName(hipError_t) { return "hipErrorMock"; }
const char* hipGetErrorString(hipError_t) { return "a mock error"; }

hipError_t hipGetDeviceCount(int* count) { return give(count, mock.targets.size()); }
hipError_t hipGetDevice(int* device) { return give(device, mock.current_device); }
hipError_t hipSetDevice(int device) { return give(&mock.current_device, device); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return give(device, ordinal); }
hipError_t hipDeviceGetName(char* name, int, hipDevice_t) { return give(name, '\0'); }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return give(bytes, size_t{1} << 34U); }
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int ordinal) {
  return write_properties(properties, ordinal);
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int ordinal) {
  switch (attribute) {
    case hipDeviceAttributeWarpSize:
      return give(value, mock.targets.at(ordinal).starts_with("gfx1") ? 32 : 64);
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      return give(value, 64 * 1024);
    case hipDeviceAttributeMultiprocessorCount:
      return give(value, 104);
    case hipDeviceAttributeIntegrated:
      return give(value, 0);
    default:
      return failure(hipErrorInvalidValue);
  }
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return give(mode, std::exchange(capture_mode, *mode));
}

hipError_t hipMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, false); }
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned) { return allocate(pointer, bytes, true); }
hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned) {
  return unless(Fault::pinned_memory, [&] { return give(device, host); });
}
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }
hipError_t hipFree(void* pointer) {
  const DriverCall call;
  count_objects(-1);
  blocks.erase(static_cast<char*>(pointer));
  std::free(pointer);
  return unrecorded();
}

hipError_t hipMemMap(void* pointer, size_t bytes, size_t, hipMemGenericAllocationHandle_t, unsigned long long) {
  blocks[static_cast<char*>(pointer)] = {bytes, mock.current_device, false};
  return hipSuccess;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  *attributes = {};
  const auto* block = block_of(pointer);
  if (block == nullptr) return mock.major == 5 ? failure(hipErrorInvalidValue) : hipSuccess;
  attributes->device = block->second.device;
  attributes->devicePointer = const_cast<void*>(pointer);
  if (block->second.pinned) attributes->hostPointer = attributes->devicePointer;
  return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t pointer) {
  const auto* block = block_of(pointer);
  if (block == nullptr) return failure(hipErrorNotFound);
  *start = block->first;
  return give(bytes, block->second.bytes);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) {
  return unless(Fault::enqueue, [&] {
    std::memmove(to, from, bytes);
    return hipSuccess;
  });
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t) {
  return unless(Fault::enqueue, [&] {
    std::memset(to, value, bytes);
    return hipSuccess;
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  return unless(Fault::create, [&] {
    count_objects(1);
    return give(stream, &streams.emplace_back(ihipStream_t{mock.current_device}));
  });
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  count_objects(-1);
  return give(&stream->destroyed, true);
}
int hipGetStreamDeviceId(hipStream_t stream) { return stream->device; }
hipError_t hipStreamSynchronize(hipStream_t) { return unless(Fault::wait, unrecorded); }
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) { return hipSuccess; }

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) {
  if (stream == nullptr && mock.major == 5) return failure(hipErrorUnknown);
  *id = 0;
  return give(status, stream != nullptr && mock.capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return unless(Fault::create, [&] {
    count_objects(1);
    return give(event, new ihipEvent_t{(flags & hipEventDisableTiming) == 0});
  });
}
hipError_t hipEventDestroy(hipEvent_t event) {
  const DriverCall call;
  count_objects(-1);
  delete event;
  return hipSuccess;
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return unless(Fault::enqueue, [&] { return give(&event->stream, stream); });
}
hipError_t hipEventQuery(hipEvent_t event) {
  const hipError_t result = look_at_stream_of(event);
  return result == hipSuccess ? poll() : result;
}
hipError_t hipEventSynchronize(hipEvent_t event) {
  mock.polls_until_done = 0;
  return look_at_stream_of(event);
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  if (!start->timed || !stop->timed) return failure(hipErrorInvalidHandle);
  *milliseconds = start == stop ? 0 : 1;
  return unless(Fault::wait, poll);
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (std::memcmp(image, "\177ELF", 4) != 0) return failure(hipErrorInvalidImage);
  return unless(Fault::load, [&] {
    ++mock.modules;
    count_objects(1);
    *module = static_cast<hipModule_t>(const_cast<void*>(image));
    return unrecorded();
  });
}
hipError_t hipModuleUnload(hipModule_t) {
  count_objects(-1);
  return hipSuccess;
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char*) {
  return unless(Fault::load, [&] { return give(function, static_cast<void*>(module)); });
}
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* count, hipFunction_t, int, size_t) {
  return give(count, 2);
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned grid, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                                 unsigned, hipStream_t, void** parameters, void** extra) {
  const bool well_formed = parameters == nullptr && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
                           extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END;
  if (!well_formed) return failure(hipErrorInvalidValue);
  if (DriverCall(Fault::launch).fails()) return failure(hipErrorUnknown);
  ++mock.launches;
  mock.launch_device = mock.current_device;
  mock.most_threads = std::max(mock.most_threads, uint64_t{grid} * threads);
  return hipSuccess;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
