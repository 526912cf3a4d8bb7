// Sorts a range that fits in shared memory, stably, and writes it to the output.
//
// The items stay where they were loaded. What is sorted is a tag for each: the top bits of its key within the range's
// keys, then its index. Tags are dealt into about as many bins as there are items, and the few that share a bin are put
// in order by exchanges between neighbours. Where keys crowd into a bin, radix passes order the indices instead.

const u32 finish_slots = finish_threads * finish_items;
const u32 tag_key_bits = 32u - finish_index_bits;
const u32 tag_index_mask = (1u << finish_index_bits) - 1u;
const u32 bins = 1u << finish_bin_bits;
const u32 bins_each = bins / finish_threads;

// A warp orders its tags together with `halo` of them on either side, so it sees the whole of any bin that it touches.
// Each lane takes an odd number more, and enough that ordinary bins fit however few the lanes are.
const u32 halo_each = 32u / lanes | 1u;
const u32 halo = lanes * halo_each / 2u;
const u32 window_items = finish_items + halo_each;

// In turn the bins' counters, the counters of a radix pass, and the tags between their halos.
const u32 pool_words = max(max(bins + lanes, rank_counters), finish_slots + 2u * halo);
shared u32 pool[pool_words + (FINISH_HOLDS_KEYS != 0 ? finish_slots : 0u)];
shared u32 warp_fullest[warps];
DEFINE_BLOCK_EXCLUSIVE_SUM(u32)
#define TAG(place) pool[halo + place]

#define COUNTERS pool
const u32 ranked_items = finish_items;
#include "plugins/vulkan/shaders/radix_rank.glsl"

// The job in hand, and the range of its keys.
SortJob job;
KeyRange range;

u32 slot(u32 k) { return k * finish_threads + thread_index(); }
bool has(u32 k) { return i32(k * finish_threads) < i32(job.count - thread_index()); }

#if FINISH_HOLDS_KEYS
// Items of two words stay in registers, with their keys after the tags, until the order is known. Then they take all
// the pool. So a job of pairs can be as long as one of keys.
Item kept[finish_items];

void keep_item(u32 k, Item item) {
  kept[k] = item;
  pool[pool_words + slot(k)] = key_of(item);
}
Key key_of_tag(u32 tag) { return pool[pool_words + (tag & tag_index_mask)]; }

void share_kept_items() {
  barrier();
  FOR_EACH(k, finish_items) {
    pool[slot(k)] = kept[k].words[0];
    pool[pool_words + slot(k)] = kept[k].words[1];
  }
  barrier();
}
Item shared_item(u32 index) { return Item(u32[](pool[index], pool[pool_words + index])); }
#else
DEFINE_SHARED_ITEMS(finish_capacity)

void keep_item(u32 k, Item item) {
  if (finish_capacity == finish_slots || has(k)) share_item(slot(k), item);
}
Key key_of_tag(u32 tag) { return key_of(shared_item(tag & tag_index_mask)); }
void share_kept_items() {}
#endif

// The bins that one thread sums lie a block's width apart, so that lanes use different banks.
u32 counter_of(u32 tag) {
  const u32 bin = tag >> (32u - finish_bin_bits);
  return bin % bins_each * finish_threads + bin / bins_each;
}

// Also finds the keys' range and clears the bins. Tells whether this thread saw an item whose order must be kept.
bool load_job(out Key keys[finish_items]) {
  const u64 first = job.first + thread_index();
  const i32 left = i32(job.count - thread_index());
  Item items[finish_items];
  LOAD_ITEMS(job.from, first, left, finish_threads, items)
  FOR_EACH(k, bins_each) pool[slot(k)] = 0u;
  bool distinct = false;
  range = no_keys;
  FOR_EACH(k, finish_items) {
    keep_item(k, items[k]);
    keys[k] = key_of(items[k]);
    if (!has(k)) keys[k] = keys[0];
    widen(range, keys[k], keys[k]);
    if (is_distinct(items[k])) distinct = true;
  }
  range = across_block(has(0u) ? range : no_keys);
  return distinct;
}

