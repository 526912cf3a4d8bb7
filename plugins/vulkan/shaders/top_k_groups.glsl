// Short segments and a small k: a group of lanes takes a segment, and holds its best entries in order, one in each
// lane. The groups of a warp keep in step.

// A lane holds this many of its group's items at a time, and a bit of a mask stands for each.
const u32 group_items = group_rows * run;
const u32 widest_group = min(lanes, 32u);

u32 width() { return u32(arguments.width); }
u32 place() { return gpuprim_lane_within(width()); }

// Of this lane's entry and that of lane ^ `mask`, the better if this lane has `bit` clear, and else the worse.
Entry exchanged(Entry own, u32 mask, u32 bit) {
  const Entry other = gpuprim_shuffle_xor(own, mask);
  return choose(beats(other, own) == ((lane_index() & bit) == 0u), other, own);
}

// Sorts each `size` lanes whose entries rise and then fall.
Entry untangled(Entry own, u32 size) {
  GPUPRIM_FOR_EACH_POWER(pieces, widest_group, {
    const u32 bit = widest_group / 2u / pieces;
    if (bit < size) own = exchanged(own, bit, bit);
  })
  return own;
}

Entry sorted(Entry own) {
  GPUPRIM_FOR_EACH_POWER(size, widest_group, {
    if (2u * size <= width()) own = untangled(exchanged(own, 2u * size - 1u, size), size);
  })
  return own;
}

struct Leaders {
  Entry own;
  Entry last;  // the k-th
  bool empty;
};

Entry merged(Leaders leaders, Entry in_order) {
  if (leaders.empty) return in_order;
  const Entry reversed = gpuprim_shuffle_xor(in_order, width() - 1u);
  return untangled(choose(beats(reversed, leaders.own), reversed, leaders.own), width());
}

// The first lane of the group whose vote is true; the width or more if there is none.
u32 first_of_group(bool vote) {
  const u32 first = lane_index() - place();
  return u32(findLSB(subgroupBallot(vote)[lanes > 32u ? first / 32u : 0u] >> first % 32u));
}

Entry inserted(Entry own, Entry entry, bool brings) {
  while (subgroupAny(brings)) {
    const u32 bringer = first_of_group(brings);
    const Entry next = gpuprim_shuffle(entry, bringer, width());
    const Entry before = gpuprim_shuffle_up(own, 1u, width());
    const Entry moved = choose(place() > 0u ? beats(next, before) : false, before, next);
    own = choose(bringer < width() ? beats(next, own) : false, moved, own);
    if (place() == bringer) brings = false;
  }
  return own;
}

// Each lane may bring an entry. Says whether this one's was good enough to try.
bool add(inout Leaders leaders, Entry entry) {
  // For so few entries in a group, sorting them costs more than inserting them one by one.
  const u32 few = 6u;
  const bool brings = beats(entry, leaders.last);
  if (count_lanes(ballot(brings)) * width() > few * lanes) {
    leaders.own = merged(leaders, sorted(entry));
  } else {
    leaders.own = inserted(leaders.own, entry, brings);
  }
  leaders.empty = false;
  leaders.last = gpuprim_shuffle(leaders.own, wanted() - 1u, width());
  return brings;
}

// Reads the run that is `offset` items into the segment, and gives a bit for each item that lies within it.
u32 load_run(ItemRange items, i32 offset, out Item loaded[run]) {
  const i32 left = i32(items.count) - offset;
  const u64 first = items.first + u64(i64(offset));
  UNROLLED for (u32 k = 0u; k < run; ++k) loaded[k] = ZERO(Item);
  if (left <= 0 || items.count == 0ul) return 0u;
#if USES_RUNS
  if (first + run <= item_count() && In_holds_runs()) {
    loaded = In_run_at(first, 0u);
  } else
#endif
  {
    UNROLLED for (u32 k = 0u; k < run; ++k) loaded[k] = In_at(first, min(k, u32(left - 1)));
  }
  return ((1u << min(u32(left), run)) - 1u) >> max(-offset, 0) << max(-offset, 0);
}

