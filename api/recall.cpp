#include "api/recall.hpp"

#include <atomic>
#include <cstring>

namespace gpuprim {
namespace {

constexpr uint32_t slot_bits = 9;
constexpr size_t most_kept_nodes = 512;

struct Kept {
  SmallVector<uint64_t, 16> words;
  Formula formula;
};

// A thread takes a formula out while it copies it, and so needs no lock that a fork could leave held.
std::atomic<Kept*>& slot_of(std::span<const uint64_t> words) {
  static std::array<std::atomic<Kept*>, size_t{1} << slot_bits> slots;
  uint64_t hash = 0;
  for (const uint64_t word : words) hash = (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15U;
  return slots[hash >> (64 - slot_bits)];
}

void put(std::atomic<Kept*>& slot, std::unique_ptr<Kept> kept) { delete slot.exchange(kept.release()); }

}  // namespace

void Recipe::add(std::string_view text) {
  const size_t count = text.size() / sizeof(uint64_t) + 1;
  uint64_t* words = words_.extend(1 + count);
  words[0] = text.size();
  words[count] = 0;
  std::memcpy(words + 1, text.data(), text.size());
}

Formula Recipe::find() const {
  std::atomic<Kept*>& slot = slot_of(words_);
  std::unique_ptr<Kept> kept(slot.exchange(nullptr));
  Formula formula = kept && std::equal(words_.begin(), words_.end(), kept->words.begin(), kept->words.end())
                        ? kept->formula
                        : Formula();
  if (kept) put(slot, std::move(kept));
  return formula;
}

void Recipe::keep(const Formula& formula) const {
  if (formula.nodes.size() > most_kept_nodes) return;
  auto kept = std::make_unique<Kept>(Kept{words_, formula});
  for (Column& column : kept->formula.columns) column.storage = nullptr;
  put(slot_of(words_), std::move(kept));
}

}  // namespace gpuprim
