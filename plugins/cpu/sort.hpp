// The parts of a sort. It works from the top down: stable partitions cut the items into buckets that fit in the cache,
// moving them to and fro between the output and a second copy, and a vector sort finishes each bucket.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <optional>
#include <vector>

#include "segments.hpp"
#include "sort_key.hpp"

namespace gpuprim::cpu {

// The places that items can be in. The input is only read.
enum class Side { kInput, kOutput, kSpare };

constexpr Side opposite(Side side) { return side == Side::kSpare ? Side::kOutput : Side::kSpare; }

// Items that will fill `range` of the output, and are now in that range of `side`, in input order. They agree in the
// fields of the key before `field`.
struct Bucket {
  Range range;
  Side side;
  uint32_t field;
};

// More streams of writes than this thrash the cache and the TLB.
constexpr size_t kMaxParts = 256;
using PartCounts = std::array<uint64_t, kMaxParts>;

// The buckets that one is cut into, of which some may be empty.
struct Parts {
  std::array<uint64_t, kMaxParts + 1> bounds;
  Side side;
  uint32_t field;

  [[nodiscard]] Bucket operator[](size_t k) const { return {{bounds[k], bounds[k + 1] - bounds[k]}, side, field}; }
};

// What the leader of a crew needs for a partition. Like all that a sort needs, it is taken before any item moves.
struct PartitionRoom {
  explicit PartitionRoom(size_t members);

  std::unique_ptr<uint64_t[]> sample;
  std::unique_ptr<uint8_t[]> table;
  std::unique_ptr<PartCounts[]> counts;
};

struct SortPlan {
  SortPlan(Call& call, const gpuprim_sort_operation& operation);

  Program in;
  Sink head;  // absent unless only the first items are wanted, and `out` is scratch
  Sink out;
  FieldSet wanted = 0;  // the fields that the caller's output does not drop
  Sink spare;
  Program out_items;
  Program spare_items;
  std::vector<KeyField> key;
  uint64_t count;
  uint64_t wanted_count;
  bool in_place;
  size_t members = 1;
};

// One thread's access to the items, and its room to work in.
class SortWorker {
 public:
  explicit SortWorker(const SortPlan& plan);

  [[nodiscard]] const SortPlan& plan() const { return *plan_; }
  Evaluator& reader(Side side) {
    return side == Side::kInput ? in_ : side == Side::kOutput ? out_items_ : spare_items_;
  }
  Writer& writer(Side side) { return side == Side::kSpare ? spare_ : out_; }

  // Copies a block from one side to the same place on another.
  void copy(Range block, Side from, Side to) {
    writer(to).store(block, reader(from).at(block, plan_->wanted), plan_->wanted);
  }

  void copy_to_head(Range block) { head_.store(block, out_items_.at(block, plan_->wanted), plan_->wanted); }

  template <class Word>
  void sort_words(std::span<Word> words) {
    if (words.size() > kFewWords) return sorter_(words.data(), words.size(), hwy::SortAscending());
    // An insertion sort with no branch to mispredict. The compiler would make one of a min and a max together.
    for (size_t next = 1; next < words.size(); ++next) {
      Word least = words[next];
      for (size_t i = next; i > 0; --i) {
        const Word before = words[i - 1];
        const Word both = before ^ least;
        least = std::min(before, least);
        words[i] = both ^ least;
      }
      words[0] = least;
    }
  }

  // Room for a block of items.
  [[nodiscard]] const Block& staging() const { return staging_.block(); }

  [[nodiscard]] const PartitionRoom& partition_room() const { return *partition_room_; }

  // Room for a leaf of `count` items: a word for each, of one width at a time, and an entry.
  template <class Word>
  [[nodiscard]] std::span<Word> words(size_t count) const {
    return {reinterpret_cast<Word*>(leaf_.data()), count};
  }
  [[nodiscard]] std::span<uint64_t> entries(size_t count) const {
    return {reinterpret_cast<uint64_t*>(leaf_.data()) + count, count};
  }

 private:
  // Up to here, starting the vector sort costs more than it saves.
  static constexpr size_t kFewWords = 40;

  const SortPlan* plan_;
  Evaluator in_;
  Evaluator out_items_;
  Evaluator spare_items_;
  Writer head_;
  Writer out_;
  Writer spare_;
  Buffer staging_;
  hwy::Sorter sorter_;
  Room<std::byte> room_;
  std::span<std::byte> leaf_;
  std::unique_ptr<PartitionRoom> partition_room_;  // null where no bucket can need it
};

using SortCrew = Crew<SortWorker, SortPlan>;

constexpr uint32_t kLeafBits = 18;
constexpr uint64_t kMaxLeafItems = uint64_t{1} << kLeafBits;

// Sorts a bucket of 1 to kMaxLeafItems items into the output.
void sort_leaf(SortWorker& worker, const Bucket& bucket);

// Sorts each segment of a batch from the input into the output.
void sort_batch(SortWorker& worker, const Batch& batch);

// Cuts a bucket into smaller ones by its `field`. If all items agree in that, it moves none and gives nothing.
std::optional<Parts> partition(const SortCrew& crew, const Bucket& bucket);

}  // namespace gpuprim::cpu
