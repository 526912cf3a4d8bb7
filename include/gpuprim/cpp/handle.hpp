// What all the wrappers share: an owner of a C handle, and calls that give a result.
#pragma once

#include <string>
#include <utility>

#include "gpuprim/cpp/error.hpp"
#include "gpuprim/cpp/namespace.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {

// Marks a constructor that takes over the caller's reference to a C handle.
struct adopt_t {
  explicit adopt_t() = default;
};
inline constexpr adopt_t adopt{};

namespace detail {

template <class C, auto retain, auto release>
class handle {
 public:
  handle() = default;
  handle(adopt_t /*tag*/, C* raw) noexcept : raw_(raw) {}
  handle(const handle& other) noexcept : raw_(other.raw_) { retain(raw_); }
  handle(handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  handle& operator=(handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~handle() { release(raw_); }

  // The C handle, borrowed; null if this one is empty.
  [[nodiscard]] C* get() const noexcept { return raw_; }
  explicit operator bool() const noexcept { return raw_ != nullptr; }

 private:
  C* raw_ = nullptr;
};

// Calls a function whose last parameter receives a result.
template <class Result, class Function, class... Arguments>
Result result_of(Function function, Arguments... arguments) {
  Result result{};
  throw_if_failed(function(arguments..., &result));
  return result;
}

template <class Struct>
Struct sized() {
  Struct result{};
  result.size = sizeof result;
  return result;
}

template <class Info, class Function, class Subject>
Info info_of(Function function, Subject subject) {
  auto info = sized<Info>();
  throw_if_failed(function(subject, &info));
  return info;
}

// C would read only the part before a NUL.
inline const char* text(const std::string& string) {
  if (string.find('\0') != std::string::npos) throw error(GPUPRIM_ERROR_ARGUMENT, "a string holds a NUL; remove it");
  return string.c_str();
}

inline const char* text_or_default(const std::string& string) { return string.empty() ? nullptr : text(string); }

}  // namespace detail
}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
