// The exception of a failed call. It is outside the version's namespace, so that code from any version can catch it,
// and therefore never changes.
#pragma once

#include <stdexcept>
#include <string>

#include "gpuprim/gpuprim.h"

namespace gpuprim {

// what() is the library's message.
class error : public std::runtime_error {
 public:
  error(gpuprim_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] gpuprim_status status() const noexcept { return status_; }
  [[nodiscard]] const char* status_name() const noexcept { return gpuprim_status_name(status_); }

 private:
  gpuprim_status status_;
};

// Throws unless a call of the C interface succeeded.
inline void throw_if_failed(gpuprim_status status) {
  if (status != GPUPRIM_OK) throw error(status, gpuprim_last_error());
}

}  // namespace gpuprim