// Makes the tags. For now each holds, instead of its index, some place within its bin. Slots past the end count in
// a spare word for each lane, which saves a branch.
void count_bins(Key keys[finish_items], u32 bits, out u32 tags[finish_items]) {
  FOR_EACH(k, finish_items) {
    const Key at_top = keys[k] - range.lowest << (key_width - bits);
    tags[k] = u32(at_top >> (key_width - 32u));
    const u32 place = atomicAdd(pool[has(k) ? counter_of(tags[k]) : bins + lane_index()], 1u);
    tags[k] = (tags[k] & ~tag_index_mask) | (place & tag_index_mask);
  }
  barrier();
}

// Turns the bins' counts into their starts, and gives the largest count. `distinct` becomes that of the whole block.
u32 scan_bins(inout bool distinct) {
  const u32 distinct_flag = 1u << 31;
  u32 counts[bins_each];
  u32 total = 0u;
  u32 fullest = 0u;
  FOR_EACH(k, bins_each) {
    counts[k] = pool[slot(k)];
    total += counts[k];
    fullest = max(fullest, counts[k]);
  }
  const u32 of_warp = warp_max(fullest) | (subgroupAny(distinct) ? distinct_flag : 0u);
  if (lane_index() == 0u) warp_fullest[warp_index()] = of_warp;
  u32 start = block_exclusive_sum(total);
  FOR_EACH(k, bins_each) {
    pool[slot(k)] = start;
    start += counts[k];
  }
  FOR_WARPS_OF_LANE(warp) {
    fullest = max(fullest, warp_fullest[warp] & ~distinct_flag);
    if (warp_fullest[warp] >= distinct_flag) distinct = true;
  }
  distinct = ALWAYS_STABLE != 0 || subgroupAny(distinct);
  barrier();
  return warp_max(fullest, warps);
}

// The tags take the bins' memory. Those past the end, and the halos, are padding that never moves.
void deal_tags(u32 tags[finish_items]) {
  FOR_EACH(k, finish_items) tags[k] += pool[counter_of(tags[k])];
  barrier();
  FOR_EACH(k, finish_items) {
    TAG((has(k) ? tags[k] & tag_index_mask : slot(k))) = has(k) ? (tags[k] & ~tag_index_mask) | slot(k) : ~0u;
  }
  if (thread_index() < halo) {
    pool[thread_index()] = 0u;
    TAG(finish_slots + thread_index()) = ~0u;
  }
  barrier();
}

void order_pair(inout u32 first, inout u32 second) {
  const u32 low = min(first, second);
  second = max(first, second);
  first = low;
}

// An odd-even transposition sort, which orders n neighbours in n rounds.
void order_within_bins(u32 rounds) {
  const u32 warp_first = warp_index() * lanes * finish_items;
  const bool busy = warp_first < job.count;
  const u32 in_window = lane_index() * window_items;
  u32 tags[window_items];
  FOR_EACH(k, window_items) tags[k] = pool[warp_first + in_window + k];
  [[dont_unroll]] for (u32 left = busy ? ceil_div(rounds, 2u) : 0u; left != 0u; --left) {
    FOR_EACH(k, window_items / 2u) order_pair(tags[2u * k], tags[2u * k + 1u]);
    const u32 before = gpuprim_shuffle_up(tags[window_items - 1u], 1u);
    const u32 after = gpuprim_shuffle_down(tags[0], 1u);
    FOR_EACH(k, window_items / 2u - 1u) order_pair(tags[2u * k + 1u], tags[2u * k + 2u]);
    if (lane_index() != 0u) tags[0] = max(tags[0], before);
    if (lane_index() != lanes - 1u) tags[window_items - 1u] = min(tags[window_items - 1u], after);
  }
  barrier();
  FOR_EACH(k, window_items) {
    if (busy && in_window + k - halo < lanes * finish_items) pool[warp_first + in_window + k] = tags[k];
  }
  barrier();
}

bool agree(u32 a, u32 b) { return (a ^ b) <= tag_index_mask; }

