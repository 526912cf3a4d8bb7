// ROCm 5, 6 or 7, whichever is found at run time.
#include "plugins/hip/platform.hpp"

#include <link.h>

#include <array>

#include "plugins/common/shared_library.hpp"
#include "plugins/hip/tuning.hpp"

namespace gpuprim::hip::platform {
namespace {

constexpr std::array majors{7, 6, 5};

// The path of a library that the process has loaded and whose file's name starts with `stem`; "" if there is none.
std::string loaded_library(std::string_view stem) {
  struct Search {
    std::string part;
    const char* found = "";
  } search{concat('/', stem)};
  const auto visit = [](dl_phdr_info* library, size_t, void* data) {
    auto& [part, found] = *static_cast<Search*>(data);
    if (std::string_view(library->dlpi_name).find(part) == std::string_view::npos) return 0;
    found = library->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

// The places for libNAME.so, unless `variable` names one.
std::vector<std::string> candidates_for(const char* name, const char* variable, std::vector<std::string> first) {
  if (std::string chosen = gpu::environment(variable); !chosen.empty()) return {std::move(chosen)};
  std::erase(first, "");
  std::vector<std::string> prefixes{""};
  for (const std::string& root : {gpu::environment("ROCM_PATH"), std::string("/opt/rocm")}) {
    if (root.starts_with('/')) prefixes.push_back(root + "/lib/");
  }
  for (const std::string& prefix : prefixes) {
    for (const int major : majors) first.push_back(concat(prefix, "lib", name, ".so.", major));
  }
  return first;
}

// Opens the first candidate that `bind` accepts, for good: it has exit handlers, and may have threads.
template <class Bind>
void keep_first(const std::vector<std::string>& candidates, gpuprim_status failure, const Bind& bind) {
  const std::string cause = gpu::open_first("hip", candidates, [&](const std::string& candidate) {
    gpu::SharedLibrary library(candidate, failure);
    bind(library);
    library.keep_open();
    plugin::log(GPUPRIM_LOG_INFO, "hip: loaded ", candidate);
  });
  if (!cause.empty()) fail(failure, cause);
}

#define GPUPRIM_BIND(function) library.bind(functions.function, #function);

struct OpenRuntime {
  RuntimeFunctions functions;
  hipError_t (*get_properties)(void* properties, int ordinal) = nullptr;
  std::string path;

  OpenRuntime() try {
    // The application's streams and pointers belong to the runtime that it has loaded.
    const auto candidates = candidates_for("amdhip64", "GPUPRIM_HIP_RUNTIME", {loaded_library("libamdhip64")});
    keep_first(candidates, GPUPRIM_ERROR_NO_DEVICE, [&](const gpu::SharedLibrary& library) {
      GPUPRIM_HIP_FUNCTIONS(GPUPRIM_BIND)
      const char* since_rocm_6 = "hipGetDevicePropertiesR0600";
      library.bind(get_properties, library.has(since_rocm_6) ? since_rocm_6 : "hipGetDeviceProperties");
      path = library.name();
    });
  } catch (const Error& error) {
    fail(GPUPRIM_ERROR_NO_DEVICE, "the HIP runtime cannot be loaded (", error.what(),
         "); install ROCm 5, 6 or 7, with libamdhip64, to use an AMD GPU");
  }

  static const OpenRuntime& get() {
    static const auto* const runtime = new OpenRuntime;
    return *runtime;
  }
};

// Up to ROCm 6 hipRTC is part of the runtime; from 7 on it lies beside it. An offline device needs no runtime.
std::vector<std::string> compilers_of_runtime() {
  std::vector<std::string> paths;
  const auto list = [&] {
    const OpenRuntime& runtime = OpenRuntime::get();
    const std::string folder = gpu::folder_of_code(runtime.functions.hipInit);
    paths = {runtime.path, concat(folder, "/libhiprtc.so.", majors.front()), concat(folder, "/libhiprtc.so")};
  };
  status_of(list);
  return paths;
}

// hipRTC opens comgr, which it compiles with, at its first program, and crashes if it is missing.
void require_comgr(const std::string& hiprtc_folder) {
  if (!loaded_library("libamd_comgr").empty()) return;
  for (const char* name : {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"}) {
    if (gpu::SharedLibrary::seems_present(name) || gpu::SharedLibrary::seems_present(concat(hiprtc_folder, '/', name)))
      return;
  }
  fail(GPUPRIM_ERROR_COMPILE, "it needs libamd_comgr, which is missing");
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The "gfx90a" of "amdgcn-amd-amdhsa--gfx90a:xnack-", which compiles to code for any setting of such features.
std::string target_in(std::string_view text) {
  const size_t start = text.find("gfx");
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start);
  return std::string(text.substr(0, text.find_first_of(std::string_view(":\0", 2))));
}

}  // namespace

const char* const intrinsics = "plugins/hip/amd/intrinsics.cuh";
const uint32_t shared_bytes = block_shared_bytes;

RuntimeFunctions open_runtime() { return OpenRuntime::get().functions; }

CompilerFunctions open_compiler() try {
  CompilerFunctions functions;
  keep_first(candidates_for("hiprtc", "GPUPRIM_HIPRTC", compilers_of_runtime()), GPUPRIM_ERROR_COMPILE,
             [&](const gpu::SharedLibrary& library) { GPUPRIM_HIPRTC_FUNCTIONS(GPUPRIM_BIND) });
  require_comgr(gpu::folder_of_code(functions.hiprtcCreateProgram));
  return functions;
} catch (const Error& error) {
  fail(GPUPRIM_ERROR_COMPILE, "hipRTC, which compiles the kernels, cannot be loaded (", error.what(),
       "); install ROCm, or set GPUPRIM_HIPRTC to the path of libhiprtc");
}

// No attribute gives it, and hipDeviceProp_t changes between versions. In all of them it starts with the card's name,
// and has one later field of text that starts with "gfx".
std::string target_of(const RuntimeFunctions& /*runtime*/, int ordinal) {
  constexpr size_t name_bytes = 256;
  alignas(std::max_align_t) std::array<char, 16384> properties{};
  if (OpenRuntime::get().get_properties(properties.data(), ordinal) != hipSuccess) return "";
  return target_in({properties.data() + name_bytes, properties.size() - name_bytes});
}

// A name is "gfx", the generation, and two hexadecimal digits.
uint32_t lanes_of(std::string_view target) {
  if (!target.starts_with("gfx") || target.find_first_not_of("0123456789abcdef", 3) != std::string_view::npos) return 0;
  if (target.size() == 6 && target[3] == '9') return 64;
  return target.size() == 7 && is_digit(target[3]) && is_digit(target[4]) ? 32 : 0;
}

// hipRTC has no such query, and crashes on a target that it does not know. So ask comgr.
std::vector<std::string> known_targets() {
  const std::string path = loaded_library("libamd_comgr");
  if (path.empty()) fail(GPUPRIM_ERROR_COMPILE, "hipRTC has not loaded libamd_comgr; install it, from the same ROCm");
  const gpu::SharedLibrary comgr(path, GPUPRIM_ERROR_COMPILE);
  int (*get_count)(size_t* count) = nullptr;
  int (*get_name)(size_t index, const char** name) = nullptr;
  comgr.bind(get_count, "amd_comgr_get_isa_count");
  comgr.bind(get_name, "amd_comgr_get_isa_name");

  size_t count = 0;
  if (get_count(&count) != 0) fail(GPUPRIM_ERROR_COMPILE, path, " does not list its targets");
  std::vector<std::string> targets;
  for (size_t index = 0; index < count; ++index) {
    const char* name = nullptr;
    if (get_name(index, &name) == 0 && lanes_of(target_in(name)) != 0) targets.push_back(target_in(name));
  }
  return targets;
}

std::vector<std::string> compiler_options(const std::string& target) {
  return {"--offload-arch=" + target, "-ffp-contract=off", "-fhip-fp32-correctly-rounded-divide-sqrt",
          "-fno-gpu-flush-denormals-to-zero", "-fno-strict-aliasing"};
}

// ROCm 5.2 has no code for that, so it would run the kernel at once.
bool captures_launches(int runtime_version) { return runtime_version >= 60000000; }

}  // namespace gpuprim::hip::platform
