// Many primitives in one shape, from one array of u32 to another, for the tests that treat them all alike.
#pragma once

#include <functional>
#include <span>

#include "invariance.hpp"

namespace gpuprim::test {

struct PlainCall {
  using Words = std::vector<uint32_t>;

  const char* name;
  UnaryCall call;
  std::function<Words(Words in)> serial;
  bool needs_sorted_input = false;

  struct Data {
    Items in;
    Items out;
  };
  // A new input, and what the call makes of it.
  [[nodiscard]] Data draw(Trial& trial, uint64_t length) const;
};

// Scan, sort, reduce, select, top-k and histogram.
std::span<const PlainCall> common_calls();

// Those whose own files try only a sample of the sizes and alignments.
std::span<const PlainCall> sampled_calls();

}  // namespace gpuprim::test
