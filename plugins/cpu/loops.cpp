#include "loops.hpp"

#include <gpuprim/plugin.h>

#include <cstring>

#include "scalars.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

// The number of arguments and the result's type follow from Op.
template <class Op, class T>
void run_loop(std::byte* __restrict out, const Arguments& arguments, size_t count) {
  const auto* a = reinterpret_cast<const T*>(arguments[0]);
  const auto* b = reinterpret_cast<const T*>(arguments[1]);
  const auto* c = reinterpret_cast<const T*>(arguments[2]);
  const auto result = [&](size_t i) {
    if constexpr (std::is_invocable_v<Op, T>) {
      return Op{}(a[i]);
    } else if constexpr (std::is_invocable_v<Op, T, T>) {
      return Op{}(a[i], b[i]);
    } else {
      return Op{}(a[i], b[i], c[i]);
    }
  };
  auto* results = reinterpret_cast<decltype(result(0))*>(out);
  for (size_t i = 0; i < count; ++i) results[i] = result(i);
}

template <class Op, class T>
void run_wide_loop(std::byte* out, const Arguments& arguments, size_t count) {
  with_wide_vectors([=] { run_loop<Op, T>(out, arguments, count); });
}

// A visitor that gives the loop of a stateless `Op` for a type.
template <class Op>
auto loop_of(Op /*op*/) {
  return []<class T>(T) {
    return Loop{run_wide_loop<Op, T>, std::is_invocable_v<Op, T> ? 1U : (std::is_invocable_v<Op, T, T> ? 2U : 3U)};
  };
}

template <class T>
T negate(T a) {
  if constexpr (kIsFloat<T>) {
    return -a;
  } else {
    return static_cast<T>(0U - static_cast<std::make_unsigned_t<T>>(a));
  }
}

template <class T>
T absolute(T a) {
  if constexpr (kIsFloat<T>) return std::fabs(a);
  return a > 0 ? a : negate(a);
}

// The hardware traps on a divisor of 0, and on the least integer over -1.
template <class T>
T divide(T a, T b) {
  if constexpr (!kIsFloat<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return negate(a);
  }
  return static_cast<T>(a / b);
}

template <class T>
T remainder_of(T a, T b) {
  if constexpr (kIsFloat<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? T{0} : static_cast<T>(a % b);
  }
}

template <class T>
unsigned shift_count(T count) {
  return static_cast<std::make_unsigned_t<T>>(count) & (8 * sizeof(T) - 1);
}

template <class T>
T reverse_bits(T a) {
  uint64_t bits = __builtin_bswap64(a);
  bits = (bits & 0x0F0F0F0F0F0F0F0FULL) << 4U | (bits >> 4U & 0x0F0F0F0F0F0F0F0FULL);
  bits = (bits & 0x3333333333333333ULL) << 2U | (bits >> 2U & 0x3333333333333333ULL);
  bits = (bits & 0x5555555555555555ULL) << 1U | (bits >> 1U & 0x5555555555555555ULL);
  return static_cast<T>(bits >> (64 - 8 * sizeof(T)));
}

