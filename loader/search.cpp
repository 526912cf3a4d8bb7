#include "loader/search.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "loader/host.hpp"
#include "loader/text.hpp"

namespace gpuprim::loader {
namespace {

namespace fs = std::filesystem;

// Empty if it cannot be worked out.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path canonical = fs::canonical(absolute, error);
  return error ? absolute : canonical;
}

fs::path locate_own_folder() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<const void*>(&locate_own_folder), &library) == 0) return {};
  const fs::path file = resolve(library.dli_fname);
  return file.empty() ? file : file.parent_path() / "gpuprim";
}

const fs::path& own_folder() {
  static const auto* const folder = new fs::path(locate_own_folder());
  return *folder;
}

// The dynamic linker keeps the path by which it opened us, which may be relative and so good only until a chdir.
[[gnu::constructor]] void locate_own_folder_early() { own_folder(); }

bool is_plugin_name(std::string_view name) { return name.starts_with("libgpuprim_") && name.ends_with(".so"); }

}  // namespace

std::vector<std::string_view> parse_plugin_path(std::string_view text) {
  require_within_limit("GPUPRIM_PLUGIN_PATH", text);
  std::vector<std::string_view> entries = split(text, ':');
  // To a shell an empty entry means the current directory, and "$UNSET:/opt/plugins" makes one by accident.
  std::erase(entries, "");
  return entries;
}

std::vector<std::string> plugin_folders() {
  std::vector<std::string> folders;
  const auto add = [&](const fs::path& entry) {
    const std::string folder = resolve(entry);
    if (!folder.empty() && std::find(folders.begin(), folders.end(), folder) == folders.end()) {
      folders.push_back(folder);
    }
  };
  for (const std::string_view entry : parse_plugin_path(read_variable("GPUPRIM_PLUGIN_PATH"))) add(entry);
  if (!own_folder().empty()) add(own_folder());
  return folders;
}

std::vector<std::string> plugin_files(const std::string& folder) {
  log(GPUPRIM_LOG_DEBUG, "looking for plugins in ", folder);
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (is_plugin_name(entry->path().filename().native())) files.push_back(entry->path());
  }
  if (error) log(GPUPRIM_LOG_INFO, "cannot read the plugin folder ", folder, ": ", error.message());
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace gpuprim::loader
