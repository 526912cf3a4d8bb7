// A stable radix partition whose digit is fitted to a sample, so that floats and skewed keys split evenly too.
#include <bit>
#include <chrono>
#include <utility>

#include "sort.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

constexpr uint64_t kLeastPartItems = 16 * kBlockItems;
constexpr size_t kSamplesPerPart = 32;
constexpr uint64_t kPiecesPerThread = 4;

constexpr int bin_bits_for(size_t parts) { return static_cast<int>(std::bit_width(parts)) + 8; }

// Says which part a word belongs to. The range of the sample is cut into equal bins, with one more on either side for
// what lies outside it, and a table joins neighbouring bins into parts of about one size.
template <class Word>
class Digit {
 public:
  // `sample` is sorted. Its least and greatest word get different parts, or a part to themselves if they are equal.
  Digit(std::span<const Word> sample, int bin_bits, uint8_t* room)
      : least_(sample.front()),
        greatest_(sample.back()),
        shift_(std::max(static_cast<int>(std::bit_width(greatest_ - least_)) - bin_bits, 0)),
        parts_(room, bin_of(greatest_) + 2) {
    std::ranges::fill(parts_, 0);
    // First mark the bins that start a part. One that holds several splitters is heavy, and also ends its part.
    uint32_t previous = 0;
    for (size_t k = 0; k < sample.size(); k += kSamplesPerPart) {
      const uint32_t bin = bin_of(sample[k]);
      parts_[bin == previous ? bin + 1 : bin] = 1;
      previous = bin;
    }
    parts_[bin_of(greatest_)] = 1;
    parts_.back() = 1;
    for (size_t bin = 1; bin < parts_.size(); ++bin) parts_[bin] += parts_[bin - 1];
  }

  // Calls body(i, part) for each of `count` words, which it overwrites.
  template <class Body>
  void for_each_part(Word* __restrict words, size_t count, const Body& body) const {
    with_wide_vectors([digit = *this, words, count] {
      for (size_t i = 0; i < count; ++i) words[i] = digit.bin_of(words[i]);
    });
    const uint8_t* parts = parts_.data();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) body(i, parts[words[i]]);
  }

 private:
  [[nodiscard]] uint32_t bin_of(Word word) const {
    const Word inside = std::min(std::max(word, least_), greatest_);
    return static_cast<uint32_t>((inside - least_) >> shift_) + (word >= least_ ? 1U : 0U) +
           (word > greatest_ ? 1U : 0U);
  }

  Word least_;
  Word greatest_;
  int shift_;
  std::span<uint8_t> parts_;
};

// SplitMix64.
uint64_t next_random(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return bits ^ bits >> 31U;
}

template <class Word>
class Partition {
 public:
  Partition(const SortCrew& crew, const Bucket& bucket)
      : crew_(crew),
        bucket_(bucket),
        key_(crew.leader().plan().key[bucket.field]),
        digit_(fit_digit()),
        piece_items_(round_up(ceil_div(bucket.range.count, crew.size() * kPiecesPerThread), kChunkItems)),
        counts_(crew.leader().partition_room().counts.get(), ceil_div(bucket.range.count, piece_items_)) {}

  std::optional<Parts> run() {
    crew_.share(counts_.size(), [&](SortWorker& worker, uint64_t piece) { count_piece(worker, piece); });
    const Parts parts = place_parts();
    for (size_t part = 0; part < kMaxParts; ++part) {
      if (parts[part].range.count == bucket_.range.count) return std::nullopt;
    }
    crew_.share(counts_.size(), [&](SortWorker& worker, uint64_t piece) { move_piece(worker, piece); });
    return parts;
  }

