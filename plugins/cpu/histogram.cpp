// Histogram: each thread counts in a cache of its own, and adds to the output what that evicts or is left with.
#include <bit>

#include "operations.hpp"
#include "sink.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

// Half of a common L2 cache.
constexpr uint64_t kMaxSlots = 1U << 15U;

struct Plan {
  Program in;
  Program bin;
  Sink counts;
  uint64_t bins;
  uint64_t count;
  size_t threads;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : plan_(plan),
        in_(plan.in, block_capacity(plan.count)),
        bin_(plan.bin, block_capacity(plan.count)),
        writer_(plan.counts, block_capacity(std::max(plan.bins, plan.count))),
        slots_(std::bit_ceil(std::min({plan.bins, plan.count, kMaxSlots}))) {}

  void clear(Range bins) {
    std::fill_n(amounts_.begin(), bins.count, 0);
    Block zeros;
    zeros.add(plan_.counts.column(0).type, reinterpret_cast<std::byte*>(amounts_.data()));
    writer_.store(bins, zeros);
  }

  void count(Range block) {
    const Block& items = in_.at(block);
    const uint64_t bins = plan_.bins;
    const std::span slots(slots_);
    for (const uint32_t bin : std::span(bin_.of(items, items, block)[0].as<const uint32_t>(), block.count)) {
      if (bin >= bins) continue;
      Slot& slot = slots[bin & (slots.size() - 1)];
      if (slot.bin != bin) {
        evict(slot);
        slot = {bin, 0};
      }
      ++slot.count;
    }
  }

  void finish() {
    for (const Slot& slot : slots_) evict(slot);
    add_evicted();
  }

 private:
  struct Slot {
    uint32_t bin;
    uint64_t count;
  };

  void evict(const Slot& slot) {
    if (slot.count == 0) return;
    evicted_bins_[evicted_] = slot.bin;
    amounts_[evicted_] = slot.count;
    if (++evicted_ == kBlockItems) add_evicted();
  }

  void add_evicted() {
    if (evicted_ == 0) return;
    const Indices positions = writer_.positions({evicted_bins_.data(), evicted_}, 0);
    field_size(plan_.counts.column(0).type) == 4 ? add_at<uint32_t>(positions) : add_at<uint64_t>(positions);
    evicted_ = 0;
  }

  template <class Count>
  void add_at(Indices positions) const {
    const gpuprim_column& column = plan_.counts.column(0);
    // An atomic addition waits for its line, so all are asked for first.
    for (const int64_t position : positions) __builtin_prefetch(address_of(column, position), 1);
    for (size_t k = 0; k < positions.size(); ++k) {
      Count& counter = *reinterpret_cast<Count*>(address_of(column, positions[k]));
      const auto amount = static_cast<Count>(amounts_[k]);
      if (plan_.threads == 1) {
        counter += amount;
      } else {
        std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
      }
    }
  }

  const Plan& plan_;
  Evaluator in_;
  Evaluator bin_;
  Writer writer_;
  std::vector<Slot> slots_;
  std::array<int64_t, kBlockItems> evicted_bins_;
  std::array<uint64_t, kBlockItems> amounts_;
  size_t evicted_ = 0;
};

}  // namespace

void run_histogram(Call& call, const gpuprim_histogram_operation& operation) {
  const uint64_t count = count_items(call);
  const size_t threads = threads_for(std::max(count, operation.bins));
  const Plan plan{
      {call, operation.in}, {call, operation.bin}, {call, operation.counts}, operation.bins, count, threads};
  if (call.preparing()) return;

  Team<Worker, Plan> team(plan, threads);
  team.share_blocks({0, plan.bins}, [](Worker& worker, Range bins) { worker.clear(bins); });
  team.share_blocks({0, count}, [](Worker& worker, Range block) { worker.count(block); });
  run_members(team.size(), [&](size_t member) { team.worker(member).finish(); });
}

}  // namespace gpuprim::cpu
