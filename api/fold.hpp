// What reductions and scans share: the accumulator's type, the operator and the starting value.
#pragma once

#include "api/call.hpp"
#include "api/expression/builtin.hpp"

namespace gpuprim {

class Operator {
 public:
  Operator(const expression::Builtins& builtins, const FieldTypes& types);
  explicit Operator(Formula custom) : formula_(std::move(custom)) {}

  [[nodiscard]] bool is_builtin() const { return !builtins_.empty(); }
  [[nodiscard]] FieldTypes types() const { return formula_.types(); }
  [[nodiscard]] const Formula& formula() const { return formula_; }
  // A custom operator has none, and gives zeros.
  [[nodiscard]] Formula identity() const;
  // The same operator, with its tables elsewhere.
  [[nodiscard]] Operator with_formula(Formula formula) const;

  // Of a fold that takes so long for each item unless the operator is built in.
  [[nodiscard]] Effort effort(double per_item) const {
    return is_builtin() ? Effort{} : Effort{.per_item = per_item, .formula = &formula_, .may_be_cut = true};
  }

  gpuprim_operator describe(Operation& operation) const;

 private:
  expression::Builtins builtins_;
  Formula formula_;
};

struct Fold {
  Operator op;
  Formula in;    // in the operator's type
  Formula init;  // may be absent
};

// `op` and `init` are the caller's texts, and may be null.
Fold make_fold(const Operand& in, const Operand& out, const char* op, const char* init, const Arguments& arguments);

Operator sum_of(const FieldTypes& types);
// Counts items, in an integer type.
Fold sum_of_ones(FieldType type);

// The description of a reduction. By default an empty input gives `init`, else the operator's identity.
gpuprim_reduce_operation describe_reduce(Operation& operation, const Fold& fold, const Destination& out,
                                         const Formula& empty = {});

// The members are those of gpuprim_scan_operation.
struct ScanForm {
  bool exclusive = false;
  bool total = false;
};
gpuprim_scan_operation describe_scan(Operation& operation, const Fold& fold, const Destination& out, ScanForm form,
                                     bool in_place = false);

// Adds the exclusive scan of i64 `lengths` from 0, with its total, and gives the temporary that holds it.
Formula add_offsets(Call& call, const Extent& extent, const Formula& lengths, const Operator& sum);

}  // namespace gpuprim
