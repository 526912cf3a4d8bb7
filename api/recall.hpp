// Formulas that take longer to build than to copy, and that call after call needs again. All threads share a few
// hundred of them, and any may be forgotten at any time.
#pragma once

#include <bit>
#include <string_view>
#include <type_traits>

#include "api/formula.hpp"

namespace gpuprim {

// A name, which only one place in the code uses, and all the values that the formula depends on.
class Recipe {
 public:
  template <class... Parts>
  explicit Recipe(std::string_view name, const Parts&... parts) {
    add(name);
    (add(parts), ...);
  }

  void add(std::string_view text);
  template <class Number>
    requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void add(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      words_.push_back(std::bit_cast<uint64_t>(number));
    } else {
      words_.push_back(static_cast<uint64_t>(number));
    }
  }
  template <class Element>
  void add(const PerField<Element>& fields) {
    add(fields.size());
    for (const Element field : fields) add(field);
  }

  // Absent if none is kept.
  [[nodiscard]] Formula find() const;
  // Its columns are kept without their storage.
  void keep(const Formula& formula) const;

 private:
  SmallVector<uint64_t, 16> words_;
};

// What `make` returns, which has no columns.
template <class Make>
Formula recall(const Recipe& recipe, const Make& make) {
  Formula formula = recipe.find();
  if (!formula) {
    formula = make();
    recipe.keep(formula);
  }
  return formula;
}

// The same for one that reads only `source`, a plain formula of one field. Its type must follow from the recipe.
template <class Make>
Formula recall(const Recipe& recipe, const Formula& source, const Make& make) {
  Formula formula = recall(recipe, make);
  for (Column& column : formula.columns) {
    const bool itemwise = column.itemwise;
    column = source.column_of(0);
    column.itemwise = itemwise;
  }
  return formula;
}

}  // namespace gpuprim
