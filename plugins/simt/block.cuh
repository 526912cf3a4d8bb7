// A thread's place in its block, and what the threads of a block do together. It follows the generated prelude.
#pragma once

#include "gpuprim/device/warp.hpp"
#include "plugins/simt/arguments.h"
#include "plugins/simt/column.cuh"

namespace gpuprim::simt {

template <class Arguments>
struct ArgumentBlock {
  Bindings bindings;
  Arguments arguments;
};

struct NoShared {};

constexpr u32 lanes = device::lane_count;

GPUPRIM_DEVICE u32 thread_index() { return threadIdx.x; }
GPUPRIM_DEVICE u32 lane_index() { return threadIdx.x % lanes; }
GPUPRIM_DEVICE u32 warp_index() { return threadIdx.x / lanes; }

// The number of items: the call's length, or the count that the device holds.
GPUPRIM_DEVICE u64 item_count(const Bindings& bound) {
  if constexpr (Count::present) {
    return static_cast<u64>(Count::at(bound, 0).f0);
  } else {
    return bound.words[0];
  }
}

// The lowest lane of a mask; `lanes` if it is empty.
GPUPRIM_DEVICE u32 first_lane(device::lane_mask mask) { return device::count_lanes(~mask & (mask - 1)); }

// The highest lane of a mask that is not empty.
GPUPRIM_DEVICE u32 last_lane(device::lane_mask mask) { return bit_width(mask) - 1; }

#ifndef GPUPRIM_HAS_WARP_ARITHMETIC
GPUPRIM_DEVICE u32 warp_sum(u32 value) {
  return device::warp_reduce(value, [](u32 a, u32 b) { return a + b; });
}
GPUPRIM_DEVICE u32 warp_min(u32 value) {
  return device::warp_reduce(value, [](u32 a, u32 b) { return lesser(a, b); });
}
GPUPRIM_DEVICE u32 warp_max(u32 value) {
  return device::warp_reduce(value, [](u32 a, u32 b) { return greater(a, b); });
}
#endif

GPUPRIM_DEVICE u64 warp_max(u64 value) {
  const u32 high = warp_max(static_cast<u32>(value >> 32));
  return u64{high} << 32 | warp_max(value >> 32 == high ? static_cast<u32>(value) : 0U);
}
GPUPRIM_DEVICE u64 warp_min(u64 value) { return ~warp_max(~value); }
GPUPRIM_DEVICE u64 warp_sum(u64 value) {
  return device::warp_reduce(value, [](u64 a, u64 b) { return a + b; });
}

// Whether this block is the last of so many to come here. It then sees all that they stored before. `arrived` is in
// device memory, and starts as 0.
GPUPRIM_DEVICE bool is_last_block(u32& arrived, u32 blocks) {
  __syncthreads();
  if (blocks == 1) return true;
  bool is_last = false;
  if (thread_index() == 0) {
    __threadfence();
    is_last = atomicAdd(&arrived, 1U) == blocks - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}

// The sum of `value` over the earlier threads. Only the first `Warps` warps take part and get a result, but the whole
// block calls, and passes a barrier before `warp_totals` is used again.
template <class T, u32 Warps>
GPUPRIM_DEVICE T block_exclusive_sum(T value, T (&warp_totals)[Warps]) {
  static_assert(Warps <= lanes);
  const bool takes_part = warp_index() < Warps;
  T inclusive = 0;
  if (takes_part) {
    inclusive = device::warp_inclusive_scan(value, [](T a, T b) { return a + b; });
    if (lane_index() == lanes - 1) warp_totals[warp_index()] = inclusive;
  }
  __syncthreads();
  if (!takes_part) return 0;
  return warp_sum(lane_index() < warp_index() ? warp_totals[lane_index()] : T{0}) + inclusive - value;
}

}  // namespace gpuprim::simt
