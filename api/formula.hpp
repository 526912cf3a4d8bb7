// Formulas, which are what arrays, views and operators all come down to, and how they are put together.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>

#include "api/column.hpp"
#include "api/expression/builder.hpp"
#include "api/type.hpp"

namespace gpuprim {

using expression::Builder;
using expression::Node;
using expression::Value;

// A function of plugin.h with its own columns and params, all of which it uses. It goes beyond plugin.h in one way:
// an ITEM node may name a counter, or a column that has a path.
struct Formula {
  expression::Nodes nodes;
  PerField<uint32_t> results;
  SmallVector<Column, 2> columns;
  SmallVector<uint64_t, 4> params;

  // Not defaulted, so that `{}` does not zero the unused room.
  Formula() noexcept {}

  // A formula with no results stands for one that is absent.
  explicit operator bool() const { return !results.empty(); }
  [[nodiscard]] FieldTypes types() const;

  // A plugin can take it as it is.
  [[nodiscard]] bool is_lowered() const;
  // Item i is just what lies at position i of some columns.
  [[nodiscard]] bool is_plain() const;
  // For a result that is an ITEM node.
  [[nodiscard]] const Column& column_of(uint32_t field) const { return columns[nodes[results[field]].value]; }

  // Adds a field that is a node with no arguments.
  void append_leaf(const gpuprim_node& leaf);
  // Adds a field that is the item of `column`.
  void append_item(Column column);
};

// A Builder that also keeps columns and params. What it is given must outlive it.
class Composer {
 public:
  Builder& builder() { return builder_; }

  // A run-time number. Those with one non-null `identity` are one param.
  Node param(FieldType type, uint64_t bits, const void* identity = nullptr);
  Node number(uint64_t value, const void* identity = nullptr) { return param(GPUPRIM_I64, value, identity); }

  // The index of an item of a view, which a later slice of that view must shift.
  Node counter(uint64_t length);

  // The formula at the index of the formula that is being composed.
  Value items(const Formula& formula);
  // The same, with counters and paths spelled out.
  Value lowered_items(const Formula& formula);
  // The formula at any i64 `index`. Outside the array it reads no memory that it should not, but means nothing.
  Value items_at(const Formula& formula, Node index);

  // A function of operands, on `a` and `b`.
  Value apply(const Formula& formula, const Value& a, const Value& b = {});

  // The position in `column` of the item at `index`.
  Node position(const Column& column, Node index);

  [[nodiscard]] Formula finish(const Value& results) const;

 private:
  template <class Item>
  Value replay(const Formula& formula, const Item& item, const Value* a = nullptr, const Value* b = nullptr,
               const Node* index = nullptr);
  Node read(const Column& column, Node index);
  uint32_t slot_of(const Column& column, bool itemwise);
  void check_room() const;

  struct Param {
    uint64_t bits;
    const void* identity;
  };
  struct Slot {
    Column column;
    const Column* identity;
  };

  Builder builder_;
  SmallVector<Slot, 4> columns_;
  SmallVector<Param, 16> params_;
};

// The formula of what `build`, which takes a Composer and its Builder, returns: a Node or a Value.
template <class Build>
Formula compose(const Build& build) {
  Composer composer;
  return composer.finish(Value{build(composer, composer.builder())});
}

// The fields of `first`, and then those of `second`. Either may be absent.
Formula joined(const Formula& first, const Formula& second);

// The index, in an integer type.
Formula index_as(FieldType type);

// The formula with its results cast to `types`, which are those of the argument `name`.
Formula converted(const Formula& formula, const FieldTypes& types, std::string_view name = "out");

}  // namespace gpuprim
