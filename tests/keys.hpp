// Keys on the host, for the tests of one backend's own interface.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gpuprim::test {

using Keys = std::vector<uint32_t>;

// By default many tiles, and a last one that is not full.
inline constexpr size_t key_count = 3000017;

inline Keys random_keys(uint64_t seed, size_t count = key_count) {
  Keys keys(count);
  for (uint32_t& key : keys) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    key = static_cast<uint32_t>(seed >> 32U);
  }
  return keys;
}

inline Keys sorted(Keys keys) {
  std::sort(keys.begin(), keys.end());
  return keys;
}

// The segments before the last share `spread` items, and the last has the rest of the `length`.
inline Keys random_offsets(size_t segments, uint32_t spread, uint32_t length) {
  Keys offsets = random_keys(spread + 1, segments);
  for (uint32_t& offset : offsets) offset %= spread;
  offsets.push_back(length);
  return sorted(offsets);
}

inline Keys sorted_within(const Keys& offsets, Keys keys) {
  for (size_t k = 0; k + 1 < offsets.size(); ++k) std::sort(keys.begin() + offsets[k], keys.begin() + offsets[k + 1]);
  return keys;
}

}  // namespace gpuprim::test
