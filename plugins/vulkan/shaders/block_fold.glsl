// A block folds a range of In, or the totals of other blocks. Each warp folds one stretch, in order.
#include "plugins/vulkan/shaders/fold.glsl"
#include "plugins/vulkan/shaders/tile.glsl"

shared Item warp_totals[warps];

// Adds what the first `busy_lanes` hold.
void add_row(inout Total total, Item own, u32 busy_lanes) {
  own = Beats_present ? warp_reduce(own, busy_lanes) : warp_reduce_to_first(own, busy_lanes);
  if (busy_lanes != 0u) add(total, own);
}

// An operator that only chooses, as argmax does, leaves the total as it is in most rows. Every lane then holds that.
bool may_change(Total total, Item items[run]) {
  if (!Beats_present || !total.present) return true;
  u32 changes = 0u;
  UNROLLED for (u32 k = 0u; k < run; ++k) changes |= Beats_apply(total.value, items[k]).words[0];
  return subgroupAny(changes != 0u);
}

void fold_run(Item items[run], inout Total total) {
  if (!may_change(total, items)) return;
  Item own = items[0];
  UNROLLED for (u32 k = 1u; k < run; ++k) own = fold(own, items[k]);
  add_row(total, own, lanes);
}

// These add a warp's share to the total that its first lane holds. Both group the items alike.
void fold_full_share(Share share, inout Total total) {
  Item items[rows][run];
  LOAD_RUNS_OR_ELSE(In, share, items) {
    FOR_EACH_ITEM(row, k) items[row][k] = In_at(share.first, offset_of(row, k));
  }
  u32 fineness = with_term(all_coarse, total.value);
  FOR_EACH_ITEM(row, k) fineness = with_term(fineness, items[row][k]);
  WITH_TERMS(fineness, FOR_EACH_ROW(row) fold_run(items[row], total))
}

void fold_last_share(Share share, inout Total total) {
  Item items[rows][run];
  FOR_EACH_ITEM(row, k) items[row][k] = ZERO(Item);
  FOR_EACH_HELD(share, row, k, items[row][k] = In_at(share.first, offset_of(row, k)))
  FOR_EACH_ROW(row) {
    Item own = items[row][0];
    UNROLLED for (u32 k = 1u; k < run; ++k) own = choose(has(share, row, k), fold(own, items[row][k]), own);
    add_row(total, own, count_lanes(ballot(has(share, row, 0u))));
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

// For the first thread: the fold of the items from `block_first`, where a run starts, up to `end`. Each warp takes
// `stretch` of them. The block must pass a barrier before it folds again.
Item fold_items(u64 block_first, u64 end, u64 stretch) {
  Total total = no_total();
  u64 first = block_first + warp_index() * stretch;
  const u64 warp_end = min(first + stretch, end);
  for (; first + warp_items <= warp_end; first += warp_items) {
    fold_full_share(Share(first + lane_index() * run, i32(warp_items), true), total);
  }
  if (first < warp_end) fold_last_share(share_from(first, end), total);

  u32 busy_warps = 0u;
  [[unroll]] for (u32 dealt = 0u; dealt < warps; dealt += lanes)
    busy_warps += count_lanes(ballot(block_first + (dealt + lane_index()) * stretch < end));
  return fold_warps(total.value, min(busy_warps, warps));
}

// The kernel defines it.
Item load_partial(u64 index);

// The same for so many totals of other blocks.
Item fold_partials(u64 first_partial, u32 partials) {
  const u32 batch = In_BYTES <= 16 ? 8u : 1u;
  const u32 each = max(ceil_div(partials, threads), 1u);
  const u32 end = min((thread_index() + 1u) * each, partials);

  Total total = no_total();
  for (u32 first = thread_index() * each; first < end; first += batch) {
    // The loads do not depend on a test, so that the whole batch is in flight together.
    Item items[batch];
    UNROLLED for (u32 k = 0u; k < batch; ++k) items[k] = load_partial(first_partial + min(first + k, end - 1u));
    u32 fineness = with_term(all_coarse, total.value);
    UNROLLED for (u32 k = 0u; k < batch; ++k) fineness = with_term(fineness, items[k]);
    WITH_TERMS(fineness, UNROLLED for (u32 k = 0u; k < batch; ++k) if (first + k < end) add(total, items[k]))
  }

  const u32 busy_lanes = count_lanes(ballot(total.present));
  WITH_TERMS(with_term(all_coarse, total.value), total.value = warp_reduce_to_first(total.value, busy_lanes))
  return fold_warps(total.value, ceil_div(partials, lanes * each));
}
