// A block streams items, or the winners of pieces, and tests each key against a limit. The few that pass are read again
// and put in its buffer. A full buffer is cut back, which tightens the limit.
#pragma once

#include "plugins/simt/top_k_buffer.cuh"

namespace gpuprim::simt {

// A thread's items of a tile; a bit of a mask stands for each.
constexpr u32 thread_items = rows * run;
static_assert(thread_items <= 32);

struct Piece {
  u64 segment;
  ItemRange items;  // of the segment
  u64 number;
  u64 pieces;  // of the segment
};

// How many items a thread has, if it has any.
GPUPRIM_DEVICE u32 items_of(const Share& share) {
  const auto left = static_cast<u32>(share.left);
  return left / row_items * run + lesser(left % row_items, run);
}

// Items [first, end) of a segment.
struct ItemStream {
  const Contest& contest;
  u64 segment_first;
  u64 first;
  u64 end;

  // Runs start at a multiple of their length.
  GPUPRIM_DEVICE u64 tile_first(u32 tile) const { return first - first % run + u64{tile} * tile_items; }
  GPUPRIM_DEVICE u32 tiles() const { return static_cast<u32>(ceil_div<u64>(end - tile_first(0), tile_items)); }
  GPUPRIM_DEVICE Share share(u32 tile) const { return {tile_first(tile) + warp_index() * warp_items, end}; }
  GPUPRIM_DEVICE void prefetch(u32 tile) const { In::prefetch(contest.bound, tile_first(tile), tile_items); }

  GPUPRIM_DEVICE u32 passing(u32 tile, Entry limit) const {
    const Share own = share(tile);
    // Items that come after the limit's own lose a tie with it.
    const bool loses_ties = own.first >= segment_first && own.first - segment_first > limit.value;
    if (own.left <= 0 || (loses_ties && limit.key == 0)) return 0;
    const Key worst = limit.key - (loses_ties ? 1 : 0);

    Item items[rows][run];
    load_share<In>(contest.bound, own, items);
    u32 mask = 0;
#pragma unroll
    for (u32 bit = 0; bit < thread_items; ++bit) {
      if (contest.key(items[bit / run][bit % run]) <= worst) mask |= 1U << bit;
    }
    if (!own.full) mask &= (u64{1} << items_of(own)) - 1;
    return own.first < first ? mask >> (first - own.first) << (first - own.first) : mask;
  }

  GPUPRIM_DEVICE Entry entry(u32 tile, u32 bit) const {
    const u64 index = share(tile).index(bit / run, bit % run);
    return {contest.key(In::at(contest.bound, index)), static_cast<Index>(index - segment_first)};
  }
};

struct WinnerStream {
  u64 address;
  u32 count;

  GPUPRIM_DEVICE u32 tiles() const { return ceil_div(count, tile_items); }
  GPUPRIM_DEVICE void prefetch(u32 /*tile*/) const {}

  GPUPRIM_DEVICE u32 passing(u32 tile, Entry limit) const {
    u32 mask = 0;
#pragma unroll
    for (u32 bit = 0; bit < thread_items; ++bit) {
      if (beats(entry(tile, bit), limit)) mask |= 1U << bit;
    }
    return mask;
  }

