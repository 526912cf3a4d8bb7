// A block's buffer of entries in shared memory: how it is cut back to its best, and sorted.

// The key or the index of an entry.
#if RadixKey_BYTES == 8 || LONG_INDICES
#define Word u64
#else
#define Word u32
#endif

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

shared Entry entries[capacity];
shared u32 entry_count;    // above the capacity once an entry has found no room
shared u32 bins[threads];  // zero between histograms
shared WordRange warp_ranges[2][warps];
shared Bin found;
DEFINE_BLOCK_EXCLUSIVE_SUM(u32)

// A radix selection among the buffer's entries: by their keys, and then among equal keys by their indices.
struct Selection {
  u32 count;
  bool by_index;
  Key key;  // of the entries that are told apart by index
  u32 before;
};

// False if the entry takes no part.
bool word_at(Selection selection, u32 slot, out Word word) {
  const Entry entry = entries[slot];
  word = selection.by_index ? Word(entry.value) : Word(entry.key);
  return !selection.by_index || entry.key == selection.key;
}

void widen(inout WordRange range, WordRange other) {
  range = WordRange(min(range.low, other.low), max(range.high, other.high));
}

WordRange whole_range(Selection selection) {
  WordRange range = WordRange(~Word(0), Word(0));
  for (u32 slot = thread_index(); slot < selection.count; slot += threads) {
    Word word;
    if (word_at(selection, slot, word)) widen(range, WordRange(word, word));
  }
  range = WordRange(warp_min(range.low, lanes), warp_max(range.high, lanes));
  if (lane_index() == 0u) warp_ranges[u32(selection.by_index)][warp_index()] = range;
  barrier();
  FOR_WARPS_OF_LANE(warp) widen(range, warp_ranges[u32(selection.by_index)][warp]);
  return WordRange(warp_min(range.low, warps), warp_max(range.high, warps));
}

// Narrows the range to the bin of the last wanted entry, and gives how many entries there are up to its end.
u32 narrow(inout Selection selection, inout WordRange range) {
  const Word span = range.high - range.low;
  const u32 shift = max(bit_width(span), bin_bits) - bin_bits;
  for (u32 slot = thread_index(); slot < selection.count; slot += threads) {
    Word word;
    if (word_at(selection, slot, word) && word - range.low <= span) {
      atomicAdd(bins[u32((word - range.low) >> shift)], 1u);
    }
  }
  barrier();
  const u32 own = bins[thread_index()];
  bins[thread_index()] = 0u;
  const u32 earlier = selection.before + block_exclusive_sum(own);
  if (earlier < wanted() && earlier + own >= wanted()) found = Bin(thread_index(), earlier, own);
  barrier();

  const Bin bin = found;
  range.low += Word(bin.number) << shift;
  range.high = range.low + min(range.high - range.low, (Word(1) << shift) - Word(1));
  selection.before = bin.before;
  return bin.before + bin.count;
}

// An entry that from the wanted to `most` entries are no worse than.
Entry limit_for(u32 count, u32 most) {
  Selection selection = Selection(count, false, Key(0), 0u);
  Index index = ~Index(0);
  for (bool enough = false; !enough; selection.by_index = true) {
    WordRange range = whole_range(selection);
    while (!enough && range.low != range.high) enough = narrow(selection, range) <= most;
    if (selection.by_index) {
      index = Index(range.high);
      enough = true;
    } else {
      selection.key = Key(range.high);
    }
  }
  return Entry(selection.key, index);
}

// Entries only move into slots that have been read.
void drop_worse(u32 count, Entry limit) {
  if (thread_index() == 0u) entry_count = 0u;
  const u32 batch = 4u;
  for (u32 first = 0u; first < count; first += batch * threads) {
    const u32 slot = first + thread_index();
    Entry held[batch];
    [[unroll]] for (u32 k = 0u; k < batch; ++k)
      held[k] = entries[min(slot + k * threads, count - 1u)];
    barrier();
    [[unroll]] for (u32 k = 0u; k < batch; ++k) {
      if (slot + k * threads < count && !beats(limit, held[k])) entries[atomicAdd(entry_count, 1u)] = held[k];
    }
  }
  barrier();
}

// Cuts the first `count` entries back to the best, from the wanted to `most` of them, and gives a limit for later ones.
Entry cut_back(u32 count, u32 most) {
  const Entry limit = limit_for(count, most);
  drop_worse(count, limit);
  return limit;
}

// A bitonic sort in which every exchange puts the better entry first, so that entries beyond the count need not exist.
void sort_entries(u32 count) {
  for (u32 size = 2u; size / 2u < count; size *= 2u) {
    for (u32 bit = size / 2u; bit > 0u; bit /= 2u) {
      const u32 mask = 2u * bit == size ? size - 1u : bit;
      for (u32 pair = thread_index(); 2u * (pair & -bit) < count; pair += threads) {
        const u32 low = pair + (pair & -bit);
        if ((low ^ mask) < count) {
          const Entry a = entries[low];
          const Entry b = entries[low ^ mask];
          if (beats(b, a)) {
            entries[low] = b;
            entries[low ^ mask] = a;
          }
        }
      }
      barrier();
    }
  }
}
