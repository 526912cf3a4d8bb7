// Reads the segments of a call, and shares them among threads by the work that they hold.
#pragma once

#include "sink.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {

// The call's gpuprim_plugin_segments. Shared by its threads, each with a SegmentReader of its own.
class Segments {
 public:
  // Unless the call is being prepared, sets the status word for any faults. If offsets decrease, results are
  // unspecified and the work could be quadratic, so there are then no segments.
  explicit Segments(const Call& call);

  // While the call is being prepared, these two are bounds.
  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] uint64_t call_items() const { return call_items_; }
  // The number of segments plus their lengths, which may be far more than the items if they overlap.
  [[nodiscard]] uint64_t work() const { return work_; }
  // If not 0, no segment is longer.
  [[nodiscard]] uint64_t row_length() const { return row_length_; }
  // Whether each begins at its offset, which is where the one before it ends.
  [[nodiscard]] bool adjoin() const { return !begin_.is_present(); }

 private:
  friend class SegmentReader;

  Segments(const Call& call, const gpuprim_plugin_segments& segments);

  Program offset_;
  Program begin_;
  uint64_t row_length_;
  uint64_t call_items_;
  uint64_t count_;
  uint64_t first_offset_ = 0;
  uint64_t work_ = 0;
};

class SegmentReader {
 public:
  explicit SegmentReader(const Segments& segments);

  // The items of each of a block of segments, which always lie among the call's. Good until the next call.
  std::span<const Range> ranges(Range segments);
  Range range(uint64_t segment) { return ranges({segment, 1})[0]; }

  // Cuts the list of all items, with each segment's end after its own, into `pieces` equal ones, and gives the segments
  // that end in one of them. Only the first of those can reach back into earlier pieces.
  Range piece(uint64_t number, uint64_t pieces);

  // The offsets of a block of segments, and the one after them.
  const uint64_t* offsets(Range segments);

 private:
  uint64_t ends_before(uint64_t place);

  const Segments* segments_;
  Evaluator offset_;
  Evaluator begin_;
  std::array<uint64_t, kBlockItems + 1> row_offsets_;
  std::array<Range, kBlockItems> ranges_;
};

// Whole segments that follow each other, and whose items together fit in a block of block_capacity(call_items()).
struct Batch {
  Range segments;
  Places bounds;    // in that block, segment k has the items from bounds[k] up to bounds[k + 1]
  uint64_t first;   // the index of the first item, if the others follow it
  Indices indices;  // if they do not, those of all

  [[nodiscard]] size_t item_count() const { return bounds.back(); }
  [[nodiscard]] Range places(size_t k) const { return {bounds[k], static_cast<uint64_t>(bounds[k + 1] - bounds[k])}; }
  [[nodiscard]] uint64_t index(size_t place) const { return indices.empty() ? first + place : indices[place]; }

  const Block& read(Evaluator& in) const {
    return indices.empty() ? in.at(Range{first, item_count()}) : in.at(indices);
  }

  // Stores `items` as the batch's items at `places`.
  void store(Writer& out, Range places, const Block& items, FieldSet fields = kAllFields) const {
    if (indices.empty()) return out.store(Range{first + places.first, places.count}, items, fields);
    out.store(indices.subspan(places.first, places.count), items, fields);
  }
  void store(Writer& out, const Block& items, FieldSet fields = kAllFields) const {
    store(out, {0, item_count()}, items, fields);
  }
};

struct SegmentVisitor {
  std::function<void(size_t member, const Batch& batch)> batch;
  // For a segment of more than a block. With no member, it is for all the threads, and nothing else is running.
  std::function<void(std::optional<size_t> member, uint64_t segment, Range items)> long_segment;
};

void visit_segments(const Segments& segments, size_t members, const SegmentVisitor& visitor);

// Gives every segment either to on_batch(worker, batch), with its neighbours, or if it is longer than a block to
// on_long(crew, segment, items). Which neighbours and which crew depends on the number of threads.
template <class Worker, class Plan, class OnBatch, class OnLong>
void share_segments(const Segments& segments, Team<Worker, Plan>& team, const OnBatch& on_batch,
                    const OnLong& on_long) {
  using OwnCrew = Crew<Worker, Plan>;
  visit_segments(segments, team.size(),
                 {[&](size_t member, const Batch& batch) { on_batch(team.worker(member), batch); },
                  [&](std::optional<size_t> member, uint64_t segment, Range items) {
                    on_long(member ? OwnCrew(team.worker(*member)) : OwnCrew(team), segment, items);
                  }});
}

}  // namespace gpuprim::cpu
