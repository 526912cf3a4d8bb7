// The one exception type, and how any exception becomes a status at a C boundary.
#pragma once

#include <gpuprim/gpuprim.h>

#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace gpuprim {

class Error : public std::runtime_error {
 public:
  Error(gpuprim_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] gpuprim_status status() const { return status_; }

 private:
  gpuprim_status status_;
};

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

// Joins strings, characters and numbers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] void fail(gpuprim_status status, const Parts&... parts) {
  throw Error(status, concat(parts...));
}

// Runs `body`, and hands the message of whatever it throws to `report`.
template <class Body, class Report>
gpuprim_status status_of(const Body& body, const Report& report) noexcept {
  try {
    body();
    return GPUPRIM_OK;
  } catch (const Error& error) {
    report(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    report("the host is out of memory");
    return GPUPRIM_ERROR_MEMORY;
  } catch (const std::exception& error) {
    report(error.what());
    return GPUPRIM_ERROR_INTERNAL;
  } catch (...) {
    report("an unknown exception was thrown");
    return GPUPRIM_ERROR_INTERNAL;
  }
}

// For a failure whose message nobody could be given.
template <class Body>
gpuprim_status status_of(const Body& body) noexcept {
  return status_of(body, [](const char* /*message*/) {});
}

}  // namespace gpuprim
