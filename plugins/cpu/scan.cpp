// Scan. A chunk is read twice: once for its total, and again when the totals of all earlier chunks are known. The
// second read is done as early as it can be, so it finds the chunk in the cache, and no thread waits for another.
// A long segment is scanned in the same way, and short ones a batch at a time.
#include <mutex>

#include "folder.hpp"
#include "operations.hpp"
#include "segments.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan {
  Plan(const Call& call, const gpuprim_scan_operation& operation)
      : in(call, operation.in),
        op(call, operation.op),
        init(evaluate_once(call, operation.init)),
        out(call, operation.out),
        count(count_items(call)),
        exclusive(operation.exclusive != 0),
        total(operation.total != 0),
        in_place(operation.in_place != 0) {}

  Program in;
  Operator op;
  std::optional<Item> init;
  Sink out;
  uint64_t count;
  bool exclusive;
  bool total;
  bool in_place;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : plan_(&plan),
        in_(plan.in, block_capacity(plan.count), reads_for(plan.in_place, plan.out.field_count())),
        folder_(plan.op.make_folder(block_capacity(plan.count))),
        staging_(plan.op.type(), block_capacity(plan.count)),
        out_(plan.out, block_capacity(plan.count)) {}

  Folder& folder() { return *folder_; }

  // Without `init`, the first item is its own result and the carry of the others.
  Item pass_first_item(uint64_t index) {
    const Item first = in_.item_at(index);
    out_.store(index, first, staging_.block());
    return first;
  }

  Item reduce_chunk(Range chunk) {
    if (!plan_->op.restarts()) return reduce_range(in_, *folder_, chunk);
    // From the end, since nothing before the last restart matters.
    const uint32_t flag = plan_->op.type().field_count() - 1;
    const auto total_of = [&](uint64_t block) { return reduce_range(in_, *folder_, chunk.piece(block, kBlockItems)); };
    uint64_t block = ceil_div(chunk.count, kBlockItems) - 1;
    Item total = total_of(block);
    while (block > 0 && total.words[flag] == 0) total = folder_->combine(total_of(--block), total);
    return total;
  }

  void scan_chunk(Range chunk, const Item& carry) {
    Cascade before(carry);
    for_each_block(chunk, [&](Range block) {
      const Block results = out_.place(block.first, staging_.block());
      before.push(*folder_, folder_->scan(in_.at(block), block.count, before.total(), plan_->exclusive, results));
      out_.store(block, results);
    });
    if (plan_->total && chunk.end() == plan_->count) out_.store(plan_->count, before.total(), staging_.block());
  }

 protected:
  const Plan* plan_;
  Evaluator in_;
  std::unique_ptr<Folder> folder_;
  Buffer staging_;
  Writer out_;
};

struct ChunkState {
  Item value;  // the chunk's total, until it is replaced by the carry of the next chunk
  bool reduced;
};

// Hands out the two reads of each chunk. The last chunk's total is not needed, so it has no state.
class Schedule {
 public:
  Schedule(Range items, const Item& init, ChunkState* states)
      : items_(items), chunks_(ceil_div(items.count, kChunkItems)), init_(init), states_(states), carries_(init) {
    for (uint64_t chunk = 0; chunk + 1 < chunks_; ++chunk) states_[chunk].reduced = false;
  }

  // Returns when all that is left belongs to threads that are still at work.
  void work(Worker& worker) {
    std::unique_lock lock(mutex_);
    while (true) {
      if (next_to_scan_ < scannable()) {
        const uint64_t chunk = next_to_scan_++;
        lock.unlock();
        worker.scan_chunk(items_.piece(chunk, kChunkItems), chunk == 0 ? init_ : states_[chunk - 1].value);
        lock.lock();
      } else if (next_to_reduce_ + 1 < chunks_) {
        const uint64_t chunk = next_to_reduce_++;
        lock.unlock();
        const Item total = worker.reduce_chunk(items_.piece(chunk, kChunkItems));
        lock.lock();
        states_[chunk] = {total, true};
        extend_carries(worker.folder());
      } else {
        return;
      }
    }
  }

 private:
  // A chunk may be overwritten only after its own total has been taken.
  [[nodiscard]] uint64_t scannable() const { return carried_ + 1 == chunks_ ? chunks_ : carried_; }

