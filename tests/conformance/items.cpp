#include "items.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <stdexcept>

namespace gpuprim::test {
namespace {

uint64_t aligned(uint64_t offset, uint64_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

// Where C puts each field, and last the size of the struct.
std::vector<uint64_t> struct_offsets(Type type) {
  if (is_opaque(type)) return {0, type >> 8U};
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  uint64_t alignment = 1;
  for (const Type field : fields_of(type)) {
    const uint64_t size = scalar_sizes[field];
    offsets.push_back(aligned(end, size));
    end = offsets.back() + size;
    alignment = std::max(alignment, size);
  }
  offsets.push_back(aligned(end, alignment));
  return offsets;
}

double f16_to_double(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15U != 0 ? -magnitude : magnitude;
}

uint64_t round_to_half(double value, int fraction_bits, int bias) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const uint64_t infinity = static_cast<uint64_t>(2 * bias + 1) << fraction_bits;
  if (std::isnan(value)) return sign | 0x7FFFU;
  if (std::isinf(value)) return sign | infinity;
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  // The leading one, or a carry out of the fraction, adds itself to the exponent.
  const auto significand = static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  return sign | std::min(infinity, (static_cast<uint64_t>(exponent + bias - 1) << fraction_bits) + significand);
}

uint64_t saturate(Type integer, double value) {
  const uint32_t width = bit_width(integer);
  const uint32_t digits = is_signed(integer) ? width - 1 : width;
  const double limit = std::ldexp(1.0, static_cast<int>(digits));
  if (std::isnan(value)) return 0;
  if (value >= limit) return low_bits(digits);
  if (!is_signed(integer)) return value <= 0 ? 0 : static_cast<uint64_t>(value);
  return static_cast<uint64_t>(static_cast<int64_t>(std::max(value, -limit))) & low_bits(width);
}

template <class Word>
uint64_t load(const uint8_t* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  return word;
}

template <class Word>
void store(uint8_t* to, uint64_t bits) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(to, &word, sizeof word);
}

std::string describe_scalar(Type scalar, uint64_t bits) {
  if (is_signed(scalar)) return std::to_string(to_signed(scalar, bits));
  if (!is_float(scalar)) return std::to_string(bits);
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.9g [0x%llx]", to_double(scalar, bits),
                static_cast<unsigned long long>(bits));
  return text.data();
}

}  // namespace

Type record(const Types& fields) {
  Type type = 0;
  for (size_t k = 0; k < fields.size(); ++k) type |= fields[k] << (8 * k);
  return type;
}

Types fields_of(Type type) {
  if (is_opaque(type)) return {type};
  Types fields;
  for (; type != 0; type >>= 8U) fields.push_back(type & 0xFFU);
  return fields;
}

uint64_t size_of(Type type) { return struct_offsets(type).back(); }

std::string name_of(Type type) {
  constexpr std::array names{"",    "bool", "i8",  "i16", "i32",  "i64", "u8",
                             "u16", "u32",  "u64", "f16", "bf16", "f32", "f64"};
  if (is_opaque(type)) return "opaque" + std::to_string(size_of(type));
  if (type < names.size()) return names[type];
  std::string text;
  for (const Type field : fields_of(type)) text.append(text.empty() ? "(" : ",").append(names[field]);
  return text + ")";
}

Types scalar_types() {
  Types types;
  for (Type type = GPUPRIM_BOOL; type <= GPUPRIM_F64; ++type) types.push_back(type);
  return types;
}

Types computable_types() {
  Types types = scalar_types();
  types.push_back(record({GPUPRIM_F32, GPUPRIM_I32}));
  types.push_back(record({GPUPRIM_U8, GPUPRIM_F64}));
  types.push_back(record({GPUPRIM_I16, GPUPRIM_U64, GPUPRIM_F16}));
  types.push_back(
      record({GPUPRIM_BOOL, GPUPRIM_I64, GPUPRIM_U8, GPUPRIM_F32, GPUPRIM_BF16, GPUPRIM_U32, GPUPRIM_I8, GPUPRIM_U16}));
  return types;
}

Types movable_types() {
  Types types = computable_types();
  for (const int bytes : {1, 3, 12, 40, 255, 256}) types.push_back(GPUPRIM_OPAQUE(bytes));
  return types;
}

int64_t to_signed(Type scalar, uint64_t bits) {
  const uint32_t spare = 64 - bit_width(scalar);
  return static_cast<int64_t>(bits << spare) >> spare;
}

double to_double(Type scalar, uint64_t bits) {
  if (scalar == GPUPRIM_F64) return std::bit_cast<double>(bits);
  if (scalar == GPUPRIM_F32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (scalar == GPUPRIM_BF16) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16U));
  if (scalar == GPUPRIM_F16) return f16_to_double(bits);
  return is_signed(scalar) ? static_cast<double>(to_signed(scalar, bits)) : static_cast<double>(bits);
}

