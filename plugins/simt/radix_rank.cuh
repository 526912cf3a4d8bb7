// Finds where each item of a tile goes when the tile is ordered by one digit.
//
// In order: clear; rank every item; count, and start_at; then position. A barrier is needed at each semicolon.
#pragma once

#include "plugins/simt/block.cuh"
#include "plugins/simt/sort_state.h"

namespace gpuprim::simt {

#ifndef GPUPRIM_HAS_MATCH_DIGIT
GPUPRIM_DEVICE device::lane_mask match_digit(u32 digit) {
  device::lane_mask same = ~device::lane_mask{0};
#pragma unroll
  for (u32 bit = 0; bit < digit_bits; ++bit) {
    const bool set = (digit >> bit & 1) != 0;
    const device::lane_mask votes = device::ballot(set);
    same &= set ? votes : ~votes;
  }
  return same;
}
#endif

// The commonest digit of a few lanes, if many others share it; else `digits`.
GPUPRIM_DEVICE u32 common_digit(u32 digit) {
  constexpr u32 tries = 4;
  u32 best = lanes / 8 * 2 * digits + digits;
#pragma unroll
  for (u32 k = 0; k < tries; ++k) {
    const u32 tried = device::shuffle(digit, k * lanes / tries);
    best = greater(best, device::count_lanes(device::ballot(digit == tried)) * 2 * digits + tried);
  }
  return best % (2 * digits);
}

// To keep the order of equal digits, each warp holds a stretch of the tile and has its own counters.
template <u32 Threads>
struct RadixRank {
  static constexpr u32 warps = Threads / lanes;
  static_assert(Threads >= digits);

  alignas(16) u32 counters[warps][digits];
  u32 warp_totals[digits / lanes];

  template <bool Stable>
  GPUPRIM_DEVICE void clear() {
    if constexpr (Stable) {
      auto* runs = reinterpret_cast<Run<u32, 4>*>(counters[warp_index()]);
#pragma unroll
      for (u32 k = 0; k < digits / 4; k += lanes) runs[k + lane_index()] = {};
    } else if (thread_index() < digits) {
      counters[0][thread_index()] = 0;
    }
  }

  // How many items with this digit were ranked before. The whole warp calls, a row at a time. Lanes past the end of the
  // tile have the last digit, and are counted.
  GPUPRIM_DEVICE u32 rank_in_order(u32 digit) {
    u32& counter = counters[warp_index()][digit];
    const device::lane_mask peers = match_digit(digit);
    const u32 own = counter + device::count_lanes(peers & device::lanes_below());
    warp_sync();
    if (peers >> lane_index() == 1) counter = own + 1;
    warp_sync();
    return own;
  }

  // Adds, in any order, each item's rank to its digit in the high half. Lanes that share a counter wait for each other,
  // so a digit that many have is ranked by ballots.
  template <u32 Count, class Has>
  GPUPRIM_DEVICE void rank_in_any_order(u32 (&values)[Count], Has has) {
    u32* first = &counters[0][0];
    const u32 spare = digits + lane_index();
    const u32 common = common_digit(values[0]);
    if (common == digits) {
#pragma unroll
      for (u32 k = 0; k < Count; ++k) values[k] += atomicAdd(first + (has(k) ? values[k] : spare), 1U) << 16;
      return;
    }
    u32 commons = 0;
#pragma unroll
    for (u32 k = 0; k < Count; ++k) {
      const bool is_common = has(k) & (values[k] == common);
      const device::lane_mask peers = device::ballot(is_common);
      const u32 rank = atomicAdd(first + (has(k) & !is_common ? values[k] : spare), 1U);
      values[k] += (is_common ? commons + device::count_lanes(peers & device::lanes_below()) : rank) << 16;
      commons += device::count_lanes(peers);
    }
    const u32 before = device::shuffle(atomicAdd(first + (lane_index() == 0 ? common : spare), commons), 0);
#pragma unroll
    for (u32 k = 0; k < Count; ++k) values[k] += values[k] % digits == common ? before << 16 : 0;
  }

  // How many items have this thread's digit; 0 for the threads past the last digit.
  template <bool Stable>
  GPUPRIM_DEVICE u32 count() const {
    u32 count = 0;
    if (thread_index() < digits) {
#pragma unroll
      for (u32 set = 0; set < (Stable ? warps : 1); ++set) count += counters[set][thread_index()];
    }
    return count;
  }

  // For the first `digits` threads: sets the position of the digit's first item. Positions are 1 << `shift` apart.
  template <bool Stable>
  GPUPRIM_DEVICE void start_at(u32 position, u32 shift = 0) {
#pragma unroll
    for (u32 set = 0; set < (Stable ? warps : 1); ++set) {
      const u32 own = Stable ? counters[set][thread_index()] : 0;
      counters[set][thread_index()] = position;
      position += own << shift;
    }
  }

  // The rank is shifted as the positions are.
  template <bool Stable>
  GPUPRIM_DEVICE u32 position(u32 digit, u32 rank) const {
    return counters[Stable ? warp_index() : 0][digit] + rank;
  }
};

}  // namespace gpuprim::simt
