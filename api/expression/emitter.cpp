// Runs a parsed expression's steps on a stack of operands, checking types and making nodes as it goes.
#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "api/expression/bits.hpp"
#include "api/expression/operation.hpp"
#include "api/expression/syntax.hpp"

namespace gpuprim::expression {
namespace {

using Kind = Step::Kind;

Operand operand_of(const Value& value) {
  Operand operand;
  for (const Node node : value) operand.push_back({node});
  return operand;
}

// Scalars cast freely; an opaque block can only stay what it is.
bool can_cast(FieldType from, FieldType to) { return from == to || (!is_opaque(from) && !is_opaque(to)); }

bool can_cast(const FieldTypes& from, const FieldTypes& to) {
  return std::equal(from.begin(), from.end(), to.begin(), to.end(),
                    [](FieldType a, FieldType b) { return can_cast(a, b); });
}

// "p0", or "p0 to p2".
std::string numbered_names(char prefix, uint32_t count) {
  return count == 1 ? concat(prefix, "0") : concat(prefix, "0 to ", prefix, count - 1);
}

std::string names_in(const Scope& scope) {
  std::string names;
  const auto add = [&](const auto& name) { names += concat(names.empty() ? "" : ", ", name); };
  for (size_t variable = 0; variable < variable_names.size(); ++variable) {
    if (scope.has(static_cast<Variable>(variable))) add(variable_names[variable]);
  }
  if (scope.param_count() != 0) add(numbered_names('p', scope.param_count()));
  if (scope.table_count() != 0) add(numbered_names('t', scope.table_count()));
  return names.empty() ? "literals" : names;
}

class Emitter {
 public:
  Emitter(const Syntax& syntax, Builder& builder, Scope& scope)
      : syntax_(syntax), builder_(builder), scope_(scope), typer_(syntax.argument, builder, scope) {}

  Value in_own_types() {
    Value value;
    for (const Term term : run()) value.push_back(typer_.settle(term));
    return value;
  }

  Value in_types(const FieldTypes& types, Broadcast broadcast) {
    Operand& result = run();
    if (broadcast == Broadcast::yes && result.size() == 1) {
      while (result.size() < types.size()) result.push_back(result[0]);
    }
    if (!can_cast(typer_.own_types(result), types)) {
      typer_.set_column(1);
      typer_.refuse(concat("the result is ", typer_.describe(result), ", but ", describe(types),
                           " is needed; give one value for each field, as in (e, e), or change the output's type"));
    }
    Value value;
    for (const FieldType type : types) value.push_back(typer_.as(result[value.size()], type));
    return value;
  }

 private:
  Operand& run() {
    for (const Step& step : syntax_.steps) {
      typer_.set_column(step.column);
      perform(step);
    }
    return stack_.back();
  }

  void perform(const Step& step) {
    switch (step.kind) {
      case Kind::literal:
        return push(typer_.weak(syntax_.literals[step.number]));
      case Kind::truth:
        return push({scope_.literal(builder_, GPUPRIM_BOOL, step.number)});
      case Kind::variable:
        return variable(step.number);
      case Kind::param:
        return param(step.number);
      case Kind::table:
        return table(step.number);
      case Kind::bind:
        locals_.push_back(stack_.back());
        return stack_.pop_back();
      case Kind::local:
        return stack_.push_back(locals_[step.number]);
      case Kind::field:
        return field(step.number);
      case Kind::record:
        return record(step.number);
      case Kind::cast:
        return push({typer_.as(pop_scalar(scalar_name(step.number)), step.number)});
      case Kind::bitcast:
        return bitcast(step.number);
      case Kind::choose:
        return choose();
      case Kind::apply:
        return apply(*step.operation);
    }
  }

  void variable(uint32_t number) {
    Operand& operand = variables_.at(number);
    if (operand.empty()) {
      const auto variable = static_cast<Variable>(number);
      if (!scope_.has(variable)) refuse_name(variable_names.substr(number, 1), "");
      operand = operand_of(scope_.variable(variable));
    }
    stack_.push_back(operand);
  }

  void param(uint32_t number) {
    if (number >= scope_.param_count()) refuse_name(concat("p", number), "add it to the options' params, or ");
    push({scope_.param(number)});
  }

  void table(uint32_t number) {
    if (number >= scope_.table_count()) refuse_name(concat("t", number), "add it to the options' tables, or ");
    const Term position = pop_scalar("[]");
    if (is_float(typer_.own_type(position))) {
      typer_.refuse(
          concat("a table's index must be an integer, not ", typer_.describe({position}), "; convert it with i64(e)"));
    }
    // A u64 beyond i64 wraps to a negative position, which is just as far outside.
    const Node in_i64 = typer_.as(position, GPUPRIM_I64);
    stack_.push_back(operand_of(scope_.table(number, in_i64)));
  }

  void field(uint32_t number) {
    Operand& operand = stack_.back();
    if (number >= operand.size()) {
      typer_.refuse(concat(typer_.describe(operand), " has no field .", number,
                           operand.size() == 1 ? "; remove it" : concat("; use .0 to .", operand.size() - 1)));
    }
    operand = {operand[number]};
  }

