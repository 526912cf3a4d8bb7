// The adjacent difference within each segment.
#include "plugins/vulkan/shaders/item.glsl"
#include "plugins/vulkan/shaders/segment_walk.glsl"

// The item of a run whose neighbour lies outside it, and the way to a neighbour.
const u32 outer = RIGHT != 0 ? run - 1u : 0u;
const u64 onward = RIGHT != 0 ? 1ul : ~0ul;

// The neighbour that lies in another stretch, if there is one.
Item edge_of(Stretch stretch) {
  const Cut cut = RIGHT != 0 ? stretch.to : stretch.from;
  if (!splits_segment(cut) || cut.segment == segment_count()) return ZERO(Item);
  const ItemRange range = segment_range(cut.segment);
  const u64 rank = cut.offset - cut.segment_offset - (RIGHT != 0 ? 0ul : 1ul);
  if (rank >= range.count) return ZERO(Item);
  return In_at(range.first + rank, 0u);
}

// In place, another warp may overwrite it, so it is set aside first.
void save_stretch_edges() {
  const Stretch stretch = find_stretch();
  if (lane_index() == 0u) store_item(arguments.tails, stretch_index(), edge_of(stretch));
}

// Marks the items that have no neighbour in their segment.
u32 mark_alone() {
  if (RIGHT == 0) return walk.heads;
  const u64 last = walk.next_end - walk.first - 1ul;
  u32 alone = 0u;
  FOR_EACH_ROW(row) {
    const u32 after = place_of(row, run);
    u32 ends = marks_in_row(walk.heads, row) >> 1 | (after < warp_items && is_head(after) ? 1u << outer : 0u);
    if (last - place_of(row, 0u) < run) ends |= 1u << (u32(last) - place_of(row, 0u));
    alone |= ends << row * run;
  }
  return alone;
}

Item outside_neighbour(u64 index, u32 row, Item edge) {
  if (RIGHT != 0 ? walk.first + place_of(row, run) == walk.stretch.to.offset : place_of(row, 0u) == 0u) return edge;
  if (index + onward >= item_count()) return ZERO(Item);
  return In_at(index + onward, 0u);
}

void segment_adjacent() {
  const Stretch stretch = find_stretch();
  if (is_empty(stretch)) return;
  Item edge = arguments.tails != 0ul ? load_item(arguments.tails, stretch_index()) : edge_of(stretch);
  FOR_EACH_WINDOW(stretch) {
    Item items[rows][run];
    Item outside[rows];
    LOAD_WINDOW(In, items)
    const u32 alone = mark_alone();
    FOR_EACH_ROW(row) outside[row] = ZERO(Item);
    FOR_EACH_PRESENT(
        row, k, base, if (k == outer && !is_marked(alone, row, k)) {
          outside[row] = outside_neighbour(base + offset_of(row, k), row, edge);
        })
    if (RIGHT == 0) edge = gpuprim_shuffle(items[rows - 1u][run - 1u], lanes - 1u);
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);

    Combine_Item results[rows][run];
    FOR_EACH_ITEM(row, k) {
      const Item item = items[row][k];
      const Item neighbour = choose(k == outer, outside[row], items[row][(k + u32(onward)) % run]);
      results[row][k] = choose(is_marked(alone, row, k), Edge_apply(item, item), Combine_apply(item, neighbour));
    }
    STORE_WINDOW(Out, results)
  }
}
