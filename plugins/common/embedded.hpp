// Source files that are compiled into a plugin by gpuprim_embed in cmake/Embed.cmake.
#pragma once

#include <span>

namespace gpuprim::gpu {

struct EmbeddedFile {
  const char* name;  // as #include spells it
  const char* text;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

// Only the Vulkan plugin has these.
EmbeddedFiles vulkan_files();

}  // namespace gpuprim::gpu
