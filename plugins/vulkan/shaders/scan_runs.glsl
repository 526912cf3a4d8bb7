// A scan that starts again at each item for which Heads is true. A tile waits for earlier ones only back to a head.
#include "plugins/vulkan/shaders/head_scan.glsl"

// A summary counts one head at most.
#define LONG_COUNTS 0
#include "plugins/vulkan/shaders/runs_summary.glsl"

#define HAS_HEAD(summary) (heads_of(summary) != 0ul)
Summary join(Summary a, Summary b) { return summary_of(joined_tail(a, b), heads_of(a) | heads_of(b)); }
#define has_first_summary Init_present
Summary first_summary() { return summary_of(total_of_init().value, 0ul); }
#include "plugins/vulkan/shaders/tile_prefix.glsl"

// It holds one run at a time, as the caller's own tile may fill the registers.
Summary summarise_again(u32 tile) {
  const u64 first = u64(tile) * tile_items + warp_index() * warp_items + lane_index() * run;
  Total tail = no_total();
  bool has_head = false;
  [[dont_unroll]] for (u32 row = 0u; row < rows; ++row) {
    Item own[run];
    u32 heads = 0u;
    UNROLLED for (u32 k = 0u; k < run; ++k) {
      own[k] = In_at(first, offset_of(row, k));
      heads |= Heads_at(first, offset_of(row, k)).words[0] << k;
    }
    scan_row_from_heads(own, heads, tail, true);
    if (heads != 0u) has_head = true;
  }
  return summary_of(tail.value, u64(subgroupAny(has_head)));
}

u32 load_heads(Share share) {
  u32 heads = 0u;
#if USES_RUNS
  if (share.full && Heads_holds_runs()) {
    FOR_EACH_ROW(row) {
      const Heads_Item flags[run] = Heads_run_at(share.first, offset_of(row, 0u));
      UNROLLED for (u32 k = 0u; k < run; ++k) heads |= flags[k].words[0] != 0u ? mark_of(row, k) : 0u;
    }
    return heads;
  }
#endif
  FOR_EACH_HELD(share, row, k, heads |= Heads_at(share.first, offset_of(row, k)).words[0] << row * run + k)
  return heads;
}

// Of the warp's first head; `warp_items` if it has none.
u32 first_place(u32 heads) {
  const u32 first = u32(findLSB(heads));
  return warp_min(heads != 0u ? place_of(first / run, first % run) : warp_items);
}

// To the warp's results before `end`.
void apply_prefix(Item prefix, u32 end, inout Item items[rows][run]) {
  FOR_EACH_ROW(row) {
    [[dont_flatten]] if (row * row_items < end) {
      UNROLLED for (u32 k = 0u; k < run; ++k) {
        items[row][k] = choose(place_of(row, k) < end, fold(prefix, items[row][k]), items[row][k]);
      }
    }
  }
  if (EXCLUSIVE != 0 && lane_index() == 0u) items[0][0] = prefix;
}

void scan_tile(u32 tile, u64 count, u64 out_count) {
  Item items[rows][run];
  const Share loaded = share_of_tile(tile, count);
  LOAD_SHARE(In, loaded, items)
  const u32 heads = load_heads(loaded);
  const u32 first_head = first_place(heads);
  Total tail = no_total();
  scan_from_heads(items, heads, tail, EXCLUSIVE != 0);
  const Prefix prefix = find_warp_prefix(tile, summary_of(tail.value, u64(first_head != warp_items)));
  if (prefix.present) apply_prefix(tail_of(prefix.value), first_head + exclusive, items);
  const Share stored = share_of_tile(tile, out_count);
  STORE_SHARE(Out, stored, items)
}

void scan_runs() {
  const u64 count = item_count();
  const u64 out_count = count + arguments.writes_total;
  FOR_EACH_TURN(out_count) scan_tile(take_tile(), count, out_count);
}
