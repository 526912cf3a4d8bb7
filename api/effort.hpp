// Whether a call on host arrays is done sooner by a GPU, transfers included, than by the CPU.
//
// The rule looks only at the call, the number of cores and the GPU's capacity, so a program's float results are the
// same on every run. Its figures were fitted with `gpuprim-bench-host choice`, on 16 cores and an H100.
#pragma once

#include <optional>

#include "api/operand.hpp"
#include "support/cpu_work.hpp"

namespace gpuprim {

// What a primitive costs, in nanoseconds. The default is one pass, which is never slower than sending the items.
struct Effort {
  double per_item = 0.1;             // on one core
  double least_per_item = 0;         // on any number of cores, which wait for memory or for each other
  const Formula* formula = nullptr;  // that is also evaluated for each item
  std::optional<uint64_t> items;     // by default those of the first operand
  uint64_t weight = 1;               // an item counts as so many when the CPU plugin decides how many threads to wake
  double launches = 0;               // on a GPU, beyond those of any call
  bool keeps_outputs = false;        // they may be filled only in part, and so are sent as well as fetched
  bool may_be_cut = false;           // into chunks, if the GPU has no room for it
};

// The effort of finding one place among so many by bisection.
double bisection_effort(uint64_t length);

// Never for a call that might find no room there.
bool is_worth_a_gpu(gpuprim_device& gpu, Operands operands, const Effort& effort);

}  // namespace gpuprim
