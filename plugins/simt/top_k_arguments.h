// The arguments of the kernels of top-k and nth, and what those hand each other in scratch.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

// A large k takes several rounds, each of which finds the next ranks of every segment.
struct TopKArguments {
  u64 k;
  u64 done;     // ranks that earlier rounds found
  u64 wanted;   // ranks that this round finds
  u64 written;  // those, and in the last round the ranks that no segment can have
  u64 floors;   // for each segment, the last entry of the round before; 0 if there is one round
  u64 array_indices;
  u64 status;

  u64 width;        // lanes in a group
  u64 short_bound;  // a group takes segments of fewer items than this

  // With 0 for `totals` there are no lists: the segments are rows, and each has `most_pieces` slots.
  u64 totals;  // the lengths of the two lists, a u32 each
  u64 pieces;  // for each slot, a ListedPiece
  u64 wholes;  // segments that one block takes whole
  u64 slots;
  u64 most_pieces;  // of a segment

  u64 winners;       // for each slot, the `wanted` best entries of a piece
  u64 next_winners;  // where a launch puts them
  u64 fan_in;        // pieces whose winners one block merges
  u64 merged;        // pieces that each slot of `winners` stands for by now
};

struct ListedPiece {
  u64 segment;
  u64 number;  // all ones in a slot that is not used
};

// A piece has this many tiles at least.
constexpr u32 shortest_piece_tiles = 4;

struct NthArguments {
  u64 state;
  u64 list;  // indices of candidates
  u64 list_room;
  u64 word_bits;  // a byte for each word of the key
  u64 starts;     // nothing has been counted yet
};

constexpr u32 nth_digit_bits = 11;
constexpr u32 nth_digits = 1U << nth_digit_bits;

// The item is sought a digit at a time, through the words of its key and then through its index. Candidates are the
// items that agree with the digits so far.
struct NthState {
  u64 rank;       // among the candidates
  u64 prefix[9];  // for each word, the digits so far
  u32 word;       // beyond the index once the item is found
  u32 bits;       // of that word, still to be found
  u32 reads_list;
  u32 writes_list;
  u32 listed;
  u32 unused;
  // These are two halves each, since 64-bit atomics are optional.
  u32 ones[2];   // bits of the word that some candidate has set
  u32 zeros[2];  // and clear
  u32 counts[nth_digits][2];
};

}  // namespace gpuprim::simt
