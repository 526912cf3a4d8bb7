// A stable sort by Less. Each tile is sorted on chip, and each pass then merges four runs into one, to and fro between
// Out and Spare. The count decides how many passes are needed, and so where the tiles go first; the others do nothing.
#pragma once

#include "plugins/simt/merge_probe.cuh"

namespace gpuprim::simt {

constexpr u32 way_bits = 2;
static_assert(ways == 1U << way_bits);

GPUPRIM_DEVICE u32 passes_for(u64 count) {
  return count == 0 ? 0 : ceil_div<u32>(bit_width((count - 1) / tile_items), way_bits);
}

// Where the items are while there are so many passes left.
struct Place {
  const Bindings& bound;
  u32 passes_left;

  GPUPRIM_DEVICE bool is_spare() const { return passes_left % 2 != 0; }

  template <class Body>
  GPUPRIM_DEVICE void reading(u32 /*way*/, Body body) const {
    is_spare() ? body(Spare{}, Offset{0}) : body(Out{}, Offset{0});
  }

  GPUPRIM_DEVICE void store(u64 tile, u32 count, const MergeShared& shared) const {
    const u64 first = tile * tile_items;
    is_spare() ? store_tile<Spare>(bound, first, count, shared) : store_tile<Out>(bound, first, count, shared);
  }
};

// Each thread sorts its own slots. Only neighbours are exchanged, which keeps equal items in order.
GPUPRIM_DEVICE void sort_in_registers(Order less, u32 count, MergeShared& shared) {
  const u32 first = lesser(thread_index() * thread_items, count);
  const u32 own = count - first;
  Item items[thread_items];
#pragma unroll
  for (u32 k = 0; k < thread_items; ++k) items[k] = (shared.items + first)[k];
#pragma unroll 1
  for (u32 round = 0; round < thread_items; round += 2) {
#pragma unroll
    for (u32 step = 0; step + 1 < thread_items; ++step) {
      const u32 k = step < thread_items / 2 ? 2 * step : 2 * (step - thread_items / 2) + 1;
      const Item earlier = items[k];
      const bool exchanges = (k + 1 < own) & less(items[k + 1], earlier);
      items[k] = exchanges ? items[k + 1] : earlier;
      items[k + 1] = exchanges ? earlier : items[k + 1];
    }
  }
  put_items(items, first, own, shared);
}

GPUPRIM_DEVICE void sort_tiles(const MergeArguments&, const Bindings& bound, MergeShared& shared) {
  const u64 count = item_count(bound);
  for (u64 tile = blockIdx.x; tile * tile_items < count; tile += gridDim.x) {
    const Window window = Window::uncut(tile, count, count);
    load_tile(OneSource<In>{bound}, window, shared);
    sort_in_registers(Order{bound}, window.count(), shared);
    const auto slot_of = [&](u32 thread) { return lesser(thread * thread_items, window.count()); };
#pragma unroll 1
    for (u32 half = 1; half * thread_items < window.count(); half *= 2) {
      const u32 member = thread_index() & (2 * half - 1);
      const u32 first = thread_index() - member;
      merge_pairs(Order{bound}, {slot_of(first), slot_of(first + half), slot_of(first + 2 * half)}, member, shared);
    }
    Place{bound, passes_for(count)}.store(tile, window.count(), shared);
  }
}

GPUPRIM_DEVICE void cut_tiles(const MergeArguments& arguments, const Bindings& bound, WarpCuts& cuts) {
  const u64 count = item_count(bound);
  const auto pass = static_cast<u32>(arguments.pass);
  if (pass >= passes_for(count)) return;
  const Place from{bound, passes_for(count) - pass};
  const u64 run_tiles = u64{1} << way_bits * pass;
  const auto runs_of = [&](u64 tile) {
    Runs runs;
#pragma unroll
    for (u32 way = 0; way <= ways; ++way) {
      const u64 first_tile = (tile & ~(ways * run_tiles - 1)) + way * run_tiles;
      runs.bounds[way] = static_cast<Offset>(lesser(first_tile * tile_items, count));
    }
    return runs;
  };
  if constexpr (may_cut_together) {
    if (arguments.cuts_together) return find_windows_together(arguments, from, count, runs_of, cuts);
  }
  from.reading(0, [&](auto source, Offset) {
    find_windows(arguments, count, tile_items, runs_of, [&](const Runs& runs, Offset rank) {
      return find_cut(OneSource<decltype(source)>{bound}, runs, rank);
    });
  });
}

// Two pairs at once, and then the pair of those. The first two may each end in a thread that is partly idle, which is
// why a tile has fewer items than its threads could hold.
GPUPRIM_DEVICE void merge_four_runs(Order less, const Window& window, MergeShared& shared) {
  const u32 first_threads = ceil_div(window.end(1), thread_items);
  const bool on_first = thread_index() < first_threads;
  const RunPair pair =
      on_first ? RunPair{0, window.end(0), window.end(1)} : RunPair{window.end(1), window.end(2), window.count()};
  merge_pairs(less, pair, on_first ? thread_index() : thread_index() - first_threads, shared);
  if (window.end(1) == 0 || window.end(1) == window.count()) return;
  merge_pairs(less, {0, window.end(1), window.count()}, thread_index(), shared);
}

GPUPRIM_DEVICE void merge_tiles(const MergeArguments& arguments, const Bindings& bound, MergeShared& shared) {
  const u64 count = item_count(bound);
  const auto pass = static_cast<u32>(arguments.pass);
  if (pass >= passes_for(count)) return;
  const Place from{bound, passes_for(count) - pass};
  for (u64 tile = blockIdx.x; tile * tile_items < count; tile += gridDim.x) {
    const Window window = take_window(arguments, from, tile, count, count);
    load_tile(from, window, shared);
    merge_four_runs(Order{bound}, window, shared);
    Place{bound, from.passes_left - 1}.store(tile, window.count(), shared);
  }
}

GPUPRIM_KERNEL(sort_tiles, MergeArguments, MergeShared, threads, blocks)
GPUPRIM_KERNEL(cut_tiles, MergeArguments, WarpCuts, cut_threads, 1)
GPUPRIM_KERNEL(merge_tiles, MergeArguments, MergeShared, threads, blocks)

}  // namespace gpuprim::simt
