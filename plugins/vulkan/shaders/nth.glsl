// The item of a given rank, by the radix selection that plugins/simt/nth.cuh describes.
#include "plugins/vulkan/shaders/top_k_items.glsl"

// As in plugins/simt/top_k_arguments.h.
const u32 nth_digit_bits = 11u;
const u32 nth_digits = 1u << nth_digit_bits;

layout(buffer_reference, scalar, buffer_reference_align = 8) buffer NthState {
  u64 rank;
  u64 prefix[9];
  u32 word;
  u32 bits;
  u32 reads_list;
  u32 writes_list;
  u32 listed;
  u32 unused;
  u32 ones[2];
  u32 zeros[2];
  u32 counts[nth_digits][2];
};
#define STATE NthState(arguments.state)
#define JOINED(halves) join_words(halves[0], halves[1])

// The index is the word after the key's last.
const u32 index_word = key_words;
const u32 found_word = index_word + 1u;

u64 low_bits(u32 count) { return count >= 64u ? ~0ul : (1ul << count) - 1ul; }

// An index's short digit comes first, so that the later ones start at a multiple of a run.
u32 digit_shift() {
  if (STATE.word == index_word) return (STATE.bits - 1u) / nth_digit_bits * nth_digit_bits;
  return max(STATE.bits, nth_digit_bits) - nth_digit_bits;
}

#ifdef KERNEL_nth_count

shared u32 counts[nth_digits];

// One thread's part in counting a digit.
struct Census {
  bool lists;
  u32 word;
  u32 shift;
  u32 digit_mask;
  Key prefix[key_words];
  Key known[key_words];
  Key ones;
  Key zeros;
};

Census new_census() {
  Census census;
  census.lists = STATE.writes_list != 0u;
  census.word = STATE.word;
  census.shift = digit_shift();
  census.digit_mask = (1u << STATE.bits - census.shift) - 1u;
  [[unroll]] for (u32 w = 0u; w < key_words; ++w) {
    census.prefix[w] = Key(STATE.prefix[w]);
    census.known[w] = w > census.word ? Key(0) : Key(~low_bits(w == census.word ? STATE.bits : 0u));
  }
  census.ones = census.zeros = Key(0);
  return census;
}

void add(inout Census census, Item item, u64 index) {
  Key current = Key(0);
  Key differences = Key(0);
  [[unroll]] for (u32 w = 0u; w < key_words; ++w) {
    const Key key = key_of(item, w);
    differences |= (key & census.known[w]) ^ census.prefix[w];
    if (w == 0u || w == census.word) current = key;
  }
  if (differences == Key(0)) {
    census.ones |= current;
    census.zeros |= ~current;
    const u32 digit = census.word == index_word ? u32(index >> census.shift) : u32(current >> census.shift);
    atomicAdd(counts[digit & census.digit_mask], 1u);
    if (census.lists) U64s(arguments.list).at[atomicAdd(STATE.listed, 1u)] = index;
  }
}

void count_tiles(inout Census census, u64 first, u64 end) {
  FOR_EACH_TILE(tile, end - first) {
    const Share share = share_from(first + tile * tile_items + warp_index() * warp_items, end);
    Item items[rows][run];
    LOAD_SHARE(In, share, items)
    FOR_EACH_ITEM(row, k) {
      if (has(share, row, k)) add(census, items[row][k], share.first + offset_of(row, k));
    }
  }
}

void count_list(inout Census census, u64 first, u64 end) {
  const u32 listed = STATE.listed;
  for (u32 place = block_index() * threads + thread_index(); place < listed; place += block_count() * threads) {
    const u64 index = U64s(arguments.list).at[place];
    if (index >= first && index < end) add(census, In_at(index, 0u), index);
  }
}

void post(Census census) {
  [[unroll]] for (u32 part = 0u; part < RadixKey_BYTES / 4; ++part) {
    const u32 ones = warp_or(u32(u64(census.ones) >> 32u * part));
    const u32 zeros = warp_or(u32(u64(census.zeros) >> 32u * part));
    if (lane_index() == 0u && ones != 0u) atomicOr(STATE.ones[part], ones);
    if (lane_index() == 0u && zeros != 0u) atomicOr(STATE.zeros[part], zeros);
  }
  for (u32 digit = thread_index(); digit < nth_digits; digit += threads) {
    const u32 count = counts[digit];
    if (count != 0u && atomicAdd(STATE.counts[digit][0], count) > ~count) atomicAdd(STATE.counts[digit][1], 1u);
  }
}

