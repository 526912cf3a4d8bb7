// Parts of formulas, as chunks need them.
#pragma once

#include "api/array.hpp"

namespace gpuprim::chunks {

// Items [first, first + length).
struct Span {
  uint64_t first = 0;
  uint64_t length = 0;

  [[nodiscard]] uint64_t end() const { return first + length; }
};

// The items of `span` as a formula of their own. The index keeps its meaning.
Formula part_of(Formula formula, Span span);

// Fields [first, first + count). Those of a writable formula are writable.
Formula some_fields(const Formula& formula, uint32_t first, uint32_t count);

// Indices that count from `first` items earlier; -1 stays.
Formula shifted_indices(const Formula& indices, uint64_t first);

}  // namespace gpuprim::chunks
