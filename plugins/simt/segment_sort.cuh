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

GPUPRIM_DEVICE Queued queue_long(const Sorting& sorting, const ItemRange& range) {
  return queue_segment(sorting, sorting.totals().levels[0], range.first, range.count, Digits::at_top(sorting),
                       static_cast<Place>(sorting.arguments.from));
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
    const Queued queued = lane_index() == 0 ? queue_long(sorting, range) : Queued{};
    device::shuffle(queued, 0).link_chunks(sorting, lane_index(), lanes);
  }
}

// Takes the place of short_sort.cuh too, in one block with a thread for each segment. They are not ranges, and so are
// disjoint unless an offset decreases. Then all are dropped.
GPUPRIM_DEVICE void sort_list_few(const ListFewArguments& arguments, const Bindings& bound, NoShared& /*shared*/) {
  const Sorting sorting{arguments.sort, bound};
  const Segments segments{bound};
  const u32 segment = thread_index();
  ItemRange range{};
  bool decreases = false;
  if (segment < segments.count()) {
    range = segments.range(segment);
    decreases = segments.offset(segment + 1) < range.first;
    segments.report_fault(segment, arguments.status);
  }
  clear_totals(sorting);
  if (__syncthreads_or(decreases)) return;

  const bool is_long = range.count > finish_capacity;
  queue_jobs(sorting, range.first, is_long ? 0 : range.count, static_cast<Place>(arguments.sort.from));
  const Queued queued = is_long ? queue_long(sorting, range) : Queued{};
  for (device::lane_mask left = device::ballot(is_long); left != 0; left &= left - 1) {
    device::shuffle(queued, first_lane(left)).link_chunks(sorting, lane_index(), lanes);
  }
}

GPUPRIM_KERNEL(sort_list, SortArguments, NoShared, digits, 4)
GPUPRIM_KERNEL(sort_list_few, ListFewArguments, NoShared, digits, 1)

}  // namespace gpuprim::simt
