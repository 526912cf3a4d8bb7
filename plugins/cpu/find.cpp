// Find. Threads take chunks in order, and stop at the first block that lies past a match.
#include "operations.hpp"
#include "outlet.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

// As an i64 it is -1.
constexpr uint64_t kNoMatch = UINT64_MAX;

class Search {
 public:
  explicit Search(uint64_t count) : count_(count) {}

  [[nodiscard]] uint64_t first_match() const { return first_match_; }

  // Takes the next chunk, and returns whether it is worth taking another.
  bool step(Evaluator& passes) {
    const uint64_t start = next_.fetch_add(kChunkItems);
    const uint64_t end = std::min(start + kChunkItems, count_);
    for (uint64_t first = start; first < end && first < first_match_; first += kBlockItems) {
      const Range block{first, std::min<uint64_t>(end - first, kBlockItems)};
      const std::byte* flags = passes.at(block)[0].data;
      const auto* match = static_cast<const std::byte*>(std::memchr(flags, 1, block.count));
      if (match != nullptr) offer(first + (match - flags));
    }
    return end < count_ && first_match_ == kNoMatch;
  }

 private:
  void offer(uint64_t index) {
    uint64_t known = first_match_;
    while (index < known && !first_match_.compare_exchange_weak(known, index)) {
    }
  }

  uint64_t count_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> first_match_ = kNoMatch;
};

}  // namespace

void run_find(Call& call, const gpuprim_find_operation& operation) {
  const Program passes(call, operation.passes);
  CountWriter index(call, operation.index);
  const uint64_t count = count_items(call);
  if (call.preparing()) return;

  Search search(count);
  // An early match is found before a thread could wake.
  Evaluator early(passes, block_capacity(count));
  if (search.step(early)) {
    run_members(threads_for(count), [&](size_t /*member*/) {
      Evaluator own(passes, block_capacity(count));
      while (search.step(own)) {
      }
    });
  }
  index.store(0, search.first_match());
}

}  // namespace gpuprim::cpu
