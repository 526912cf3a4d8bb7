// The tile of the streaming kernels. A thread holds `rows` runs of `run` items. The runs of a warp's lanes lie side by
// side, its rows one after another, and so do the warps of a block. The layout is the same at any alignment.
#ifndef GPUPRIM_TILE_GLSL
#define GPUPRIM_TILE_GLSL

const u32 row_items = lanes * run;
const u32 warp_items = rows * row_items;
const u32 tile_items = warps * warp_items;

// The part of a tile that one thread holds.
struct Share {
  u64 first;  // its first item
  i32 left;   // how many of the warp's items there are from that one on; negative past the end
  bool full;  // the warp has all its items
};

// For the warp whose items start at `warp_first`, of `count` in all.
Share share_from(u64 warp_first, u64 count) {
  const u32 present = u32(min(count - min(warp_first, count), u64(warp_items)));
  return Share(warp_first + lane_index() * run, i32(present - lane_index() * run), present == warp_items);
}

Share share_of_tile(u64 tile, u64 count) { return share_from(tile * tile_items + warp_index() * warp_items, count); }

// How far an item is from the share's first.
u32 offset_of(u32 row, u32 k) { return row * row_items + k; }
bool has(Share share, u32 row, u32 k) { return i32(offset_of(row, k)) < share.left; }

#define FOR_EACH_ROW(row) UNROLLED for (u32 row = 0u; row < rows; ++row)
#define FOR_EACH_ITEM(row, k) FOR_EACH_ROW(row) UNROLLED for (u32 k = 0u; k < run; ++k)

// Gives the tiles to the blocks in turn.
#define FOR_EACH_TILE(tile, count) for (u64 tile = block_index(); tile * tile_items < count; tile += block_count())

// Turns the values of a source's columns into its items. An exact product has a branch, and a run needs only one.
#if MULTIPLIES_FLOATS
#define FROM_RAW(Source, first, items)                                                               \
  {                                                                                                  \
    Source##_Item made[run];                                                                         \
    trusts_products = products_are_normal = true;                                                    \
    UNROLLED for (u32 k = 0u; k < run; ++k) made[k] = Source##_from_raw(first + k, items[k]);        \
    trusts_products = false;                                                                         \
    [[dont_flatten]] if (!products_are_normal) {                                                     \
      UNROLLED for (u32 k = 0u; k < run; ++k) made[k] = Source##_from_raw(first + k, items[k]);      \
    }                                                                                                \
    items = made;                                                                                    \
  }
#else
#define FROM_RAW(Source, first, items) \
  UNROLLED for (u32 k = 0u; k < run; ++k) items[k] = Source##_from_raw(first + k, items[k]);
#endif

// These move the share's runs whole if they can, and otherwise do the statement that follows.
#if USES_RUNS
#define LOAD_RUNS_OR_ELSE(Source, share, items)                                      \
  if (share.full && Source##_holds_runs()) {                                         \
    FOR_EACH_ROW(row) items[row] = Source##Raw_run_at(share.first, row * row_items); \
    FOR_EACH_ROW(row) FROM_RAW(Source, share.first + row * row_items, items[row])    \
  } else
#define STORE_ALIGNED_OR_ELSE(Sink, share, items)                                    \
  if (share.full && Sink##_holds_runs()) {                                           \
    FOR_EACH_ROW(row) Sink##_store_run(share.first, offset_of(row, 0u), items[row]); \
  } else
#define STORE_SHIFTED_OR_ELSE(Sink, share, items)                                            \
  if (share.full) {                                                                          \
    FOR_EACH_ROW(row) Sink##_store_shifted_run(share.first, offset_of(row, 0u), items[row]); \
  } else
// In a scan, the code for shifting its many rows nearly halves the speed on an H100, even where it is not run. So its
// plan says whether it shifts.
#ifndef SHIFTS_STORES
#define STORE_RUNS_OR_ELSE(Sink, share, items) \
  STORE_ALIGNED_OR_ELSE(Sink, share, items) STORE_SHIFTED_OR_ELSE(Sink, share, items)
#elif SHIFTS_STORES
#define STORE_RUNS_OR_ELSE STORE_SHIFTED_OR_ELSE
#else
#define STORE_RUNS_OR_ELSE STORE_ALIGNED_OR_ELSE
#endif
#else
#define LOAD_RUNS_OR_ELSE(Source, share, items)
#define STORE_RUNS_OR_ELSE(Sink, share, items)
#endif

// As FOR_EACH_LEFT, for the items that a share has.
#define FOR_EACH_HELD(share, row, k, statement)                         \
  if (has(share, 0u, 0u)) {                                             \
    FOR_EACH_ITEM(row, k) {                                             \
      if (row + k == 0u || has(share, row, k)) statement;               \
    }                                                                   \
  }

// Items past the end are zero.
#define LOAD_SHARE(Source, share, items)                                                      \
  LOAD_RUNS_OR_ELSE(Source, share, items) {                                                   \
    FOR_EACH_ITEM(row, k) items[row][k] = ZERO(Source##_Item);                                \
    FOR_EACH_HELD(share, row, k, items[row][k] = Source##_at(share.first, offset_of(row, k))) \
  }

#define STORE_SHARE(Sink, share, items)  \
  STORE_RUNS_OR_ELSE(Sink, share, items) \
  FOR_EACH_HELD(share, row, k, Sink##_store(share.first, offset_of(row, k), items[row][k]))
#endif
