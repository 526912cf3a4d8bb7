// Reads and writes of device memory, by address.

// `Name(address).at[k]` is an element of an array of T at an address that is a multiple of `alignment`.
#define DEFINE_POINTER(Name, T, alignment) \
  layout(buffer_reference, scalar, buffer_reference_align = alignment) buffer Name { T at[]; };

DEFINE_POINTER(U8s, u8, 1)
DEFINE_POINTER(U16s, u16, 2)
DEFINE_POINTER(U32s, u32, 4)
DEFINE_POINTER(U64s, u64, 8)
DEFINE_POINTER(WordPairs, uvec2, 8)
DEFINE_POINTER(WordQuads, uvec4, 16)

// Piece p of an array of words, for pieces of 1 to 16 bytes.
#define Piece1 u8
#define Piece2 u16
#define Piece4 u32
#define Piece8 uvec2
#define Piece16 uvec4

#define Pieces1 U8s
#define Pieces2 U16s
#define Pieces4 U32s
#define Pieces8 WordPairs
#define Pieces16 WordQuads

#define GET_PIECE1(words, p) u8(words[p / 4u] >> p % 4u * 8u)
#define GET_PIECE2(words, p) u16(words[p / 2u] >> p % 2u * 16u)
#define GET_PIECE4(words, p) words[p]
#define GET_PIECE8(words, p) uvec2(words[2u * p], words[2u * p + 1u])
#define GET_PIECE16(words, p) uvec4(words[4u * p], words[4u * p + 1u], words[4u * p + 2u], words[4u * p + 3u])

// The words start as zeros.
#define SET_PIECE1(words, p, piece) words[p / 4u] |= u32(piece) << p % 4u * 8u
#define SET_PIECE2(words, p, piece) words[p / 2u] |= u32(piece) << p % 2u * 16u
#define SET_PIECE4(words, p, piece) words[p] = piece
#define SET_PIECE8(words, p, piece) words[2u * p] = piece.x, words[2u * p + 1u] = piece.y
#define SET_PIECE16(words, p, piece) \
  words[4u * p] = piece.x, words[4u * p + 1u] = piece.y, words[4u * p + 2u] = piece.z, words[4u * p + 3u] = piece.w

// Long blocks of small pieces stay loops, at the price of living in local memory.
#define FOR_EACH_PIECE(p, count, statement)                    \
  if (count <= 16) {                                           \
    [[unroll]] for (u32 p = 0u; p < count; ++p) statement      \
  } else {                                                     \
    [[dont_unroll]] for (u32 p = 0u; p < count; ++p) statement \
  }

#define READ_PIECE(piece_bytes, source, words, p)   \
  {                                                 \
    const PASTE(Piece, piece_bytes) piece = source; \
    PASTE(SET_PIECE, piece_bytes)(words, p, piece); \
  }

// Move `bytes` between an array of words and the pieces of `array` from `first` on.
#define READ_PIECES(piece_bytes, bytes, array, first, words) \
  FOR_EACH_PIECE(p, bytes / piece_bytes, READ_PIECE(piece_bytes, array[first + p], words, p))
#define WRITE_PIECES(piece_bytes, bytes, array, first, words) \
  FOR_EACH_PIECE(p, bytes / piece_bytes, array[first + p] = PASTE(GET_PIECE, piece_bytes)(words, p);)

// Defines load_NAME(address) and store_NAME(address, block), for blocks of `bytes` that are held as the words `Block`.
#define DEFINE_BLOCK_ACCESS(name, Block, bytes, alignment)                                \
  Block load_##name(u64 address) {                                                        \
    Block block = ZERO(Block);                                                            \
    READ_PIECES(alignment, bytes, PASTE(Pieces, alignment)(address).at, 0u, block.words)  \
    return block;                                                                         \
  }                                                                                       \
  void store_##name(u64 address, Block block) {                                           \
    WRITE_PIECES(alignment, bytes, PASTE(Pieces, alignment)(address).at, 0u, block.words) \
  }

// A warp stores blocks that lie side by side at any address. A lane stores the aligned block that ends within its own,
// since stores of single values would each fill only a part of their sectors. That leaves the values at both edges.
#define DEFINE_SHIFTED_STORE(name, Block, bytes)                           \
  void store_shifted_##name(u64 address, Block own, u32 value_bytes) {     \
    const u32 lag = low_word(address) % bytes;                             \
    const u32 kept = (bytes - lag) % bytes;                                \
    u32 both[bytes / 2];                                                   \
    [[unroll]] for (u32 w = 0u; w < bytes / 4; ++w) {                      \
      both[w] = gpuprim_shuffle_up(own.words[w], lag != 0u ? 1u : 0u);     \
      both[bytes / 4 + w] = own.words[w];                                  \
    }                                                                      \
    if (bytes == 16) {                                                     \
      [[unroll]] for (u32 w = 0u; w < bytes / 2 - 2; ++w)                  \
        both[w] = mix(both[w], both[w + 2u], kept >= 8u);                  \
    }                                                                      \
    [[unroll]] for (u32 w = 0u; w <= bytes / 4; ++w)                       \
      both[w] = mix(both[w], both[w + 1u], kept % 8u >= 4u);               \
    const u32 shift = value_bytes < 4u ? kept % 4u * 8u : 0u;              \
    [[unroll]] for (u32 w = 0u; w < bytes / 4; ++w)                        \
      own.words[w] = low_word(join_words(both[w], both[w + 1u]) >> shift); \
    if (gl_SubgroupInvocationID != 0u) store_##name(address - lag, own);   \
  }

// Whether this lane's value at `offset` of such a block is at an edge.
bool is_at_edge(u64 address, u32 offset, u32 bytes) {
  return gl_SubgroupInvocationID == (offset + low_word(address) % bytes < bytes ? 0u : LANES - 1u);
}
