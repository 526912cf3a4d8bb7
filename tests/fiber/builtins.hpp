// The built-in functions of HIP, for kernels that run on fibers. Define GPUPRIM_LANE_COUNT first.
// Only one fiber runs at a time, and only a meeting switches to another, so plain accesses are atomic.
#pragma once

#include "tests/fiber/machine.hpp"

#define GPUPRIM_EMULATED_LANES 1

namespace gpuprim::fiber {

// A kernel's `run` sets it.
inline Machine* machine = nullptr;

// More polls than any wait needs for which another block is still working.
inline constexpr unsigned max_idle_polls = 1U << 24U;

inline void count_poll() {
  if (++machine->idle_polls > max_idle_polls) machine->fault("deadlock: it waits for what no block writes", nullptr, 0);
}

inline int word_of_lane(int word, unsigned lane) {
  return static_cast<int>(machine->meet(Meeting::shuffle, static_cast<unsigned>(word), lane));
}

template <class T>
T exchange(T* address, T value) {
  const T old = *address;
  *address = value;
  return old;
}

}  // namespace gpuprim::fiber

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the vendors chose the names.

#define threadIdx (::gpuprim::fiber::machine->position->thread)
#define blockIdx (::gpuprim::fiber::machine->position->block)
#define gridDim (::gpuprim::fiber::machine->position->grid)

inline int __syncthreads_or(int vote, unsigned line = __builtin_LINE()) {
  return static_cast<int>(gpuprim::fiber::machine->meet(gpuprim::fiber::Meeting::barrier, vote != 0 ? 1 : 0, line));
}

inline void __syncthreads(unsigned line = __builtin_LINE()) { __syncthreads_or(0, line); }

inline void __threadfence() {}

inline unsigned __lane_id() { return gpuprim::fiber::machine->position->lane; }

inline unsigned long long __ballot(int vote) {
  return gpuprim::fiber::machine->meet(gpuprim::fiber::Meeting::ballot, vote != 0 ? 1 : 0, 0);
}

inline int __shfl(int word, int lane, int width = GPUPRIM_LANE_COUNT) {
  return gpuprim::fiber::word_of_lane(word, (__lane_id() & -width) + (lane & (width - 1)));
}

inline int __shfl_up(int word, unsigned delta, int width = GPUPRIM_LANE_COUNT) {
  const unsigned self = __lane_id();
  return gpuprim::fiber::word_of_lane(word, (self & (width - 1)) >= delta ? self - delta : self);
}

inline int __shfl_down(int word, unsigned delta, int width = GPUPRIM_LANE_COUNT) {
  const unsigned self = __lane_id();
  return gpuprim::fiber::word_of_lane(word, (~self & (width - 1)) >= delta ? self + delta : self);
}

inline int __shfl_xor(int word, int mask, int width = GPUPRIM_LANE_COUNT) {
  const unsigned self = __lane_id();
  return gpuprim::fiber::word_of_lane(word, (self ^ mask) <= (self | (width - 1)) ? self ^ mask : self);
}

inline unsigned __popc(unsigned bits) { return __builtin_popcount(bits); }
inline unsigned __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clz(unsigned bits) { return bits != 0 ? __builtin_clz(bits) : 32; }
inline int __clzll(unsigned long long bits) { return bits != 0 ? __builtin_clzll(bits) : 64; }

inline unsigned long long __brevll(unsigned long long bits) {
  bits = (bits & 0x5555555555555555ULL) << 1U | (bits >> 1U & 0x5555555555555555ULL);
  bits = (bits & 0x3333333333333333ULL) << 2U | (bits >> 2U & 0x3333333333333333ULL);
  bits = (bits & 0x0F0F0F0F0F0F0F0FULL) << 4U | (bits >> 4U & 0x0F0F0F0F0F0F0F0FULL);
  return __builtin_bswap64(bits);
}

inline unsigned __brev(unsigned bits) { return static_cast<unsigned>(__brevll(bits) >> 32U); }

// Overloads, not templates: a type that a GPU lacks must not compile here either.
#define GPUPRIM_ATOMIC(name, T, result)                  \
  inline T name(T* address, T value) {                   \
    const T old = *address;                              \
    return gpuprim::fiber::exchange<T>(address, result); \
  }
#define GPUPRIM_ORDER_ATOMICS(T)                          \
  GPUPRIM_ATOMIC(atomicMin, T, value < old ? value : old) \
  GPUPRIM_ATOMIC(atomicMax, T, value > old ? value : old)
#define GPUPRIM_WORD_ATOMICS(T)                                                        \
  GPUPRIM_ORDER_ATOMICS(T)                                                             \
  GPUPRIM_ATOMIC(atomicAdd, T, (old + value))                                          \
  GPUPRIM_ATOMIC(atomicAnd, T, (old & value))                                          \
  GPUPRIM_ATOMIC(atomicOr, T, (old | value))                                           \
  GPUPRIM_ATOMIC(atomicXor, T, (old ^ value))                                          \
  inline T atomicCAS(T* address, T expected, T value) {                                \
    return gpuprim::fiber::exchange(address, *address == expected ? value : *address); \
  }

GPUPRIM_WORD_ATOMICS(unsigned)
GPUPRIM_WORD_ATOMICS(unsigned long long)
GPUPRIM_ORDER_ATOMICS(int)
GPUPRIM_ORDER_ATOMICS(long long)
GPUPRIM_ATOMIC(atomicInc, unsigned, (old >= value ? 0 : old + 1))
GPUPRIM_ATOMIC(atomicAdd, float, (old + value))
GPUPRIM_ATOMIC(atomicAdd, double, (old + value))

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
