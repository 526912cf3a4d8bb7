// A block streams items, or the winners of pieces, and tests each key against a limit. The few that pass are read again
// and put in its buffer. A full buffer is cut back, which tightens the limit.
#include "plugins/vulkan/shaders/top_k_buffer.glsl"

// A thread's items of a tile; a bit of a mask stands for each.
const u32 thread_items = rows * run;

// Whether an entry found no room. Turns take the two by parity, so that one barrier is enough for each.
shared u32 overflows[2];

DEFINE_POINTER(Entries, Entry, 8)
#define ENTRY_AT(array, index) Entries((array) + (index) * entry_bytes).at[0]

struct Piece {
  u64 segment;
  ItemRange items;  // of the segment
  u64 number;
  u64 pieces;  // of the segment
};

// Items or winners [first, end).
struct Stream {
  u64 segment_first;
  u64 first;
  u64 end;
};

#ifdef KERNEL_top_k_pieces

// Runs start at a multiple of their length.
u64 tile_first(Stream stream, u32 tile) { return stream.first - stream.first % run + u64(tile) * tile_items; }
Share share_of(Stream stream, u32 tile) {
  return share_from(tile_first(stream, tile) + warp_index() * warp_items, stream.end);
}

// How many items a thread has, if it has any.
u32 items_of(Share share) { return u32(share.left) / row_items * run + min(u32(share.left) % row_items, run); }

u32 passing(Stream stream, u32 tile, Entry limit) {
  const Share own = share_of(stream, tile);
  // Items that come after the limit's own lose a tie with it.
  const bool loses_ties = own.first >= stream.segment_first && own.first - stream.segment_first > limit.value;
  if (own.left <= 0 || (loses_ties && limit.key == Key(0))) return 0u;
  const Key worst = limit.key - Key(loses_ties);

  Item items[rows][run];
  LOAD_SHARE(In, own, items)
  u32 mask = 0u;
  FOR_EACH_ITEM(row, k) {
    if (key_of(items[row][k], 0u) <= worst) mask |= 1u << row * run + k;
  }
  if (!own.full) mask &= u32((1ul << items_of(own)) - 1ul);
  const u32 early = own.first < stream.first ? u32(stream.first - own.first) : 0u;
  return mask >> early << early;
}

Entry entry_of(Stream stream, u32 tile, u32 bit) {
  const u64 index = share_of(stream, tile).first + offset_of(bit / run, bit % run);
  return Entry(key_of(In_at(index, 0u), 0u), Index(index - stream.segment_first));
}

#else

u64 tile_first(Stream stream, u32 tile) { return stream.first + u64(tile) * tile_items; }

Entry entry_of(Stream stream, u32 tile, u32 bit) {
  const u64 index = tile_first(stream, tile) + (bit * threads + thread_index());
  return choose(index < stream.end, ENTRY_AT(arguments.winners, min(index, stream.end - 1ul)), no_entry);
}

u32 passing(Stream stream, u32 tile, Entry limit) {
  u32 mask = 0u;
  [[unroll]] for (u32 bit = 0u; bit < thread_items; ++bit) {
    if (beats(entry_of(stream, tile, bit), limit)) mask |= 1u << bit;
  }
  return mask;
}

#endif

// Of the entries in `mask`, those that no earlier round has found.
u32 beyond_floor(Stream stream, u32 tile, u32 mask, Entry floor) {
  for (u32 left = mask; left != 0u; left &= left - 1u) {
    const u32 bit = u32(findLSB(left));
    if (!beats(floor, entry_of(stream, tile, bit))) mask ^= 1u << bit;
  }
  return mask;
}

// Puts the entries of `mask` in the buffer, and gives those that found no room.
u32 append(Stream stream, u32 tile, u32 mask) {
  if (mask == 0u) return 0u;
  for (u32 slot = atomicAdd(entry_count, count_bits(mask)); mask != 0u && slot < capacity; ++slot) {
    const u32 bit = u32(findMSB(mask));
    entries[slot] = entry_of(stream, tile, bit);
    mask ^= 1u << bit;
  }
  return mask;
}

