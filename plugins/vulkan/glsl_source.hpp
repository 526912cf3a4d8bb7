// The GLSL that the backend compiles: a generated prelude in front of a file of plugins/vulkan/shaders/.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugins/common/specialisation.hpp"

namespace gpuprim::vulkan {

// What a shader may assume about its device.
struct ShaderTarget {
  uint32_t lanes = 32;
  uint32_t push_constant_bytes = 128;
  uint32_t shared_bytes = 16384;
  bool float64 = false;
  bool int64_atomics = false;
  bool float32_atomic_add = false;
  bool preserves_denormals32 = false;
  // For tests: tiles keep their posts to themselves, so that every fallback is taken.
  bool withholds_posts = false;
  bool preserves_specials32 = false;  // signed zeros, infinities and NaNs
  bool software = false;
};

struct Shader {
  std::string source;
  // Which of a launch's words it takes, in order. Leaving out those that it never reads lets most calls push theirs.
  std::vector<uint32_t> words;
  // Whether the push constants are those words. If not, they are one word: the address of a copy of them.
  bool arguments_pushed;
  bool unrolls;  // as compile_glsl takes it
};

// One compute shader for Vulkan 1.2, whose `main` runs the entry. Refuses a specialisation that needs a feature which
// the target lacks.
Shader glsl_source(const gpu::Specialisation& specialisation, const gpu::Specialisation::Entry& entry,
                   const ShaderTarget& target);

}  // namespace gpuprim::vulkan
