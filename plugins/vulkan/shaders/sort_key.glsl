// A sort's items, and their keys as unsigned integers.

// An index among all the items.
#if LONG_OFFSETS
#define Offset u64
#define Offsets U64s
#else
#define Offset u32
#define Offsets U32s
#endif
const u32 offset_bytes = LONG_OFFSETS != 0 ? 8u : 4u;

#define Item In_Item

#if RadixKey_BYTES == 8
#define Key u64
Key key_of(Item item) { return value_of(RadixKey_apply(item, item, arguments.word)); }
#else
#define Key u32
Key key_of(Item item) { return RadixKey_apply(item, item, arguments.word).words[0]; }
#endif
const u32 key_width = 8u * RadixKey_BYTES;

#define FOR_EACH(k, count) UNROLLED for (u32 k = 0u; k < count; ++k)

// Items in shared memory, where they take the bytes of their C struct.
#define DEFINE_SHARED_ITEMS(capacity)                                                      \
  const u32 item_pieces = In_BYTES / In_ALIGNMENT;                                         \
  shared PASTE(Piece, In_ALIGNMENT) shared_pieces[capacity * item_pieces];                 \
  Item shared_item(u32 index) {                                                            \
    Item item = ZERO(Item);                                                                \
    READ_PIECES(In_ALIGNMENT, In_BYTES, shared_pieces, (index * item_pieces), item.words)  \
    return item;                                                                           \
  }                                                                                        \
  void share_item(u32 index, Item item) {                                                  \
    WRITE_PIECES(In_ALIGNMENT, In_BYTES, shared_pieces, (index * item_pieces), item.words) \
  }
