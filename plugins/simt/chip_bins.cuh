// What the two sorts on chip share. A job's entries are dealt into about as many bins as there are entries, and the few
// that share a bin are put in order by exchanges between neighbours. Where they crowd, radix passes order them instead.
#pragma once

#include "plugins/simt/radix_rank.cuh"
#include "plugins/simt/sort_items.cuh"

namespace gpuprim::simt {

constexpr u32 finish_warps = finish_threads / lanes;
constexpr u32 finish_slots = finish_threads * finish_items;
constexpr u32 bins = 1U << finish_bin_bits;
constexpr u32 bins_each = bins / finish_threads;

// A warp orders its entries together with `halo` of them on either side, so it sees the whole of any bin that it
// touches.
constexpr u32 halo = lanes / 2;
constexpr u32 window_items = finish_items + 1;
static_assert(window_items % 2 == 0 && bins_each % 4 == 0);

GPUPRIM_DEVICE u32 slot(u32 k) { return k * finish_threads + thread_index(); }
GPUPRIM_DEVICE u32 first_of_warp() { return warp_index() * lanes * finish_items; }

// Which of a thread's slots hold items.
struct Present {
  i32 left;

  GPUPRIM_DEVICE bool operator()(u32 k) const { return static_cast<i32>(k * finish_threads) < left; }
};

struct JobWork {
  const Sorting& sorting;
  const SortJob& job;  // in shared memory

  // Each phase asks anew, or the compiler would keep the results of all the tests in registers.
  GPUPRIM_DEVICE Present present() const { return {static_cast<i32>(job.count - thread_index())}; }

  GPUPRIM_DEVICE void load(Item (&items)[finish_items]) const {
    sorting.load<finish_threads>(job.from, job.first + thread_index(), present().left, items);
  }

  // Gives their range. The block passes a barrier here.
  GPUPRIM_DEVICE KeyRange find_keys(const Item (&items)[finish_items], Key (&keys)[finish_items],
                                    Key (&warp_ranges)[2][finish_warps]) const {
    const Present has = present();
    KeyRange range;
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      keys[k] = k == 0 || has(k) ? sorting.key(items[k]) : keys[0];
      range.add(keys[k], keys[k]);
    }
    return (has(0) ? range : KeyRange{}).across_block(warp_ranges);
  }

  // The thread stores item_at(place) for places that are `Stride` apart, from `own` on.
  template <u32 Stride, class ItemAt>
  GPUPRIM_DEVICE void store(u32 own, ItemAt item_at) const {
    const u64 first = job.first + own;
    const auto left = static_cast<i32>(sorting.wanted(job.first, job.count) - own);
    const auto store_in = [&](auto sink) {
#pragma unroll
      for (u32 k = 0; k < finish_items; ++k) {
        if (static_cast<i32>(k * Stride) < left)
          sink.store(sorting.bound, first + k * Stride, item_at(own + k * Stride));
      }
    };
    sorting.fills_head() ? store_in(Head{}) : store_in(Out{});
  }
};

struct BinTotals {
  u32 of_warps[finish_warps];
  u32 fullest[finish_warps];
};

// Slots past the end count in a spare bin for each lane, which saves a branch.
struct Bins {
  Run<u32, 4> runs[(bins + lanes) / 4];

  GPUPRIM_DEVICE static u32 spare() { return bins + lane_index(); }
  GPUPRIM_DEVICE u32& operator[](u32 bin) { return reinterpret_cast<u32*>(runs)[bin]; }

  GPUPRIM_DEVICE void clear() {
#pragma unroll
    for (u32 k = 0; k < bins_each / 4; ++k) runs[slot(k)] = {};
    if (thread_index() < lanes) (*this)[spare()] = 0;
  }

  // Turns the counts of a job's `count` items into starts, and gives the largest. Barriers come before and after.
  GPUPRIM_DEVICE u32 scan(u32 count, BinTotals& totals) {
    constexpr u32 runs_each = bins_each / 4;
    // Neighbouring threads take their runs in different orders, to keep to different banks.
    auto run_at = [](u32 k) { return k ^ (thread_index() * runs_each / 8 % runs_each); };
    Run<u32, 4> counts[runs_each];
    u32 run_totals[runs_each] = {};
    u32 total = 0;
    u32 fullest = 0;
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < runs_each; ++k) {
      counts[k] = runs[thread_index() * runs_each + run_at(k)];
      for (const u32 in_bin : counts[k].values) {
        run_totals[k] += in_bin;
        fullest = greater(fullest, in_bin);
      }
      total += run_totals[k];
    }
    fullest = warp_max(fullest);
    if (lane_index() == 0) totals.fullest[warp_index()] = fullest;
    const u32 thread_start = block_exclusive_sum(total, totals.of_warps);
#pragma unroll
    for (u32 k = 0; k < runs_each; ++k) {
      Run<u32, 4> starts{{thread_start}};
      for (u32 other = 0; other < runs_each; ++other)
        starts.values[0] += run_at(other) < run_at(k) ? run_totals[other] : 0;
      for (u32 bin = 1; bin < 4; ++bin) starts.values[bin] = starts.values[bin - 1] + counts[k].values[bin - 1];
      runs[thread_index() * runs_each + run_at(k)] = starts;
    }
    if (thread_index() < lanes) {
      // The lanes from this one on have one more slot past the end.
      const u32 first_fuller = count % lanes;
      const u32 fewer = finish_slots / lanes - count / lanes - 1;
      (*this)[spare()] = count + lane_index() * fewer + greater(lane_index(), first_fuller) - first_fuller;
    }
    fullest = warp_max(totals.fullest[lane_index() % finish_warps]);
    __syncthreads();
    return fullest;
  }
};

