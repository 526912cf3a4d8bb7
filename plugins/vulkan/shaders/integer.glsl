// One function for each node of plugin.h on integers, which the generated prelude calls.
//
// A narrow integer is held in 32 bits, extended as its type is, and a bool is an unsigned integer of one bit. The
// prelude narrows each result, and tells the functions from `shl` on how many bits the type has.

// With a mask instead, NVIDIA's driver 580 sorts wrongly by the bytes of (u64, u8, u8).
u32 narrow(u32 value, int bits) { return bitfieldExtract(value, 0, bits); }
i32 narrow(i32 value, int bits) { return bitfieldExtract(value, 0, bits); }

// The bits of the type, and no others.
u32 own_bits(u32 value, int bits) { return bits == 32 ? value : narrow(value, bits); }
u64 own_bits(u64 value, int bits) { return value; }

u32 count_bits(u32 value) { return u32(bitCount(value)); }
u32 count_bits(u64 value) { return count_bits(low_word(value)) + count_bits(high_word(value)); }
u32 reverse_bits(u32 value, int bits) { return bitfieldReverse(value) >> (32 - bits); }
u64 reverse_bits(u64 value, int bits) {
  return join_words(bitfieldReverse(high_word(value)), bitfieldReverse(low_word(value)));
}

// Division is done on magnitudes, as Vulkan leaves the remainder of negative numbers undefined.
#define DEFINE_INTEGER_NODES(T, U)                                                        \
  T add_integer(T a, T b) { return a + b; }                                               \
  T sub_integer(T a, T b) { return a - b; }                                               \
  T mul_integer(T a, T b) { return a * b; }                                               \
  T neg_integer(T a) { return T(0) - a; }                                                 \
  T abs_integer(T a) { return a < T(0) ? T(0) - a : a; }                                  \
  T div_integer(T a, T b) {                                                               \
    const T quotient = T(U(abs_integer(a)) / max(U(abs_integer(b)), U(1)));               \
    return b == T(0) ? T(0) : (a ^ b) < T(0) ? T(0) - quotient : quotient;                \
  }                                                                                       \
  T rem_integer(T a, T b) {                                                               \
    const T remainder = T(U(abs_integer(a)) % max(U(abs_integer(b)), U(1)));              \
    return a < T(0) ? T(0) - remainder : remainder;                                       \
  }                                                                                       \
  T min_integer(T a, T b) { return min(a, b); }                                           \
  T max_integer(T a, T b) { return max(a, b); }                                           \
  T bit_and_integer(T a, T b) { return a & b; }                                           \
  T bit_or_integer(T a, T b) { return a | b; }                                            \
  T bit_xor_integer(T a, T b) { return a ^ b; }                                           \
  T bit_not_integer(T a) { return ~a; }                                                   \
  T shl_integer(T a, T b, int bits) { return a << (int(b) & (bits - 1)); }                \
  T shr_integer(T a, T b, int bits) { return a >> (int(b) & (bits - 1)); }                \
  T popcount_integer(T a, int bits) { return T(count_bits(own_bits(U(a), bits))); }       \
  T clz_integer(T a, int bits) { return T(u32(bits) - bit_width(own_bits(U(a), bits))); } \
  T ctz_integer(T a, int bits) { return popcount_integer(~a & (a - T(1)), bits); }        \
  T bit_reverse_integer(T a, int bits) { return T(reverse_bits(U(a), bits)); }            \
  bool eq_integer(T a, T b) { return a == b; }                                            \
  bool ne_integer(T a, T b) { return a != b; }                                            \
  bool lt_integer(T a, T b) { return a < b; }                                             \
  bool le_integer(T a, T b) { return a <= b; }                                            \
  T choose(bool first, T a, T b) { return first ? a : b; }

DEFINE_INTEGER_NODES(u32, u32)
DEFINE_INTEGER_NODES(i32, u32)
DEFINE_INTEGER_NODES(u64, u64)
DEFINE_INTEGER_NODES(i64, u64)
