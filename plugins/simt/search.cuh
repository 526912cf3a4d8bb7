// Lower and Upper = the bounds of each query of In among the items of Sorted.
//
// Few queries each make a binary search. Many repay an index: level 0 is Sorted, and each further level has the last of
// every `run` items of the one before. A search reads one node of `run` items, about a sector, on each level. The top
// level is a binary tree in shared memory, and those near it stay in the cache.
#pragma once

#include "plugins/simt/block.cuh"
#include "plugins/simt/search_arguments.h"

namespace gpuprim::simt {

using Item = In::Item;

// An index among the sorted items.
using Offset = Choose<long_offsets, u64, u32>;

struct alignas(16) Node {
  Item items[run];
};

// The children of item k are 2k and 2k + 1. In sorted order, the items that lanes look at would share one bank.
struct SearchShared {
  Item tree[tree_items];
};

// The levels lie in scratch from the top down. Each is filled up with copies of the last sorted item.
struct Levels {
  Offset count;
  u32 top = 0;
  bool indexed;

  GPUPRIM_DEVICE Levels(const SearchArguments& arguments, const Bindings& bound)
      : count(static_cast<Offset>(SortedCount::present ? static_cast<u64>(SortedCount::at(bound, 0).f0)
                                                       : arguments.sorted_length)) {
    const u64 queries = item_count(bound);
    indexed = queries >= indexed_queries && count != 0 && count / items_per_query <= queries;
    while (indexed && items(top) >= tree_items) ++top;
  }

  GPUPRIM_DEVICE Offset items(u32 level) const { return level == 0 ? count : (count - 1) >> run_bits * level; }
  GPUPRIM_DEVICE Offset nodes(u32 level) const { return items(level) / run + 1; }

  GPUPRIM_DEVICE Item sample(const Bindings& bound, u32 level, u64 k) const {
    return Sorted::at(bound, lesser<u64>((k + 1) << run_bits * level, count) - 1);
  }
};

GPUPRIM_DEVICE void build_index(const SearchArguments& arguments, const Bindings& bound, NoShared&) {
  const Levels levels(arguments, bound);
  Node* nodes = global<Node>(arguments.index);
  for (u32 level = levels.top; level != 0; nodes += levels.nodes(level--)) {
    const u64 items = u64{levels.nodes(level)} * run;
    for (u64 k = u64{blockIdx.x} * threads + thread_index(); k < items; k += u64{gridDim.x} * threads) {
      nodes[k / run].items[k % run] = levels.sample(bound, level, k);
    }
  }
}

GPUPRIM_DEVICE void plant_tree(const SearchArguments& arguments, const Bindings& bound, const Levels& levels,
                               SearchShared& shared) {
  const u32 depth = bit_width(levels.items(levels.top));
  const u32 last = static_cast<u32>(levels.items(levels.top));
  const auto plant = [&](auto item_of_rank) {
#pragma unroll 4
    for (u32 k = thread_index() + 1; k < 1U << depth; k += threads) {
      shared.tree[k] = item_of_rank(lesser(((2 * k + 1) << (depth - bit_width(k))) % (1U << depth) - 1, last));
    }
  };
  if (levels.top == 0) {
    plant([&](u32 rank) { return levels.sample(bound, 0, rank); });
  } else {
    plant([&](u32 rank) { return global<Node>(arguments.index)[rank / run].items[rank % run]; });
  }
  __syncthreads();
}

// The searches that a thread makes side by side.
struct Searches {
  const Bindings& bound;
  Item queries[rows];
  Offset places[rows];
  bool upper;

  GPUPRIM_DEVICE bool precedes(const Item& item, u32 row) const {
    return Less::apply(bound, upper ? queries[row] : item, upper ? item : queries[row]).f0 != upper;
  }

  GPUPRIM_DEVICE void bisect(Offset count) {
#pragma unroll
    for (u32 row = 0; row < rows; ++row) places[row] = 0;
    for (Offset left = count; left != 0; left /= 2) {
#pragma unroll
      for (u32 row = 0; row < rows; ++row) {
        places[row] += precedes(Sorted::at(bound, places[row] + left / 2), row) ? left - left / 2 : 0;
      }
    }
  }

  GPUPRIM_DEVICE void descend_tree(Offset items, const SearchShared& shared) {
    const u32 depth = bit_width(items);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) places[row] = 1;
    for (u32 step = 0; step < depth; ++step) {
#pragma unroll
      for (u32 row = 0; row < rows; ++row) places[row] = 2 * places[row] + precedes(shared.tree[places[row]], row);
    }
#pragma unroll
    for (u32 row = 0; row < rows; ++row) places[row] = lesser<Offset>(places[row] - (1U << depth), items);
  }

  // Goes down to a level of so many `items`, where load(place, node) reads what lies below a place.
  template <class Load>
  GPUPRIM_DEVICE void descend(Offset items, Load load) {
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
      Node node;
      load(places[row], node);
      places[row] *= run;
#pragma unroll
      for (u32 k = 0; k < run; ++k) places[row] += precedes(node.items[k], row);
      places[row] = lesser(places[row], items);
    }
  }

  GPUPRIM_DEVICE void descend_to_sorted(const Levels& levels) {
    bool whole = Sorted::holds_runs<run>(bound);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) whole &= places[row] < levels.count / run;
    if (whole) return descend(levels.count, [&](u64 at, Node& node) { Sorted::load_run(bound, at * run, node.items); });
    descend(levels.count, [&](u64 at, Node& node) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) node.items[k] = levels.sample(bound, 0, at * run + k);
    });
  }

  GPUPRIM_DEVICE void find(const SearchArguments& arguments, const Levels& levels, const SearchShared& shared) {
    if (!levels.indexed) return bisect(levels.count);
    descend_tree(levels.items(levels.top), shared);
    const Node* nodes = global<Node>(arguments.index);
    for (u32 level = levels.top; level > 1; --level) {
      nodes += levels.nodes(level);
      descend(levels.items(level - 1), [&](Offset at, Node& node) { node = nodes[at]; });
    }
    if (levels.top != 0) descend_to_sorted(levels);
  }
};

// A thread's queries lie a whole launch apart, so that few queries still spread over many blocks.
GPUPRIM_DEVICE void search(const SearchArguments& arguments, const Bindings& bound, SearchShared& shared) {
  const u64 count = item_count(bound);
  if (u64{blockIdx.x} * threads >= count) return;
  const Levels levels(arguments, bound);
  if (levels.indexed) plant_tree(arguments, bound, levels, shared);

  const u64 stride = u64{gridDim.x} * threads;
  for (u64 first = u64{blockIdx.x} * threads + thread_index(); first < count; first += rows * stride) {
    Searches searches{bound};
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
      if (first + row * stride < count) searches.queries[row] = In::at(bound, first + row * stride);
    }
#pragma unroll 1
    for (u32 side = Lower::present ? 0 : 1; side < (Upper::present ? 2 : 1); ++side) {
      searches.upper = side != 0;
      searches.find(arguments, levels, shared);
#pragma unroll
      for (u32 row = 0; row < rows; ++row) {
        const u64 i = first + row * stride;
        const Lower::Item place{static_cast<i64>(searches.places[row])};
        if (i < count) searches.upper ? Upper::store(bound, i, place) : Lower::store(bound, i, place);
      }
    }
  }
}

GPUPRIM_KERNEL(build_index, SearchArguments, NoShared, threads, blocks)
GPUPRIM_KERNEL(search, SearchArguments, SearchShared, threads, blocks)

}  // namespace gpuprim::simt
