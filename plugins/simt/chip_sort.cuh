// Sorts a range that fits in shared memory, stably, and writes it to the output.
//
// The items stay where they were loaded. What is sorted is a tag for each: the top bits of its key within the range's
// keys, then its index. Tags are dealt into about as many bins as there are items, and the few that share a bin are put
// in order by exchanges between neighbours. Where keys crowd into a bin, radix passes order the indices instead.
#pragma once

#include "plugins/simt/radix_rank.cuh"
#include "plugins/simt/sort_items.cuh"

namespace gpuprim::simt {

constexpr u32 finish_warps = finish_threads / lanes;
constexpr u32 finish_slots = finish_threads * finish_items;
// The top bit of a tag marks a slot past the end. Those have a bin for each lane, after the others.
constexpr u32 tag_key_bits = 31 - finish_index_bits;
constexpr u32 tag_index_mask = (1U << finish_index_bits) - 1;
constexpr u32 tag_bin_shift = 31 - finish_bin_bits;
constexpr u32 bins = 1U << finish_bin_bits;
constexpr u32 bins_each = bins / finish_threads;

// A block reads the descriptions of this many of its jobs at once.
constexpr u32 jobs_at_once = 16;

// A warp orders its tags together with `halo` of them on either side, so it sees the whole of any bin that it touches.
constexpr u32 halo = lanes / 2;
constexpr u32 window_items = finish_items + 1;
static_assert(window_items % 2 == 0 && bins_each % 4 == 0);

struct FinishShared {
  Item items[finish_capacity];
  union {
    Run<u32, 4> bin_runs[(bins + lanes) / 4];
    struct {
      alignas(16) u32 padded[finish_slots + 2 * halo];
      u8 run_lengths[finish_slots / 2];
    } tagged;
    struct {
      RadixRank<finish_threads> ranking;
      u16 order[finish_slots];
    } radix;
  };
  SortJob jobs[jobs_at_once + 1];
  Key warp_ranges[2][finish_warps];
  u32 warp_totals[finish_warps];
  u32 warp_fullest[finish_warps];

  GPUPRIM_DEVICE u32* bin_counters() { return reinterpret_cast<u32*>(bin_runs); }
  GPUPRIM_DEVICE u32* tags() { return tagged.padded + halo; }
};

class ChipSort {
 public:
  GPUPRIM_DEVICE ChipSort(const Sorting& sorting, const SortJob& job, FinishShared& shared)
      : sorting_(sorting), job_(job), shared_(shared) {}

  // The block must pass a barrier before it uses `shared` again.
  GPUPRIM_DEVICE void run() {
    Key keys[finish_items];
    const bool distinct = load(keys);
    const u32 bits = range_.bits();
    if (bits == 0) return store([](u32 place) { return place; });

    u32 tags[finish_items];
    count_bins(keys, bits, tags);
    const bool keeps_order = always_stable ? (__syncthreads(), true) : __syncthreads_or(distinct);
    const u32 fullest = scan_bins();
    const bool bins_suffice = bits <= finish_bin_bits && !keeps_order;
    if (!bins_suffice && fullest > halo + 1) {
      if (!keeps_order) order_by_low_bits();
      order_by_radix(keeps_order ? 0 : finish_bin_bits, bits);
      return store([&](u32 place) { return shared_.radix.order[place]; });
    }

    deal_tags(tags);
    if (!bins_suffice) order_within_bins(fullest);
    if (bits > tag_key_bits) order_equal_tags();
    store([&](u32 place) { return shared_.tags()[place] & tag_index_mask; });
  }

 private:
  GPUPRIM_DEVICE static u32 slot(u32 k) { return k * finish_threads + thread_index(); }
  GPUPRIM_DEVICE bool has(u32 k) const {
    return static_cast<i32>(k * finish_threads) < static_cast<i32>(job_.count - thread_index());
  }
  GPUPRIM_DEVICE Key key_of(u32 index) const { return sorting_.key(shared_.items[index]); }
  GPUPRIM_DEVICE u32& bin_of(u32 tag) const { return shared_.bin_counters()[tag >> tag_bin_shift]; }

