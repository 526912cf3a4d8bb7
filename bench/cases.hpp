// The cases. A family has a function for each kind of work, and a table row for each input that it is tried on.
#pragma once

#include <span>

#include "trial.hpp"

namespace bench {

struct Case {
  const char* name;
  const char* summary;
  // Gives the trial its operands and its two calls.
  void (*set_up)(Trial& trial, const Data& data);
  Data data;
};

std::span<const Case> fold_cases();
std::span<const Case> sort_cases();
std::span<const Case> select_cases();
std::span<const Case> segment_cases();
std::span<const Case> top_k_cases();
std::span<const Case> merge_cases();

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