// The same for all of a lane's runs, which are in flight together.
u32 load_keys(ItemRange items, i32 offset, out Key keys[group_items]) {
  const u32 step = width() * run;
  Item loaded[group_rows][run];
  u32 mask = 0u;
#if USES_RUNS
  if (offset >= 0 && u32(offset) + (group_rows - 1u) * step + run <= items.count && In_holds_runs()) {
    UNROLLED for (u32 row = 0u; row < group_rows; ++row) loaded[row] = In_run_at(items.first, u32(offset) + row * step);
    mask = (1u << group_items) - 1u;
  } else
#endif
  {
    UNROLLED for (u32 row = 0u; row < group_rows; ++row) {
      mask |= load_run(items, offset + i32(row * step), loaded[row]) << row * run;
    }
  }
  UNROLLED for (u32 bit = 0u; bit < group_items; ++bit) keys[bit] = key_of(loaded[bit / run][bit % run], 0u);
  return mask;
}

// Each lane offers its best item, then its next best, until none has one that beats the k-th.
void offer_keys(Key keys[group_items], u32 pending, i32 offset, inout Leaders leaders) {
  for (;;) {
    [[unroll]] for (u32 bit = 0u; bit < group_items; ++bit) {
      if (keys[bit] > leaders.last.key) pending &= ~(1u << bit);
    }
    if (!subgroupAny(pending != 0u)) break;

    Key best = ~Key(0);
    u32 chosen = 0u;
    [[unroll]] for (u32 turn = 0u; turn < group_items; ++turn) {
      const u32 bit = group_items - 1u - turn;
      const Key key = keys[bit];
      const bool better = (pending >> bit & 1u) != 0u && key <= best;
      best = better ? key : best;
      chosen = better ? bit : chosen;
    }
    const Index index = u32(offset) + chosen / run * width() * run + chosen % run;
    const bool tried = add(leaders, Entry(best, pending != 0u ? index : ~Index(0)));
    pending = tried ? pending & ~(1u << chosen) : 0u;
  }
}

Entry find_leaders(ItemRange items) {
  Leaders leaders = Leaders(no_entry, no_entry, true);
  // Runs start at a multiple of their length, and so perhaps before the segment.
  i32 offset = i32(place() * run - low_word(items.first) % run);
  for (; subgroupAny(offset < i32(items.count)); offset += i32(width() * group_items)) {
    Key keys[group_items];
    const u32 pending = load_keys(items, offset, keys);
    offer_keys(keys, pending, offset, leaders);
  }
  return leaders.own;
}

void list_segment(u64 segment, u64 count) {
  const u32 pieces = u32(pieces_of(count));
  if (pieces == 1u) {
    U64s(arguments.wholes + 8ul * atomicAdd(LISTED_WHOLES, 1u)).at[0] = segment;
    return;
  }
  const u32 slots = u32(arguments.slots);
  const u32 first = atomicAdd(LISTED_PIECES, pieces);
  const bool fits = first + pieces <= slots;
  if (!fits) atomicMin(LISTED_PIECES, slots);
  for (u32 slot = first; slot < min(first + pieces, slots); ++slot) {
    ListedPieces(arguments.pieces).at[slot] = ListedPiece(segment, fits ? u64(slot - first) : ~0ul);
  }
}

void top_k_groups() {
  const u32 width_bits = bit_width(width() - 1u);
  const u64 segments = segment_count();
  const u64 step = u64(block_count()) * (threads >> width_bits);
  for (u64 segment = (u64(block_index()) * threads + thread_index()) >> width_bits; subgroupAny(segment < segments);
       segment += step) {
    ItemRange items = ItemRange(0ul, 0ul);
    if (segment < segments) items = segment_range(segment);
    const bool is_short = items.count < arguments.short_bound;
    const Entry own = find_leaders(ItemRange(items.first, is_short ? items.count : 0ul));

    if (segment < segments) {
      if (is_short && place() < wanted()) store_entry(segment, items, u64(place()), own);
      if (place() == 0u) report_segment_fault(segment, arguments.status);
      if (place() == 0u && !is_short) list_segment(segment, items.count);
    }
  }
}