  GPUPRIM_DEVICE void clear_bins() {
#pragma unroll
    for (u32 k = 0; k < bins_each / 4; ++k) shared_.bin_runs[slot(k)] = {};
    if (thread_index() < lanes) shared_.bin_counters()[bins + thread_index()] = 0;
  }

  // Also finds the keys' range and clears the bins. Tells whether this thread saw an item whose order must be kept.
  GPUPRIM_DEVICE bool load(Key (&keys)[finish_items]) {
    Item items[finish_items];
    sorting_.load<finish_threads>(job_.from, job_.first + thread_index(), job_.count - thread_index(), items);
    clear_bins();
    bool distinct = false;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      if (finish_capacity == finish_slots || has(k)) shared_.items[slot(k)] = items[k];
      keys[k] = k == 0 || has(k) ? sorting_.key(items[k]) : keys[0];
      range_.add(keys[k], keys[k]);
      distinct |= sorting_.is_distinct(items[k]);
    }
    range_ = (has(0) ? range_ : KeyRange{}).across_block(shared_.warp_ranges);
    return distinct;
  }

  // Makes the tags. For now each holds, instead of its index, some place within its bin.
  GPUPRIM_DEVICE void count_bins(const Key (&keys)[finish_items], u32 bits, u32 (&tags)[finish_items]) {
    const u32 past_end = (bins + lane_index()) << tag_bin_shift;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      const Key at_top = static_cast<Key>(keys[k] - range_.lowest) << (bits_of<Key> - bits);
      const u32 tag = has(k) ? static_cast<u32>(at_top >> (bits_of<Key> - 31)) : past_end;
      tags[k] = (tag & ~tag_index_mask) | atomicAdd(&bin_of(tag), 1U);
    }
  }

  // Turns the bins' counts into their starts, and gives the largest count.
  GPUPRIM_DEVICE u32 scan_bins() {
    constexpr u32 runs = bins_each / 4;
    // Neighbouring threads take their runs in different orders, to keep to different banks.
    auto run_at = [](u32 k) { return k ^ (thread_index() * runs / 8 % runs); };
    Run<u32, 4> counts[runs];
    u32 totals[runs] = {};
    u32 total = 0;
    u32 fullest = 0;
#pragma unroll
    for (u32 k = 0; k < runs; ++k) {
      counts[k] = shared_.bin_runs[thread_index() * runs + run_at(k)];
      for (const u32 count : counts[k].values) {
        totals[k] += count;
        fullest = greater(fullest, count);
      }
      total += totals[k];
    }
    fullest = warp_max(fullest);
    if (lane_index() == 0) shared_.warp_fullest[warp_index()] = fullest;
    const u32 thread_start = block_exclusive_sum(total, shared_.warp_totals);
#pragma unroll
    for (u32 k = 0; k < runs; ++k) {
      Run<u32, 4> starts{{thread_start}};
      for (u32 other = 0; other < runs; ++other) starts.values[0] += run_at(other) < run_at(k) ? totals[other] : 0;
      for (u32 bin = 1; bin < 4; ++bin) starts.values[bin] = starts.values[bin - 1] + counts[k].values[bin - 1];
      shared_.bin_runs[thread_index() * runs + run_at(k)] = starts;
    }
    if (thread_index() < lanes) {
      // The lanes from this one on have one more slot past the end.
      const u32 first_fuller = job_.count % lanes;
      const u32 fewer = finish_slots / lanes - job_.count / lanes - 1;
      shared_.bin_counters()[bins + lane_index()] =
          job_.count + lane_index() * fewer + greater(lane_index(), first_fuller) - first_fuller;
    }
    fullest = warp_max(shared_.warp_fullest[lane_index() % finish_warps]);
    __syncthreads();
    return fullest;
  }

  // Turns each tag's place within its bin into its place among all. The bins' memory is then free.
  GPUPRIM_DEVICE void place_tags(u32 (&tags)[finish_items]) {
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) tags[k] += bin_of(tags[k]);
    __syncthreads();
  }

  // The halos are padding that never moves.
  GPUPRIM_DEVICE void deal_tags(u32 (&tags)[finish_items]) {
    place_tags(tags);
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      shared_.tags()[tags[k] & tag_index_mask] = (tags[k] & ~tag_index_mask) + slot(k);
    }
    if (thread_index() < halo) {
      shared_.tagged.padded[thread_index()] = 0;
      shared_.tags()[finish_slots + thread_index()] = ~0U;
    }
    __syncthreads();
  }

  // An odd-even transposition sort, which orders n neighbours in n rounds.
  GPUPRIM_DEVICE void order_within_bins(u32 rounds) {
    const u32 warp_first = warp_index() * lanes * finish_items;
    const bool busy = warp_first < job_.count;
    const u32 in_window = lane_index() * window_items;
    auto* pairs = reinterpret_cast<Run<u32, 2>*>(shared_.tagged.padded + warp_first + in_window);
    u32 tags[window_items] = {};
    auto order = [&](u32 k) {
      const u32 low = lesser(tags[k], tags[k + 1]);
      tags[k + 1] = greater(tags[k], tags[k + 1]);
      tags[k] = low;
    };
    if (busy) {
#pragma unroll
      for (u32 k = 0; k < window_items; k += 2) {
        const Run<u32, 2> pair = pairs[k / 2];
        tags[k] = pair.values[0];
        tags[k + 1] = pair.values[1];
      }
#pragma unroll 1
      for (u32 round = 0; round < rounds; round += 2) {
#pragma unroll
        for (u32 k = 0; k < window_items; k += 2) order(k);
        const u32 before = device::shuffle_up(tags[window_items - 1], 1);
        const u32 after = device::shuffle_down(tags[0], 1);
#pragma unroll
        for (u32 k = 1; k + 1 < window_items; k += 2) order(k);
        if (lane_index() != 0) tags[0] = greater(tags[0], before);
        if (lane_index() != lanes - 1) tags[window_items - 1] = lesser(tags[window_items - 1], after);
      }
    }
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < window_items; k += 2) {
      if (busy && in_window + k - halo < lanes * finish_items) pairs[k / 2] = {{tags[k], tags[k + 1]}};
    }
    __syncthreads();
  }

  // Tags hold only the top bits of wide keys. The rare runs that agree in those are ordered by their whole keys.
  GPUPRIM_DEVICE void order_equal_tags() {
    u32* tags = shared_.tags();
    auto agree = [](u32 a, u32 b) { return (a ^ b) <= tag_index_mask; };
    u32 followed = 0;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      if (slot(k) + 1 < job_.count && agree(tags[slot(k)], tags[slot(k) + 1])) followed |= 1U << k;
    }
    // A run belongs to the thread of its first tag. Its end is marked before any tag moves.
    u32 leads = 0;
    for (; followed != 0; followed &= followed - 1) {
      const u32 k = node::ctz(followed);
      const u32 first = slot(k);
      if (first != 0 && agree(tags[first - 1], tags[first])) continue;
      u32 end = first + 2;
      while (end < job_.count && agree(tags[first], tags[end])) ++end;
      shared_.tagged.run_lengths[first / 2] = end - first;
      leads |= 1U << k;
    }
    __syncthreads();
    for (; leads != 0; leads &= leads - 1) {
      const u32 first = slot(node::ctz(leads));
      insertion_sort(tags + first, shared_.tagged.run_lengths[first / 2]);
    }
    __syncthreads();
  }

  GPUPRIM_DEVICE void insertion_sort(u32* tags, u32 count) const {
#pragma unroll 1
    for (u32 next = 1; next < count; ++next) {
      const u32 tag = tags[next];
      const Key key = key_of(tag & tag_index_mask);
      u32 place = next;
#pragma unroll 1
      for (; place > 0 && key < key_of(tags[place - 1] & tag_index_mask); --place) tags[place] = tags[place - 1];
      tags[place] = tag;
    }
  }

  // A first radix pass, wider and quicker than the others, that keeps no order.
  GPUPRIM_DEVICE void order_by_low_bits() {
    clear_bins();
    Key keys[finish_items];
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) keys[k] = key_of(has(k) ? slot(k) : 0);
    __syncthreads();
    u32 tags[finish_items];
    count_bins(keys, finish_bin_bits, tags);
    __syncthreads();
    scan_bins();
    place_tags(tags);
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) shared_.radix.order[tags[k] & tag_index_mask] = slot(k);
    __syncthreads();
  }

  // Least digit first, on the items' indices, which are in order of the first `sorted_bits` already.
  GPUPRIM_DEVICE void order_by_radix(u32 sorted_bits, u32 bits) {
    RadixRank<finish_threads>& ranking = shared_.radix.ranking;
    const u32 rows = ceil_div<u32>(job_.count, finish_threads);
    const u32 first = warp_index() * rows * lanes + lane_index();
#pragma unroll 1
    for (u32 shift = sorted_bits; shift < bits; shift += digit_bits) {
      ranking.clear<true>();
      warp_sync();
      // Values that only some paths set would take up their registers throughout the kernel.
      u32 indices[finish_items] = {};
      u32 ranks[finish_items] = {};  // the digit is kept in the low bits
#pragma unroll
      for (u32 k = 0; k < finish_items; ++k) {
        // With a `break`, hipRTC keeps the loop rolled and the arrays in device memory.
        if (k >= rows) continue;
        const u32 place = first + k * lanes;
        u32 digit = digits - 1;
        if (place < job_.count) {
          indices[k] = shift == 0 ? place : shared_.radix.order[place];
          digit = static_cast<u32>(static_cast<Key>(key_of(indices[k]) - range_.lowest) >> shift) % digits;
        }
        ranks[k] = ranking.rank<true>(digit) * digits + digit;
      }
      __syncthreads();
      const u32 start = block_exclusive_sum(ranking.count<true>(), ranking.warp_totals);
      if (thread_index() < digits) ranking.start_at<true>(start);
      __syncthreads();
#pragma unroll
      for (u32 k = 0; k < finish_items; ++k) {
        if (k >= rows) continue;
        shared_.radix.order[ranking.position<true>(ranks[k] % digits, ranks[k] / digits)] = indices[k];
      }
      __syncthreads();
    }
  }

  // `index_at` tells which item belongs at a place.
  template <class IndexAt>
  GPUPRIM_DEVICE void store(IndexAt index_at) const {
    const u64 first = job_.first + thread_index();
    const auto left = static_cast<i32>(sorting_.wanted(job_.first, job_.count) - thread_index());
    const auto store_in = [&](auto sink) {
#pragma unroll
      for (u32 k = 0; k < finish_items; ++k) {
        if (static_cast<i32>(k * finish_threads) >= left) continue;
        sink.store(sorting_.bound, first + k * finish_threads, shared_.items[index_at(slot(k))]);
      }
    };
    sorting_.fills_head() ? store_in(Head{}) : store_in(Out{});
  }

  const Sorting& sorting_;
  const SortJob job_;
  FinishShared& shared_;
  KeyRange range_;
};

