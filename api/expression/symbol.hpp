// A node together with its builder, so that arithmetic on nodes reads as arithmetic.
#pragma once

#include "api/expression/builder.hpp"

namespace gpuprim::expression {

class Symbol {
 public:
  Symbol(Builder& builder, Node node) : builder_(&builder), node_(node) {}

  [[nodiscard]] Node node() const { return node_; }
  [[nodiscard]] FieldType type() const { return node_.type; }

  // A constant of the same type.
  [[nodiscard]] Symbol like(uint64_t bits) const { return with(builder_->constant(type(), bits)); }
  [[nodiscard]] Symbol cast(FieldType to) const { return with(builder_->cast(node_, to)); }
  [[nodiscard]] Symbol bitcast(FieldType to) const { return with(builder_->bitcast(node_, to)); }
  [[nodiscard]] Symbol unary(uint32_t opcode) const { return with(builder_->unary(opcode, node_)); }
  [[nodiscard]] Symbol binary(uint32_t opcode, Symbol b) const {
    return with(builder_->binary(opcode, node_, b.node_));
  }
  [[nodiscard]] Symbol binary(uint32_t opcode, uint64_t bits) const { return binary(opcode, like(bits)); }
  // Of a bool.
  [[nodiscard]] Symbol select(Symbol if_true, Symbol if_false) const {
    return with(builder_->select(node_, if_true.node_, if_false.node_));
  }

  // Each takes a symbol of the same type, or the bits of a constant.
  [[nodiscard]] Symbol min(auto b) const { return binary(GPUPRIM_NODE_MIN, b); }
  [[nodiscard]] Symbol max(auto b) const { return binary(GPUPRIM_NODE_MAX, b); }
  [[nodiscard]] Symbol differs_from(auto b) const { return binary(GPUPRIM_NODE_NE, b); }
  Symbol operator+(auto b) const { return binary(GPUPRIM_NODE_ADD, b); }
  Symbol operator-(auto b) const { return binary(GPUPRIM_NODE_SUB, b); }
  Symbol operator*(auto b) const { return binary(GPUPRIM_NODE_MUL, b); }
  Symbol operator/(auto b) const { return binary(GPUPRIM_NODE_DIV, b); }
  Symbol operator&(auto b) const { return binary(GPUPRIM_NODE_AND, b); }
  Symbol operator|(auto b) const { return binary(GPUPRIM_NODE_OR, b); }
  Symbol operator<<(auto b) const { return binary(GPUPRIM_NODE_SHL, b); }
  Symbol operator>>(auto b) const { return binary(GPUPRIM_NODE_SHR, b); }
  Symbol operator<(auto b) const { return binary(GPUPRIM_NODE_LT, b); }
  Symbol operator<=(auto b) const { return binary(GPUPRIM_NODE_LE, b); }

 private:
  [[nodiscard]] Symbol with(Node node) const { return {*builder_, node}; }

  Builder* builder_;
  Node node_;
};

}  // namespace gpuprim::expression
