// What top-k and nth have in common: how they read keys, and store the items that they find.
#pragma once

#include "sink.hpp"
#include "sort_key.hpp"

namespace gpuprim::cpu {

// Items are ordered by words: their fields' keys, packed first field first.
struct Ranking {
  struct Packed {
    KeyField key;
    uint32_t bits;
    uint32_t word;
  };

  Ranking(const Call& call, const gpuprim_function& items, uint32_t descending, const gpuprim_sink& value_sink,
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
};

class RankingReader {
 public:
  explicit RankingReader(const Ranking& ranking)
      : ranking_(&ranking),
        capacity_(block_capacity(ranking.count)),
        in_(ranking.in, capacity_),
        words_((ranking.word_bits.size() + 1) * capacity_) {}

  Evaluator& in() { return in_; }
  uint64_t* word(size_t number) { return words_.data() + number * capacity_; }

  // Sets the words of a block of items. The one after the key's last is left free for the caller.
  void encode(const Block& items, size_t count) {
    uint64_t* spare = word(ranking_->word_bits.size());
    for (uint32_t number = 0; number < ranking_->fields.size(); ++number) {
      const Ranking::Packed& field = ranking_->fields[number];
      const bool leads = number == 0 || ranking_->fields[number - 1].word != field.word;
      uint64_t* words = word(field.word);
      field.key.encode(items[number].data, count, leads ? words : spare);
      if (leads) continue;
      for (size_t i = 0; i < count; ++i) words[i] = words[i] << field.bits | spare[i];
    }
  }

  void read(Range block) { encode(in_.at(block), block.count); }

 private:
  const Ranking* ranking_;
  size_t capacity_;
  Evaluator in_;
  std::vector<uint64_t> words_;
};

// Stores results that follow each other, a block at a time.
class RankedWriter {
 public:
  RankedWriter(const Ranking& ranking, size_t capacity)
      : ranking_(&ranking),
        in_(ranking.in, capacity),
        values_(ranking.values, capacity),
        indices_(ranking.indices, capacity),
        items_(ranking.in.type(), capacity),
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
    if (ranking_->values.field_count() != 0) store_values();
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

  const Ranking* ranking_;
  Evaluator in_;
  Writer values_;
  Writer indices_;
  Buffer items_;
  std::vector<int64_t> sources_;
  std::vector<int64_t> numbers_;
  Range held_;
  bool any_present_ = false;
};

}  // namespace gpuprim::cpu
