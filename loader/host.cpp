#include "loader/host.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "loader/text.hpp"

namespace gpuprim::loader {
namespace {

constexpr std::array<const char*, 4> level_names{"", "error", "info", "debug"};

// Not a std::string: setting it must not throw into a plugin, and exit handlers run after thread-local destructors.
thread_local std::array<char, 8192> plugin_error{};

void set_error(const char* message) {
  std::snprintf(plugin_error.data(), plugin_error.size(), "%s", message != nullptr ? message : "");
}

void write_line(uint32_t level, const char* message) {
  std::fprintf(stderr, "gpuprim %s: %s\n", level_names[level], message);
}

void log_if_shown(uint32_t level, const char* message) {
  if (level >= GPUPRIM_LOG_ERROR && level <= plugin_host().log_level && message != nullptr) write_line(level, message);
}

uint32_t read_log_level() {
  const std::string_view text = read_variable("GPUPRIM_LOG");
  if (const auto level = parse_log_level(text)) return *level;
  write_line(GPUPRIM_LOG_ERROR,
             concat("GPUPRIM_LOG=", excerpt(text), " is not a level; use error, info or debug").c_str());
  return GPUPRIM_LOG_ERROR;
}

}  // namespace

std::optional<uint32_t> parse_log_level(std::string_view text) {
  const auto* name = std::find(level_names.begin(), level_names.end(), to_lower(text));
  return name != level_names.end() ? std::optional<uint32_t>(name - level_names.begin()) : std::nullopt;
}

const gpuprim_plugin_host& plugin_host() {
  static const gpuprim_plugin_host host{
      .size = sizeof host, .log_level = read_log_level(), .log = log_if_shown, .set_error = set_error};
  return host;
}

std::string take_plugin_error(gpuprim_status status) {
  std::string text = plugin_error.data();
  plugin_error[0] = '\0';
  return text.empty() ? concat("the plugin returned status ", status, " and gave no reason") : text;
}

void throw_plugin_error(const gpuprim_plugin& plugin, gpuprim_status status) {
  const bool is_known = status > GPUPRIM_OK && status <= GPUPRIM_ERROR_INTERNAL;
  fail(is_known ? status : GPUPRIM_ERROR_INTERNAL, plugin.name, ": ", take_plugin_error(status));
}

}  // namespace gpuprim::loader
