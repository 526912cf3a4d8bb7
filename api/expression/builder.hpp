// Builds the functions of plugin.h, and keeps that header's rules so that its callers need not.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "api/expression/value.hpp"
#include "support/small_vector.hpp"

namespace gpuprim::expression {

using Nodes = SmallVector<gpuprim_node, 8>;

// Owns the storage of a gpuprim_function. A default Function is the absent one.
struct Function {
  Nodes nodes;
  PerField<uint32_t> results;

  // Good until the Function is changed, moved or destroyed.
  [[nodiscard]] gpuprim_function view() const {
    return {nodes.data(), results.data(), static_cast<uint32_t>(nodes.size()), results.size()};
  }
};

// Equal nodes are shared, and trivial ones (i + 0, a cast to the same type, a select on a constant) are never made.
// Arguments of the wrong type are a bug in the caller: GPUPRIM_ERROR_INTERNAL.
class Builder {
 public:
  // One more is refused with GPUPRIM_ERROR_EXPRESSION. Views of views can grow exponentially.
  static constexpr uint32_t max_nodes = 32768;

  // Bits beyond the type's width are dropped. An opaque block can only be 0.
  Node constant(FieldType type, uint64_t bits);
  Node zero(FieldType type) { return constant(type, 0); }
  Node boolean(bool value) { return constant(GPUPRIM_BOOL, value ? 1 : 0); }
  Node i64(int64_t value) { return constant(GPUPRIM_I64, static_cast<uint64_t>(value)); }
  // `value`, rounded to a float type.
  Node real(FieldType type, double value);

  Node param(FieldType type, uint32_t slot);
  Node index();
  Node operand_a(FieldType type, uint32_t field);
  Node operand_b(FieldType type, uint32_t field);
  Value operand_a(const FieldTypes& types);
  Value operand_b(const FieldTypes& types);
  Node item(FieldType type, uint32_t column);
  Node load(FieldType type, uint32_t column, Node position);

  // Between any two scalar types; f16 and bf16 by way of f32.
  Node cast(Node value, FieldType type);
  Node bitcast(Node value, FieldType type);
  Node select(Node condition, Node if_true, Node if_false);
  Value select(Node condition, const Value& if_true, const Value& if_false);

  // `opcode` is a GPUPRIM_NODE_..., and the arguments have one type. f16 and bf16 are computed in f32 and rounded
  // back, but MIN and MAX select an argument. Arithmetic on bool gives whether the result on 0 and 1 is non-zero.
  Node unary(uint32_t opcode, Node a);
  Node binary(uint32_t opcode, Node a, Node b);
  Node fma(Node a, Node b, Node c);

  Node add(Node a, Node b) { return binary(GPUPRIM_NODE_ADD, a, b); }
  Node subtract(Node a, Node b) { return binary(GPUPRIM_NODE_SUB, a, b); }
  Node multiply(Node a, Node b) { return binary(GPUPRIM_NODE_MUL, a, b); }
  Node min(Node a, Node b) { return binary(GPUPRIM_NODE_MIN, a, b); }
  Node max(Node a, Node b) { return binary(GPUPRIM_NODE_MAX, a, b); }
  Node equal(Node a, Node b) { return binary(GPUPRIM_NODE_EQ, a, b); }
  Node less(Node a, Node b) { return binary(GPUPRIM_NODE_LT, a, b); }
  Node both(Node a, Node b) { return binary(GPUPRIM_NODE_AND, a, b); }
  Node either(Node a, Node b) { return binary(GPUPRIM_NODE_OR, a, b); }
  Node invert(Node a) { return unary(GPUPRIM_NODE_NOT, a); }
  // A constant false for a type that is not a float.
  Node is_nan(Node a);

  // Good until the next node is made.
  [[nodiscard]] const gpuprim_node& definition(Node node) const { return nodes_[node.id]; }
  [[nodiscard]] std::optional<uint64_t> constant_bits(Node node) const;

  // The nodes that `results` need, renumbered. The builder stays usable, so one may serve several functions.
  [[nodiscard]] Function finish(const Value& results) const;
  // The same, into empty lists.
  void finish(const Value& results, Nodes& nodes, PerField<uint32_t>& result_numbers) const;

 private:
  Node make(uint32_t opcode, FieldType type, std::initializer_list<Node> args, uint64_t value = 0);
  uint32_t find_or_add(const gpuprim_node& node);
  uint32_t& slot_of(const gpuprim_node& node);
  void grow_slots();

  Node binary_on_bool(uint32_t opcode, Node a, Node b);
  Node binary_on_halves(uint32_t opcode, Node a, Node b);
  std::optional<Node> simplify_integer(uint32_t opcode, Node a, Node b);

  SmallVector<gpuprim_node, 32> nodes_;
  std::vector<uint32_t> slots_;  // a hash table of node numbers; empty while a search of `nodes_` is as fast
};

}  // namespace gpuprim::expression
