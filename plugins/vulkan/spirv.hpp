// From GLSL to SPIR-V, with the glslang and SPIRV-Tools that are linked into the plugin. Code is kept as bytes, as the
// cache keeps it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "plugins/common/embedded.hpp"

namespace gpuprim::vulkan {

// Changes whenever compile_glsl would give other code for the same source.
inline constexpr const char* spirv_options = "Vulkan 1.2, SPIR-V 1.5, unrolled";

// A compute shader, which may include `headers`. Unless it `unrolls`, loops are left to the driver. Any thread may call
// it, several at once.
std::string compile_glsl(const std::string& source, gpu::EmbeddedFiles headers, bool unrolls);

// The shared memory that a shader declares, without the padding that a driver may add.
uint64_t shared_bytes_of(std::span<const uint32_t> code);

}  // namespace gpuprim::vulkan
