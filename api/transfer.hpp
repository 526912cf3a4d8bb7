// One call's transfers between host memory and its device. A large one goes through a ring of pinned chunks, which
// several threads fill or drain while the device copies others. The rest are left to the plugin.
#pragma once

#include <memory>
#include <vector>

#include "api/packing.hpp"
#include "api/stream.hpp"

namespace gpuprim {

class HostTransfers {
 public:
  explicit HostTransfers(gpuprim_stream& stream) : stream_(stream) {}

  // Every transfer is announced before `allocate`, after which only a fault of the device makes one fail.
  void expect(const HostValues& values, const gpuprim_memory& memory);
  // Comes after the call's other allocations, since it can do without pinned memory.
  void allocate();

  // In `memory` the values are side by side. Both are ordered on the stream, and return when done with `values`.
  void upload(const HostValues& values, const gpuprim_memory& memory);
  void download(const HostValues& values, const gpuprim_memory& memory);

 private:
  struct Chunk {
    Lease lease;
    std::unique_ptr<Mark> copied;
  };
  class Pipeline;

  [[nodiscard]] bool gains_from_ring(const HostValues& values, const gpuprim_memory& memory) const;
  [[nodiscard]] bool uses_ring(const HostValues& values, const gpuprim_memory& memory) const;

  gpuprim_stream& stream_;
  uint64_t chunks_wanted_ = 0;
  uint64_t buffer_bytes_ = 0;
  std::vector<Chunk> ring_;              // on loan from the pool, which keeps the chunks between calls
  std::unique_ptr<std::byte[]> buffer_;  // packs values that the plugin moves
};

}  // namespace gpuprim
