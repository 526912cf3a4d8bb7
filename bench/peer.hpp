// The peer: CUB, called as its users call it, with 32-bit counts, on the legacy default stream.
#pragma once

#include <algorithm>
#include <cstddef>

#include "gpu.hpp"

namespace bench::peer {

// While there is no memory, a call only sets `bytes`.
struct Scratch {
  gpu::Memory memory;
  size_t bytes = 0;

  [[nodiscard]] void* data() const { return memory.get(); }
};

inline Scratch scratch_for(const std::function<void(Scratch&)>& work) {
  Scratch scratch;
  work(scratch);
  scratch.memory = gpu::allocate(std::max<size_t>(scratch.bytes, 1));
  return scratch;
}

// Runs one of the functions below outside any timing, to make an input or an expected result.
template <class Function, class... Arguments>
void run(Function function, Arguments... arguments) {
  Scratch scratch = scratch_for([&](Scratch& sizing) { function(sizing, arguments...); });
  function(scratch, arguments...);
  gpu::synchronize();
}

inline void check(int error) { gpu::check(error, "CUB"); }

std::string version();

// The templates are for unsigned integers; `sum` and the sorts for float too.
template <class T>
void sum(Scratch& scratch, const T* in, T* out, int length);
void argmax(Scratch& scratch, const float* in, float* value, int64_t* index, int length);
template <class T>
void exclusive_sum(Scratch& scratch, const T* in, T* out, int length);
void inclusive_sum(Scratch& scratch, const float* in, float* out, int length);
void subtract_left(Scratch& scratch, const uint32_t* in, uint32_t* out, int length);
void subtract_left_in_place(Scratch& scratch, uint32_t* items, int length);
void segment_sums(Scratch& scratch, const uint32_t* in, uint32_t* out, const int* offsets, int segment_count);
void byte_histogram(Scratch& scratch, const uint8_t* in, uint32_t* counts, int length);
// Even bins over [-limit, limit).
void histogram(Scratch& scratch, const float* in, uint32_t* counts, int bins, float limit, int length);

template <class Key>
void sort_keys(Scratch& scratch, const Key* keys, Key* sorted_keys, int length);
template <class Key>
void sort_pairs(Scratch& scratch, const Key* keys, Key* sorted_keys, const uint32_t* values, uint32_t* sorted_values,
                int length);
void sort_segments(Scratch& scratch, const uint32_t* keys, uint32_t* sorted_keys, int length, const int* offsets,
                   int segment_count);

// The items whose lowest bit is `parity`.
template <class T>
void select(Scratch& scratch, const T* in, uint32_t parity, T* out, int* count, int length);
// The odd items, and then the even ones backwards.
void partition(Scratch& scratch, const uint32_t* in, uint32_t* out, int* count, int length);
void unique(Scratch& scratch, const uint32_t* keys, uint32_t* unique_keys, int* count, int length);
void run_length_encode(Scratch& scratch, const uint32_t* keys, uint32_t* unique_keys, uint32_t* lengths, int* count,
                       int length);
void sum_by_key(Scratch& scratch, const uint32_t* keys, const float* values, uint32_t* unique_keys, float* totals,
                int* count, int length);
void inclusive_sum_by_key(Scratch& scratch, const uint32_t* keys, const float* values, float* out, int length);

void merge_sort(Scratch& scratch, const uint32_t* keys, uint32_t* sorted_keys, int length);
void merge(Scratch& scratch, const uint32_t* a, int a_length, const uint32_t* b, int b_length, uint32_t* out);
// Thrust's, as CUB has none.
void lower_bound(Scratch& scratch, const uint32_t* sorted, int length, const uint32_t* queries, uint32_t* lower,
                 int query_count);

}  // namespace bench::peer
