// Exact sums of floats as integers: limb j is signed, counts units of 2^(j * digit_bits), and may exceed a digit until
// it is carried. The CPU plugin includes this too.
#pragma once

#include "plugins/simt/words.h"

#ifndef GPUPRIM_DEVICE
#include <bit>
#define GPUPRIM_DEVICE inline
namespace gpuprim::simt {
using std::bit_width;
}
#endif

namespace gpuprim::simt {

struct FloatFormat {
  u32 bits;
  u32 fraction_bits;

  [[nodiscard]] GPUPRIM_DEVICE u64 sign_bit() const { return u64{1} << (bits - 1); }
  [[nodiscard]] GPUPRIM_DEVICE u64 infinity() const { return sign_bit() - (u64{1} << fraction_bits); }
  // The exponent field of an infinity.
  [[nodiscard]] GPUPRIM_DEVICE i32 top_field() const { return static_cast<i32>(infinity() >> fraction_bits); }
  // Of the least denormal.
  [[nodiscard]] GPUPRIM_DEVICE i32 least_exponent() const {
    return 1 - top_field() / 2 - static_cast<i32>(fraction_bits);
  }
};

// The items that limbs cannot hold, as a set. A NaN counts as both infinities, which have the same effect.
constexpr u32 plus_infinity = 1;
constexpr u32 minus_infinity = 2;

GPUPRIM_DEVICE u32 specials_of(u64 item, FloatFormat format) {
  const u64 magnitude = item & (format.sign_bit() - 1);
  if (magnitude > format.infinity()) return plus_infinity | minus_infinity;
  if (magnitude < format.infinity()) return 0;
  return item == magnitude ? plus_infinity : minus_infinity;
}

// The sum, if the set is not empty.
GPUPRIM_DEVICE u64 sum_of_specials(u32 specials, FloatFormat format) {
  if (specials == plus_infinity) return format.infinity();
  return format.infinity() | (specials == minus_infinity ? format.sign_bit() : u64{1} << (format.fraction_bits - 1));
}

// The float nearest to significand * 2^exponent, where the significand's lowest bit is set if it is inexact.
GPUPRIM_DEVICE u64 round_magnitude(u64 significand, i32 exponent, FloatFormat format) {
  if (significand == 0) return 0;
  const auto spare = static_cast<i32>(64 - bit_width(significand));
  const u64 at_top = significand << spare;
  // One less than the exponent field, to which the leading bit of a normal number adds 1.
  const i32 field = exponent + 63 - spare - static_cast<i32>(format.fraction_bits) - format.least_exponent();
  if (field >= format.top_field() - 1) return format.infinity();
  const i32 dropped = 63 - static_cast<i32>(format.fraction_bits) - (field < 0 ? field : 0);
  if (dropped > 64) return 0;
  const u64 kept = at_top >> 1U >> (dropped - 1);
  const bool up = (at_top << (64 - dropped) | (kept & 1U)) > u64{1} << 63U;
  return (static_cast<u64>(field < 0 ? 0 : field) << format.fraction_bits) + kept + (up ? 1 : 0);
}

// The float nearest to `count` limbs, of which the first counts units of 2^exponent. It overwrites them.
GPUPRIM_DEVICE u64 round_limbs(i64* limbs, u32 count, u32 digit_bits, i32 exponent, FloatFormat format) {
  i64 carry = 0;
  for (u32 limb = 0; limb < count; ++limb) carry = (carry + limbs[limb]) >> digit_bits;
  const bool negative = carry < 0;

  carry = 0;
  for (u32 limb = 0; limb < count; ++limb) {
    carry += negative ? -limbs[limb] : limbs[limb];
    limbs[limb] = carry & ((i64{1} << digit_bits) - 1);
    carry >>= digit_bits;
  }

  auto significand = static_cast<u64>(carry);
  for (u32 limb = count; limb-- > 0;) {
    const auto digit = static_cast<u64>(limbs[limb]);
    const auto width = static_cast<u32>(bit_width(significand)) + digit_bits;
    const u32 lost = width > 64 ? width - 64 : 0;
    significand = significand << (digit_bits - lost) | digit >> lost | (digit >> lost << lost != digit ? 1 : 0);
    exponent += static_cast<i32>(lost);
  }
  return (negative ? format.sign_bit() : 0) | round_magnitude(significand, exponent, format);
}

}  // namespace gpuprim::simt
