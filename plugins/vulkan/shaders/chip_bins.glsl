// What the two sorts on chip share, as plugins/simt/chip_bins.cuh describes.
//
// It follows the definitions of `Entry`, an integer of ENTRY_WORDS words, and of `extra_words` for the includer's use.

const u32 bins = 1u << finish_bin_bits;
const u32 bins_each = bins / finish_threads;

// A warp orders its entries with `halo` of them on either side, so it sees the whole of any bin that it touches.
// Each lane takes an odd number more, and enough that ordinary bins fit however few the lanes are.
const u32 halo_each = 32u / lanes | 1u;
const u32 halo = lanes * halo_each / 2u;
const u32 window_items = finish_items + halo_each;

// In turn the bins' counters, the counters of a radix pass, and the entries between their halos.
const u32 pool_words = max(max(bins + lanes, rank_counters), (finish_slots + 2u * halo) * ENTRY_WORDS);
shared u32 pool[pool_words + extra_words];
shared u32 warp_fullest[warps];
DEFINE_BLOCK_EXCLUSIVE_SUM(u32)

#if ENTRY_WORDS == 2
Entry padded_entry(u32 place) { return join_words(pool[2u * place], pool[2u * place + 1u]); }
void put_padded(u32 place, Entry entry) {
  pool[2u * place] = low_word(entry);
  pool[2u * place + 1u] = high_word(entry);
}
#else
Entry padded_entry(u32 place) { return pool[place]; }
void put_padded(u32 place, Entry entry) { pool[place] = entry; }
#endif
Entry entry_at(u32 place) { return padded_entry(halo + place); }
void put_entry(u32 place, Entry entry) { put_padded(halo + place, entry); }

#define COUNTERS pool
const u32 ranked_items = finish_items;
#include "plugins/vulkan/shaders/radix_rank.glsl"

// The job in hand, and the range of its keys.
SortJob job;
KeyRange range;

u32 slot(u32 k) { return k * finish_threads + thread_index(); }

// Which of a thread's slots hold items. Each phase looks again, or the compiler would keep the results of all the tests
// in registers.
shared u32 job_count;
i32 own_left;
void look_at_count() { own_left = i32(job_count - thread_index()); }
bool has(u32 k) { return i32(k * finish_threads) < own_left; }

// The includer defines it. It counts from the lowest key.
Key key_of_entry(Entry entry);

void load_job(out Item items[finish_items]) {
  const u64 first = job.first + thread_index();
  LOAD_ITEMS(job.from, first, job.count - thread_index(), finish_threads, items)
  look_at_count();
}

// Gives the bits of their range. The block passes a barrier here.
u32 find_keys(Item items[finish_items], out Key keys[finish_items]) {
  range = no_keys;
  FOR_EACH(k, finish_items) {
    keys[k] = key_of(items[k]);
    if (k != 0u) keys[k] = choose(has(k), keys[k], keys[0]);
    widen(range, keys[k], keys[k]);
  }
  range = across_block(has(0u) ? range : no_keys);
  return bits_of(range);
}

// The thread stores `item`, an expression over k, for its slot k.
#define STORE_JOB(k, item)                                                                                    \
  {                                                                                                           \
    const u64 first = job.first + thread_index();                                                             \
    const u32 left = u32(wanted_of(job.first, job.count)) - thread_index();                                   \
    if (fills_head()) {                                                                                       \
      FOR_EACH_LEFT(k, finish_items, finish_threads, left, Head_store(first, k * finish_threads, item))       \
    } else {                                                                                                  \
      FOR_EACH_LEFT(k, finish_items, finish_threads, left, Out_store(first, k * finish_threads, item))        \
    }                                                                                                         \
  }

// Slots past the end count in a spare bin for each lane, which saves a branch.
u32 spare_bin() { return bins + lane_index(); }

void clear_bins() {
  FOR_EACH(k, bins_each) pool[slot(k / 4u) * 4u + k % 4u] = 0u;
  if (thread_index() < lanes) pool[spare_bin()] = 0u;
}

// Neighbouring threads take their runs of four bins in different orders, to keep to different banks.
const u32 runs_each = bins_each / 4u;
u32 run_at(u32 k) { return k ^ thread_index() * runs_each / 8u % runs_each; }
#define OWN_BIN(k, bin) pool[(thread_index() * runs_each + run_at(k)) * 4u + bin]

