// Finds where runs of equal neighbours start.
#pragma once

#include "evaluator.hpp"

namespace gpuprim::cpu {

class RunFinder {
 public:
  RunFinder(const Program& keys, const Program& same, size_t capacity)
      : keys_(keys, capacity + 1), same_(same, capacity) {}

  bool starts_run(uint64_t index) { return index == 0 || *compare({index, 1}) == 0; }

  // Lists the places in `block` at which runs start, and returns their number. It reads the key before the block too,
  // unless it is told whether the `first_starts` one.
  size_t find(Range block, Place* places, std::optional<bool> first_starts = std::nullopt) {
    if (block.first == 0) first_starts = true;
    if (!first_starts.has_value()) return find_places(compare(block), block.count, 0, places);
    std::array<uint8_t, kBlockItems> same;
    same[0] = *first_starts ? 0 : 1;
    std::copy_n(compare({block.first + 1, block.count - 1}), block.count - 1, &same[1]);
    return find_places(same.data(), block.count, 0, places);
  }

 private:
  // Whether each item continues the run of the one before it.
  const uint8_t* compare(Range items) {
    const Block& earlier = keys_.at(Range{items.first - 1, items.count + 1});
    return same_.of(earlier, earlier.from(1), items)[0].as<uint8_t>();
  }

  Evaluator keys_;
  Evaluator same_;
};

}  // namespace gpuprim::cpu
