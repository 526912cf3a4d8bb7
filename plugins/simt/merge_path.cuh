// Merges `ways` sorted runs, a tile of the result at a time. One launch finds each tile's window, which is the stretch
// of every run that goes into it. The next brings windows into shared memory, where each thread merges a few items.
//
// Cuts can cross only if the input is not sorted. Items then stay where they are, so that none is lost or repeated.
#pragma once

#include "plugins/simt/block.cuh"
#include "plugins/simt/merge_arguments.h"

namespace gpuprim::simt {

using Item = In::Item;

// An index among all the items.
using Offset = Choose<long_offsets, u64, u32>;

struct Order {
  const Bindings& bound;
  GPUPRIM_DEVICE bool operator()(const Item& a, const Item& b) const { return Less::apply(bound, a, b).f0; }
};

// Runs that lie one after another.
struct Runs {
  Offset bounds[ways + 1];
};

// A place in each run.
struct Cut {
  Offset at[ways];
};

// The tile's slots up to ends[way] are filled from that run, each with the item at slot + shifts[way].
struct alignas(16) Window {
  u64 shifts[ways];
  u64 ends[ways];

  // With the items where they are: those before `middle` count as one run, and the others as a second.
  GPUPRIM_DEVICE static Window uncut(u64 tile, u64 middle, u64 count) {
    const u64 first = tile * tile_items;
    Window window;
#pragma unroll
    for (u32 way = 0; way < ways; ++way) {
      window.shifts[way] = first;
      window.ends[way] = lesser<u64>(greater(way == 0 ? middle : count, first) - first, tile_items);
    }
    return window;
  }

  GPUPRIM_DEVICE u32 end(u32 way) const { return static_cast<u32>(ends[way]); }
  GPUPRIM_DEVICE u32 count() const { return end(ways - 1); }
};

// Runs are read through an Input. Its reading(way, body) calls body(source, base), where that run's item at a position
// is the source's at position - base. Loads that choose their source one by one would wait for each other.
template <class Source>
struct OneSource {
  const Bindings& bound;

  template <class Body>
  GPUPRIM_DEVICE void reading(u32 /*way*/, Body body) const {
    body(Source{}, Offset{0});
  }
};

template <class Input>
GPUPRIM_DEVICE Item read_item(const Input& input, u32 way, Offset position) {
  Item item;
  input.reading(way, [&](auto source, Offset base) { item = source.at(input.bound, position - base); });
  return item;
}

// Moves the cut on by `step` items at a time, while that cannot take it past the `left` items that it still lacks. Of
// the items that are `step` ahead in their runs, the least has fewer than `step` before it in each of the others.
template <class Input>
GPUPRIM_DEVICE void advance_cut(const Input& input, const Runs& runs, Offset step, Offset& left, Cut& cut) {
  const Order less{input.bound};
  const auto reaches = [&](u32 way) { return runs.bounds[way + 1] - cut.at[way] >= step; };
  Item ahead[ways] = {};
  u32 moved = ways;
  for (; left > ways * (step - 1); left -= step) {
#pragma unroll
    for (u32 way = 0; way < ways; ++way) {
      if ((moved == ways || moved == way) && reaches(way)) ahead[way] = read_item(input, way, cut.at[way] + step - 1);
    }
    Item least{};
    moved = ways;
#pragma unroll
    for (u32 way = 0; way < ways; ++way) {
      if (!reaches(way) || (moved != ways && !less(ahead[way], least))) continue;
      least = ahead[way];
      moved = way;
    }
#pragma unroll
    for (u32 way = 0; way < ways; ++way) cut.at[way] += way == moved ? step : 0;
  }
}

// The cut before which lie the first `rank` items of the merge. Steps are powers of two, so all tiles look at the same
// few items until the steps are shorter than a tile, and those come from the cache.
template <class Input>
GPUPRIM_DEVICE Cut find_cut(const Input& input, const Runs& runs, Offset rank) {
  Cut cut;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) cut.at[way] = runs.bounds[way];
  for (Offset step = Offset{1} << bit_width(rank / (2 * ways)); step != 0; step /= 2) {
    advance_cut(input, runs, step, rank, cut);
  }
  return cut;
}

