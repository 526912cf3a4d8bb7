#include "api/scope.hpp"

#include <cstring>

#include "api/recall.hpp"

namespace gpuprim {
namespace {

// The rest of the caller's union may hold anything.
uint64_t bits_of(const gpuprim_scalar& scalar) {
  if (scalar.type == GPUPRIM_BOOL) return scalar.value.u8 != 0 ? 1 : 0;
  switch (field_size(static_cast<FieldType>(scalar.type))) {
    case 1:
      return scalar.value.u8;
    case 2:
      return scalar.value.u16;
    case 4:
      return scalar.value.u32;
    default:
      return scalar.value.u64;
  }
}

}  // namespace

Arguments::Arguments(const gpuprim_scalar* params, uint32_t param_count, const gpuprim_array* const* tables,
                     uint32_t table_count) {
  if (param_count != 0) params_ = {&required("params", params), param_count};
  if (table_count != 0) tables_ = {&required("tables", tables), table_count};
  for (size_t number = 0; number < params_.size(); ++number) {
    if (!is_scalar(params_[number].type)) refuse("`params[", number, "]` does not have a scalar type; set its `type`");
  }
  for (size_t number = 0; number < tables_.size(); ++number) {
    if (tables_[number] == nullptr) refuse_null(concat("tables[", number, "]"));
  }
}

Formula Scope::compose(std::string_view name, const char* text) {
  return composer_.finish(expression::emit(*expression::parse(name, text), composer_.builder(), *this));
}

Formula Scope::compose_as(std::string_view name, const char* text, const FieldTypes& types) {
  return composer_.finish(expression::emit_as(*expression::parse(name, text), composer_.builder(), *this, types));
}

Formula Scope::compose_init(const char* text, const FieldTypes& types) {
  literals_are_params_ = true;
  const expression::Tree tree = expression::parse("init", text);
  return composer_.finish(expression::emit_as(*tree, composer_.builder(), *this, types, expression::Broadcast::yes));
}

Formula Scope::function(std::string_view name, const char* text, Names names, const FieldTypes& operands,
                        const FieldTypes& types, const Arguments& arguments) {
  const bool is_recalled = arguments.tables().empty();
  const auto make = [&] {
    Scope scope(arguments);
    scope.defers_params_ = is_recalled;
    Builder& builder = scope.composer_.builder();
    scope.bind(names == Names::a_and_b ? Variable::a : Variable::x, builder.operand_a(operands));
    if (names == Names::a_and_b) scope.bind(Variable::b, builder.operand_b(operands));
    if (names == Names::x_and_i) scope.bind(Variable::i, {builder.index()});
    return scope.compose_as(name, text, types);
  };
  if (!is_recalled) return make();

  Recipe recipe("text", std::string_view(text, strnlen(text, expression::max_text_bytes + 1)), names, operands, types);
  for (const gpuprim_scalar& param : arguments.params()) recipe.add(param.type);
  Formula formula = recall(recipe, make);
  for (uint64_t& param : formula.params) param = bits_of(arguments.params()[param]);
  return formula;
}

bool Scope::has(Variable variable) const { return !variables_.at(static_cast<size_t>(variable)).empty(); }

uint32_t Scope::param_count() const { return static_cast<uint32_t>(arguments_.params().size()); }

uint32_t Scope::table_count() const { return static_cast<uint32_t>(arguments_.tables().size()); }

Value Scope::variable(Variable variable) { return variables_.at(static_cast<size_t>(variable)); }

Node Scope::param(uint32_t number) {
  const gpuprim_scalar& scalar = arguments_.params()[number];
  return composer_.param(static_cast<FieldType>(scalar.type), defers_params_ ? number : bits_of(scalar), &scalar);
}

Value Scope::table(uint32_t number, Node position) {
  // Each look-up goes through its table's whole formula, even if that makes no new node.
  constexpr size_t most_nodes = 16 * size_t{Builder::max_nodes};
  const Array& table = *arguments_.tables()[number];
  looked_up_nodes_ += table.items.nodes.size() + table.count.nodes.size();
  if (looked_up_nodes_ > most_nodes) {
    fail(GPUPRIM_ERROR_EXPRESSION, "the views that are looked up need more than ", most_nodes,
         " operations in all; name a repeated look-up with let, or write `tables[", number, "]` to an array first");
  }
  return look_up(composer_, table, position);
}

Node Scope::literal(Builder& builder, FieldType type, uint64_t bits) {
  return literals_are_params_ ? composer_.param(type, bits) : builder.constant(type, bits);
}

Formula relation(std::string_view name, const char* text, const FieldTypes& types, const Arguments& arguments) {
  return Scope::function(name, text, Scope::Names::a_and_b, types, {GPUPRIM_BOOL}, arguments);
}

}  // namespace gpuprim
