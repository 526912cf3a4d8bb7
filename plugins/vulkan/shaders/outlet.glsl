// An outlet of plugin.h, and the way a warp fills it.
#include "plugins/vulkan/shaders/summary_count.glsl"

Words2 long_item(u64 value) { return Words2(u32[](low_word(value), high_word(value))); }

// The warp stores `result`, an expression over k, as result `number` + k, for each k below `count` that there is room
// for. Each turn after the first fills whole lines of memory.
#define STORE_IN_OUTLET(Sink, First, Room, number, count, k, result)                                        \
  if (Sink##_present) {                                                                                     \
    const u64 index = value_of(First##_at(0ul, 0u)) + (number);                                             \
    const u32 fitting = u32(min(u64(count), max(value_of(Room##_at(0ul, 0u)), index) - index));             \
    for (i32 next = i32(lane_index() - low_word(index) % lanes); next < i32(fitting); next += i32(lanes)) { \
      const u32 k = u32(next);                                                                              \
      if (next >= 0) Sink##_store(index, k, result);                                                        \
    }                                                                                                       \
  }

const u32 output_too_small = 1u;

#define REPORT_LACK_OF_ROOM(Sink, First, Room, results)                                                             \
  if (Sink##_present && results != 0ul && value_of(First##_at(0ul, 0u)) + results > value_of(Room##_at(0ul, 0u))) { \
    U32s(arguments.status).at[output_too_small] = 1u;                                                               \
  }
