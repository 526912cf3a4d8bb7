// The exact operations of one format, whose parameters float.glsl defines and this file takes back.

const Bits F(least_normal) = Bits(1) << FRACTION_BITS;
const Bits F(one) = Bits(EXPONENT_BIAS) << FRACTION_BITS;
const Bits F(infinity) = Bits(2 * EXPONENT_BIAS + 1) << FRACTION_BITS;
const Bits F(nan) = F(infinity) | F(least_normal) >> 1;
const Bits F(sign_bit) = F(infinity) + F(least_normal);
// Of the least denormal.
const i32 F(least_exponent) = 1 - EXPONENT_BIAS - FRACTION_BITS;

Bits F(abs)(Bits a) { return a & ~F(sign_bit); }
Bits F(neg)(Bits a) { return a ^ F(sign_bit); }
Bits F(sign_of)(Bits a) { return a & F(sign_bit); }
i32 F(exponent_of)(Bits a) { return i32(F(abs)(a) >> FRACTION_BITS) - EXPONENT_BIAS; }

bool F(is_zero)(Bits a) { return F(abs)(a) == Bits(0); }
bool F(is_nan)(Bits a) { return F(abs)(a) > F(infinity); }
bool F(is_finite)(Bits a) { return F(abs)(a) < F(infinity); }
bool F(is_normal)(Bits a) { return F(abs)(a) - F(least_normal) < F(infinity) - F(least_normal); }
bool F(are_numbers)(Bits a, Bits b) { return max(F(abs)(a), F(abs)(b)) <= F(infinity); }
// Neither zero, infinite nor NaN.
bool F(is_ordinary)(Bits a) { return F(abs)(a) - Bits(1) < F(infinity) - Bits(1); }

// Unlike &&, this never branches.
#define BOTH(a, b) all(bvec2(a, b))
bool F(eq)(Bits a, Bits b) {
  if (PRESERVES_SPECIALS != 0 && terms_are_coarse) return REAL(a) == REAL(b);
  return BOTH(!F(is_nan)(a), any(bvec2(a == b, F(is_zero)(a | b))));
}
bool F(ne)(Bits a, Bits b) { return !F(eq)(a, b); }

#if PRESERVES_SPECIALS
// The device compares, but may flush denormals. Where only they decide, both numbers are moved away from zero.
Real F(lifted)(Bits a, Bits other) {
  if (terms_are_coarse) return REAL(a);
  const bool tiny = F(abs)(a | other) - Bits(1) < F(least_normal) - Bits(1);
  return REAL(tiny ? a | F(least_normal) : a);
}
bool F(lt)(Bits a, Bits b) { return F(lifted)(a, b) < F(lifted)(b, a); }
bool F(le)(Bits a, Bits b) { return F(lifted)(a, b) <= F(lifted)(b, a); }
#else
// An integer that orders as the number does, and is 0 for both zeros.
SignedBits F(rank_of)(Bits a) { return SignedBits(a < F(sign_bit) ? a : F(sign_bit) - a); }
bool F(lt)(Bits a, Bits b) { return BOTH(F(are_numbers)(a, b), F(rank_of)(a) < F(rank_of)(b)); }
bool F(le)(Bits a, Bits b) { return BOTH(F(are_numbers)(a, b), F(rank_of)(a) <= F(rank_of)(b)); }
#endif
#undef BOTH
Bits F(min)(Bits a, Bits b) { return any(bvec2(F(is_nan)(a), F(le)(a, b))) ? a : b; }
Bits F(max)(Bits a, Bits b) { return any(bvec2(F(is_nan)(a), F(le)(b, a))) ? a : b; }

// The magnitude, with a significand of exactly FRACTION_BITS + 1 bits unless it is zero.
Scaled F(unpacked)(Bits a) {
  const i32 field = max(F(exponent_of)(a) + EXPONENT_BIAS, 1) - 1;
  const Bits significand = F(abs)(a) - (Bits(field) << FRACTION_BITS);
  const i32 shift = FRACTION_BITS + 1 - i32(bit_width(significand));
  return Scaled(u64(significand << shift), F(least_exponent) + field - shift);
}

// To nearest even.
Bits F(rounded)(Scaled value) {
  const i32 width = i32(bit_width(value.significand));
  const u64 at_top = value.significand << ((64 - width) & 63);
  const i32 field = value.exponent + width + EXPONENT_BIAS - 2;
  const i32 dropped = 63 - FRACTION_BITS - min(field, 0);
  const u32 shift = u32(min(dropped, 64) - 1);
  const Bits kept = Bits(at_top >> 1 >> shift);
  const bool up = (at_top << (63u - shift) | u64(kept & Bits(1))) > 1ul << 63;
  const Bits bits = (Bits(clamp(field, 0, 2 * EXPONENT_BIAS)) << FRACTION_BITS) + kept + Bits(up);
  return width == 0 || dropped > 64 ? Bits(0) : min(bits, F(infinity));
}

