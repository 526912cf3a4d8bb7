// Merges by a `less` that is worth evaluating only on many pairs at once. Merge paths cut the work into tasks for the
// threads, and a task into lanes, which all take their next item in step.
#pragma once

#include "comparer.hpp"

namespace gpuprim::cpu {

constexpr int64_t kLaneItems = 64;
constexpr int64_t kMergeTaskItems = 256 * kLaneItems;

// A stretch of each of two sorted inputs.
struct RunPair {
  int64_t a;
  int64_t a_end;
  int64_t b;
  int64_t b_end;

  [[nodiscard]] int64_t count() const { return a_end - a + b_end - b; }
};

using RunPairs = std::span<const RunPair>;

// Two evaluators, even where both read the same items.
struct MergeInputs {
  Evaluator& a;
  Evaluator& b;
};

class Merger {
 public:
  // For a call on `count` items.
  Merger(const Order& order, uint64_t count);

  [[nodiscard]] Comparer& comparer() { return comparer_; }

  // Replaces `parts` with the pairs that give each `size` results of each of `pairs`. Every item is in one of them,
  // even if the inputs are not sorted.
  void split(MergeInputs inputs, RunPairs pairs, int64_t size, std::vector<RunPair>& parts);

  // For pairs of at most kMergeTaskItems in all. Calls take(index, from_b) for each of their items, in merged order.
  template <class Take>
  void merge(MergeInputs inputs, RunPairs pairs, Take take) {
    split(inputs, pairs, kLaneItems, lanes_);
    for_each_block({0, lanes_.size()}, [&](Range batch) {
      const RunPairs lanes = RunPairs(lanes_).subspan(batch.first, batch.count);
      choose_sides(inputs, lanes);
      for (size_t k = 0; k < lanes.size(); ++k) walk(lanes[k], sides_[k], take);
    });
  }

 private:
  // The search for where `a` is cut, between `low` and `high`. `b` is cut at `sum` less that.
  struct Path {
    int64_t low;
    int64_t high;
    int64_t sum;
  };

  template <class Take>
  static void walk(RunPair lane, uint64_t sides, Take& take) {
    for (int64_t left = lane.count(); left != 0; --left, sides >>= 1U) {
      const auto from_b = static_cast<int64_t>(sides & 1U);
      take(lane.a + ((lane.b - lane.a) & -from_b), from_b != 0);
      lane.a += 1 - from_b;
      lane.b += from_b;
    }
  }

  const uint8_t* b_is_less(MergeInputs inputs, size_t count);
  void follow(MergeInputs inputs, std::span<Path> paths);
  void choose_sides(MergeInputs inputs, RunPairs lanes);

  Comparer comparer_;
  std::vector<Path> paths_;
  std::vector<RunPair> lanes_;
  // For each lane of a batch: the two items to compare, and a bit for each result that comes from `b`.
  std::vector<int64_t> a_;
  std::vector<int64_t> b_;
  std::vector<uint64_t> sides_;
};

}  // namespace gpuprim::cpu
