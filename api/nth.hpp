// The item of one rank, which top-k also builds on.
#pragma once

#include "api/call.hpp"

namespace gpuprim {

// Outputs for items of `in` and for their indices. One may be null.
void check_ranked_outputs(const Array& in, const Operand& values, const Operand& indices);

// `rank` is an i64, of no index. Either destination may be empty.
void add_nth(Call& call, const Array& in, const Formula& rank, bool descending, const Destination& value,
             const Destination& index);

}  // namespace gpuprim
