// The binary searches of a block of queries go in step, so that their misses in the cache overlap.
#include "comparer.hpp"
#include "operations.hpp"
#include "sink.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan {
  Program queries;
  Program sorted;
  Order order;
  Sink lower;
  Sink upper;
  uint64_t count;
  uint64_t sorted_count;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : plan_(&plan),
        capacity_(block_capacity(plan.count)),
        queries_(plan.queries, capacity_),
        sorted_(plan.sorted, capacity_),
        comparer_(plan.order, capacity_),
        lower_(plan.lower, capacity_),
        upper_(plan.upper, capacity_),
        places_(capacity_),
        probes_(capacity_) {}

  void search(Range block) {
    const Block& queries = queries_.at(block);
    Block places;
    places.add(GPUPRIM_I64, reinterpret_cast<std::byte*>(places_.data()));
    for (const bool upper : {false, true}) {
      if ((upper ? plan_->upper : plan_->lower).field_count() == 0) continue;
      comparer_.bisect(sorted_, plan_->sorted_count, queries, upper, {places_.data(), block.count}, probes_.data());
      (upper ? upper_ : lower_).store(block, places);
    }
  }

 private:
  const Plan* plan_;
  size_t capacity_;
  Evaluator queries_;
  Evaluator sorted_;
  Comparer comparer_;
  Writer lower_;
  Writer upper_;
  std::vector<int64_t> places_;
  std::vector<int64_t> probes_;
};

}  // namespace

void run_search(Call& call, const gpuprim_search_operation& operation) {
  const Plan plan{.queries = {call, operation.queries},
                  .sorted = {call, operation.sorted},
                  .order = {call, operation.less, operation.queries.result_count},
                  .lower = {call, operation.lower},
                  .upper = {call, operation.upper},
                  .count = count_items(call),
                  .sorted_count = count_items(call, operation.sorted_count, operation.sorted_length)};
  if (call.preparing()) return;
  Team<Worker, Plan> team(plan, threads_for(plan.count * kQueryCost));
  team.share(ceil_div(plan.count, kBlockItems),
             [&](Worker& worker, uint64_t block) { worker.search(Range{0, plan.count}.piece(block, kBlockItems)); });
}

}  // namespace gpuprim::cpu
