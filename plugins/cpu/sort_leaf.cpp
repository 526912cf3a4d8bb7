// Finishes a bucket that fits in the cache, or a batch of segments, with Highway's vector sort. That sort is not
// stable, and version 1.0.3 corrupts floats, so it is only given unsigned words whose order among equals cannot show.
#include <bit>
#include <numeric>
#include <utility>

#include "sort.hpp"

namespace gpuprim::cpu {
namespace {

// An entry is an item's place in the bucket, below some bits of its key. No two are equal, so their order is stable.
constexpr uint64_t kPlaceMask = kMaxLeafItems - 1;
constexpr int kEntryKeyBits = 64 - kLeafBits;

using Entries = std::span<uint64_t>;

// Returns whether the keys can be restored from the words.
template <class Word>
bool encode_field(SortWorker& worker, const Bucket& bucket, uint32_t field, std::span<Word> words) {
  bool exact = true;
  for_each_block(bucket.range, [&](Range block) {
    const std::byte* keys = worker.reader(bucket.side).at(block, 1U << field)[field].data;
    exact &= worker.plan().key[field].encode(keys, block.count, &words[block.first - bucket.range.first]);
  });
  return exact;
}

// For items that are nothing but one key. Does nothing, and returns false, if equal keys might differ in their bits.
template <class Word>
bool sort_bare_keys(SortWorker& worker, const Bucket& bucket) {
  const std::span<Word> words = worker.words<Word>(bucket.range.count);
  if (!encode_field(worker, bucket, 0, words)) return false;
  worker.sort_words(words);

  Writer& out = worker.writer(Side::kOutput);
  for_each_block(bucket.range, [&](Range block) {
    const Block keys = out.place(block.first, worker.staging());
    worker.plan().key[0].decode(&words[block.first - bucket.range.first], block.count, keys[0].data);
    out.store(block, keys);
  });
  return true;
}

// Calls `body` for each run of entries with the same bits of the key. It may change those of its run.
template <class Body>
void for_each_run(Entries entries, const Body& body) {
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    const uint64_t key = entries[first] >> kLeafBits;
    while (end < entries.size() && entries[end] >> kLeafBits == key) ++end;
    body(entries.subspan(first, end - first));
  }
}

// Makes the entries one run among their neighbours, by giving them bits that no other entries get.
void mark_run(Entries run) {
  const uint64_t mark = reinterpret_cast<uintptr_t>(run.data()) / sizeof(uint64_t) << kLeafBits;
  for (uint64_t& entry : run) entry = mark | (entry & kPlaceMask);
}

// Orders entries by the words of their items. With `marks` it leaves a run for each word, and tells if any is a tie.
bool order_entries(SortWorker& worker, Entries entries, std::span<const uint64_t> words, bool marks) {
  if (entries.size() < 2) {
    mark_run(entries);
    return false;
  }
  uint64_t least = ~uint64_t{0};
  uint64_t greatest = 0;
  for (const uint64_t entry : entries) {
    least = std::min(least, words[entry & kPlaceMask]);
    greatest = std::max(greatest, words[entry & kPlaceMask]);
  }
  const int lost_bits = std::max(64 - std::countl_zero(greatest - least) - kEntryKeyBits, 0);
  for (uint64_t& entry : entries) {
    const uint64_t place = entry & kPlaceMask;
    entry = (words[place] - least) >> lost_bits << kLeafBits | place;
  }
  if (least != greatest) worker.sort_words(entries);
  if (lost_bits == 0 && !marks) return false;

  bool tied = false;
  for_each_run(entries, [&](Entries run) {
    if (lost_bits > 0 && run.size() > 1) {
      tied |= order_entries(worker, run, words, marks);
    } else if (marks) {
      tied |= run.size() > 1;
      mark_run(run);
    }
  });
  return tied;
}

// Orders each group of the entries by the key, from `field` on. Each field decides only what the earlier ones left
// tied. for_each_group(body) gives the groups, and encode(field) the field's words for all the items.
template <class Groups, class Encode>
void order_groups(SortWorker& worker, Entries entries, uint32_t field, const Groups& for_each_group,
                  const Encode& encode) {
  const size_t fields = worker.plan().key.size();
  std::span<const uint64_t> words = encode(field);
  bool tied = false;
  const auto order = [&](Entries group) { tied |= order_entries(worker, group, words, field + 1 < fields); };
  for_each_group(order);
  while (std::exchange(tied, false)) {
    words = encode(++field);
    for_each_run(entries, order);
  }
}

Entries unsorted_entries(const SortWorker& worker, size_t count) {
  const Entries entries = worker.entries(count);
  std::iota(entries.begin(), entries.end(), uint64_t{0});
  return entries;
}

Entries sorted_entries(SortWorker& worker, const Bucket& bucket) {
  const Entries entries = unsorted_entries(worker, bucket.range.count);
  const auto as_one_group = [&](const auto& body) { body(entries); };
  order_groups(worker, entries, bucket.field, as_one_group, [&](uint32_t field) {
    const std::span<uint64_t> words = worker.words<uint64_t>(entries.size());
    encode_field(worker, bucket, field, words);
    return words;
  });
  return entries;
}

void move_to_output(SortWorker& worker, const Bucket& bucket, Entries entries) {
  const SortPlan& plan = worker.plan();
  Side side = bucket.side;
  if (side == Side::kOutput || (side == Side::kInput && plan.in_place)) {
    for_each_block(bucket.range, [&](Range block) { worker.copy(block, side, Side::kSpare); });
    side = Side::kSpare;
  }
  const uint64_t first = bucket.range.first;
  for (uint64_t& entry : entries) entry = first + (entry & kPlaceMask);
  for_each_block(bucket.range, [&](Range block) {
    const Indices sources(reinterpret_cast<const int64_t*>(&entries[block.first - first]), block.count);
    worker.writer(Side::kOutput).store(block, worker.reader(side).at(sources, plan.wanted), plan.wanted);
  });
}

// As sort_bare_keys, but into the worker's staging.
template <class Word>
bool stage_bare_keys(SortWorker& worker, const Batch& batch, const Block& items) {
  const KeyField& key = worker.plan().key[0];
  const std::span<Word> words = worker.words<Word>(batch.item_count());
  if (!key.encode(items[0].data, words.size(), words.data())) return false;
  for (size_t k = 0; k < batch.segments.count; ++k) {
    worker.sort_words(words.subspan(batch.bounds[k], batch.places(k).count));
  }
  key.decode(words.data(), words.size(), worker.staging()[0].data);
  return true;
}

void stage_items(SortWorker& worker, const Batch& batch, const Block& items) {
  const Entries entries = unsorted_entries(worker, batch.item_count());
  const auto for_each_segment = [&](const auto& body) {
    for (size_t k = 0; k < batch.segments.count; ++k) body(entries.subspan(batch.bounds[k], batch.places(k).count));
  };
  order_groups(worker, entries, 0, for_each_segment, [&](uint32_t field) {
    const std::span<uint64_t> words = worker.words<uint64_t>(entries.size());
    worker.plan().key[field].encode(items[field].data, words.size(), words.data());
    return words;
  });
  std::array<Place, kBlockItems> places;
  for (size_t i = 0; i < entries.size(); ++i) places[i] = static_cast<Place>(entries[i] & kPlaceMask);
  pick(items, {places.data(), entries.size()}, worker.staging());
}

}  // namespace

void sort_leaf(SortWorker& worker, const Bucket& bucket) {
  if (worker.plan().in.type().field_count() == 1) {
    const bool done = worker.plan().key[0].is_wide() ? sort_bare_keys<uint64_t>(worker, bucket)
                                                     : sort_bare_keys<uint32_t>(worker, bucket);
    if (done) return;
  }
  move_to_output(worker, bucket, sorted_entries(worker, bucket));
}

void sort_batch(SortWorker& worker, const Batch& batch) {
  if (batch.item_count() == 0) return;
  const SortPlan& plan = worker.plan();
  const Block& items = batch.read(worker.reader(Side::kInput));
  const auto stage_keys = plan.key[0].is_wide() ? stage_bare_keys<uint64_t> : stage_bare_keys<uint32_t>;
  if (items.field_count() > 1 || !stage_keys(worker, batch, items)) stage_items(worker, batch, items);
  batch.store(worker.writer(Side::kOutput), worker.staging(), plan.wanted);
}

}  // namespace gpuprim::cpu