// Entries in order of their bins. Those past the end must be no less than the others.
template <class Entry>
struct Dealt {
  alignas(16) Entry padded[finish_slots + 2 * halo];

  GPUPRIM_DEVICE Entry* entries() { return padded + halo; }

  // The halos are padding that never moves.
  GPUPRIM_DEVICE void pad() {
    if (thread_index() >= halo) return;
    padded[thread_index()] = 0;
    entries()[finish_slots + thread_index()] = ~Entry{0};
  }

  // An odd-even transposition sort, which orders n neighbours in n rounds. The whole block calls, and each warp writes
  // only its own entries.
  GPUPRIM_DEVICE void order_within_bins(u32 count, u32 rounds) {
    const bool busy = first_of_warp() < count;
    const u32 in_window = lane_index() * window_items;
    auto* pairs = reinterpret_cast<Run<Entry, 2>*>(padded + first_of_warp() + in_window);
    Entry window[window_items] = {};
    auto order = [&](u32 k) {
      const Entry low = lesser(window[k], window[k + 1]);
      window[k + 1] = greater(window[k], window[k + 1]);
      window[k] = low;
    };
#pragma unroll
    for (u32 k = 0; k < window_items; k += 2) {
      if (!busy) continue;
      const Run<Entry, 2> pair = pairs[k / 2];
      window[k] = pair.values[0];
      window[k + 1] = pair.values[1];
    }
    __syncthreads();
    if (!busy) return;
#pragma unroll 1
    for (u32 round = 0; round < rounds; round += 2) {
#pragma unroll
      for (u32 k = 0; k < window_items; k += 2) order(k);
      const Entry before = device::shuffle_up(window[window_items - 1], 1);
      const Entry after = device::shuffle_down(window[0], 1);
#pragma unroll
      for (u32 k = 1; k + 1 < window_items; k += 2) order(k);
      if (lane_index() != 0) window[0] = greater(window[0], before);
      if (lane_index() != lanes - 1) window[window_items - 1] = lesser(window[window_items - 1], after);
    }
#pragma unroll
    for (u32 k = 0; k < window_items; k += 2) {
      if (in_window + k - halo < lanes * finish_items) pairs[k / 2] = {{window[k], window[k + 1]}};
    }
  }
};

// Stably and least digit first, by the bits of key_of(entry) from `shift` up to `bits`. Every path to it must end
// in a barrier: where lanes may have parted, ptxas 13.0 can run out of predicates for the ballots.
template <class Entry, class KeyOf>
GPUPRIM_DEVICE void order_by_radix(Entry* entries, u32 count, u32 shift, u32 bits, RadixRank<finish_threads>& ranking,
                                   KeyOf key_of) {
  const u32 rows = ceil_div<u32>(count, finish_threads);
  const u32 first = warp_index() * rows * lanes + lane_index();
#pragma unroll 1
  for (; shift < bits; shift += digit_bits) {
    ranking.clear<true>();
    warp_sync();
    // Values that only some paths set would take up their registers throughout the kernel.
    Choose<sizeof(Entry) == 8, u64, u32> held[finish_items] = {};
    u32 ranks[finish_items] = {};  // the digit is kept in the low bits
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      // With a `break`, hipRTC keeps the loop rolled and the arrays in device memory.
      if (k >= rows) continue;
      const u32 place = first + k * lanes;
      u32 digit = digits - 1;
      if (place < count) {
        held[k] = entries[place];
        digit = static_cast<u32>(key_of(held[k]) >> shift) % digits;
      }
      ranks[k] = ranking.rank_in_order(digit) * digits + digit;
    }
    __syncthreads();
    const u32 start = block_exclusive_sum(ranking.count<true>(), ranking.warp_totals);
    if (thread_index() < digits) ranking.start_at<true>(start);
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < finish_items; ++k) {
      if (k >= rows) continue;
      entries[ranking.position<true>(ranks[k] % digits, ranks[k] / digits)] = held[k];
    }
    __syncthreads();
  }
}

}  // namespace gpuprim::simt
