#include "mpi/team.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <memory>

#include "mpi/arguments.hpp"
#include "mpi/terms.hpp"

namespace gpuprim::mpi {
namespace {

// It travels whole, so that a rank needs no memory to hear of a failure.
struct Failure {
  gpuprim_status status;
  std::array<char, 8188> message;
};

thread_local std::array<char, 8256> last_error;

[[noreturn]] void stop(gpuprim_status status, const char* message) {
  set_last_error(message);
  throw Stopped{status};
}

int free_team(MPI_Comm /*caller*/, int /*key*/, void* attribute, void* /*state*/) {
  const std::unique_ptr<Team> team(static_cast<Team*>(attribute));
  MPI_Comm own = team->comm();
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0 ? MPI_SUCCESS : MPI_Comm_free(&own);
}

int team_key() {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_team, &made, nullptr));
    return made;
  }();
  return key;
}

// Null before the first collective call.
Team* find_team(MPI_Comm caller) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized == 0 || finalized != 0) {
    stop(GPUPRIM_ERROR_ARGUMENT,
         "`comm` cannot be used, since MPI is not running; call between MPI_Init and MPI_Finalize");
  }
  if (caller == MPI_COMM_NULL)
    stop(GPUPRIM_ERROR_ARGUMENT, "`comm` is MPI_COMM_NULL; pass one that this process is in");
  int is_inter = 0;
  check(MPI_Comm_test_inter(caller, &is_inter));
  if (is_inter != 0) {
    stop(GPUPRIM_ERROR_ARGUMENT, "`comm` is an intercommunicator, whose ranks have no order; use MPI_Intercomm_merge");
  }
  void* attribute = nullptr;
  int found = 0;
  check(MPI_Comm_get_attr(caller, team_key(), static_cast<void*>(&attribute), &found));
  return found != 0 ? static_cast<Team*>(attribute) : nullptr;
}

void configure(Team& team, const gpuprim_mpi_options& options) {
  if (options.route > GPUPRIM_MPI_ROUTE_DIRECT) {
    refuse("`route` is ", options.route, ", which names no route; pass a GPUPRIM_MPI_ROUTE_... constant");
  }
  const uint64_t bytes = options.message_bytes != 0 ? options.message_bytes : Team::default_message_bytes;
  if (bytes < GPUPRIM_MAX_OPAQUE_BYTES || bytes > INT_MAX) {
    refuse("`message_bytes` is ", bytes, "; pass 256 to 2^31 - 1, or 0 for the default");
  }
  Terms terms("gpuprim_mpi_configure");
  terms.add("`message_bytes`", bytes);
  terms.settle(team);
  team.meet();
  team.route = options.route;
  team.info.message_bytes = bytes;
}

}  // namespace

void set_last_error(const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
}

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  std::snprintf(last_error.data(), last_error.size(),
                "MPI failed: %s; other ranks may still be waiting, so end the job", text.data());
  throw Stopped{GPUPRIM_ERROR_DEVICE};
}

Team& Team::of(MPI_Comm caller) {
  if (Team* known = find_team(caller)) return *known;
  // Unlike MPI_Comm_dup, this does not run the copy callbacks of the caller's attributes.
  MPI_Comm own = MPI_COMM_NULL;
  check(MPI_Comm_split(caller, 0, 0, &own));
  const Team passing(own);
  std::unique_ptr<Team> team(new (std::nothrow) Team(passing));
  if (!team) set_last_error("the host is out of memory");
  try {
    passing.meet(team ? GPUPRIM_OK : GPUPRIM_ERROR_MEMORY);
    check(MPI_Comm_set_attr(caller, team_key(), team.get()));
  } catch (const Stopped&) {
    MPI_Comm_free(&own);
    throw;
  }
  return *team.release();
}

Team::Team(MPI_Comm own) : comm_(own) {
  check(MPI_Comm_rank(own, &rank_));
  check(MPI_Comm_size(own, &size_));
}

void Team::meet(gpuprim_status status) const {
  int failed = status != GPUPRIM_OK ? rank_ : size_;
  check(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, comm_));
  if (failed == size_) return;
  Failure failure{status};
  std::copy_n(last_error.begin(), failure.message.size() - 1, failure.message.begin());
  check(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, failed, comm_));
  std::snprintf(last_error.data(), last_error.size(), "rank %d: %s", failed, failure.message.data());
  throw Stopped{failure.status};
}

int Team::meet_to_send(size_t count) const {
  if (count > INT_MAX) fail(GPUPRIM_ERROR_UNSUPPORTED, "`comm` has too many ranks for MPI's counts; use fewer");
  meet();
  return static_cast<int>(count);
}

void Team::broadcast(std::span<std::byte> bytes) const {
  check(MPI_Bcast(bytes.data(), meet_to_send(bytes.size()), MPI_BYTE, 0, comm_));
}

void Team::gather(std::span<const std::byte> own, std::span<std::byte> on_root) const {
  const int count = meet_to_send(own.size());
  check(MPI_Gather(own.data(), count, MPI_BYTE, on_root.data(), count, MPI_BYTE, 0, comm_));
}

void Team::gather_everywhere(std::span<const std::byte> own, std::span<std::byte> all) const {
  const int count = meet_to_send(own.size());
  check(MPI_Allgather(own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, comm_));
}

void Team::or_together(std::span<std::byte> bytes) const {
  check(MPI_Allreduce(MPI_IN_PLACE, bytes.data(), meet_to_send(bytes.size()), MPI_BYTE, MPI_BOR, comm_));
}

std::vector<uint64_t> Team::sums(std::vector<uint64_t> numbers) const {
  check(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), meet_to_send(numbers.size()), MPI_UINT64_T, MPI_SUM, comm_));
  return numbers;
}

std::vector<uint64_t> Team::sums_of_earlier_ranks(const std::vector<uint64_t>& numbers) const {
  std::vector<uint64_t> result(numbers.size());
  check(MPI_Exscan(numbers.data(), result.data(), meet_to_send(numbers.size()), MPI_UINT64_T, MPI_SUM, comm_));
  // MPI leaves this rank's undefined.
  if (rank_ == 0) std::fill(result.begin(), result.end(), 0);
  return result;
}

std::vector<uint64_t> Team::trade(const std::vector<uint64_t>& for_each_rank) const {
  std::vector<uint64_t> result(for_each_rank.size());
  meet();
  check(MPI_Alltoall(for_each_rank.data(), 1, MPI_UINT64_T, result.data(), 1, MPI_UINT64_T, comm_));
  return result;
}

}  // namespace gpuprim::mpi

using namespace gpuprim;
using namespace gpuprim::mpi;

const char* gpuprim_mpi_last_error() { return last_error.data(); }

gpuprim_status gpuprim_mpi_configure(MPI_Comm comm, const gpuprim_mpi_options* options) {
  return collectively(comm, [&](Team& team) { configure(team, read_options(options)); });
}

gpuprim_status gpuprim_mpi_get_info(MPI_Comm comm, gpuprim_mpi_info* info) {
  gpuprim_mpi_info known{.message_bytes = Team::default_message_bytes};
  try {
    if (const Team* team = find_team(comm)) known = team->info;
  } catch (const Stopped& stop) {
    return stop.status;
  }
  const auto write = [&] {
    require_sized("info", info);
    write_sized(info, known);
  };
  return status_of(write, set_last_error);
}
