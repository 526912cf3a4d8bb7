// Where plugin files are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuprim::loader {

// The folders that a value of GPUPRIM_PLUGIN_PATH lists. Fails with GPUPRIM_ERROR_ARGUMENT if it is too long.
std::vector<std::string_view> parse_plugin_path(std::string_view text);

// The folders of GPUPRIM_PLUGIN_PATH, then gpuprim/ beside this library: as absolute paths, each once.
std::vector<std::string> plugin_folders();

// The paths of the files libgpuprim_*.so in `folder`, sorted by their bytes. None if it cannot be read.
std::vector<std::string> plugin_files(const std::string& folder);

}  // namespace gpuprim::loader
