// What the kernels of top-k share: entries, how results are stored, and how segments are cut into pieces.
#pragma once

#include "gpuprim/device/pair.hpp"
#include "plugins/simt/segments.cuh"
#include "plugins/simt/top_k_items.cuh"

namespace gpuprim::simt {

using Index = Choose<long_indices, u64, u32>;

// The better of two is the lesser.
using Entry = device::pair<Key, Index>;

// Worse than any item's.
GPUPRIM_DEVICE Entry no_entry() { return {~Key{0}, ~Index{0}}; }

GPUPRIM_DEVICE bool beats(Entry a, Entry b) {
  if constexpr (sizeof(Entry) == sizeof(u64)) {
    return (u64{a.key} << 32 | a.value) < (u64{b.key} << 32 | b.value);
  } else {
    return a < b;
  }
}

struct Contest {
  const TopKArguments& arguments;
  const Bindings& bound;

  GPUPRIM_DEVICE Segments segments() const { return {bound}; }
  GPUPRIM_DEVICE u32 wanted() const { return static_cast<u32>(arguments.wanted); }
  GPUPRIM_DEVICE Key key(const Item& item) const { return key_of(bound, item); }

  // `rank` counts from the round's first.
  GPUPRIM_DEVICE void store(u64 segment, ItemRange items, u64 rank, Entry entry) const {
    store_result(bound, segment * arguments.k + arguments.done + rank, entry.value < items.count,
                 items.first + entry.value, arguments.array_indices != 0 ? 0 : items.first);
  }

  // Each piece gets about its share of all the segments' items, so that the slots suffice unless offsets decrease.
  GPUPRIM_DEVICE u64 pieces_of(u64 count) const {
    constexpr u64 shortest = shortest_piece_tiles * tile_items;
    if (count < 2 * shortest || arguments.most_pieces == 1) return 1;
    const u64 stretch = greater(ceil_div(segments().offset(segments().count()), arguments.slots), shortest);
    return lesser(greater<u64>(count / stretch, 1), arguments.most_pieces);
  }

  GPUPRIM_DEVICE u32& listed_pieces() const { return global<u32>(arguments.totals)[0]; }
  GPUPRIM_DEVICE u32& listed_wholes() const { return global<u32>(arguments.totals)[1]; }
};

}  // namespace gpuprim::simt
