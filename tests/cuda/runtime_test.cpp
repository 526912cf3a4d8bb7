// gpuprim beside an application that uses CUDA itself. Needs a GPU.
#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "tests/cuda/gpu.hpp"
#include "tests/cuda/warp_checks.hpp"
#include "tests/fiber/temporary_folder.hpp"

namespace gpuprim::test {
namespace {

constexpr std::chrono::milliseconds a_while{300};

// For what the runtime API cannot do or see.
template <class Function>
Function* driver_function(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol));
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
  return context;
}

// Makes a context that is not the primary one current.
void enter_new_context() {
  CUcontext context = nullptr;
  require_cuda(static_cast<cudaError_t>(
      driver_function<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&context, 0, 0)));
}

Keys read(gpuprim_stream* stream, const gpuprim_array* array) {
  Keys keys(info_of(array).length);
  require_ok(gpuprim_copy(stream, array, wrap_host(keys.data(), GPUPRIM_U32, keys.size()).get(), nullptr));
  return keys;
}

Array written(gpuprim_stream* stream, Array array, Keys keys) {
  require_ok(gpuprim_copy(stream, wrap_host(keys.data(), GPUPRIM_U32, keys.size()).get(), array.get(), nullptr));
  return array;
}

Array allocate_keys(size_t count = key_count) { return allocate(cuda_device(), GPUPRIM_U32, count); }

Array allocate_pinned_keys() {
  return create<Array>(gpuprim_array_allocate_pinned, cuda_device(), gpuprim_type{GPUPRIM_U32}, key_count);
}

cudaStream_t native_of(gpuprim_stream* stream) {
  void* native = nullptr;
  require_ok(gpuprim_stream_native(stream, &native));
  return static_cast<cudaStream_t>(native);
}

// Through gpuprim alone, so that the runtime makes no context current.
bool can_sort_and_scan(uint64_t seed) {
  const Keys keys = random_keys(seed, 100003);
  const auto stream = seed % 2 == 0 ? Stream() : create<Stream>(gpuprim_stream_create, cuda_device());
  const Array array = written(stream.get(), allocate_keys(keys.size()), keys);
  require_ok(gpuprim_sort(stream.get(), array.get(), array.get(), nullptr));
  require_ok(gpuprim_scan(stream.get(), array.get(), array.get(), nullptr));
  return read(stream.get(), array.get()) == running_sums(sorted(keys));
}

TEST_CASE("the device headers' shuffles, reductions and scans equal a serial reference") {
  on_gpu([] { require_warp_cases(32); });
}

TEST_CASE("an error of the application's is neither ours nor lost") {
  on_gpu([] {
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, size_t{1} << 50U) == cudaErrorMemoryAllocation);
    REQUIRE(can_sort_and_scan(0));
    REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
  });
}

TEST_CASE("16 threads make their first call together, and each keeps its context") {
  on_gpu([] {
    std::atomic<int> ready = 0;
    std::atomic<int> right = 0;
    std::array<std::thread, 16> threads;
    for (size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::thread([&, k] {
        if (k < 2) enter_new_context();
        if (k >= 10) require_cuda(cudaSetDevice(0));
        CUcontext own = current_context();
        for (++ready; ready < 16;) std::this_thread::yield();
        if (can_sort_and_scan(k) && current_context() == own) ++right;
      });
    }
    for (std::thread& thread : threads) thread.join();
    REQUIRE(right == 16);
  });
}

TEST_CASE("after a fork the GPU is refused by name, and the parent goes on") {
  on_gpu([] {
    REQUIRE(can_sort_and_scan(0));
    Array keys = allocate_keys();
    in_new_process([&] {
      require_refusal(gpuprim_scan(nullptr, keys.get(), keys.get(), nullptr), GPUPRIM_ERROR_NO_DEVICE, "fork");
      keys.reset();
      _exit(EXIT_SUCCESS);  // the runtime's exit handlers are the parent's
    });
    REQUIRE(can_sort_and_scan(1));
  });
}

