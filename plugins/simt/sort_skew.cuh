// Skewed keys leave long buckets at every level, and crowd on chip. If the sort is always stable, it is then sooner to
// partition all the items by each digit in turn, the lowest first. A sample tells which keys those are.
#pragma once

#include "plugins/simt/sort_segments.cuh"

namespace gpuprim::simt {

// For a block with one thread for each digit. It lives in shared memory.
class SkewSample {
 public:
  // The keys are in the input, and have more than two digits.
  GPUPRIM_DEVICE bool is_skewed(const Sorting& sorting, u64 count, const Digits& by) {
    u32 keys[each];
#pragma unroll
    for (u32 k = 0; k < each; ++k) {
      keys[k] = sorting.key(In::at(sorting.bound, sample_at(k * digits + thread_index(), count / samples))) - by.low;
    }
    const u32 of_prefixes = count_repeats(keys, [&](u32 key) { return key >> (by.shift - digit_bits); });
    if (of_prefixes < samples / 6) return false;
    // A few keys that all differ in their first two digits need no third level.
    const u32 of_keys = count_repeats(keys, [](u32 key) { return key * 0x9E3779B9U >> 16; });
    return of_keys < samples * 3 / 5 || of_prefixes > of_keys + samples / 50;
  }

 private:
  static constexpr u32 each = 16;
  static constexpr u32 samples = each * digits;
  static constexpr u32 words = digits * digits / 32;

  // How many samples have the low 16 bits of name(key) in common with an earlier one.
  template <class Name>
  GPUPRIM_DEVICE u32 count_repeats(const u32 (&keys)[each], Name name) {
    __syncthreads();
    for (u32 k = thread_index(); k < words; k += digits) seen_[k] = 0;
    if (thread_index() == 0) repeats_ = 0;
    __syncthreads();
    u32 own = 0;
#pragma unroll
    for (const u32 key : keys)
      own += atomicOr(&seen_[name(key) / 32 % words], 1U << name(key) % 32) >> name(key) % 32 & 1;
    atomicAdd(&repeats_, own);
    __syncthreads();
    return repeats_;
  }

  u32 seen_[may_start_low ? words : 1];
  u32 repeats_;
};

}  // namespace gpuprim::simt
