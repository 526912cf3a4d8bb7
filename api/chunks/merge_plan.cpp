#include "api/chunks/merge_plan.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace gpuprim::chunks {

uint64_t Runs::count() const { return ceil_div(length, run_length); }

uint64_t Runs::block_count() const { return ceil_div(length, block_length); }

// A window repeats up to two blocks of each run: a sixteenth of it where blocks can be so short. They have at least two
// items, so that there are fewer blocks to put in order than there are items.
std::optional<Runs> cut_into_runs(uint64_t length, uint64_t chunk_length) {
  const uint64_t block_length = std::max<uint64_t>(chunk_length / ceil_div(length, chunk_length) / 32, 2);
  const Runs runs{length, chunk_length / block_length * block_length, block_length};
  if ((2 * runs.count() + 2) * block_length > chunk_length / 4 * 3) return std::nullopt;
  return runs;
}

MergePlan::MergePlan(const Runs& runs, std::span<const uint64_t> order, uint64_t chunk_length)
    : runs_(runs),
      order_(order),
      chunk_length_(chunk_length),
      taken_{std::vector<uint64_t>(runs.count())},
      behind_(taken_) {}

Span MergePlan::blocks_of(uint64_t run, uint64_t first, uint64_t end) const {
  const auto place = [&](uint64_t block) {
    return std::min(run * runs_.run_length + std::min(block * runs_.block_length, runs_.run_length), runs_.length);
  };
  return {place(first), place(end) - place(first)};
}

// Only the run matters, since its blocks come in their own order.
uint64_t MergePlan::next_run(const Front& front) const {
  uint64_t run = order_[front.count] / (runs_.run_length / runs_.block_length) % runs_.count();
  while (blocks_of(run, front.blocks[run], front.blocks[run] + 1).length == 0) run = (run + 1) % runs_.count();
  return run;
}

bool MergePlan::grow(Front& front, uint64_t most_items) const {
  if (front.count == order_.size()) return false;
  const uint64_t run = next_run(front);
  const uint64_t items = front.items + blocks_of(run, front.blocks[run], front.blocks[run] + 1).length;
  if (items > most_items) return false;
  ++front.blocks[run];
  ++front.count;
  front.items = items;
  return true;
}

Window MergePlan::next() {
  while (grow(behind_, written_)) {
  }
  // A block that has a successor in `behind_` comes wholly before the first item outside it, whose rank is written.
  const auto first_block = [&](uint64_t run) { return std::max<uint64_t>(behind_.blocks[run], 1) - 1; };
  uint64_t left_out = 0;
  for (uint64_t run = 0; run < runs_.count(); ++run) left_out += blocks_of(run, 0, first_block(run)).length;
  while (grow(taken_, left_out + chunk_length_)) {
  }

  Window window;
  for (uint64_t run = 0; run < runs_.count(); ++run) {
    const Span part = blocks_of(run, first_block(run), taken_.blocks[run]);
    if (part.length == 0) continue;
    window.parts.push_back(part);
    window.places.push_back(window.length);
    window.length += part.length;
  }
  const bool is_last = taken_.count == order_.size();
  const uint64_t settled = is_last ? runs_.length : taken_.items - runs_.count() * runs_.block_length;
  window.skipped = written_ - left_out;
  window.ranks = {written_, settled - written_};
  written_ = settled;
  return window;
}

}  // namespace gpuprim::chunks
