// Copies between values in the caller's host memory, at any stride, and the same values side by side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gpuprim {

// `length` values of `size` bytes, `stride` bytes apart.
struct HostValues {
  std::byte* first = nullptr;
  uint64_t length = 0;
  int64_t stride = 1;
  uint32_t size = 1;

  [[nodiscard]] uint64_t bytes() const { return length * size; }
  [[nodiscard]] bool is_packed() const { return length <= 1 || stride == size; }

  // Cut into parts of `part_length` values, of which the last may be shorter.
  [[nodiscard]] HostValues part(uint64_t number, uint64_t part_length) const {
    const uint64_t start = number * part_length;
    return {first + static_cast<int64_t>(start) * stride, std::min(part_length, length - start), stride, size};
  }
};

void pack(const HostValues& values, std::byte* packed);
void unpack(const std::byte* packed, const HostValues& values);

// A size that the compiler knows makes each copy one instruction.
template <class Body>
void with_size(uint32_t size, const Body& body) {
  switch (size) {
    case 1:
      return body(std::integral_constant<int64_t, 1>());
    case 2:
      return body(std::integral_constant<int64_t, 2>());
    case 4:
      return body(std::integral_constant<int64_t, 4>());
    case 8:
      return body(std::integral_constant<int64_t, 8>());
    default:
      return body(int64_t{size});
  }
}

}  // namespace gpuprim
