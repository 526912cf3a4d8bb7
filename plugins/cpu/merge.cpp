// Merge, and the set operations, which keep some items of a merge. Among equal items, the nth of one input is the
// partner of the nth of the other.
#include "merge_path.hpp"
#include "operations.hpp"
#include "outlet.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

// Which items a set operation keeps. One of `b` that has a partner is never kept.
struct Kept {
  bool lone_a;
  bool lone_b;
  bool partnered_a;
};

Kept kept_by(uint32_t set_operation) {
  switch (set_operation) {
    case GPUPRIM_SET_UNION:
      return {true, true, true};
    case GPUPRIM_SET_INTERSECTION:
      return {false, false, true};
    case GPUPRIM_SET_DIFFERENCE:
      return {true, false, false};
    case GPUPRIM_SET_SYMMETRIC_DIFFERENCE:
      return {true, true, false};
    default:
      fail(GPUPRIM_ERROR_UNSUPPORTED, "the cpu plugin does not know set operation ", set_operation, "; update it");
  }
}

struct Plan {
  Program a;
  Program b;
  Order order;
  Outlet out;
  uint64_t a_count;
  uint64_t b_count;
  Kept kept;

  [[nodiscard]] uint64_t count() const { return a_count + b_count; }
  [[nodiscard]] size_t capacity() const { return block_capacity(count()); }
  [[nodiscard]] size_t task_capacity() const { return std::min<uint64_t>(count(), kMergeTaskItems); }
};

// A place in each input.
struct Cursor {
  int64_t a;
  int64_t b;
};

class MergeWorker {
 public:
  explicit MergeWorker(const Plan& plan)
      : plan_(&plan),
        a_(plan.a, plan.capacity()),
        b_(plan.b, plan.capacity()),
        merger_(plan.order, plan.count()),
        out_(plan.out, plan.capacity()),
        from_b_(plan.task_capacity()),
        places_(plan.capacity()),
        joined_(plan.a.type(), plan.capacity()),
        merged_(plan.a.type(), plan.capacity() + 1) {}

  std::vector<RunPair> find_tasks() {
    const RunPair all{0, static_cast<int64_t>(plan_->a_count), 0, static_cast<int64_t>(plan_->b_count)};
    std::vector<RunPair> tasks;
    merger_.split({a_, b_}, {&all, 1}, kMergeTaskItems, tasks);
    return tasks;
  }

  void merge(const RunPair& task) {
    for_each_merged(task, [&](const Block& items, std::span<const uint8_t> from_b, Cursor first) {
      out_.store({static_cast<uint64_t>(first.a + first.b), from_b.size()}, items);
    });
  }

 protected:
  // Calls body(items, from_b, first) for each block of the task's merge. The first slot of `merged_` is left to it.
  template <class Body>
  void for_each_merged(const RunPair& task, const Body& body) {
    merger_.merge({a_, b_}, {&task, 1}, [next = from_b_.data()](int64_t, bool from_b) mutable { *next++ = from_b; });
    const Block items = merged_.block().from(1);
    Cursor next{task.a, task.b};
    for_each_block({0, static_cast<uint64_t>(task.count())}, [&](Range block) {
      const auto from_b = std::span<const uint8_t>(from_b_).subspan(block.first, block.count);
      const Cursor first = next;
      interleave_block(from_b, next, items);
      body(items, from_b, first);
    });
  }

  const Plan* plan_;
  Evaluator a_;
  Evaluator b_;
  Merger merger_;
  OutletWriter out_;
  std::vector<uint8_t> from_b_;
  std::vector<Place> places_;
  Buffer joined_;
  Buffer merged_;

 private:
  void interleave_block(std::span<const uint8_t> from_b, Cursor& next, const Block& to) {
    const uint64_t a_items = std::count(from_b.begin(), from_b.end(), 0);
    const auto join = [&](Evaluator& input, int64_t& first, uint64_t count, size_t slot) {
      if (count != 0) copy_items(joined_.block(), slot, input.at(Range{static_cast<uint64_t>(first), count}), 0, count);
      first += static_cast<int64_t>(count);
    };
    join(a_, next.a, a_items, 0);
    join(b_, next.b, from_b.size() - a_items, a_items);
    size_t b_taken = 0;
    for (size_t k = 0; k < from_b.size(); ++k) {
      places_[k] = static_cast<Place>(k - b_taken + from_b[k] * (a_items + 2 * b_taken - k));
      b_taken += from_b[k];
    }
    pick(joined_.block(), {places_.data(), from_b.size()}, to);
  }
};

