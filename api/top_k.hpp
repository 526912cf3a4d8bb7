// The best k items of an input, or of each of its segments.
#pragma once

#include "api/segments.hpp"

namespace gpuprim {

struct Best {
  uint64_t k;  // not 0
  bool descending;
  bool array_indices;
  const Array* values;   // either of these ...
  const Array* indices;  // ... may be null
};

// `segments` may be null; else the outputs have `room` for so many.
void add_top_k(Call& call, const Array& in, const Best& best, const Segments* segments = nullptr,
               const Extent& room = {});

}  // namespace gpuprim
