// Expected results for the cases whose peer does other work, or rounds otherwise. They are made on the peer's GPU, in
// plain ways that have nothing in common with gpuprim's kernels.
#pragma once

#include <gpuprim/gpuprim.h>

#include <cstdint>

namespace bench::reference {

// For float and double. The items must be multiples of 2^-90, and they and their sum below 2^37.
template <class Real>
Real exact_sum(const Real* in, uint64_t length);

// Even bins over [-limit, limit]. `limit` and `bins` are powers of two, which makes every edge exact.
void histogram(const float* in, uint64_t length, float limit, uint32_t* counts, int bins);

// Segments that cover all the items.
struct Offsets {
  const int* offsets;
  int segment_count;
  int length;
};

void segment_argmax(const uint32_t* in, Offsets segments, uint32_t* values, int32_t* indices);
void segment_exclusive_sums(const uint32_t* in, Offsets segments, uint32_t* out);
void segment_differences(const uint32_t* in, Offsets segments, uint32_t* out);

// Of unsigned integers, f32 or bf16.
struct Rows {
  const void* items;
  gpuprim_type type;
  uint64_t row_count;
  uint64_t row_length;
};

// Items [first, first + count) of each row's stable sort, largest first, and their places in the row.
void ranked(Rows rows, uint64_t first, uint64_t count, void* values, uint32_t* indices);

// The stable sort of f32 keys, and of their values unless those are null. CUB's would order the NaNs by their bits.
void sort_floats(const float* keys, float* sorted_keys, const uint32_t* values, uint32_t* sorted_values,
                 uint64_t length);

}  // namespace bench::reference
