// The pieces of an input that are worked by themselves: its segments, or else all of it. Neighbouring segments that fit
// a chunk together go to the device as one batch, and a longer one is worked like an input with no segments.
#pragma once

#include <vector>

#include "api/chunks/feed.hpp"
#include "api/chunks/primitives.hpp"

namespace gpuprim::chunks {

struct Batch {
  const Chunk& chunk;
  Span segments;              // among the input's
  const Segments& cuts;       // the same, within the chunk
  std::vector<Span> covered;  // the items of the chunk that are in them

  // Of results for the chunk's items, gives the caller's `out` those that are in a segment.
  void deliver_items(Workspace& workspace, const Formula& results, const Formula& out) const;
};

class Pieces {
 public:
  using BatchWork = std::function<void(const Batch&)>;
  struct Work {
    Formula items;
    std::function<void(Workspace&, Span items, uint64_t number)> alone;
    // Takes slots for batches of so many segments. What it returns gets the batches.
    std::function<BatchWork(Workspace&, uint64_t most_segments)> for_batches;
    uint64_t results_each = 1;  // for a piece; not 0
  };

  // It reads the counts and the bounds of the segments, and so waits.
  explicit Pieces(const Input& input);

  // Sets the stream's status word if the bounds were bad, or the room too small.
  void run(uint64_t most_bytes, const Work& work) const;

 private:
  struct Group {
    Span segments;
    Span items;
  };

  void read_offsets(const Array& offsets, uint64_t bound);
  void read_ranges(const Segments& ranges, uint64_t bound);
  void find_runs(const Segments& runs);
  [[nodiscard]] Span span_of(uint64_t segment) const;
  [[nodiscard]] Group group_from(uint64_t first, uint64_t most_items, uint64_t most_segments) const;
  void run_segments(Workspace& workspace, const Work& work) const;
  void run_batches(Workspace& workspace, const std::vector<Group>& groups, uint64_t most_segments,
                   const Work& work) const;
  [[nodiscard]] Segments rows_of(const Group& group) const;
  Segments send_cuts(Workspace& workspace, const Group& group, const Formula& bounds) const;
  [[nodiscard]] std::vector<Span> covered_by(const Group& group) const;

  gpuprim_stream& stream_;
  const Segments* segments_;
  uint64_t length_;               // of the input
  uint64_t count_ = 1;            // of the pieces
  std::vector<uint64_t> starts_;  // offsets or begins, within the input; empty for rows
  std::vector<uint64_t> ends_;    // only of ranges
  std::optional<uint32_t> fault_;
};

}  // namespace gpuprim::chunks
