// The calls that are put through every fault.
#pragma once

#include <span>

#include "tests/faults/stage.hpp"

namespace gpuprim::test {

inline constexpr unsigned with_segments = 1;
inline constexpr unsigned in_chunks = 2;
inline constexpr unsigned composed = 4;  // of several operations
inline constexpr unsigned steered = 8;   // in chunks, by what its kernels find

struct Scenario {
  const char* name;
  void (*run)(Stage&);
  unsigned traits = 0;
};

std::span<const Scenario> scenarios();

// Makes, uses and releases a handle of every kind, in one attempt.
void use_handles(Stage& stage);

}  // namespace gpuprim::test
