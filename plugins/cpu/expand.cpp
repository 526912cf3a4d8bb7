// Expand: each block of the output is a function of its items' segments and ranks.
#include <numeric>

#include "operations.hpp"
#include "segments.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan {
  Segments segments;
  Program result;
  Sink out;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : result_(plan.result, block_capacity(plan.segments.call_items())),
        out_(plan.out, block_capacity(plan.segments.call_items())) {
    operands_.add(GPUPRIM_I64, reinterpret_cast<std::byte*>(segments_.data()));
    operands_.add(GPUPRIM_I64, reinterpret_cast<std::byte*>(ranks_.data()));
  }

  // Each segment marks its first place, over the marks of empty ones, so that no loop's length depends on the data.
  void expand_batch(const Batch& batch) {
    const size_t count = batch.item_count();
    if (count == 0) return;
    std::array<Place, kBlockItems + 1> marks{};
    for (size_t k = 0; k < batch.segments.count; ++k) marks[batch.bounds[k]] = static_cast<Place>(k);
    Place segment = 0;
    for (size_t i = 0; i < count; ++i) {
      segment = std::max(segment, marks[i]);
      segments_[i] = batch.segments.first + segment;
      ranks_[i] = i - batch.bounds[segment];
    }
    batch.store(out_, results(count));
  }

  void expand_block(Range block, uint64_t segment, uint64_t first_rank) {
    std::fill_n(segments_.data(), block.count, segment);
    std::iota(ranks_.data(), ranks_.data() + block.count, first_rank);
    out_.store(block, results(block.count));
  }

 private:
  const Block& results(size_t count) { return result_.of(operands_, operands_, {0, count}); }

  Evaluator result_;
  Writer out_;
  std::array<uint64_t, kBlockItems> segments_;
  std::array<uint64_t, kBlockItems> ranks_;
  Block operands_;
};

}  // namespace

void run_expand(Call& call, const gpuprim_expand_operation& operation) {
  const Plan plan{Segments(call), {call, operation.result}, {call, operation.out}};
  if (call.preparing()) return;

  Team<Worker, Plan> team(plan, threads_for(plan.segments.work()));
  share_segments(
      plan.segments, team, [](Worker& worker, const Batch& batch) { worker.expand_batch(batch); },
      [](const auto& crew, uint64_t segment, Range items) {
        crew.share_blocks(items, [&](Worker& worker, Range block) {
          worker.expand_block(block, segment, block.first - items.first);
        });
      });
}

}  // namespace gpuprim::cpu
