// Out[i] = the fold of Init and In up to i, in one pass. Items past the end take part, but come last and are dropped.
#include "plugins/vulkan/shaders/fold.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

#define Summary Item
#define SUMMARY_WORDS ((In_BYTES + 3) / 4)
#define join fold
#define has_first_summary Init_present
Summary first_summary() { return total_of_init().value; }
#include "plugins/vulkan/shaders/tile_prefix.glsl"

// The fold of a warp's items through this lane's run, whose total is `own`. `carry` is that of the rows before.
Item scan_row(u32 row, Item own, inout Item carry) {
  const Item within_row = warp_inclusive_scan(own);
  const Item running = choose(row == 0u, within_row, fold(carry, within_row));
  carry = gpuprim_shuffle(running, lanes - 1u);
  return running;
}

// Scans a warp's items among themselves, and gives their total. The first of an exclusive scan is left undefined.
Item scan_share(inout Item items[rows][run]) {
  Item carry = ZERO(Item);
  FOR_EACH_ROW(row) {
    UNROLLED for (u32 k = 1u; k < run; ++k) items[row][k] = fold(items[row][k - 1u], items[row][k]);
    const Item earlier_rows = carry;
    const Item previous = gpuprim_shuffle_up(scan_row(row, items[row][run - 1u], carry), 1u);
    const Total earlier = Total(choose(lane_index() == 0u, earlier_rows, previous), row != 0u || lane_index() != 0u);
#if EXCLUSIVE
    UNROLLED for (u32 k = run - 1u; k > 0u; --k) items[row][k] = followed_by(earlier, items[row][k - 1u]);
    items[row][0] = earlier.value;
#else
    UNROLLED for (u32 k = 0u; k < run; ++k) items[row][k] = followed_by(earlier, items[row][k]);
#endif
  }
  return carry;
}

// The caller's own tile may fill the registers, so it holds one run at a time, or makes one exact product at a time.
Summary summarise_again(u32 tile) {
  const u64 first = u64(tile) * tile_items + warp_index() * warp_items + lane_index() * run;
  Item carry = ZERO(Item);
  [[dont_unroll]] for (u32 row = 0u; row < rows; ++row) {
    Total own = no_total();
#if MULTIPLIES_FLOATS
    [[dont_unroll]]
#else
    UNROLLED
#endif
    for (u32 k = 0u; k < run; ++k) add(own, In_at(first, offset_of(row, k)));
    scan_row(row, own.value, carry);
  }
  return carry;
}

void scan_tile(u32 tile, u64 count, u64 out_count) {
  Item items[rows][run];
  const Share loaded = share_of_tile(tile, count);
  LOAD_SHARE(In, loaded, items)
  u32 fineness = all_coarse;
  FOR_EACH_ITEM(row, k) fineness = with_term(fineness, items[row][k]);
  Item total;
  WITH_TERMS(fineness, total = scan_share(items))
  const Prefix prefix = find_warp_prefix(tile, total);
  if (agreed(Init_present || prefix.present)) {
    WITH_TERMS(with_term(fineness, prefix.value),
               FOR_EACH_ITEM(row, k) items[row][k] = fold(prefix.value, items[row][k]))
    if (EXCLUSIVE != 0 && lane_index() == 0u) items[0][0] = prefix.value;
  }
  const Share stored = share_of_tile(tile, out_count);
  STORE_SHARE(Out, stored, items)
}

void scan() {
  const u64 count = item_count();
  // The total is what an exclusive scan gives one place past the last item.
  const u64 out_count = count + arguments.writes_total;
  FOR_EACH_TURN(out_count) scan_tile(take_tile(), count, out_count);
}
