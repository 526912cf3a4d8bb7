// The item that a kernel reads, and arrays of them in scratch.

#define Item In_Item
DEFINE_BLOCK_ACCESS(item, Item, In_BYTES, In_ALIGNMENT)

Item load_item(u64 array, u64 index) { return load_item(array + index * In_BYTES); }
void store_item(u64 array, u64 index, Item item) { store_item(array + index * In_BYTES, item); }

#define DEFINE_WORD_SHUFFLES(T)                                \
  T gpuprim_shuffle(T block, u32 lane) {                       \
    [[unroll]] for (u32 w = 0u; w < block.words.length(); ++w) \
      block.words[w] = gpuprim_shuffle(block.words[w], lane);  \
    return block;                                              \
  }                                                            \
  GPUPRIM_DEFINE_SHUFFLES(T)
DEFINE_WORD_SHUFFLES(Item)
