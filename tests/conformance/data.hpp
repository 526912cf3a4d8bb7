// Seeded test data.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "items.hpp"

namespace gpuprim::test {

// SplitMix64: unlike the standard distributions, it gives the same numbers with every C++ library.
class Random {
 public:
  Random(uint64_t seed, std::string_view purpose) : state_(seed) {
    for (const char letter : purpose) state_ = next() ^ static_cast<uint8_t>(letter);
  }

  uint64_t next() {
    uint64_t word = state_ += 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 30U) * 0xBF58476D1CE4E5B9U;
    word = (word ^ word >> 27U) * 0x94D049BB133111EBU;
    return word ^ word >> 31U;
  }
  uint64_t below(uint64_t bound) { return next() % bound; }
  bool one_in(uint64_t chances) { return below(chances) == 0; }
  double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  template <class T>
  std::vector<T> shuffled(std::vector<T> values) {
    for (size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[below(left)]);
    return values;
  }

 private:
  uint64_t state_;
};

enum class Pattern {
  uniform,  // over the bits, so floats include NaNs
  all_equal,
  sorted,
  reversed,
  two_distinct,
  thousand_distinct,
  zipf,
  sparse_bits,  // the AND of several words
  narrow,
  around_zero,
  around_power_of_two,
  one_outlier,
  few_outliers,
  nested_clusters,  // every byte splits off a few items, and leaves most together
  bell,
  extremes,      // half are limits of the type, zeros of both signs, infinities or NaNs
  summable,      // sums are exact in any grouping
  multipliable,  // so are products, and they do not decay to 0
  rare_ones,     // a few bits are set in the whole array, so that an OR keeps changing
  rare_zeros     // likewise for an AND
};

std::string name_of(Pattern pattern);

// The patterns that matter to sorting and to finding a minimum.
std::vector<Pattern> key_patterns();

// Opaque blocks are always uniform.
Items make_items(Random& random, Type type, uint64_t length, Pattern pattern = Pattern::uniform);
void fill_field(Random& random, Items& items, size_t field, Pattern pattern);

// The first few fields of a record have many ties, so that the later ones count.
Items make_keys(Random& random, Type type, uint64_t length, Pattern pattern);

std::vector<uint64_t> iota(uint64_t length);

Type any_scalar_type(Random& random);
Type any_float_type(Random& random);
Type any_index_type(Random& random);
Type any_computable_type(Random& random);  // a scalar, or a record of any fields
Type any_movable_type(Random& random);     // one of those, or an opaque block of any size

}  // namespace gpuprim::test
