// Finds where each item of a tile goes when the tile is ordered by one digit.
//
// In order: clear; rank every item; count, and start; then position. A barrier is needed at each semicolon.
// The includer defines `ranked_items` for each thread, and the shared array COUNTERS of `rank_counters` words or more.
//
// To keep the order of equal digits, each warp holds a stretch of the tile. A team of 32 lanes or more has its own set
// of counters, and its warps take turns with them.

// The lanes whose `digit` is this one's.
LaneMask match_digit(u32 digit) {
  LaneMask same = ballot(true);
  [[unroll]] for (u32 bit = 0u; bit < digit_bits; ++bit) {
    const bool set = (digit & 1u << bit) != 0u;
    const LaneMask votes = ballot(set);
    same &= set ? votes : ~votes;
  }
  return same;
}

u32 own_counters(bool stable) { return stable ? warp_index() / team_warps * digits : 0u; }

void clear_ranks(bool stable) {
  if (stable) {
    const u32 each = rank_counters / gl_WorkGroupSize.x;
    const u32 together = min(each, 4u);
    FOR_EACH(k, each) COUNTERS[(k / together * gl_WorkGroupSize.x + thread_index()) * together + k % together] = 0u;
  } else if (thread_index() < digits) {
    COUNTERS[thread_index()] = 0u;
  }
}

// What a lane past the end of the tile ranks. If stable it is counted, as the last of the last digit.
u32 no_digit(bool stable) { return stable ? digits - 1u : digits + lane_index(); }

// The commonest digit of a few lanes, if many others share it; else no_common_digit.
const u32 no_common_digit = 2u * digits - 1u;
u32 common_digit(u32 digit) {
  u32 best = max(lanes / 8u, 2u) * 2u * digits + no_common_digit;
  GPUPRIM_FOR_EACH_POWER(tried_lane, 16u, {
    const u32 tried = gpuprim_shuffle(digit, (3u * tried_lane) % lanes);
    best = max(best, count_lanes(ballot(digit == tried)) * 2u * digits + tried);
  })
  return best % (2u * digits);
}

// A rank has, in its high half, how many items with the digit were ranked before, and in its low half the digit.
// Lanes that share a counter wait for each other, so a digit that many have is ranked by ballots.
void rank_in_any_order(inout u32 values[ranked_items]) {
  const u32 common_one = common_digit(values[0]);
  if (agreed(common_one == no_common_digit)) {
    FOR_EACH(k, ranked_items) values[k] |= TAKE_NUMBER(COUNTERS[values[k]]) << 16;
    return;
  }
  u32 commons = 0u;
  FOR_EACH(k, ranked_items) {
    const bool is_common = values[k] == common_one;
    const LaneMask peers = ballot(is_common);
    const u32 rank = TAKE_NUMBER(COUNTERS[choose(is_common, no_digit(false), values[k])]);
    values[k] |= choose(is_common, commons + count_lanes(peers & LaneMask(gl_SubgroupLtMask)), rank) << 16;
    commons += count_lanes(peers);
  }
  u32 before = 0u;
  if (lane_index() == 0u) before = atomicAdd(COUNTERS[common_one], commons) << 16;
  before = gpuprim_shuffle(before, 0u);
  FOR_EACH(k, ranked_items) values[k] += choose(values[k] % 0x10000u == common_one, before, 0u);
}

u32 rank_among(u32 digit, LaneMask peers) {
  const u32 counter = own_counters(true) + digit;
  const u32 own = COUNTERS[counter] + count_lanes(peers & LaneMask(gl_SubgroupLtMask));
  warp_sync();
  if ((peers & LaneMask(gl_SubgroupGtMask)) == LaneMask(0u)) COUNTERS[counter] = own + 1u;
  warp_sync();
  return own << 16 | digit;
}

// The whole block turns the digits of its first `rows` rows into ranks.
void rank_in_order(inout u32 values[ranked_items], u32 rows) {
#if LANES >= 32
  FOR_EACH(k, ranked_items) {
    if (k < rows) values[k] = rank_among(values[k], match_digit(values[k]));
  }
#else
  LaneMask peers[ranked_items];
  FOR_EACH(k, ranked_items) peers[k] = match_digit(values[k]);
  [[dont_unroll]] for (u32 turn = 0u; turn < team_warps; ++turn) {
    FOR_EACH(k, ranked_items) {
      if (k < rows && turn == warp_index() % team_warps) values[k] = rank_among(values[k], peers[k]);
    }
    barrier();
  }
#endif
}

// How many items have this thread's digit; 0 for the threads past the last digit.
u32 count_of_digit(bool stable) {
  if (thread_index() >= digits) return 0u;
  u32 count = COUNTERS[thread_index()];
  if (stable) {
    FOR_EACH(team, teams - 1u) count += COUNTERS[(team + 1u) * digits + thread_index()];
  }
  return count;
}

// For the first `digits` threads: sets the position of the digit's first item. Positions count in their high half, and
// all of one digit have the same low half.
void start_digit_at(bool stable, u32 position) {
  if (stable) {
    FOR_EACH(team, teams) {
      const u32 own = COUNTERS[team * digits + thread_index()];
      COUNTERS[team * digits + thread_index()] = position;
      position += own << 16;
    }
  } else {
    COUNTERS[thread_index()] = position;
  }
}

u32 position_of(bool stable, u32 rank) { return COUNTERS[own_counters(stable) + rank % digits] + (rank & 0xFFFF0000u); }
