// Structs that start with their size, and may come from an older or a newer header than ours.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

namespace gpuprim {

inline uint64_t declared_size(const void* sized) {
  uint64_t size = 0;
  std::memcpy(&size, sized, sizeof size);
  return size;
}

// Our own copy, in which the fields that the other side lacks are zero. Nothing if it sets a field that we lack.
template <class Sized>
std::optional<Sized> read_sized(const void* sized) {
  const uint64_t size = declared_size(sized);
  const auto* bytes = static_cast<const unsigned char*>(sized);
  const uint64_t known = std::min<uint64_t>(size, sizeof(Sized));
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; })) return std::nullopt;
  Sized copy{};
  std::memcpy(&copy, sized, known);
  return copy;
}

// Fills as much of the other side's struct as both sides know, and says how much in its size.
template <class Sized>
void write_sized(Sized* to, Sized value) {
  value.size = std::min<uint64_t>(declared_size(to), sizeof(Sized));
  std::memcpy(to, &value, value.size);
}

}  // namespace gpuprim
