// Random cases. A combination is a primitive with the choices that cost a compile; its cases differ in all else.
#pragma once

#include <string>

#include "operand.hpp"

namespace gpuprim::test {

inline bool by_size(Type a, Type b) { return size_of(a) < size_of(b); }

// What a primitive takes as its main input.
struct Domain {
  Type (*any_type)(Random&);
  bool in_place = false;
  bool writes_input = false;
};

Layout any_layout(Random& random, Type type, const Domain& domain);

// A constant of this type adds a primitive to those that are drawn. `check` makes one case: it takes what may change a
// kernel from the trial's choices(), the same in each case, and the rest from its `random`.
struct RandomCases {
  using Check = void (*)(Trial&, Type, const Layout&);

  RandomCases(const char* name, Domain domain, Check check) noexcept;
};

}  // namespace gpuprim::test
