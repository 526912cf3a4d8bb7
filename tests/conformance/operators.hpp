// Operators for the primitives that combine items: each as text and as its reference, with data that suits it.
#pragma once

#include <string>
#include <vector>

#include "harness.hpp"
#include "reference.hpp"

namespace gpuprim::test {

using reference::Builtin;

struct Operator {
  std::string text;
  Type in;
  reference::Fold fold;
  std::vector<Pattern> patterns;  // for each field; where it is uniform, any pattern of keys will do

  // Items whose fold is the same in any grouping.
  [[nodiscard]] Items input(Trial& trial, uint64_t length) const;

  // A NaN keeps its bits unless it passes through a wider accumulator.
  [[nodiscard]] Match match() const;

  [[nodiscard]] std::string name() const;
};

Operator builtin(const std::vector<Builtin>& ops, Type in, Type out);  // one for each field
Operator builtin(Builtin op, Type type);
Operator any_builtin(Random& random, Type type);

// Every built-in operator on every scalar type that has it.
std::vector<Operator> scalar_builtins();

// Sums into another type than the input's.
std::vector<Operator> converting_sums();

// Composes the maps x -> a.0 * x + a.1 on pairs of u32.
Operator affine();

// Associative, not commutative, and of several widths.
std::vector<Operator> custom_operators();

// For a random case: built-in operators, or an associative one that is composed at random. Most are on `type`, and the
// others on types of their own; only if `converts` can the output have another than the input.
Operator any_operator(Trial& trial, Type type, bool converts);

// An operator's `init`, passed in params so that a new value needs no new kernel.
class Init {
 public:
  Init(Trial& trial, const Operator& op, bool wanted);

  [[nodiscard]] const reference::Fold& fold() const { return fold_; }

  template <class Options>
  [[nodiscard]] Options options(const Operator& op) const {
    auto result = bindings_.options<Options>();
    result.op = op.text.c_str();
    result.init = text_.empty() ? nullptr : text_.c_str();
    return result;
  }

 private:
  reference::Fold fold_;
  std::string text_;
  Bindings bindings_;
};

// sin(i + phase) * 10^(i mod 7) as f32: nearly every grouping gives another sum.
Items rough_floats(uint64_t length, double phase);

}  // namespace gpuprim::test
