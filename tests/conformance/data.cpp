#include "data.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace gpuprim::test {
namespace {

// Gives the bits of item i. Bits beyond the type's width are dropped.
using Source = std::function<uint64_t(uint64_t)>;

// Makes the sources of one column of scalars.
class Column {
 public:
  Column(Random& random, Type type, uint64_t length)
      : random_(random), type_(type), width_(type == GPUPRIM_BOOL ? 1 : bit_width(type)), length_(length) {}

  [[nodiscard]] uint64_t mask() const { return low_bits(width_); }

  Source source(Pattern pattern) {
    switch (pattern) {
      case Pattern::uniform:
        break;
      case Pattern::all_equal:
        return few_distinct(1);
      case Pattern::sorted:
        return ramp(false);
      case Pattern::reversed:
        return ramp(true);
      case Pattern::two_distinct:
        return few_distinct(2);
      case Pattern::thousand_distinct:
        return few_distinct(1000);
      case Pattern::zipf:
        return zipf();
      case Pattern::sparse_bits:
        return sparse_bits();
      case Pattern::narrow:
        return around(random_.next());
      case Pattern::around_zero:
        return around_zero();
      case Pattern::around_power_of_two:
        return around(uint64_t{1} << (width_ - 1 - random_.below((width_ + 1) / 2)));
      case Pattern::one_outlier:
        return outliers(1);
      case Pattern::few_outliers:
        return outliers(7);
      case Pattern::nested_clusters:
        return nested_clusters();
      case Pattern::bell:
        return bell();
      case Pattern::extremes:
        return extremes();
      case Pattern::summable:
        return summable();
      case Pattern::multipliable:
        return multipliable();
      case Pattern::rare_ones:
        return rare_flips(0);
      case Pattern::rare_zeros:
        return rare_flips(mask());
    }
    return [this](uint64_t) { return random_.next(); };
  }

 private:
  [[nodiscard]] uint64_t top_bit() const { return uint64_t{1} << (width_ - 1); }

  // From 2 to 2^20, and at most half of the type's range.
  uint64_t small_range() { return uint64_t{2} << random_.below(std::clamp(width_, 3U, 22U) - 2); }

  Source few_distinct(uint64_t count) {
    std::vector<uint64_t> values(count);
    for (uint64_t& value : values) value = random_.next();
    return [this, values](uint64_t) { return random_.pick(values); };
  }

  // Evenly over the whole of an integer type.
  Source ramp(bool downwards) {
    return [this, downwards](uint64_t i) {
      const double part = static_cast<double>(downwards ? length_ - 1 - i : i) / static_cast<double>(length_);
      if (is_float(type_)) return from_double(type_, part * 2000 - 1000);
      const auto rank = static_cast<uint64_t>(std::ldexp(part, static_cast<int>(width_)));
      return is_signed(type_) ? rank - top_bit() : rank;
    };
  }

  Source zipf() {
    const uint64_t spread = random_.one_in(2) ? 1 : random_.next() | 1U;
    return [this, spread](uint64_t) { return static_cast<uint64_t>(std::exp2(20 * random_.fraction())) * spread; };
  }

  Source sparse_bits() {
    return [this, words = 2 + random_.below(4)](uint64_t) {
      uint64_t bits = mask();
      for (uint64_t k = 0; k < words; ++k) bits &= random_.next();
      return bits;
    };
  }

  Source around(uint64_t centre) {
    return [this, centre, range = small_range()](uint64_t) { return centre - range / 2 + random_.below(range); };
  }

  Source around_zero() {
    if (!is_float(type_)) return around(0);
    return [this, range = small_range()](uint64_t) { return (random_.next() & top_bit()) | random_.below(range); };
  }

  Source outliers(uint64_t count) {
    std::vector<uint64_t> places(count);
    for (uint64_t& place : places) place = random_.below(length_);
    return [this, places, usual = around(random_.next())](uint64_t i) {
      return std::find(places.begin(), places.end(), i) != places.end() ? random_.next() : usual(i);
    };
  }

  Source nested_clusters() {
    const std::vector<uint64_t> centres{random_.next(), random_.next()};
    return [this, centres](uint64_t) {
      const auto free_bits = static_cast<uint32_t>(random_.one_in(4) ? 1 + random_.below(width_) : 3);
      return random_.pick(centres) ^ (random_.next() & low_bits(free_bits));
    };
  }

  Source bell() {
    return [this](uint64_t) {
      const double sum = random_.fraction() + random_.fraction() + random_.fraction() + random_.fraction();
      return from_double(type_, (sum - 2) * 100);
    };
  }

