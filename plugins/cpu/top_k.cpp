// Top-k tests each key against the k-th best so far, and cuts the few that pass back to k now and then. Nth counts
// digits until few candidates are left.
#include <atomic>
#include <bit>
#include <numeric>

#include "operations.hpp"
#include "segments.hpp"
#include "sort_key.hpp"

namespace gpuprim::cpu {
namespace {

// What top-k and nth have in common. Items are ordered by words: their fields' keys, packed first field first.
struct Plan {
  struct Packed {
    KeyField key;
    uint32_t bits;
    uint32_t word;
  };

  Plan(const Call& call, const gpuprim_function& items, uint32_t descending, const gpuprim_sink& value_sink,
       const gpuprim_sink& index_sink)
      : in(call, items), values(call, value_sink), indices(call, index_sink), count(count_items(call)) {
    const gpuprim_sort_operation order{.descending_fields = descending != 0 ? UINT32_MAX : 0};
    for (uint32_t field = 0; field < in.type().field_count(); ++field) {
      const uint32_t bits = 8 * in.type()[field].size;
      if (word_bits.empty() || word_bits.back() + bits > 64) word_bits.push_back(0);
      word_bits.back() += bits;
      fields.push_back({{order, field, in.type()[field].type}, bits, static_cast<uint32_t>(word_bits.size() - 1)});
    }
  }

  Program in;
  Sink values;
  Sink indices;
  uint64_t count;
  std::vector<Packed> fields;
  std::vector<uint32_t> word_bits;
  uint64_t k = 1;
  bool array_indices = true;
};

class KeyReader {
 public:
  explicit KeyReader(const Plan& plan)
      : plan_(&plan),
        capacity_(block_capacity(plan.count)),
        in_(plan.in, capacity_),
        words_((plan.word_bits.size() + 1) * capacity_) {}

  Evaluator& in() { return in_; }
  uint64_t* word(size_t number) { return words_.data() + number * capacity_; }

  // Sets the words of a block of items. The one after the key's last is left free for the caller.
  void encode(const Block& items, size_t count) {
    uint64_t* spare = word(plan_->word_bits.size());
    for (uint32_t number = 0; number < plan_->fields.size(); ++number) {
      const Plan::Packed& field = plan_->fields[number];
      const bool leads = number == 0 || plan_->fields[number - 1].word != field.word;
      uint64_t* words = word(field.word);
      field.key.encode(items[number].data, count, leads ? words : spare);
      if (leads) continue;
      for (size_t i = 0; i < count; ++i) words[i] = words[i] << field.bits | spare[i];
    }
  }

  void read(Range block) { encode(in_.at(block), block.count); }

 private:
  const Plan* plan_;
  size_t capacity_;
  Evaluator in_;
  std::vector<uint64_t> words_;
};

// Stores results that follow each other, a block at a time.
class Results {
 public:
  Results(const Plan& plan, size_t capacity)
      : plan_(&plan),
        in_(plan.in, capacity),
        values_(plan.values, capacity),
        indices_(plan.indices, capacity),
        items_(plan.in.type(), capacity),
        sources_(capacity),
        numbers_(capacity) {}

  void start_at(uint64_t place) { held_ = {place, 0}; }

  void add(uint64_t index, uint64_t origin) {
    any_present_ = true;
    push(index, index - origin);
  }
  void add_missing() { push(0, UINT64_MAX); }

  void flush() {
    if (held_.count == 0) return;
    if (plan_->values.field_count() != 0) store_values();
    Block numbers;
    numbers.add(GPUPRIM_I64, reinterpret_cast<std::byte*>(numbers_.data()));
    indices_.store(held_, numbers);
    held_ = {held_.end(), 0};
    any_present_ = false;
  }

 private:
  void push(uint64_t index, uint64_t number) {
    sources_[held_.count] = static_cast<int64_t>(index);
    numbers_[held_.count] = static_cast<int64_t>(number);
    if (++held_.count == sources_.size()) flush();
  }

