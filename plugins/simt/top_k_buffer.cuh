// A block's buffer of entries in shared memory: how it is cut back to its best, and sorted.
#pragma once

#include "plugins/simt/top_k_entries.cuh"

namespace gpuprim::simt {

// The key or the index of an entry.
using Word = Choose<sizeof(Entry) == sizeof(u64), u32, u64>;

struct WordRange {
  Word low;
  Word high;
};

// One bin of a histogram.
struct Bin {
  u32 number;
  u32 before;  // entries that are better than all of its own
  u32 count;
};

struct Buffer {
  alignas(sizeof(Entry)) Entry entries[capacity];
  u32 count;          // above the capacity once an entry has found no room
  u32 bins[threads];  // zero between histograms
  u32 warp_totals[warps];
  WordRange warp_ranges[2][warps];
  alignas(16) Bin found;  // or its wide read takes in a word that is being written
};

// A radix selection among the buffer's entries: by their keys, and then among equal keys by their indices.
struct Selection {
  Buffer& buffer;
  u32 count;
  u32 wanted;
  bool by_index = false;
  Key key = 0;  // of the entries that are told apart by index
  u32 before = 0;

  template <class Visit>
  GPUPRIM_DEVICE void for_each_word(Visit visit) const {
    for (u32 slot = thread_index(); slot < count; slot += threads) {
      const Entry entry = buffer.entries[slot];
      if (!by_index || entry.key == key) visit(by_index ? Word{entry.value} : Word{entry.key});
    }
  }

  GPUPRIM_DEVICE WordRange whole_range() const {
    WordRange own{~Word{0}, 0};
    for_each_word([&](Word word) { own = {lesser(own.low, word), greater(own.high, word)}; });
    own = {warp_min(own.low), warp_max(own.high)};
    if (lane_index() == 0) buffer.warp_ranges[by_index][warp_index()] = own;
    __syncthreads();
    own = buffer.warp_ranges[by_index][lane_index() % warps];
    return {warp_min(own.low), warp_max(own.high)};
  }

  // Narrows the range to the bin of the last wanted entry, and gives how many entries there are up to its end.
  GPUPRIM_DEVICE u32 narrow(WordRange& range) {
    const Word span = range.high - range.low;
    const u32 shift = greater(bit_width(span), bin_bits) - bin_bits;
    for_each_word([&](Word word) {
      if (word - range.low <= span) atomicAdd(&buffer.bins[(word - range.low) >> shift], 1U);
    });
    __syncthreads();
    const u32 own = buffer.bins[thread_index()];
    buffer.bins[thread_index()] = 0;
    const u32 earlier = before + block_exclusive_sum(own, buffer.warp_totals);
    if (earlier < wanted && earlier + own >= wanted) buffer.found = {thread_index(), earlier, own};
    __syncthreads();

    const Bin bin = buffer.found;
    range.low += Word{bin.number} << shift;
    range.high = range.low + lesser<Word>(range.high - range.low, (Word{1} << shift) - 1);
    before = bin.before;
    return before + bin.count;
  }

  // An entry that from `wanted` to `most` entries are no worse than.
  GPUPRIM_DEVICE Entry limit(u32 most) {
    for (;; by_index = true) {
      WordRange range = whole_range();
      bool enough = false;
      while (!enough && range.low != range.high) enough = narrow(range) <= most;
      if (by_index) return {key, static_cast<Index>(range.high)};
      key = static_cast<Key>(range.high);
      if (enough) return {key, ~Index{0}};
    }
  }
};

// Entries only move into slots that have been read.
GPUPRIM_DEVICE void drop_worse(Buffer& buffer, u32 count, Entry limit) {
  constexpr u32 batch = 4;
  if (thread_index() == 0) buffer.count = 0;
  for (u32 first = 0; first < count; first += batch * threads) {
    Entry entries[batch];
#pragma unroll
    for (u32 k = 0; k < batch; ++k)
      entries[k] = buffer.entries[lesser(first + k * threads + thread_index(), count - 1)];
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < batch; ++k) {
      if (first + k * threads + thread_index() >= count || beats(limit, entries[k])) continue;
      buffer.entries[atomicAdd(&buffer.count, 1U)] = entries[k];
    }
  }
  __syncthreads();
}

// Cuts the first `count` entries back to the best, from `wanted` to `most` of them, and gives a limit for later ones.
GPUPRIM_DEVICE Entry cut_back(Buffer& buffer, u32 count, u32 wanted, u32 most) {
  const Entry limit = Selection{buffer, count, wanted}.limit(most);
  drop_worse(buffer, count, limit);
  return limit;
}

// A bitonic sort in which every exchange puts the better entry first, so that entries beyond the count need not exist.
GPUPRIM_DEVICE void sort_entries(Buffer& buffer, u32 count) {
  for (u32 size = 2; size / 2 < count; size *= 2) {
    for (u32 bit = size / 2; bit > 0; bit /= 2) {
      const u32 mask = 2 * bit == size ? size - 1 : bit;
      for (u32 pair = thread_index(); 2 * (pair & -bit) < count; pair += threads) {
        const u32 low = pair + (pair & -bit);
        if ((low ^ mask) >= count) continue;
        const Entry a = buffer.entries[low];
        const Entry b = buffer.entries[low ^ mask];
        if (!beats(b, a)) continue;
        buffer.entries[low] = b;
        buffer.entries[low ^ mask] = a;
      }
      // While exchanges are short, each warp keeps to its own entries.
      if (bit > lanes || (bit == 1 && size > lanes)) {
        __syncthreads();
      } else {
        warp_sync();
      }
    }
  }
  __syncthreads();
}

}  // namespace gpuprim::simt
