// Hands the segments that short_sort.cuh left to the levels of sort.cuh, or straight to its last kernel.
//
// A segment that runs into a later one is dropped, so those that remain are disjoint whatever the caller gave. That
// bounds the lists, and no block changes the items that another has counted.
#pragma once

#include "plugins/simt/segments.cuh"
#include "plugins/simt/sort.cuh"

namespace gpuprim::simt {

// For a whole warp. The search ends at the first claim, so all of them together read each cell about once.
GPUPRIM_DEVICE bool runs_into_another(const Segments& segments, const u64* claims, u64 cell, const ItemRange& range) {
  constexpr u32 in_flight = 16;
  const u64 end = range.first + range.count;
  const u64 last = (end - 1) / cell_items;
  for (u64 next = cell + 1; next < last; next += in_flight * lanes) {
    u64 found = 0;
#pragma unroll
    for (u32 k = 0; k < in_flight; ++k) found |= claims[lesser<u64>(next + k * lanes + lane_index(), last - 1)];
    if (device::ballot(found != 0) != 0) return true;
  }
  return last != cell && claims[last] != 0 && segments.range(claims[last] - 1).first < end;
}

// Takes the place of sort_start, with a warp for each cell. Until the first level counts, its rows hold the claims.
GPUPRIM_DEVICE void sort_list(const SortArguments& arguments, const Bindings& bound, NoShared& /*shared*/) {
  const Sorting sorting{arguments, bound};
  const Segments segments{bound};
  const u64* claims = global<u64>(arguments.rows);
  const auto from = static_cast<Place>(arguments.from);
  const u64 cells = item_count(bound) / cell_items;
  for (u64 cell = u64{blockIdx.x} * digit_warps + warp_index(); cell < cells; cell += u64{gridDim.x} * digit_warps) {
    if (claims[cell] == 0) continue;
    const ItemRange range = segments.range(claims[cell] - 1);
    if (runs_into_another(segments, claims, cell, range)) continue;
    if (range.count <= finish_capacity) {
      queue_jobs(sorting, range.first, lane_index() == 0 ? range.count : 0, from);
      continue;
    }
    Queued queued{};
    if (lane_index() == 0) {
      queued = queue_segment(sorting, sorting.totals().levels[0], range.first, range.count,
                             {0, shift_for(arguments.key_bits, digit_bits)}, from);
    }
    device::shuffle(queued, 0).link_chunks(sorting, lane_index(), lanes);
  }
}

GPUPRIM_KERNEL(sort_list, SortArguments, NoShared, digits, 4)

}  // namespace gpuprim::simt
