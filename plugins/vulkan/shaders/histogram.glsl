// Counts[b] = how many items of In have Bin b. A block counts in shared memory, and adds to Counts when it ends.
//
// Its counters stand for bins, or with `by_value` for the values of a byte, whose bins are then found once. With
// `cached` there are too many bins: those that come first claim a counter, and the others are added to Counts at once.
#include "plugins/vulkan/shaders/tile.glsl"

const u32 byte_values = 256u;
const u32 cache_slots = counters / 2u;

// The copies of a counter lie side by side. In a cache, the second half holds 1 + the bin that has claimed each.
shared u32 block_counts[counters + spare_counters];

// Keys are what counters stand for.
u32 key_count() { return BY_VALUE != 0 ? byte_values : u32(arguments.bins); }
u32 copy_count() { return BY_VALUE != 0 ? counters / byte_values : u32(arguments.copies); }
// The key of items that are not counted. Its counter is never read, and saves a branch.
u32 spare_key() { return key_count(); }

u32 bin_of(In_Item item) { return Bin_apply(item, item).words[0]; }

// A 64-bit count is two words, and whoever wraps the low one carries.
void add_to_counts(u32 bin, u32 amount) {
  U32s count = U32s(Counts_address0(u64(bin)));
  if (Counts_BYTES == 4 || high_word(call_length()) == 0u) {
    atomicAdd(count.at[0], amount);
  } else if (atomicAdd(count.at[0], amount) > ~amount) {
    atomicAdd(count.at[1], 1u);
  }
}

void add(u32 key, u32 amount) {
#if CACHED
  const u32 slot = key * 0x9E3779B1u / (~0u / cache_slots + 1u);
  u32 claim =
      atomicLoad(block_counts[cache_slots + slot], gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
  if (claim == 0u) claim = atomicCompSwap(block_counts[cache_slots + slot], 0u, key + 1u);
  if (claim == 0u || claim == key + 1u) {
    atomicAdd(block_counts[slot], amount);
  } else {
    add_to_counts(key, amount);
  }
#else
  atomicAdd(block_counts[key * copy_count() + (thread_index() & (copy_count() - 1u))], amount);
#endif
}

void flush() {
  const u32 copies = copy_count();
  for (u32 slot = thread_index(); slot < (CACHED != 0 ? cache_slots : key_count()); slot += threads) {
    u32 total = 0u;
    for (u32 k = 0u; k < copies; ++k) total += block_counts[slot * copies + ((slot + k) & (copies - 1u))];
    if (total == 0u) continue;
#if CACHED
    const u32 bin = block_counts[cache_slots + slot] - 1u;
#elif BY_VALUE
    const u32 bin = bin_of(In_Item(u32[](slot)));
#else
    const u32 bin = slot;
#endif
    if (bin < u32(arguments.bins)) add_to_counts(bin, total);
  }
}

#if BY_VALUE
// Each lane has its own copies, so nothing can be crowded.
void count_share(Share share) {
#if USES_RUNS
  if (share.full && In_holds_runs()) {
    In_Item items[rows][run];
    FOR_EACH_ROW(row) items[row] = In_run_at(share.first, offset_of(row, 0u));
    FOR_EACH_ITEM(row, k) add(items[row][k].words[0], 1u);
    return;
  }
#endif
  FOR_EACH_ITEM(row, k) {
    if (has(share, row, k)) add(In_at(share.first, offset_of(row, k)).words[0], 1u);
  }
}
#else
// A bin that holds many items would make lanes wait for each other, so it is counted apart.
void count_crowded(u32 bins[rows][run], u32 crowded) {
  u32 in_crowded = 0u;
  FOR_EACH_ITEM(row, k) {
    const u32 bin = bins[row][k];
    in_crowded += u32(bin == crowded);
    if (bin != crowded && bin != spare_key()) add(bin, 1u);
  }
  in_crowded = warp_sum(in_crowded);
  if (lane_index() == 0u && crowded != spare_key()) add(crowded, in_crowded);
}

void count_share(Share share) {
  In_Item items[rows][run];
  LOAD_SHARE(In, share, items)
  u32 bins[rows][run];
  FOR_EACH_ITEM(row, k) bins[row][k] = min(bin_of(items[row][k]), spare_key());
  if (!share.full) {
    FOR_EACH_ITEM(row, k) bins[row][k] = has(share, row, k) ? bins[row][k] : spare_key();
  }

  const u32 first = gpuprim_shuffle(bins[0][0], 0u);
  if (CACHED != 0 || count_lanes(ballot(bins[0][0] == first)) > lanes / 4u) {
    count_crowded(bins, first);
  } else {
    FOR_EACH_ITEM(row, k) add(bins[row][k], 1u);
  }
}
#endif

void histogram() {
  const u64 count = item_count();
  if (u64(block_index()) * tile_items >= count) return;
  const u32 used = CACHED != 0 ? counters : key_count() * copy_count();
  for (u32 word = thread_index(); word < used; word += threads) block_counts[word] = 0u;
  barrier();
  FOR_EACH_TILE(tile, count) count_share(share_of_tile(tile, count));
  barrier();
  flush();
}

void clear_counts() {
  for (u32 bin = block_index() * threads + thread_index(); bin < u32(arguments.bins); bin += block_count() * threads) {
    Counts_store(u64(bin), 0u, ZERO(Counts_Item));
  }
}