// A thread reads the tag past its run while that one's own thread may move it. Any tag of that run does as well.
u32 moving_tag(u32 place) {
  return atomicLoad(TAG(place), gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}
void move_tag(u32 place, u32 tag) {
  atomicStore(TAG(place), tag, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

void insertion_sort_run(u32 first) {
  const u32 first_tag = TAG(first);
  for (u32 next = first + 1u; next < job.count; ++next) {
    const u32 tag = moving_tag(next);
    if (!agree(tag, first_tag)) break;
    const Key key = key_of_tag(tag);
    u32 place = next;
    for (; place > first && key < key_of_tag(TAG(place - 1u)); --place) move_tag(place, TAG(place - 1u));
    move_tag(place, tag);
  }
}

// Tags hold only the top bits of wide keys. The rare runs that agree in those are ordered by their whole keys, each by
// the thread of its first tag.
void order_equal_tags() {
  u32 leads = 0u;
  FOR_EACH(k, finish_items) {
    const u32 place = slot(k);
    if (place + 1u < job.count && agree(TAG(place), TAG(place + 1u))) {
      if (place == 0u || !agree(TAG(place - 1u), TAG(place))) leads |= 1u << k;
    }
  }
  barrier();
  for (; leads != 0u; leads &= leads - 1u) insertion_sort_run(slot(u32(findLSB(leads))));
  barrier();
}

// Least digit first, on tags that are only indices. During a pass they are in registers, which frees the pool.
void order_by_radix(u32 bits) {
  const u32 rows = ceil_div(job.count, finish_threads);
  const u32 first = warp_index() * rows * lanes + lane_index();
  [[dont_unroll]] for (u32 shift = 0u; shift < bits; shift += digit_bits) {
    u32 tags[finish_items];
    u32 places[finish_items];
    FOR_EACH(k, finish_items) {
      const u32 place = first + k * lanes;
      tags[k] = 0u;
      places[k] = no_digit(true);
      if (k < rows && place < job.count) {
        tags[k] = shift == 0u ? place : TAG(place);
        places[k] = u32(key_of_tag(tags[k]) - range.lowest >> shift) % digits;
      }
    }
    barrier();
    clear_ranks(true);
    barrier();
    rank_in_order(places, rows);
    barrier();
    const u32 start = block_exclusive_sum(count_of_digit(true));
    if (thread_index() < digits) start_digit_at(true, start << 16);
    barrier();
    FOR_EACH(k, finish_items) places[k] = position_of(true, places[k]) >> 16;
    barrier();
    FOR_EACH(k, finish_items) {
      if (k < rows) TAG(places[k]) = tags[k];
    }
    barrier();
  }
}

void order_tags(Key keys[finish_items], u32 bits, bool distinct) {
  u32 tags[finish_items];
  count_bins(keys, bits, tags);
  const u32 fullest = scan_bins(distinct);
  const bool bins_suffice = bits <= finish_bin_bits && !distinct;
  if (!bins_suffice && fullest > halo + 1u) {
    order_by_radix(bits);
  } else {
    deal_tags(tags);
    if (!bins_suffice) order_within_bins(fullest);
    if (bits > tag_key_bits) order_equal_tags();
  }
}

// The block must pass a barrier before the next job.
void run_job() {
  Key keys[finish_items];
  const bool distinct = load_job(keys);
  const u32 bits = bits_of(range);
  if (bits != 0u) order_tags(keys, bits, distinct);

  // Only the store itself depends on a test, so that the reads of shared memory overlap.
  u32 indices[finish_items];
  FOR_EACH(k, finish_items) {
    const u32 index = choose(bits == 0u, slot(k), TAG(slot(k)) & tag_index_mask);
    indices[k] = choose(has(k), index, 0u);
  }
  share_kept_items();
  FOR_EACH(k, finish_items) {
    const Item item = shared_item(indices[k]);
    if (!fills_head()) {
      if (has(k)) Out_store(job.first + thread_index(), k * finish_threads, item);
    } else if (slot(k) < u32(wanted_of(job.first, job.count))) {
      Head_store(job.first + thread_index(), k * finish_threads, item);
    }
  }
}

// Past the last job comes one of no items. With no list of jobs, all the items are one.
SortJob job_at(u32 index, u32 jobs) {
  if (index >= jobs) return SortJob(0ul, 0u, 0u);
  if (arguments.jobs == 0ul) return SortJob(0ul, u32(item_count()), u32(arguments.from));
  return SortJobs(arguments.jobs).at[index];
}

// A job is read one turn ahead, so that the block does not wait for it.
void sort_finish() {
  const u32 jobs = arguments.jobs != 0ul ? TOTALS.jobs : 1u;
  SortJob next = job_at(block_index(), jobs);
  for (u32 index = block_index(); next.count != 0u; index += block_count()) {
    job = next;
    next = job_at(index + block_count(), jobs);
    run_job();
    barrier();
  }
}
