// Sorts items on chip, stably. They stay where they were loaded. What is dealt is a tag for each: the top bits of its
// key within the job's keys, then its index.

const u32 tag_key_bits = 31u - finish_index_bits;  // the top bit marks a slot past the end
const u32 tag_index_mask = (1u << finish_index_bits) - 1u;
const u32 tag_bin_shift = 31u - finish_bin_bits;

#define Entry u32
#define ENTRY_WORDS 1
const u32 extra_words = FINISH_HOLDS_KEYS != 0 ? finish_slots : 0u;
#include "plugins/vulkan/shaders/chip_bins.glsl"
#define TAG(place) pool[halo + place]

#if FINISH_HOLDS_KEYS
// Of items of two words only the keys are kept, after the tags, until the order is known. Then the items are loaded
// again and take all the pool. So a job of pairs can be as long as one of keys.
void keep_item(u32 k, Item item) { pool[pool_words + slot(k)] = key_of(item); }
Key key_of_entry(u32 tag) { return pool[pool_words + (tag & tag_index_mask)] - range.lowest; }

void share_kept_items() {
  Item kept[finish_items];
  load_job(kept);
  barrier();
  FOR_EACH(k, finish_items) {
    pool[slot(k)] = kept[k].words[0];
    pool[pool_words + slot(k)] = kept[k].words[1];
  }
  barrier();
}
Item shared_item(u32 index) { return Item(u32[](pool[index], pool[pool_words + index])); }
#else
DEFINE_SHARED_ITEMS(finish_capacity)

void keep_item(u32 k, Item item) {
  if (finish_capacity == finish_slots || has(k)) share_item(slot(k), item);
}
Key key_of_entry(u32 tag) { return key_of(shared_item(tag & tag_index_mask)) - range.lowest; }
void share_kept_items() {}
#endif

bool agree(u32 a, u32 b) { return (a ^ b) <= tag_index_mask; }

// A thread reads the tag past its run while that one's own thread may move it. Any tag of that run does as well.
u32 moving_tag(u32 place) {
  return atomicLoad(TAG(place), gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}
void move_tag(u32 place, u32 tag) {
  atomicStore(TAG(place), tag, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

void insertion_sort_run(u32 first) {
  const u32 first_tag = TAG(first);
  for (u32 next = first + 1u; next < job.count; ++next) {
    const u32 tag = moving_tag(next);
    if (!agree(tag, first_tag)) break;
    const Key key = key_of_entry(tag);
    u32 place = next;
    for (; place > first && key < key_of_entry(TAG(place - 1u)); --place) move_tag(place, TAG(place - 1u));
    move_tag(place, tag);
  }
}

// Tags hold only the top bits of wide keys. The rare runs that agree in those are ordered by their whole keys, each by
// the thread of its first tag.
void order_equal_tags() {
  u32 leads = 0u;
  FOR_EACH(k, finish_items) {
    const u32 place = slot(k);
    if (place + 1u < job.count && agree(TAG(place), TAG(place + 1u))) {
      if (place == 0u || !agree(TAG(place - 1u), TAG(place))) leads |= 1u << k;
    }
  }
  barrier();
  for (; leads != 0u; leads &= leads - 1u) insertion_sort_run(slot(u32(findLSB(leads))));
  barrier();
}

// It declines keys that crowd into a bin.
bool order_tags(Key keys[finish_items], u32 bits) {
  look_at_count();
  u32 tags[finish_items];
  FOR_EACH(k, finish_items) {
    const Key at_top = keys[k] - range.lowest << (key_width - bits);
    const u32 tag = choose(has(k), u32(at_top >> (key_width - 31u)), spare_bin() << tag_bin_shift);
    tags[k] = tag & ~tag_index_mask;
    atomicAdd(pool[tag >> tag_bin_shift], 1u);
  }
  const u32 fullest = scan_bins();
  if (agreed(fullest > halo + 1u)) return false;

  // For now each holds its place instead of its index.
  FOR_EACH(k, finish_items) tags[k] += TAKE_NUMBER(pool[tags[k] >> tag_bin_shift]);
  barrier();
  FOR_EACH(k, finish_items) put_entry(tags[k] & tag_index_mask, (tags[k] & ~tag_index_mask) + slot(k));
  pad_entries();
  barrier();
  order_within_bins(fullest);
  if (agreed(bits > tag_key_bits)) order_equal_tags();
  return true;
}

// The block must pass a barrier before the next job.
void run_job() {
  Item items[finish_items];
  load_job(items);
  clear_bins();
  FOR_EACH(k, finish_items) keep_item(k, items[k]);
  Key keys[finish_items];
  const u32 bits = find_keys(items, keys);
  if (agreed(agreed(bits == 0u) || !order_tags(keys, bits))) {
    // Radix passes order tags that are only indices.
    FOR_EACH(k, finish_items) put_entry(slot(k), slot(k));
    barrier();
    order_by_radix(0u, bits);
  }

  u32 indices[finish_items];
  FOR_EACH(k, finish_items) indices[k] = entry_at(slot(k)) & tag_index_mask;
  share_kept_items();
  STORE_JOB(k, shared_item(indices[k]))
}
