// What the shaders of top-k share: entries, how results are stored, and how segments are cut into pieces.
#include "gpuprim/device/pair.glsl"
#include "plugins/vulkan/shaders/segments.glsl"
#include "plugins/vulkan/shaders/top_k_items.glsl"

#if LONG_INDICES
#define Index u64
#else
#define Index u32
#endif

// The better of two is the lesser.
GPUPRIM_DEFINE_PAIR(Entry, Key, Index)

// Worse than any item's.
const Entry no_entry = Entry(~Key(0), ~Index(0));

// Unlike gpuprim_less, it has no branch.
bool beats(Entry a, Entry b) { return mix(a.key < b.key, a.value < b.value, a.key == b.key); }

Entry choose(bool first, Entry a, Entry b) { return Entry(first ? a.key : b.key, first ? a.value : b.value); }

// As in plugins/simt/top_k_arguments.h.
struct ListedPiece {
  u64 segment;
  u64 number;
};
DEFINE_POINTER(ListedPieces, ListedPiece, 16)
const u32 shortest_piece_tiles = 4u;

#define LISTED_PIECES U32s(arguments.totals).at[0]
#define LISTED_WHOLES U32s(arguments.totals).at[1]

u32 wanted() { return u32(arguments.wanted); }

// `rank` counts from the round's first.
void store_entry(u64 segment, ItemRange items, u64 rank, Entry entry) {
  store_result(segment * arguments.k + arguments.done + rank, entry.value < items.count, items.first + entry.value,
               arguments.array_indices != 0ul ? 0ul : items.first);
}

// Each piece gets about its share of all the segments' items, so that the slots suffice unless offsets decrease.
u64 pieces_of(u64 count) {
  const u64 shortest = shortest_piece_tiles * tile_items;
  if (count < 2ul * shortest || arguments.most_pieces == 1ul) return 1ul;
  const u64 stretch = max(ceil_div(segment_offset(segment_count()), arguments.slots), shortest);
  return clamp(count / stretch, 1ul, arguments.most_pieces);
}
