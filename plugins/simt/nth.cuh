// The item of a given rank, by radix selection. `nth_count` counts the next digit of the candidates, and `nth_pick`
// chooses the digit that holds the rank. The host launches as many as the worst keys need; spare ones return at once.
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/top_k_items.cuh"

namespace gpuprim::simt {

// The index is the word after the key's last.
constexpr u32 index_word = key_words;
constexpr u32 found_word = index_word + 1;

GPUPRIM_DEVICE u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
GPUPRIM_DEVICE u64 joined(const u32 (&halves)[2]) { return u64{halves[1]} << 32 | halves[0]; }

// An index's short digit comes first, so that the later ones start at a multiple of a run.
GPUPRIM_DEVICE u32 digit_shift(const NthState& state) {
  if (state.word == index_word) return (state.bits - 1) / nth_digit_bits * nth_digit_bits;
  return greater(state.bits, nth_digit_bits) - nth_digit_bits;
}

struct CountShared {
  u32 counts[nth_digits];
};

// One thread's part in counting a digit.
struct Census {
  const Bindings& bound;
  NthState& state;
  u64* list;  // null unless candidates are to be listed
  u32 word = state.word;
  u32 shift = digit_shift(state);
  u32 digit_mask = (1U << (state.bits - shift)) - 1;
  Key prefix[key_words] = {};
  Key known[key_words] = {};
  Key ones = 0;
  Key zeros = 0;

  GPUPRIM_DEVICE void read_prefix() {
#pragma unroll
    for (u32 w = 0; w < key_words; ++w) {
      prefix[w] = static_cast<Key>(state.prefix[w]);
      known[w] = w > word ? 0 : static_cast<Key>(~low_bits(w == word ? state.bits : 0));
    }
  }

  GPUPRIM_DEVICE void add(const Item& item, u64 index, CountShared& shared) {
    Key current = 0;
    bool agrees = true;
#pragma unroll
    for (u32 w = 0; w < key_words; ++w) {
      const Key key = key_of(bound, item, w);
      agrees &= (key & known[w]) == prefix[w];
      if (w == 0 || w == word) current = key;
    }
    if (!agrees) return;
    ones |= current;
    zeros |= ~current;
    const u32 digit = word == index_word ? static_cast<u32>(index >> shift) : static_cast<u32>(current >> shift);
    atomicAdd(&shared.counts[digit & digit_mask], 1U);
    if (list != nullptr) list[atomicAdd(&state.listed, 1U)] = index;
  }
};

GPUPRIM_DEVICE void post_bits(u32 (&halves)[2], Key bits) {
#pragma unroll
  for (u32 half = 0; half < sizeof(Key) / 4; ++half) {
    const u32 of_warp =
        device::warp_reduce(static_cast<u32>(u64{bits} >> 32 * half), [](u32 a, u32 b) { return a | b; });
    if (lane_index() == 0 && of_warp != 0) atomic_or(&halves[half], of_warp);
  }
}

GPUPRIM_DEVICE void count_tiles(Census& census, u64 first, u64 end, CountShared& shared) {
  const u64 step = u64{gridDim.x} * tile_items;
  for (u64 tile_first = first + u64{blockIdx.x} * tile_items; tile_first < end; tile_first += step) {
    const u64 next = tile_first + step;
    if (thread_index() == 0 && next + tile_items <= end) In::prefetch(census.bound, next, tile_items);
    const Share share(tile_first + warp_index() * warp_items, end);
    Item items[rows][run];
    load_share<In>(census.bound, share, items);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        if (share.has(row, k)) census.add(items[row][k], share.index(row, k), shared);
      }
    }
  }
}

GPUPRIM_DEVICE void count_list(Census& census, const u64* list, u64 first, u64 end, CountShared& shared) {
  const u32 listed = census.state.listed;
  for (u32 place = blockIdx.x * threads + thread_index(); place < listed; place += gridDim.x * threads) {
    const u64 index = list[place];
    if (index >= first && index < end) census.add(In::at(census.bound, index), index, shared);
  }
}

