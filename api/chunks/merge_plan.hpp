// How sorted runs are merged on a device that holds only a part of them, with no key compared on the host.
//
// Runs are cut into blocks, which are taken in the order of their first items. Take the first blocks in that order:
// of their items, only those in each run's latest block can come after the first item of the next one. So the ranks up
// to their number of items, less a block for each run, are settled. A window holds those blocks, without the ones that
// are known to lie wholly among the ranks that are written already. Sorting it gives the next ranks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/chunks/workspace.hpp"

namespace gpuprim::chunks {

struct Runs {
  uint64_t length;  // of all together
  uint64_t run_length;
  uint64_t block_length;  // divides `run_length`

  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] uint64_t block_count() const;
};

// Runs that fit a chunk, and whose windows make headway in one; nothing if there would be too many.
std::optional<Runs> cut_into_runs(uint64_t length, uint64_t chunk_length);

struct Window {
  std::vector<Span> parts;       // of the runs, in their order, which keeps the merge stable
  std::vector<uint64_t> places;  // where each part begins in the window
  uint64_t length = 0;
  uint64_t skipped = 0;  // once it is sorted, so many items come before ...
  Span ranks;            // ... those that have these ranks among all
};

class MergePlan {
 public:
  // `order` has the number of each block. If it is not what a strict weak order gives, windows still stay in the runs.
  MergePlan(const Runs& runs, std::span<const uint64_t> order, uint64_t chunk_length);

  // The ranks before this have had their windows.
  [[nodiscard]] uint64_t written() const { return written_; }
  Window next();

 private:
  // The first blocks in the order.
  struct Front {
    std::vector<uint64_t> blocks;  // of each run
    uint64_t count = 0;
    uint64_t items = 0;
  };

  [[nodiscard]] uint64_t next_run(const Front& front) const;
  [[nodiscard]] Span blocks_of(uint64_t run, uint64_t first, uint64_t end) const;
  bool grow(Front& front, uint64_t most_items) const;

  Runs runs_;
  std::span<const uint64_t> order_;
  uint64_t chunk_length_;
  Front taken_;
  Front behind_;  // has no more items than are written
  uint64_t written_ = 0;
};

}  // namespace gpuprim::chunks