Bits F(from_integer)(u32 value) { return BITS(Real(value)); }
Bits F(from_integer)(i32 value) { return BITS(Real(value)); }
Bits F(from_integer)(u64 value) { return F(rounded)(Scaled(value, 0)); }
Bits F(from_integer)(i64 value) {
  return (value < 0l ? F(sign_bit) : Bits(0)) | F(from_integer)(u64(abs_integer(value)));
}

// The bits of an integer from -`below` to `above`.
u64 F(to_integer)(Bits a, u64 below, u64 above) {
  const i32 exponent = F(exponent_of)(a);
  const u64 at_top = u64(a) << (63 - FRACTION_BITS) | 1ul << 63;
  const u64 magnitude = exponent > 63 ? ~0ul : at_top >> (63 - clamp(exponent, 0, 63));
  const u64 saturated = a < F(sign_bit) ? min(magnitude, above) : -min(magnitude, below);
  return exponent < 0 || F(is_nan)(a) ? 0ul : saturated;
}

// The bits below the point, for a magnitude of 1 or more.
Bits F(fraction_mask)(Bits a) { return (F(least_normal) - Bits(1)) >> clamp(F(exponent_of)(a), 0, FRACTION_BITS); }

Bits F(trunc)(Bits a) { return F(abs)(a) < F(one) ? F(sign_of)(a) : a & ~F(fraction_mask)(a); }
Bits F(away_from_zero)(Bits a) {
  if (F(abs)(a) < F(one)) return F(is_zero)(a) ? a : F(sign_of)(a) | F(one);
  return (a + F(fraction_mask)(a)) & ~F(fraction_mask)(a);
}
Bits F(floor)(Bits a) { return a < F(sign_bit) ? F(trunc)(a) : F(away_from_zero)(a); }
Bits F(ceil)(Bits a) { return a < F(sign_bit) ? F(away_from_zero)(a) : F(trunc)(a); }
Bits F(rint)(Bits a) {
  if (F(abs)(a) < F(one)) return F(sign_of)(a) | (F(abs)(a) > F(one) - F(least_normal) ? F(one) : Bits(0));
  const Bits mask = F(fraction_mask)(a);
  const Bits odd = Bits((a & (mask + Bits(1))) != Bits(0));
  return (a + ((mask >> 1) + odd & mask)) & ~mask;
}

// The device's operations, each rounded by itself.
Real F(plus)(Real a, Real b) {
  precise const Real sum = a + b;
  return sum;
}
Real F(times)(Real a, Real b) {
  precise const Real product = a * b;
  return product;
}

#if PRESERVES_DENORMALS
Bits F(add)(Bits a, Bits b) { return BITS(F(plus)(REAL(a), REAL(b))); }
#else
// Small numbers as multiples of the least denormal, and back.
const Bits F(unit_scale) = Bits(-F(least_exponent)) << FRACTION_BITS;
Real F(in_units)(Bits a) {
  const Bits denormal = F(sign_of)(a) | BITS(Real(F(abs)(a)));
  return REAL(F(abs)(a) < F(least_normal) ? denormal : a + F(unit_scale));
}
Bits F(from_units)(Real units) {
  const Real limit = Real(F(least_normal));
  return abs(units) < limit ? F(sign_of)(BITS(units)) | Bits(min(abs(units), limit)) : BITS(units) - F(unit_scale);
}

// Denormals can matter only if the two top bits of both exponents are clear.
Bits F(add)(Bits a, Bits b) {
  Bits sum = BITS(F(plus)(REAL(a), REAL(b)));
  if (terms_are_coarse) return sum;
  [[dont_flatten]] if (((a | b) & F(sign_bit) / Bits(4) * Bits(3)) == Bits(0)) {
    sum = F(from_units)(F(plus)(F(in_units)(a), F(in_units)(b)));
  }
  return sum;
}
#endif

Bits F(sub)(Bits a, Bits b) { return F(add)(a, F(neg)(b)); }

// The product, if one of the two is zero, infinite or NaN.
Bits F(special_product)(Bits a, Bits b) {
  const Bits larger = max(F(abs)(a), F(abs)(b));
  const bool has_zero = min(F(abs)(a), F(abs)(b)) == Bits(0);
  return F(sign_of)(a ^ b) | (!has_zero ? larger : larger < F(infinity) ? Bits(0) : F(nan));
}

Bits F(mul)(Bits a, Bits b) {
  Bits product = BITS(F(times)(REAL(a), REAL(b)));
#if !PRESERVES_DENORMALS
  if (trusts_products) {
    products_are_normal = all(bvec2(products_are_normal, F(is_normal)(product)));
    return product;
  }
  [[dont_flatten]] if (!F(is_normal)(product)) {
    product = F(special_product)(a, b);
    if (F(is_ordinary)(a) && F(is_ordinary)(b)) {
      const Scaled x = F(unpacked)(a);
      const Scaled y = F(unpacked)(b);
#if FRACTION_BITS < 32
      const Scaled exact = Scaled(x.significand * y.significand, x.exponent + y.exponent);
#else
      const Scaled exact = narrowed(wide_product(x.significand, y.significand), x.exponent + y.exponent);
#endif
      product = F(sign_of)(a ^ b) | F(rounded)(exact);
    }
  }
#endif
  return product;
}

