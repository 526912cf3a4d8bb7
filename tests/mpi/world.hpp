// Runs a case on all ranks. Each makes the same joined data, takes its own part, and checks its own results.
#pragma once

#include <gpuprim/mpi.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/conformance/operand.hpp"

namespace gpuprim::test {

// The items of each rank.
using Lengths = std::vector<uint64_t>;

uint64_t total_of(const Lengths& lengths);

class Ranks {
 public:
  Ranks(MPI_Comm communicator, Trial& same_on_all);

  MPI_Comm comm;
  int rank = 0;
  int size = 0;
  Trial& shared;  // its random numbers are the same on all ranks
  Trial own;

  [[nodiscard]] gpuprim_stream* stream() const { return own.stream(); }
  [[nodiscard]] bool is_last() const { return rank + 1 == size; }

  // Even, uneven, with empty ranks, or all on one.
  Lengths any_lengths(uint64_t total);
  [[nodiscard]] Lengths even_lengths(uint64_t total) const;

  // Every rank's `value`.
  [[nodiscard]] Lengths collect(uint64_t value) const;

  // This rank's part of `items`.
  [[nodiscard]] Items part(const Items& items, const Lengths& lengths) const;

  // The items that count, when this rank uses only the first `count` of its part.
  [[nodiscard]] Items counted(const Items& items, const Lengths& lengths, uint64_t count) const;
};

// What this rank has handed to MPI, counted through MPI's profiling interface.
struct Traffic {
  uint64_t collective;    // bytes of its own in collectives, but for the meetings; in a broadcast, on every rank
  uint64_t sent;          // bytes to one other rank
  uint64_t longest_sent;  // in one message
  uint64_t exscans;
};

Traffic& traffic();

// If it is set, what MPIX_Query_cuda_support answers.
std::optional<bool>& claim_of_cuda_support();

// Throws with gpuprim_mpi_last_error.
void succeed(gpuprim_status status);

// Whether any rank's device takes seconds to compile a kernel.
bool any_rank_is_emulated();

// How many random cases each primitive gets.
int sample_size();

// A failure on any rank ends the job, since the others may be waiting for that one.
void on_all_ranks(const std::string& name, const std::function<void(Ranks&)>& body);

// For cases whose kernels an emulated device has time for only with GPUPRIM_TEST_FULL=1.
void unless_emulated(const std::string& name, const std::function<void(Ranks&)>& body);

}  // namespace gpuprim::test
