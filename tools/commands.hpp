// The subcommands of `gpuprim`, and what they share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/handles.hpp"

namespace gpuprim::tool {

using namespace handles;

constexpr int exit_usage = 2;

// Each gets the arguments from its own name on, and returns the exit status.
int run_info(int argc, char** argv);
int run_check(int argc, char** argv);
int run_precompile(int argc, char** argv);

struct Flag {
  const char* name;
  bool has_value;
  std::function<void(const char* value)> take;
};

// Gives an exit status if the command ends here: after --help, or a wrong argument.
std::optional<int> parse_flags(int argc, char** argv, const char* usage, const std::vector<Flag>& flags);

// Prints the problem and the usage, and gives exit_usage.
int misuse(const char* command, const std::string& problem, const char* usage);

// "cuda:0"
inline std::string label(const gpuprim_device_info& device) {
  return std::string(device.backend) + ':' + std::to_string(device.ordinal);
}

inline std::vector<gpuprim_device*> all_devices() {
  uint32_t count = 0;
  require_ok(gpuprim_device_count(&count));
  std::vector<gpuprim_device*> devices(count);
  for (uint32_t index = 0; index < count; ++index) require_ok(gpuprim_device_get(index, &devices[index]));
  return devices;
}

}  // namespace gpuprim::tool
