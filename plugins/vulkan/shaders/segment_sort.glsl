// Hands the segments that short_sort.glsl left to the levels of sort.glsl, or straight to its last kernel.
//
// A segment that runs into a later one is dropped, so those that remain are disjoint whatever the caller gave. That
// bounds the lists, and no block changes the items that another has counted.
#include "plugins/vulkan/shaders/sort.glsl"

#ifdef KERNEL_sort_list
#include "plugins/vulkan/shaders/segments.glsl"

// Until the first level counts, its rows hold the claims.
u64 claim_of(u64 cell) { return U64s(arguments.rows + cell * 8ul).at[0]; }

// For a whole warp. The search ends at the first claim, so all of them together read each cell about once.
bool runs_into_another(u64 cell, ItemRange range) {
  const u32 in_flight = 16u;
  const u64 end = range.first + range.count;
  const u64 last = (end - 1ul) / cell_items;
  for (u64 next = cell + 1ul; next < last; next += in_flight * lanes) {
    u64 found = 0ul;
    [[unroll]] for (u32 k = 0u; k < in_flight; ++k) {
      found |= claim_of(min(next + k * lanes + lane_index(), last - 1ul));
    }
    if (subgroupAny(found != 0ul)) return true;
  }
  return last != cell && claim_of(last) != 0ul && segment_range(claim_of(last) - 1ul).first < end;
}

void queue_range(ItemRange range) {
  const u32 from = u32(arguments.from);
  if (range.count <= finish_capacity) {
    queue_jobs(range.first, lane_index() == 0u ? range.count : 0ul, from);
    return;
  }
  Queued queued = Queued(0u, 0u, 0u);
  if (lane_index() == 0u) {
    queued = queue_segment(0u, range.first, range.count, chunks_for(range.count), top_digits(), from);
  }
  queued = Queued(gpuprim_shuffle(queued.index, 0u), gpuprim_shuffle(queued.first_chunk, 0u),
                  gpuprim_shuffle(queued.chunk_count, 0u));
  link_chunks(queued, lane_index(), lanes);
}

// Takes the place of sort_start, with a warp for each cell.
void sort_list() {
  const u64 cells = item_count() / cell_items;
  for (u64 cell = u64(block_index()) * warps + warp_index(); cell < cells; cell += u64(block_count()) * warps) {
    const u64 claim = claim_of(cell);
    if (claim == 0ul) continue;
    const ItemRange range = segment_range(claim - 1ul);
    if (!runs_into_another(cell, range)) queue_range(range);
  }
}
#endif
