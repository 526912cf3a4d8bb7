// The functions that give the bin of a histogram's item a: a u32, which is `bins` or more if the item is not counted.
// Bounds and the number of bins are params, so that other values need no other kernel.
#pragma once

#include "api/array.hpp"
#include "api/expression/literal.hpp"
#include "api/expression/symbol.hpp"

namespace gpuprim {

using expression::Symbol;
using Integer = expression::Literal::Integer;

// Integer x is in bin x.
Formula unit_bins(FieldType item);

// Even bins of integers, for -2^63 <= lower < upper <= 2^64.
Formula integer_bins(FieldType item, Integer lower, Integer upper, uint32_t bins);

Formula bins_between(FieldType item, const Array& edges);

// Even bins whose edges are worked out in f64, and rounded to a float type.
struct FloatBins {
  FieldType type;
  double lower;
  double upper;
  uint32_t bins;

  // Of the index below `bins`: where the bin begins, as an unsigned integer.
  [[nodiscard]] Formula table_items() const;
  // Items are cast to `type`. Without a `table` of those items, each item works out the edges that it needs.
  [[nodiscard]] Formula bin(FieldType item, const Formula& table) const;
};

// A Composer of such functions.
class BinComposer : public Composer {
 public:
  Symbol symbol(Node node) { return {builder(), node}; }
  Symbol item(FieldType type) { return symbol(builder().operand_a(type, 0)); }
  Symbol integer(FieldType type, Integer value);
  Symbol real(FieldType type, double value);

  // The last bin from `first` on, among 2^steps and up to `last`, that `has_begun`; `first` is taken to have.
  template <class Test>
  static Symbol search(Symbol first, Symbol last, uint32_t steps, const Test& has_begun) {
    // Only every other number of steps gets a kernel.
    for (uint32_t step = steps + steps % 2; step-- > 0;) {
      const Symbol candidate = (first + (uint64_t{1} << step)).min(last);
      first = has_begun(candidate).select(candidate, first);
    }
    return first;
  }

  [[nodiscard]] Formula finish_bin(Symbol counted, Symbol bin) const {
    return finish({counted.select(bin, bin.like(UINT32_MAX)).node()});
  }
};

}  // namespace gpuprim
