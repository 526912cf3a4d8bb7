// A libcuda.so.1 whose devices load kernels but run none. It enforces the driver's rules on contexts, graph capture
// and shared memory. MOCK_CUDA_DEVICES lists their compute capabilities, and MOCK_CUDA_VERSION is the driver's version.
#include "tests/cuda/mock_driver.hpp"

#include <cuda.h>
#include <elf.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "tests/faults/hooks.hpp"

using namespace gpuprim::test;

struct CUctx_st {
  int ordinal;
  int compute_capability;
};

struct CUfunc_st {
  CUcontext context;
  int shared_bytes;
};

struct CUmod_st {
  CUcontext context;
  bool has_every_symbol;  // as the code of tests/faults/mock_compiler.cpp does
  std::map<std::string, size_t> symbol_sizes;
  std::map<std::string, CUfunc_st> functions;

  bool has(const char* name) const { return has_every_symbol || symbol_sizes.contains(name); }
};

struct CUstream_st {
  CUcontext context;
  bool capturing;
};

struct CUevent_st {};

namespace {

constexpr size_t memory_bytes = size_t{1} << 30U;

struct Allocation {
  size_t bytes;
  CUmemorytype type;
  CUcontext context;
};

struct State {
  std::vector<CUctx_st> devices;
  std::mutex mutex;
  std::map<CUdeviceptr, Allocation> allocations;
  std::atomic<bool> capturing = false;
  std::atomic<bool> capture_spoilt = false;
  std::atomic<bool> shut_down = false;
};

State& state = *new State;
thread_local CUcontext context_stack[8];
thread_local int context_depth = 0;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUcontext current() { return context_depth != 0 ? context_stack[context_depth - 1] : nullptr; }

int shared_limit(int compute_capability) {
  return 1024 * (compute_capability < 80 ? 64 : compute_capability == 90 ? 227 : 99);
}

template <class T, class Value>
CUresult give(T* result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

// A call that needs a context, and that of `stream` if there is one.
CUresult enqueue(CUstream stream, Fault fault = Fault::enqueue) {
  if (DriverCall(fault).fails()) return CUDA_ERROR_UNKNOWN;
  if (current() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return stream == nullptr || stream->context == current() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

// A call that spoils a capture unless the thread's mode is relaxed.
template <class Body>
CUresult unsafe(Fault fault, const Body& body) {
  const DriverCall call(fault);
  if (call.fails()) return fault == Fault::wait || fault == Fault::load ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY;
  if (current() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (state.capturing && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
    state.capture_spoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const std::lock_guard lock(state.mutex);
  return body();
}

CUresult await() {
  return unsafe(Fault::wait, [] { return CUDA_SUCCESS; });
}

CUresult allocate(CUdeviceptr* address, size_t bytes, CUmemorytype type) {
  return unsafe(type == CU_MEMORYTYPE_HOST ? Fault::pinned_memory : Fault::device_memory, [&] {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > memory_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 511) / 256 * 256));
    state.allocations[*address] = {bytes, type, current()};
    count_objects(1);
    return CUDA_SUCCESS;
  });
}

CUresult deallocate(CUdeviceptr address) {
  return unsafe(Fault::none, [&] {
    if (state.allocations.erase(address) == 0) std::abort();
    count_objects(-1);
    std::free(reinterpret_cast<void*>(address));
    return CUDA_SUCCESS;
  });
}

template <class Object>
CUresult create(Object** handle, const Object& object) {
  count_objects(1);
  return give(handle, new Object(object));
}

template <class Handle>
CUresult destroy(Handle handle) {
  const DriverCall call;
  count_objects(-1);
  delete handle;
  return CUDA_SUCCESS;
}

void read_cubin_symbols(const char* image, CUmod_st& module) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff);
  for (const Elf64_Shdr* section = sections; section != sections + header.e_shnum; ++section) {
    if (section->sh_type != SHT_SYMTAB) continue;
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(image + section->sh_offset);
    const char* names = image + sections[section->sh_link].sh_offset;
    for (size_t k = 0; k < section->sh_size / sizeof(Elf64_Sym); ++k) {
      module.symbol_sizes[names + symbols[k].st_name] = symbols[k].st_size;
    }
  }
}

// Finds "gpuprim_NAME(" and "gpuprim_NAME[SIZE]".
void read_ptx_symbols(const char* text, CUmod_st& module) {
  while ((text = std::strstr(text, " gpuprim_")) != nullptr) {
    const std::string name(text + 1, std::strcspn(text + 1, "([\n"));
    text += 1 + name.size();
    module.symbol_sizes[name] = *text == '[' ? std::strtoul(text + 1, nullptr, 10) : 0;
  }
}

}  // namespace

MockCounts& mock_counts() {
  static MockCounts counts;
  return counts;
}

void mock_shut_down() { state.shut_down = true; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned) {
  if (!state.devices.empty()) return CUDA_SUCCESS;
  char* list = std::getenv("MOCK_CUDA_DEVICES");
  while (list != nullptr && *list != '\0') {
    state.devices.push_back({static_cast<int>(state.devices.size()), static_cast<int>(std::strtol(list, &list, 10))});
  }
  return state.devices.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* text = std::getenv("MOCK_CUDA_VERSION");
  return give(version, text != nullptr ? std::atoi(text) : CUDA_VERSION);
}

CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuDeviceGetCount(int* count) { return give(count, static_cast<int>(state.devices.size())); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, memory_bytes); }

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, "Mock %d", state.devices.at(device).compute_capability);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const int capability = state.devices.at(device).compute_capability;
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
      {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared_limit(capability)},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 40},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX}};
  return give(value, values.at(attribute));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (DriverCall(Fault::create).fails()) return CUDA_ERROR_OUT_OF_MEMORY;
  ++mock_counts().retained_contexts;
  return give(context, &state.devices.at(device));
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return state.shut_down ? CUDA_ERROR_DEINITIALIZED : give(context, current());
}
CUresult cuCtxPushCurrent(CUcontext context) { return give(&context_stack[context_depth++], context); }
CUresult cuCtxPopCurrent(CUcontext* context) { return give(context, context_stack[--context_depth]); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) { return allocate(address, bytes, CU_MEMORYTYPE_DEVICE); }
CUresult cuMemFree(CUdeviceptr address) { return deallocate(address); }
CUresult cuMemFreeHost(void* host) { return deallocate(reinterpret_cast<CUdeviceptr>(host)); }

CUresult cuMemHostAlloc(void** host, size_t bytes, unsigned) {
  CUdeviceptr address = 0;
  const CUresult result = allocate(&address, bytes, CU_MEMORYTYPE_HOST);
  *host = reinterpret_cast<void*>(address);
  return result;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  if (DriverCall(Fault::pinned_memory).fails()) return CUDA_ERROR_OUT_OF_MEMORY;
  return give(address, reinterpret_cast<CUdeviceptr>(host));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data, CUdeviceptr pointer) {
  const std::lock_guard lock(state.mutex);
  auto found = state.allocations.upper_bound(pointer);
  if (found == state.allocations.begin()) return CUDA_SUCCESS;
  const auto& [start, allocation] = *--found;
  for (unsigned k = 0; k < count && pointer - start < allocation.bytes; ++k) {
    const auto answer = [&](CUpointer_attribute attribute, auto value) {
      if (attributes[k] == attribute) *static_cast<decltype(value)*>(data[k]) = value;
    };
    answer(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, allocation.type);
    answer(CU_POINTER_ATTRIBUTE_CONTEXT, allocation.context);
    answer(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, allocation.context->ordinal);
    answer(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer);
    answer(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, start);
    answer(CU_POINTER_ATTRIBUTE_RANGE_SIZE, allocation.bytes);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  const CUresult result = enqueue(stream);
  if (result == CUDA_SUCCESS) std::memmove(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
  return result;
}

CUresult cuMemsetD32Async(CUdeviceptr, unsigned, size_t, CUstream stream) { return enqueue(stream); }

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return unsafe(Fault::create, [&] { return create(stream, {current(), false}); });
}
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) { return give(context, stream->context); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) { return enqueue(stream); }

CUresult cuStreamSynchronize(CUstream stream) {
  if (stream == nullptr || !stream->capturing) return await();
  state.capture_spoilt = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  state.capturing = true;
  return give(&stream->capturing, true);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph*) {
  state.capturing = stream->capturing = false;
  return state.capture_spoilt.exchange(false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

// The versions of these two that all drivers have.
#undef cuEventElapsedTime
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* capture,
                                              CUgraph*, const CUgraphNode**, size_t*) {
  *capture = 0;
  return give(status,
              stream != nullptr && stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent) { return give(milliseconds, 0.0F); }

CUresult cuEventCreate(CUevent* event, unsigned) {
  return unsafe(Fault::create, [&] { return create(event, {}); });
}
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuEventRecord(CUevent, CUstream stream) { return enqueue(stream); }
CUresult cuEventQuery(CUevent) { return await(); }
CUresult cuEventSynchronize(CUevent) { return await(); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return unsafe(Fault::load, [&] {
    const auto* bytes = static_cast<const char*>(image);
    const bool is_cubin = std::memcmp(bytes, ELFMAG, SELFMAG) == 0;
    create(module, {current(), std::strcmp(bytes, "any kernel") == 0});
    (is_cubin ? read_cubin_symbols : read_ptx_symbols)(bytes, **module);
    ++(is_cubin ? mock_counts().cubin_modules : mock_counts().ptx_modules);
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return unsafe(Fault::load, [&] {
    if (!module->has(name)) return CUDA_ERROR_NOT_FOUND;
    return give(function, &module->functions.try_emplace(name, CUfunc_st{module->context, 48 * 1024}).first->second);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr*, size_t* bytes, CUmodule module, const char* name) {
  const DriverCall call(Fault::load);
  if (call.fails() || !module->has(name)) return CUDA_ERROR_NOT_FOUND;
  return give(bytes, module->has_every_symbol ? 0 : module->symbol_sizes.at(name));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int value) {
  if (DriverCall(Fault::load).fails()) return CUDA_ERROR_UNKNOWN;
  if (value > shared_limit(function->context->compute_capability)) return CUDA_ERROR_INVALID_VALUE;
  return give(&function->shared_bytes, value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) {
  return give(blocks, 1024 / threads);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  *value = 90;
  return attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void**, void**) {
  if (function->context != current()) return CUDA_ERROR_INVALID_HANDLE;
  if (config->gridDimX == 0 || static_cast<int>(config->sharedMemBytes) > function->shared_bytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  ++mock_counts().launches;
  return enqueue(config->hStream, Fault::launch);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