template <class To>
struct Convert {
  template <class From>
  To operator()(From a) const {
    if constexpr (kIsFloat<From> && !kIsFloat<To>) {
      using Limits = std::numeric_limits<To>;
      if (std::isnan(a)) return 0;
      if (a <= static_cast<From>(Limits::min())) return Limits::min();
      if (a >= static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(a);  // NOLINT(bugprone-signed-char-misuse): an i8 is a number
  }
};

Loop cast_loop(FieldType to, FieldType from) {
  if (is_half(from) && to == GPUPRIM_F32) {
    return visit_half(from, []<class H>(H) { return loop_of([](uint16_t a) { return H::widen(a); })(uint16_t{}); });
  }
  if (from == GPUPRIM_F32 && is_half(to)) {
    return visit_half(to, []<class H>(H) { return loop_of([](float a) { return H::narrow(a); })(float{}); });
  }
  if (to == GPUPRIM_BOOL) return visit_float_or_bits(from, loop_of([](auto a) -> uint8_t { return a != 0; }));
  if (is_float(from)) return visit_number(to, [&]<class To>(To) { return visit_float(from, loop_of(Convert<To>{})); });
  return visit_float_or_bits(to, [&]<class To>(To) { return visit_integer(from, loop_of(Convert<To>{})); });
}

template <size_t Bytes>
void copy_loop(std::byte* out, const Arguments& arguments, size_t count) {
  std::memcpy(out, arguments[0], count * Bytes);
}

Loop bitcast_loop(FieldType type) {
  constexpr std::array kLoops{copy_loop<1>, copy_loop<2>, copy_loop<4>, copy_loop<8>};
  return is_scalar(type) ? Loop{kLoops.at(std::countr_zero(field_size(type))), 1} : Loop{};
}

Loop arithmetic_loop(uint32_t opcode, FieldType type) {
  switch (opcode) {
    case GPUPRIM_NODE_ADD:
      return visit_float_or_bits(type, loop_of(Add{}));
    case GPUPRIM_NODE_SUB:
      return visit_float_or_bits(type, loop_of([]<class T>(T a, T b) { return static_cast<T>(a - b); }));
    case GPUPRIM_NODE_MUL:
      return visit_float_or_bits(type, loop_of(Mul{}));
    case GPUPRIM_NODE_DIV:
      return visit_number(type, loop_of([](auto a, auto b) { return divide(a, b); }));
    case GPUPRIM_NODE_REM:
      return visit_number(type, loop_of([](auto a, auto b) { return remainder_of(a, b); }));
    case GPUPRIM_NODE_NEG:
      return visit_float_or_bits(type, loop_of([](auto a) { return negate(a); }));
    case GPUPRIM_NODE_ABS:
      return is_unsigned(type) ? bitcast_loop(type) : visit_number(type, loop_of([](auto a) { return absolute(a); }));
    case GPUPRIM_NODE_MIN:
      return visit_number(type, loop_of(Min{}));
    case GPUPRIM_NODE_MAX:
      return visit_number(type, loop_of(Max{}));
    default:
      return {};
  }
}

Loop bit_loop(uint32_t opcode, FieldType type) {
  switch (opcode) {
    case GPUPRIM_NODE_AND:
      return visit_bits(type, loop_of(And{}));
    case GPUPRIM_NODE_OR:
      return visit_bits(type, loop_of(Or{}));
    case GPUPRIM_NODE_XOR:
      return visit_bits(type, loop_of(Xor{}));
    case GPUPRIM_NODE_NOT:
      if (type == GPUPRIM_BOOL) return loop_of([](uint8_t a) -> uint8_t { return a == 0; })(uint8_t{});
      return visit_bits(type, loop_of([]<class T>(T a) { return static_cast<T>(~a); }));
    case GPUPRIM_NODE_SHL:
      return visit_bits(type, loop_of([]<class T>(T a, T b) { return static_cast<T>(a << shift_count(b)); }));
    case GPUPRIM_NODE_SHR:
      return visit_integer(type, loop_of([]<class T>(T a, T b) { return static_cast<T>(a >> shift_count(b)); }));
    case GPUPRIM_NODE_POPCOUNT:
      return visit_bits(type, loop_of([]<class T>(T a) { return static_cast<T>(std::popcount(a)); }));
    case GPUPRIM_NODE_CLZ:
      return visit_bits(type, loop_of([]<class T>(T a) { return static_cast<T>(std::countl_zero(a)); }));
    case GPUPRIM_NODE_CTZ:
      return visit_bits(type, loop_of([]<class T>(T a) { return static_cast<T>(std::countr_zero(a)); }));
    case GPUPRIM_NODE_BIT_REVERSE:
      return visit_bits(type, loop_of([](auto a) { return reverse_bits(a); }));
    default:
      return {};
  }
}

Loop comparison_loop(uint32_t opcode, FieldType type) {
  switch (opcode) {
    case GPUPRIM_NODE_EQ:
      return visit_float_or_bits(type, loop_of([](auto a, auto b) -> uint8_t { return a == b; }));
    case GPUPRIM_NODE_NE:
      return visit_float_or_bits(type, loop_of([](auto a, auto b) -> uint8_t { return a != b; }));
    case GPUPRIM_NODE_LT:
      return visit_number(type, loop_of([](auto a, auto b) -> uint8_t { return a < b; }));
    case GPUPRIM_NODE_LE:
      return visit_number(type, loop_of([](auto a, auto b) -> uint8_t { return a <= b; }));
    default:
      return {};
  }
}

Loop maths_loop(uint32_t opcode, FieldType type) {
  const auto loop = [&](auto op) { return visit_float(type, loop_of(op)); };
  switch (opcode) {
    case GPUPRIM_NODE_FMA:
      return loop([](auto a, auto b, auto c) { return std::fma(a, b, c); });
    case GPUPRIM_NODE_SQRT:
      return loop([](auto a) { return std::sqrt(a); });
    case GPUPRIM_NODE_FLOOR:
      return loop([](auto a) { return std::floor(a); });
    case GPUPRIM_NODE_CEIL:
      return loop([](auto a) { return std::ceil(a); });
    case GPUPRIM_NODE_TRUNC:
      return loop([](auto a) { return std::trunc(a); });
    case GPUPRIM_NODE_RINT:
      return loop([](auto a) { return std::rint(a); });
    case GPUPRIM_NODE_EXP:
      return loop([](auto a) { return std::exp(a); });
    case GPUPRIM_NODE_EXP2:
      return loop([](auto a) { return std::exp2(a); });
    case GPUPRIM_NODE_LOG:
      return loop([](auto a) { return std::log(a); });
    case GPUPRIM_NODE_LOG2:
      return loop([](auto a) { return std::log2(a); });
    case GPUPRIM_NODE_POW:
      return loop([](auto a, auto b) { return std::pow(a, b); });
    case GPUPRIM_NODE_SIN:
      return loop([](auto a) { return std::sin(a); });
    case GPUPRIM_NODE_COS:
      return loop([](auto a) { return std::cos(a); });
    case GPUPRIM_NODE_TAN:
      return loop([](auto a) { return std::tan(a); });
    case GPUPRIM_NODE_TANH:
      return loop([](auto a) { return std::tanh(a); });
    case GPUPRIM_NODE_ATAN2:
      return loop([](auto a, auto b) { return std::atan2(a, b); });
    default:
      return {};
  }
}

}  // namespace

Loop find_loop(uint32_t opcode, FieldType type, FieldType argument_type) {
  if (opcode == GPUPRIM_NODE_CAST) return type == argument_type ? bitcast_loop(type) : cast_loop(type, argument_type);
  if (opcode == GPUPRIM_NODE_BITCAST) return bitcast_loop(type);
  if (opcode >= GPUPRIM_NODE_FMA) return maths_loop(opcode, type);
  if (opcode >= GPUPRIM_NODE_EQ) return comparison_loop(opcode, argument_type);
  if (opcode >= GPUPRIM_NODE_AND) return bit_loop(opcode, type);
  return arithmetic_loop(opcode, type);
}

}  // namespace gpuprim::cpu
