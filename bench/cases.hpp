// The cases. A family has a function for each kind of work, and a table row for each input that it is tried on.
// It also gives the same functions to the sweep.
#pragma once

#include <cmath>
#include <span>
#include <type_traits>

#include "sweep.hpp"

namespace bench {

struct Case {
  const char* name;
  const char* summary;
  SetUp set_up;
  Data data;
};

std::span<const Case> fold_cases();
std::span<const Case> sort_cases();
std::span<const Case> select_cases();
std::span<const Case> segment_cases();
std::span<const Case> top_k_cases();
std::span<const Case> merge_cases();

void sweep_folds(Sweep& sweep);
void sweep_sorts(Sweep& sweep);
void sweep_selects(Sweep& sweep);
void sweep_segments(Sweep& sweep);
void sweep_top_k(Sweep& sweep);
void sweep_merges(Sweep& sweep);
void sweep_custom(Sweep& sweep);

using enum gpu::Distribution;
using peer::Scratch;

constexpr uint64_t k64k = uint64_t{1} << 16U;
constexpr uint64_t k1m = uint64_t{1} << 20U;
constexpr uint64_t k16m = uint64_t{1} << 24U;
constexpr uint64_t k32m = uint64_t{1} << 25U;
constexpr uint64_t k64m = uint64_t{1} << 26U;
constexpr uint64_t k128m = uint64_t{1} << 27U;
constexpr uint64_t k256m = uint64_t{1} << 28U;

// For a second input that should have nothing to do with the first.
constexpr uint64_t kOtherSalt = uint64_t{1} << 40U;

inline int count(const Data& data) { return static_cast<int>(data.length); }
inline int count(const Buffer& buffer) { return static_cast<int>(buffer.length); }

// For float and the unsigned integers.
template <class T>
constexpr gpuprim_type kTypeOf = std::is_same_v<T, float> ? GPUPRIM_F32
                                 : sizeof(T) == 1         ? GPUPRIM_U8
                                 : sizeof(T) == 2         ? GPUPRIM_U16
                                 : sizeof(T) == 4         ? GPUPRIM_U32
                                                          : GPUPRIM_U64;

// Sums of normal floats grow as the root of their number. This is far above the rounding errors of any sound order of
// addition, and far below the total of a lost tile.
template <class T>
float sum_tolerance(const Data& data) {
  return std::is_same_v<T, float> ? 1e-4F * std::sqrt(static_cast<float>(data.length)) : 0;
}

// Peers for work that CUB does not do, or not quickly. The read is a sum that takes the bytes for f32.
inline std::function<void(Scratch&)> one_read(const Operand& in, uint64_t bytes) {
  const Buffer total{GPUPRIM_F32, 1};
  const int length = static_cast<int>(bytes / sizeof(float));
  return [=](Scratch& scratch) { peer::sum(scratch, in.peer<float>(), total.as<float>(), length); };
}

inline std::function<void(Scratch&)> one_copy(const Operand& in, uint64_t bytes) {
  const Buffer to{GPUPRIM_U8, bytes};
  return [=](Scratch& /*scratch*/) { gpu::copy(to.data(), in.data, bytes); };
}

}  // namespace bench
