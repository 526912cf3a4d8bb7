// Walks the segments, sorts the short ones stably, and claims a cell for each of the others.
//
// A short segment is cut into runs, one for each thread, and a tile is as many whole segments as the block has threads
// for. A thread sorts its run in registers, and then the runs of each segment are merged in pairs. So the time depends
// on the segments' lengths, and not on their keys.
#pragma once

#include "plugins/simt/segments.cuh"
#include "plugins/simt/short_sort_arguments.h"

namespace gpuprim::simt {

using Item = In::Item;
using Key = decltype(RadixKey::Item::f0);
using Offset = Choose<long_offsets, u64, u32>;

constexpr u32 longest_short = tile_runs * run_items;
// Segments of up to two items would leave most of a run empty, so they are sorted where they are found.
constexpr u32 longest_tiny = run_items >= 4 ? 2 : 0;

struct alignas(2 * sizeof(Offset)) Span {
  Offset first;
  u32 count;
};

struct ShortShared {
  // A merge reads one slot past its end.
  Item items[longest_short + longest_short / bank_items + 1];
  Span segments[short_threads];
  Span runs[short_threads];
  u32 run_ends[short_threads];  // of each segment
  u32 warp_totals[short_threads / lanes];
  u64 stretch[2];
  u32 taken;  // the segments that are in the tile

  // The gaps keep the runs of neighbouring threads in different banks.
  GPUPRIM_DEVICE Item& at(u32 slot) { return items[slot + slot / bank_items]; }
};

// For a whole warp. Blocks get stretches of about equal work, counting a segment as a run of items. Even if offsets
// decrease, each segment is in one stretch.
GPUPRIM_DEVICE void find_stretch(const Segments& segments, u64 (&stretch)[2]) {
  const u64 count = segments.count();
  const u64 low = segments.offset(0);
  const u64 length = ceil_div<u64>(greater(segments.offset(count), low) - low + count * run_items, gridDim.x);
  const u64 places[2] = {low + blockIdx.x * length, low + (blockIdx.x + 1) * length};
  u64 passed[2] = {};
  if (gridDim.x > 1) segments.count_passed(count, run_items, places, passed);
  if (lane_index() != 0) return;
  stretch[0] = blockIdx.x == 0 ? 0 : passed[0];
  stretch[1] = blockIdx.x + 1 == gridDim.x ? count : passed[1];
}

class ShortSort {
 public:
  GPUPRIM_DEVICE ShortSort(const ShortSortArguments& arguments, const Bindings& bound, ShortShared& shared)
      : arguments_(arguments), bound_(bound), shared_(shared) {}

  // Deals with as many of the segments from `first` to `end` as fit one tile, and tells how many those were.
  GPUPRIM_DEVICE u32 sort_tile(u64 first, u64 end) {
    const Segments segments{bound_};
    const u64 segment = first + thread_index();
    ItemRange range{};
    if (segment < end) {
      range = segments.range(segment);
      segments.report_fault(segment, arguments_.status);
    }
    const u32 taken = take_segments(range);
    const u32 runs = shared_.run_ends[taken - 1];
    if (thread_index() == taken - 1 && segment + 1 < end) prefetch_after(segment, range, end);
    if (thread_index() < taken) {
      if (range.count > longest_short) global<u64>(arguments_.claims)[range.first / (longest_short + 1)] = segment + 1;
      if (range.count != 0 && range.count <= longest_tiny) sort_tiny(range);
    }
    if (runs != 0) sort_runs(find_run(runs));
    return taken;
  }

 private:
  // Where a thread's run is.
  struct Placing {
    u32 segment_slot;
    u32 segment_count;  // 0 if the thread has no run
    u32 count;
  };

  GPUPRIM_DEVICE Key key(const Item& item) const { return RadixKey::apply(bound_, item, item, arguments_.word).f0; }
  GPUPRIM_DEVICE static u32 own_slot() { return thread_index() * run_items; }

  template <class Body>
  GPUPRIM_DEVICE void reading(Body body) const {
    if (arguments_.reads_output != 0) {
      body(Out{});
    } else {
      body(In{});
    }
  }

