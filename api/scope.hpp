// What the names in a caller's expression stand for.
#pragma once

#include <gpuprim/gpuprim.h>

#include <array>
#include <span>

#include "api/array.hpp"
#include "api/expression/expression.hpp"

namespace gpuprim {

using expression::Variable;

// The params and tables of an options struct, checked.
class Arguments {
 public:
  Arguments() = default;
  template <class Options>
  explicit Arguments(const Options& options)
      : Arguments(options.params, options.param_count, options.tables, options.table_count) {}

  [[nodiscard]] std::span<const gpuprim_scalar> params() const { return params_; }
  [[nodiscard]] std::span<const gpuprim_array* const> tables() const { return tables_; }

 private:
  Arguments(const gpuprim_scalar* params, uint32_t param_count, const gpuprim_array* const* tables,
            uint32_t table_count);

  std::span<const gpuprim_scalar> params_;
  std::span<const gpuprim_array* const> tables_;
};

// Composes one formula from the caller's text.
class Scope : private expression::Scope {
 public:
  explicit Scope(const Arguments& arguments) : arguments_(arguments) {}

  Composer& composer() { return composer_; }
  void bind(Variable variable, const Value& value) { variables_.at(static_cast<size_t>(variable)) = value; }

  // The text is the argument `name`. The result has the expression's own type, or `types`.
  Formula compose(std::string_view name, const char* text);
  Formula compose_as(std::string_view name, const char* text, const FieldTypes& types);
  // The same for a starting value: a scalar serves every field, and a new literal compiles nothing.
  Formula compose_init(const char* text, const FieldTypes& types);

  // The names that a text has for the operands of its function.
  enum class Names : uint8_t { a_and_b, x_and_i };
  // `compose_as` in a scope that has only those names, for operands of the types `operands`.
  static Formula function(std::string_view name, const char* text, Names names, const FieldTypes& operands,
                          const FieldTypes& types, const Arguments& arguments);

 private:
  [[nodiscard]] bool has(Variable variable) const override;
  [[nodiscard]] uint32_t param_count() const override;
  [[nodiscard]] uint32_t table_count() const override;
  Value variable(Variable variable) override;
  Node param(uint32_t number) override;
  Value table(uint32_t number, Node position) override;
  Node literal(Builder& builder, FieldType type, uint64_t bits) override;

  const Arguments& arguments_;
  Composer composer_;
  std::array<Value, 4> variables_;
  size_t looked_up_nodes_ = 0;
  bool literals_are_params_ = false;
  bool defers_params_ = false;  // a param of the formula then holds the number of the caller's
};

// The caller's `text`, the argument `name`, as a bool of two operands a and b.
Formula relation(std::string_view name, const char* text, const FieldTypes& types, const Arguments& arguments);

}  // namespace gpuprim
