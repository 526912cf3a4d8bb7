// Applies a `less` to many pairs of items at once.
#pragma once

#include "evaluator.hpp"

namespace gpuprim::cpu {

struct Order {
  Order(const Call& call, const gpuprim_function& function, uint32_t key_fields)
      : less(call, function), keys(static_cast<FieldSet>(low_bits(key_fields))) {}

  Program less;
  FieldSet keys;  // the fields that it reads
};

class Comparer {
 public:
  Comparer(const Order& order, size_t capacity) : less_(order.less, capacity), keys_(order.keys) {}

  [[nodiscard]] FieldSet keys() const { return keys_; }

  // A byte for each pair, which is not zero if a comes before b. They are good until the next use.
  const uint8_t* less(const Block& a, const Block& b, size_t count) {
    return less_.of(a, b, Range{0, count})[0].as<uint8_t>();
  }

  // For each query, how many of the first `count` sorted items come before it, or with `upper`, not after it.
  // `probes` is room for as many indices as `places`.
  void bisect(Evaluator& sorted, uint64_t count, const Block& queries, bool upper, std::span<int64_t> places,
              int64_t* probes) {
    std::fill(places.begin(), places.end(), 0);
    for (auto left = static_cast<int64_t>(count); left != 0; left /= 2) {
      for (size_t k = 0; k < places.size(); ++k) probes[k] = places[k] + left / 2;
      const Block& items = sorted.at(Indices(probes, places.size()), keys_);
      const uint8_t* holds = upper ? less(queries, items, places.size()) : less(items, queries, places.size());
      const int64_t step = left - left / 2;
      for (size_t k = 0; k < places.size(); ++k) places[k] += step & -static_cast<int64_t>((holds[k] != 0) != upper);
    }
  }

 private:
  Evaluator less_;
  FieldSet keys_;
};

}  // namespace gpuprim::cpu
