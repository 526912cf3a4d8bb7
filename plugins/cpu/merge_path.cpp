#include "merge_path.hpp"

namespace gpuprim::cpu {

Merger::Merger(const Order& order, uint64_t count)
    : comparer_(order, block_capacity(count)), a_(block_capacity(count)), b_(a_.size()), sides_(a_.size()) {
  // Nothing is allocated once the call has begun to write.
  lanes_.reserve(ceil_div(std::min<uint64_t>(count, kMergeTaskItems), 2));
  paths_.reserve(std::max(lanes_.capacity(), ceil_div(count, kMergeTaskItems)));
}

void Merger::split(MergeInputs inputs, RunPairs pairs, int64_t size, std::vector<RunPair>& parts) {
  paths_.clear();
  for (const RunPair& pair : pairs) {
    for (int64_t rank = size; rank < pair.count(); rank += size) {
      const int64_t sum = pair.a + pair.b + rank;
      paths_.push_back({std::max(pair.a, sum - pair.b_end), std::min(pair.a_end, sum - pair.b), sum});
    }
  }
  for_each_block({0, paths_.size()},
                 [&](Range batch) { follow(inputs, std::span(paths_).subspan(batch.first, batch.count)); });

  parts.clear();
  auto path = paths_.begin();
  for (RunPair rest : pairs) {
    for (; rest.count() > size; ++path) {
      const int64_t a = std::clamp(path->low, rest.a, rest.a + size);
      parts.push_back({rest.a, a, rest.b, path->sum - a});
      rest.a = a;
      rest.b = path->sum - a;
    }
    parts.push_back(rest);
  }
}

// Lanes that have finished name items outside the inputs, which an evaluator reads as zero.
const uint8_t* Merger::b_is_less(MergeInputs inputs, size_t count) {
  return comparer_.less(inputs.b.at(Indices(b_.data(), count), comparer_.keys()),
                        inputs.a.at(Indices(a_.data(), count), comparer_.keys()), count);
}

void Merger::follow(MergeInputs inputs, std::span<Path> paths) {
  uint64_t widest = 0;
  for (const Path& path : paths) widest = std::max<uint64_t>(widest, path.high - path.low);
  for (; widest != 0; widest /= 2) {
    for (size_t k = 0; k < paths.size(); ++k) {
      a_[k] = paths[k].low + (paths[k].high - paths[k].low) / 2;
      b_[k] = paths[k].sum - 1 - a_[k];
    }
    const uint8_t* beyond = b_is_less(inputs, paths.size());
    for (size_t k = 0; k < paths.size(); ++k) {
      Path& path = paths[k];
      const int64_t lowers = -static_cast<int64_t>(beyond[k] != 0);
      path.high += (a_[k] - path.high) & lowers;
      path.low = std::min(path.high, path.low + ((a_[k] + 1 - path.low) & ~lowers));
    }
  }
}

void Merger::choose_sides(MergeInputs inputs, RunPairs lanes) {
  int64_t* a = a_.data();
  int64_t* b = b_.data();
  uint64_t* sides = sides_.data();
  int64_t steps = 0;
  for (size_t k = 0; k < lanes.size(); ++k) {
    a[k] = lanes[k].a;
    b[k] = lanes[k].b;
    sides[k] = 0;
    steps = std::max(steps, lanes[k].count());
  }
  for (int64_t step = 0; step < steps; ++step) {
    const uint8_t* less = b_is_less(inputs, lanes.size());
    for (size_t k = 0; k < lanes.size(); ++k) {
      const int64_t at_a = a[k];
      const int64_t at_b = b[k];
      const int64_t from_b = int64_t{at_a >= lanes[k].a_end} | (int64_t{at_b < lanes[k].b_end} & int64_t{less[k] != 0});
      sides[k] |= static_cast<uint64_t>(from_b) << step;
      a[k] = at_a + 1 - from_b;
      b[k] = at_b + from_b;
    }
  }
}

}  // namespace gpuprim::cpu