// Turns the bins' counts into their starts, and gives the largest count. Barriers come before and after.
u32 scan_bins() {
  barrier();
  uvec4 counts[runs_each];
  u32 run_totals[runs_each];
  u32 total = 0u;
  u32 fullest = 0u;
  FOR_EACH(k, runs_each) {
    counts[k] = uvec4(OWN_BIN(k, 0u), OWN_BIN(k, 1u), OWN_BIN(k, 2u), OWN_BIN(k, 3u));
    run_totals[k] = counts[k].x + counts[k].y + counts[k].z + counts[k].w;
    total += run_totals[k];
    fullest = max(max(max(fullest, counts[k].x), counts[k].y), max(counts[k].z, counts[k].w));
  }
  fullest = warp_max(fullest);
  if (lane_index() == 0u) warp_fullest[warp_index()] = fullest;
  const u32 thread_start = block_exclusive_sum(total);
  FOR_EACH(k, runs_each) {
    u32 start = thread_start;
    FOR_EACH(other, runs_each) start += choose(run_at(other) < run_at(k), run_totals[other], 0u);
    [[unroll]] for (u32 bin = 0u; bin < 4u; ++bin) {
      OWN_BIN(k, bin) = start;
      start += counts[k][bin];
    }
  }
  if (thread_index() < lanes) {
    // The lanes from this one on have one more slot past the end.
    const u32 first_fuller = job.count % lanes;
    const u32 fewer = finish_slots / lanes - job.count / lanes - 1u;
    pool[spare_bin()] = job.count + lane_index() * fewer + max(lane_index(), first_fuller) - first_fuller;
  }
  FOR_WARPS_OF_LANE(warp) fullest = max(fullest, warp_fullest[warp]);
  barrier();
  return warp_max(fullest, warps);
}

// The halos are padding that never moves.
void pad_entries() {
  if (thread_index() >= halo) return;
  put_padded(thread_index(), Entry(0));
  put_entry(finish_slots + thread_index(), ~Entry(0));
}

void order_pair(inout Entry first, inout Entry second) {
#if ENTRY_WORDS == 2
  const bool exchanges = second < first;
  const Entry low = choose(exchanges, second, first);
  second = choose(exchanges, first, second);
#else
  const Entry low = min(first, second);
  second = max(first, second);
#endif
  first = low;
}

// An odd-even transposition sort, which orders n neighbours in n rounds. Entries past the end must be no less than the
// others.
void order_within_bins(u32 rounds) {
  const u32 warp_first = warp_index() * lanes * finish_items;
  const bool busy = warp_first < job.count;
  const u32 in_window = lane_index() * window_items;
  Entry window[window_items];
  FOR_EACH(k, window_items) window[k] = padded_entry(warp_first + in_window + k);
  barrier();
  [[dont_unroll]] for (u32 round = 0u; agreed(busy && round < rounds); round += 2u) {
    FOR_EACH(k, window_items / 2u) order_pair(window[2u * k], window[2u * k + 1u]);
    const Entry before = gpuprim_shuffle_up(window[window_items - 1u], 1u);
    const Entry after = gpuprim_shuffle_down(window[0], 1u);
    FOR_EACH(k, window_items / 2u - 1u) order_pair(window[2u * k + 1u], window[2u * k + 2u]);
    if (lane_index() != 0u) window[0] = max(window[0], before);
    if (lane_index() != lanes - 1u) window[window_items - 1u] = min(window[window_items - 1u], after);
  }
  // Entries that share a test are stored together.
  const u32 together = window_items % 4u == 0u && halo % 4u == 0u ? 4u : 2u;
  FOR_EACH(piece, window_items / together) {
    if (in_window + piece * together - halo < lanes * finish_items) {
      FOR_EACH(k, together) put_padded(warp_first + in_window + piece * together + k, window[piece * together + k]);
    }
  }
  barrier();
}

// Stably and least digit first, by the bits from `shift` up to `bits`. During a pass the entries are in registers,
// which frees the pool.
void order_by_radix(u32 shift, u32 bits) {
  const u32 rows = ceil_div(job.count, finish_threads);
  const u32 first = warp_index() * rows * lanes + lane_index();
  [[dont_unroll]] for (; agreed(shift < bits); shift += digit_bits) {
    Entry held[finish_items];
    u32 places[finish_items];
    FOR_EACH(k, finish_items) {
      const u32 place = first + k * lanes;
      const bool present = place < job.count;
      held[k] = entry_at(choose(present, place, 0u));
      places[k] = choose(present, u32(key_of_entry(held[k]) >> shift) % digits, no_digit(true));
    }
    barrier();
    clear_ranks(true);
    barrier();
    rank_in_order(places, rows);
    barrier();
    const u32 start = block_exclusive_sum(count_of_digit(true));
    if (thread_index() < digits) start_digit_at(true, start << 16);
    barrier();
    FOR_EACH(k, finish_items) {
      if (k < rows) places[k] = position_of(true, places[k]) >> 16;
    }
    barrier();
    FOR_EACH(k, finish_items) {
      if (k < rows) put_entry(places[k], held[k]);
    }
    barrier();
  }
}
