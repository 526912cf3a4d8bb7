#include "api/scope.hpp"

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

void Scope::bind_operands(const FieldTypes& types) {
  bind(Variable::a, composer_.builder().operand_a(types));
  bind(Variable::b, composer_.builder().operand_b(types));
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

bool Scope::has(Variable variable) const { return !variables_.at(static_cast<size_t>(variable)).empty(); }

uint32_t Scope::param_count() const { return static_cast<uint32_t>(arguments_.params().size()); }

uint32_t Scope::table_count() const { return static_cast<uint32_t>(arguments_.tables().size()); }

Value Scope::variable(Variable variable) { return variables_.at(static_cast<size_t>(variable)); }

Node Scope::param(uint32_t number) {
  const gpuprim_scalar& scalar = arguments_.params()[number];
  return composer_.param(static_cast<FieldType>(scalar.type), bits_of(scalar), &scalar);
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
  Scope scope(arguments);
  scope.bind_operands(types);
  return scope.compose_as(name, text, {GPUPRIM_BOOL});
}

}  // namespace gpuprim
