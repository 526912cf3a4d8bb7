// A filtered group-by whose counts stay on the device, for the tests of streams, graphs and command buffers.
#pragma once

#include <map>

#include "support/handles.hpp"
#include "tests/keys.hpp"

namespace gpuprim::test {

// All of u32. A count is one item, and the others are equally long.
struct GroupBy {
  const gpuprim_array* keys;
  const gpuprim_array* values;
  gpuprim_array* groups;
  gpuprim_array* sums;
  gpuprim_array* group_count;

  // Sums the odd values of each key by select, sort and reduce by key, with no wait in between.
  void enqueue(gpuprim_device* device, gpuprim_stream* stream) const {
    using namespace handles;
    const uint64_t length = info_of(keys).length;
    const Array kept_keys = allocate(device, GPUPRIM_U32, length);
    const Array kept_values = allocate(device, GPUPRIM_U32, length);
    const Array kept = allocate(device, GPUPRIM_U32, 1);
    const gpuprim_select_options odd{sizeof odd, "x.1 % 2 == 1"};
    require_ok(gpuprim_select(stream, zip({keys, values}).get(), zip({kept_keys.get(), kept_values.get()}).get(),
                              kept.get(), &odd));
    const Array live_keys = prefix(kept_keys.get(), kept.get());
    const Array live_values = prefix(kept_values.get(), kept.get());
    const gpuprim_sort_options pairs{sizeof pairs, live_values.get(), live_values.get()};
    require_ok(gpuprim_sort(stream, live_keys.get(), live_keys.get(), &pairs));
    require_ok(gpuprim_reduce_by_key(stream, live_keys.get(), live_values.get(), groups, sums, group_count, nullptr));
  }
};

// Inputs of a GroupBy, and what its outputs must hold if they held `poison` before.
struct GroupByRound {
  Keys keys;
  Keys values;
  Keys poison;
  Keys groups;
  Keys sums;
  Keys group_count;
};

// Round 1 selects nothing, and each round has other counts than the one before it.
inline GroupByRound group_by_round(size_t number, size_t length) {
  constexpr uint32_t distinct_keys[] = {1000, 7, UINT32_MAX, 1, 50};
  constexpr uint32_t odd_percent[] = {50, 0, 20, 100, 1};
  GroupByRound round{random_keys(2 * number, length), random_keys(2 * number + 1, length), Keys(length, 0xDEADBEEF)};
  std::map<uint32_t, uint32_t> sums;
  for (size_t i = 0; i < length; ++i) {
    const bool odd = round.values[i] % 100 < odd_percent[number % 5];
    round.keys[i] %= distinct_keys[number % 5];
    round.values[i] = round.values[i] * 2 + (odd ? 1 : 0);
    if (odd) sums[round.keys[i]] += round.values[i];
  }
  round.groups = round.sums = round.poison;
  round.group_count = {0};
  for (const auto& [key, sum] : sums) {
    round.groups[round.group_count[0]] = key;
    round.sums[round.group_count[0]++] = sum;
  }
  return round;
}

inline constexpr size_t group_by_rounds = 5;

}  // namespace gpuprim::test
