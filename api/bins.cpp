// The bins of integers, and bins between given edges.
#include "api/bins.hpp"

#include "api/expression/bits.hpp"
#include "api/expression/typing.hpp"

namespace gpuprim {
namespace {

using Wide = unsigned __int128;

// As the expression a <= b: integers by value, and others in the type that NumPy gives the two.
Symbol at_most(Symbol a, Symbol b) {
  const FieldType type = expression::promote(a.type(), b.type());
  if (!is_float(type) || is_float(a.type()) || is_float(b.type())) return a.cast(type) <= b.cast(type);
  const Symbol in_u64 = a.cast(GPUPRIM_U64) <= b.cast(GPUPRIM_U64);
  return is_signed(a.type()) ? (a < 0U) | in_u64 : (b.like(0) <= b) & in_u64;
}

// (offset * bins + start) / range, for offsets up to `span`, which keep the quotient within `bins`.
//
// One product estimates it in fixed point, too high by at most a quarter. So the estimate is right unless it is just
// above a whole number, and there the remainder is small enough to show its sign in 64 bits.
Symbol quotient(BinComposer& composer, Symbol offset, uint64_t span, uint32_t bins, Wide start, Wide range) {
  constexpr uint32_t point = 35;
  constexpr uint64_t doubtful = uint64_t{5} << (point - 4);
  const auto word = [&](Wide value) { return composer.integer(GPUPRIM_U64, static_cast<Integer>(value)); };
  const auto ratio = [&](Wide dividend) { return word(((dividend << point) + range - 1) / range); };

  const auto dropped = static_cast<uint32_t>(std::bit_width(span >> 32U));
  const Symbol head = offset.type() == GPUPRIM_U64 ? (offset >> word(dropped)).cast(GPUPRIM_U32) : offset;
  const Symbol slope = ratio(Wide{bins} << dropped);
  const Symbol estimate = head.cast(GPUPRIM_U64) * slope + ratio(start + Wide{low_bits(dropped)} * bins);
  const Symbol whole = (estimate >> point).cast(GPUPRIM_U32);
  const Symbol remainder = offset.cast(GPUPRIM_U64) * composer.integer(GPUPRIM_U32, bins).cast(GPUPRIM_U64) +
                           word(start) - whole.cast(GPUPRIM_U64) * word(range);
  const Symbol too_high = ((estimate & low_bits(point)) < doubtful) & (remainder.bitcast(GPUPRIM_I64) < 0U);
  return whole - too_high.cast(GPUPRIM_U32);
}

}  // namespace

Symbol BinComposer::integer(FieldType type, Integer value) {
  return symbol(param(type, static_cast<uint64_t>(value) & expression::all_bits(type)));
}

Symbol BinComposer::real(FieldType type, double value) {
  return symbol(param(type, expression::real_bits(type, value)));
}

Formula unit_bins(FieldType item) {
  BinComposer composer;
  const Symbol x = composer.item(item);
  return composer.finish({(field_size(item) < 8 ? x : x.cast(GPUPRIM_U64).min(UINT32_MAX)).cast(GPUPRIM_U32).node()});
}

Formula integer_bins(FieldType item, Integer lower, Integer upper, uint32_t bins) {
  const Integer least = is_signed(item) ? -Integer{expression::sign_bit(item)} : 0;
  const Integer first = std::max(lower, least);
  const Integer last = std::min(upper, least + expression::all_bits(item));
  BinComposer composer;
  if (first > last) return composer.finish({composer.builder().constant(GPUPRIM_U32, UINT32_MAX)});

  const FieldType type = field_size(item) == 8 ? GPUPRIM_U64 : GPUPRIM_U32;
  const Symbol x = composer.item(item).cast(type);
  const Symbol offset = x - composer.integer(type, first);
  const Symbol bin = quotient(composer, offset, static_cast<uint64_t>(last - first), bins,
                              static_cast<Wide>(first - lower) * bins, static_cast<Wide>(upper - lower));
  const Symbol counted = offset <= composer.integer(type, last - first);
  return composer.finish_bin(counted, bin.min(composer.integer(GPUPRIM_U32, bins - 1)));
}

Formula bins_between(FieldType item, const Array& edges) {
  BinComposer composer;
  const Symbol x = composer.item(item);
  const auto edge = [&](Symbol index) {
    return composer.symbol(composer.items_at(edges.items, index.cast(GPUPRIM_I64).node())[0]);
  };
  const auto has_begun = [&](Symbol bin) { return at_most(edge(bin), x); };
  const Symbol last = composer.integer(GPUPRIM_U32, edges.length - 2);
  const Symbol bin = BinComposer::search(last.like(0), last, std::bit_width(edges.length - 2), has_begun);
  const Symbol after_first = has_begun(last.like(0));
  return composer.finish_bin(after_first & at_most(x, edge(last + 1U)), bin);
}

}  // namespace gpuprim
