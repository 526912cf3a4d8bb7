// How the sort's kernels reach items, and see their keys as unsigned integers.
#pragma once

#include "plugins/simt/block.cuh"
#include "plugins/simt/sort_state.h"

namespace gpuprim::simt {

using Item = In::Item;
using Key = decltype(RadixKey::Item::f0);

// An index among all the items.
using Offset = Choose<long_offsets, u64, u32>;

constexpr bool counts_ahead = ahead_length != 0;

struct Sorting {
  const SortArguments& arguments;
  const Bindings& bound;

  GPUPRIM_DEVICE SortTotals& totals() const { return *global<SortTotals>(arguments.totals); }
  GPUPRIM_DEVICE SortLevel& level() const { return totals().levels[arguments.level]; }
  GPUPRIM_DEVICE SortSegment& segment(u32 index) const { return global<SortSegment>(arguments.segments)[index]; }
  GPUPRIM_DEVICE SortChunk& chunk(u32 index) const { return global<SortChunk>(arguments.chunks)[index]; }

  GPUPRIM_DEVICE bool fills_head() const { return Head::present && arguments.head_length != 0; }

  // Of `count` sorted items from `first` on, how many are wanted.
  GPUPRIM_DEVICE u64 wanted(u64 first, u64 count) const {
    return fills_head() ? lesser(count, greater(arguments.head_length, first) - first) : count;
  }

  GPUPRIM_DEVICE Key key(const Item& item) const { return RadixKey::apply(bound, item, item, arguments.word).f0; }

  // Only where the sort is not always stable, and the item is not distinct.
  template <class Inverse = ItemOfKey>
  GPUPRIM_DEVICE Item item_of(Key key) const {
    if constexpr (Inverse::present) {
      return Inverse::apply(bound, {key}, {key});
    } else {
      return {};
    }
  }

  // Whether one of the items could be told from another with an equal key, so that their order must be kept.
  template <u32 Count>
  GPUPRIM_DEVICE bool has_distinct(const Item (&items)[Count]) const {
    bool found = false;
#pragma unroll
    for (u32 k = 0; k < Count; ++k) found |= Distinct::apply(bound, items[k], items[k]).f0;
    return found;
  }

  // Call `body` with the source or sink of a place, so that its loops are compiled for each without a branch.
  template <class Body>
  GPUPRIM_DEVICE void reading(Place place, Body body) const {
    if (place == Place::input) {
      body(In{});
    } else {
      writing(place, body);
    }
  }
  template <class Body>
  GPUPRIM_DEVICE void writing(Place place, Body body) const {
    if (place == Place::output) {
      body(Out{});
    } else {
      body(Spare{});
    }
  }

  // items[k] = the item at first + k * Stride, for k * Stride < left.
  template <u32 Stride, u32 Count>
  GPUPRIM_DEVICE void load(Place place, u64 first, i32 left, Item (&items)[Count]) const {
    reading(place, [&](auto source) {
#pragma unroll
      for (u32 k = 0; k < Count; ++k) {
        items[k] = static_cast<i32>(k * Stride) < left ? source.at(bound, first + k * Stride) : Item{};
      }
    });
  }

  // The same, with `meanwhile` done while the items are on their way from memory.
  template <u32 Stride, class Source = In, u32 Count, class Work>
  GPUPRIM_DEVICE void load(Place place, u64 first, i32 left, Item (&items)[Count], Work meanwhile) const {
    const auto has = [&](u32 k) { return static_cast<i32>(k * Stride) < left; };
    if constexpr (Source::defers) {
      if (place == Place::input) {
#pragma unroll
        for (u32 k = 0; k < Count; ++k) items[k] = has(k) ? Source::raw_at(bound, first + k * Stride) : Item{};
      }
    }
    if (!Source::defers || place != Place::input) load<Stride>(place, first, left, items);
    meanwhile();
    if constexpr (Source::defers) {
      if (place == Place::input) {
#pragma unroll
        for (u32 k = 0; k < Count; ++k) {
          if (has(k)) items[k] = Source::from_raw(bound, first + k * Stride, items[k]);
        }
      }
    }
  }

  GPUPRIM_DEVICE void prefetch(Place place, u64 first, u32 count) const {
    reading(place, [&](auto source) { source.prefetch(bound, first, count); });
  }
};

// The lowest and highest of some keys.
struct KeyRange {
  Key lowest = ~Key{0};
  Key highest = 0;

  GPUPRIM_DEVICE void add(Key low, Key high) {
    lowest = lesser(lowest, low);
    highest = greater(highest, high);
  }
  GPUPRIM_DEVICE KeyRange across_warp() const { return {warp_min(lowest), warp_max(highest)}; }
  GPUPRIM_DEVICE u32 bits() const { return bit_width(static_cast<Key>(highest - lowest)); }

  // For all threads. The block passes a barrier here, and must pass another before `of_warps` is used again.
  template <u32 Warps>
  GPUPRIM_DEVICE KeyRange across_block(Key (&of_warps)[2][Warps]) const {
    const KeyRange own = across_warp();
    if (lane_index() == 0) {
      of_warps[0][warp_index()] = own.lowest;
      of_warps[1][warp_index()] = own.highest;
    }
    __syncthreads();
    return KeyRange{of_warps[0][lane_index() % Warps], of_warps[1][lane_index() % Warps]}.across_warp();
  }
};

// Where a sample is taken, of some that are about `gap` apart. The jitter avoids a period of the data.
GPUPRIM_DEVICE u64 sample_at(u32 number, u64 gap) { return number * gap + (gap * (number * 0x9E3779B9U >> 22) >> 10); }

// The shift that leaves the top `kept` of `bits` bits.
GPUPRIM_DEVICE u32 shift_for(u32 bits, u32 kept) { return bits > kept ? bits - kept : 0; }

}  // namespace gpuprim::simt
