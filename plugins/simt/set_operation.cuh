// A set operation on In and Second. Among equal items, the nth of one input is the partner of the nth of the other.
// Cuts are those of a merge, moved so that they part no partners; what lies between two is then a set operation of its
// own. The tiles are gone through twice: to count their results, and to write them.
#pragma once

#include "plugins/simt/merge_inputs.cuh"

namespace gpuprim::simt {

// A cut may move back by one item.
constexpr u32 tile_stride = tile_items - 1;
constexpr u32 most_results = thread_items + 1;

struct SetShared {
  MergeShared tile;
  u32 warp_results[threads / lanes];
  u32 results;
};

struct SumShared {
  u64 warp_results[threads / lanes];
};

// For how many of 0, 1, 2... below `limit` it `holds`. Few steps are needed if that is few.
template <class Index, class Holds>
GPUPRIM_DEVICE Index gallop(Index limit, Holds holds) {
  Index found = 0;
  bool grows = true;
  for (Index step = 1; step != 0; step = grows ? 2 * step : step / 2) {
    const bool advances = step <= limit - found && holds(found + step - 1);
    found += advances ? step : 0;
    grows &= advances;
  }
  return found;
}

// For the cut at `a` and `b` of the runs [0, middle) and [middle, end). A merge takes equal items from the first run
// first, so some of those are traded for their partners.
template <class Index, class Read>
GPUPRIM_DEVICE void balance(Read read, Order less, Index middle, Index end, Index& a, Index& b) {
  if (a == 0 || b == end) return;
  const Item key = read(a - 1);
  if (less(key, read(b))) return;
  const auto equals_before = [&](Index place, Index limit) {
    return gallop(limit, [&](Index k) { return !less(read(place - 1 - k), key); });
  };
  const Index in_first = equals_before(a, a);
  const Index excess = in_first - lesser(in_first, equals_before(b, b - middle));
  const Index traded = gallop(lesser<Index>(excess / 2, end - b), [&](Index k) { return !less(key, read(b + k)); });
  a -= traded == excess / 2 ? excess - traded : traded;
  b += traded;
}

GPUPRIM_DEVICE void cut_tiles(const MergeArguments& arguments, const Bindings& bound, NoShared&) {
  const Inputs inputs(arguments, bound);
  const auto balanced_cut = [&](const Runs& runs, Offset rank) {
    Cut cut = find_cut(inputs, runs, rank);
    const auto read = [&](Offset position) { return read_item(inputs, position < inputs.middle ? 0 : 1, position); };
    balance(read, Order{bound}, inputs.middle, inputs.count, cut.at[0], cut.at[1]);
    return cut;
  };
  find_windows(arguments, inputs.count, tile_stride, [&](u64) { return inputs.runs(); }, balanced_cut);
}

// Walks the thread's part of the tile. Gives a bit for each of `items` that is a result.
GPUPRIM_DEVICE u32 find_results(Order less, u32 keeps, RunPair pair, MergeShared& shared, Item (&items)[most_results]) {
  const u32 rank = lesser(thread_index() * thread_items, pair.end);
  u32 a = pair.cut(less, rank, shared);
  u32 b = pair.opposite(a, rank);
  balance([&](u32 slot) { return shared.items[slot]; }, less, pair.middle, pair.end, a, b);
  shared.starts[thread_index()] = a | b << 16;
  __syncthreads();

  const u32 ends = thread_index() == threads - 1 ? pair.middle | pair.end << 16 : shared.starts[thread_index() + 1];
  u32 kept = 0;
#pragma unroll
  for (u32 k = 0; k < most_results; ++k) {
    const Item at_a = shared.items[a];
    const Item at_b = shared.items[b];
    const bool has_a = a < (ends & 0xFFFF);
    const bool has_b = b < ends >> 16;
    const bool takes_a = has_a & !(has_b & less(at_b, at_a));
    const bool takes_b = has_b & !(takes_a & less(at_a, at_b));
    const u32 kind = takes_a ? (takes_b ? keeps_partners : keeps_lone_first) : (takes_b ? keeps_lone_second : 0);
    items[k] = takes_a ? at_a : at_b;
    kept |= (keeps & kind) != 0 ? 1U << k : 0;
    a += takes_a;
    b += takes_b;
  }
  return kept;
}

GPUPRIM_DEVICE void report_results(const MergeArguments& arguments, const Bindings& bound, u64 results) {
  Total::store(bound, 0, {static_cast<i64>(results)});
  check_room(arguments, bound, results);
}

// Input that is not sorted can give more results than the tile has items; those are dropped.
GPUPRIM_DEVICE void combine_tile(const MergeArguments& arguments, const Inputs& inputs, u64 tile, SetShared& shared) {
  const Window window = inputs.window(arguments, tile);
  load_tile(inputs, window, shared.tile);
  Item items[most_results];
  const u32 kept = find_results(Order{inputs.bound}, static_cast<u32>(arguments.keeps),
                                {0, window.end(0), window.count()}, shared.tile, items);
  const u32 own_results = __popc(kept);
  u32 slot = block_exclusive_sum(own_results, shared.warp_results);
  if (thread_index() == threads - 1) {
    shared.results = lesser(slot + own_results, window.count());
    if (arguments.windows == 0) {
      report_results(arguments, inputs.bound, shared.results);
    } else if (arguments.writes == 0) {
      global<u64>(arguments.results)[tile] = shared.results;
    }
  }
  if (!Out::present || arguments.writes == 0) return;

#pragma unroll
  for (u32 k = 0; k < most_results; ++k) {
    if ((kept >> k & 1) != 0 && slot < tile_items) shared.tile.items[slot++] = items[k];
  }
  __syncthreads();
  const u64 first = arguments.windows == 0 ? 0 : global<u64>(arguments.results)[tile];
  store_results(inputs.bound, first, shared.results, shared.tile);
}

GPUPRIM_DEVICE void combine_tiles(const MergeArguments& arguments, const Bindings& bound, SetShared& shared) {
  const Inputs inputs(arguments, bound);
  const u64 tiles = arguments.windows == 0 ? 1 : ceil_div<u64>(inputs.count, tile_stride);
  for (u64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) combine_tile(arguments, inputs, tile, shared);
}

// One block turns each tile's results into those of the tiles before it.
GPUPRIM_DEVICE void sum_results(const MergeArguments& arguments, const Bindings& bound, SumShared& shared) {
  u64* results = global<u64>(arguments.results);
  const u64 tiles = ceil_div<u64>(Inputs(arguments, bound).count, tile_stride);
  const u64 each = ceil_div<u64>(tiles, threads);
  const u64 first = thread_index() * each;
  const u64 end = lesser(first + each, tiles);
  u64 sum = 0;
  for (u64 tile = first; tile < end; ++tile) sum += results[tile];
  sum = block_exclusive_sum(sum, shared.warp_results);
  for (u64 tile = first; tile < end; ++tile) {
    const u64 own = results[tile];
    results[tile] = sum;
    sum += own;
  }
  if (thread_index() == threads - 1) report_results(arguments, bound, sum);
}

GPUPRIM_KERNEL(cut_tiles, MergeArguments, NoShared, cut_threads, 1)
GPUPRIM_KERNEL(combine_tiles, MergeArguments, SetShared, threads, blocks)
GPUPRIM_KERNEL(sum_results, MergeArguments, SumShared, threads, 1)

}  // namespace gpuprim::simt
