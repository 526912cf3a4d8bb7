// Reduces runs, in one pass. A thread folds the runs of a chunk, and in its turn closes the run that earlier chunks
// left open and leaves its own last one open. The chunks depend only on the number of items, so floats repeat.
#include "folder.hpp"
#include "operations.hpp"
#include "outlet.hpp"
#include "runs.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan {
  Program keys;
  Program same;
  Program head;
  Outlet heads;
  Program in;
  Operator op;
  Program init;
  Program finish;
  Outlet totals;
  uint64_t count;
};

// What the chunks that have had their turn hand on.
struct Progress {
  uint64_t runs = 0;
  Cascade last_run{std::nullopt};
};

class Worker {
 public:
  explicit Worker(const Plan& plan) : Worker(plan, block_capacity(plan.count), std::min(plan.count, kChunkItems)) {}

  void fold(Range chunk) {
    runs_ = {};
    has_lead_ = false;
    for_each_block(chunk, [&](Range block) { fold_block(block); });
  }

  // Afterwards the first fold is that of the whole run which ends before the chunk's first head.
  void take_turn(Progress& progress) {
    runs_.first = progress.runs;
    progress.runs = runs_.end();
    if (has_lead_) progress.last_run.push(*folder_, Item::read(folds_.block()));
    if (runs_.count == 0) return;
    if (runs_.first != 0) progress.last_run.total().write(folds_.block());
    progress.last_run = Cascade(Item::read(folds_.block(), runs_.count));
  }

  void store() {
    if (runs_.count == 0) return;
    heads_.store(runs_, head_items_.block());
    if (runs_.first == 0) return store_totals({0, runs_.count - 1}, folds_.block().from(1));
    store_totals({runs_.first - 1, runs_.count}, folds_.block());
  }

  void store_last_run(const Progress& progress) {
    progress.last_run.total().write(folds_.block());
    store_totals({progress.runs - 1, 1}, folds_.block());
  }

 private:
  Worker(const Plan& plan, size_t capacity, size_t chunk_items)
      : finder_(plan.keys, plan.same, capacity),
        head_(plan.head, capacity),
        head_items_(plan.head.type(), chunk_items),
        heads_(plan.heads, capacity),
        in_(plan.in, capacity),
        folder_(plan.op.make_folder(capacity)),
        folds_(plan.op.type(), chunk_items + 1),
        finisher_(plan.op, plan.init, plan.finish, capacity),
        totals_(plan.totals, capacity) {}

  void fold_block(Range block) {
    const size_t heads = finder_.find(block, bounds_.data());
    bounds_[heads] = static_cast<Place>(block.count);
    const Block& items = in_.at(block);
    if (bounds_[0] != 0) extend_last_fold(folder_->reduce(items, bounds_[0]));
    if (heads == 0) return;
    pick(head_.at(block), {bounds_.data(), heads}, head_items_.block().from(runs_.count));
    folder_->reduce_segments(items, {bounds_.data(), heads + 1}, folds_.block().from(runs_.count + 1));
    runs_.count += heads;
  }

  void extend_last_fold(Item more) {
    if (has_lead_ || runs_.count != 0) more = folder_->combine(Item::read(folds_.block(), runs_.count), more);
    more.write(folds_.block(), runs_.count);
    has_lead_ = has_lead_ || runs_.count == 0;
  }

  void store_totals(Range runs, const Block& folds) {
    for_each_block(runs, [&](Range block) {
      const Block own = folds.from(block.first - runs.first);
      totals_.store(block, finisher_.of(own, block));
    });
  }

  RunFinder finder_;
  Evaluator head_;
  Buffer head_items_;
  OutletWriter heads_;
  Evaluator in_;
  std::unique_ptr<Folder> folder_;
  Buffer folds_;  // of the lead, which is the items before the chunk's first head, and then one for each head
  Finisher finisher_;
  OutletWriter totals_;
  std::array<Place, kBlockItems + 1> bounds_;
  Range runs_;  // those that start in the chunk
  bool has_lead_ = false;
};

}  // namespace

void run_reduce_runs(Call& call, const gpuprim_reduce_runs_operation& operation) {
  const Plan plan{{call, operation.keys},   {call, operation.same}, {call, operation.head}, {call, operation.heads},
                  {call, operation.in},     {call, operation.op},   {call, operation.init}, {call, operation.finish},
                  {call, operation.totals}, count_items(call)};
  CountWriter count(call, operation.count);
  if (call.preparing()) return;

  Team<Worker, Plan> team(plan, threads_for(plan.count));
  Progress progress;
  team.share_in_turns(
      ceil_div(plan.count, kChunkItems),
      [&](Worker& worker, uint64_t chunk) { worker.fold(Range{0, plan.count}.piece(chunk, kChunkItems)); },
      [&](Worker& worker) { worker.take_turn(progress); }, [](Worker& worker) { worker.store(); });
  if (progress.runs != 0) team.worker().store_last_run(progress);
  count.store(0, progress.runs);
}

}  // namespace gpuprim::cpu