TEST_CASE("handles may be live at exit, or released by an exit handler that runs after the driver's") {
  static gpuprim_array* array = nullptr;
  static gpuprim_stream* stream = nullptr;
  on_gpu([] {});
  const TemporaryFolder folder;
  in_new_process([&] {
    REQUIRE(std::freopen(folder.path("stderr").c_str(), "w", stderr) != nullptr);
    std::atexit([] {
      gpuprim_array_release(array);
      gpuprim_stream_release(stream);
    });
    array = allocate_keys().release();
    stream = create<Stream>(gpuprim_stream_create, cuda_device()).release();
    require_ok(gpuprim_sort(stream, array, allocate_keys().release(), nullptr));
  });
  CHECK(folder.read("stderr").empty());
}

TEST_CASE("work is ordered with the application's on a wrapped stream, on stream 0 and on the default stream") {
  on_gpu([] {
    NativeStream own;
    const auto zero = create<Stream>(gpuprim_stream_wrap, cuda_device(), nullptr);
    REQUIRE(native_of(own.get()) == own.native());
    Buffer source(random_keys(1));
    Buffer keys;
    Buffer result;
    for (gpuprim_stream* stream : {own.get(), zero.get(), static_cast<gpuprim_stream*>(nullptr)}) {
      cudaStream_t native = stream == own.get() ? own.native() : nullptr;
      require_ok(gpuprim_scan(stream, keys.array(), keys.array(), nullptr));
      const Gate gate(native, a_while);
      require_cuda(cudaMemcpyAsync(keys.data(), source.data(), keys.bytes(), cudaMemcpyDeviceToDevice, native));
      require_ok(gpuprim_scan(stream, keys.array(), keys.array(), nullptr));
      require_cuda(cudaMemcpyAsync(result.data(), keys.data(), keys.bytes(), cudaMemcpyDeviceToDevice, native));
      REQUIRE(result.read() == running_sums(random_keys(1)));
    }
  });
}

TEST_CASE("a created stream does not wait for the legacy stream") {
  on_gpu([] {
    const auto stream = create<Stream>(gpuprim_stream_create, cuda_device());
    unsigned flags = 0;
    require_cuda(cudaStreamGetFlags(native_of(stream.get()), &flags));
    REQUIRE(flags == cudaStreamNonBlocking);
  });
}

TEST_CASE("device, managed, pool and pinned pointers can be wrapped, in whole or in part") {
  on_gpu([] {
    constexpr size_t bytes = key_count * sizeof(uint32_t);
    std::array<void*, 4> pointers{};
    require_cuda(cudaMalloc(pointers.data(), bytes));
    require_cuda(cudaMallocManaged(&pointers[1], bytes));
    require_cuda(cudaMallocAsync(&pointers[2], bytes, nullptr));
    require_cuda(cudaMallocHost(&pointers[3], bytes));
    for (size_t kind = 0; kind < pointers.size(); ++kind) {
      CAPTURE(kind);
      require_ok(try_wrap(cuda_device(), pointers[kind], key_count));
      const Keys keys = random_keys(kind, key_count - 3);
      const Array array = written(nullptr, wrap_device(static_cast<uint32_t*>(pointers[kind]) + 3, keys.size()), keys);
      require_ok(gpuprim_scan(nullptr, array.get(), array.get(), nullptr));
      REQUIRE(read(nullptr, array.get()) == running_sums(keys));
    }
  });
}

TEST_CASE("a host pointer, a freed pointer, too long a range and a stream of another context are refused") {
  on_gpu([] {
    Keys on_host(100);
    const Buffer keys;
    uint32_t* freed = Buffer().data();
    require_refusal(try_wrap(cuda_device(), freed, 100), GPUPRIM_ERROR_ARGUMENT, "not a device pointer");
    require_refusal(try_wrap(cuda_device(), on_host.data(), 100), GPUPRIM_ERROR_ARGUMENT, "not a device pointer");
    require_refusal(try_wrap(cuda_device(), keys.data(), 2 * key_count), GPUPRIM_ERROR_ARGUMENT, "its allocation has");
    enter_new_context();
    const NativeStream foreign;
    gpuprim_stream* stream = nullptr;
    require_refusal(gpuprim_stream_wrap(cuda_device(), foreign.native(), &stream), GPUPRIM_ERROR_ARGUMENT, "context");
    REQUIRE(can_sort_and_scan(0));
  });
}

