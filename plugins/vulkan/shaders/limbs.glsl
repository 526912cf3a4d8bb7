// Exact sums of floats as integers: limb j is signed, counts units of 2^(j * digit_bits), and may exceed a digit until
// it is carried.

struct FloatFormat {
  u32 bits;
  u32 fraction_bits;
};

u64 sign_bit(FloatFormat format) { return 1ul << (format.bits - 1u); }
u64 infinity(FloatFormat format) { return sign_bit(format) - (1ul << format.fraction_bits); }
// The exponent field of an infinity.
i32 top_field(FloatFormat format) { return i32(infinity(format) >> format.fraction_bits); }
// Of the least denormal.
i32 least_exponent(FloatFormat format) { return 1 - top_field(format) / 2 - i32(format.fraction_bits); }

// The items that limbs cannot hold, as a set. A NaN counts as both infinities, which have the same effect.
const u32 plus_infinity = 1u;
const u32 minus_infinity = 2u;

u32 specials_of(u64 item, FloatFormat format) {
  const u64 magnitude = item & (sign_bit(format) - 1ul);
  if (magnitude > infinity(format)) return plus_infinity | minus_infinity;
  if (magnitude < infinity(format)) return 0u;
  return item == magnitude ? plus_infinity : minus_infinity;
}

// The sum, if the set is not empty.
u64 sum_of_specials(u32 specials, FloatFormat format) {
  if (specials == plus_infinity) return infinity(format);
  return infinity(format) | (specials == minus_infinity ? sign_bit(format) : 1ul << (format.fraction_bits - 1u));
}

// To nearest even.
u64 round_magnitude(Scaled value, FloatFormat format) {
  if (value.significand == 0ul) return 0ul;
  const i32 spare = 64 - i32(bit_width(value.significand));
  const u64 at_top = value.significand << spare;
  // One less than the exponent field, to which the leading bit of a normal number adds 1.
  const i32 field = value.exponent + 63 - spare - i32(format.fraction_bits) - least_exponent(format);
  if (field >= top_field(format) - 1) return infinity(format);
  const i32 dropped = 63 - i32(format.fraction_bits) - min(field, 0);
  if (dropped > 64) return 0ul;
  const u64 kept = at_top >> 1 >> (dropped - 1);
  const bool up = (at_top << (64 - dropped) | (kept & 1ul)) > 1ul << 63;
  return (u64(max(field, 0)) << format.fraction_bits) + kept + u64(up);
}

shared i64 totals[limbs];

// The float nearest to totals[first, end), of which the first counts units of 2^exponent. It overwrites them.
u64 round_limbs(u32 first, u32 end, i32 exponent, FloatFormat format) {
  i64 carried = 0l;
  for (u32 limb = first; limb < end; ++limb) carried = (carried + totals[limb]) >> digit_bits;
  const bool negative = carried < 0l;

  carried = 0l;
  for (u32 limb = first; limb < end; ++limb) {
    carried += negative ? -totals[limb] : totals[limb];
    totals[limb] = carried & ((1l << digit_bits) - 1l);
    carried >>= digit_bits;
  }

  u64 significand = u64(carried);
  for (u32 limb = end; limb > first; --limb) {
    const u32 digit = u32(totals[limb - 1u]);
    const u32 lost = max(bit_width(significand) + digit_bits, 64u) - 64u;
    significand = significand << (digit_bits - lost) | u64(digit >> lost) | u64(digit >> lost << lost != digit);
    exponent += i32(lost);
  }
  return (negative ? sign_bit(format) : 0ul) | round_magnitude(Scaled(significand, exponent), format);
}
