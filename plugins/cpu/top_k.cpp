// Top-k tests each key against the k-th best so far, and cuts the few that pass back to k now and then.
#include "operations.hpp"
#include "ranking.hpp"
#include "segments.hpp"

namespace gpuprim::cpu {
namespace {

struct Plan : Ranking {
  Plan(const Call& call, const gpuprim_top_k_operation& operation)
      : Ranking(call, operation.in, operation.descending, operation.values, operation.indices),
        k(operation.k),
        array_indices(operation.array_indices != 0) {}

  uint64_t k;
  bool array_indices;
};

// A key and an index. The better of two is the lesser.
using Entry = std::pair<uint64_t, uint64_t>;

// The best k entries of those offered, and some more.
class Leaders {
 public:
  explicit Leaders(uint64_t k) : k_(k), room_(2 * k + 16) { entries_.reserve(room_); }

  void clear() {
    entries_.clear();
    limit_ = {UINT64_MAX, UINT64_MAX};
  }

  void offer(Entry entry) {
    if (entry > limit_) return;
    entries_.push_back(entry);
    if (entries_.size() == room_) cut_back();
  }

  void offer(const uint64_t* keys, Range items) {
    for (size_t i = 0; i < items.count; ++i) {
      if (keys[i] <= limit_.first) offer({keys[i], items.first + i});
    }
  }

  std::span<const Entry> sorted() {
    if (entries_.size() > k_) cut_back();
    std::ranges::sort(entries_);
    return entries_;
  }

 private:
  void cut_back() {
    std::ranges::nth_element(entries_, entries_.begin() + static_cast<ptrdiff_t>(k_ - 1));
    entries_.resize(k_);
    limit_ = entries_.back();
  }

  uint64_t k_;
  uint64_t room_;
  std::vector<Entry> entries_;
  Entry limit_;
};

class TopKWorker {
 public:
  explicit TopKWorker(const Plan& plan)
      : plan_(&plan),
        keys_(plan),
        leaders_(std::clamp<uint64_t>(plan.count, 1, plan.k)),
        results_(plan, block_capacity(std::max(plan.count, plan.k))) {}

  void take_batch(const Batch& batch) {
    if (batch.item_count() != 0) keys_.encode(batch.read(keys_.in()), batch.item_count());
    results_.start_at(batch.segments.first * plan_->k);
    for (size_t number = 0; number < batch.segments.count; ++number) {
      const Range places = batch.places(number);
      const Range items{places.count != 0 ? batch.index(places.first) : 0, places.count};
      leaders_.clear();
      leaders_.offer(keys_.word(0) + places.first, items);
      add_results(items);
    }
    results_.flush();
  }

  void take_long(const Crew<TopKWorker, Plan>& crew, uint64_t segment, Range items) {
    for (size_t member = 0; member < crew.size(); ++member) crew.worker(member).leaders_.clear();
    const uint64_t each = ceil_div(items.count, crew.size());
    crew.share(ceil_div(items.count, each),
               [&](TopKWorker& worker, uint64_t piece) { worker.search(items.piece(piece, each)); });
    for (size_t member = 1; member < crew.size(); ++member) {
      for (const Entry& entry : crew.worker(member).leaders_.sorted()) leaders_.offer(entry);
    }
    results_.start_at(segment * plan_->k);
    add_results(items);
    results_.flush();
  }

 private:
  // The last items go first. In sorted input, either they or the first ones set the limit for good.
  void search(Range items) {
    const uint64_t last = std::min(items.count, plan_->k);
    for (const Range part : {Range{items.end() - last, last}, Range{items.first, items.count - last}}) {
      for_each_block(part, [&](Range block) {
        keys_.read(block);
        leaders_.offer(keys_.word(0), block);
      });
    }
  }

  void add_results(Range items) {
    const std::span<const Entry> best = leaders_.sorted();
    for (const Entry& entry : best) results_.add(entry.second, plan_->array_indices ? 0 : items.first);
    for (uint64_t rank = best.size(); rank < plan_->k; ++rank) results_.add_missing();
  }

  const Plan* plan_;
  RankingReader keys_;
  Leaders leaders_;
  RankedWriter results_;
};

}  // namespace

void run_top_k(Call& call, const gpuprim_top_k_operation& operation) {
  const Plan plan(call, operation);
  if (plan.word_bits.size() > 1) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "top-k takes items of at most 64 bits; sort wider ones");
  }
  const Segments segments(call);
  if (call.preparing() || plan.k == 0) return;

  Team<TopKWorker, Plan> team(plan, threads_for(segments.work()));
  share_segments(
      segments, team, [](TopKWorker& worker, const Batch& batch) { worker.take_batch(batch); },
      [](const Crew<TopKWorker, Plan>& crew, uint64_t segment, Range items) {
        crew.leader().take_long(crew, segment, items);
      });
}

}  // namespace gpuprim::cpu
