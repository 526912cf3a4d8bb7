#include "world.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

namespace gpuprim::test {
namespace {

struct World {
  World() {
    devices();  // this may skip the run
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::printf("rank %d of %d is on %s\n", rank, size, device().name.c_str());
  }
  ~World() { MPI_Finalize(); }

  [[nodiscard]] const Device& device() const { return devices()[rank % devices().size()]; }

  int rank = 0;
  int size = 0;
};

const World& world() {
  static const World instance;
  return instance;
}

uint64_t bytes_of(int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return static_cast<uint64_t>(count) * size;
}

}  // namespace

uint64_t total_of(const Lengths& lengths) { return std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}); }

Ranks::Ranks(MPI_Comm communicator, Trial& same_on_all)
    : comm(communicator), shared(same_on_all), own(shared.device, std::to_string(shared.random.next() + world().rank)) {
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
}

Lengths Ranks::even_lengths(uint64_t total) const {
  Lengths lengths(size, total / size);
  for (uint64_t odd = 0; odd < total % size; ++odd) ++lengths[odd];
  return lengths;
}

Lengths Ranks::any_lengths(uint64_t total) {
  Random& random = shared.random;
  if (random.one_in(4)) return even_lengths(total);
  Lengths lengths(size);
  for (uint64_t& length : lengths) {
    length = &length == &lengths.back() ? total : random.one_in(3) ? 0 : random.below(total + 1);
    total -= length;
  }
  return random.shuffled(lengths);
}

Lengths Ranks::collect(uint64_t value) const {
  Lengths values(size);
  PMPI_Allgather(&value, 1, MPI_UINT64_T, values.data(), 1, MPI_UINT64_T, comm);
  return values;
}

Items Ranks::part(const Items& items, const Lengths& lengths) const {
  std::vector<uint64_t> indices(lengths[rank]);
  std::iota(indices.begin(), indices.end(), total_of({lengths.begin(), lengths.begin() + rank}));
  return items.gather(indices);
}

Items Ranks::counted(const Items& items, const Lengths& lengths, uint64_t count) const {
  const Lengths counts = collect(count);
  std::vector<uint64_t> indices;
  uint64_t first = 0;
  for (int other = 0; other < size; first += lengths[other++]) {
    for (uint64_t k = 0; k < counts[other]; ++k) indices.push_back(first + k);
  }
  return items.gather(indices);
}

Traffic& traffic() {
  static Traffic instance;
  return instance;
}

std::optional<bool>& claim_of_cuda_support() {
  static std::optional<bool> claim;
  return claim;
}

void succeed(gpuprim_status status) {
  if (status != GPUPRIM_OK) expect(false, std::string(gpuprim_status_name(status)) + ": " + gpuprim_mpi_last_error());
}

bool any_rank_is_emulated() {
  const auto used = devices().begin() + std::min<int64_t>(world().size, std::ssize(devices()));
  return std::any_of(devices().begin(), used, [](const Device& device) { return device.is_software_gpu(); });
}

int sample_size() {
  const bool all_on_cpus = devices().size() == 1 && devices()[0].is_cpu();
  if (any_rank_is_emulated()) return settings().full ? 1 : 0;
  return (all_on_cpus ? 25 : 3) * (settings().full ? 8 : 1);
}

void on_all_ranks(const std::string& name, const std::function<void(Ranks&)>& body) {
  run_case(world().device(), name, [&](Trial& shared) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    Ranks ranks(comm, shared);
    try {
      body(ranks);
    } catch (const std::exception& error) {
      std::printf(
          "FAILED on rank %d of %d (%s): %s (%s; %s)\nRepeat it with GPUPRIM_TEST_SEED=%s GPUPRIM_TEST_CASE='%s'\n",
          ranks.rank, ranks.size, shared.device.name.c_str(), error.what(), shared.note().c_str(),
          ranks.own.note().c_str(), std::to_string(settings().seed).c_str(), name.c_str());
      std::fflush(stdout);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_free(&comm);
  });
}

void unless_emulated(const std::string& name, const std::function<void(Ranks&)>& body) {
  if (any_rank_is_emulated() && !settings().full) return leave_out("cases whose kernels are slow to compile here");
  on_all_ranks(name, body);
}

}  // namespace gpuprim::test

using gpuprim::test::bytes_of;
using gpuprim::test::traffic;

#pragma GCC visibility push(default)
extern "C" {

// An idle rank yields in a loop, which would still take a core from the rank that it waits for.
int sched_yield() noexcept { return usleep(20); }

int MPIX_Query_cuda_support() {
  if (const std::optional<bool> claim = gpuprim::test::claim_of_cuda_support()) return *claim ? 1 : 0;
  const auto real = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "MPIX_Query_cuda_support"));
  return real != nullptr ? real() : 0;
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  const bool is_meeting = count == 1 && datatype == MPI_INT;
  if (!is_meeting) traffic().collective += bytes_of(count, datatype);
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  traffic().collective += bytes_of(count, datatype);
  return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Gather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
               MPI_Datatype recvtype, int root, MPI_Comm comm) {
  traffic().collective += bytes_of(sendcount, sendtype);
  return PMPI_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Allgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm) {
  traffic().collective += bytes_of(sendcount, sendtype);
  return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Alltoall(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                 MPI_Datatype recvtype, MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  traffic().collective += size * bytes_of(sendcount, sendtype);
  return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Exscan(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  ++traffic().exscans;
  traffic().collective += bytes_of(count, datatype);
  return PMPI_Exscan(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Sendrecv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void* recvbuf,
                 int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status* status) {
  traffic().sent += bytes_of(sendcount, sendtype);
  traffic().longest_sent = std::max(traffic().longest_sent, bytes_of(sendcount, sendtype));
  return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm,
                       status);
}
}
#pragma GCC visibility pop
