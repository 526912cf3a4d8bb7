// When the CPU plugin wakes threads. The library's choice of device reckons with the same figures.
#pragma once

#include <cstdint>

namespace gpuprim {

// A thread is worth waking for so many items of a pass.
constexpr uint64_t kItemsPerThread = 65'536;
// About what merging an item costs, and what a search's query does, in items of a pass.
constexpr uint64_t kMergeCost = 4;
constexpr uint64_t kQueryCost = 32;

}  // namespace gpuprim
