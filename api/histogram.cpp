#include <cstring>
#include <variant>

#include "api/bins.hpp"
#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"
#include "api/expression/bits.hpp"
#include "api/outlet.hpp"
#include "api/recall.hpp"

using namespace gpuprim;
using expression::Literal;

namespace {

constexpr uint64_t most_bins = 1U << 28U;

// Even bins of floats get their function once the call has room for their table.
using Bins = std::variant<Formula, FloatBins>;

void require_scalars(std::string_view name, const Array& array) {
  if (is_scalar(array.type)) return;
  refuse("`", name, "` has type ", type_name(array.type), "; pass scalars, such as one field of a record");
}

void require_whole(std::string_view name, const Array& array) {
  if (array.count) refuse("`", name, "` is a prefix, but the number of bins must be known at the call; pass a slice");
}

Literal read_bound(std::string_view name, const gpuprim_scalar& bound) {
  if (!is_scalar(bound.type)) refuse("`", name, "` does not have a scalar type; set the `type` of both bounds");
  const auto type = static_cast<FieldType>(bound.type);
  uint64_t bits = 0;
  std::memcpy(&bits, &bound.value, field_size(type));
  if (!is_float(type)) {
    const Integer value = is_signed(type) ? Integer{static_cast<int64_t>(expression::extend(type, bits))} : bits;
    return Literal::of_integer(value).value_or(Literal{});
  }
  const uint64_t magnitude = bits & ~expression::sign_bit(type);
  if (magnitude >= infinity_bits(type)) refuse("`", name, "` is not finite; pass a number, or give `edges`");
  const int fraction = fraction_bits(type);
  const uint64_t field = std::max<uint64_t>(magnitude >> fraction, 1) - 1;
  const int exponent = static_cast<int>(field) + 1 - static_cast<int>(infinity_bits(type) >> fraction) / 2 - fraction;
  const double value = std::ldexp(static_cast<double>(magnitude - (field << fraction)), exponent);
  return Literal::of_real(bits == magnitude ? value : -value);
}

std::optional<Integer> whole_number(const Literal& bound) {
  if (!bound.is_real()) return bound.integer();
  const double value = bound.real();
  if (value != std::trunc(value) || value < -0x1p63 || value > 0x1p64) return std::nullopt;
  return static_cast<Integer>(value);
}

Bins even_bins(FieldType item, const Literal& lower, const Literal& upper, uint32_t bins) {
  const auto whole_lower = whole_number(lower);
  const auto whole_upper = whole_number(upper);
  const bool exact = !is_float(item) && whole_lower && whole_upper;
  if (exact ? *whole_lower >= *whole_upper : lower.real() >= upper.real()) {
    refuse("`lower` is not below `upper`, so the bins have no width; pass a wider range");
  }
  if (exact) return integer_bins(item, *whole_lower, *whole_upper, bins);
  if (!std::isfinite((upper.real() - lower.real()) * bins)) {
    refuse("`lower` and `upper` are so far apart that the edges overflow f64; pass a narrower range, or give `edges`");
  }
  return FloatBins{is_float(item) ? item : FieldType{GPUPRIM_F64}, lower.real(), upper.real(), bins};
}

Bins given_bins(FieldType item, const Array& edges, uint32_t bins) {
  require_scalars("edges", edges);
  require_whole("edges", edges);
  if (edges.length != bins + uint64_t{1}) {
    refuse("`edges` has length ", edges.length, ", and `counts` has ", bins, " bins; pass one more edge than bins");
  }
  return bins_between(item, edges);
}

Bins choose_bins(FieldType item, const gpuprim_histogram_options& options, uint32_t bins) {
  const bool has_bounds = options.lower.type != 0 || options.upper.type != 0;
  if (options.edges != nullptr) {
    if (has_bounds) refuse("`edges` is set, and so is `lower` or `upper`; clear either the edges or the bounds");
    return given_bins(item, *options.edges, bins);
  }
  if (has_bounds) {
    const Literal lower = read_bound("lower", options.lower);
    return even_bins(item, lower, read_bound("upper", options.upper), bins);
  }
  if (is_float(item)) refuse("`in` holds floats, which have no default bins; set `lower` and `upper`, or `edges`");
  return unit_bins(item);
}

// The table is left out where it would be larger than the counts.
Formula with_table(Call& call, FieldType item, const FloatBins& even, FieldType count) {
  const auto recipe = [&](std::string_view name) {
    return Recipe(name, item, even.type, even.lower, even.upper, even.bins);
  };
  if (field_size(even.type) > field_size(count)) return recall(recipe("bin"), [&] { return even.bin(item, {}); });
  const Formula edges = recall(recipe("edges"), [&] { return even.table_items(); });
  const Formula table = call.temporary(edges.types(), even.bins);
  call.add_map({even.bins}, edges, Destination(table));
  return recall(recipe("bin by edges"), table, [&] { return even.bin(item, table); });
}

void histogram(gpuprim_stream* stream, const Array& in, const Array& counts, const gpuprim_histogram_options& options) {
  require_scalars("in", in);
  require_counts("counts", counts, in.length);
  require_whole("counts", counts);
  if (counts.length == 0 || counts.length > most_bins) {
    refuse("`counts` has length ", counts.length, "; pass from 1 to 2^28 bins");
  }
  const auto item = static_cast<FieldType>(in.type);
  const Bins bins = choose_bins(item, options, static_cast<uint32_t>(counts.length));

  const auto* even = std::get_if<FloatBins>(&bins);
  const double per_item = options.edges != nullptr ? bisection_effort(counts.length) : even != nullptr ? 7 : 1;
  Call call(stream, {input("in", &in), input("edges", options.edges), output("counts", &counts)}, {},
            {.per_item = per_item, .may_be_cut = true});
  const auto in_chunks = [&] {
    const Formula bin = even != nullptr ? even->bin(item, {}) : std::get<Formula>(bins);
    chunks::histogram({call.stream(), extent_of(in)}, in.items, bin, counts);
  };
  if (chunks::try_if_due(call, nullptr, in_chunks)) return;
  const Formula bin =
      even != nullptr ? with_table(call, item, *even, counts.items.types()[0]) : std::get<Formula>(bins);
  call.add(GPUPRIM_OPERATION_HISTOGRAM, extent_of(in), [&](Operation& operation) {
    return gpuprim_histogram_operation{.in = operation.input(in.items),
                                       .bin = operation.function(bin),
                                       .bins = counts.length,
                                       .counts = operation.sink_of(&counts)};
  });
  call.run();
}

}  // namespace

gpuprim_status gpuprim_histogram(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* counts,
                                 const gpuprim_histogram_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    required("in", in);
    histogram(stream, *in, required("counts", counts), opts);
  });
}
