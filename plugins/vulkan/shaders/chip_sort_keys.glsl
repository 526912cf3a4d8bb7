// Sorts on chip items that are no more than their keys. What is dealt is each key less the lowest.

#define Entry Key
#define ENTRY_WORDS (RadixKey_BYTES / 4)
const u32 extra_words = 0u;
#include "plugins/vulkan/shaders/chip_bins.glsl"

// Where equal keys must keep their order, an entry has the bits of its item instead.
bool holds_items;

#if ENTRY_WORDS == 2
Entry entry_of(Item item) { return value_of(item); }
#else
Entry entry_of(Item item) { return item.words[0]; }
#endif

Key key_of_entry(Entry entry) { return choose(holds_items, key_of(words_of(entry)) - range.lowest, entry); }
Item item_of_entry(Entry entry) { return choose(holds_items, words_of(entry), item_of(entry + range.lowest)); }

u32 bin_of(u32 k, Key key, u32 shift) { return choose(has(k), u32(key >> shift) % bins, spare_bin()); }

// Gives the largest count.
u32 count_bins(Key keys[finish_items], u32 shift) {
  look_at_count();
  FOR_EACH(k, finish_items) atomicAdd(pool[bin_of(k, keys[k], shift)], 1u);
  return scan_bins();
}

// By their top bits. If those crowd, by their low bits, as a first radix pass. Gives how many bits are then in order.
u32 order_in_bins(Key keys[finish_items], u32 bits) {
  u32 shift = shift_for(bits, finish_bin_bits);
  const u32 fullest = count_bins(keys, shift);
  if (agreed(shift != 0u && fullest > halo + 1u)) {
    shift = 0u;
    clear_bins();
    barrier();
    count_bins(keys, shift);
  }
  look_at_count();
  u32 places[finish_items];
  FOR_EACH(k, finish_items) places[k] = TAKE_NUMBER(pool[bin_of(k, keys[k], shift)]);
  barrier();
  look_at_count();
  FOR_EACH(k, finish_items) put_entry(places[k], choose(has(k), keys[k], ~Key(0)));
  pad_entries();
  barrier();
  if (agreed(shift == 0u)) return finish_bin_bits;
  order_within_bins(fullest);
  return bits;
}

// The block must pass a barrier before the next job.
void run_job() {
  Item items[finish_items];
  load_job(items);
  clear_bins();
  POST_DISTINCT(items)
  Key keys[finish_items];
  const u32 bits = find_keys(items, keys);
  holds_items = block_has_distinct();

  FOR_EACH(k, finish_items) keys[k] -= range.lowest;
  u32 sorted_bits = 0u;
  if (agreed(holds_items || bits == 0u)) {
    FOR_EACH(k, finish_items) put_entry(slot(k), choose(holds_items, entry_of(items[k]), keys[k]));
    barrier();
  } else {
    sorted_bits = order_in_bins(keys, bits);
  }
  order_by_radix(sorted_bits, bits);
  STORE_JOB(k, item_of_entry(entry_at(slot(k))))
}