  GPUPRIM_DEVICE u32 take_segments(const ItemRange& range) {
    const u32 count = range.count > longest_tiny && range.count <= longest_short ? static_cast<u32>(range.count) : 0;
    const u32 runs = ceil_div(count, run_items);
    const u32 start = block_exclusive_sum(runs, shared_.warp_totals);
    shared_.segments[thread_index()] = {static_cast<Offset>(range.first), count};
    shared_.run_ends[thread_index()] = start + runs;
    if (start + runs > tile_runs) {
      if (start <= tile_runs) shared_.taken = thread_index();
    } else if (thread_index() == short_threads - 1) {
      shared_.taken = short_threads;
    }
    __syncthreads();
    return shared_.taken;
  }

  // The next tile probably has about as many items as this one, whose last segment is `segment`.
  GPUPRIM_DEVICE void prefetch_after(u64 segment, const ItemRange& range, u64 end) const {
    SegmentOffset::prefetch(bound_, segment + 1, static_cast<u32>(lesser<u64>(end - segment, short_threads)));
    if (SegmentBegin::present || range.count == 0) return;
    const u64 next = range.first + range.count;
    const u64 like_this = lesser<u64>(next - shared_.segments[0].first, longest_short);
    const auto count = static_cast<u32>(lesser(item_count(bound_) - next, like_this));
    reading([&](auto source) { source.prefetch(bound_, next, count); });
  }

  GPUPRIM_DEVICE void sort_tiny(const ItemRange& range) const {
    const u64 last = range.first + range.count - 1;
    Item items[2];
    reading([&](auto source) {
      items[0] = source.at(bound_, range.first);
      items[1] = source.at(bound_, last);
    });
    order_neighbours(items, 2);
    Out::store(bound_, range.first, items[0]);
    if (range.count == 2) Out::store(bound_, last, items[1]);
  }

  // Also tells the warp where the run is in memory.
  GPUPRIM_DEVICE Placing find_run(u32 runs) {
    const u32 own = thread_index();
    if (own >= runs) {
      shared_.runs[own] = {};
      return {};
    }
    u32 segment = own;
    if (shared_.run_ends[own] != own + 1 || shared_.segments[own].count == 0) {
      segment = 0;
#pragma unroll
      for (u32 step = short_threads / 2; step != 0; step /= 2) {
        if (shared_.run_ends[segment + step - 1] <= own) segment += step;
      }
    }
    const Span span = shared_.segments[segment];
    const u32 segment_slot = (shared_.run_ends[segment] - ceil_div(span.count, run_items)) * run_items;
    const u32 before = own_slot() - segment_slot;
    const u32 count = lesser(span.count - before, run_items);
    shared_.runs[own] = {static_cast<Offset>(span.first + before), count};
    return {segment_slot, span.count, count};
  }

  // Whether the warp's runs are all full, and follow each other in memory.
  GPUPRIM_DEVICE bool is_dense() const {
    const Span own = shared_.runs[thread_index()];
    const Offset expected = shared_.runs[warp_index() * lanes].first + lane_index() * run_items;
    return run_items > 1 && device::ballot(own.count != run_items || own.first != expected) == 0;
  }

  // Calls `body(k, shared item, index)` for the items of the warp's runs, with the lanes side by side.
  template <class Body>
  GPUPRIM_DEVICE void for_warp_items(bool dense, Body body) const {
    constexpr u32 stride = lanes + lanes / bank_items;
    const u32 first_slot = warp_index() * lanes * run_items + lane_index();
    const u32 first = first_slot + first_slot / bank_items;
    const Span* spans = &shared_.runs[first_slot / run_items];
    const u32 in_run = lane_index() % run_items;
    if (dense) {
      const u64 index = spans[0].first + in_run;
#pragma unroll
      for (u32 k = 0; k < run_items; ++k) body(k, shared_.items[first + k * stride], index + k * lanes);
      return;
    }
#pragma unroll
    for (u32 k = 0; k < run_items; ++k) {
      const Span span = spans[k * (lanes / run_items)];
      if (in_run < span.count) body(k, shared_.items[first + k * stride], static_cast<Offset>(span.first + in_run));
    }
  }

