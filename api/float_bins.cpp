// Even bins of floats. A product and a sum estimate an item's bin, and only where their error leaves a doubt is the
// item compared with edges. Floats are compared by rank: an integer that orders as they do, and is 0 for both zeros.
#include <cfloat>

#include "api/bins.hpp"
#include "api/expression/bits.hpp"

namespace gpuprim {
namespace {

using expression::sign_bit;

// ------------------------------------------------------------------------------------------------------------- Ranks

// Turns a float's bits, as a signed integer, into its rank, and back.
Symbol reflected(Symbol value, FieldType type) {
  return (value < 0U).select(value.like(-sign_bit(type)) - value, value);
}

Symbol rank_of(Symbol x) {
  const uint32_t bytes = field_size(x.type());
  const Symbol bits = x.bitcast(expression::signed_of_size(bytes));
  return reflected(bits.cast(expression::signed_of_size(std::max(bytes, 4U))), x.type());
}

int64_t rank_of(FieldType type, double value) {
  const auto magnitude = static_cast<int64_t>(expression::real_bits(type, std::fabs(value)));
  return value < 0 ? -magnitude : magnitude;
}

FieldType offset_type(FieldType type) { return type == GPUPRIM_F64 ? GPUPRIM_U64 : GPUPRIM_U32; }

// How many ranks `x` is above the first edge. Those below it wrap around.
Symbol offset_of(BinComposer& composer, const FloatBins& even, Symbol x) {
  const Symbol rank = rank_of(x).cast(offset_type(even.type));
  return rank - composer.integer(rank.type(), rank_of(even.type, even.lower));
}

// ------------------------------------------------------------------------------------------------------------- Edges
// The edges of narrower floats are worked out with integers, so that they need no device with 64-bit floats.

constexpr uint32_t fraction = fraction_bits(GPUPRIM_F64);

// significand * 2^exponent, where the significand is a u64 of 53 bits and the exponent an i64.
struct Scaled {
  Symbol significand;
  Symbol exponent;
};

Scaled magnitude_of(BinComposer& composer, double value) {
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::ldexp(std::frexp(std::fabs(value), &exponent), DBL_MANT_DIG));
  constexpr int below_all = -4096;
  return {composer.integer(GPUPRIM_U64, significand),
          composer.integer(GPUPRIM_I64, value == 0 ? below_all : exponent - DBL_MANT_DIG)};
}

// A value with its lowest bit set if `lost` is not zero, which then rounds as the exact one would.
Symbol jammed(Symbol value, Symbol lost) { return value | lost.differs_from(0U).cast(value.type()); }

Scaled rounded(Symbol value, Symbol exponent) {
  const Symbol bits = value.cast(GPUPRIM_F64).bitcast(GPUPRIM_U64);
  return {(bits & low_bits(fraction)) | uint64_t{1} << fraction,
          exponent + ((bits >> fraction).cast(GPUPRIM_I64) - (DBL_MAX_EXP - 1U + fraction))};
}

// `factor` is a u32 other than 0.
Scaled times(const Scaled& a, Symbol factor) {
  constexpr uint32_t split = DBL_MANT_DIG - 32;
  const Symbol shift = factor.unary(GPUPRIM_NODE_CLZ);
  const Symbol full = (factor << shift).cast(GPUPRIM_U64);
  const Symbol low = full * (a.significand & low_bits(split));
  const Symbol product = full * (a.significand >> split) + (low >> split);
  return rounded(jammed(product, low & low_bits(split)), a.exponent + split - shift.cast(GPUPRIM_I64));
}

Scaled over(const Scaled& a, Symbol divisor) {
  constexpr uint32_t first_shift = 64 - DBL_MANT_DIG;
  constexpr uint32_t second_shift = 30;
  const Symbol shift = divisor.unary(GPUPRIM_NODE_CLZ);
  const Symbol full = (divisor << shift).cast(GPUPRIM_U64);
  const Symbol dividend = a.significand << first_shift;
  const Symbol high = dividend / full;
  const Symbol rest = (dividend - high * full) << second_shift;
  const Symbol low = rest / full;
  return rounded(jammed(high << second_shift | low, rest - low * full),
                 a.exponent + shift.cast(GPUPRIM_I64) - (first_shift + second_shift));
}

// The bits of the f64 a + sign * b. Far outside the range of f32 it is only as far outside.
Symbol plus(const Scaled& a, Symbol sign, const Scaled& b) {
  constexpr uint32_t guard_bits = 9;
  constexpr int64_t far = 900;
  const Symbol exponent = a.exponent.max(b.exponent);
  const auto aligned = [&](const Scaled& term) {
    const Symbol shift = (exponent - term.exponent).min(63U).cast(GPUPRIM_U64);
    const Symbol wide = term.significand << guard_bits;
    return jammed(wide >> shift, wide - (wide >> shift << shift)).cast(GPUPRIM_I64);
  };
  const Symbol sum = aligned(a) + sign * aligned(b);
  const Symbol scale = (exponent - guard_bits).min(far).max(-far) << fraction;
  return sum.differs_from(0U).select(sum.cast(GPUPRIM_F64).bitcast(GPUPRIM_I64) + scale, sum);
}

// A cast to a half rounds twice, by way of f32. Few enough bits pass through that unchanged.
Symbol narrowed(Symbol bits, FieldType type) {
  constexpr uint64_t spare = low_bits(fraction - fraction_bits(GPUPRIM_F16) - 2);
  if (is_half(type)) bits = (bits | ((bits & spare) + spare)) & ~spare;
  return bits.bitcast(GPUPRIM_F64).cast(type);
}

Symbol edge_of(BinComposer& composer, const FloatBins& even, Symbol bin) {
  const double width = even.upper - even.lower;
  if (even.type == GPUPRIM_F64) {
    const Symbol product = bin.cast(GPUPRIM_F64) * composer.real(GPUPRIM_F64, width);
    const Symbol quotient = product / composer.real(GPUPRIM_F64, even.bins);
    return quotient + composer.real(GPUPRIM_F64, even.lower);
  }
  const Scaled product = times(magnitude_of(composer, width), bin);
  const Scaled quotient = over(product, composer.integer(GPUPRIM_U32, even.bins));
  const Symbol sign = composer.integer(GPUPRIM_I64, even.lower < 0 ? -1 : 1);
  return narrowed(plus(quotient, sign, magnitude_of(composer, even.lower)), even.type);
}

Symbol edge_offset(BinComposer& composer, const FloatBins& even, Symbol bin) {
  const Symbol offset = offset_of(composer, even, edge_of(composer, even, bin));
  return bin.differs_from(0U).select(offset, offset.like(0));
}

// --------------------------------------------------------------------------------------------------------- Estimates

class Estimate {
 public:
  explicit Estimate(const FloatBins& even)
      : even_(even),
        type_(even.type == GPUPRIM_F64 ? GPUPRIM_F64 : GPUPRIM_F32),
        scale_(even.bins / (even.upper - even.lower)),
        error_(error_bound()) {}