 private:
  [[nodiscard]] Digit<Word> fit_digit() const {
    // The digit adds up to three parts of its own.
    const size_t parts = std::clamp<uint64_t>(bucket_.range.count / kLeastPartItems, 2, kMaxParts - 3);
    const PartitionRoom& room = crew_.leader().partition_room();
    const std::span sample(reinterpret_cast<Word*>(room.sample.get()), parts * kSamplesPerPart);
    // A stable sort has only one result, so the seed cannot show. With a fixed one, some input would be slow.
    auto state = static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
    std::array<int64_t, kBlockItems> indices;
    for_each_block({0, sample.size()}, [&](Range block) {
      for (size_t i = 0; i < block.count; ++i) {
        indices[i] = static_cast<int64_t>(bucket_.range.first + next_random(state) % bucket_.range.count);
      }
      const Block& items = crew_.leader().reader(bucket_.side).at(Indices(indices.data(), block.count), key_field());
      key_.encode(items[bucket_.field].data, block.count, &sample[block.first]);
    });
    crew_.leader().sort_words(sample);
    return {sample, bin_bits_for(parts), room.table.get()};
  }

  [[nodiscard]] FieldSet key_field() const { return 1U << bucket_.field; }

  template <class Body>
  void for_each_part(const Block& items, size_t count, const Body& body) const {
    std::array<Word, kBlockItems> words;
    const Field& keys = items[bucket_.field];
    key_.encode(keys.data, count, words.data());
    for (size_t byte = 0; byte < count * keys.size; byte += kCacheLine) prefetch_next_page(keys.data + byte);
    digit_.for_each_part(words.data(), count, body);
  }

  void count_piece(SortWorker& worker, uint64_t piece) {
    PartCounts counts{};
    for_each_block(bucket_.range.piece(piece, piece_items_), [&](Range block) {
      const Block& items = worker.reader(bucket_.side).at(block, key_field());
      for_each_part(items, block.count, [&](size_t /*i*/, uint8_t part) { ++counts[part]; });
    });
    counts_[piece] = counts;
  }

  // Turns each count into the place of the first of its items.
  Parts place_parts() {
    Parts parts{.bounds = {bucket_.range.first}, .side = opposite(bucket_.side), .field = bucket_.field};
    uint64_t next = bucket_.range.first;
    for (size_t part = 0; part < kMaxParts; ++part) {
      for (PartCounts& counts : counts_) counts[part] = std::exchange(next, next + counts[part]);
      parts.bounds[part + 1] = next;
    }
    return parts;
  }

  void move_piece(SortWorker& worker, uint64_t piece) const {
    PartCounts next = counts_[piece];
    std::array<int64_t, kBlockItems> targets;
    // Where segments overlap, another thread may have changed the keys since they were counted.
    const uint64_t last = bucket_.range.end() - 1;
    for_each_block(bucket_.range.piece(piece, piece_items_), [&](Range block) {
      const Block& items = worker.reader(bucket_.side).at(block);
      for_each_part(items, block.count,
                    [&](size_t i, uint8_t part) { targets[i] = static_cast<int64_t>(std::min(next[part]++, last)); });
      worker.writer(opposite(bucket_.side)).store(Indices(targets.data(), block.count), items);
    });
  }

  SortCrew crew_;
  Bucket bucket_;
  KeyField key_;
  Digit<Word> digit_;
  uint64_t piece_items_;
  std::span<PartCounts> counts_;
};

}  // namespace

PartitionRoom::PartitionRoom(size_t members)
    : sample(std::make_unique_for_overwrite<uint64_t[]>(kMaxParts * kSamplesPerPart)),
      table(std::make_unique_for_overwrite<uint8_t[]>((size_t{1} << bin_bits_for(kMaxParts - 1)) + 2)),
      counts(std::make_unique_for_overwrite<PartCounts[]>(members * kPiecesPerThread)) {}

std::optional<Parts> partition(const SortCrew& crew, const Bucket& bucket) {
  if (crew.leader().plan().key[bucket.field].is_wide()) return Partition<uint64_t>(crew, bucket).run();
  return Partition<uint32_t>(crew, bucket).run();
}

}  // namespace gpuprim::cpu
