// The nodes of plugin.h on floats, which are held as their bits.
//
// Vulkan may flush denormals, rounds neither division nor square roots correctly, and need not fuse fma. So the
// device's own arithmetic is used only where it is exact, or for an estimate that integer arithmetic then corrects.
// Moving, comparing and most conversions need none of it, and work on f64 without 64-bit floats.

// The magnitude significand * 2^exponent. Where it is inexact, the lowest bit is set.
struct Scaled {
  u64 significand;
  i32 exponent;
};

struct U128 {
  u64 high;
  u64 low;
};

U128 wide_product(u64 a, u64 b) {
  const u64 lowest = u64(low_word(a)) * low_word(b);
  const u64 first = u64(high_word(a)) * low_word(b) + high_word(lowest);
  const u64 second = u64(low_word(a)) * high_word(b) + low_word(first);
  return U128(u64(high_word(a)) * high_word(b) + high_word(first) + high_word(second),
              join_words(low_word(lowest), low_word(second)));
}

U128 wide_sum(U128 a, U128 b) { return U128(a.high + b.high + u64(a.low + b.low < a.low), a.low + b.low); }
U128 wide_negation(U128 a) { return U128(~a.high + u64(a.low == 0ul), -a.low); }

// The bits of `value` that a shift left by 0 to 63 pushes out, and those that a shift right does.
u64 spilled_left(u64 value, u32 shift) { return value >> 1 >> (63u - shift); }
u64 spilled_right(u64 value, u32 shift) { return value << 1 << (63u - shift); }

// Sets the lowest bit if any is lost.
U128 wide_shift_right(U128 a, u32 shift) {
  shift = min(shift, 127u);
  if (shift >= 64u) a = U128(0ul, a.high | u64(a.low != 0ul));
  shift %= 64u;
  return U128(a.high >> shift, spilled_right(a.high, shift) | a.low >> shift | u64(spilled_right(a.low, shift) != 0ul));
}

// The top 64 bits of a * 2^exponent.
Scaled narrowed(U128 a, i32 exponent) {
  const u32 shift = bit_width(a.high);
  return Scaled(wide_shift_right(a, shift).low, exponent + i32(shift));
}

// Rounds to nearest even.
u32 f16_from_f32(u32 value) {
  const u32 magnitude = value & 0x7FFFFFFFu;
  const u32 exponent = magnitude >> 23;
  const bool normal = exponent > 112u;
  const u32 unrounded = normal ? magnitude - (112u << 23) : (magnitude & 0x7FFFFFu) | 0x800000u;
  const u32 shift = normal ? 13u : min(126u - exponent, 31u);
  const u32 rounded = (unrounded + (1u << (shift - 1u)) - 1u + (unrounded >> shift & 1u)) >> shift;
  return (value >> 16 & 0x8000u) | (magnitude > 0x7F800000u ? 0x7E00u : min(rounded, 0x7C00u));
}

u32 f32_from_f16(u32 value) {
  const u32 magnitude = value & 0x7FFFu;
  const u32 denormal = floatBitsToUint(float(magnitude) * (1.0 / 16777216.0));
  const u32 widened = (magnitude << 13) + ((magnitude >= 0x7C00u ? 224u : 112u) << 23);
  return (value & 0x8000u) << 16 | (magnitude < 0x400u ? denormal : widened);
}

u32 bf16_from_f32(u32 value) {
  return (value & 0x7FFFFFFFu) > 0x7F800000u ? value >> 16 | 0x40u : (value + 0x7FFFu + (value >> 16 & 1u)) >> 16;
}

u32 f32_from_bf16(u32 value) { return value << 16; }

// While it is set, all that is added or compared is a multiple of the least normal number, so none is a denormal.
bool terms_are_coarse = false;

// While the first is set, a product is the device's own, and clears the second if it may be wrong.
bool trusts_products = false;
bool products_are_normal = true;

// The files below are written once for both formats. F(name) is name_f32 or name_f64.
#if USES_F32
#define F(name) name##_f32
#define Bits u32
#define SignedBits i32
#define Real float
#define REAL uintBitsToFloat
#define BITS floatBitsToUint
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#define PRESERVES_DENORMALS PRESERVES_DENORMALS32
#define PRESERVES_SPECIALS PRESERVES_SPECIALS32
#include "plugins/vulkan/shaders/float_format.glsl"
#endif

#if USES_F64
#define F(name) name##_f64
#define Bits u64
#define SignedBits i64
#define Real double
#define REAL uint64BitsToDouble
#define BITS doubleBitsToUint64
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#define PRESERVES_DENORMALS 0
#define PRESERVES_SPECIALS 0
#include "plugins/vulkan/shaders/float_format.glsl"
#endif

#if USES_F32 && USES_F64
u64 f64_from_f32(u32 value) {
  const u64 sign = u64(value & sign_bit_f32) << 32;
  if (is_normal_f32(value)) return sign | (u64(abs_f32(value)) << 29) + (896ul << 52);
  if (is_finite_f32(value)) return sign | rounded_f64(unpacked_f32(value));
  return sign | (is_nan_f32(value) ? nan_f64 : infinity_f64);
}

u32 f32_from_f64(u64 value) {
  const u32 sign = high_word(value) & sign_bit_f32;
  return sign | (is_nan_f64(value) ? nan_f32 : rounded_f32(unpacked_f64(value)));
}
#endif
