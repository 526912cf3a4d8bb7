// Counts the digits of every chunk of a level, and learns the range of its keys.

const u32 count_slots = count_threads * count_items;

shared u32 counts[digits];

void count_tile(bool full, ChunkWork work, u32 done, inout KeyRange range) {
  const i32 left = i32(full ? count_slots : work.count - done - thread_index());
  const u64 first = work.first + (done + thread_index());
  Item items[count_items];
  LOAD_ITEMS(u32(work.segment.from), first, left, count_threads, items)
  u32 found[count_items];
  FIND_DIGITS(work, items, found)
  FOR_EACH(k, count_items) {
    if (i32(k * count_threads) < left) {
      const Key key = key_of(items[k]);
      atomicAdd(counts[found[k]], 1u);
      widen(range, key, key);
    }
  }
}

// Where the host knows the count and no range is guessed, the first count does the work of sort_start.
ChunkWork start_in_count() {
  const u8 shift = u8(top_digits().shift);
  const SortSegment segment =
      SortSegment(0ul, item_count(), 0ul, 0u, 0u, shift, u8(0), u8(arguments.from), u8(0), block_count());
  if (thread_index() == 0u) CHUNK(block_index()).segment = 0u;
  if (block_index() == 0u && thread_index() == 0u) SEGMENT(0) = segment;
  if (block_index() == 0u && thread_index() < sort_totals_words) {
    // They begin with the first level's segments and chunks.
    U32s(arguments.totals).at[thread_index()] = thread_index() == 0u ? 1u : thread_index() == 1u ? block_count() : 0u;
  }
  return work_of(block_index(), segment);
}

void sort_count() {
  const u32 chunks = arguments.starts != 0ul ? block_count() : LEVEL.chunks;
  for (u32 index = block_index(); index < chunks; index += block_count()) {
    const ChunkWork work = arguments.starts != 0ul ? start_in_count() : work_of(index);
    if (thread_index() < digits) counts[thread_index()] = 0u;
    barrier();

    KeyRange range = no_keys;
    u32 done = 0u;
    for (; work.count - done >= count_slots; done += count_slots) count_tile(true, work, done, range);
    if (done < work.count) count_tile(false, work, done, range);

    range = across_block(range);
    if (thread_index() < digits) store_counter(rows_of(work.segment), work.ordinal, counts[thread_index()]);
    if (thread_index() == 0u) {
      CHUNK(index).lowest = range.lowest;
      CHUNK(index).highest = range.highest;
    }
  }
}
