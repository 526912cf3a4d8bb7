// What every operation is given, and its scratch.
#pragma once

#include <gpuprim/plugin.h>

#include <atomic>
#include <cstddef>
#include <limits>

#include "support/arithmetic.hpp"
#include "support/plugin_side.hpp"

namespace gpuprim::cpu {

class Call {
 public:
  explicit Call(const gpuprim_call* call) : call_(plugin::read_description<gpuprim_call>(call)) {}

  [[nodiscard]] bool preparing() const { return call_.prepare != 0; }
  // A bound on the number of items; `count` gives the number itself.
  [[nodiscard]] uint64_t length() const { return call_.length; }
  [[nodiscard]] const gpuprim_function& count() const { return call_.count; }
  [[nodiscard]] const gpuprim_column& column(uint64_t number) const { return call_.columns[number]; }
  [[nodiscard]] uint64_t param(uint64_t number) const { return call_.params[number]; }
  [[nodiscard]] gpuprim_plugin_segments segments() const {
    if (call_.segments == nullptr) fail(GPUPRIM_ERROR_INTERNAL, "an operation on segments was given none");
    return plugin::read_description<gpuprim_plugin_segments>(call_.segments);
  }

  // An operation takes the same pieces in both of its runs. While it is prepared they are only counted.
  uint64_t take_scratch(uint64_t count, uint64_t item_bytes) {
    constexpr uint64_t kLimit = std::numeric_limits<int64_t>::max() / 2;
    if (count > kLimit / item_bytes || scratch_bytes_ > kLimit) {
      fail(GPUPRIM_ERROR_MEMORY, "a call on ", length(), " items needs more scratch than can exist; use fewer items");
    }
    const uint64_t address = call_.scratch.address + scratch_bytes_;
    scratch_bytes_ += round_up(count * item_bytes, GPUPRIM_SCRATCH_ALIGNMENT);
    return address;
  }

  template <class T>
  T* take_scratch(uint64_t count) {
    return reinterpret_cast<T*>(take_scratch(count, sizeof(T)));
  }

  [[nodiscard]] uint64_t scratch_bytes() const { return scratch_bytes_; }

  // Sets one GPUPRIM_CAUSE_... of the stream's status word.
  void report(uint32_t cause) const {
    std::atomic_ref(reinterpret_cast<uint32_t*>(call_.status.address)[cause]).store(1, std::memory_order_relaxed);
  }

 private:
  gpuprim_call call_;
  uint64_t scratch_bytes_ = 0;
};

inline std::byte* address_of(const gpuprim_column& column, uint64_t position) {
  return reinterpret_cast<std::byte*>(column.address + position * static_cast<uint64_t>(column.stride));
}

}  // namespace gpuprim::cpu
