// The services that plugins get from the library, and which the library uses too: logging and error texts.
#pragma once

#include <gpuprim/plugin.h>

#include <optional>
#include <string>

#include "support/error.hpp"

namespace gpuprim::loader {

// The GPUPRIM_LOG_... that a value of GPUPRIM_LOG names; 0 for an empty one.
std::optional<uint32_t> parse_log_level(std::string_view text);

// What every plugin's entry point is given. The first call reads GPUPRIM_LOG.
const gpuprim_plugin_host& plugin_host();

// Writes a line to stderr if GPUPRIM_LOG shows `level`, a GPUPRIM_LOG_....
template <class... Parts>
void log(uint32_t level, const Parts&... parts) {
  const gpuprim_plugin_host& host = plugin_host();
  if (level <= host.log_level) host.log(level, concat(parts...).c_str());
}

// The text that a plugin last gave to set_error on this thread, or one that says that it gave none. Taking it clears
// it, so call this also for a failure that is handled quietly.
std::string take_plugin_error(gpuprim_status status);

// Throws the failed `status` that `plugin` has just returned on this thread, as "NAME: its text".
// A status that gpuprim.h does not list becomes GPUPRIM_ERROR_INTERNAL.
[[noreturn]] void throw_plugin_error(const gpuprim_plugin& plugin, gpuprim_status status);

inline void check(const gpuprim_plugin& plugin, gpuprim_status status) {
  if (status != GPUPRIM_OK) throw_plugin_error(plugin, status);
}

}  // namespace gpuprim::loader