GPUPRIM_DEVICE void nth_count(const NthArguments& arguments, const Bindings& bound, CountShared& shared) {
  NthState& state = *global<NthState>(arguments.state);
  if (state.word == found_word) return;
  const u64 first = state.prefix[index_word];
  const u64 end = lesser(item_count(bound), state.word == index_word ? first + (u64{1} << state.bits) : ~u64{0});
  const bool reads_list = state.reads_list != 0;
  if (reads_list ? blockIdx.x * threads >= state.listed : first + u64{blockIdx.x} * tile_items >= end) return;

  for (u32 digit = thread_index(); digit < nth_digits; digit += threads) shared.counts[digit] = 0;
  __syncthreads();
  Census census{bound, state, state.writes_list != 0 ? global<u64>(arguments.list) : nullptr};
  census.read_prefix();
  if (reads_list) {
    count_list(census, global<u64>(arguments.list), first, end, shared);
  } else {
    count_tiles(census, first, end, shared);
  }
  __syncthreads();

  post_bits(state.ones, census.ones);
  post_bits(state.zeros, census.zeros);
  for (u32 digit = thread_index(); digit < nth_digits; digit += threads) {
    const u32 count = shared.counts[digit];
    if (count != 0 && atomicAdd(&state.counts[digit][0], count) > ~count) atomicAdd(&state.counts[digit][1], 1U);
  }
}

struct PickShared {
  u64 warp_totals[warps];
};

// What one thread does to the state between two counts.
struct Search {
  const NthArguments& arguments;
  const Bindings& bound;
  NthState& state;

  GPUPRIM_DEVICE void finish(u64 index) const {
    state.word = found_word;
    store_result(bound, 0, index < item_count(bound), index, 0);
  }

  GPUPRIM_DEVICE void enter(u32 word) const {
    state.word = word;
    state.bits = word == index_word ? bit_width(item_count(bound) - 1) : arguments.word_bits >> 8 * word & 0xFF;
  }

  GPUPRIM_DEVICE void forget_bits() const { state.ones[0] = state.ones[1] = state.zeros[0] = state.zeros[1] = 0; }

  GPUPRIM_DEVICE void start() const {
    state.rank = static_cast<u64>(Rank::at(bound, 0).f0);
    if (state.rank >= item_count(bound)) return finish(~u64{0});
    for (u32 word = 0; word <= index_word; ++word) state.prefix[word] = 0;
    state.reads_list = state.writes_list = state.listed = 0;
    forget_bits();
    enter(0);
  }

  // Bits that all candidates share need no count.
  GPUPRIM_DEVICE void skip_shared_bits() const {
    const u64 ones = joined(state.ones) & low_bits(state.bits);
    state.bits = bit_width(ones & joined(state.zeros));
    state.prefix[state.word] |= ones & ~low_bits(state.bits);
    forget_bits();
  }

  GPUPRIM_DEVICE void choose(u32 digit, u64 rank, u64 candidates) const {
    // A list repays its making only if it is far shorter than the input.
    constexpr u32 least_gain = 64;
    const u64 count = item_count(bound);
    state.rank = rank;
    state.bits = digit_shift(state);
    state.prefix[state.word] |= u64{digit} << state.bits;
    state.reads_list |= state.writes_list;
    state.writes_list = state.reads_list == 0 && candidates <= lesser(arguments.list_room, count / least_gain);
    if (state.word != index_word) skip_shared_bits();
    if (state.bits != 0) return;

    if (state.word == index_word) return finish(state.prefix[index_word]);
    if (state.word + 1 == index_word && candidates == count) return finish(rank);
    enter(state.word + 1);
  }
};

GPUPRIM_DEVICE void nth_pick(const NthArguments& arguments, const Bindings& bound, PickShared& shared) {
  constexpr u32 each = nth_digits / threads;
  NthState& state = *global<NthState>(arguments.state);
  const Search search{arguments, bound, state};
  const bool starts = arguments.starts != 0;
  if (!starts && state.word == found_word) return;

  const u32 first = thread_index() * each;
  if (!starts) {
    u64 own = 0;
#pragma unroll
    for (u32 k = 0; k < each; ++k) own += joined(state.counts[first + k]);
    u64 rank = state.rank;
    rank -= block_exclusive_sum(own, shared.warp_totals);
    if (rank < own) {
      u32 digit = first;
      while (rank >= joined(state.counts[digit])) rank -= joined(state.counts[digit++]);
      search.choose(digit, rank, joined(state.counts[digit]));
    }
  } else if (thread_index() == 0) {
    search.start();
  }
#pragma unroll
  for (u32 k = 0; k < each; ++k) state.counts[first + k][0] = state.counts[first + k][1] = 0;
}

GPUPRIM_KERNEL(nth_count, NthArguments, CountShared, threads, blocks)
GPUPRIM_KERNEL(nth_pick, NthArguments, PickShared, threads, 1)

}  // namespace gpuprim::simt