  void store_values() {
    const Block& items = items_.block();
    if (any_present_) copy_items(items, 0, in_.at(Indices(sources_.data(), held_.count)), 0, held_.count);
    for (size_t i = 0; i < held_.count; ++i) {
      if (numbers_[i] < 0) Item{}.write(items, i);
    }
    values_.store(held_, items);
  }

  const Plan* plan_;
  Evaluator in_;
  Writer values_;
  Writer indices_;
  Buffer items_;
  std::vector<int64_t> sources_;
  std::vector<int64_t> numbers_;
  Range held_;
  bool any_present_ = false;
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
    if (crew.size() == 1) {
      search(items);
    } else {
      search_together(crew, items);
    }
    results_.start_at(segment * plan_->k);
    add_results(items);
    results_.flush();
  }

 private:
  // The last items go first. In sorted input, either they or the first ones set the limit for good.
  void search(Range items) {
    leaders_.clear();
    const uint64_t last = std::min(items.count, plan_->k);
    for (const Range part : {Range{items.end() - last, last}, Range{items.first, items.count - last}}) {
      for_each_block(part, [&](Range block) {
        keys_.read(block);
        leaders_.offer(keys_.word(0), block);
      });
    }
  }

  void search_together(const Crew<TopKWorker, Plan>& crew, Range items) {
    const uint64_t each = ceil_div(items.count, crew.size());
    std::vector<std::vector<Entry>> winners(ceil_div(items.count, each));
    crew.share(winners.size(), [&](TopKWorker& worker, uint64_t piece) {
      worker.search(items.piece(piece, each));
      const std::span<const Entry> best = worker.leaders_.sorted();
      winners[piece].assign(best.begin(), best.end());
    });
    leaders_.clear();
    for (const std::vector<Entry>& of_piece : winners) {
      for (const Entry& entry : of_piece) leaders_.offer(entry);
    }
  }

  void add_results(Range items) {
    const std::span<const Entry> best = leaders_.sorted();
    for (const Entry& entry : best) results_.add(entry.second, plan_->array_indices ? 0 : items.first);
    for (uint64_t rank = best.size(); rank < plan_->k; ++rank) results_.add_missing();
  }

  const Plan* plan_;
  KeyReader keys_;
  Leaders leaders_;
  Results results_;
};

constexpr uint32_t kDigitBits = 12;
// So few candidates are ranked by comparing them.
constexpr uint64_t kFewCandidates = 4096;

// The words of a key, and then the index.
using Words = std::array<uint64_t, GPUPRIM_MAX_FIELDS + 1>;

struct NthWorker {
  explicit NthWorker(const Plan& plan) : keys(plan) {}

  KeyReader keys;
  std::array<uint64_t, 1U << kDigitBits> counts;
  uint64_t ones = 0;   // bits of the word that some candidate has set
  uint64_t zeros = 0;  // and clear
};

// Candidates are the items whose words start with the bits that have been found so far.
class NthSearch {
 public:
  NthSearch(const Plan& plan, uint64_t rank)
      : plan_(&plan),
        team_(plan, threads_for(plan.count)),
        index_word_(plan.word_bits.size()),
        rank_(rank),
        candidates_(plan.count),
        bits_(plan.word_bits[0]) {}

  uint64_t find_index() {
    while (candidates_ > kFewCandidates) narrow();
    std::vector<Words> few(candidates_);
    std::atomic<size_t> used = 0;
    for_each_candidate([&](NthWorker& worker, size_t place) {
      Words& words = few[used++];
      for (size_t word = 0; word <= index_word_; ++word) words[word] = worker.keys.word(word)[place];
    });
    std::ranges::nth_element(few, few.begin() + static_cast<ptrdiff_t>(rank_));
    return few[rank_][index_word_];
  }

