// A scope in which every name stands for plain columns.
#pragma once

#include <vector>

#include "api/expression/expression.hpp"

namespace gpuprim::expression::test {

// A variable with no fields is absent.
struct Names {
  FieldTypes x;
  FieldTypes operands;
  bool has_index = true;
  FieldTypes params;
  std::vector<FieldTypes> tables;
};

class ColumnScope : public Scope {
 public:
  ColumnScope(Builder& builder, Names names) : builder_(builder), names_(std::move(names)) {}

  [[nodiscard]] bool has(Variable variable) const override;
  [[nodiscard]] uint32_t param_count() const override { return names_.params.size(); }
  [[nodiscard]] uint32_t table_count() const override { return static_cast<uint32_t>(names_.tables.size()); }
  Value variable(Variable variable) override;
  Node param(uint32_t number) override { return builder_.param(names_.params[number], number); }
  Value table(uint32_t number, Node position) override;

 private:
  Builder& builder_;
  Names names_;
};

inline bool ColumnScope::has(Variable variable) const {
  if (variable == Variable::i) return names_.has_index;
  return !(variable == Variable::x ? names_.x : names_.operands).empty();
}

inline Value ColumnScope::variable(Variable variable) {
  if (variable == Variable::i) return {builder_.index()};
  if (variable == Variable::a) return builder_.operand_a(names_.operands);
  if (variable == Variable::b) return builder_.operand_b(names_.operands);
  Value item;
  for (const FieldType type : names_.x) item.push_back(builder_.item(type, item.size()));
  return item;
}

// Field k of table n is column 10 * n + k.
inline Value ColumnScope::table(uint32_t number, Node position) {
  Value item;
  for (const FieldType type : names_.tables.at(number)) {
    item.push_back(builder_.load(type, 10 * number + item.size(), position));
  }
  return item;
}

}  // namespace gpuprim::expression::test
