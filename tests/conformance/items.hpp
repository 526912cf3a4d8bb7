// Items on the host, of a type chosen at run time. Layouts are worked out here, not asked of the library.
#pragma once

#include <gpuprim/gpuprim.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace gpuprim::test {

using Type = gpuprim_type;
using Types = std::vector<Type>;

constexpr bool is_opaque(Type type) { return (type & 0xFFU) == 0xFFU; }
constexpr bool is_signed(Type type) { return type >= GPUPRIM_I8 && type <= GPUPRIM_I64; }
constexpr bool is_integer(Type type) { return type >= GPUPRIM_I8 && type <= GPUPRIM_U64; }
constexpr bool is_float(Type type) { return type >= GPUPRIM_F16 && type <= GPUPRIM_F64; }
constexpr bool is_half(Type type) { return type == GPUPRIM_F16 || type == GPUPRIM_BF16; }

inline constexpr std::array<uint8_t, 14> scalar_sizes{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
constexpr uint32_t bit_width(Type scalar) { return 8U * scalar_sizes[scalar]; }
constexpr uint64_t low_bits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

Type record(const Types& fields);
Types fields_of(Type type);  // a scalar or an opaque block is its own one field
uint64_t size_of(Type type);
std::string name_of(Type type);

Types scalar_types();
Types computable_types();  // the scalars and some records
Types movable_types();     // those and some opaque blocks

// A scalar is held as its bits, extended with zeros.
int64_t to_signed(Type scalar, uint64_t bits);
double to_double(Type scalar, uint64_t bits);
uint64_t from_double(Type scalar, double value);  // rounds into a float; truncates and saturates into an integer
uint64_t rounded(Type scalar, double value);      // likewise, but into an f16 or a bf16 through an f32
gpuprim_scalar param(Type scalar, uint64_t bits);

// Holds every value of every integer type, so that references need not think about overflow.
using Wide = __int128;

Wide integer_of(Type type, uint64_t bits);
uint64_t wrapped(Type type, Wide value);
uint64_t reversed_bits(uint64_t bits, int width);

// The bits of each field of a scalar or a record.
using Item = std::array<uint64_t, GPUPRIM_MAX_FIELDS>;

// Large in every type, so that it changes a result which it gets into.
inline constexpr uint8_t poison = 0x7B;

// Arithmetic may give any NaN.
enum class Match { bits, any_nan };

class Items {
 public:
  Items(Type type, uint64_t length);  // filled with poison

  // `values` must have the layout of `type`.
  template <class T>
  static Items of(Type type, const std::vector<T>& values) {
    Items items(type, values.size());
    if (!values.empty()) std::memcpy(items.data(), values.data(), values.size() * sizeof(T));
    return items;
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const Types& fields() const { return fields_; }
  [[nodiscard]] uint64_t size() const { return length_; }
  [[nodiscard]] uint8_t* data() { return bytes_.data(); }
  [[nodiscard]] const uint8_t* data() const { return bytes_.data(); }

  // For scalars and records.
  [[nodiscard]] uint64_t bits(uint64_t index, size_t field = 0) const;
  void set_bits(uint64_t index, size_t field, uint64_t bits);
  [[nodiscard]] Item get(uint64_t index) const;
  void set(uint64_t index, const Item& item);

  // For every type.
  void assign(uint64_t index, const Items& from, uint64_t from_index);
  void poison_item(uint64_t index);
  [[nodiscard]] Items first(uint64_t count) const;
  [[nodiscard]] Items gather(const std::vector<uint64_t>& indices) const;
  [[nodiscard]] std::string describe(uint64_t index) const;

  // The first index at which a field differs, or size(). Padding is not compared.
  [[nodiscard]] uint64_t mismatch(const Items& other, Match match = Match::bits) const;

 private:
  [[nodiscard]] bool same_item(const Items& other, uint64_t index, Match match) const;

  Type type_;
  Types fields_;
  std::vector<uint64_t> offsets_;
  uint64_t item_size_;
  uint64_t length_;
  std::vector<uint8_t> bytes_;
};

// Scalars of any type, from numbers that it can hold.
Items numbers(Type scalar, const std::vector<double>& values);

// Each throws a message that says what is wrong, which fails the case. Any thread may use them.
void expect(bool holds, const std::string& otherwise);
void expect_equal(const std::string& name, const Items& actual, const Items& expected, Match match = Match::bits);

}  // namespace gpuprim::test
