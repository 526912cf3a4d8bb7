// Deals the items to up to three outlets, in order and in one pass. Each warp packs what it keeps in shared memory, and
// stores it in whole lines once the earlier tiles are counted.
#include "plugins/vulkan/shaders/item.glsl"
#include "plugins/vulkan/shaders/marks.glsl"
#include "plugins/vulkan/shaders/outlet.glsl"

// A count for each way.
#define SUMMARY_WORDS (WAYS * COUNT_WORDS)
DEFINE_WORDS(Summary, SUMMARY_WORDS)
DEFINE_WORD_SHUFFLES(Summary)
#define FOR_EACH_WAY(way) [[unroll]] for (u32 way = 0u; way < ways; ++way)
#define has_first_summary true
Summary first_summary() { return ZERO(Summary); }
u64 count_of(Summary summary, u32 way) { return COUNT_IN(summary, way * COUNT_WORDS); }

Summary join(Summary a, Summary b) {
  FOR_EACH_WAY(way) {
    const u64 sum = count_of(a, way) + count_of(b, way);
    SET_COUNT(a, way * COUNT_WORDS, sum);
  }
  return a;
}
#include "plugins/vulkan/shaders/tile_prefix.glsl"

// For a wide result only its place is packed, and its item is read again.
#if PACKS_RESULTS
shared Result_Item packed[warps * warp_items];
void pack(u32 rank, Item item, u64 index, u32 place) { packed[rank] = Result_apply(item, item, index); }
Result_Item unpack(u32 rank, u64 warp_first) { return packed[rank]; }
#else
shared u32 packed[warps * warp_items];
void pack(u32 rank, Item item, u64 index, u32 place) { packed[rank] = place; }
Result_Item unpack(u32 rank, u64 warp_first) {
  const Item item = In_at(warp_first, packed[rank]);
  return Result_apply(item, item, warp_first + packed[rank]);
}
#endif

u32 way_of(Item item, u64 index) { return Way_apply(item, item, index).words[0]; }

// It holds one item at a time, as it is seldom used.
Summary summarise_again(u32 tile) {
  const u64 warp_first = u64(tile) * tile_items + warp_index() * warp_items;
  u32 counts[ways];
  FOR_EACH_WAY(way) counts[way] = 0u;
  [[dont_unroll]] for (u32 place = lane_index(); place < warp_items; place += lanes) {
    const u64 index = warp_first + place;
#if COMPARES_NEIGHBOURS
    const u32 chosen = index == 0ul ? 0u : Way_apply(In_at(index - 1ul, 0u), In_at(index, 0u)).words[0];
#else
    const u32 chosen = way_of(In_at(index, 0u), index);
#endif
    FOR_EACH_WAY(way) counts[way] += chosen == way ? 1u : 0u;
  }
  Summary summary = ZERO(Summary);
  FOR_EACH_WAY(way) summary.words[way * COUNT_WORDS] = warp_sum(counts[way]);
  return summary;
}

// Packs a warp's items, one way after another.
Summary pack_share(Share share) {
  Item items[rows][run];
  LOAD_SHARE(In, share, items)
  u32 marks[ways];
#if COMPARES_NEIGHBOURS
  MARK_HEADS(In, Way, share, items, marks[0])
#else
  FOR_EACH_WAY(way) marks[way] = 0u;
  FOR_EACH_ITEM(row, k) {
    const u32 chosen = way_of(items[row][k], share.first + offset_of(row, k));
    FOR_EACH_WAY(way) marks[way] |= chosen == way ? mark_of(row, k) : 0u;
  }
#endif

  Summary counts = ZERO(Summary);
  u32 first = warp_index() * warp_items;
  FOR_EACH_WAY(way) {
    const u32 kept = marks[way] & present_marks(share);
    u32 ranks[rows];
    const u32 end = rank_marked(kept, first, ranks);
    FOR_EACH_ITEM(row, k) {
      if (Result_present && is_marked(kept, row, k)) {
        pack(ranks[row]++, items[row][k], share.first + offset_of(row, k), place_of(row, k));
      }
    }
    counts.words[way * COUNT_WORDS] = end - first;
    first = end;
  }
  return counts;
}

#define STORE_WAY(way, Sink, First, Room)                                                              \
  {                                                                                                    \
    const u32 kept = own.words[way * COUNT_WORDS];                                                     \
    STORE_IN_OUTLET(Sink, First, Room, count_of(earlier, way), kept, k, unpack(first + k, warp_first)) \
    first += kept;                                                                                     \
    const u64 results = count_of(earlier, way) + kept;                                                 \
    if (is_last) REPORT_LACK_OF_ROOM(Sink, First, Room, results)                                       \
    if (is_last && way < counted_ways) Counts_store(0ul, way, long_item(results));                     \
  }

void compact_tile(u32 tile, u64 count) {
  const Summary own = pack_share(share_of_tile(tile, count));
  const Summary earlier = find_warp_prefix(tile, own).value;

  const u64 warp_first = u64(tile) * tile_items + warp_index() * warp_items;
  const bool is_last = thread_index() == threads - 1u && u64(tile + 1u) * tile_items >= count;
  u32 first = warp_index() * warp_items;
  STORE_WAY(0u, Out0, First0, Room0)
#if WAYS > 1
  STORE_WAY(1u, Out1, First1, Room1)
#endif
#if WAYS > 2
  STORE_WAY(2u, Out2, First2, Room2)
#endif
}

void compact() {
  const u64 count = item_count();
  // With no items, one tile still stores the counts.
  FOR_EACH_TURN(max(count, 1ul)) compact_tile(take_tile(), count);
}
