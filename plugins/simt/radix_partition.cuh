// Moves the items of every chunk of a level to their buckets, once the counts have become offsets. No block waits for
// another.
//
// Memory takes twice as long to write sectors in part. So of each digit a tile stores only the items that complete
// sectors, and the few after those are held back until a later tile has more.
#pragma once

#include "plugins/simt/radix_fill.cuh"
#include "plugins/simt/radix_rank.cuh"

namespace gpuprim::simt {

// Very wide items do not fill all the slots.
constexpr u32 partition_slots = partition_threads * partition_items;

constexpr u32 most_held = (sector_items - 1) * digits;
constexpr u32 first_held = partition_capacity + most_held;
static_assert(partition_slots + most_held < 1U << 15U, "a position has 16 bits, with a sign");

struct PartitionShared {
  // The items to store, in order. From `first_held` on come those held back: the first of each digit, and so on.
  // The last one takes what lies past the end of a tile, which saves a branch.
  Item items[first_held + most_held + 1];
  RadixRank<partition_threads> ranking;
  Offset offsets[digits];  // from a place in `items` to the item's place in the destination
  u32 to_store;
  u32 next_chunk;
};

// What a thread knows of its digit's bucket.
struct Bucket {
  Offset cursor;  // where the first item that is not yet stored goes
  u32 lag;        // of the destination
  u32 held = 0;
};

// A warp holds a stretch of the tile, with its lanes side by side.
GPUPRIM_DEVICE u32 partition_share() { return warp_index() * lanes * partition_items + lane_index(); }

// Decides which items of each digit are stored now, and puts those that were held back at their head. An item's
// position then has, in its low half, the end of what its digit stores, and in the high half its distance from there.
template <bool Stable>
GPUPRIM_DEVICE void share_out(u32 count, bool last, Bucket& bucket, PartitionShared& shared) {
  const u32 digit = thread_index();
  const u32 padding = Stable && digit == digits - 1 ? partition_slots - count : 0;
  const u32 total = bucket.held + shared.ranking.count<Stable>() - padding;
  const u32 held = last ? 0 : lesser<u32>((bucket.cursor + bucket.lag + total) % sector_items, total);
  const u32 stored = total - held;
  const u32 start = block_exclusive_sum(stored, shared.ranking.warp_totals);
  if (digit >= digits) return;

#pragma unroll
  for (u32 turn = 0; turn < sector_items; ++turn) {
    // Neighbouring digits go in different orders, to keep to different banks.
    const u32 k = (turn + digit) % sector_items;
    if (stored != 0 && k < bucket.held) shared.items[start + k] = shared.items[first_held + k * digits + digit];
  }
  // A rank brings the digit with it.
  shared.ranking.start_at<Stable>(((bucket.held - stored) << 16 | (start + stored)) - digit, 16);
  shared.offsets[digit] = bucket.cursor - start;
  if (digit == digits - 1) shared.to_store = start + stored;
  bucket = {static_cast<Offset>(bucket.cursor + stored), bucket.lag, held};
}

// Orders a tile of `count` items by digit in shared memory.
template <bool Stable>
GPUPRIM_DEVICE void order_tile(const Sorting& sorting, const ChunkWork& work, const Item (&items)[partition_items],
                               u32 count, bool last, Bucket& bucket, PartitionShared& shared) {
  const i32 left = static_cast<i32>(count - partition_share());
  auto has = [&](u32 k) { return static_cast<i32>(k * lanes) < left; };

  u32 ranks[partition_items];  // in the high half, above the digit
  find_digits<1>(sorting, work.segment, items, ranks);
  if constexpr (Stable) {
#pragma unroll
    for (u32 k = 0; k < partition_items; ++k)
      ranks[k] += shared.ranking.rank_in_order(has(k) ? ranks[k] : digits - 1) << 16;
  } else {
    shared.ranking.rank_in_any_order(ranks, has);
  }
  __syncthreads();
  share_out<Stable>(count, last, bucket, shared);
  __syncthreads();

#pragma unroll
  for (u32 k = 0; k < partition_items; ++k) {
    const u32 digit = ranks[k] % digits;
    const u32 position = shared.ranking.position<Stable>(digit, ranks[k]);
    const i32 past_end = static_cast<i32>(position) >> 16;
    const u32 place = past_end < 0 ? position % 0x10000 + past_end : first_held + past_end * digits + digit;
    shared.items[has(k) ? place : first_held + most_held] = items[k];
  }
  __syncthreads();
}

// So many items for each thread, from its `place` on.
template <u32 Count, class Sink>
GPUPRIM_DEVICE void store_items(const Sorting& sorting, const ChunkWork& work, Sink sink, u32 place,
                                const PartitionShared& shared) {
  Item items[Count];
#pragma unroll
  for (u32 k = 0; k < Count; ++k) items[k] = shared.items[place + k * partition_threads];
  u32 found[Count];
  find_digits<1>(sorting, work.segment, items, found);
#pragma unroll
  for (u32 k = 0; k < Count; ++k) {
    sink.store(sorting.bound, static_cast<Offset>(shared.offsets[found[k]] + place + k * partition_threads), items[k]);
  }
}

GPUPRIM_DEVICE void store_ordered_tile(const Sorting& sorting, const ChunkWork& work, const PartitionShared& shared) {
  const u32 count = shared.to_store;
  sorting.writing(work.to(), [&](auto sink) {
    constexpr u32 together = partition_items < 4 ? partition_items : 4;
    u32 place = thread_index();
#pragma unroll 1
    for (; place + (together - 1) * partition_threads < count; place += together * partition_threads) {
      store_items<together>(sorting, work, sink, place, shared);
    }
#pragma unroll 1
    for (; place < count; place += partition_threads) store_items<1>(sorting, work, sink, place, shared);
  });
}

// Tiles keep their order among each other. Within one, order matters only if it has items that are distinct.
GPUPRIM_DEVICE void move_chunk(const Sorting& sorting, const ChunkWork& work, Offset cursor, PartitionShared& shared) {
  const SortArguments& arguments = sorting.arguments;
  Bucket bucket{cursor, static_cast<u32>(work.to() == Place::output ? arguments.output_lag : arguments.spare_lag)};
  // Each tile is stored while the next is on its way from memory.
  for (u32 done = 0;;) {
    const u32 count = lesser(work.count - done, partition_capacity);
    Item items[partition_items];
    sorting.load<lanes>(work.from(), work.first + done + partition_share(), count - partition_share(), items, [&] {
      shared.ranking.clear<always_stable != 0>();
      if (done != 0) store_ordered_tile(sorting, work, shared);
    });
    const bool has_distinct =
        may_be_distinct ? __syncthreads_or(sorting.has_distinct(items)) : (__syncthreads(), false);
    if (count == 0) return;
    done += count;
    if (always_stable || has_distinct) {
      if (!always_stable) shared.ranking.clear<true>();
      warp_sync();
      order_tile<true>(sorting, work, items, count, done == work.count, bucket, shared);
    } else {
      order_tile<false>(sorting, work, items, count, done == work.count, bucket, shared);
    }
  }
}

GPUPRIM_DEVICE void sort_partition(const SortArguments& arguments, const Bindings& bound, PartitionShared& shared) {
  const Sorting sorting{arguments, bound};
  // The chunks of a lone segment are equal, so a block may as well take its share in one piece.
  const SortLevel level = sorting.level();
  const bool joins = !long_offsets && level.segments == 1 && !is_cut_ahead(sorting);
  const u32 each = joins ? ceil_div<u32>(level.chunks, gridDim.x) : 1;
  for_each_chunk(sorting, ceil_div(level.chunks, each), sorting.totals().moved, shared.next_chunk, [&](u32 index) {
    ChunkWork work(sorting, index * each);
    if (joins) work.count = lesser(u64{work.count} * each, work.segment.first + work.segment.count - work.first);
    if (work.to() == Place::nowhere) return;
    if (is_written_anew(work.segment)) return write_chunk(sorting, work, shared.offsets);
    auto cursor = static_cast<Offset>(work.segment.first);
    if (thread_index() < digits) {
      Rows(sorting, work.segment).with_counter(thread_index(), [&](const auto* counter) {
        cursor += counter[0] + (work.ordinal == 0 ? 0 : counter[work.ordinal * digits]);
      });
    }
    move_chunk(sorting, work, cursor, shared);
  });
}

GPUPRIM_KERNEL(sort_partition, SortArguments, PartitionShared, partition_threads, partition_blocks)

}  // namespace gpuprim::simt
