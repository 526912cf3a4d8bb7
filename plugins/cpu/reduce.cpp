// Reduce: threads fold pieces whose size follows from the number of items, and the caller folds their totals.
// A long segment is reduced in the same way, and short ones a batch at a time.
#include "folder.hpp"
#include "operations.hpp"
#include "segments.hpp"

namespace gpuprim::cpu {
namespace {

// An input with no storage can be of any length, and the scratch should not follow it.
constexpr uint64_t kMaxPieces = 4096;

struct Plan {
  Program in;
  Operator op;
  uint64_t count;
};

struct Worker {
  explicit Worker(const Plan& plan)
      : in(plan.in, block_capacity(plan.count)), folder(plan.op.make_folder(block_capacity(plan.count))) {}

  Evaluator in;
  std::unique_ptr<Folder> folder;
};

uint64_t totals_for(uint64_t items) {
  return items <= kChunkItems ? 0 : std::min(ceil_div(items, kChunkItems), kMaxPieces);
}

// Gives the same bits for any crew. One of several threads needs the `scratch`.
template <class AnyCrew>
Item reduce_items(const AnyCrew& crew, Range items, const std::optional<Item>& init, Item* scratch) {
  const uint64_t piece_items = round_up(ceil_div(items.count, kMaxPieces), kChunkItems);
  const uint64_t pieces = ceil_div(items.count, piece_items);
  const auto total_of = [&](Worker& worker, uint64_t piece) {
    return reduce_range(worker.in, *worker.folder, items.piece(piece, piece_items));
  };
  const bool shared = crew.size() > 1 && pieces > 1;
  if (shared) crew.share(pieces, [&](Worker& worker, uint64_t piece) { scratch[piece] = total_of(worker, piece); });
  Cascade all(init);
  for (uint64_t piece = 0; piece < pieces; ++piece) {
    all.push(*crew.leader().folder, shared ? scratch[piece] : total_of(crew.leader(), piece));
  }
  return all.total();
}

struct SegmentPlan : Plan {
  Segments segments;
  Program init;
  Program finish;
  Program empty;
  Sink out;
};

class SegmentWorker : public Worker {
 public:
  explicit SegmentWorker(const SegmentPlan& plan) : SegmentWorker(plan, block_capacity(plan.segments.count())) {}

  void reduce_batch(const Batch& batch) {
    const size_t count = batch.segments.count;
    const Block& empties = empty_.at(Range{0, count});
    if (batch.item_count() == 0) {
      if (empty_.is_present()) out_.store(batch.segments, empties);
      return;
    }
    folder->reduce_segments(batch.read(in), batch.bounds, folds_.block());
    const Block& results = finisher_.of(folds_.block(), batch.segments);
    if (!empty_.is_present()) return out_.store(batch.segments, results);

    std::array<uint8_t, kBlockItems> is_empty;
    for (size_t k = 0; k < count; ++k) is_empty[k] = batch.bounds[k] == batch.bounds[k + 1] ? 1 : 0;
    const Block chosen = out_.place(batch.segments.first, staging_.block());
    select(is_empty.data(), empties, results, chosen, count);
    out_.store(batch.segments, chosen);
  }

  void store(uint64_t segment, const Item& fold) {
    fold.write(folds_.block());
    out_.store(Range{segment, 1}, finisher_.of(folds_.block(), {segment, 1}));
  }

 private:
  SegmentWorker(const SegmentPlan& plan, size_t capacity)
      : Worker(plan),
        folds_(plan.op.type(), capacity),
        finisher_(plan.op, plan.init, plan.finish, capacity),
        empty_(plan.empty, capacity),
        staging_(plan.empty.type(), capacity),
        out_(plan.out, capacity) {}

  Buffer folds_;
  Finisher finisher_;
  Evaluator empty_;
  Buffer staging_;
  Writer out_;
};

}  // namespace

void run_reduce(Call& call, const gpuprim_reduce_operation& operation) {
  const Plan plan{{call, operation.in}, {call, operation.op}, count_items(call)};
  const Sink out(call, operation.out);
  const std::optional<Item> init = evaluate_once(call, operation.init);
  const std::optional<Item> empty = evaluate_once(call, operation.empty);
  Item* totals = call.take_scratch<Item>(totals_for(call.length()));
  if (call.preparing()) return;

  Team<Worker, Plan> team(plan, threads_for(plan.count));
  const std::optional<Item> result = plan.count == 0 ? empty : reduce_items(Crew(team), {0, plan.count}, init, totals);
  if (result) Writer(out, 1).store(0, *result, plan.op.type());
}

void run_segment_reduce(Call& call, const gpuprim_reduce_operation& operation) {
  // GCC 12 destroys the members of a nested braced aggregate twice if a later initialiser throws.
  Plan whole{{call, operation.in}, {call, operation.op}, count_items(call)};
  const SegmentPlan plan{std::move(whole),         Segments(call),          {call, operation.init},
                         {call, operation.finish}, {call, operation.empty}, {call, operation.out}};
  Item* totals = call.take_scratch<Item>(totals_for(call.length()));
  if (call.preparing()) return;

  Team<SegmentWorker, SegmentPlan> team(plan, threads_for(plan.segments.work()));
  share_segments(
      plan.segments, team, [](SegmentWorker& worker, const Batch& batch) { worker.reduce_batch(batch); },
      [&](const auto& crew, uint64_t segment, Range items) {
        crew.leader().store(segment, reduce_items(crew, items, std::nullopt, totals));
      });
}

}  // namespace gpuprim::cpu
