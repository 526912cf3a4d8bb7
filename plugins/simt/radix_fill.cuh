// Where each bucket of a segment has one key, and an item is no more than its key, the counts tell the whole result.
#pragma once

#include "plugins/simt/sort_chunks.cuh"

namespace gpuprim::simt {

// Writes the chunk's places of the sorted segment to the output. Each warp takes a stretch of them.
GPUPRIM_DEVICE void write_chunk(const Sorting& sorting, const ChunkWork& work, Offset (&starts)[digits]) {
  if (thread_index() < digits) {
    Rows(sorting, work.segment).with_counter(thread_index(), [&](const auto* counter) {
      starts[thread_index()] = static_cast<Offset>(work.segment.first + counter[0]);
    });
  }
  __syncthreads();
  const u32 each = ceil_div(work.count, partition_threads) * lanes;
  auto place = static_cast<Offset>(work.first + lesser(warp_index() * each, work.count));
  const auto end = static_cast<Offset>(work.first + lesser((warp_index() + 1) * each, work.count));
  u32 digit = 0;
  for (u32 step = digits / 2; step != 0; step /= 2) digit += starts[digit + step] <= place ? step : 0;
  for (; place < end; ++digit) {
    const Offset bucket_end = digit + 1 < digits ? lesser(starts[digit + 1], end) : end;
    const Item item = sorting.item_of(static_cast<Key>(work.segment.low + digit));
    const auto count = static_cast<u32>(bucket_end - place);
#pragma unroll 4
    for (u32 k = lane_index(); k < count; k += lanes) Out::store(sorting.bound, u64{place} + k, item);
    place = bucket_end;
  }
}

}  // namespace gpuprim::simt
