// Moves the items of every chunk of a level to their buckets, once the counts have become offsets. No block waits for
// another.
//
// Memory takes twice as long to write sectors in part. So of each digit a tile stores only the items that complete
// sectors, and the few after those are held back until a later tile has more.

// Very wide items do not fill all the slots.
const u32 partition_slots = partition_threads * partition_items;

const u32 most_held = (sector_items - 1u) * digits;
const u32 first_held = partition_capacity + most_held;

// The items to store, in order. From `first_held` on come those held back: the first of each digit, and so on.
// The last one takes what lies past the end of a tile, which saves a branch.
DEFINE_SHARED_ITEMS((first_held + most_held + 1u))
shared u32 counters[rank_counters];
shared Offset offsets[digits];  // from a place among the shared items to the item's place in the destination
shared u32 to_store;
DEFINE_BLOCK_EXCLUSIVE_SUM(u32)

#define COUNTERS counters
const u32 ranked_items = partition_items;
#include "plugins/vulkan/shaders/radix_rank.glsl"

// What a thread knows of its digit's bucket.
struct Bucket {
  Offset cursor;  // where the first item that is not yet stored goes
  u32 lag;        // of the destination
  u32 held;
};

// A warp holds a stretch of the tile, with its lanes side by side.
u32 partition_share() { return warp_index() * lanes * partition_items + lane_index(); }

// Decides which items of each digit are stored now, and puts those that were held back at their head. An item's
// position then has, in its low half, the end of what its digit stores, and in the high half its distance from there.
void share_out(bool stable, u32 count, bool last, inout Bucket bucket) {
  const u32 digit = thread_index();
  const u32 padding = stable && digit == digits - 1u ? partition_slots - count : 0u;
  const u32 total = bucket.held + count_of_digit(stable) - padding;
  const u32 held = last ? 0u : min((u32(bucket.cursor) + bucket.lag + total) % sector_items, total);
  const u32 stored = total - held;
  const u32 start = block_exclusive_sum(stored);
  if (digit >= digits) return;

#if SECTOR_ITEMS > 1
  FOR_EACH(turn, sector_items) {
    // Neighbouring digits go in different orders, to keep to different banks.
    const u32 k = (turn + digit) % sector_items;
    if (stored != 0u && k < bucket.held) share_item(start + k, shared_item(first_held + k * digits + digit));
  }
#endif
  start_digit_at(stable, bucket.held - stored << 16 | start + stored);
  offsets[digit] = bucket.cursor - start;
  if (digit == digits - 1u) to_store = start + stored;
  bucket = Bucket(bucket.cursor + stored, bucket.lag, held);
}

// Orders a tile of `count` items by digit in shared memory.
void order_tile(bool stable, ChunkWork work, Item items[partition_items], u32 count, bool last, inout Bucket bucket) {
  // Only the last tile of a chunk has such tests. Their results would each keep a register.
  const bool is_partial = count != partition_slots;
  const i32 left = i32(count - partition_share());
  u32 ranks[partition_items];
  FIND_DIGITS(work, items, ranks)
  [[dont_flatten]] if (is_partial) {
    const u32 none = no_digit(stable);
    FOR_EACH(k, partition_items) ranks[k] = choose(i32(k * lanes) < left, ranks[k], none);
  }
  if (stable) {
    rank_in_order(ranks, partition_items);
  } else {
    rank_in_any_order(ranks);
  }
  barrier();
  share_out(stable, count, last, bucket);
  barrier();

  FOR_EACH(k, partition_items) {
    const u32 position = position_of(stable, ranks[k]);
    const i32 past_end = i32(position) >> 16;
    ranks[k] = choose(sector_items == 1u || past_end < 0, position % 0x10000u + u32(past_end),
                      first_held + u32(past_end) * digits + ranks[k] % digits);
  }
  [[dont_flatten]] if (is_partial) {
    FOR_EACH(k, partition_items) ranks[k] = choose(i32(k * lanes) < left, ranks[k], first_held + most_held);
  }
  FOR_EACH(k, partition_items) share_item(ranks[k], items[k]);
  barrier();
}

// So many items for each thread, from its `place` on.
#define STORE_ITEMS(Sink, work, together, place)                                                    \
  {                                                                                                 \
    Item items[together];                                                                           \
    FOR_EACH(k, together) items[k] = shared_item(place + k * partition_threads);                    \
    u32 found[together];                                                                            \
    FIND_DIGITS(work, items, found)                                                                 \
    FOR_EACH(k, together) {                                                                         \
      const Offset index = offsets[found[k]] + place + k * partition_threads;                       \
      Sink##_store(index, 0u, items[k]);                                                            \
    }                                                                                               \
  }

#define STORE_ALL_ITEMS(Sink, work, count)                                                                             \
  {                                                                                                                    \
    u32 place = thread_index();                                                                                        \
    [[dont_unroll]] for (; place + (together - 1u) * partition_threads < count; place += together * partition_threads) \
      STORE_ITEMS(Sink, work, together, place)                                                                         \
    [[dont_unroll]] for (; place < count; place += partition_threads) STORE_ITEMS(Sink, work, 1u, place)               \
  }

void store_ordered_tile(ChunkWork work) {
  const u32 together = KEEPS_LOOPS != 0 ? 1u : min(partition_items, 4u);
  const u32 count = to_store;
  if (u32(work.segment.to) == place_output) {
    STORE_ALL_ITEMS(Out, work, count)
  } else {
    STORE_ALL_ITEMS(Spare, work, count)
  }
}

// Each tile is stored while the next is on its way from memory. Tiles keep their order among each other. Within one,
// order matters only if it has items that are distinct.
void move_chunk(ChunkWork work, Offset cursor) {
  const u32 lag = u32(u32(work.segment.to) == place_output ? arguments.output_lag : arguments.spare_lag);
  Bucket bucket = Bucket(cursor, lag, 0u);
  for (u32 done = 0u;;) {
    const u32 count = min(work.count - done, partition_capacity);
    const u64 share_first = work.first + (done + partition_share());
    const i32 left = i32(count - partition_share());
    Item items[partition_items];
    START_LOADS(u32(work.segment.from), share_first, left, lanes, items)
    clear_ranks(ALWAYS_STABLE != 0);
    if (done != 0u) store_ordered_tile(work);
    if (count == 0u) break;
    END_LOADS(u32(work.segment.from), share_first, left, lanes, items)
    POST_DISTINCT(items)
    barrier();
    done += count;
    const bool stable = ALWAYS_STABLE != 0 || block_has_distinct();
    if (ALWAYS_STABLE == 0 && stable) {
      clear_ranks(true);
      barrier();
    }
    order_tile(stable, work, items, count, done == work.count, bucket);
  }
}

Offset first_cursor(ChunkWork work) {
  if (thread_index() >= digits) return Offset(0);
  const Offset cursor = Offset(work.segment.first) + load_counter(rows_of(work.segment), 0u);
  return work.ordinal == 0u ? cursor : cursor + load_counter(rows_of(work.segment), work.ordinal);
}

#include "plugins/vulkan/shaders/radix_fill.glsl"

void sort_partition() {
  const u32 chunks = LEVEL.chunks;
  for (u32 index = block_index(); index < chunks; index += block_count()) {
    const ChunkWork work = work_of(index);
    if (u32(work.segment.to) == place_nowhere) continue;
    if (is_written_anew(work.segment)) {
      write_chunk(work);
    } else {
      move_chunk(work, first_cursor(work));
    }
    barrier();
  }
}
