// Items as the plugin works on them: a block at a time, with one dense array for each field.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "support/arithmetic.hpp"
#include "support/scalar.hpp"

namespace gpuprim::cpu {

// Enough to hide the cost of a step of the evaluator, and few enough for several fields to stay in the L1 cache.
constexpr size_t kBlockItems = 1024;
constexpr size_t kCacheLine = 64;

// A sort moves keys, values and an index.
constexpr uint32_t kMaxFields = 2 * GPUPRIM_MAX_FIELDS + 1;
// An operator's type is a record, perhaps an index, and perhaps a flag that marks where runs start.
constexpr uint32_t kMaxOperandFields = GPUPRIM_MAX_FIELDS + 2;

// Bit k stands for field k.
using FieldSet = uint32_t;
constexpr FieldSet kAllFields = ~FieldSet{0};

// The room that a block needs in a call on `items` items.
constexpr size_t block_capacity(uint64_t items) { return std::clamp<uint64_t>(items, 1, kBlockItems); }

struct Range {
  uint64_t first = 0;
  uint64_t count = 0;

  [[nodiscard]] uint64_t end() const { return first + count; }
  // Piece `number` of those that have `items` items each, but for the last.
  [[nodiscard]] Range piece(uint64_t number, uint64_t items) const {
    return {first + number * items, std::min(items, count - number * items)};
  }
};

template <class Body>
void for_each_block(Range range, const Body& body) {
  for (uint64_t block = 0; block < ceil_div(range.count, kBlockItems); ++block) body(range.piece(block, kBlockItems));
}

struct Field {
  std::byte* data;
  FieldType type;
  uint32_t size;

  [[nodiscard]] std::byte* at(size_t item) const { return data + item * size; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

// A view, which owns nothing and does not know its length. Without data it describes the type of an item.
class Block {
 public:
  void add(FieldType type, std::byte* data = nullptr) { fields_.at(field_count_++) = {data, type, field_size(type)}; }

  [[nodiscard]] uint32_t field_count() const { return field_count_; }
  [[nodiscard]] const Field& operator[](uint32_t field) const { return fields_[field]; }
  [[nodiscard]] Field& operator[](uint32_t field) { return fields_[field]; }

  [[nodiscard]] Block from(size_t item) const {
    Block rest = *this;
    for (uint32_t k = 0; k < field_count_; ++k) rest[k].data = fields_[k].at(item);
    return rest;
  }

 private:
  std::array<Field, kMaxFields> fields_{};
  uint32_t field_count_ = 0;
};

inline void copy_items(const Block& to, size_t to_item, const Block& from, size_t from_item, size_t count) {
  for (uint32_t k = 0; k < to.field_count(); ++k) {
    std::memmove(to[k].at(to_item), from[k].at(from_item), count * to[k].size);
  }
}

// One operand: each field is a scalar at the start of its word.
struct Item {
  std::array<uint64_t, kMaxOperandFields> words;

  static Item read(const Block& block, size_t index = 0) {
    Item item{};
    for (uint32_t k = 0; k < block.field_count(); ++k) std::memcpy(&item.words[k], block[k].at(index), block[k].size);
    return item;
  }

  void write(const Block& block, size_t index = 0) const {
    for (uint32_t k = 0; k < block.field_count(); ++k) std::memcpy(block[k].at(index), &words[k], block[k].size);
  }

  [[nodiscard]] Block as_block(Block type) {
    for (uint32_t k = 0; k < type.field_count(); ++k) type[k].data = reinterpret_cast<std::byte*>(&words[k]);
    return type;
  }
};

// Uninitialised room that only grows.
template <class T>
class Room {
 public:
  // What it held is lost if it has to grow.
  std::span<T> reserve(size_t count) {
    if (count > capacity_) {
      data_ = std::make_unique_for_overwrite<T[]>(count);
      capacity_ = count;
    }
    return {data_.get(), count};
  }

 private:
  std::unique_ptr<T[]> data_;
  size_t capacity_ = 0;
};

// A block with storage of its own.
class Buffer {
 public:
  Buffer(const Block& type, size_t capacity) : block_(type) {
    const auto bytes_of = [&](uint32_t k) { return round_up(capacity * type[k].size, kCacheLine); };
    size_t bytes = 0;
    for (uint32_t k = 0; k < type.field_count(); ++k) bytes += bytes_of(k);
    std::byte* next = room_.reserve(bytes).data();
    for (uint32_t k = 0; k < type.field_count(); ++k) {
      block_[k].data = next;
      next += bytes_of(k);
    }
  }

  [[nodiscard]] const Block& block() const { return block_; }

 private:
  Room<std::byte> room_;
  Block block_;
};

}  // namespace gpuprim::cpu
