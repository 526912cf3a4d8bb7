// An outlet of plugin.h, and the way a warp fills it.
#pragma once

#include "plugins/simt/block.cuh"

namespace gpuprim::simt {

template <class Sink, class First, class Room>
struct Outlet {
  const Bindings& bound;

  GPUPRIM_DEVICE u64 first() const { return static_cast<u64>(First::at(bound, 0).f0); }
  GPUPRIM_DEVICE u64 room() const { return static_cast<u64>(Room::at(bound, 0).f0); }

  // The warp stores result_at(k) as result `number` + k, for each k below `count` that there is room for.
  template <class ResultAt>
  GPUPRIM_DEVICE void store(u64 number, u32 count, ResultAt result_at) const {
    if constexpr (Sink::present) {
      const u64 index = first() + number;
      const auto fitting = static_cast<u32>(lesser<u64>(count, greater(room(), index) - index));
      // Each turn after the first fills whole lines of memory.
      u32 k = lane_index() - static_cast<u32>(index) % lanes;
      if (k < fitting) Sink::store(bound, index + k, result_at(k));
#pragma unroll 4
      for (k += lanes; k < fitting; k += lanes) Sink::store(bound, index + k, result_at(k));
    }
  }

  // `status` is the address of the status word.
  GPUPRIM_DEVICE void report_lack_of_room(u64 results, u64 status) const {
    constexpr u32 output_too_small = 1;
    if (Sink::present && results != 0 && first() + results > room()) global<u32>(status)[output_too_small] = 1;
  }
};

}  // namespace gpuprim::simt
