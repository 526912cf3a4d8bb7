// One typical call of each primitive, on arrays of any length and place.
#pragma once

#include <span>

#include "support/handles.hpp"

namespace bench::host {

using namespace gpuprim::handles;

// All are of u32 and have the same length, unless they say otherwise.
class Operands {
 public:
  static constexpr uint64_t kRowLength = 256;
  static constexpr uint64_t kBins = 256;
  static constexpr uint64_t kTop = 8;

  // `length` is a multiple of kRowLength. With a null `device` they are host arrays. It compiles no kernel.
  Operands(gpuprim_device* device, uint64_t length);

  Array keys;    // uniform
  Array reals;   // f32 in [0, 1)
  Array rising;  // 0, 1, 2, ...
  Array ones;
  Array offsets;  // of the rows
  Array out;
  Array other_out;
  Array twice_out;  // twice as long
  Array one_out;    // one item, like the next two
  Array count;
  Array real_out;  // f32
  Array bins_out;
  Array top_out;
  Array other_top_out;
  Array row_out;      // one for each row
  Array row_top_out;  // kTop for each row
  Segments rows;
  Segments cuts;  // the rows again, at `offsets`

 private:
  std::vector<std::vector<uint32_t>> host_memory_;
};

struct Call {
  const char* name;  // the function's without "gpuprim_", and perhaps a '.' and a form
  gpuprim_status (*make)(gpuprim_stream* stream, const Operands& operands);
};

std::span<const Call> all_calls();

}  // namespace bench::host