  Source extremes() {
    std::vector<uint64_t> values{0, 1, top_bit(), top_bit() + 1, top_bit() - 1, mask()};
    if (is_float(type_)) {
      const uint64_t infinity = from_double(type_, INFINITY);
      for (const uint64_t bits : {infinity - 1, infinity, infinity + 1, from_double(type_, NAN)}) {
        values.insert(values.end(), {bits, bits | top_bit()});
      }
    }
    return [this, values, usual = bell()](uint64_t i) { return random_.one_in(2) ? random_.pick(values) : usual(i); };
  }

  Source summable() {
    if (type_ == GPUPRIM_BOOL) return rare_flips(0);
    if (!is_float(type_)) return source(Pattern::uniform);
    return [this](uint64_t) { return from_double(type_, static_cast<double>(random_.below(7)) - 3); };
  }

  Source multipliable() {
    if (type_ == GPUPRIM_BOOL) return rare_flips(1);
    if (!is_float(type_)) return [this](uint64_t) { return random_.next() | 1U; };
    return [this](uint64_t) {
      const double magnitude = random_.one_in(length_ / 8 + 1) ? (random_.one_in(2) ? 2 : 0.5) : 1;
      return from_double(type_, random_.one_in(2) ? magnitude : -magnitude);
    };
  }

  Source rare_flips(uint64_t usual) {
    return [this, usual](uint64_t) {
      return random_.one_in(length_ / width_ + 2) ? usual ^ uint64_t { 1 } << random_.below(width_) : usual;
    };
  }

  Random& random_;
  Type type_;
  uint32_t width_;
  uint64_t length_;
};

}  // namespace

std::string name_of(Pattern pattern) {
  constexpr std::array names{"uniform",        "all equal",   "sorted",       "reversed",        "2 distinct",
                             "1,000 distinct", "Zipf",        "sparse bits",  "narrow",          "around zero",
                             "around 2^k",     "one outlier", "few outliers", "nested clusters", "bell",
                             "extremes",       "summable",    "multipliable", "rare ones",       "rare zeros"};
  static_assert(names.size() == static_cast<size_t>(Pattern::rare_zeros) + 1);
  return names[static_cast<size_t>(pattern)];
}

std::vector<Pattern> key_patterns() {
  std::vector<Pattern> patterns;
  for (int k = 0; k <= static_cast<int>(Pattern::extremes); ++k) patterns.push_back(static_cast<Pattern>(k));
  return patterns;
}

void fill_field(Random& random, Items& items, size_t field, Pattern pattern) {
  if (items.size() == 0) return;
  Column column(random, items.fields()[field], items.size());
  const Source source = column.source(pattern);
  for (uint64_t i = 0; i < items.size(); ++i) items.set_bits(i, field, source(i) & column.mask());
}

Items make_items(Random& random, Type type, uint64_t length, Pattern pattern) {
  Items items(type, length);
  const size_t field_count = items.fields().size();
  // This also gives the padding of records contents that nothing may depend on.
  if (is_opaque(type) || field_count > 1) {
    std::generate_n(items.data(), length * size_of(type), [&] { return static_cast<uint8_t>(random.next()); });
  }
  if (is_opaque(type)) return items;
  for (size_t k = 0; k < field_count; ++k) fill_field(random, items, k, pattern);
  return items;
}

Items make_keys(Random& random, Type type, uint64_t length, Pattern pattern) {
  Items keys = make_items(random, type, length, pattern);
  const uint64_t tied_fields = random.below(keys.fields().size());
  for (size_t k = 0; k < tied_fields; ++k) fill_field(random, keys, k, Pattern::two_distinct);
  return keys;
}

std::vector<uint64_t> iota(uint64_t length) {
  std::vector<uint64_t> indices(length);
  std::iota(indices.begin(), indices.end(), uint64_t{0});
  return indices;
}

Type any_scalar_type(Random& random) { return random.pick(scalar_types()); }

Type any_float_type(Random& random) { return random.pick<Type>({GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32, GPUPRIM_F64}); }

Type any_index_type(Random& random) { return random.pick<Type>({GPUPRIM_I32, GPUPRIM_U32, GPUPRIM_I64, GPUPRIM_U64}); }

Type any_computable_type(Random& random) {
  Types fields(random.one_in(3) ? 2 + random.below(random.one_in(3) ? GPUPRIM_MAX_FIELDS - 1 : 2) : 1);
  for (Type& field : fields) field = any_scalar_type(random);
  return record(fields);
}

Type any_movable_type(Random& random) {
  if (!random.one_in(5)) return any_computable_type(random);
  const uint64_t bytes = 1 + random.below(random.one_in(4) ? 256 : 32);
  return GPUPRIM_OPAQUE(bytes);
}

}  // namespace gpuprim::test
