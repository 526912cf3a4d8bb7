// Facts about the type of one field: a scalar or an opaque block.
#pragma once

#include <gpuprim/gpuprim.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "support/arithmetic.hpp"

namespace gpuprim {

using FieldType = uint32_t;

constexpr bool is_opaque(gpuprim_type type) { return (type & 0xFFU) == 0xFFU; }
constexpr bool is_scalar(gpuprim_type type) { return type >= GPUPRIM_BOOL && type <= GPUPRIM_F64; }
constexpr bool is_signed(gpuprim_type type) { return type >= GPUPRIM_I8 && type <= GPUPRIM_I64; }
constexpr bool is_unsigned(gpuprim_type type) { return type >= GPUPRIM_U8 && type <= GPUPRIM_U64; }
constexpr bool is_integer(gpuprim_type type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_half(gpuprim_type type) { return type == GPUPRIM_F16 || type == GPUPRIM_BF16; }
constexpr bool is_float(gpuprim_type type) { return type >= GPUPRIM_F16 && type <= GPUPRIM_F64; }

// Within a function, it would be copied to the stack at each use.
inline constexpr std::array<uint32_t, 14> scalar_sizes{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};

constexpr uint32_t field_size(FieldType type) { return is_opaque(type) ? type >> 8U : scalar_sizes.at(type); }

// Of a float type.
constexpr int fraction_bits(FieldType type) {
  return type == GPUPRIM_F16 ? 10 : type == GPUPRIM_BF16 ? 7 : type == GPUPRIM_F32 ? 23 : 52;
}

// 0 for a type that is no float.
constexpr uint64_t infinity_bits(FieldType type) {
  return is_float(type) ? low_bits(8 * field_size(type) - 1) & ~low_bits(fraction_bits(type)) : 0;
}

// As expressions and kernels spell it.
constexpr std::string_view scalar_name(FieldType type) {
  constexpr std::array<std::string_view, 14> names{"",    "bool", "i8",  "i16", "i32",  "i64", "u8",
                                                   "u16", "u32",  "u64", "f16", "bf16", "f32", "f64"};
  return names.at(type);
}

}  // namespace gpuprim