// Moves an estimate to within 1 of the true quotient or root, given what it leaves and what each 1 of it takes.
Bits F(improved)(Bits estimate, Bits remainder, Bits divisor) {
  return estimate + Bits(SignedBits(roundEven(Real(SignedBits(remainder)) / Real(divisor))));
}

Bits F(div)(Bits a, Bits b) {
  if (!F(is_ordinary)(a) || !F(is_ordinary)(b)) {
    return F(special_product)(a, F(is_zero)(b) || F(abs)(b) == F(infinity) ? b ^ F(infinity) : b);
  }
  const Scaled x = F(unpacked)(a);
  const Scaled y = F(unpacked)(b);
  const int shift = FRACTION_BITS + 2;
  const Bits divisor = Bits(y.significand);
  // It wraps, but remainders are small enough to come out right.
  const Bits dividend = Bits(x.significand) << shift;
  Bits quotient = Bits(Real(Bits(x.significand)) / Real(divisor) * Real(Bits(1) << shift));
  quotient = F(improved)(quotient, dividend - quotient * divisor, divisor);
  const SignedBits remainder = SignedBits(dividend - quotient * divisor);
  const Bits jammed = Bits(2) * quotient + Bits(sign(remainder));
  return F(sign_of)(a ^ b) | F(rounded)(Scaled(u64(jammed), x.exponent - y.exponent - shift - 1));
}

Bits F(sqrt)(Bits a) {
  if (!F(is_ordinary)(a) || a >= F(sign_bit)) return a > F(sign_bit) ? F(nan) : a;
  const Scaled x = F(unpacked)(a);
  const int shift = FRACTION_BITS + 2 + ((x.exponent + FRACTION_BITS) & 1);
  const Bits square = Bits(x.significand) << shift;
  Bits root = Bits(sqrt(Real(Bits(x.significand)) * Real(Bits(1) << shift)));
  root = F(improved)(root, square - root * root, Bits(2) * root);
  const Bits jammed = Bits(2) * root + Bits(sign(SignedBits(square - root * root)));
  return F(rounded)(Scaled(u64(jammed), ((x.exponent - shift) >> 1) - 1));
}

Bits F(rem)(Bits a, Bits b) {
  if (!F(is_finite)(a) || F(is_zero)(b) || F(is_nan)(b)) return F(nan);
  if (F(abs)(a) < F(abs)(b)) return a;
  const Scaled x = F(unpacked)(a);
  const Scaled y = F(unpacked)(b);
  const i32 most_shift = 63 - FRACTION_BITS;
  u64 remainder = x.significand;
  for (i32 left = x.exponent - y.exponent; left >= 0; left -= most_shift) {
    remainder = (remainder << min(left, most_shift)) % y.significand;
  }
  return F(sign_of)(a) | F(rounded)(Scaled(remainder, y.exponent));
}

Bits F(fma)(Bits a, Bits b, Bits c) {
  if (!F(is_ordinary)(a) || !F(is_ordinary)(b)) return F(add)(F(special_product)(a, b), c);
  if (!F(is_finite)(c)) return c;
  const Scaled x = F(unpacked)(a);
  const Scaled y = F(unpacked)(b);
  const Scaled z = F(unpacked)(c);
  // Both terms are moved up to end below bit 126, so their sum has room for a sign.
  const int shift = 61 - FRACTION_BITS;
  const i32 product_exponent = x.exponent + y.exponent - 2 * shift;
  const i32 addend_exponent = F(is_zero)(c) ? product_exponent : z.exponent - shift - 64;
  const i32 exponent = max(product_exponent, addend_exponent);
  const U128 product = wide_product(x.significand << shift, y.significand << shift);
  U128 addend = wide_shift_right(U128(z.significand << shift, 0ul), u32(exponent - addend_exponent));
  if ((a ^ b ^ c) >= F(sign_bit)) addend = wide_negation(addend);
  U128 sum = wide_sum(wide_shift_right(product, u32(exponent - product_exponent)), addend);
  const bool flips = i64(sum.high) < 0l;
  if (flips) sum = wide_negation(sum);
  if ((sum.high | sum.low) == 0ul) return Bits(0);
  return F(sign_of)(flips ? c : a ^ b) | F(rounded)(narrowed(sum, exponent));
}

#if USES_MATHS
#include "plugins/vulkan/shaders/float_maths.glsl"
#endif

#undef F
#undef Bits
#undef SignedBits
#undef Real
#undef REAL
#undef BITS
#undef FRACTION_BITS
#undef EXPONENT_BIAS
#undef PRESERVES_DENORMALS
#undef PRESERVES_SPECIALS
