// Out[0] = the fold of Init and In. Each warp folds one stretch of the input, in order; how the input is cut depends
// only on its count, so float results repeat.
#include "plugins/vulkan/shaders/fold.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

shared Item warp_totals[warps];

// The items that each warp folds: whole tiles, for at most `max_blocks` blocks.
u64 stretch_of(u64 count) { return max(ceil_div(count, arguments.max_blocks * tile_items), 1ul) * warp_items; }

// Adds what the first `busy_lanes` hold.
void add_row(inout Total total, Item own, u32 busy_lanes) {
  own = Beats_present ? warp_reduce(own, busy_lanes) : warp_reduce_to_first(own, busy_lanes);
  if (busy_lanes != 0u) add(total, own);
}

// An operator that only chooses, as argmax does, leaves the total as it is in most rows. Every lane then holds that.
bool may_change(Total total, Item items[run]) {
  u32 changes = u32(!Beats_present || !total.present);
  UNROLLED for (u32 k = 0u; k < run; ++k) changes |= Beats_apply(total.value, items[k]).words[0];
  return !Beats_present || subgroupAny(changes != 0u);
}

// These add a warp's share to the total that its first lane holds. Both group the items alike.
#if USES_RUNS
void fold_run(Item items[run], inout Total total) {
  if (!may_change(total, items)) return;
  Item own = items[0];
  UNROLLED for (u32 k = 1u; k < run; ++k) own = fold(own, items[k]);
  add_row(total, own, lanes);
}

void fold_runs(Share share, inout Total total) {
  Item items[rows][run];
  FOR_EACH_ROW(row) items[row] = In_run_at(share.first, offset_of(row, 0u));
  u32 fineness = with_term(all_coarse, total.value);
  FOR_EACH_ITEM(row, k) fineness = with_term(fineness, items[row][k]);
  WITH_TERMS(fineness, FOR_EACH_ROW(row) fold_run(items[row], total))
}
#endif

void fold_items(Share share, inout Total total) {
  Item items[rows][run];
  FOR_EACH_ITEM(row, k) items[row][k] = ZERO(Item);
  FOR_EACH_HELD(share, row, k, items[row][k] = In_at(share.first, offset_of(row, k)))
  FOR_EACH_ROW(row) {
    if (may_change(total, items[row])) {
      Item own = items[row][0];
      UNROLLED for (u32 k = 1u; k < run; ++k) own = choose(has(share, row, k), fold(own, items[row][k]), own);
      add_row(total, own, count_lanes(ballot(has(share, row, 0u))));
    }
  }
}

// For the first thread: the fold of what the first lanes of the first `busy_warps` warps hold.
Item fold_warps(Item own, u32 busy_warps) {
  if (lane_index() == 0u) warp_totals[warp_index()] = own;
  barrier();
  Item total = warp_totals[0];
  for (u32 warp = 1u; warp < (thread_index() == 0u ? busy_warps : 0u); ++warp) total = fold(total, warp_totals[warp]);
  return total;
}

void store_result(u64 count, Item total) {
  Out_store(0ul, 0u, choose(count == 0ul, Empty_at(0ul, 0u), after_init(total)));
}

// A launch of one block gives the result itself.
void reduce() {
  const u64 count = item_count();
  const u64 stretch = stretch_of(count);
  const u64 block_first = u64(block_index()) * warps * stretch;
  if (block_first >= count && block_count() > 1u) return;

  Total total = no_total();
  u64 first = block_first + warp_index() * stretch;
  const u64 warp_end = min(first + stretch, count);
#if USES_RUNS
  if (In_holds_runs()) {
    for (; first + warp_items <= warp_end; first += warp_items) fold_runs(share_from(first, count), total);
  }
#endif
  for (; first < warp_end; first += warp_items) fold_items(share_from(first, count), total);

  const Item block_total = fold_warps(total.value, u32(min(ceil_div(count - block_first, stretch), u64(warps))));
  if (thread_index() != 0u) return;
  if (block_count() == 1u) {
    store_result(count, block_total);
  } else {
    store_item(arguments.partials, block_index(), block_total);
  }
}

void reduce_partials() {
  const u32 batch = In_BYTES <= 16 ? 8u : 1u;
  const u64 count = item_count();
  const u32 partials = u32(ceil_div(count, warps * stretch_of(count)));
  const u32 each = max(ceil_div(partials, threads), 1u);
  const u32 end = min((thread_index() + 1u) * each, partials);

  Total total = no_total();
  for (u32 first = thread_index() * each; first < end; first += batch) {
    // The loads do not depend on a test, so that the whole batch is in flight together.
    Item items[batch];
    UNROLLED for (u32 k = 0u; k < batch; ++k) items[k] = load_item(arguments.partials, min(first + k, end - 1u));
    UNROLLED for (u32 k = 0u; k < batch; ++k) {
      if (first + k < end) add(total, items[k]);
    }
  }

  const Item warp_total = warp_reduce_to_first(total.value, count_lanes(ballot(total.present)));
  const Item result = fold_warps(warp_total, ceil_div(partials, lanes * each));
  if (thread_index() == 0u) store_result(count, result);
}
