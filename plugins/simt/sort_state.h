// What the sort's kernels hand each other in scratch, which the plan lays out.
#pragma once

#include "plugins/simt/words.h"

namespace gpuprim::simt {

constexpr u32 digit_bits = 8;
constexpr u32 digits = 1U << digit_bits;

// One level for each digit of a 64-bit key, and one for a guess of the keys' range that proves wrong.
constexpr u32 max_sort_levels = 9;

// Where a range of items is. It has the same indices in all three.
enum class Place : u32 { input, output, spare, nowhere };

// A range that is too long to sort on chip. The digit of a key in it is (key - low) >> shift. If the segment `spreads`,
// the key's quantile takes its place there.
struct SortSegment {
  u64 first;
  u64 count;
  u64 low;
  u32 first_chunk;
  u32 first_row;  // in row units
  u8 shift;
  u8 spreads;
  u8 from;  // a Place
  u8 to;    // a Place; nowhere if partitioning it would separate nothing
  u32 chunk_count;
  u32 counted_chunks;
};

// The part of a segment that one block counts, and later moves.
struct SortChunk {
  u64 lowest;
  u64 highest;
  u32 segment;
};

// A range that one block sorts on chip and writes to the output.
struct SortJob {
  u64 first;
  u32 count;
  Place from;
};

// Each chunk has a row with a counter for each digit: u16 in a segment below `narrow_segment` items, else an offset.
constexpr u32 narrow_segment = 1U << 16U;
constexpr u32 row_unit_bytes = digits * sizeof(u16);

struct SortLevel {
  u32 segments;
  u32 chunks;
  u32 row_units;
};

// The state of radix_count_ahead.cuh.
struct CountAhead {
  u32 is_wanted;
  u32 blocks;
  u32 overflowed;
  u32 cuts_second_level;  // into the chunks that are listed after the tables
};

constexpr u32 ahead_threads = 1024;
constexpr u32 ahead_table_bytes = digits * digits * sizeof(u16);

// A chunk of the second level, within the bucket of a first `digit`.
struct ChunkAhead {
  u64 first;
  u32 count;
  u32 digit;
};

struct SortTotals {
  SortLevel levels[max_sort_levels + 1];
  u32 jobs;
  u32 starts_low;  // as sort_skew.cuh has found
  // For each level, the chunks that blocks have taken after their first.
  u32 counted[max_sort_levels];
  u32 moved[max_sort_levels];
  CountAhead ahead;
};

struct SortArguments {
  u64 totals;
  u64 jobs;
  u64 rows;
  u64 segments;
  u64 chunks;
  u64 next_segments;
  u64 next_chunks;
  u64 level;
  u64 next_chunk_target;  // about how many chunks the next level is cut into
  u64 word;               // which 64 bits of the key this round sorts by
  u64 key_bits;           // of that word
  u64 from;               // the Place of the items when the round starts
  u64 in_place;
  u64 guesses_range;
  u64 quantiles;    // the table of sort_quantiles.cuh; 0 if there is none
  u64 ahead;        // the tables of radix_count_ahead.cuh; 0 if it is not launched
  u64 starts;       // nothing came before this count, which has a block for each chunk
  u64 only_splits;  // such a count has come before this launch
  u64 output_lag;   // how many items the output starts after the start of a sector, give or take whole sectors
  u64 spare_lag;
  u64 head_length;  // if not 0, so many sorted items go to Head, and the others nowhere
};

struct ListFewArguments {
  SortArguments sort;
  u64 status;
};

}  // namespace gpuprim::simt
