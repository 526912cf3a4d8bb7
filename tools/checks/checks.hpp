// What `gpuprim check` runs: each primitive against a serial reference.
#pragma once

#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "trial.hpp"

namespace gpuprim::tool {

struct Check {
  const char* name;
  void (*run)(Trial&);
  bool needs_an_operation = true;
};

std::span<const Check> array_checks();
std::span<const Check> selection_checks();
std::span<const Check> order_checks();

inline constexpr float infinity = std::numeric_limits<float>::infinity();

template <class Key, class Less = std::less<>>
std::vector<uint32_t> stable_order(const std::vector<Key>& keys, Less less = {}) {
  std::vector<uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return less(keys[a], keys[b]) || (a < b && !less(keys[b], keys[a])); });
  return order;
}

template <class Item>
std::vector<Item> gather(const std::vector<Item>& items, const std::vector<uint32_t>& order) {
  std::vector<Item> result(order.size());
  for (size_t i = 0; i < order.size(); ++i) result[i] = items[order[i]];
  return result;
}

// Offsets of segments that cover `length` items. Many are empty or short, and a few hold most of the items.
struct Uneven {
  explicit Uneven(Trial& t) {
    for (const uint64_t bits : t.random<uint64_t>()) {
      const int scale = std::min(std::countr_zero(bits) * 3 / 2, 19);
      const uint64_t end = offsets.back() + (bits >> 32U) % (uint64_t{1} << scale);
      if (end > t.length) break;
      offsets.push_back(static_cast<uint32_t>(end));
    }
    offsets.push_back(static_cast<uint32_t>(t.length));
    segments = create<Segments>(gpuprim_segments_offsets, t.input(offsets));
  }

  [[nodiscard]] size_t count() const { return offsets.size() - 1; }

  std::vector<uint32_t> offsets{0};
  Segments segments;
};

}  // namespace gpuprim::tool