  void record(uint32_t count) {
    Operand fields;
    for (const Operand& part : top(count)) {
      require_computable(part, "a record");
      if (fields.size() + part.size() > GPUPRIM_MAX_FIELDS) {
        typer_.refuse(concat("a record has at most ", GPUPRIM_MAX_FIELDS, " fields; split the work into two calls"));
      }
      fields.append(part);
    }
    replace(count, fields);
  }

  void bitcast(FieldType type) {
    const Term term = pop_scalar("bitcast");
    const FieldType from = term.is_weak() ? literal_type_of_size(term, field_size(type)) : term.node.type;
    if (from == GPUPRIM_BOOL || type == GPUPRIM_BOOL) typer_.refuse("bitcast does not work on bool; use a cast");
    if (field_size(from) != field_size(type)) {
      typer_.refuse(concat("bitcast needs types of one size, not ", describe(from), " and ", describe(type),
                           "; cast to the right size first"));
    }
    push({builder_.bitcast(typer_.as(term, from), type)});
  }

  // So that bitcast<f32>(0x7FC00000) and bitcast<u32>(1.0) need no inner cast.
  [[nodiscard]] FieldType literal_type_of_size(Term weak, uint32_t size) const {
    const FieldType own = typer_.own_type(weak);
    const FieldTypes candidates =
        is_float(own) ? FieldTypes{GPUPRIM_F16, GPUPRIM_F32} : FieldTypes{unsigned_of_size(size), signed_of_size(size)};
    for (const FieldType type : candidates) {
      if (field_size(type) == size && typer_.fits(weak, type)) return type;
    }
    return own;
  }

  void choose() {
    const auto operands = top(3);
    const Operand& if_true = operands[1];
    const Operand& if_false = operands[2];
    require_scalar(operands[0], "?");
    if (!can_cast(typer_.own_types(if_true), typer_.own_types(if_false))) {
      typer_.refuse(concat("'?' cannot choose between ", typer_.describe(if_true), " and ", typer_.describe(if_false),
                           "; give both sides the same fields"));
    }
    const Node condition = typer_.truth(operands[0][0]);
    Operand chosen;
    for (const Term term : if_true) chosen.push_back(typer_.choose(condition, term, if_false[chosen.size()]));
    replace(3, chosen);
  }

  void apply(const Operation& operation) {
    const auto operands = top(operation.operand_count);
    for (const Operand& operand : operands) {
      operation.takes_records ? require_computable(operand, "a comparison") : require_scalar(operand, operation.name);
    }
    replace(operation.operand_count, {operation.lower({operation, typer_, builder_, operands})});
  }

  [[nodiscard]] std::span<const Operand> top(uint32_t count) const { return {stack_.end() - count, count}; }
  void push(Term term) { stack_.emplace_back().push_back(term); }

  void replace(uint32_t count, const Operand& result) {
    stack_.truncate(stack_.size() - count + 1);
    stack_.back() = result;
  }

  Term pop_scalar(std::string_view user) {
    require_scalar(stack_.back(), user);
    const Term term = stack_.back()[0];
    stack_.pop_back();
    return term;
  }

  void require_computable(const Operand& operand, std::string_view place) const {
    if (is_opaque(operand[0].node.type)) {
      typer_.refuse(concat(typer_.describe(operand), " can only be moved, not be part of ", place,
                           "; give the array a scalar or record type"));
    }
  }

  void require_scalar(const Operand& operand, std::string_view user) const {
    require_computable(operand, "a computation");
    if (operand.size() != 1) {
      typer_.refuse(concat("'", user, "' needs a scalar, not the record ", typer_.describe(operand),
                           "; pick a field, as in e.0"));
    }
  }

  [[noreturn]] void refuse_name(std::string_view name, std::string_view remedy) const {
    typer_.refuse(concat("'", name, "' does not exist here; ", remedy, "use only ", names_in(scope_)));
  }

  const Syntax& syntax_;
  Builder& builder_;
  Scope& scope_;
  Typer typer_;
  std::array<Operand, variable_names.size()> variables_;  // empty until first used
  std::vector<Operand> locals_;
  SmallVector<Operand, 8> stack_;
};

}  // namespace

Value emit(const Syntax& syntax, Builder& builder, Scope& scope) {
  return Emitter(syntax, builder, scope).in_own_types();
}

Value emit_as(const Syntax& syntax, Builder& builder, Scope& scope, const FieldTypes& types, Broadcast broadcast) {
  return Emitter(syntax, builder, scope).in_types(types, broadcast);
}

Value convert(Builder& builder, const Value& value, const FieldTypes& types, std::string_view argument) {
  if (!can_cast(types_of(value), types)) {
    fail(GPUPRIM_ERROR_ARGUMENT, argument, ": its items are ", describe(types), ", to which ",
         describe(types_of(value)),
         " cannot be cast; give it a type with the same number of fields, or the same opaque type");
  }
  Value converted;
  for (const FieldType type : types) converted.push_back(builder.cast(value[converted.size()], type));
  return converted;
}

}  // namespace gpuprim::expression
