// The typing rules: promotion, and literals that stay weak until something gives them a type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/expression/expression.hpp"
#include "api/expression/literal.hpp"

namespace gpuprim::expression {

// The type of an operation on two scalar types, as in NumPy.
FieldType promote(FieldType a, FieldType b);

// One field of a subexpression: a node, or with no type, the number of a weak value in its Typer.
struct Term {
  Node node;

  [[nodiscard]] bool is_weak() const { return node.type == 0; }
  bool operator==(const Term&) const = default;
};

using Operand = PerField<Term>;

// Serves one `emit`.
class Typer {
 public:
  Typer(std::string_view argument, Builder& builder, Scope& scope)
      : argument_(argument), builder_(builder), scope_(scope) {}

  [[nodiscard]] Builder& builder() const { return builder_; }

  // Where `refuse` points.
  void set_column(uint32_t column) { column_ = column; }
  [[noreturn]] void refuse(std::string_view cause_and_remedy) const;

  Term weak(const Literal& literal);
  // The same for the result of `fold`, refusing one that overflowed.
  Term folded(const std::optional<Literal>& literal);
  // Nothing for a node, or for a choice between literals.
  [[nodiscard]] std::optional<Literal> literal_of(Term term) const;
  // condition ? a : b, which is weak if both are.
  Term choose(Node condition, Term a, Term b);

  // A node's type, or the one that a weak value has when it stands alone.
  [[nodiscard]] FieldType own_type(Term term) const;
  [[nodiscard]] FieldTypes own_types(const Operand& operand) const;
  [[nodiscard]] bool fits(Term weak, FieldType type) const { return contains(weak_[weak.node.id].fitting, type); }
  // The type of an operation on these scalars.
  [[nodiscard]] FieldType common_type(const Operand& terms) const;
  // The same, but bools alone count in i64.
  [[nodiscard]] FieldType arithmetic_type(const Operand& terms) const;

  // Casts a scalar.
  Node as(Term term, FieldType type);
  Node settle(Term term) { return as(term, own_type(term)); }
  Node truth(Term term);

  [[nodiscard]] std::string describe(const Operand& operand) const { return expression::describe(own_types(operand)); }

 private:
  // A literal, or a choice between two earlier weak values.
  struct Weak {
    Literal literal;
    TypeSet fitting = 0;
    std::optional<Node> condition;
    uint32_t if_true = 0;
    uint32_t if_false = 0;
  };

  Term add(const Weak& weak);
  Node choice_as(uint32_t choice, FieldType type);

  std::string_view argument_;
  Builder& builder_;
  Scope& scope_;
  uint32_t column_ = 1;
  SmallVector<Weak, 8> weak_;
};

}  // namespace gpuprim::expression
