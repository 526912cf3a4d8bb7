// Adjacent difference. Each chunk needs one item of the next, which is saved before anything is written. Inside a
// chunk the blocks are taken in the order in which none overwrites what a later one reads, so it all works in place.
// A long segment is treated in the same way, and short ones a batch at a time.
#include "operations.hpp"
#include "segments.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan {
  Plan(const Call& call, const gpuprim_adjacent_operation& operation)
      : in(call, operation.in),
        combine(call, operation.combine),
        edge(call, operation.edge),
        out(call, operation.out),
        count(count_items(call)),
        right(operation.right != 0),
        in_place(operation.in_place != 0) {}

  Program in;
  Program combine;
  Program edge;
  Sink out;
  uint64_t count;
  bool right;
  bool in_place;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : right_(plan.right),
        in_(plan.in, block_capacity(plan.count) + 1, reads_for(plan.in_place, plan.out.field_count())),
        combine_(plan.combine, block_capacity(plan.count)),
        edge_(plan.edge, 1),
        out_(plan.out, block_capacity(plan.count)) {}

  void save_item(uint64_t index, const Block& to) { copy_items(to, 0, in_.at(Range{index, 1}), 0, 1); }

  // `neighbour` is absent for the chunk at the edge of the array.
  void run_chunk(Range chunk, const std::optional<Block>& neighbour) {
    const Range inner{right_ ? chunk.first : chunk.first + 1, chunk.count - 1};
    const uint64_t blocks = ceil_div(inner.count, kBlockItems);
    for (uint64_t k = 0; k < blocks; ++k) run_block(inner.piece(right_ ? k : blocks - 1 - k, kBlockItems));

    const Range border{right_ ? chunk.end() - 1 : chunk.first, 1};
    const Block& item = in_.at(border);
    if (!neighbour) {
      out_.store(border, edge_.of(item, item, border));
    } else {
      out_.store(border, combine_.of(item, *neighbour, border));
    }
  }

 protected:
  // The results for a block, from its items and one neighbour.
  const Block& combine(const Block& earlier, Range block) {
    const Block later = earlier.from(1);
    return right_ ? combine_.of(earlier, later, block) : combine_.of(later, earlier, block);
  }

  void run_block(Range block) {
    out_.store(block, combine(in_.at(Range{right_ ? block.first : block.first - 1, block.count + 1}), block));
  }

  bool right_;
  Evaluator in_;
  Evaluator combine_;
  Evaluator edge_;
  Writer out_;
};

uint64_t borders_in(uint64_t items) { return items == 0 ? 0 : (items - 1) / kChunkItems; }

// Room for an item at each border. Border k lies between chunks k and k + 1.
Block take_neighbours(Call& call, Block type) {
  for (uint32_t k = 0; k < type.field_count(); ++k) {
    type[k].data = reinterpret_cast<std::byte*>(call.take_scratch(borders_in(call.length()), type[k].size));
  }
  return type;
}

// Only a crew of several threads uses `neighbours`.
template <class AnyCrew>
void run_items(const AnyCrew& crew, Range items, bool right, const Block& neighbours) {
  if (crew.size() == 1) return crew.leader().run_chunk(items, std::nullopt);
  const uint64_t borders = borders_in(items.count);
  for (uint64_t k = 0; k < borders; ++k) {
    crew.leader().save_item(items.first + (k + 1) * kChunkItems - (right ? 0 : 1), neighbours.from(k));
  }
  crew.share(borders + 1, [&](Worker& worker, uint64_t chunk) {
    const bool at_edge = chunk == (right ? borders : 0);
    const auto neighbour = at_edge ? std::nullopt : std::optional(neighbours.from(right ? chunk : chunk - 1));
    worker.run_chunk(items.piece(chunk, kChunkItems), neighbour);
  });
}

class SegmentWorker : public Worker {
 public:
  explicit SegmentWorker(const Plan& plan)
      : Worker(plan),
        edge_items_(plan.in.type(), block_capacity(plan.count)),
        edges_(plan.edge, block_capacity(plan.count)) {}

  // Combines all neighbours, and then mends the edges of the segments.
  void run_batch(const Batch& batch) {
    if (batch.item_count() == 0) return;
    size_t edges = 0;
    for (size_t k = 0; k < batch.segments.count; ++k) {
      const Range segment = batch.places(k);
      if (segment.count == 0) continue;
      places_[edges] = static_cast<Place>(right_ ? segment.end() - 1 : segment.first);
      indices_[edges] = static_cast<int64_t>(batch.index(places_[edges]));
      ++edges;
    }
    const Block& items = batch.read(in_);
    pick(items, {places_.data(), edges}, edge_items_.block());
    const Range inner{right_ ? 0U : 1U, batch.item_count() - 1};
    batch.store(out_, inner, combine(items, inner));
    out_.store(Indices(indices_.data(), edges), edges_.of(edge_items_.block(), edge_items_.block(), {0, edges}));
  }

 private:
  Buffer edge_items_;
  Evaluator edges_;
  std::array<Place, kBlockItems> places_;
  std::array<int64_t, kBlockItems> indices_;
};

}  // namespace

void run_adjacent(Call& call, const gpuprim_adjacent_operation& operation) {
  const Plan plan(call, operation);
  const Block neighbours = take_neighbours(call, plan.in.type());
  if (call.preparing() || plan.count == 0) return;

  Team<Worker, Plan> team(plan, threads_for(plan.count));
  run_items(Crew(team), {0, plan.count}, plan.right, neighbours);
}

void run_segment_adjacent(Call& call, const gpuprim_adjacent_operation& operation) {
  const Plan plan(call, operation);
  const Segments segments(call);
  const Block neighbours = take_neighbours(call, plan.in.type());
  if (call.preparing()) return;

  Team<SegmentWorker, Plan> team(plan, threads_for(segments.work()));
  share_segments(
      segments, team, [](SegmentWorker& worker, const Batch& batch) { worker.run_batch(batch); },
      [&](const auto& crew, uint64_t /*segment*/, Range items) { run_items(crew, items, plan.right, neighbours); });
}

}  // namespace gpuprim::cpu