  GPUPRIM_DEVICE void sort_runs(const Placing& placing) {
    Item items[run_items] = {};
    warp_sync();
    const bool dense = is_dense();
    reading([&](auto source) {
      for_warp_items(dense, [&](u32 k, Item&, u64 index) { items[k] = source.at(bound_, index); });
    });
    for_warp_items(dense, [&](u32 k, Item& shared_item, u64) { shared_item = items[k]; });
    warp_sync();

    if (placing.count > 1) {
#pragma unroll
      for (u32 k = 0; k < run_items; ++k) items[k] = (&shared_.at(own_slot()))[k];
      order_neighbours(items, placing.count);
      share_run(items);
    }
#pragma unroll 1
    for (u32 width = run_items; __syncthreads_or(placing.segment_count > width) != 0; width *= 2) {
      const bool merged = merge(placing, width, items);
      __syncthreads();
      if (merged) share_run(items);
    }
    for_warp_items(dense, [&](u32, Item& shared_item, u64 index) { Out::store(bound_, index, shared_item); });
  }

  GPUPRIM_DEVICE void share_run(const Item (&items)[run_items]) {
#pragma unroll
    for (u32 k = 0; k < run_items; ++k) (&shared_.at(own_slot()))[k] = items[k];
  }

  template <class T>
  GPUPRIM_DEVICE static void swap_if(bool swaps, T& a, T& b) {
    const T first = a;
    if (swaps) {
      a = b;
      b = first;
    }
  }

  // An odd-even transposition sort of the first `count` items. Only neighbours are exchanged, so it is stable.
  template <u32 Size>
  GPUPRIM_DEVICE void order_neighbours(Item (&items)[Size], u32 count) const {
    Key keys[Size];
#pragma unroll
    for (u32 k = 0; k < Size; ++k) keys[k] = key(items[k]);
#pragma unroll
    for (u32 round = 0; round < Size; ++round) {
#pragma unroll
      for (u32 k = round % 2 + 1; k < Size; k += 2) {
        const bool swaps = (k < count) & (keys[k] < keys[k - 1]);
        swap_if(swaps, keys[k - 1], keys[k]);
        swap_if(swaps, items[k - 1], items[k]);
      }
    }
  }

  // Gives this thread's run of the merge of two sorted pieces of `width` items, or false if its piece has no partner.
  GPUPRIM_DEVICE bool merge(const Placing& placing, u32 width, Item (&items)[run_items]) const {
    const u32 before = (own_slot() - placing.segment_slot) & (2 * width - 1);
    const u32 first = own_slot() - before;
    const u32 middle = first + width;
    const u32 end = lesser(middle + width, placing.segment_slot + placing.segment_count);
    if (end <= middle) return false;

    // The earlier threads take the left piece up to slot `left`, and the right one up to `sum - left`.
    const u32 sum = own_slot() + middle;
    u32 left = greater(sum - lesser(sum, end), first);
    for (u32 high = lesser(own_slot(), middle); left < high;) {
      const u32 probe = (left + high) / 2;
      if (key(shared_.at(sum - 1 - probe)) < key(shared_.at(probe))) {
        high = probe;
      } else {
        left = probe + 1;
      }
    }

    u32 right = sum - left;
    Item left_item = shared_.at(left);
    Item right_item = shared_.at(right);
    Key left_key = key(left_item);
    Key right_key = key(right_item);
#pragma unroll
    for (u32 k = 0; k < run_items; ++k) {
      const bool takes_right = (right < end) & ((left >= middle) | (right_key < left_key));
      items[k] = left_item;
      if (takes_right) items[k] = right_item;
      const u32 next = (takes_right ? right : left) + 1;
      const Item item = shared_.at(next);
      const Key next_key = key(item);
      if (takes_right) {
        right = next;
        right_item = item;
        right_key = next_key;
      } else {
        left = next;
        left_item = item;
        left_key = next_key;
      }
    }
    return true;
  }

  const ShortSortArguments& arguments_;
  const Bindings& bound_;
  ShortShared& shared_;
};

GPUPRIM_DEVICE void short_sort(const ShortSortArguments& arguments, const Bindings& bound, ShortShared& shared) {
  if (warp_index() == 0) find_stretch(Segments{bound}, shared.stretch);
  __syncthreads();
  const u64 end = shared.stretch[1];
  for (u64 first = shared.stretch[0]; first < end;) first += ShortSort(arguments, bound, shared).sort_tile(first, end);
}

GPUPRIM_KERNEL(short_sort, ShortSortArguments, ShortShared, short_threads, short_blocks)

}  // namespace gpuprim::simt
