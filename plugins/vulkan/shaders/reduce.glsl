// Out[0] = the fold of Init and In. How the input is cut depends only on its count, so float results repeat.
#include "plugins/vulkan/shaders/block_fold.glsl"

// The same as ceil_div, whose long form is a subroutine that a small call feels.
u64 quick_ceil_div(u64 value, u64 divisor) {
  if ((value | divisor) >> 31 != 0ul) return ceil_div(value, divisor);
  return u64(ceil_div(u32(value), u32(divisor)));
}

// The items that each warp folds: whole tiles, for at most `max_blocks` blocks.
u64 stretch_of(u64 count) { return max(quick_ceil_div(count, arguments.max_blocks * tile_items), 1ul) * warp_items; }

void store_result(u64 count, Item total) {
  Out_store(0ul, 0u, choose(count == 0ul, Empty_at(0ul, 0u), after_init(total)));
}

// A launch of one block gives the result itself.
void reduce() {
  const u64 count = item_count();
  const u64 stretch = stretch_of(count);
  const u64 block_first = u64(block_index()) * warps * stretch;
  if (block_first >= count && block_count() > 1u) return;

  const Item block_total = fold_items(block_first, count, stretch);
  if (thread_index() != 0u) return;
  if (block_count() == 1u) {
    store_result(count, block_total);
  } else {
    store_item(arguments.partials, block_index(), block_total);
  }
}

Item load_partial(u64 index) { return load_item(arguments.partials, index); }

void reduce_partials() {
  const u64 count = item_count();
  const Item result = fold_partials(0ul, u32(quick_ceil_div(count, warps * stretch_of(count))));
  if (thread_index() == 0u) store_result(count, result);
}
