// A stable sort by `less`. Each pass merges runs two by two, to and fro between the output and a second copy.
#include <bit>

#include "merge_path.hpp"
#include "operations.hpp"
#include "sink.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

enum Side : uint8_t { kOutput, kSpare, kInput };

struct Plan {
  Plan(Call& call, const gpuprim_merge_sort_operation& operation)
      : order{call, operation.less, operation.key_fields},
        sinks{Sink(call, operation.out), Sink(call, operation.spare)},
        count(count_items(call)) {
    sources[kInput] = {call, operation.in};
    for (const Side side : {kOutput, kSpare}) {
      sinks[side].complete(call, sources[kInput].type());
      sources[side] = sinks[side].reader();
    }
  }

  Order order;
  std::array<Sink, 2> sinks;
  std::array<Program, 3> sources;
  uint64_t count;
};

struct Pass {
  uint64_t width;  // of the runs that it reads
  Side from;
  Side to;

  // Whether a task has whole pairs of runs, and not a part of one.
  [[nodiscard]] bool has_short_runs() const { return 2 * width <= kMergeTaskItems; }
};

class Worker {
 public:
  explicit Worker(const Plan& plan) : merger_(plan.order, plan.count) {
    const size_t capacity = block_capacity(plan.count);
    for (const Program& source : plan.sources) {
      a_.emplace_back(source, capacity);
      b_.emplace_back(source, capacity);
    }
    for (const Sink& sink : plan.sinks) writers_.emplace_back(sink, capacity);
    sources_.resize(std::min<uint64_t>(plan.count, kMergeTaskItems));
    pairs_.reserve(std::max(ceil_div(sources_.size(), 2), ceil_div(plan.count, kMergeTaskItems)));
  }

  RunPairs pairs_in(Range range, const Pass& pass) {
    pairs_.clear();
    for (uint64_t first = range.first; first < range.end(); first += 2 * pass.width) {
      const auto after = [&](uint64_t items) { return static_cast<int64_t>(std::min(first + items, range.end())); };
      pairs_.push_back({after(0), after(pass.width), after(pass.width), after(2 * pass.width)});
    }
    return pairs_;
  }

  void split(Range all, const Pass& pass, std::vector<RunPair>& tasks) {
    merger_.split(inputs(pass), pairs_in(all, pass), kMergeTaskItems, tasks);
  }

  // The first pass works in place: a block of its results is made of the same block of the input.
  void merge(RunPairs pairs, Range results, const Pass& pass) {
    merger_.merge(inputs(pass), pairs, [next = sources_.data()](int64_t index, bool) mutable { *next++ = index; });
    for_each_block(results, [&](Range block) {
      const Indices sources = Indices(sources_).subspan(block.first - results.first, block.count);
      writers_[pass.to].store(block, a_[pass.from].at(sources));
    });
  }

 private:
  MergeInputs inputs(const Pass& pass) { return {a_[pass.from], b_[pass.from]}; }

  Merger merger_;
  // For each side.
  std::vector<Evaluator> a_;
  std::vector<Evaluator> b_;
  std::vector<Writer> writers_;
  std::vector<RunPair> pairs_;
  std::vector<int64_t> sources_;
};

}  // namespace

void run_merge_sort(Call& call, const gpuprim_merge_sort_operation& operation) {
  const Plan plan(call, operation);
  if (call.preparing() || plan.count == 0) return;
  Team<Worker, Plan> team(plan, threads_for(plan.count * kMergeCost));
  const Range all{0, plan.count};
  const uint64_t task_count = ceil_div(plan.count, kMergeTaskItems);
  std::vector<RunPair> tasks;
  tasks.reserve(task_count);

  Pass pass{.width = 1, .from = kInput};
  for (uint64_t left = std::bit_width((plan.count - 1) | 1U); left != 0; --left) {
    pass.to = left % 2 != 0 ? kOutput : kSpare;
    if (!pass.has_short_runs()) team.worker().split(all, pass, tasks);
    team.share(task_count, [&](Worker& worker, uint64_t task) {
      const Range results = all.piece(task, kMergeTaskItems);
      worker.merge(pass.has_short_runs() ? worker.pairs_in(results, pass) : RunPairs(&tasks[task], 1), results, pass);
    });
    pass = {.width = 2 * pass.width, .from = pass.to};
  }
}

}  // namespace gpuprim::cpu