uint64_t from_double(Type scalar, double value) {
  if (scalar == GPUPRIM_F64) return std::bit_cast<uint64_t>(value);
  if (scalar == GPUPRIM_F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (scalar == GPUPRIM_BF16) return round_to_half(value, 7, 127);
  if (scalar == GPUPRIM_F16) return round_to_half(value, 10, 15);
  if (scalar == GPUPRIM_BOOL) return value != 0 ? 1 : 0;
  return saturate(scalar, value);
}

uint64_t rounded(Type scalar, double value) {
  return from_double(scalar, is_half(scalar) ? static_cast<float>(value) : value);
}

Wide integer_of(Type type, uint64_t bits) { return is_signed(type) ? Wide{to_signed(type, bits)} : Wide{bits}; }

uint64_t wrapped(Type type, Wide value) { return static_cast<uint64_t>(value) & low_bits(bit_width(type)); }

uint64_t reversed_bits(uint64_t bits, int width) {
  uint64_t result = 0;
  for (int bit = 0; bit < width; ++bit) result = result << 1U | (bits >> bit & 1U);
  return result;
}

gpuprim_scalar param(Type scalar, uint64_t bits) {
  Items item(scalar, 1);
  item.set_bits(0, 0, bits);
  gpuprim_scalar result{scalar};
  std::memcpy(&result.value, item.data(), scalar_sizes[scalar]);
  return result;
}

Items::Items(Type type, uint64_t length)
    : type_(type),
      fields_(fields_of(type)),
      offsets_(struct_offsets(type)),
      item_size_(offsets_.back()),
      length_(length),
      bytes_(length * item_size_, poison) {}

uint64_t Items::bits(uint64_t index, size_t field) const {
  const uint8_t* from = data() + index * item_size_ + offsets_[field];
  const uint32_t size = scalar_sizes[fields_[field]];
  if (size >= 4) return size == 4 ? load<uint32_t>(from) : load<uint64_t>(from);
  return size == 1 ? load<uint8_t>(from) : load<uint16_t>(from);
}

void Items::set_bits(uint64_t index, size_t field, uint64_t bits) {
  uint8_t* to = data() + index * item_size_ + offsets_[field];
  const uint32_t size = scalar_sizes[fields_[field]];
  if (size >= 4) return size == 4 ? store<uint32_t>(to, bits) : store<uint64_t>(to, bits);
  return size == 1 ? store<uint8_t>(to, bits) : store<uint16_t>(to, bits);
}

Item Items::get(uint64_t index) const {
  Item item{};
  for (size_t k = 0; k < fields_.size(); ++k) item[k] = bits(index, k);
  return item;
}

void Items::set(uint64_t index, const Item& item) {
  for (size_t k = 0; k < fields_.size(); ++k) set_bits(index, k, item[k]);
}

void Items::assign(uint64_t index, const Items& from, uint64_t from_index) {
  std::memcpy(data() + index * item_size_, from.data() + from_index * item_size_, item_size_);
}

void Items::poison_item(uint64_t index) { std::memset(data() + index * item_size_, poison, item_size_); }

Items Items::first(uint64_t count) const {
  Items result(type_, count);
  std::copy_n(data(), count * item_size_, result.data());
  return result;
}

Items Items::gather(const std::vector<uint64_t>& indices) const {
  Items result(type_, indices.size());
  for (uint64_t i = 0; i < indices.size(); ++i) result.assign(i, *this, indices[i]);
  return result;
}

std::string Items::describe(uint64_t index) const {
  std::string text;
  if (is_opaque(type_)) {
    for (uint64_t k = 0; k < std::min<uint64_t>(item_size_, 12); ++k) {
      text.append(k == 0 ? "" : " ").append(std::to_string(bytes_[index * item_size_ + k]));
    }
    return "{" + text + (item_size_ > 12 ? " ...}" : "}");
  }
  for (size_t k = 0; k < fields_.size(); ++k) {
    text.append(k == 0 ? "" : ", ").append(describe_scalar(fields_[k], bits(index, k)));
  }
  return fields_.size() == 1 ? text : "(" + text + ")";
}

bool Items::same_item(const Items& other, uint64_t index, Match match) const {
  const uint64_t offset = index * item_size_;
  if (is_opaque(type_)) return std::memcmp(data() + offset, other.data() + offset, item_size_) == 0;
  for (size_t k = 0; k < fields_.size(); ++k) {
    const uint64_t mine = bits(index, k);
    const uint64_t theirs = other.bits(index, k);
    if (mine == theirs) continue;
    const bool both_nan = std::isnan(to_double(fields_[k], mine)) && std::isnan(to_double(fields_[k], theirs));
    if (match != Match::any_nan || !both_nan) return false;
  }
  return true;
}

uint64_t Items::mismatch(const Items& other, Match match) const {
  if (bytes_ == other.bytes_) return length_;
  uint64_t index = 0;
  while (index < length_ && same_item(other, index, match)) ++index;
  return index;
}

Items numbers(Type scalar, const std::vector<double>& values) {
  Items items(scalar, values.size());
  for (uint64_t i = 0; i < values.size(); ++i) items.set_bits(i, 0, from_double(scalar, values[i]));
  return items;
}

void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

void expect_equal(const std::string& name, const Items& actual, const Items& expected, Match match) {
  expect(actual.type() == expected.type() && actual.size() == expected.size(),
         name + " has another type or length than expected");
  const uint64_t index = actual.mismatch(expected, match);
  if (index == actual.size()) return;
  throw std::runtime_error(name + "[" + std::to_string(index) + "] is " + actual.describe(index) + ", not " +
                           expected.describe(index));
}

}  // namespace gpuprim::test
