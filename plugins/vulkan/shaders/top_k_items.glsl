// How the shaders of top-k and nth see an item's key, and store a result.
#include "plugins/vulkan/shaders/block_arithmetic.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

#define Item In_Item

#if RadixKey_BYTES == 8
#define Key u64
Key key_of(Item item, u32 word) { return value_of(RadixKey_apply(item, item, u64(word))); }
#else
#define Key u32
Key key_of(Item item, u32 word) { return RadixKey_apply(item, item, u64(word)).words[0]; }
#endif

// Item `index` of the input, which is numbered from `origin`; or zero and -1.
void store_result(u64 place, bool present, u64 index, u64 origin) {
  Item item = ZERO(Item);
  if (present) item = In_at(index, 0u);
  Values_store(place, 0u, item);
  const u64 number = present ? index - origin : ~0ul;
  Indices_store(place, 0u, Words2(u32[](low_word(number), high_word(number))));
}
