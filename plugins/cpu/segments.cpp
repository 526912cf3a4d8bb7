#include "segments.hpp"

#include <numeric>

namespace gpuprim::cpu {
namespace {

constexpr uint64_t kPiecesPerThread = 16;
// From this many neighbouring items on, an evaluation of their own is cheaper than gathering them.
constexpr size_t kWorthOwnBatch = 128;

struct FaultWorker {
  explicit FaultWorker(const Program& fault) : faults(fault, kBlockItems) {}

  Evaluator faults;
};

// Returns whether there were any.
bool report_faults(const Call& call, const Program& fault, uint64_t segments) {
  std::atomic<bool> found = false;
  Team<FaultWorker, Program> team(fault, threads_for(segments));
  team.share_blocks({0, segments}, [&](FaultWorker& worker, Range block) {
    const std::span faults(worker.faults.at(block)[0].as<const uint8_t>(), block.count);
    uint8_t any = 0;
    for (const uint8_t one : faults) any |= one;
    if (any == 0) return;
    found = true;
    for (uint32_t cause = 0; cause < GPUPRIM_MAX_CAUSES; ++cause) {
      if (std::ranges::find(faults, cause + 1) != faults.end()) call.report(cause);
    }
  });
  return found;
}

bool offsets_decrease(SegmentReader& reader, uint64_t segments) {
  bool decrease = false;
  for_each_block({0, segments}, [&](Range block) {
    const uint64_t* offsets = reader.offsets(block);
    decrease = decrease || !std::is_sorted(offsets, offsets + block.count + 1);
  });
  return decrease;
}

// One thread's means of packing segments into batches.
class Batcher {
 public:
  explicit Batcher(const Segments& segments)
      : reader_(segments), capacity_(block_capacity(segments.call_items())), adjoin_(segments.adjoin()) {}

  template <class OnBatch, class OnLong>
  void visit(uint64_t piece, uint64_t pieces, const OnBatch& on_batch, const OnLong& on_long) {
    for_each_block(reader_.piece(piece, pieces), [&](Range block) {
      const uint64_t* offsets = adjoin_ ? reader_.offsets(block) : nullptr;
      const std::span<const Range> ranges = adjoin_ ? std::span<const Range>() : reader_.ranges(block);
      for (size_t k = 0; k < block.count;) {
        const uint64_t segment = block.first + k;
        const Range items = adjoin_ ? Range{offsets[k], offsets[k + 1] - offsets[k]} : ranges[k];
        if (items.count > capacity_) {
          on_long(segment, items);
          ++k;
        } else {
          const Batch batch =
              adjoin_ ? pack_adjoining(segment, {offsets + k, block.count - k + 1}) : pack(segment, ranges.subspan(k));
          on_batch(batch);
          k += batch.segments.count;
        }
      }
    });
  }

 private:
  // Takes as many of the segments between `offsets` as fit, and at least one.
  Batch pack_adjoining(uint64_t segment, std::span<const uint64_t> offsets) {
    const uint64_t first = offsets[0];
    const size_t bounds = std::ranges::upper_bound(offsets, first + capacity_) - offsets.begin();
    for (size_t k = 0; k < bounds; ++k) bounds_[k] = static_cast<Place>(offsets[k] - first);
    return {{segment, bounds - 1}, {bounds_.data(), bounds}, first, {}};
  }

  // Takes as many of `ranges` as fit, and at least one.
  Batch pack(uint64_t segment, std::span<const Range> ranges) {
    const uint64_t first = ranges[0].first;
    size_t taken = 0;
    size_t items = 0;
    for (; taken < ranges.size() && items + ranges[taken].count <= capacity_; ++taken) {
      if (ranges[taken].first != first + items && ranges[taken].count != 0) break;
      items += ranges[taken].count;
      bounds_[taken + 1] = static_cast<Place>(items);
    }
    const size_t neighbours = items;
    if (neighbours < kWorthOwnBatch) {
      for (; taken < ranges.size() && ranges[taken].count < kWorthOwnBatch && items + ranges[taken].count <= capacity_;
           ++taken) {
        list_indices(items, ranges[taken]);
        items += ranges[taken].count;
        bounds_[taken + 1] = static_cast<Place>(items);
      }
    }
    const bool scattered = items != neighbours;
    if (scattered) list_indices(0, {first, neighbours});
    return {{segment, taken}, {bounds_.data(), taken + 1}, first, {indices_.data(), scattered ? items : 0}};
  }

