// Out = the stable merge of In and Second.
#include "plugins/vulkan/shaders/merge_inputs.glsl"

Cut cut_at(Runs runs, Offset rank) { return find_cut(runs, rank); }

void cut_tiles() {
  count_inputs();
  find_windows(u64(both_count), tile_items);
}

void merge_tiles() {
  count_inputs();
  if (block_index() == 0u && thread_index() == 0u) check_room(u64(both_count));
  for (u64 tile = block_index(); tile * tile_items < both_count; tile += block_count()) {
    const RunPair pair = load_inputs(tile);
    merge_pairs(pair, thread_index());
    store_results(tile * tile_items, pair.end);
  }
}
