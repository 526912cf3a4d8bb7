// What the fuzz targets share. Each defines libFuzzer's entry point, which replay.cpp can call as well.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "support/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace gpuprim::fuzz {

inline void require(bool holds, std::string_view promise, std::string_view evidence = "") {
  if (holds) return;
  std::fprintf(stderr, "it does not hold that %s\n", concat(promise, '\n', evidence).c_str());
  std::abort();
}

// The message with which `body` fails; empty if it succeeds.
template <class Body>
std::string refusal(gpuprim_status expected, const Body& body) {
  std::string message;
  const gpuprim_status status = status_of(body, [&](const char* text) { message = text; });
  require(status == GPUPRIM_OK || status == expected, "bad input gives its documented status", message);
  require(status == GPUPRIM_OK || message.find("; ") != std::string::npos, "a refusal has a remedy", message);
  return message;
}

class Input {
 public:
  Input(const uint8_t* data, size_t size) : rest_(reinterpret_cast<const char*>(data), size) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  // Fewer at the end.
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // 0 at the end.
  uint8_t byte() { return rest_.empty() ? 0 : static_cast<uint8_t>(take(1)[0]); }

 private:
  std::string_view rest_;
};

}  // namespace gpuprim::fuzz