class SetWorker : public MergeWorker {
 public:
  explicit SetWorker(const Plan& plan)
      : MergeWorker(plan),
        partners_(plan.capacity()),
        kept_(plan.capacity()),
        results_(plan.a.type(), plan.task_capacity()) {}

  void collect(const RunPair& task) {
    found_ = {};
    for_each_merged(task, [&](const Block& items, std::span<const uint8_t> from_b, Cursor first) {
      const size_t count = from_b.size();
      if (first.a == task.a && first.b == task.b) find_run(items, first);
      find_partners(items, from_b, first);
      keep_from_a(items, from_b);
      const size_t kept = find_places(kept_.data(), count, 1, places_.data());
      if (plan_->out.has_sink()) pick(items, {places_.data(), kept}, results_.block().from(found_.count));
      found_.count += kept;
      copy_items(merged_.block(), 0, items, count - 1, 1);
    });
  }

  void take_place(uint64_t& results) {
    found_.first = results;
    results += found_.count;
  }

  void store() { out_.store(found_, results_.block()); }

 private:
  // A task may start inside a run of equal items. Its first item then also stands for the one before it.
  void find_run(const Block& items, Cursor first) {
    merger_.comparer().bisect(a_, first.a, items, false, {&run_.a, 1}, partners_.data());
    merger_.comparer().bisect(b_, first.b, items, false, {&run_.b, 1}, partners_.data());
    copy_items(merged_.block(), 0, items, 0, 1);
  }

  // Decides on the items of `b`, which follow all their equals in `a`. For the others it finds where a partner would
  // be.
  void find_partners(const Block& items, std::span<const uint8_t> from_b, Cursor next) {
    const uint8_t* starts_run = merger_.comparer().less(merged_.block(), items, from_b.size());
    Cursor run = run_;
    for (size_t k = 0; k < from_b.size(); ++k) {
      const int64_t starts = -static_cast<int64_t>(starts_run[k] != 0);
      run.a += (next.a - run.a) & starts;
      run.b += (next.b - run.b) & starts;
      partners_[k] = run.b + next.a - run.a;
      kept_[k] = plan_->kept.lone_b && next.b >= partners_[k];
      next.a += 1 - from_b[k];
      next.b += from_b[k];
    }
    run_ = run;
  }

  void keep_from_a(const Block& items, std::span<const uint8_t> from_b) {
    const Block& partners = b_.at(Indices(partners_.data(), from_b.size()), merger_.comparer().keys());
    const uint8_t* is_less = merger_.comparer().less(items, partners, from_b.size());
    const Kept kept = plan_->kept;
    const auto b_count = static_cast<int64_t>(plan_->b_count);
    for (size_t k = 0; k < from_b.size(); ++k) {
      const bool lone = is_less[k] != 0 || partners_[k] >= b_count;
      kept_[k] = from_b[k] != 0 ? kept_[k] : static_cast<uint8_t>(lone ? kept.lone_a : kept.partnered_a);
    }
  }

  std::vector<int64_t> partners_;
  std::vector<uint8_t> kept_;
  Buffer results_;
  Cursor run_{};  // where the latest run of equal items starts
  Range found_;
};

void merge_all(const Plan& plan) {
  Team<MergeWorker, Plan> team(plan, threads_for(plan.count() * kMergeCost));
  const std::vector<RunPair> tasks = team.worker().find_tasks();
  team.share(tasks.size(), [&](MergeWorker& worker, uint64_t task) { worker.merge(tasks[task]); });
}

// Gives the number of results.
uint64_t combine_sets(const Plan& plan) {
  Team<SetWorker, Plan> team(plan, threads_for(plan.count() * kMergeCost));
  const std::vector<RunPair> tasks = team.worker().find_tasks();
  uint64_t results = 0;
  team.share_in_turns(
      tasks.size(), [&](SetWorker& worker, uint64_t task) { worker.collect(tasks[task]); },
      [&](SetWorker& worker) { worker.take_place(results); }, [](SetWorker& worker) { worker.store(); });
  return results;
}

}  // namespace

void run_merge(Call& call, const gpuprim_merge_operation& operation) {
  const Plan plan{.a = {call, operation.a},
                  .b = {call, operation.b},
                  .order = {call, operation.less, operation.key_fields},
                  .out = {call, operation.out},
                  .a_count = count_items(call),
                  .b_count = count_items(call, operation.b_count, operation.b_length),
                  .kept = operation.set_operation != 0 ? kept_by(operation.set_operation) : Kept{}};
  CountWriter count(call, operation.count);
  if (call.preparing()) return;
  if (operation.set_operation != 0) return count.store(0, plan.count() != 0 ? combine_sets(plan) : 0);
  if (plan.count() != 0) merge_all(plan);
}

}  // namespace gpuprim::cpu
