// Expressions composed at random, each as text and as a serial evaluation by the rules of docs/expressions.md.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "operand.hpp"

namespace gpuprim::test {

// The text is one of the trial's choices, and the values of its params and its table are data. It has no function
// whose last bits may differ between backends, and does not show the bits of a NaN that it computes.
class Composed {
 public:
  struct Variable {
    std::string name;
    Type type;
  };

  enum class Bound { nothing, params_and_table };

  Composed(Trial& trial, std::vector<Variable> variables, Bound bound = Bound::params_and_table);

  // Of the values of the variables, in their order.
  struct Function {
    std::string text;
    std::function<Item(const Item& first, const Item& second)> value;
  };

  [[nodiscard]] Function results(Type out) const;  // of any types, which a call must cast to `out`
  [[nodiscard]] Function predicate() const;
  [[nodiscard]] Function key() const;  // an unsigned integer

  [[nodiscard]] const Bindings& bindings() const { return bindings_; }

  // What is known of the params and the table.
  struct Constants {
    Items params{GPUPRIM_U8, 0};
    Items table{GPUPRIM_U8, 0};
  };

 private:
  Trial& trial_;
  std::vector<Variable> variables_;
  std::shared_ptr<Constants> constants_ = std::make_shared<Constants>();
  std::shared_ptr<Operand> table_;
  Bindings bindings_;
};

// The variables of a map or a predicate.
inline std::vector<Composed::Variable> item_and_index(Type type) { return {{"x", type}, {"i", GPUPRIM_I64}}; }

// Which of the items pass a predicate over the item and its index.
std::vector<bool> passing(const Composed::Function& predicate, const Items& items);

// The text of a function of x, for another variable.
inline std::string with_x_as(const std::string& variable, const Composed::Function& function) {
  return "(let x = " + variable + "; " + function.text + ")";
}

}  // namespace gpuprim::test
