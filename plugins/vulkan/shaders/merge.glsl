// Out = the stable merge of In and Second.
#include "plugins/vulkan/shaders/merge_inputs.glsl"
#include "plugins/vulkan/shaders/prefetch.glsl"

Cut cut_at(Runs runs, Offset rank) { return find_cut(runs, rank); }

void cut_tiles() {
  count_inputs();
  find_windows(u64(both_count), tile_items);
}

void prefetch_window(Window window) {
  const Offset second_first = window.shifts[1] + window.ends[0] - first_count;
  PREFETCH(In, u64(window.shifts[0]), window.ends[0], tile_items)
  PREFETCH(Second, u64(second_first), window.ends[1] - window.ends[0], tile_items)
}

void merge_tiles() {
  count_inputs();
  if (block_index() == 0u && thread_index() == 0u) check_room(u64(both_count));
  for (u64 tile = block_index(); tile * tile_items < both_count; tile += block_count()) {
    const u64 later = min(tile + PREFETCH_TILES, (both_count - 1ul) / tile_items);
    const Window later_window = take_window(later, u64(first_count), u64(both_count));
    const RunPair pair = load_inputs(tile);
    prefetch_window(later_window);
    merge_pairs(pair, thread_index());
    store_results(tile * tile_items, pair.end);
  }
  keep_prefetches(arguments.windows);
}
