#include "plugins/cuda/module.hpp"

#include "plugins/cuda/tuning.hpp"

namespace gpuprim::gpu {
EmbeddedFiles cuda_files();
}

namespace gpuprim::cuda {
namespace {

class Kernel final : public gpu::Kernel {
 public:
  struct Shape {
    uint32_t threads;
    uint32_t shared_bytes;
    uint32_t resident_blocks;
    bool starts_early;  // while the kernel before it ends; it then waits for that one itself
  };

  Kernel(const Context& context, CUfunction function, Shape shape)
      : context_(context), function_(function), shape_(shape) {}

  [[nodiscard]] uint32_t resident_blocks() const override { return shape_.resident_blocks; }

  void launch(void* stream, uint32_t blocks, std::span<const uint64_t> arguments) const override {
    const Driver& driver = context_.driver();
    void* parameter = const_cast<uint64_t*>(arguments.data());
    CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{.gridDimX = blocks,
                                .gridDimY = 1,
                                .gridDimZ = 1,
                                .blockDimX = shape_.threads,
                                .blockDimY = 1,
                                .blockDimZ = 1,
                                .sharedMemBytes = shape_.shared_bytes,
                                .hStream = Stream::of(stream),
                                .attrs = &early,
                                .numAttrs = shape_.starts_early ? 1U : 0U};
    driver.check(driver.cuLaunchKernelEx(&config, function_, &parameter, nullptr), "launch a kernel");
  }

 private:
  const Context& context_;
  CUfunction function_;
  Shape shape_;
};

class Module final : public gpu::Module {
 public:
  Module(const Context& context, const gpu::Capabilities& capabilities, const std::string& code)
      : context_(context), driver_(context.driver()), capabilities_(capabilities) {
    const Unrecorded scope(context_);
    const CUresult result = driver_.cuModuleLoadData(&module_, code.c_str());
    // An earlier fault of the device shows here too, and compiling again would not cure it.
    const bool device_fault = result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED;
    driver_.check(result, "load a kernel", device_fault ? GPUPRIM_ERROR_DEVICE : GPUPRIM_ERROR_COMPILE);
  }

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  ~Module() override {
    gpu::quietly([&] {
      const Unrecorded scope(context_);
      driver_.cuModuleUnload(module_);
    });
  }

  std::unique_ptr<gpu::Kernel> kernel(std::string_view name, uint32_t threads) override {
    const Unrecorded scope(context_);
    const std::string symbol = concat("gpuprim_", name);
    // This also loads the kernel where loading is lazy, which its first launch would otherwise wait for.
    CUfunction function = nullptr;
    check(driver_.cuModuleGetFunction(&function, module_, symbol.c_str()), symbol);
    const uint32_t shared = shared_bytes(symbol);
    check(
        driver_.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(shared)),
        symbol);
    int blocks = 0;
    check(driver_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, static_cast<int>(threads), shared),
          symbol);
    if (blocks == 0) fail(GPUPRIM_ERROR_COMPILE, "no block of ", threads, " threads of ", symbol, " fits the device");
    const uint32_t resident = static_cast<uint32_t>(blocks) * capabilities_.multiprocessors;
    int compiled_for = 0;
    check(driver_.cuFuncGetAttribute(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, function), symbol);
    // Drivers before 12.3 cannot capture such a launch in a graph.
    const bool starts_early = compiled_for >= 90 && driver_.version() >= 12030;
    return std::make_unique<Kernel>(context_, function, Kernel::Shape{threads, shared, resident, starts_early});
  }

 private:
  void check(CUresult result, const std::string& symbol) const {
    driver_.check(result, concat("load the kernel ", symbol).c_str(), GPUPRIM_ERROR_COMPILE);
  }

  [[nodiscard]] uint32_t shared_bytes(const std::string& symbol) const {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    check(driver_.cuModuleGetGlobal(&address, &bytes, module_, concat(symbol, "_shared").c_str()), symbol);
    if (bytes > capabilities_.shared_bytes) {
      fail(GPUPRIM_ERROR_COMPILE, "the kernel ", symbol, " needs ", bytes,
           " bytes of shared memory, but the device has ", capabilities_.shared_bytes, "; use narrower items");
    }
    return static_cast<uint32_t>(bytes);
  }

  const Context& context_;
  const Driver& driver_;
  const gpu::Capabilities& capabilities_;
  CUmodule module_ = nullptr;
};

}  // namespace

gpu::Target make_target(int compute_capability, const gpu::Capabilities& capabilities, std::shared_ptr<Nvrtc> nvrtc,
                        bool line_info) {
  std::vector<std::string> options{"-std=c++17",      "-default-device",  "--fmad=false",
                                   "--prec-div=true", "--prec-sqrt=true", "--ftz=false"};
  if (line_info) options.emplace_back("-lineinfo");

  gpu::Target target{.backend = "cuda",
                     .name = concat("sm_", compute_capability),
                     .capabilities = capabilities,
                     .tuning = tuning_for(compute_capability),
                     .intrinsics = "plugins/cuda/intrinsics.cuh"};
  target.compile_with(gpu::cuda_files(), options, [=, nvrtc = std::move(nvrtc)](const auto&... input) {
    return nvrtc->compile(input..., compute_capability);
  });
  return target;
}

std::unique_ptr<gpu::Module> load_module(const Context& context, const gpu::Target& target,
                                         const gpu::Specialisation& specialisation) {
  return target.load(specialisation, [&](const std::string& code) {
    return std::make_unique<Module>(context, target.capabilities, code);
  });
}

}  // namespace gpuprim::cuda
