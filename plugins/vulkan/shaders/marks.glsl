// Marks: one bit for each item of a thread's share.
#ifndef GPUPRIM_MARKS_GLSL
#define GPUPRIM_MARKS_GLSL
#include "plugins/vulkan/shaders/tile.glsl"

const u32 all_marks = ~0u >> (32u - rows * run);

u32 mark_of(u32 row, u32 k) { return 1u << (row * run + k); }
bool is_marked(u32 marks, u32 row, u32 k) { return (marks & mark_of(row, k)) != 0u; }
u32 marks_in_row(u32 marks, u32 row) { return marks >> row * run & ((1u << run) - 1u); }

// An item's place among those of its warp.
u32 place_of(u32 row, u32 k) { return offset_of(row, k) + lane_index() * run; }

u32 present_marks(Share share) {
  const u32 left = u32(max(share.left, 0));
  const u32 count = left / row_items * run + min(left % row_items, run);
  return share.full || count >= rows * run ? all_marks : (1u << count) - 1u;
}

// Marks in `heads` the keys that are not the Same as the one before.
#define MARK_HEADS(Source, Same, share, keys, heads)                                               \
  {                                                                                                \
    Source##_Item outside[rows];                                                                   \
    FOR_EACH_ROW(row) {                                                                            \
      outside[row] = ZERO(Source##_Item);                                                          \
      if (has(share, row, 0u) && (row != 0u || share.first != 0ul)) {                              \
        outside[row] = Source##_at(share.first - 1ul, offset_of(row, 0u));                         \
      }                                                                                            \
    }                                                                                              \
    heads = share.first == 0ul ? 1u : 0u;                                                          \
    FOR_EACH_ITEM(row, k) {                                                                        \
      const Source##_Item before = choose(k == 0u, outside[row], keys[row][(k + run - 1u) % run]); \
      if (Same##_apply(before, keys[row][k]).words[0] == 0u) heads |= mark_of(row, k);             \
    }                                                                                              \
  }

// Numbers the warp's marked items in order, from `rank` on: ranks[row] is the number of this thread's first in that
// row. Gives the next number.
u32 rank_marked(u32 marks, u32 rank, out u32 ranks[rows]) {
  // One scan counts for several rows.
  const u32 bits = row_items < 256u ? 8u : 16u;
  const u32 together = 32u / bits;
  const u32 mask = (1u << bits) - 1u;
  [[unroll]] for (u32 first = 0u; first < rows; first += together) {
    u32 counts = 0u;
    [[unroll]] for (u32 k = 0u; k < together; ++k) {
      if (first + k < rows) counts += count_bits(marks_in_row(marks, first + k)) << k * bits;
    }
    const u32 through = warp_inclusive_sum(counts);
    const u32 totals = gpuprim_shuffle(through, lanes - 1u);
    [[unroll]] for (u32 k = 0u; k < together; ++k) {
      if (first + k < rows) ranks[(first + k) % rows] = rank + ((through - counts) >> k * bits & mask);
      rank += totals >> k * bits & mask;
    }
  }
  return rank;
}
#endif
