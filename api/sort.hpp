// A sort moves items that are made of the key's fields, the value's fields and the index.
#pragma once

#include "api/segments.hpp"

namespace gpuprim {

// The arrays of the keys, or of the values. Any may be absent.
struct Side {
  Operand in;
  Operand out;
  Operand spare;

  [[nodiscard]] uint32_t field_count() const { return in.array != nullptr ? in.array->items.results.size() : 0; }
};

struct Sort {
  Side keys;
  Side values;
  const Array* indices;
  bool relative;                 // indices count from the first item of a segment
  gpuprim_sort_operation order;  // the part of the description that says how keys compare
  Formula less;                  // takes its place, if present

  [[nodiscard]] Extent extent() const {
    return common_extent({keys.in.array, keys.out.array, keys.spare.array, values.in.array, values.out.array,
                          values.spare.array, indices});
  }
};

// `segments` may be null.
void add_sort(Call& call, const Sort& sort, const Segments* segments);

}  // namespace gpuprim
