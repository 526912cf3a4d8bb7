// A stable sort by Less. Each tile is sorted on chip, and each pass then merges four runs into one, to and fro between
// Out and Spare. The count decides how many passes are needed, and so where the tiles go first; the others do nothing.
#include "plugins/vulkan/shaders/merge_path.glsl"

const u32 way_bits = 2u;

u32 passes_for(u64 count) { return count == 0ul ? 0u : ceil_div(bit_width((count - 1ul) / tile_items), way_bits); }

// Including that of this launch. While it is odd, the items are in Spare.
u32 passes_left;

// Whether this launch's pass is needed.
bool begin_pass() {
  const u32 passes = passes_for(item_count());
  passes_left = passes - min(passes, u32(arguments.pass));
  return passes_left != 0u;
}

bool cuts_spare;

Item read_item(u32 way, Offset position) {
  if (cuts_spare) return Spare_at(u64(position), 0u);
  return Out_at(u64(position), 0u);
}

void store_tile(u32 later_passes, u64 tile, u32 count) {
  const u64 first = tile * tile_items;
  if (later_passes % 2u != 0u) {
    STORE_TILE(Spare, first, count)
  } else {
    STORE_TILE(Out, first, count)
  }
  barrier();
}

// Each thread sorts its own slots. Only neighbours are exchanged, which keeps equal items in order.
void sort_in_registers(u32 count) {
  const u32 first = min(thread_index() * thread_items, count);
  const u32 present = count - first;
  Item items[thread_items];
  FOR_THREAD_ITEMS(k) items[k] = slots[first + k];
  [[dont_unroll]] for (u32 turn = 0u; turn < thread_items; turn += 2u) {
    UNROLLED for (u32 step = 0u; step + 1u < thread_items; ++step) {
      const u32 k = step < thread_items / 2u ? 2u * step : 2u * (step - thread_items / 2u) + 1u;
      const Item earlier = items[k];
      const bool exchanges = less(items[k + 1u], earlier) && k + 1u < present;
      items[k] = choose(exchanges, items[k + 1u], earlier);
      items[k + 1u] = choose(exchanges, earlier, items[k + 1u]);
    }
  }
  put_items(items, first, present);
}

void sort_tiles() {
  const u64 count = item_count();
  for (u64 tile = block_index(); tile * tile_items < count; tile += block_count()) {
    const Window window = uncut_window(tile, count, count);
    const Share share = share_of(window);
    LOAD_SHARE(In, 0u, share)
    finish_loading();
    sort_in_registers(count_of(window));
    for (u32 width = 1u; width * thread_items < count_of(window); width *= 2u) {
      const u32 member = thread_index() & (2u * width - 1u);
      const uvec3 bounds = min((thread_index() - member + uvec3(0u, 1u, 2u) * width) * thread_items, count_of(window));
      merge_pairs(RunPair(bounds.x, bounds.y, bounds.z), member);
    }
    store_tile(passes_for(count), tile, count_of(window));
  }
}

Runs runs_of(u64 tile) {
  const u64 run_tiles = 1ul << way_bits * u32(arguments.pass);
  Runs runs;
  [[unroll]] for (u32 way = 0u; way <= ways; ++way) {
    const u64 first_tile = (tile & ~(ways * run_tiles - 1ul)) + way * run_tiles;
    runs.bounds[way] = Offset(min(first_tile * tile_items, item_count()));
  }
  return runs;
}

Cut cut_at(Runs runs, Offset rank) { return find_cut(runs, rank); }

// Each place gets a search of its own, with no branch among its loads.
void cut_tiles() {
  if (!begin_pass()) return;
  if (passes_left % 2u != 0u) {
    cuts_spare = true;
    find_windows(item_count(), tile_items);
  } else {
    cuts_spare = false;
    find_windows(item_count(), tile_items);
  }
}

// Two pairs at once, and then the pair of those. The first two may each end in a thread that is partly idle, which is
// why a tile has fewer items than its threads could hold.
void merge_four_runs(u32 ends[ways]) {
  const u32 first_threads = ceil_div(ends[1], thread_items);
  const bool on_first = thread_index() < first_threads;
  const uvec3 bounds = on_first ? uvec3(0u, ends[0], ends[1]) : uvec3(ends[1], ends[2], ends[3]);
  merge_pairs(RunPair(bounds.x, bounds.y, bounds.z), on_first ? thread_index() : thread_index() - first_threads);
  if (ends[1] != 0u && ends[1] != ends[3]) merge_pairs(RunPair(0u, ends[1], ends[3]), thread_index());
}

void merge_tiles() {
  if (!begin_pass()) return;
  const u64 count = item_count();
  for (u64 tile = block_index(); tile * tile_items < count; tile += block_count()) {
    const Window window = take_window(tile, count, count);
    const Share share = share_of(window);
    if (passes_left % 2u != 0u) {
      LOAD_SHARE(Spare, 0u, share)
    } else {
      LOAD_SHARE(Out, 0u, share)
    }
    finish_loading();
    merge_four_runs(window.ends);
    store_tile(passes_left - 1u, tile, count_of(window));
  }
}