  GPUPRIM_DEVICE Entry entry(u32 tile, u32 bit) const {
    const u32 index = tile * tile_items + bit * threads + thread_index();
    const Entry entry = global<Entry>(address)[lesser(index, count - 1)];
    return index < count ? entry : no_entry();
  }
};

// Of the entries in `mask`, those that no earlier round has found.
template <class Stream>
GPUPRIM_DEVICE u32 beyond_floor(const Stream& stream, u32 tile, u32 mask, Entry floor) {
  for (u32 left = mask; left != 0; left &= left - 1) {
    const u32 bit = bit_width(left & -left) - 1;
    if (!beats(floor, stream.entry(tile, bit))) mask ^= 1U << bit;
  }
  return mask;
}

// Puts the entries of `mask` in the buffer, and gives those that found no room.
template <class Stream>
GPUPRIM_DEVICE u32 append(const Stream& stream, u32 tile, u32 mask, Buffer& buffer) {
  if (mask == 0) return 0;
  for (u32 slot = atomicAdd(&buffer.count, static_cast<u32>(__popc(mask))); mask != 0 && slot < capacity; ++slot) {
    const u32 bit = bit_width(mask) - 1;
    buffer.entries[slot] = stream.entry(tile, bit);
    mask ^= 1U << bit;
  }
  return mask;
}

// Leaves the stream's best entries in the buffer, in no order: the wanted ones, and at most `most`. Gives their number.
template <class Stream>
GPUPRIM_DEVICE u32 collect(const Contest& contest, u64 segment, const Stream& stream, u32 most, Buffer& buffer) {
  const TopKArguments& arguments = contest.arguments;
  const u32 wanted = contest.wanted();
  buffer.bins[thread_index()] = 0;
  if (thread_index() == 0) buffer.count = 0;
  __syncthreads();

  // A rough cut takes fewer histograms than an exact one.
  const u32 roughly = wanted + lesser(greater(wanted, 16U), (capacity - wanted) / 8);
  const u32 tiles = stream.tiles();
  Entry limit = no_entry();
  u32 pending = ~0U;
  for (u32 step = 0; step < tiles;) {
    // The last tiles go first. In sorted input, either they or the first ones set the limit for good.
    const u32 tile = step < 2 ? tiles - 1 - step : step - 2;
    if (thread_index() == 0 && step + 2 < tiles) stream.prefetch(step);
    if (pending != 0) pending &= stream.passing(tile, limit);
    if (arguments.done != 0) pending = beyond_floor(stream, tile, pending, global<Entry>(arguments.floors)[segment]);
    pending = append(stream, tile, pending, buffer);
    if (__syncthreads_or(pending != 0)) {
      limit = cut_back(buffer, capacity, wanted, roughly);
    } else {
      pending = ~0U;
      ++step;
    }
  }
  if (buffer.count > most) cut_back(buffer, buffer.count, wanted, most);
  return buffer.count;
}

// The stream's best are the segment's results if `is_last`, and else the winners of `slot`.
template <class Stream>
GPUPRIM_DEVICE void settle(const Contest& contest, const Piece& piece, const Stream& stream, bool is_last, u64 slot,
                           Buffer& buffer) {
  const TopKArguments& arguments = contest.arguments;
  const u32 wanted = contest.wanted();
  // Sorting a few more entries costs less than cutting them away.
  const u32 most = is_last ? greater(1U << bit_width(wanted - 1), 64U) : wanted;
  const u32 count = collect(contest, piece.segment, stream, most, buffer);
  if (is_last) sort_entries(buffer, count);

  for (u64 rank = thread_index(); rank < (is_last ? arguments.written : wanted); rank += threads) {
    const Entry entry = rank < lesser(count, wanted) ? buffer.entries[rank] : no_entry();
    if (!is_last) {
      global<Entry>(arguments.next_winners)[slot * wanted + rank] = entry;
      continue;
    }
    contest.store(piece.segment, piece.items, rank, entry);
    if (rank + 1 == wanted && arguments.floors != 0) global<Entry>(arguments.floors)[piece.segment] = entry;
  }
  __syncthreads();
}

GPUPRIM_DEVICE u64 used_slots(const Contest& contest) {
  const TopKArguments& arguments = contest.arguments;
  return arguments.totals != 0 ? contest.listed_pieces() : contest.segments().count() * arguments.most_pieces;
}

// Jobs are the slots, and then the whole segments of the list. A slot is idle if the number is not below `pieces`.
GPUPRIM_DEVICE Piece piece_of(const Contest& contest, u64 job, u64 slots) {
  const TopKArguments& arguments = contest.arguments;
  ListedPiece listed{job, 0};
  if (job >= slots) {
    listed.segment = global<u64>(arguments.wholes)[job - slots];
  } else if (arguments.totals != 0) {
    listed = global<ListedPiece>(arguments.pieces)[job];
  } else if (arguments.most_pieces > 1) {
    listed = {job / arguments.most_pieces, job % arguments.most_pieces};
  }
  const ItemRange items = contest.segments().range(listed.segment);
  return {listed.segment, items, listed.number, contest.pieces_of(items.count)};
}

GPUPRIM_DEVICE void top_k_pieces(const TopKArguments& arguments, const Bindings& bound, Buffer& buffer) {
  const Contest contest{arguments, bound};
  const u64 slots = used_slots(contest);
  const u64 jobs = slots + (arguments.totals != 0 ? contest.listed_wholes() : 0);
  for (u64 job = blockIdx.x; job < jobs; job += gridDim.x) {
    const Piece piece = piece_of(contest, job, slots);
    if (piece.number >= piece.pieces) continue;
    const auto [first, count] = piece.items;
    const u64 each = piece.pieces == 1 ? count : ceil_div(count, piece.pieces * tile_items) * tile_items;
    const ItemStream stream{contest, first, first + lesser(piece.number * each, count),
                            first + lesser((piece.number + 1) * each, count)};
    settle(contest, piece, stream, piece.pieces == 1, job, buffer);
  }
}

// A segment's winners are in its first slots, and each launch leaves `fan_in` times fewer.
GPUPRIM_DEVICE void top_k_merge(const TopKArguments& arguments, const Bindings& bound, Buffer& buffer) {
  const Contest contest{arguments, bound};
  const u64 slots = used_slots(contest);
  for (u64 slot = blockIdx.x; slot < slots; slot += gridDim.x) {
    const Piece piece = piece_of(contest, slot, slots);
    const u64 left = ceil_div(piece.pieces, arguments.merged);
    const u64 first = piece.number * arguments.fan_in;
    if (piece.number >= left || first >= left || left == 1) continue;
    const WinnerStream stream{arguments.winners + (slot - piece.number + first) * arguments.wanted * sizeof(Entry),
                              static_cast<u32>(lesser(left - first, arguments.fan_in) * arguments.wanted)};
    settle(contest, piece, stream, left <= arguments.fan_in, slot, buffer);
  }
}

GPUPRIM_KERNEL(top_k_pieces, TopKArguments, Buffer, threads, blocks)
GPUPRIM_KERNEL(top_k_merge, TopKArguments, Buffer, threads, 1)

}  // namespace gpuprim::simt
