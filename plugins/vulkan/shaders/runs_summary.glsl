// Of some items: their fold since the last head, and then their heads.
#include "plugins/vulkan/shaders/summary_count.glsl"

#define ITEM_WORDS ((In_BYTES + 3) / 4)
#define SUMMARY_WORDS (ITEM_WORDS + COUNT_WORDS)
DEFINE_WORDS(Summary, SUMMARY_WORDS)
DEFINE_WORD_SHUFFLES(Summary)

u64 heads_of(Summary summary) { return COUNT_IN(summary, ITEM_WORDS); }

Item tail_of(Summary summary) {
  Item tail;
  [[unroll]] for (u32 w = 0u; w < ITEM_WORDS; ++w)
    tail.words[w] = summary.words[w];
  return tail;
}

Summary summary_of(Item tail, u64 heads) {
  Summary summary;
  [[unroll]] for (u32 w = 0u; w < ITEM_WORDS; ++w)
    summary.words[w] = tail.words[w];
  SET_COUNT(summary, ITEM_WORDS, heads);
  return summary;
}

Item joined_tail(Summary a, Summary b) { return choose(heads_of(b) != 0ul, tail_of(b), fold(tail_of(a), tail_of(b))); }
