// The operands of a merge or a set operation. In and then Second are two runs of one array.
#include "plugins/vulkan/shaders/merge_path.glsl"

Offset first_count;
Offset both_count;

void count_inputs() {
  first_count = Offset(item_count());
  both_count = first_count + Offset(SecondCount_present ? value_of(SecondCount_at(0ul, 0u)) : arguments.second_length);
}

Item read_item(u32 way, Offset position) {
  if (way == 0u) return In_at(u64(position), 0u);
  return Second_at(u64(position - first_count), 0u);
}

Runs runs_of(u64 tile) { return Runs(Offset[](Offset(0), first_count, both_count)); }

// Gives the tile's two runs.
RunPair load_inputs(u64 tile) {
  const Window window = take_window(tile, u64(first_count), u64(both_count));
  const Share share = share_of(window);
  if (share.way == 0u) {
    LOAD_SHARE(In, 0u, share)
  } else {
    LOAD_SHARE(Second, first_count, share)
  }
  finish_loading();
  return RunPair(0u, window.ends[0], window.ends[1]);
}

u64 room() { return value_of(Room_at(0ul, 0u)); }

// Stores the tile's first `count` items from `first` on, as far as there is room.
void store_results(u64 first, u32 count) {
  const u32 fitting = u32(min(u64(count), room() - min(first, room())));
  STORE_TILE(Out, first, fitting)
  barrier();
}

void check_room(u64 results) {
  if (Out_present && results > room()) U32s(arguments.too_small_flag).at[0] = 1u;
}
