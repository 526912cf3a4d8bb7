// Copies between values in the caller's host memory, at any stride, and the same values side by side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

namespace gpuprim {

struct HostValues;

// For values that no one stride describes: some that follow from that one on. It must not throw.
using Stretches = std::function<HostValues(uint64_t number)>;

// `length` values of `size` bytes, `stride` bytes apart; or those of `stretches`, from number `skipped` on.
struct HostValues {
  std::byte* first = nullptr;
  uint64_t length = 0;
  int64_t stride = 1;
  uint32_t size = 1;
  const Stretches* stretches = nullptr;
  uint64_t skipped = 0;

  [[nodiscard]] uint64_t bytes() const { return length * size; }
  [[nodiscard]] bool is_packed() const { return stretches == nullptr && (length <= 1 || stride == size); }

  // Cut into parts of `part_length` values, of which the last may be shorter.
  [[nodiscard]] HostValues part(uint64_t number, uint64_t part_length) const {
    const uint64_t start = number * part_length;
    return slice(start, std::min(part_length, length - start));
  }
  [[nodiscard]] HostValues slice(uint64_t start, uint64_t count) const {
    if (stretches != nullptr) return {nullptr, count, stride, size, stretches, skipped + start};
    return {first + static_cast<int64_t>(start) * stride, count, stride, size};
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
