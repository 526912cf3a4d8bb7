// The operands of a merge or a set operation. In and then Second are two runs of one array.
#include "plugins/vulkan/shaders/merge_path.glsl"

Offset first_count;
Offset both_count;

void count_inputs() {
  first_count = Offset(item_count());
  both_count = first_count + Offset(SecondCount_present ? value_of(SecondCount_at(0ul, 0u)) : arguments.second_length);
}

Item read_item(Offset position) {
  if (position < first_count) return In_at(u64(position), 0u);
  return Second_at(u64(position - first_count), 0u);
}

Runs runs_of(u64 tile) { return Runs(Offset[](Offset(0), first_count, both_count)); }

// Gives the tile's two runs.
RunPair load_inputs(u64 tile) {
  Window window = Window(Offset[](Offset(0), Offset(0)), u32[](u32(first_count), u32(both_count)));
  if (arguments.windows != 0ul) window = take_window(tile, u64(both_count));
  LOAD_TILE(window, position, read_item(position))
  barrier();
  return RunPair(0u, window.ends[0], window.ends[1]);
}

u64 room() { return value_of(Room_at(0ul, 0u)); }

// Stores the tile's first `count` items from `first` on, as far as there is room.
void store_results(u64 first, u32 count) {
  const u32 fitting = u32(min(u64(count), room() - min(first, room())));
  STORE_TILE(Out, first, fitting)
}

void check_room(u64 results) {
  if (Out_present && results > room()) U32s(arguments.too_small_flag).at[0] = 1u;
}
