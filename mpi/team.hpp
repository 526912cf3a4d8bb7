// The ranks of a communicator, and the rule that keeps a failure on one from hanging the others.
//
// Every exchange of data begins with a meeting, at which the ranks learn whether any has failed, and nothing throws
// between the meeting and the end of the exchange. Anywhere else a rank may simply throw: it then attends one more
// meeting, which is whichever the others come to next, and all leave the call there.
#pragma once

#include <gpuprim/mpi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "support/error.hpp"
#include "support/handles.hpp"

namespace gpuprim::mpi {

// Ends a call with no further meeting. The message has been set.
struct Stopped {
  gpuprim_status status;
};

void set_last_error(const char* message) noexcept;

// Stops the call if a function of MPI has failed.
void check(int code);

class Team {
 public:
  // Collective the first time.
  static Team& of(MPI_Comm caller);

  explicit Team(MPI_Comm own);

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // `status` is this rank's own, whose message is the last error.
  void meet(gpuprim_status status = GPUPRIM_OK) const;

  // These are for a few items in host memory, and each begins with a meeting. The root is rank 0.
  void broadcast(std::span<std::byte> bytes) const;
  void gather(std::span<const std::byte> own, std::span<std::byte> on_root) const;
  void gather_everywhere(std::span<const std::byte> own, std::span<std::byte> all) const;
  void or_together(std::span<std::byte> bytes) const;
  [[nodiscard]] std::vector<uint64_t> sums(std::vector<uint64_t> numbers) const;
  [[nodiscard]] std::vector<uint64_t> sums_of_earlier_ranks(const std::vector<uint64_t>& numbers) const;
  [[nodiscard]] std::vector<uint64_t> trade(const std::vector<uint64_t>& for_each_rank) const;

  static constexpr uint64_t default_message_bytes = uint64_t{1} << 25U;

  uint64_t route = GPUPRIM_MPI_ROUTE_DEFAULT;
  gpuprim_mpi_info info{.message_bytes = default_message_bytes};

 private:
  // Meets, if MPI can count that far, and gives the count in MPI's type.
  [[nodiscard]] int meet_to_send(size_t count) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
};

// What an entry point does around its `body`, which takes the Team.
template <class Body>
gpuprim_status collectively(MPI_Comm comm, const Body& body) noexcept {
  try {
    Team& team = Team::of(comm);
    gpuprim_status stopped = GPUPRIM_OK;
    const auto attempt = [&] {
      try {
        body(team);
      } catch (const Stopped& stop) {
        stopped = stop.status;
      } catch (const handles::CallFailed& failure) {
        fail(failure.status, gpuprim_last_error());
      }
    };
    const gpuprim_status own = status_of(attempt, set_last_error);
    if (stopped == GPUPRIM_OK) team.meet(own);
    return stopped;
  } catch (const Stopped& stop) {
    return stop.status;
  }
}

}  // namespace gpuprim::mpi
