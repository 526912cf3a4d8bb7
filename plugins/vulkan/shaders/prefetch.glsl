// Vulkan has no prefetch. So to bring items into the cache, a block reads a few of each line and never uses them.

u32 prefetched = 0u;

// For `count` items from `first` on, of which there are `most` at most. Wide and costly items are left alone.
#define PREFETCH(Source, first, count, most)                                           \
  if (PREFETCH_TILES != 0 && KEEPS_LOOPS == 0 && Source##_BYTES <= 16) {               \
    const u32 step = 64u / min(Source##_BYTES, 16u);                                   \
    [[unroll]] for (u32 done = 0u; done < (most); done += step * gl_WorkGroupSize.x) { \
      const u32 place = done + step * thread_index();                                  \
      Source##_Item item = ZERO(Source##_Item);                                        \
      if (place < (count)) item = Source##_at(first, place);                           \
      [[unroll]] for (u32 w = 0u; w < item.words.length(); ++w)                        \
        prefetched ^= item.words[w];                                                   \
    }                                                                                  \
  }

// A kernel ends with this, or its compiler drops those reads. It does nothing, as no scratch is at an odd address.
void keep_prefetches(u64 scratch) {
  if (PREFETCH_TILES != 0 && scratch % 2ul == 1ul) U32s(scratch).at[0] = prefetched;
}