// It is empty if the cuts cross.
GPUPRIM_DEVICE void write_window(const MergeArguments& arguments, u64 tile, const Cut& first, const Cut& end) {
  bool crosses = false;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) crosses |= end.at[way] < first.at[way];
  if (crosses && arguments.disordered != 0) *global<u32>(arguments.disordered) = 1;
  Window window;
  u64 slot = 0;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) {
    window.shifts[way] = first.at[way] - slot;
    slot += crosses ? 0 : end.at[way] - first.at[way];
    window.ends[way] = slot;
  }
  global<Window>(arguments.windows)[tile] = window;
}

// A tile that reaches up to `rank` among all items ends at the `next` tile's cut, unless it is the last of its runs.
GPUPRIM_DEVICE Cut end_of_tile(const Runs& runs, u64 rank, Cut next) {
#pragma unroll
  for (u32 way = 0; way < ways; ++way) {
    if (rank >= runs.bounds[ways]) next.at[way] = runs.bounds[way + 1];
  }
  return next;
}

// For tiles that start `stride` items apart. runs_of(tile) is what the tile is cut from, and cut_at(runs, rank) cuts.
// A lane's tile ends at the cut of the next lane, so the last lane of a warp has no tile.
template <class RunsOf, class CutAt>
GPUPRIM_DEVICE void find_windows(const MergeArguments& arguments, u64 count, u32 stride, RunsOf runs_of, CutAt cut_at) {
  constexpr u32 warps = cut_threads / lanes;
  const u64 tiles = ceil_div<u64>(count, stride);
  for (u64 warp = u64{blockIdx.x} * warps + warp_index(); warp * (lanes - 1) < tiles; warp += gridDim.x * warps) {
    const u64 tile = warp * (lanes - 1) + lane_index();
    const Runs runs = runs_of(tile);
    const Cut first = cut_at(runs, tile < tiles ? static_cast<Offset>(tile * stride - runs.bounds[0]) : 0);
    const Cut end = end_of_tile(runs, (tile + 1) * stride, device::shuffle_down(first, 1));
    if (tile < tiles && lane_index() != lanes - 1) write_window(arguments, tile, first, end);
  }
}

// Gives the window of `tile`, and starts to fetch that of a later one. `middle` is as in Window::uncut.
template <class Input>
GPUPRIM_DEVICE Window take_window(const MergeArguments& arguments, const Input& input, u64 tile, u64 middle,
                                  u64 count) {
  if (arguments.windows == 0) return Window::uncut(0, middle, count);
  const Window* windows = global<Window>(arguments.windows);
  const Window window = windows[tile];
  const u32 disordered = arguments.disordered != 0 ? *global<u32>(arguments.disordered) : 0;
  const u64 later = tile + arguments.prefetched;
  if (const u32 way = thread_index(); way < ways && later * tile_items < count) {
    const u32 slot = way == 0 ? 0 : windows[later].end(way - 1);
    input.reading(way, [&](auto source, Offset base) {
      source.prefetch(input.bound, slot + windows[later].shifts[way] - base, windows[later].end(way) - slot);
    });
  }
  return disordered != 0 ? Window::uncut(tile, middle, count) : window;
}

struct MergeShared {
  Item items[tile_items + thread_items + 1];  // threads read a little past their runs
  u32 starts[threads];
  u32 disordered;
};

// The part of a window that one thread loads. Threads are dealt to the runs, so that each reads only one; they take an
// item more than they merge, which leaves enough of them.
struct Share {
  static constexpr u32 items = thread_items + 1;

  u32 way = ways;  // if it has none
  u32 first = 0;
  u32 last = 0;
  u32 stride = 0;
  Offset shift = 0;

  GPUPRIM_DEVICE explicit Share(const Window& window) {
    u32 member = thread_index();
#pragma unroll
    for (u32 run = 0; run < ways; ++run) {
      const u32 start = run == 0 ? 0 : window.end(run - 1);
      const u32 members = ceil_div(window.end(run) - start, items);
      if (member < members) {
        way = run;
        first = start + member;
        last = window.end(run) - 1;
        stride = members;
        shift = static_cast<Offset>(window.shifts[run]);
      }
      member -= members;
    }
  }

  // To load the last slot again costs less than a test.
  GPUPRIM_DEVICE u32 slot(u32 k) const { return lesser(first + k * stride, last); }
};

