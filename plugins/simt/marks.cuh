// Marks: one bit for each item of a thread's share.
#pragma once

#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

static_assert(rows * run <= 32 && run < 32);
constexpr u32 all_marks = ~0U >> (32 - rows * run);

GPUPRIM_DEVICE constexpr u32 mark_of(u32 row, u32 k) { return 1U << (row * run + k); }
GPUPRIM_DEVICE bool is_marked(u32 marks, u32 row, u32 k) { return (marks & mark_of(row, k)) != 0; }
GPUPRIM_DEVICE u32 marks_in_row(u32 marks, u32 row) { return marks >> row * run & ((1U << run) - 1); }

// An item's place among those of its warp.
GPUPRIM_DEVICE u32 place_of(u32 row, u32 k) { return row * row_items + lane_index() * run + k; }

GPUPRIM_DEVICE u32 present_marks(const Share& share) {
  if (share.full) return all_marks;
  const u32 left = greater(share.left, 0);
  return static_cast<u32>((u64{1} << (left / row_items * run + lesser(left % row_items, run))) - 1);
}

// Marks the items for which a source of bools is true.
template <class Source>
GPUPRIM_DEVICE u32 load_marks(const Bindings& bound, const Share& share) {
  typename Source::Item flags[rows][run];
  const auto gather = [&] {
    u32 marks = 0;
#pragma unroll
    for (u32 item = 0; item < rows * run; ++item) marks |= flags[item / run][item % run].f0 ? 1U << item : 0;
    return marks;
  };
  if constexpr (run > 1) {
    if (share.full && Source::template holds_runs<run>(bound)) {
      load_runs<Source>(bound, share, flags);
      return gather();
    }
  }
  load_items<Source>(bound, share, flags);
  return gather();
}

// Marks the keys that are not the Same as the one before. `edge` is the address of the key before the warp's, or 0 if
// that is still in its place.
template <class Source, class Equal, class Key>
GPUPRIM_DEVICE u32 mark_heads(const Bindings& bound, const Share& share, const Key (&keys)[rows][run], u64 edge = 0) {
  Key outside[rows] = {};
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
    if (!share.has(row, 0) || (row == 0 && share.first == 0)) continue;
    const bool saved = row == 0 && edge != 0 && lane_index() == 0;
    outside[row] = saved ? *global<Key>(edge) : Source::at(bound, share.index(row, 0) - 1);
  }
  u32 heads = share.first == 0 ? 1 : 0;
#pragma unroll
  for (u32 row = 0; row < rows; ++row) {
#pragma unroll
    for (u32 k = 0; k < run; ++k) {
      if (!Equal::apply(bound, k == 0 ? outside[row] : keys[row][k - 1], keys[row][k]).f0) heads |= mark_of(row, k);
    }
  }
  return heads;
}

// Numbers the warp's marked items in order, from `rank` on, and calls visit(row, k, number) for each. Gives the next
// number.
template <class Visit>
GPUPRIM_DEVICE u32 rank_marked(u32 marks, u32 rank, Visit visit) {
  // One scan counts for several rows.
  constexpr u32 bits = row_items < 256 ? 8 : 16;
  constexpr u32 together = 32 / bits;
  constexpr u32 mask = (1U << bits) - 1;
#pragma unroll
  for (u32 first = 0; first < rows; first += together) {
    u32 counts = 0;
#pragma unroll
    for (u32 row = first; row < first + together; ++row) {
      if (row < rows) counts += node::popcount(marks_in_row(marks, row)) << (row - first) * bits;
    }
    const u32 through = device::warp_inclusive_scan(counts, [](u32 a, u32 b) { return a + b; });
    const u32 totals = device::shuffle(through, lanes - 1);
#pragma unroll
    for (u32 row = first; row < first + together; ++row) {
      if (row >= rows) continue;
      u32 own = rank + ((through - counts) >> (row - first) * bits & mask);
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        if (is_marked(marks, row, k)) visit(row, k, own++);
      }
      rank += totals >> (row - first) * bits & mask;
    }
  }
  return rank;
}

}  // namespace gpuprim::simt
