// Lists that name devices, as GPUPRIM_BACKEND and gpuprim_device_find take them: "cuda:1,cpu".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "loader/catalog.hpp"

namespace gpuprim::loader {

struct Selector {
  std::string backend;              // in lower case
  std::optional<uint32_t> ordinal;  // without one, all the backend's devices
};

bool is_backend_name(std::string_view text);

// Fails with GPUPRIM_ERROR_ARGUMENT, and calls the text `source`, if it is malformed or too long.
std::vector<Selector> parse_selectors(std::string_view source, std::string_view text);

// The devices that are named, each once: by the order of the selectors, then by that of `devices`.
std::vector<const Device*> select_devices(std::span<const Selector> selectors, std::span<const Device> devices);

}  // namespace gpuprim::loader
