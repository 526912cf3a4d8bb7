// Nth counts digits until few candidates are left.
#include <atomic>
#include <bit>
#include <numeric>

#include "operations.hpp"
#include "ranking.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

constexpr uint32_t kDigitBits = 12;
// So few candidates are ranked by comparing them.
constexpr uint64_t kFewCandidates = 4096;

// The words of a key, and then the index.
using Words = std::array<uint64_t, GPUPRIM_MAX_FIELDS + 1>;

struct NthWorker {
  explicit NthWorker(const Ranking& ranking) : keys(ranking) {}

  RankingReader keys;
  std::array<uint64_t, 1U << kDigitBits> counts;
  uint64_t ones = 0;   // bits of the word that some candidate has set
  uint64_t zeros = 0;  // and clear
};

// Candidates are the items whose words start with the bits that have been found so far.
class NthSearch {
 public:
  NthSearch(const Ranking& ranking, uint64_t rank)
      : ranking_(&ranking),
        team_(ranking, threads_for(ranking.count)),
        index_word_(ranking.word_bits.size()),
        rank_(rank),
        candidates_(ranking.count),
        bits_(ranking.word_bits[0]) {}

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
    Range range{0, ranking_->count};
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
    bits_ = ++word_ == index_word_ ? std::bit_width(ranking_->count - 1) : ranking_->word_bits[word_];
  }

  const Ranking* ranking_;
  Team<NthWorker, Ranking> team_;
  size_t index_word_;
  uint64_t rank_;  // among the candidates
  uint64_t candidates_;
  Words prefix_{};
  size_t word_ = 0;
  uint32_t bits_;  // of that word, still to be found
};

}  // namespace

void run_nth(Call& call, const gpuprim_nth_operation& operation) {
  const Ranking ranking(call, operation.in, operation.descending, operation.value, operation.index);
  const std::optional<Item> rank = evaluate_once(call, operation.rank);
  if (!rank) return;

  RankedWriter result(ranking, 1);
  if (rank->words[0] < ranking.count) {
    result.add(NthSearch(ranking, rank->words[0]).find_index(), 0);
  } else {
    result.add_missing();
  }
  result.flush();
}

}  // namespace gpuprim::cpu
