// What code is built from: a node for each scalar, and a short list of nodes for an item.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>

#include "support/error.hpp"
#include "support/scalar.hpp"

namespace gpuprim::expression {

// A sort moves a key, a value and an index as one item.
inline constexpr uint32_t max_value_fields = 2 * GPUPRIM_MAX_FIELDS + 1;

[[noreturn]] void refuse_more_fields();

// One element for each field of an item, with no heap memory.
template <class Element>
class PerField {
 public:
  // Not defaulted, so that `{}` does not zero the unused room.
  PerField() {}
  PerField(std::initializer_list<Element> elements) {
    for (const Element& element : elements) push_back(element);
  }

  void push_back(const Element& element) {
    if (size_ == max_value_fields) refuse_more_fields();
    std::construct_at(&elements_[size_++], element);
  }
  void append(const PerField& other) {
    for (const Element& element : other) push_back(element);
  }
  [[nodiscard]] PerField slice(uint32_t first, uint32_t count) const {
    PerField part;
    for (uint32_t field = first; field < first + count && field < size_; ++field) part.push_back(elements_[field]);
    return part;
  }

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Element* data() const { return elements_; }
  [[nodiscard]] const Element* begin() const { return data(); }
  [[nodiscard]] const Element* end() const { return data() + size_; }
  Element* begin() { return elements_; }
  Element* end() { return begin() + size_; }
  const Element& operator[](uint32_t field) const { return elements_[field]; }
  Element& operator[](uint32_t field) { return elements_[field]; }

  bool operator==(const PerField& other) const {
    return std::equal(begin(), end(), other.begin(), other.end(), std::equal_to<>());
  }

 private:
  union {
    Element elements_[max_value_fields];
  };
  uint32_t size_ = 0;
};

// A scalar or an opaque block. It has a meaning only in the Builder that made it, where equal code gives equal nodes.
struct Node {
  uint32_t id = 0;
  FieldType type = 0;

  bool operator==(const Node&) const = default;
};

using Value = PerField<Node>;
using FieldTypes = PerField<FieldType>;

inline FieldTypes types_of(const Value& value) {
  FieldTypes types;
  for (const Node node : value) types.push_back(node.type);
  return types;
}

// For messages: "f32", "(i32, f64)", "an opaque block of 12 bytes".
std::string describe(FieldType type);
std::string describe(const FieldTypes& types);

}  // namespace gpuprim::expression
