// What the sort's kernels hand each other in scratch, as explained in plugins/simt/sort_state.h, which gives the sizes.

const u32 digit_bits = 8u;
const u32 digits = 1u << digit_bits;
const u32 max_sort_levels = 9u;

const u32 place_input = 0u;
const u32 place_output = 1u;
const u32 place_spare = 2u;
const u32 place_nowhere = 3u;

struct SortSegment {
  u64 first;
  u64 count;
  u64 low;
  u32 first_chunk;
  u32 first_row;
  u8 shift;
  u8 spreads;
  u8 from;
  u8 to;
  u32 chunk_count;
};

struct SortChunk {
  u64 lowest;
  u64 highest;
  u32 segment;
};

struct SortJob {
  u64 first;
  u32 count;
  u32 from;
};

const u32 narrow_segment = 1u << 16;
const u32 row_unit_bytes = digits * 2u;

struct SortLevel {
  u32 segments;
  u32 chunks;
  u32 row_units;
};

layout(buffer_reference, scalar, buffer_reference_align = 4) buffer SortTotals {
  SortLevel levels[max_sort_levels + 1u];
  u32 jobs;
  u32 starts_low;
};
const u32 sort_totals_words = 3u * (max_sort_levels + 1u) + 2u;

DEFINE_POINTER(SortSegments, SortSegment, 8)
DEFINE_POINTER(SortChunks, SortChunk, 8)
DEFINE_POINTER(SortJobs, SortJob, 16)

#define TOTALS SortTotals(arguments.totals)
#define LEVEL TOTALS.levels[u32(arguments.level)]
#define SEGMENT(index) SortSegments(arguments.segments).at[index]
#define CHUNK(index) SortChunks(arguments.chunks).at[index]

// A segment's chunks are whole tiles, and about equal.
u64 chunk_length(SortSegment segment) {
  return ceil_div(ceil_div(segment.count, u64(partition_capacity)), u64(segment.chunk_count)) * partition_capacity;
}

// The counters of a segment's chunks. Counting fills them; splitting replaces the first row with where each digit
// starts in the segment, and the others with how many of the digit the earlier chunks have.
struct Rows {
  u64 first;  // the counter of this thread's digit in the first row
  bool narrow;
};

Rows rows_of(SortSegment segment) {
  const bool narrow = segment.count < narrow_segment;
  return Rows(arguments.rows + u64(segment.first_row) * row_unit_bytes + thread_index() * (narrow ? 2u : offset_bytes),
              narrow);
}

#define NARROW_COUNTER(rows, row) U16s(rows.first + u64(row) * row_unit_bytes).at[0]
#define WIDE_COUNTER(rows, row) Offsets(rows.first + u64(row) * (digits * offset_bytes)).at[0]

Offset load_counter(Rows rows, u32 row) {
  return rows.narrow ? Offset(NARROW_COUNTER(rows, row)) : WIDE_COUNTER(rows, row);
}

void store_counter(Rows rows, u32 row, Offset value) {
  if (rows.narrow) {
    NARROW_COUNTER(rows, row) = u16(value);
  } else {
    WIDE_COUNTER(rows, row) = value;
  }
}

// A chunk, as the block that works on it sees it.
struct ChunkWork {
  SortSegment segment;
  u32 ordinal;  // within the segment
  u64 first;
  u32 count;
};

ChunkWork work_of(u32 chunk, SortSegment segment) {
  const u64 each = chunk_length(segment);
  const u32 ordinal = chunk - segment.first_chunk;
  return ChunkWork(segment, ordinal, segment.first + ordinal * each, u32(min(each, segment.count - ordinal * each)));
}

ChunkWork work_of(u32 chunk) { return work_of(chunk, SEGMENT(CHUNK(chunk).segment)); }
