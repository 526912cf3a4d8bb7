// Out[0] = the exact sum of Init and In, rounded once. A block adds the pieces of each significand to limbs in shared
// memory. Every lane has its own column of them, so that no data makes the atomics of a warp meet in a bank.
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/exact_sum_arguments.h"
#include "plugins/simt/tile.cuh"

// After the kernels' own headers, which tell it that it is on a GPU.
#include "plugins/simt/limbs.h"

namespace gpuprim::simt {

using Float = decltype(In::Item::f0);
using Word = Bits<Float>;
using SignedWord = Choose<sizeof(Word) == 4, i32, i64>;

constexpr u32 piece_bits = 16;
constexpr u32 pieces = bits_of<Word> / piece_bits;
constexpr u32 limb_words = limbs * columns;

struct ExactSumShared {
  u32 words[limb_words];  // signed; those of one limb lie side by side
  i64 totals[limbs];
  u32 specials;
  u32 first_used;
  u32 end_used;
};

// An infinity or a NaN adds a number of no meaning.
GPUPRIM_DEVICE void add_item(Word item, ExactSumShared& shared) {
  const Word magnitude = item << 1 >> 1;
  const u32 position = greater(static_cast<u32>(magnitude >> in_fraction_bits), 1U) - 1;
  const auto significand = static_cast<SignedWord>(magnitude - (Word{position} << in_fraction_bits));
  const SignedWord term = static_cast<SignedWord>(item) < 0 ? -significand : significand;
  const u32 shift = position % digit_bits;
  u32* word = &shared.words[position / digit_bits * columns + lane_index() % columns];
#pragma unroll
  for (u32 piece = 0; piece < pieces; ++piece) {
    const u32 value = piece + 1 < pieces ? static_cast<u16>(static_cast<Word>(term) << shift >> piece * piece_bits)
                                         : static_cast<u32>(term >> (piece * piece_bits - shift));
    atomicAdd(word + piece * piece_bits / digit_bits * columns, value);
  }
}

GPUPRIM_DEVICE void note_specials(Word item, ExactSumShared& shared) {
  const u32 specials = specials_of(item, {bits_of<Word>, in_fraction_bits});
  if (specials != 0) atomicOr(&shared.specials, specials);
}

// If any items are infinite or NaN, so are the greatest as signed or as unsigned integers, to the same effect.
struct Extremes {
  SignedWord positive = 0;
  Word negative = 0;

  GPUPRIM_DEVICE void add(Word item) {
    positive = greater(positive, static_cast<SignedWord>(item));
    negative = greater(negative, item);
  }
};

// Makes room in every word, by moving all but a digit to the next limb.
GPUPRIM_DEVICE void carry(ExactSumShared& shared) {
  __syncthreads();
  for (u32 word = thread_index(); word < limb_words - columns; word += threads) {
    const i32 excess = static_cast<i32>(atomicAnd(&shared.words[word], (1U << digit_bits) - 1)) >> digit_bits;
    if (excess != 0) atomicAdd(&shared.words[word + columns], static_cast<u32>(excess));
  }
  __syncthreads();
}

// Adds up the columns, and finds the limbs that are not zero.
GPUPRIM_DEVICE void total_limbs(ExactSumShared& shared) {
  for (u32 limb = thread_index(); limb < limbs; limb += threads) {
    i64 total = 0;
    for (u32 k = 0; k < columns; ++k) total += static_cast<i32>(shared.words[limb * columns + (limb + k) % columns]);
    shared.totals[limb] = total;
    if (total == 0) continue;
    atomicMin(&shared.first_used, limb);
    atomicMax(&shared.end_used, limb + 1);
  }
}

GPUPRIM_DEVICE void store_sum(const Bindings& bound, ExactSumShared& shared) {
  using Result = decltype(Out::Item::f0);
  __syncthreads();
  if (thread_index() == 0) {
    const auto init = bit_cast<Word>(Init::at(bound, 0).f0);
    add_item(init, shared);
    note_specials(init, shared);
    shared.first_used = limbs;
    shared.end_used = 0;
  }
  __syncthreads();
  total_limbs(shared);
  __syncthreads();
  if (thread_index() != 0) return;

  const FloatFormat format{bits_of<Result>, out_fraction_bits};
  const u32 first = lesser(shared.first_used, shared.end_used);
  const i32 exponent = FloatFormat{bits_of<Word>, in_fraction_bits}.least_exponent() + first * digit_bits;
  const u64 sum = shared.specials != 0
                      ? sum_of_specials(shared.specials, format)
                      : round_limbs(shared.totals + first, shared.end_used - first, digit_bits, exponent, format);
  Out::store(bound, 0, {node::from_bits<Result>(sum)});
}

// After two carries, words are small enough for those of all blocks to be added.
GPUPRIM_DEVICE void add_to_total(u32* total, ExactSumShared& shared) {
  carry(shared);
  carry(shared);
  for (u32 word = thread_index(); word < limb_words; word += threads) {
    if (shared.words[word] != 0) atomicAdd(&total[word], shared.words[word]);
  }
  if (thread_index() == 0 && shared.specials != 0) atomic_or(&total[limb_words], shared.specials);
}

// A launch of one block gives the result itself.
GPUPRIM_DEVICE void exact_sum(const ExactSumArguments& arguments, const Bindings& bound, ExactSumShared& shared) {
  const u64 count = item_count(bound);
  if (blockIdx.x > 0 && u64{blockIdx.x} * tile_items >= count) return;
  for (u32 word = thread_index(); word < limb_words; word += threads) shared.words[word] = 0;
  if (thread_index() == 0) shared.specials = 0;
  __syncthreads();

  Extremes extremes;
  u32 tiles_done = 0;
  for_each_tile(count, [&](u64, const Share& share) {
    In::Item items[rows][run];
    load_share<In>(bound, share, items);
#pragma unroll
    for (u32 k = 0; k < rows * run; ++k) {
      const auto item = bit_cast<Word>(items[k / run][k % run].f0);
      add_item(item, shared);
      extremes.add(item);
    }
    if (++tiles_done % carry_tiles == 0) carry(shared);
  });
  note_specials(extremes.positive, shared);
  note_specials(extremes.negative, shared);

  if (arguments.total == 0) {
    store_sum(bound, shared);
  } else {
    add_to_total(global<u32>(arguments.total), shared);
  }
}

GPUPRIM_DEVICE void round_total(const ExactSumArguments& arguments, const Bindings& bound, ExactSumShared& shared) {
  const u32* total = global<u32>(arguments.total);
#pragma unroll
  for (u32 first = 0; first < limb_words; first += threads) {
    const u32 word = first + thread_index();
    if (word < limb_words) shared.words[word] = total[word];
  }
  if (thread_index() == 0) shared.specials = total[limb_words];
  store_sum(bound, shared);
}

GPUPRIM_KERNEL(exact_sum, ExactSumArguments, ExactSumShared, threads, blocks)
GPUPRIM_KERNEL(round_total, ExactSumArguments, ExactSumShared, threads, 1)

}  // namespace gpuprim::simt