// Leaves the stream's best entries in the buffer, in no order: the wanted ones, and at most `most`. Gives their number.
u32 collect(u64 segment, Stream stream, u32 most) {
  bins[thread_index()] = 0u;
  if (thread_index() == 0u) entry_count = overflows[0] = overflows[1] = 0u;
  barrier();

  // A rough cut takes fewer histograms than an exact one.
  const u32 roughly = wanted() + min(max(wanted(), 16u), (capacity - wanted()) / 8u);
  const u32 tiles = u32(ceil_div(stream.end - tile_first(stream, 0u), u64(tile_items)));
  Entry limit = no_entry;
  u32 pending = ~0u;
  // The step after the last tile makes the final cut.
  for (u32 step = 0u, turn = 1u; step <= tiles; ++turn) {
    // The last tiles go first. In sorted input, either they or the first ones set the limit for good.
    const u32 tile = step < 2u ? tiles - 1u - step : step - 2u;
    const bool ends = step == tiles;
    pending = ends || pending == 0u ? 0u : pending & passing(stream, tile, limit);
    if (arguments.done != 0ul) pending = beyond_floor(stream, tile, pending, ENTRY_AT(arguments.floors, segment));
    pending = append(stream, tile, pending);
    if (pending != 0u) atomicMax(overflows[turn % 2u], turn);
    barrier();

    const bool retries = overflows[turn % 2u] == turn;
    const u32 count = ends ? entry_count : retries ? capacity : 0u;
    const u32 kept = ends ? most : roughly;
    if (count > kept) limit = cut_back(count, kept);
    if (!retries) {
      pending = ~0u;
      ++step;
    }
  }
  return entry_count;
}

// The stream's best are the segment's results if `is_last`, and else the winners of `slot`.
void settle(Piece piece, Stream stream, bool is_last, u64 slot) {
  // Sorting a few more entries costs less than cutting them away.
  const u32 count = collect(piece.segment, stream, is_last ? max(1u << bit_width(wanted() - 1u), 64u) : wanted());
  sort_entries(is_last ? count : 0u);

  for (u64 rank = thread_index(); rank < (is_last ? arguments.written : arguments.wanted); rank += threads) {
    Entry entry = no_entry;
    if (rank < min(count, wanted())) entry = entries[u32(rank)];
    if (is_last) {
      store_entry(piece.segment, piece.items, rank, entry);
      if (rank + 1ul == arguments.wanted && arguments.floors != 0ul) ENTRY_AT(arguments.floors, piece.segment) = entry;
    } else {
      ENTRY_AT(arguments.next_winners, slot * arguments.wanted + rank) = entry;
    }
  }
  barrier();
}

u64 used_slots() { return arguments.totals != 0ul ? u64(LISTED_PIECES) : segment_count() * arguments.most_pieces; }

// Jobs are the slots, and then the whole segments of the list. A slot is idle if the number is not below `pieces`.
Piece piece_of(u64 job, u64 slots) {
  ListedPiece listed = ListedPiece(job, 0ul);
  if (job >= slots) {
    listed.segment = U64s(arguments.wholes + 8ul * (job - slots)).at[0];
  } else if (arguments.totals != 0ul) {
    listed = ListedPieces(arguments.pieces).at[u32(job)];
  } else if (arguments.most_pieces > 1ul) {
    listed = ListedPiece(job / arguments.most_pieces, job % arguments.most_pieces);
  }
  const ItemRange items = segment_range(listed.segment);
  return Piece(listed.segment, items, listed.number, pieces_of(items.count));
}

#ifdef KERNEL_top_k_pieces

void top_k_pieces() {
  const u64 slots = used_slots();
  const u64 jobs = slots + (arguments.totals != 0ul ? LISTED_WHOLES : 0u);
  for (u64 job = block_index(); job < jobs; job += block_count()) {
    const Piece piece = piece_of(job, slots);
    if (piece.number < piece.pieces) {
      const u64 first = piece.items.first;
      const u64 count = piece.items.count;
      const u64 each = piece.pieces == 1ul ? count : ceil_div(count, piece.pieces * tile_items) * tile_items;
      const Stream stream =
          Stream(first, first + min(piece.number * each, count), first + min((piece.number + 1ul) * each, count));
      settle(piece, stream, piece.pieces == 1ul, job);
    }
  }
  report_lost_turns(arguments.status);
}

#else

// A segment's winners are in its first slots, and each launch leaves `fan_in` times fewer.
void top_k_merge() {
  const u64 slots = used_slots();
  for (u64 slot = block_index(); slot < slots; slot += block_count()) {
    const Piece piece = piece_of(slot, slots);
    const u64 left = ceil_div(piece.pieces, arguments.merged);
    const u64 first = piece.number * arguments.fan_in;
    if (piece.number < left && first < left && left > 1ul) {
      const u64 base = slot - piece.number;
      const Stream stream = Stream(0ul, (base + first) * arguments.wanted,
                                   (base + min(first + arguments.fan_in, left)) * arguments.wanted);
      settle(piece, stream, left <= arguments.fan_in, slot);
    }
  }
}

#endif