 private:
  template <class Visit>
  void for_each_candidate(const Visit& visit) {
    Range range{0, plan_->count};
    if (word_ == index_word_) range = {prefix_[word_], std::min(range.count - prefix_[word_] - 1, low_bits(bits_)) + 1};
    team_.share_blocks(range, [&](NthWorker& worker, Range block) {
      worker.keys.read(block);
      std::iota(worker.keys.word(index_word_), worker.keys.word(index_word_) + block.count, block.first);
      std::array<uint64_t, kBlockItems> differences;
      std::fill_n(differences.begin(), block.count, 0);
      for (size_t word = 0; word <= word_; ++word) {
        const uint64_t* words = worker.keys.word(word);
        const uint64_t known = ~low_bits(word == word_ ? bits_ : 0);
        const uint64_t prefix = prefix_[word];
        for (size_t i = 0; i < block.count; ++i) differences[i] |= (words[i] & known) ^ prefix;
      }
      for (size_t i = 0; i < block.count; ++i) {
        if (differences[i] == 0) visit(worker, i);
      }
    });
  }

  // Leaves the totals with the first worker.
  const NthWorker& count_digits(uint32_t shift) {
    for (size_t member = 0; member < team_.size(); ++member) {
      NthWorker& worker = team_.worker(member);
      worker.counts.fill(0);
      worker.ones = worker.zeros = 0;
    }
    for_each_candidate([shift, word = word_, mask = low_bits(bits_ - shift)](NthWorker& worker, size_t place) {
      const uint64_t value = worker.keys.word(word)[place];
      ++worker.counts[value >> shift & mask];
      worker.ones |= value;
      worker.zeros |= ~value;
    });
    NthWorker& totals = team_.worker();
    for (size_t member = 1; member < team_.size(); ++member) {
      const NthWorker& worker = team_.worker(member);
      std::ranges::transform(totals.counts, worker.counts, totals.counts.begin(), std::plus());
      totals.ones |= worker.ones;
      totals.zeros |= worker.zeros;
    }
    return totals;
  }

  // Finds the next digit, and the bits after it that all candidates share.
  void narrow() {
    const uint32_t shift = std::max(bits_, kDigitBits) - kDigitBits;
    const NthWorker& totals = count_digits(shift);
    uint64_t digit = 0;
    while (rank_ >= totals.counts[digit]) rank_ -= totals.counts[digit++];
    candidates_ = totals.counts[digit];
    const uint64_t ones = totals.ones & low_bits(shift);
    bits_ = std::bit_width(ones & totals.zeros);
    prefix_[word_] |= digit << shift | (ones & ~low_bits(bits_));
    if (bits_ != 0 || word_ == index_word_) return;
    bits_ = ++word_ == index_word_ ? std::bit_width(plan_->count - 1) : plan_->word_bits[word_];
  }

  const Plan* plan_;
  Team<NthWorker, Plan> team_;
  size_t index_word_;
  uint64_t rank_;  // among the candidates
  uint64_t candidates_;
  Words prefix_{};
  size_t word_ = 0;
  uint32_t bits_;  // of that word, still to be found
};

}  // namespace

void run_top_k(Call& call, const gpuprim_top_k_operation& operation) {
  Plan plan(call, operation.in, operation.descending, operation.values, operation.indices);
  if (plan.word_bits.size() > 1) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "top-k takes items of at most 64 bits; sort wider ones");
  }
  plan.k = operation.k;
  plan.array_indices = operation.array_indices != 0;
  const Segments segments(call);
  if (call.preparing() || plan.k == 0) return;

  Team<TopKWorker, Plan> team(plan, threads_for(segments.work()));
  share_segments(
      segments, team, [](TopKWorker& worker, const Batch& batch) { worker.take_batch(batch); },
      [](const Crew<TopKWorker, Plan>& crew, uint64_t segment, Range items) {
        crew.leader().take_long(crew, segment, items);
      });
}

void run_nth(Call& call, const gpuprim_nth_operation& operation) {
  const Plan plan(call, operation.in, operation.descending, operation.value, operation.index);
  const std::optional<Item> rank = evaluate_once(call, operation.rank);
  if (!rank) return;

  Results result(plan, 1);
  if (rank->words[0] < plan.count) {
    result.add(NthSearch(plan, rank->words[0]).find_index(), 0);
  } else {
    result.add_missing();
  }
  result.flush();
}

}  // namespace gpuprim::cpu
