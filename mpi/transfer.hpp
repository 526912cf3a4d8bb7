// Moves buffers of any length between ranks, in messages that MPI can count, from wherever they live.
#pragma once

#include <vector>

#include "mpi/call.hpp"

namespace gpuprim::mpi {

// Items [first, first + count) of a buffer, and the rank at their other end.
struct Leg {
  int peer = MPI_PROC_NULL;
  uint64_t first = 0;
  uint64_t count = 0;
};

// The peers make the matching trades at the same step.
struct Trade {
  Leg sent;
  Leg received;
};

// All are collective, and done when they return.
void exchange(const Call& call, const Buffer& from, const Buffer& to, const std::vector<Trade>& steps);
void broadcast(const Call& call, const Buffer& buffer);
// Of 32- or 64-bit integers.
void add_over_ranks(const Call& call, const Buffer& own, const Buffer& sums);

}  // namespace gpuprim::mpi
