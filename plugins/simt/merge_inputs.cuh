// The operands of a merge or a set operation.
#pragma once

#include "plugins/simt/merge_path.cuh"

namespace gpuprim::simt {

// In and then Second, as two runs of one array.
struct Inputs {
  const Bindings& bound;
  Offset middle;
  Offset count;

  GPUPRIM_DEVICE Inputs(const MergeArguments& arguments, const Bindings& bindings)
      : bound(bindings),
        middle(static_cast<Offset>(item_count(bound))),
        count(middle + static_cast<Offset>(SecondCount::present ? static_cast<u64>(SecondCount::at(bound, 0).f0)
                                                                : arguments.second_length)) {}

  template <class Body>
  GPUPRIM_DEVICE void reading(u32 way, Body body) const {
    way == 0 ? body(In{}, Offset{0}) : body(Second{}, middle);
  }

  GPUPRIM_DEVICE Runs runs() const { return {{0, middle, count}}; }

  GPUPRIM_DEVICE Window window(const MergeArguments& arguments, u64 tile) const {
    return take_window(arguments, *this, tile, middle, count);
  }
};

GPUPRIM_DEVICE u64 room(const Bindings& bound) { return static_cast<u64>(Room::at(bound, 0).f0); }

// Stores the tile's first `count` items from `first` on, as far as there is room.
GPUPRIM_DEVICE void store_results(const Bindings& bound, u64 first, u32 count, const MergeShared& shared) {
  const u64 left = room(bound) - lesser(first, room(bound));
  store_tile<Out>(bound, first, static_cast<u32>(lesser<u64>(count, left)), shared);
}

GPUPRIM_DEVICE void check_room(const MergeArguments& arguments, const Bindings& bound, u64 results) {
  if (Out::present && results > room(bound)) *global<u32>(arguments.too_small_flag) = 1;
}

}  // namespace gpuprim::simt
