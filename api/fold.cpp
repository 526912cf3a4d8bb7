#include "api/fold.hpp"

#include <algorithm>

#include "api/recall.hpp"

namespace gpuprim {
namespace {

// Halves accumulate in f32, except where the operator only picks an item, whose bits must survive.
Operator make_operator(const char* text, FieldTypes types, const Arguments& arguments) {
  const std::optional<expression::Builtins> builtins = expression::find_builtins("op", text, types);
  for (uint32_t field = 0; field < types.size(); ++field) {
    const uint8_t builtin = builtins ? (*builtins)[field] : uint8_t{GPUPRIM_BUILTIN_NONE};
    const bool picks = builtin == GPUPRIM_BUILTIN_MIN || builtin == GPUPRIM_BUILTIN_MAX;
    if (is_half(types[field]) && !picks) types[field] = GPUPRIM_F32;
  }
  if (builtins) return {*builtins, types};
  return Operator(Scope::function("op", text, Scope::Names::a_and_b, types, types, arguments));
}

Formula formula_of(const expression::Builtins& builtins, const FieldTypes& types) {
  return recall(Recipe("builtin", builtins, types), [&] {
    return compose([&](Composer&, Builder& builder) {
      const Value a = builder.operand_a(types);
      return expression::apply_builtins(builder, builtins, a, builder.operand_b(types));
    });
  });
}

}  // namespace

Operator::Operator(const expression::Builtins& builtins, const FieldTypes& types)
    : builtins_(builtins), formula_(formula_of(builtins, types)) {}

Formula Operator::identity() const {
  Formula identity;
  for (const FieldType type : types()) {
    const uint64_t bits = is_builtin() ? expression::identity_bits(builtins_[identity.results.size()], type) : 0;
    identity.append_leaf({.opcode = GPUPRIM_NODE_CONSTANT, .type = type, .value = bits});
  }
  return identity;
}

Operator Operator::with_formula(Formula formula) const {
  Operator moved(std::move(formula));
  moved.builtins_ = builtins_;
  return moved;
}

gpuprim_operator Operator::describe(Operation& operation) const {
  gpuprim_operator description{.function = operation.function(formula_)};
  std::copy(builtins_.begin(), builtins_.end(), description.builtin);
  return description;
}

Fold make_fold(const Operand& in, const Operand& out, const char* op, const char* init, const Arguments& arguments) {
  require_numbers(in.name, *in.array);
  require_numbers(out.name, *out.array);
  Fold fold{make_operator(op != nullptr ? op : "sum", fields_of(out.array->type), arguments)};
  const FieldTypes types = fold.op.types();
  fold.in = converted(in.array->items, types, out.name);
  if (init != nullptr) fold.init = Scope(arguments).compose_init(init, types);
  return fold;
}

Operator sum_of(const FieldTypes& types) {
  expression::Builtins builtins;
  while (builtins.size() < types.size()) builtins.push_back(GPUPRIM_BUILTIN_SUM);
  return {builtins, types};
}

Fold sum_of_ones(FieldType type) {
  return {sum_of({type}), compose([&](Composer&, Builder& builder) { return builder.constant(type, 1); })};
}

gpuprim_reduce_operation describe_reduce(Operation& operation, const Fold& fold, const Destination& out,
                                         const Formula& empty) {
  gpuprim_reduce_operation reduce{
      .in = operation.input(fold.in), .op = fold.op.describe(operation), .init = operation.function(fold.init)};
  if (empty) {
    reduce.empty = operation.function(empty);
  } else {
    reduce.empty = fold.init ? reduce.init : operation.function(fold.op.identity());
  }
  reduce.out = operation.sink(out);
  return reduce;
}

gpuprim_scan_operation describe_scan(Operation& operation, const Fold& fold, const Destination& out, ScanForm form,
                                     bool in_place) {
  return {.in = operation.input(fold.in),
          .op = fold.op.describe(operation),
          .init = operation.function(fold.init),
          .out = operation.sink(out),
          .exclusive = form.exclusive,
          .total = form.total,
          .in_place = in_place};
}

Formula add_offsets(Call& call, const Extent& extent, const Formula& lengths, const Operator& sum) {
  Formula offsets = call.temporary({GPUPRIM_I64}, extent.length + 1);
  call.add(GPUPRIM_OPERATION_SCAN, extent, [&](Operation& operation) {
    return describe_scan(operation, {sum, lengths, sum.identity()}, Destination(offsets), {true, true});
  });
  return offsets;
}

}  // namespace gpuprim
