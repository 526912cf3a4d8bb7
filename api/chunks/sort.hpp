// A sort of more items than the device holds, which top-k also builds on.
#pragma once

#include "api/chunks/primitives.hpp"
#include "api/chunks/workspace.hpp"

namespace gpuprim::chunks {

// Longer chunks give fewer runs.
inline constexpr uint64_t sorting_bytes = 8 * streaming_bytes;

// The members are those of a Sort.
struct Order {
  gpuprim_sort_operation keys;
  Formula less;
};

// Sorts `items` into `out`, which has all their fields.
void add_sort(Call& call, const Extent& extent, const Formula& items, const Order& order, const Formula& out);

// Gives `write` the first `ranks` of the sorted items, a part at a time and in order: on the device, and where they go.
using WriteRanks = std::function<void(const Formula& sorted, Span ranks)>;
void sort_chunks(Workspace& workspace, const Formula& items, uint64_t length, const Order& order, uint64_t ranks,
                 const WriteRanks& write);

}  // namespace gpuprim::chunks
