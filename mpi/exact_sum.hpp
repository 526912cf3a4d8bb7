// A rank's exact sum, with no rounding at all, from calls that each round once.
//
// The sum is held as terms: the rounded sum, then the rounded sum of the items less that term, and so on until nothing
// is left. Each term takes 53 more bits, so there are few unless the items' exponents lie far apart.
#pragma once

#include <array>
#include <cmath>

#include "mpi/call.hpp"

namespace gpuprim::mpi {

// Enough for the 2,098 binary places of f64.
using ExactSum = std::array<double, 40>;

inline double rounded_sum(const Call& call, const gpuprim_array* items) {
  const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
  double sum = 0;
  require_ok(gpuprim_reduce(call.stream(), items, handles::wrap_host(&sum, GPUPRIM_F64, 1).get(), &options));
  return sum;
}

inline ExactSum add_exactly(const Call& call, const ExactSum& earlier, const gpuprim_array* items) {
  // The earlier terms, and then the negatives of those found so far.
  std::array<double, 2 * ExactSum().size()> others{};
  std::copy(earlier.begin(), earlier.end(), others.begin());
  const handles::Array table = handles::wrap_host(others.data(), GPUPRIM_F64, others.size());
  const uint64_t length = length_of(items);
  const handles::Array all = handles::generate(length + others.size(), "i < p0 ? f64(t0[i]) : t1[i - p0]",
                                               {{{GPUPRIM_I64, {length}}}, {items, table.get()}});
  ExactSum terms{};
  for (size_t k = 0; k < terms.size(); ++k) {
    terms[k] = rounded_sum(call, all.get());
    if (terms[k] == 0) break;
    if (!std::isfinite(terms[k])) {
      if (rounded_sum(call, handles::map(all.get(), "isfinite(x) ? 0 : x").get()) != 0) break;
      fail(GPUPRIM_ERROR_UNSUPPORTED,
           "`reproducible` needs a rank's partial sums to fit an f64, and this rank's overflow; ",
           "scale the items down with a map");
    }
    others[earlier.size() + k] = -terms[k];
  }
  return terms;
}

inline ExactSum exact_sum_of(const Call& call, const gpuprim_array* in, uint64_t count) {
  // A table in host memory goes to the device whole.
  const uint64_t piece = handles::info_of(in).device == nullptr ? uint64_t{1} << 20U : count;
  ExactSum sum{};
  for (uint64_t first = 0; first < count; first += piece) {
    sum = add_exactly(call, sum, handles::slice(in, first, std::min(piece, count - first)).get());
  }
  return sum;
}

}  // namespace gpuprim::mpi
