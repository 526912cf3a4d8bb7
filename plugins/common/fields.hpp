// The types of an item's fields, and how kernels lay the item out.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "support/arithmetic.hpp"
#include "support/plugin_side.hpp"
#include "support/scalar.hpp"

namespace gpuprim::gpu {

class Fields {
 public:
  // A sort's item: a key, a value and an index.
  static constexpr uint32_t capacity = 2 * GPUPRIM_MAX_FIELDS + 1;

  Fields() = default;
  explicit Fields(FieldType type) { add(type); }
  // The results of a function.
  explicit Fields(const gpuprim_function& function) {
    for (const uint32_t result : plugin::results_of(function)) add(function.nodes[result].type);
  }

  void add(FieldType type) {
    if (count_ == capacity) fail(GPUPRIM_ERROR_UNSUPPORTED, "an item has more than ", capacity, " fields");
    types_[count_++] = type;
  }

  [[nodiscard]] std::span<const FieldType> types() const { return {types_.data(), count_}; }

  [[nodiscard]] uint32_t widest() const {
    uint32_t widest = 1;
    for (const FieldType type : types()) widest = std::max(widest, field_size(type));
    return widest;
  }

  // Kernels hold an item as a C struct in which an opaque block is whole words. It is aligned so that it moves in few
  // accesses.
  [[nodiscard]] uint32_t size() const {
    uint32_t alignment = 1;
    for (const FieldType type : types()) alignment = std::max(alignment, alignment_of(type));
    return static_cast<uint32_t>(aligned(end_of(count_), alignment));
  }
  [[nodiscard]] uint32_t offset(uint32_t field) const {
    return static_cast<uint32_t>(aligned(end_of(field), alignment_of(types_[field])));
  }
  [[nodiscard]] uint32_t alignment() const { return 1U << std::countr_zero(size() | 16U); }

  // Every field takes a register at least.
  [[nodiscard]] uint32_t register_bytes() const {
    uint64_t bytes = 0;
    for (const FieldType type : types()) bytes += round_up(field_size(type), 4);
    return static_cast<uint32_t>(bytes);
  }

 private:
  static uint32_t alignment_of(FieldType type) { return is_opaque(type) ? 4 : field_size(type); }
  // To a power of two, which needs no division.
  static uint64_t aligned(uint64_t bytes, uint64_t alignment) { return (bytes + alignment - 1) & -alignment; }

  // Of the first `count` fields.
  [[nodiscard]] uint64_t end_of(uint32_t count) const {
    uint64_t end = 0;
    for (const FieldType type : types().first(count)) {
      end = aligned(end, alignment_of(type)) + aligned(field_size(type), alignment_of(type));
    }
    return end;
  }

  std::array<FieldType, capacity> types_{};
  uint32_t count_ = 0;
};

}  // namespace gpuprim::gpu