// With no list of jobs, all the items are one job.
GPUPRIM_DEVICE void sort_finish(const SortArguments& arguments, const Bindings& bound, FinishShared& shared) {
  const Sorting sorting{arguments, bound};
  const bool listed = arguments.jobs != 0;
  const SortJob whole{0, static_cast<u32>(item_count(bound)), static_cast<Place>(arguments.from)};
  const u32 jobs = listed ? sorting.totals().jobs : whole.count != 0;

  for (u32 first = blockIdx.x; first < jobs; first += jobs_at_once * gridDim.x) {
    if (thread_index() <= jobs_at_once) {
      const u32 index = first + thread_index() * gridDim.x;
      shared.jobs[thread_index()] = index >= jobs ? SortJob{} : listed ? global<SortJob>(arguments.jobs)[index] : whole;
    }
    __syncthreads();
#pragma unroll 1
    for (u32 k = 0; k < jobs_at_once && first + k * gridDim.x < jobs; ++k) {
      const SortJob& next = shared.jobs[k + 1];
      if (thread_index() == finish_threads - 1) sorting.prefetch(next.from, next.first, next.count);
      ChipSort(sorting, shared.jobs[k], shared).run();
      __syncthreads();
    }
  }
}

GPUPRIM_KERNEL(sort_finish, SortArguments, FinishShared, finish_threads, finish_blocks)

}  // namespace gpuprim::simt