void nth_count() {
  if (STATE.word == found_word) return;
  const u64 first = STATE.prefix[index_word];
  const u64 end = min(item_count(), STATE.word == index_word ? first + (1ul << STATE.bits) : ~0ul);
  const bool reads_list = STATE.reads_list != 0u;
  if (reads_list ? block_index() * threads >= STATE.listed : first + u64(block_index()) * tile_items >= end) return;

  for (u32 digit = thread_index(); digit < nth_digits; digit += threads) counts[digit] = 0u;
  barrier();
  Census census = new_census();
  if (reads_list) {
    count_list(census, first, end);
  } else {
    count_tiles(census, first, end);
  }
  barrier();
  post(census);
}

#else

DEFINE_BLOCK_EXCLUSIVE_SUM(u64)

// One thread does these between two counts.

void finish(u64 index) {
  STATE.word = found_word;
  store_result(0ul, index < item_count(), index, 0ul);
}

void enter(u32 word) {
  STATE.word = word;
  STATE.bits = word == index_word ? bit_width(item_count() - 1ul) : u32(arguments.word_bits >> 8u * word) & 0xFFu;
}

void forget_bits() { STATE.ones[0] = STATE.ones[1] = STATE.zeros[0] = STATE.zeros[1] = 0u; }

void start() {
  STATE.rank = value_of(Rank_at(0ul, 0u));
  for (u32 word = 0u; word <= index_word; ++word) STATE.prefix[word] = 0ul;
  STATE.reads_list = STATE.writes_list = STATE.listed = 0u;
  forget_bits();
  enter(0u);
  if (STATE.rank >= item_count()) finish(~0ul);
}

// Bits that all candidates share need no count.
void skip_shared_bits() {
  const u64 ones = JOINED(STATE.ones) & low_bits(STATE.bits);
  STATE.bits = bit_width(ones & JOINED(STATE.zeros));
  STATE.prefix[STATE.word] |= ones & ~low_bits(STATE.bits);
  forget_bits();
}

void choose_digit(u32 digit, u64 rank, u64 candidates) {
  // A list repays its making only if it is far shorter than the input.
  const u64 least_gain = 64ul;
  const u64 count = item_count();
  const u32 word = STATE.word;
  STATE.rank = rank;
  STATE.bits = digit_shift();
  STATE.prefix[word] |= u64(digit) << STATE.bits;
  STATE.reads_list |= STATE.writes_list;
  STATE.writes_list = u32(STATE.reads_list == 0u && candidates <= min(arguments.list_room, count / least_gain));
  if (word != index_word) skip_shared_bits();
  if (STATE.bits != 0u) return;

  if (word == index_word || (word + 1u == index_word && candidates == count)) {
    finish(word == index_word ? STATE.prefix[index_word] : rank);
  } else {
    enter(word + 1u);
  }
}

void pick_among(u32 first, u32 each) {
  u64 own = 0ul;
  for (u32 k = 0u; k < each; ++k) own += JOINED(STATE.counts[first + k]);
  u64 rank = STATE.rank;
  memory_barrier();
  rank -= block_exclusive_sum(own);
  if (rank >= own) return;
  u32 digit = first;
  for (; rank >= JOINED(STATE.counts[digit]); ++digit) rank -= JOINED(STATE.counts[digit]);
  choose_digit(digit, rank, JOINED(STATE.counts[digit]));
}

void nth_pick() {
  const u32 each = nth_digits / threads;
  const u32 first = thread_index() * each;
  if (arguments.starts != 0ul) {
    if (thread_index() == 0u) start();
  } else if (STATE.word != found_word) {
    pick_among(first, each);
  }
  for (u32 k = 0u; k < each; ++k) STATE.counts[first + k][0] = STATE.counts[first + k][1] = 0u;
}

#endif