  // In bins: that of the arithmetic here, and what rounding has moved the edges by.
  [[nodiscard]] double error() const { return error_; }

  // Where among the bins `x` is, plus `bias`.
  [[nodiscard]] Symbol position(BinComposer& composer, Symbol x, double bias) const {
    const Symbol product = is_half(even_.type) ? twice_upper_limit(x) * composer.real(type_, scale_ / 2)
                                               : x * composer.real(type_, scale_);
    return product + composer.real(type_, bias - even_.lower * scale_);
  }

 private:
  // Many edges may round to one half. The last of them is just below the middle between it and the next.
  [[nodiscard]] Symbol twice_upper_limit(Symbol x) const {
    const Symbol next = reflected(rank_of(x) + 1U, even_.type).cast(GPUPRIM_I16).bitcast(even_.type);
    const Symbol wide = x.cast(type_);
    return wide + next.cast(type_);
  }

  // Each rounding is of a number up to `largest` or up to twice the bins. Without a bound, it is infinite.
  [[nodiscard]] double error_bound() const {
    const bool wide = type_ == GPUPRIM_F64;
    const double least_normal = wide ? DBL_MIN : FLT_MIN;
    const double greatest = wide ? DBL_MAX : FLT_MAX;
    const bool is_f16 = even_.type == GPUPRIM_F16;
    const double largest = std::max(-even_.lower, even_.upper) * 1.02 + (is_f16 ? 0x1p-23 : least_normal);
    if (largest > (is_f16 ? 65504 : greatest / 2) || scale_ < 2 * least_normal || scale_ > greatest / 2)
      return HUGE_VAL;
    const double room = std::bit_ceil(even_.bins) + 1.0;
    const double reach = largest * scale_;
    return (wide ? 0x1p-53 : 0x1p-24) * (4 * reach + 2.1 * room) + 0x1p-50 * (reach + room);
  }

