// NVRTC, hipRTC and the part of comgr that the HIP plugin asks. They compile at once, to code that only the mock
// drivers load, so keep their output out of any cache that a real driver reads.
#include <cstring>
#include <string_view>

#include "tests/faults/hooks.hpp"

using namespace gpuprim::test;

namespace {

enum Result { success = 0, out_of_memory = 1, compilation_error = 6 };

constexpr std::string_view cuda_code = "any kernel";
constexpr std::string_view hip_code = "\177ELF";
constexpr std::string_view log_text = "the compiler was told to fail";

template <class Value>
Result give(Value* result, Value value) {
  *result = value;
  return success;
}

Result copy_text(std::string_view text, char* to) {
  text.copy(to, text.size());
  return success;
}

Result create(void** program) {
  if (DriverCall(Fault::compile).fails()) return out_of_memory;
  count_objects(1);
  return give<void*>(program, program);
}

Result destroy() {
  count_objects(-1);
  return success;
}

Result compile() { return DriverCall(Fault::compile).fails() ? compilation_error : success; }

}  // namespace

extern "C" {

Result nvrtcVersion(int* major, int* minor) {
  *major = 12;
  return give(minor, 0);
}
const char* nvrtcGetErrorString(Result) { return "a mock error"; }
Result nvrtcGetNumSupportedArchs(int* count) { return give(count, 1); }
Result nvrtcGetSupportedArchs(int* targets) { return give(targets, 90); }
Result nvrtcCreateProgram(void** program, const char*, const char*, int, const char**, const char**) {
  return create(program);
}
Result nvrtcDestroyProgram(void**) { return destroy(); }
Result nvrtcCompileProgram(void*, int, const char**) { return compile(); }
Result nvrtcGetProgramLogSize(void*, size_t* size) { return give(size, log_text.size()); }
Result nvrtcGetProgramLog(void*, char* log) { return copy_text(log_text, log); }
Result nvrtcGetCUBINSize(void*, size_t* size) { return give(size, cuda_code.size()); }
Result nvrtcGetCUBIN(void*, char* code) { return copy_text(cuda_code, code); }
[[gnu::alias("nvrtcGetCUBINSize")]] decltype(nvrtcGetCUBINSize) nvrtcGetPTXSize;
[[gnu::alias("nvrtcGetCUBIN")]] decltype(nvrtcGetCUBIN) nvrtcGetPTX;

[[gnu::alias("nvrtcGetErrorString")]] decltype(nvrtcGetErrorString) hiprtcGetErrorString;
[[gnu::alias("nvrtcCreateProgram")]] decltype(nvrtcCreateProgram) hiprtcCreateProgram;
[[gnu::alias("nvrtcDestroyProgram")]] decltype(nvrtcDestroyProgram) hiprtcDestroyProgram;
[[gnu::alias("nvrtcCompileProgram")]] decltype(nvrtcCompileProgram) hiprtcCompileProgram;
[[gnu::alias("nvrtcGetProgramLogSize")]] decltype(nvrtcGetProgramLogSize) hiprtcGetProgramLogSize;
[[gnu::alias("nvrtcGetProgramLog")]] decltype(nvrtcGetProgramLog) hiprtcGetProgramLog;
Result hiprtcGetCodeSize(void*, size_t* size) { return give(size, hip_code.size()); }
Result hiprtcGetCode(void*, char* code) { return copy_text(hip_code, code); }

Result amd_comgr_get_isa_count(size_t* count) { return give<size_t>(count, 1); }
Result amd_comgr_get_isa_name(size_t, const char** name) { return give(name, "gfx90a"); }
}
