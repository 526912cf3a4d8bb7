#include "plugins/cuda/nvrtc.hpp"

#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "plugins/common/rtc.hpp"
#include "plugins/common/shared_library.hpp"
#include "support/plugin_side.hpp"

namespace gpuprim::cuda {
namespace {

constexpr int oldest_major = 12;

std::vector<std::string> list_candidates(int newest_major) {
  if (std::string chosen = gpu::environment("GPUPRIM_NVRTC"); !chosen.empty()) return {std::move(chosen)};
  std::vector<std::string> prefixes{""};
  for (const std::string& root : {gpu::environment("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (root.starts_with('/')) prefixes.insert(prefixes.end(), {root + "/lib64/", root + "/lib/"});
  }
  if (const std::string_view built_with = GPUPRIM_NVRTC_FOLDER; !built_with.empty()) {
    prefixes.push_back(concat(built_with, '/'));
  }
  std::vector<std::string> candidates;
  for (const std::string& prefix : prefixes) {
    for (int major = newest_major; major >= oldest_major; --major) {
      candidates.push_back(concat(prefix, "libnvrtc.so.", major));
    }
  }
  return candidates;
}

}  // namespace

// clang-format off
#define GPUPRIM_NVRTC_FUNCTIONS(each) \
  each(nvrtcVersion) \
  each(nvrtcGetErrorString) \
  each(nvrtcGetNumSupportedArchs) \
  each(nvrtcGetSupportedArchs) \
  each(nvrtcCreateProgram) \
  each(nvrtcDestroyProgram) \
  each(nvrtcCompileProgram) \
  each(nvrtcGetProgramLogSize) \
  each(nvrtcGetProgramLog) \
  each(nvrtcGetCUBINSize) \
  each(nvrtcGetCUBIN) \
  each(nvrtcGetPTXSize) \
  each(nvrtcGetPTX)
// clang-format on

class Nvrtc::Library {
 public:
  Library(const std::string& name, int newest_major) : library_(name, GPUPRIM_ERROR_COMPILE) {
#define GPUPRIM_BIND(function) library_.bind(function, #function);
    GPUPRIM_NVRTC_FUNCTIONS(GPUPRIM_BIND)
#undef GPUPRIM_BIND
    check(nvrtcVersion(&major_, &minor_));
    if (major_ < oldest_major || major_ > newest_major) {
      fail(GPUPRIM_ERROR_COMPILE, name, " is version ", major_, '.', minor_, ", which does not suit the driver");
    }
    open_builtins();
    plugin::log(GPUPRIM_LOG_INFO, "cuda: loaded NVRTC ", major_, '.', minor_, " from ",
                gpu::folder_of_code(nvrtcVersion));
  }

  [[nodiscard]] std::string compile(const std::string& source, gpu::EmbeddedFiles headers,
                                    std::vector<std::string> options, int compute_capability) const {
    const int target = newest_target_for(compute_capability);
    const bool native = target == compute_capability;
    options.push_back(concat("--gpu-architecture=", native ? "sm_" : "compute_", target));
    // This leaves out textures and the device's runtime API, which would only be parsed.
    if (std::pair(major_, minor_) >= std::pair(12, 4)) options.emplace_back("--minimal");
    if (std::pair(major_, minor_) >= std::pair(12, 9)) {
      // NVRTC's own cache would hold a second copy of ours.
      options.emplace_back("--no-cache");
      // The threads share out a program's kernels. Their number can change the code, so it is the same everywhere.
      options.emplace_back("--split-compile=8");
    }

    Attempt last = attempt(source, headers, options);
    // Fully optimised, a kernel can need more predicates at once than there are, and ptxas 13.0 then gives up.
    if (last.log.find("Register allocation failed") != std::string::npos) {
      plugin::log(GPUPRIM_LOG_INFO, "cuda: ptxas ran out of registers, so a kernel is optimised less");
      options.emplace_back("--ptxas-options=-O1");
      last = attempt(source, headers, options);
    }
    if (last.result != NVRTC_SUCCESS) {
      plugin::log(GPUPRIM_LOG_DEBUG, "cuda: this source does not compile:\n", source);
      check(last.result, concat(" for sm_", compute_capability, ":\n", gpu::start_of_log(last.log)));
    }
    return native ? output(last.program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                  : output(last.program, nvrtcGetPTXSize, nvrtcGetPTX);
  }

 private:
  struct Destroy {
    const Library* library;
    void operator()(nvrtcProgram program) const { library->nvrtcDestroyProgram(&program); }
  };
  using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy>;

  struct Attempt {
    Program program;
    nvrtcResult result;
    std::string log;  // of a failure
  };

  [[nodiscard]] Attempt attempt(const std::string& source, gpu::EmbeddedFiles headers,
                                const std::vector<std::string>& options) const {
    const std::vector<const char*> words = gpu::rtc_options(options);
    Program program = create(source, headers);
    const nvrtcResult result = nvrtcCompileProgram(program.get(), static_cast<int>(words.size()), words.data());
    std::string log = result != NVRTC_SUCCESS ? output(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog) : "";
    return {std::move(program), result, std::move(log)};
  }

  void check(nvrtcResult result, const std::string& details = "") const {
    if (result == NVRTC_SUCCESS) return;
    fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? GPUPRIM_ERROR_MEMORY : GPUPRIM_ERROR_COMPILE, "NVRTC ", major_, '.',
         minor_, " failed with ", nvrtcGetErrorString(result), details);
  }

  // NVRTC opens this library by soname alone, which fails outside the linker's paths unless it is already loaded.
  void open_builtins() {
    const std::string path = concat(gpu::folder_of_code(nvrtcVersion), "/libnvrtc-builtins.so.", major_, '.', minor_);
    if (access(path.c_str(), R_OK) == 0) builtins_.emplace(path, GPUPRIM_ERROR_COMPILE);
  }

  [[nodiscard]] int newest_target_for(int compute_capability) const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> targets(static_cast<size_t>(count));
    check(nvrtcGetSupportedArchs(targets.data()));
    std::erase_if(targets, [&](int target) { return target > compute_capability; });
    if (targets.empty()) {
      fail(GPUPRIM_ERROR_COMPILE, "NVRTC ", major_, '.', minor_, " no longer compiles for sm_", compute_capability,
           "; set GPUPRIM_NVRTC to an older one");
    }
    return *std::max_element(targets.begin(), targets.end());
  }

  [[nodiscard]] Program create(const std::string& source, gpu::EmbeddedFiles headers) const {
    gpu::RtcHeaders files(headers);
    nvrtcProgram program = nullptr;
    check(nvrtcCreateProgram(&program, source.c_str(), "gpuprim.cu", files.count(), files.texts.data(),
                             files.names.data()));
    return {program, Destroy{this}};
  }

  template <class GetSize, class Get>
  [[nodiscard]] std::string output(const Program& program, GetSize get_size, Get get) const {
    return gpu::rtc_output(program.get(), get_size, get, [&](nvrtcResult result) { check(result); });
  }

#define GPUPRIM_DECLARE(function) decltype(&::function) function = nullptr;  // NOLINT(bugprone-macro-parentheses)
  GPUPRIM_NVRTC_FUNCTIONS(GPUPRIM_DECLARE)
#undef GPUPRIM_DECLARE

  gpu::SharedLibrary library_;
  std::optional<gpu::SharedLibrary> builtins_;
  int major_ = 0;
  int minor_ = 0;
};

Nvrtc::Nvrtc(int driver_version) : newest_major_(driver_version / 1000), candidates_(list_candidates(newest_major_)) {}

Nvrtc::~Nvrtc() = default;

std::string Nvrtc::why_missing() {
  std::string reason;
  if (std::none_of(candidates_.begin(), candidates_.end(), gpu::SharedLibrary::seems_present)) {
    status_of([&] { library(); }, [&](const char* message) { reason = message; });
  }
  return reason;
}

std::string Nvrtc::compile(const std::string& source, gpu::EmbeddedFiles headers, std::vector<std::string> options,
                           int compute_capability) {
  return library().compile(source, headers, std::move(options), compute_capability);
}

const Nvrtc::Library& Nvrtc::library() {
  const std::lock_guard lock(mutex_);
  if (library_) return *library_;
  const std::string first_cause = gpu::open_first("cuda", candidates_, [&](const std::string& candidate) {
    library_ = std::make_unique<Library>(candidate, newest_major_);
  });
  if (library_) return *library_;
  fail(GPUPRIM_ERROR_COMPILE, "NVRTC, which compiles the kernels, cannot be loaded (", first_cause,
       "); install the CUDA toolkit, or set GPUPRIM_NVRTC to the path of libnvrtc.so.", newest_major_);
}

}  // namespace gpuprim::cuda
