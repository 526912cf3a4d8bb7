// Short segments and a small k: a group of lanes takes a segment, and holds its best entries in order, one in each
// lane. The groups of a warp keep in step.
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/top_k_entries.cuh"

namespace gpuprim::simt {

// A lane holds this many of its group's items at a time, and a bit of a mask stands for each.
constexpr u32 group_items = group_rows * run;

// Of this lane's entry and that of lane ^ `mask`, the better if this lane has `bit` clear, and else the worse.
GPUPRIM_DEVICE Entry exchanged(Entry own, u32 mask, u32 bit) {
  const Entry other = device::shuffle_xor(own, mask);
  return beats(other, own) == ((lane_index() & bit) == 0) ? other : own;
}

// Sorts each `size` lanes whose entries rise and then fall.
GPUPRIM_DEVICE Entry untangled(Entry own, u32 size) {
#pragma unroll
  for (u32 bit = lanes / 2; bit > 0; bit /= 2) {
    if (bit < size) own = exchanged(own, bit, bit);
  }
  return own;
}

GPUPRIM_DEVICE Entry sorted(Entry own, u32 width) {
#pragma unroll
  for (u32 size = 2; size <= lanes; size *= 2) {
    if (size <= width) own = untangled(exchanged(own, size - 1, size / 2), size / 2);
  }
  return own;
}

struct Leaders {
  u32 width;
  u32 wanted;
  Entry own = no_entry();
  Entry last = no_entry();  // the k-th
  bool empty = true;

  GPUPRIM_DEVICE u32 place() const { return lane_index() & (width - 1); }

  // Each lane may bring an entry. Says whether this one's was good enough to try.
  GPUPRIM_DEVICE bool add(Entry entry) {
    // For so few entries in a group, sorting them costs more than inserting them one by one.
    constexpr u32 few = 6;
    const bool brings = beats(entry, last);
    const device::lane_mask bringers = device::ballot(brings);
    if (device::count_lanes(bringers) * width > few * lanes) {
      merge(sorted(entry, width));
    } else {
      insert(entry, bringers);
    }
    empty = false;
    last = device::shuffle(own, wanted - 1, width);
    return brings;
  }

  GPUPRIM_DEVICE void merge(Entry in_order) {
    if (empty) {
      own = in_order;
      return;
    }
    const Entry reversed = device::shuffle_xor(in_order, width - 1);
    own = untangled(beats(reversed, own) ? reversed : own, width);
  }