TEST_CASE("a call on a host array has read or written it on return, even if the application has pinned it") {
  on_gpu([] {
    NativeStream stream;
    Buffer keys;
    void* pinned = nullptr;
    require_cuda(cudaMallocHost(&pinned, keys.bytes()));
    auto* items = static_cast<uint32_t*>(pinned);
    const Array host = wrap_host(items, GPUPRIM_U32, key_count);
    const Keys expected = random_keys(1);
    std::copy(expected.begin(), expected.end(), items);
    {
      const Gate gate(stream.native(), a_while);
      require_ok(gpuprim_copy(stream.get(), host.get(), keys.array(), nullptr));
      std::fill_n(items, key_count, 0);
    }
    const Gate gate(stream.native(), a_while);
    require_ok(gpuprim_copy(stream.get(), keys.array(), host.get(), nullptr));
    REQUIRE(std::equal(expected.begin(), expected.end(), items));
  });
}

TEST_CASE("calls on device and pinned arrays do not wait, nor do releases, and what is in use survives them") {
  on_gpu([] {
    NativeStream other;
    auto stream = create<Stream>(gpuprim_stream_create, cuda_device());
    const auto event = create<Event>(gpuprim_event_create, cuda_device());
    Array keys = allocate_keys();
    Array staged = allocate_pinned_keys();
    const Array pinned = allocate_pinned_keys();
    Buffer sum(1);
    const auto calls = [&] {
      require_ok(gpuprim_sort(stream.get(), keys.get(), keys.get(), nullptr));
      require_ok(gpuprim_reduce(stream.get(), keys.get(), sum.array(), nullptr));
      require_ok(gpuprim_scan(stream.get(), keys.get(), keys.get(), nullptr));
      require_ok(gpuprim_copy(stream.get(), keys.get(), staged.get(), nullptr));
      require_ok(gpuprim_copy(stream.get(), staged.get(), pinned.get(), nullptr));
      require_ok(gpuprim_event_record(stream.get(), event.get()));
      require_ok(gpuprim_stream_wait(other.get(), event.get()));
    };
    calls();
    keys = written(stream.get(), std::move(keys), random_keys(1));
    {
      const Gate gate(native_of(stream.get()));
      calls();
      REQUIRE(gate.is_holding());
      uint32_t reached = 1;
      require_ok(gpuprim_event_query(event.get(), &reached));
      REQUIRE(reached == 0);
      keys.reset();
      staged.reset();
      stream.reset();
      REQUIRE(gate.is_holding());
      // Would clear the keys, if the pool gave their memory out again.
      const Array next = allocate_keys();
      require_cuda(cudaMemsetAsync(info_of(next.get()).data, 0, key_count * sizeof(uint32_t), nullptr));
      require_cuda(cudaStreamSynchronize(nullptr));
    }
    REQUIRE(sum.read() == total(random_keys(1)));
    REQUIRE(read(other.get(), pinned.get()) == running_sums(sorted(random_keys(1))));
  });
}

TEST_CASE("running out of memory is reported, writes nothing, and does not last") {
  on_gpu([] {
    constexpr size_t count = size_t{1} << 26U;
    Buffer keys(random_keys(1, count));
    const auto dry = create<Stream>(gpuprim_stream_create_dry, cuda_device());
    require_ok(gpuprim_sort(dry.get(), keys.array(), keys.array(), nullptr));
    gpuprim_array* array = nullptr;
    REQUIRE(gpuprim_array_allocate(cuda_device(), GPUPRIM_U8, uint64_t{1} << 42U, &array) == GPUPRIM_ERROR_MEMORY);

    std::vector<void*> ballast;
    for (const size_t bytes : {size_t{1} << 32U, keys.bytes() / 2}) {
      for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;) ballast.push_back(memory);
    }
    REQUIRE(gpuprim_sort(nullptr, keys.array(), keys.array(), nullptr) == GPUPRIM_ERROR_MEMORY);
    for (void* memory : ballast) require_cuda(cudaFree(memory));
    REQUIRE(keys.read() == random_keys(1, count));

    require_ok(gpuprim_sort(nullptr, keys.array(), keys.array(), nullptr));
    const Keys result = keys.read();
    REQUIRE(std::is_sorted(result.begin(), result.end()));
    REQUIRE(total(result) == total(random_keys(1, count)));
  });
}

}  // namespace
}  // namespace gpuprim::test