  void list_indices(size_t place, Range items) {
    std::iota(indices_.data() + place, indices_.data() + place + items.count, static_cast<int64_t>(items.first));
  }

  SegmentReader reader_;
  size_t capacity_;
  bool adjoin_;
  std::array<Place, kBlockItems + 1> bounds_{};
  std::array<int64_t, kBlockItems> indices_;
};

}  // namespace

Segments::Segments(const Call& call) : Segments(call, call.segments()) {}

Segments::Segments(const Call& call, const gpuprim_plugin_segments& segments)
    : offset_(call, segments.offset),
      begin_(call, segments.begin),
      row_length_(segments.row_length),
      call_items_(count_items(call)),
      count_(count_items(call, segments.count, segments.length)) {
  const Program fault(call, segments.fault);
  if (call.preparing() || count_ == 0) return;
  SegmentReader reader(*this);
  if (fault.is_present() && report_faults(call, fault, count_) && offsets_decrease(reader, count_)) count_ = 0;
  first_offset_ = *reader.offsets({0, 0});
  work_ = count_ + (*reader.offsets({count_, 0}) - first_offset_);
}

SegmentReader::SegmentReader(const Segments& segments)
    : segments_(&segments),
      offset_(segments.offset_, block_capacity(segments.count()) + 1),
      begin_(segments.begin_, block_capacity(segments.count())) {}

const uint64_t* SegmentReader::offsets(Range segments) {
  const uint64_t row_length = segments_->row_length_;
  if (row_length == 0) return offset_.at(Range{segments.first, segments.count + 1})[0].as<uint64_t>();
  const uint64_t items = segments_->call_items_;
  for (size_t k = 0; k <= segments.count; ++k) row_offsets_[k] = std::min((segments.first + k) * row_length, items);
  return row_offsets_.data();
}

std::span<const Range> SegmentReader::ranges(Range segments) {
  const uint64_t* bounds = offsets(segments);
  const uint64_t* begins = segments_->begin_.is_present() ? begin_.at(segments)[0].as<uint64_t>() : bounds;
  const uint64_t items = segments_->call_items_;
  for (size_t k = 0; k < segments.count; ++k) {
    const uint64_t first = std::min(begins[k], items);
    ranges_[k] = {first, std::min(bounds[k + 1] - bounds[k], items - first)};
  }
  return {ranges_.data(), segments.count};
}

Range SegmentReader::piece(uint64_t number, uint64_t pieces) {
  const uint64_t places = ceil_div(segments_->work(), pieces);
  const uint64_t first = number == 0 ? 0 : ends_before(number * places);
  const uint64_t end = number + 1 == pieces ? segments_->count() : ends_before((number + 1) * places);
  return {first, std::max(end, first) - first};
}

uint64_t SegmentReader::ends_before(uint64_t place) {
  uint64_t low = 0;
  uint64_t high = segments_->count();
  while (low < high) {
    const uint64_t middle = std::midpoint(low, high);
    if (*offsets({middle + 1, 0}) - segments_->first_offset_ + middle < place) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void visit_segments(const Segments& segments, size_t members, const SegmentVisitor& visitor) {
  // A segment that would keep one thread busy long after the others is left for all of them.
  std::vector<std::pair<uint64_t, Range>> huge(members == 1 ? 0 : 2 * members);
  const uint64_t fair_share = std::max(segments.work() / (2 * members), 2 * kChunkItems);
  std::atomic<size_t> huge_count = 0;

  Team<Batcher, Segments> batchers(segments, members);
  const uint64_t pieces = members == 1 ? 1 : members * kPiecesPerThread;
  share_tasks(members, pieces, [&](size_t member, uint64_t piece) {
    const auto on_batch = [&](const Batch& batch) { visitor.batch(member, batch); };
    const auto on_long = [&](uint64_t segment, Range items) {
      const size_t slot = items.count > fair_share ? huge_count++ : huge.size();
      if (slot >= huge.size()) return visitor.long_segment(member, segment, items);
      huge[slot] = {segment, items};
    };
    batchers.worker(member).visit(piece, pieces, on_batch, on_long);
  });
  huge.resize(std::min<size_t>(huge_count, huge.size()));
  for (const auto& [segment, items] : huge) visitor.long_segment(std::nullopt, segment, items);
}

}  // namespace gpuprim::cpu