template <class Input>
GPUPRIM_DEVICE void load_tile(const Input& input, const Window& window, MergeShared& shared) {
  const Share share(window);
  if (share.way != ways) {
    input.reading(share.way, [&](auto source, Offset base) {
      Item items[Share::items];
#pragma unroll
      for (u32 k = 0; k < Share::items; ++k) items[k] = source.at(input.bound, share.slot(k) + (share.shift - base));
#pragma unroll
      for (u32 k = 0; k < Share::items; ++k) shared.items[share.slot(k)] = items[k];
    });
  }
  if (thread_index() == 0) shared.disordered = 0;
  __syncthreads();
}

template <class Sink>
GPUPRIM_DEVICE void store_tile(const Bindings& bound, u64 first, u32 count, const MergeShared& shared) {
  const Item* own = shared.items + thread_index();
  const auto left = static_cast<i32>(count - thread_index());
#pragma unroll
  for (u32 k = 0; k < thread_items; ++k) {
    if (static_cast<i32>(k * threads) < left)
      Sink::store(bound, first + thread_index() + k * threads, own[k * threads]);
  }
  __syncthreads();
}

// The first `count` of a thread's items go to the slots from `first` on.
GPUPRIM_DEVICE void put_items(const Item (&items)[thread_items], u32 first, u32 count, MergeShared& shared) {
  Item* slots = shared.items + first;
#pragma unroll
  for (u32 k = 0; k < thread_items; ++k) {
    if (k < count) slots[k] = items[k];
  }
  __syncthreads();
}

// Two neighbouring runs in shared memory.
struct RunPair {
  u32 first;
  u32 middle;
  u32 end;

  GPUPRIM_DEVICE u32 count() const { return end - first; }

  // Where the first run is cut by the first `rank` items of the merge. The second is cut at `opposite` that slot.
  GPUPRIM_DEVICE u32 cut(Order less, u32 rank, const MergeShared& shared) const {
    u32 low = first + rank - lesser(rank, end - middle);
    u32 high = lesser(first + rank, middle);
    while (low < high) {
      const u32 slot = (low + high) / 2;
      const bool beyond = less(shared.items[opposite(slot, rank) - 1], shared.items[slot]);
      high = beyond ? slot : high;
      low = beyond ? low : slot + 1;
    }
    return low;
  }
  GPUPRIM_DEVICE u32 opposite(u32 slot, u32 rank) const { return middle + rank + first - slot; }
};

// This loop is most of the work, and counts in bytes to save an instruction.
GPUPRIM_DEVICE void merge_serially(Order less, u32 a, u32 a_end, u32 b, u32 b_end, const MergeShared& shared,
                                   Item (&merged)[thread_items]) {
  constexpr u32 size = sizeof(Item);
  const auto* bytes = reinterpret_cast<const u8*>(shared.items);
  Item at_a = shared.items[a];
  Item at_b = shared.items[b];
  u32 a_byte = a * size;
  u32 b_byte = b * size;
#pragma unroll
  for (u32 k = 0; k < thread_items; ++k) {
    const bool takes_b = (a_byte >= a_end * size) | ((b_byte < b_end * size) & less(at_b, at_a));
    merged[k] = takes_b ? at_b : at_a;
    a_byte = takes_b ? a_byte : a_byte + size;
    b_byte = takes_b ? b_byte + size : b_byte;
    // One load for both sides has fewer bank conflicts than one for each.
    const Item next = *reinterpret_cast<const Item*>(bytes + (takes_b ? b_byte : a_byte));
    at_a = takes_b ? at_a : next;
    at_b = takes_b ? next : at_b;
  }
}

// Merges pairs of runs where they lie. The whole block calls, and this thread is the `member`th of those on `pair`.
GPUPRIM_DEVICE void merge_pairs(Order less, RunPair pair, u32 member, MergeShared& shared) {
  const u32 rank = lesser(member * thread_items, pair.count());
  const u32 end_rank = lesser(rank + thread_items, pair.count());
  const u32 a = pair.cut(less, rank, shared);
  shared.starts[thread_index()] = a;
  __syncthreads();

  const u32 a_end = end_rank == pair.count() ? pair.middle : shared.starts[thread_index() + 1];
  if (a_end - a > end_rank - rank) shared.disordered = 1;
  Item merged[thread_items];
  merge_serially(less, a, a_end, pair.opposite(a, rank), pair.opposite(a_end, end_rank), shared, merged);
  __syncthreads();

  put_items(merged, pair.first + rank, shared.disordered != 0 ? 0 : end_rank - rank, shared);
}

}  // namespace gpuprim::simt
