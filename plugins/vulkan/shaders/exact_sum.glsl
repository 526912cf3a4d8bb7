// Out[0] = the exact sum of Init and In, rounded once. A block adds the pieces of each significand to limbs in shared
// memory. Every lane has its own column of them, so that no data makes the atomics of a warp meet in a bank.
#include "plugins/vulkan/shaders/limbs.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

#if In_BYTES == 4
#define Word u32
#define SignedWord i32
Word word_of(In_Item item) { return item.words[0]; }
#else
#define Word u64
#define SignedWord i64
Word word_of(In_Item item) { return value_of(item); }
#endif

const FloatFormat in_format = FloatFormat(8u * In_BYTES, in_fraction_bits);
const FloatFormat out_format = FloatFormat(8u * Out_BYTES, out_fraction_bits);
const u32 piece_bits = 16u;
const u32 pieces = in_format.bits / piece_bits;
const u32 limb_words = limbs * columns;

shared u32 limb_columns[limb_words];  // signed; those of one limb lie side by side
shared u32 block_specials;
shared u32 first_used;
shared u32 end_used;

#define FOR_EACH_WORD(word, end) for (u32 word = thread_index(); word < end; word += threads)

// An infinity or a NaN adds a number of no meaning.
void add_item(Word item) {
  const Word magnitude = item << 1 >> 1;
  const u32 position = max(u32(magnitude >> in_fraction_bits), 1u) - 1u;
  const SignedWord significand = SignedWord(magnitude - (Word(position) << in_fraction_bits));
  const SignedWord term = SignedWord(item) < 0 ? -significand : significand;
  const u32 shift = position % digit_bits;
  const u32 word = position / digit_bits * columns + lane_index() % columns;
  [[unroll]] for (u32 piece = 0u; piece < pieces; ++piece) {
    const u32 value = piece + 1u < pieces ? u32(Word(term) << shift >> piece * piece_bits) & 0xFFFFu
                                          : u32(term >> (piece * piece_bits - shift));
    atomicAdd(limb_columns[word + piece * piece_bits / digit_bits * columns], value);
  }
}

void note_specials(Word item) {
  const u32 specials = specials_of(u64(item), in_format);
  if (specials != 0u) atomicOr(block_specials, specials);
}

// Makes room in every word, by moving all but a digit to the next limb.
void carry() {
  barrier();
  FOR_EACH_WORD(word, limb_words - columns) {
    const i32 excess = i32(atomicAnd(limb_columns[word], (1u << digit_bits) - 1u)) >> digit_bits;
    if (excess != 0) atomicAdd(limb_columns[word + columns], u32(excess));
  }
  barrier();
}

// Adds up the columns, and finds the limbs that are not zero.
void total_limbs() {
  FOR_EACH_WORD(limb, limbs) {
    i64 total = 0l;
    for (u32 k = 0u; k < columns; ++k) total += i64(i32(limb_columns[limb * columns + (limb + k) % columns]));
    totals[limb] = total;
    if (total != 0l) {
      atomicMin(first_used, limb);
      atomicMax(end_used, limb + 1u);
    }
  }
}

void store_sum() {
  barrier();
  if (thread_index() == 0u) {
    const Word init = word_of(Init_at(0ul, 0u));
    add_item(init);
    note_specials(init);
    first_used = limbs;
    end_used = 0u;
  }
  barrier();
  total_limbs();
  barrier();
  if (thread_index() != 0u) return;

  const i32 exponent = least_exponent(in_format) + i32(first_used * digit_bits);
  const u64 sum = block_specials != 0u ? sum_of_specials(block_specials, out_format)
                                       : round_limbs(first_used, end_used, exponent, out_format);
  Out_Item result;
  [[unroll]] for (u32 w = 0u; w < result.words.length(); ++w)
    result.words[w] = u32(sum >> 32u * w);
  Out_store(0ul, 0u, result);
}

// After two carries, words are small enough for those of all blocks to be added.
void add_to_total() {
  carry();
  carry();
  FOR_EACH_WORD(word, limb_words) {
    if (limb_columns[word] != 0u) atomicAdd(U32s(arguments.total).at[word], limb_columns[word]);
  }
  if (thread_index() == 0u && block_specials != 0u) atomicOr(U32s(arguments.total).at[limb_words], block_specials);
}

// A launch of one block gives the result itself.
void exact_sum() {
  const u64 count = item_count();
  if (block_index() > 0u && u64(block_index()) * tile_items >= count) return;
  FOR_EACH_WORD(word, limb_words) limb_columns[word] = 0u;
  if (thread_index() == 0u) block_specials = 0u;
  barrier();

  // If any items are infinite or NaN, so are the greatest as signed or as unsigned integers, to the same effect.
  SignedWord positive = SignedWord(0);
  Word negative = Word(0);
  u32 tiles_done = 0u;
  FOR_EACH_TILE(tile, count) {
    const Share share = share_of_tile(tile, count);
    In_Item items[rows][run];
    LOAD_SHARE(In, share, items)
    FOR_EACH_ITEM(row, k) {
      const Word item = word_of(items[row][k]);
      add_item(item);
      positive = max(positive, SignedWord(item));
      negative = max(negative, item);
    }
    if (++tiles_done % carry_tiles == 0u) carry();
  }
  note_specials(Word(positive));
  note_specials(negative);

  if (arguments.total == 0ul) {
    store_sum();
  } else {
    add_to_total();
  }
}

void round_total() {
  FOR_EACH_WORD(word, limb_words) limb_columns[word] = U32s(arguments.total).at[word];
  if (thread_index() == 0u) block_specials = U32s(arguments.total).at[limb_words];
  store_sum();
}
