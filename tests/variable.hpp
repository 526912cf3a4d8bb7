// The environment variables that steer a test.
#pragma once

#include <cstdlib>
#include <string>

namespace gpuprim::test {

// An empty one counts as not set.
inline std::string variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

inline bool is_full_run() { return variable("GPUPRIM_TEST_FULL") == "1"; }

}  // namespace gpuprim::test
