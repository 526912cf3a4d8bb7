// Items side by side that belong to a call, in host memory or in a device's.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "support/error.hpp"
#include "support/handles.hpp"

namespace gpuprim::mpi {

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(handles::Array array) : array_(std::move(array)), info_(handles::info_of(array_.get())) {}

  // Uninitialised, and unpinned, so that a device takes a long one in chunks.
  static Buffer on_host(gpuprim_type type, uint64_t length) {
    const uint64_t size = gpuprim_type_size(type);
    if (length > PTRDIFF_MAX / size) throw std::bad_alloc();
    auto memory = std::make_unique_for_overwrite<std::byte[]>(length * size);
    Buffer buffer(handles::wrap_host(memory.get(), type, length));
    buffer.memory_ = std::move(memory);
    return buffer;
  }

  static Buffer of_zeros(gpuprim_type type, uint64_t length) {
    Buffer buffer = on_host(type, length);
    for (std::byte& byte : buffer.bytes()) byte = {};
    return buffer;
  }

  explicit operator bool() const { return array_ != nullptr; }
  [[nodiscard]] gpuprim_array* get() const { return array_.get(); }
  [[nodiscard]] gpuprim_type type() const { return info_.type; }
  [[nodiscard]] uint64_t length() const { return info_.length; }
  [[nodiscard]] uint64_t item_size() const { return gpuprim_type_size(info_.type); }
  [[nodiscard]] bool is_on_host() const { return info_.on_host != 0; }

  // Where it is not on the host, this is a device pointer.
  [[nodiscard]] std::byte* at(uint64_t index) const {
    return static_cast<std::byte*>(info_.data) + index * item_size();
  }
  [[nodiscard]] std::span<std::byte> bytes() const { return {at(0), length() * item_size()}; }

  [[nodiscard]] handles::Array slice(uint64_t first, uint64_t count) const {
    return handles::slice(get(), first, count);
  }

  void shorten(uint64_t at_most) {
    if (at_most >= length()) return;
    array_ = slice(0, at_most);
    info_.length = at_most;
  }

 private:
  std::unique_ptr<std::byte[]> memory_;
  handles::Array array_;
  gpuprim_array_info info_{};
};

}  // namespace gpuprim::mpi
