// Makes and searches the table that plugins/simt/sort_quantiles.cuh describes, with one thread for each digit.

// The keys of `within` that have this quantile, of which there must be one.
KeyRange keys_at_quantile(u32 quantile, KeyRange within) {
  KeyRange range = KeyRange(within.highest, within.lowest);
  [[dont_unroll]] for (u32 bit = bits_of(within); bit-- > 0u;) {
    const Key lower = range.lowest - min(Key(1) << bit, range.lowest - within.lowest);
    const Key higher = range.highest + min(Key(1) << bit, within.highest - range.highest);
    if (quantile_of(lower) >= quantile) range.lowest = lower;
    if (quantile_of(higher) <= quantile) range.highest = higher;
  }
  return range;
}

#if defined(KERNEL_sort_start) && QUANTILE_CELL_BITS
#define MAKES_QUANTILES
const u32 quantile_cells = 1u << quantile_cell_bits;
const u32 cells_each = quantile_cells / digits;

// A gap after each thread's cells keeps the threads to different banks.
shared u32 cells[quantile_cells + digits];
#define CELL(number) cells[(number) + (number) / cells_each]

// Whether keys of this range lie in enough cells for the table to tell them apart.
bool fills_cells(KeyRange range) { return cell_of(range.highest - range.lowest) >= 8u; }

// One float is one round, which starts in the input.
// A warp reads a row of neighbouring keys, as memory gives those for the price of one.
void count_cells(u64 count, u32 rows) {
  const u32 batch = SOFTWARE != 0 ? 2u : 16u;
  const u64 gap = count / rows;
  [[dont_unroll]] for (u32 first = warp_index() * batch; first < rows; first += warps * batch) {
    u32 found[batch];
    FOR_EACH(k, batch) {
      found[k] = cell_of(key_of(In_at(min(sample_at(first + k, gap) + lane_index(), count - 1ul), 0u)));
    }
    FOR_EACH(k, batch) atomicAdd(CELL(found[k]), 1u);
  }
}

u32 quantile_after(u32 keys, u32 sample_bits) {
  return u32(u64(keys) * (0x10000u - digits) >> sample_bits) + thread_index();
}

// A thread has the cells of one top digit, and leaves one quantile unused after them.
void make_entries(u32 sample_bits) {
  const u32 own = thread_index() * (cells_each + 1u);
  u32 total = 0u;
  for (u32 k = 0u; k < cells_each; ++k) total += cells[own + k];
  u32 before = u32(block_exclusive_sum(Offset(total)));
  for (u32 k = 0u; k < cells_each; ++k) {
    const u32 first = quantile_after(before, sample_bits);
    before += cells[own + k];
    cells[own + k] = first << 16 | quantile_after(before, sample_bits) - first;
  }
}

void make_quantiles(u64 count) {
  for (u32 k = thread_index(); k < quantile_cells + digits; k += digits) cells[k] = 0u;
  barrier();
  // The estimate must be better where the buckets are many.
  const u32 sample_bits = clamp(bit_width(count), 25u, 29u) - 11u;
  count_cells(count, (1u << sample_bits) / lanes);
  barrier();
  make_entries(sample_bits);
  barrier();
  for (u32 k = thread_index(); k < quantile_cells; k += digits) U32s(arguments.quantiles).at[k] = CELL(k);
}
#endif
