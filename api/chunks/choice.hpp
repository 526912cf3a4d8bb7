// Whether a call is worked in chunks.
#pragma once

#include <functional>

#include "api/segments.hpp"

namespace gpuprim::chunks {

// For a primitive that reads its input once. It depends only on the operands and the device's capacity, and so do the
// bits of a float result.
bool are_due(const Call& call, const Segments* segments = nullptr);

// For a primitive whose results are exact, and which is faster whole. It runs the operations that `add` gives the call,
// or if the device has no room for them, returns false.
bool try_whole(Call& call, const std::function<void()>& add);

}  // namespace gpuprim::chunks