  GPUPRIM_DEVICE void insert(Entry entry, device::lane_mask bringers) {
    while (bringers != 0) {
      const u32 bringer = first_lane(bringers >> (lane_index() - place()));
      const Entry next = device::shuffle(entry, bringer, width);
      const Entry before = device::shuffle_up(own, 1, width);
      if (bringer < width && beats(next, own)) own = place() > 0 && beats(next, before) ? before : next;
      bringers &= ~device::ballot(place() == bringer);
    }
  }
};

// Reads the run that is `offset` items into the segment, and gives a bit for each item that lies within it.
GPUPRIM_DEVICE u32 load_run(const Bindings& bound, ItemRange items, i32 offset, Item (&loaded)[run]) {
  const i32 left = static_cast<i32>(items.count) - offset;
  const u64 first = items.first + offset;
  if (left <= 0 || items.count == 0) return 0;
  if (first + run <= item_count(bound) && In::holds_runs<run>(bound)) {
    In::load_run(bound, first, loaded);
  } else {
#pragma unroll
    for (u32 k = 0; k < run; ++k) loaded[k] = In::at(bound, first + lesser<u32>(k, left - 1));
  }
  return ((1U << lesser<u32>(left, run)) - 1) >> greater(-offset, 0) << greater(-offset, 0);
}

// The same for all of a lane's runs, which are in flight together.
GPUPRIM_DEVICE u32 load_keys(const Contest& contest, ItemRange items, i32 offset, u32 width, Key (&keys)[group_items]) {
  const Bindings& bound = contest.bound;
  const u32 step = width * run;
  Item loaded[group_rows][run] = {};
  u32 mask = 0;
  if (offset >= 0 && offset + (group_rows - 1) * step + run <= items.count && In::holds_runs<run>(bound)) {
#pragma unroll
    for (u32 row = 0; row < group_rows; ++row) In::load_run(bound, items.first + (offset + row * step), loaded[row]);
    mask = (1U << group_items) - 1;
  } else {
#pragma unroll
    for (u32 row = 0; row < group_rows; ++row)
      mask |= load_run(bound, items, offset + row * step, loaded[row]) << row * run;
  }
#pragma unroll
  for (u32 bit = 0; bit < group_items; ++bit) keys[bit] = contest.key(loaded[bit / run][bit % run]);
  return mask;
}

// Each lane offers its best item, then its next best, until none has one that beats the k-th.
GPUPRIM_DEVICE void offer_keys(const Key (&keys)[group_items], u32 pending, i32 offset, Leaders& leaders) {
  for (;;) {
#pragma unroll
    for (u32 bit = 0; bit < group_items; ++bit) {
      if (keys[bit] > leaders.last.key) pending &= ~(1U << bit);
    }
    if (device::ballot(pending != 0) == 0) return;

    Key best = ~Key{0};
    u32 chosen = 0;
#pragma unroll
    for (u32 bit = group_items; bit-- > 0;) {
      const Key key = keys[bit];
      const bool better = (pending >> bit & 1) != 0 && key <= best;
      best = better ? key : best;
      chosen = better ? bit : chosen;
    }
    const u32 index = offset + chosen / run * leaders.width * run + chosen % run;
    pending = leaders.add({best, pending != 0 ? index : ~Index{0}}) ? pending & ~(1U << chosen) : 0;
  }
}

GPUPRIM_DEVICE void find_leaders(const Contest& contest, ItemRange items, Leaders& leaders) {
  // Runs start at a multiple of their length, and so perhaps before the segment.
  auto offset = static_cast<i32>(leaders.place() * run - static_cast<u32>(items.first) % run);
  for (; device::ballot(offset < static_cast<i32>(items.count)) != 0; offset += leaders.width * group_items) {
    Key keys[group_items];
    const u32 pending = load_keys(contest, items, offset, leaders.width, keys);
    offer_keys(keys, pending, offset, leaders);
  }
}

GPUPRIM_DEVICE void list_segment(const Contest& contest, u64 segment, u64 count) {
  const TopKArguments& arguments = contest.arguments;
  const u64 pieces = contest.pieces_of(count);
  if (pieces == 1) {
    global<u64>(arguments.wholes)[atomicAdd(&contest.listed_wholes(), 1U)] = segment;
    return;
  }
  const u64 first = atomicAdd(&contest.listed_pieces(), static_cast<u32>(pieces));
  const bool fits = first + pieces <= arguments.slots;
  if (!fits) atomic_min(&contest.listed_pieces(), static_cast<u32>(arguments.slots));
  for (u64 slot = first; slot < lesser(first + pieces, arguments.slots); ++slot) {
    global<ListedPiece>(arguments.pieces)[slot] = {segment, fits ? slot - first : ~u64{0}};
  }
}

GPUPRIM_DEVICE void top_k_groups(const TopKArguments& arguments, const Bindings& bound, NoShared&) {
  const Contest contest{arguments, bound};
  const auto width = static_cast<u32>(arguments.width);
  const u32 width_bits = bit_width(width - 1);
  const u64 segments = contest.segments().count();
  const u64 step = u64{gridDim.x} * (threads >> width_bits);
  for (u64 segment = (u64{blockIdx.x} * threads + thread_index()) >> width_bits;
       device::ballot(segment < segments) != 0; segment += step) {
    Leaders leaders{width, contest.wanted()};
    const ItemRange items = segment < segments ? contest.segments().range(segment) : ItemRange{};
    const bool is_short = items.count < arguments.short_bound;
    find_leaders(contest, is_short ? items : ItemRange{}, leaders);

    if (segment >= segments) continue;
    if (is_short && leaders.place() < leaders.wanted) contest.store(segment, items, leaders.place(), leaders.own);
    if (leaders.place() != 0) continue;
    contest.segments().report_fault(segment, arguments.status);
    if (!is_short) list_segment(contest, segment, items.count);
  }
}

GPUPRIM_KERNEL(top_k_groups, TopKArguments, NoShared, threads, blocks)

}  // namespace gpuprim::simt
