// A sort's order, as functions of an item that give unsigned integers.
#pragma once

#include "plugins/common/fields.hpp"
#include "support/small_vector.hpp"

namespace gpuprim::gpu {

using NodeList = SmallVector<gpuprim_node, 24>;

// The key's fields are packed into words of up to 64 bits, the most significant first. Sorting stably by each word,
// from the last to the first, sorts by the key.
class SortKey {
 public:
  SortKey(const gpuprim_sort_operation& sort, const Fields& item);

  [[nodiscard]] std::span<const uint32_t> word_bits() const { return {word_bits_.data(), words_}; }
  [[nodiscard]] uint32_t word_bytes() const { return field_size(word_type_); }

  // Of an item and a word's number: that word.
  [[nodiscard]] gpuprim_function radix_key() const { return function(key_nodes_, &key_result_); }

  // Whether it is one f32 or f64.
  [[nodiscard]] bool is_long_float() const { return is_long_float_; }

  // Unless this is true, an item is no more than its key, and no wider than the key's one word.
  [[nodiscard]] bool always_stable() const { return always_stable_; }
  // Of an item: whether it can differ from one with an equal key. Zero counts only when it is negative.
  [[nodiscard]] gpuprim_function distinct() const { return function(distinct_nodes_, &distinct_result_); }
  [[nodiscard]] bool may_be_distinct() const { return may_be_distinct_; }
  [[nodiscard]] Fields word() const { return Fields(word_type_); }

 private:
  static gpuprim_function function(const NodeList& nodes, const uint32_t* result) {
    return {nodes.data(), result, static_cast<uint32_t>(nodes.size()), 1};
  }

  void build_key(const gpuprim_sort_operation& sort, std::span<const FieldType> fields);
  void build_distinct(std::span<const FieldType> fields);

  std::array<uint32_t, GPUPRIM_MAX_FIELDS> word_bits_{};
  uint32_t words_ = 0;
  FieldType word_type_ = GPUPRIM_U32;
  bool is_long_float_ = false;
  bool always_stable_ = false;
  bool may_be_distinct_ = false;
  NodeList key_nodes_;
  NodeList distinct_nodes_;
  uint32_t key_result_ = 0;
  uint32_t distinct_result_ = 0;
};

// Of a key's one word: the item, if that is not distinct. It is absent if the sort is always stable.
class ItemOfKey {
 public:
  ItemOfKey(const gpuprim_sort_operation& sort, const Fields& item, const SortKey& key);

  [[nodiscard]] gpuprim_function function() const {
    return {nodes_.data(), results_.data(), static_cast<uint32_t>(nodes_.size()), fields_};
  }

 private:
  NodeList nodes_;
  std::array<uint32_t, GPUPRIM_MAX_FIELDS> results_{};
  uint32_t fields_ = 0;
};

}  // namespace gpuprim::gpu