  void extend_carries(Folder& folder) {
    for (; carried_ + 1 < chunks_ && states_[carried_].reduced; ++carried_) {
      carries_.push(folder, states_[carried_].value);
      states_[carried_].value = carries_.total();
    }
  }

  Range items_;
  uint64_t chunks_;
  Item init_;
  ChunkState* states_;
  std::mutex mutex_;
  Cascade carries_;
  uint64_t carried_ = 0;  // the chunks whose totals are in `carries_`
  uint64_t next_to_reduce_ = 0;
  uint64_t next_to_scan_ = 0;
};

// Groups the items as a Schedule does, but needs no scratch.
void scan_alone(Worker& worker, Range items, const Item& init) {
  Cascade carries(init);
  const uint64_t chunks = ceil_div(items.count, kChunkItems);
  for (uint64_t number = 0; number < chunks; ++number) {
    const Range chunk = items.piece(number, kChunkItems);
    const Item carry = carries.total();
    if (number + 1 < chunks) carries.push(worker.folder(), worker.reduce_chunk(chunk));
    worker.scan_chunk(chunk, carry);
  }
}

template <class AnyCrew>
void scan_items(const AnyCrew& crew, Range items, const std::optional<Item>& init, ChunkState* states) {
  const Item carry = init ? *init : crew.leader().pass_first_item(items.first);
  const Range rest = init ? items : Range{items.first + 1, items.count - 1};
  if (crew.size() == 1) return scan_alone(crew.leader(), rest, carry);
  Schedule schedule(rest, carry, states);
  crew.share(crew.size(), [&](Worker& worker, uint64_t /*task*/) { schedule.work(worker); });
}

struct SegmentPlan : Plan {
  Segments segments;
  Program inits;
  Program no_finish{};
};

class SegmentWorker : public Worker {
 public:
  explicit SegmentWorker(const SegmentPlan& plan)
      : Worker(plan),
        scanned_(plan.op.type(), block_capacity(plan.count)),
        finisher_(plan.op, plan.inits, plan.no_finish, block_capacity(plan.count)) {}

  void scan_batch(const Batch& batch) {
    const size_t count = batch.item_count();
    if (count == 0) return;
    folder_->scan_segments(batch.read(in_), batch.bounds, scanned_.block());
    const Block& inclusive = finisher_.of(scanned_.block(), {0, count});
    if (!plan_->exclusive) return batch.store(out_, inclusive);

    std::array<uint8_t, kBlockItems + 1> starts{};
    for (const Place bound : batch.bounds) starts[bound] = 1;
    const Block& inits = finisher_.inits(count);
    copy_items(staging_.block(), 0, inits, 0, 1);
    select(&starts[1], inits, inclusive, staging_.block().from(1), count - 1);
    batch.store(out_, staging_.block());
  }

 private:
  Buffer scanned_;
  Finisher finisher_;
};

}  // namespace

void run_scan(Call& call, const gpuprim_scan_operation& operation) {
  const Plan plan(call, operation);
  auto* states = call.take_scratch<ChunkState>(call.length() / kChunkItems);
  if (call.preparing()) return;

  if (plan.count == 0) {
    if (plan.total && plan.init) Writer(plan.out, 1).store(0, *plan.init, plan.op.type());
    return;
  }
  Team<Worker, Plan> team(plan, threads_for(plan.count));
  scan_items(Crew(team), {0, plan.count}, plan.init, states);
}

void run_segment_scan(Call& call, const gpuprim_scan_operation& operation) {
  const SegmentPlan plan{{call, operation}, Segments(call), {call, operation.init}};
  auto* states = call.take_scratch<ChunkState>(call.length() / kChunkItems);
  if (call.preparing()) return;

  Team<SegmentWorker, SegmentPlan> team(plan, threads_for(plan.segments.work()));
  share_segments(
      plan.segments, team, [](SegmentWorker& worker, const Batch& batch) { worker.scan_batch(batch); },
      [&](const auto& crew, uint64_t /*segment*/, Range items) { scan_items(crew, items, plan.init, states); });
}

}  // namespace gpuprim::cpu
