// Tells from a sample whether to start with the lowest digit, as plugins/simt/sort_skew.cuh describes.

const u32 skew_samples_each = 16u;
const u32 skew_samples = skew_samples_each * digits;
const u32 seen_words = digits * digits / 32u;

shared u32 seen[seen_words];
shared u32 repeats;

// How many samples have the low 16 bits of their name in common with an earlier one.
u32 count_repeats(u32 names[skew_samples_each]) {
  barrier();
  for (u32 k = thread_index(); k < seen_words; k += digits) seen[k] = 0u;
  if (thread_index() == 0u) repeats = 0u;
  barrier();
  u32 own = 0u;
  FOR_EACH(k, skew_samples_each) {
    const u32 bit = names[k] % 32u;
    own += atomicOr(seen[names[k] / 32u % seen_words], 1u << bit) >> bit & 1u;
  }
  atomicAdd(repeats, own);
  barrier();
  return repeats;
}

// The keys are in the input, and have more than two digits.
bool is_skewed(u64 count, Digits by) {
  u32 prefixes[skew_samples_each];
  u32 hashes[skew_samples_each];
  FOR_EACH(k, skew_samples_each) {
    const u32 key = key_of(In_at(sample_at(k * digits + thread_index(), count / skew_samples), 0u)) - by.low;
    prefixes[k] = key >> by.shift - digit_bits;
    hashes[k] = key * 0x9E3779B9u >> 16;
  }
  const u32 of_prefixes = count_repeats(prefixes);
  if (of_prefixes < skew_samples / 6u) return false;
  // A few keys that all differ in their first two digits need no third level.
  const u32 of_keys = count_repeats(hashes);
  return of_keys < skew_samples * 3u / 5u || of_prefixes > of_keys + skew_samples / 50u;
}