  const FloatBins& even_;
  FieldType type_;
  double scale_;
  double error_;
};

// Finds the bin of one item.
class Locator {
 public:
  Locator(BinComposer& composer, const FloatBins& even, const Formula& table, Symbol x)
      : composer_(composer),
        even_(even),
        table_(table),
        estimate_(even),
        x_(x),
        offset_(offset_of(composer, even, x)),
        last_(composer.integer(GPUPRIM_U32, even.bins - 1)) {}

  Symbol is_counted() {
    const Integer span = Integer{rank_of(even_.type, even_.upper)} - rank_of(even_.type, even_.lower);
    return offset_ <= composer_.integer(offset_.type(), span);
  }

  Symbol bin() { return estimate_.error() < 0.5 ? corrected() : searched(); }

 private:
  // A table has nothing at -1, and reads no memory for it.
  Symbol has_begun(Symbol bin, std::optional<Symbol> in_doubt = {}) {
    if (!table_) return edge_offset(composer_, even_, bin) <= offset_;
    const Symbol index = (in_doubt ? in_doubt->select(bin, bin.like(UINT32_MAX)) : bin).cast(GPUPRIM_I64);
    return composer_.symbol(composer_.items_at(table_, index.node())[0]) <= offset_;
  }

  // The estimate is never too low. Above a power of two, a float's low bits are a fixed-point number.
  Symbol corrected() {
    const uint32_t base = std::bit_ceil(even_.bins);
    const Symbol position = estimate_.position(composer_, x_, base + estimate_.error());
    const auto word = [&](uint64_t value) { return composer_.integer(offset_.type(), value); };
    const int point = fraction_bits(position.type()) - std::countr_zero(base);
    const Symbol above_base = position.bitcast(offset_.type()) - word(expression::real_bits(position.type(), base));
    const Symbol fixed = above_base.min(word((uint64_t{even_.bins} << point) - 1));
    const Symbol bin = (fixed >> word(point)).cast(GPUPRIM_U32);
    const Symbol rest = fixed & word(low_bits(point));
    const Symbol in_doubt = rest < word(static_cast<uint64_t>(std::ceil(std::ldexp(2 * estimate_.error(), point))));
    return has_begun(bin, in_doubt).select(bin, bin - 1U);
  }

  // The estimate is never too high.
  Symbol searched() {
    const auto test = [&](Symbol bin) { return has_begun(bin); };
    const double doubt = 2 * estimate_.error() + 1;
    if (doubt >= even_.bins) return BinComposer::search(last_.like(0), last_, std::bit_width(even_.bins - 1), test);
    const Symbol first = estimate_.position(composer_, x_, -estimate_.error()).cast(GPUPRIM_U32).min(last_);
    return BinComposer::search(first, last_, std::bit_width(static_cast<uint32_t>(doubt)), test);
  }

  BinComposer& composer_;
  const FloatBins& even_;
  const Formula& table_;
  Estimate estimate_;
  Symbol x_;
  Symbol offset_;
  Symbol last_;
};

}  // namespace

Formula FloatBins::table_items() const {
  BinComposer composer;
  const Symbol index = composer.symbol(composer.builder().index()).cast(GPUPRIM_U32);
  return composer.finish({edge_offset(composer, *this, index).node()});
}

Formula FloatBins::bin(FieldType item, const Formula& table) const {
  BinComposer composer;
  Locator locator(composer, *this, table, composer.item(item).cast(type));
  const Symbol counted = locator.is_counted();
  return composer.finish_bin(counted, locator.bin());
}

}  // namespace gpuprim
