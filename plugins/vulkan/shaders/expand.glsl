// Out[i] = Result(the segment of item i, its rank there).
#include "plugins/vulkan/shaders/segment_walk.glsl"

void expand() {
  const Stretch stretch = find_stretch();
  if (is_empty(stretch)) return;
  FOR_EACH_WINDOW(stretch) {
    find_heads();
    u64 segments[rows][run];
    find_labels(segments);
    Result_Item results[rows][run];
    FOR_EACH_ITEM(row, k) {
      const u64 segment = min(segments[row][k], segment_count());
      const u64 rank = walk.first + place_of(row, k) - segment_offset(segment);
      const Words4 place = Words4(u32[](low_word(segment), high_word(segment), low_word(rank), high_word(rank)));
      results[row][k] = Result_apply(place, place);
    }
    STORE_WINDOW(Out, results)
  }
}
