// Where each bucket of a segment has one key, and an item is no more than its key, the counts tell the whole result.

// Writes the chunk's places of the sorted segment to the output. Each warp takes a stretch of them.
void write_chunk(ChunkWork work) {
#if !ALWAYS_STABLE
  if (thread_index() < digits) {
    offsets[thread_index()] = Offset(work.segment.first) + load_counter(rows_of(work.segment), 0u);
  }
  barrier();
  const u32 each = ceil_div(work.count, partition_threads) * lanes;
  Offset place = Offset(work.first + min(warp_index() * each, work.count));
  const Offset end = Offset(work.first + min((warp_index() + 1u) * each, work.count));
  u32 digit = 0u;
  for (u32 gap = digits / 2u; gap != 0u; gap /= 2u) digit += choose(offsets[digit + gap] <= place, gap, 0u);
  for (; place < end; ++digit) {
    const Offset bucket_end = digit + 1u < digits ? min(offsets[digit + 1u], end) : end;
    const Item item = item_of(Key(work.segment.low) + digit);
    for (u32 k = lane_index(); k < u32(bucket_end - place); k += lanes) Out_store(place, k, item);
    place = bucket_end;
  }
#endif
}
