// Primitives that are worked in chunks. They take what the entry points have checked and lowered, and return when the
// outputs are written. An output is a writable formula, and is absent if it is not wanted.
#pragma once

#include "api/fold.hpp"
#include "api/sort.hpp"
#include "api/top_k.hpp"

namespace gpuprim::chunks {

struct Input {
  gpuprim_stream& stream;
  Extent extent;
  const Segments* segments = nullptr;
  std::optional<Extent> room = std::nullopt;  // if there are results for each segment, for how many
};

void transform(const Input& input, const Formula& items, const Formula& out);
void reduce(const Input& input, const Fold& fold, const Formula& out);
void scan(const Input& input, const Fold& fold, const Formula& out, ScanForm form);
void histogram(const Input& input, const Formula& items, const Formula& bin, const Array& counts);
void sort(const Input& input, const Sort& sort);
void top_k(const Input& input, const Array& in, const Best& best);

// The members are those of gpuprim_compact_operation.
struct Selection {
  Formula in;
  Formula way;
  Formula result;
  Formula out;
  Extent room;
  Formula count;
};
void select(const Input& input, const Selection& selection);

// Whether top-k keeps so many candidates on the device while the input streams past, and need not sort it.
bool keeps_candidates(gpuprim_device& device, const Array& in, uint64_t k);

}  // namespace gpuprim::chunks
