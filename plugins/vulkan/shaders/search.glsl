// Lower and Upper = the bounds of each query of In among the items of Sorted.
//
// Few queries each make a binary search. Many repay an index: level 0 is Sorted, and each further level has the last of
// every `run` items of the one before. A search reads one node of `run` items, about a sector, on each level. The top
// level is a binary tree in shared memory, and those near it stay in the cache.

#define Item In_Item

// An index among the sorted items.
#if LONG_OFFSETS
#define Offset u64
#else
#define Offset u32
#endif

#define FOR_EACH_ROW(row) UNROLLED for (u32 row = 0u; row < rows; ++row)
#define FOR_NODE_ITEMS(k) UNROLLED for (u32 k = 0u; k < run; ++k)

// The index holds items in whole words.
const u32 item_words = (In_BYTES + 3u) / 4u;
const u32 item_bytes = 4u * item_words;
const u32 node_bytes = run * item_bytes;
DEFINE_WORDS(NodeWords, run* item_words)
DEFINE_BLOCK_ACCESS(node_words, NodeWords, node_bytes, 16)
DEFINE_BLOCK_ACCESS(indexed_item, Item, item_bytes, 4)

// The levels lie in scratch from the top down. Each is filled up with copies of the last sorted item.
Offset sorted_count;
u32 top_level;
bool indexed;

Offset level_items(u32 level) { return level == 0u ? sorted_count : (sorted_count - 1u) >> run_bits * level; }
u64 level_nodes(u32 level) { return u64(level_items(level) / run + 1u); }
Item level_item(u32 level, u64 k) { return Sorted_at(min((k + 1ul) << run_bits * level, u64(sorted_count)) - 1ul, 0u); }

void count_levels() {
  sorted_count = Offset(SortedCount_present ? value_of(SortedCount_at(0ul, 0u)) : arguments.sorted_length);
  indexed = item_count() >= indexed_queries && sorted_count != 0u && sorted_count / items_per_query <= item_count();
  top_level = 0u;
  while (indexed && level_items(top_level) >= tree_items) ++top_level;
}

u64 launch_index() { return u64(block_index()) * threads + thread_index(); }
u64 launch_threads() { return u64(block_count()) * threads; }

#ifdef KERNEL_build_index

void build_index() {
  count_levels();
  u64 nodes = arguments.index;
  for (u32 level = top_level; level != 0u; --level) {
    for (u64 k = launch_index(); k < level_nodes(level) * run; k += launch_threads()) {
      store_indexed_item(nodes + k * item_bytes, level_item(level, k));
    }
    nodes += level_nodes(level) * node_bytes;
  }
}

#else

// The children of item k are 2k and 2k + 1. In sorted order, the items that lanes look at would share one bank.
shared Item tree[tree_items];

void plant_tree() {
  const u32 last = u32(level_items(top_level));
  const u32 depth = bit_width(last);
  for (u32 k = thread_index() + 1u; k < 1u << depth; k += threads) {
    const u32 rank = min(((2u * k + 1u) << (depth - bit_width(k))) % (1u << depth) - 1u, last);
    if (top_level == 0u) {
      tree[k] = level_item(0u, u64(rank));
    } else {
      tree[k] = load_indexed_item(arguments.index + rank * item_bytes);
    }
  }
}

// The searches that a thread makes side by side.
Item queries[rows];
Offset places[rows];
bool upper;

bool precedes(Item item, u32 row) {
  return (Less_apply(choose(upper, queries[row], item), choose(upper, item, queries[row])).words[0] != 0u) != upper;
}

void bisect() {
  FOR_EACH_ROW(row) places[row] = Offset(0);
  for (Offset left = sorted_count; left != 0u; left /= 2u) {
    FOR_EACH_ROW(row) {
      places[row] += precedes(Sorted_at(u64(places[row] + left / 2u), 0u), row) ? left - left / 2u : Offset(0);
    }
  }
}

void descend_tree() {
  const Offset items = level_items(top_level);
  const u32 depth = bit_width(items);
  FOR_EACH_ROW(row) places[row] = Offset(1);
  for (u32 step = 0u; step < depth; ++step) {
    FOR_EACH_ROW(row) places[row] = 2u * places[row] + u32(precedes(tree[u32(places[row])], row));
  }
  FOR_EACH_ROW(row) places[row] = min(places[row] - (1u << depth), items);
}

// Goes down through `node`, to a level of so many `items`.
void descend(u32 row, Item node[run], Offset items) {
  Offset place = places[row] * run;
  FOR_NODE_ITEMS(k) place += u32(precedes(node[k], row));
  places[row] = min(place, items);
}

Item[run] load_node(u64 address) {
  const NodeWords stored = load_node_words(address);
  Item node[run];
  FOR_NODE_ITEMS(k) {
    [[unroll]] for (u32 w = 0u; w < item_words; ++w)
      node[k].words[w] = stored.words[k * item_words + w];
  }
  return node;
}

void descend_to_sorted() {
#if USES_RUNS
  bool whole = Sorted_holds_runs();
  FOR_EACH_ROW(row) whole = whole && places[row] < sorted_count / run;
  if (whole) {
    FOR_EACH_ROW(row) descend(row, Sorted_run_at(u64(places[row]) * run, 0u), sorted_count);
    return;
  }
#endif
  FOR_EACH_ROW(row) {
    Item node[run];
    FOR_NODE_ITEMS(k) node[k] = level_item(0u, u64(places[row]) * run + k);
    descend(row, node, sorted_count);
  }
}

void descend_index() {
  descend_tree();
  u64 nodes = arguments.index;
  for (u32 level = top_level; level > 1u; --level) {
    nodes += level_nodes(level) * node_bytes;
    FOR_EACH_ROW(row) descend(row, load_node(nodes + u64(places[row]) * node_bytes), level_items(level - 1u));
  }
  if (top_level != 0u) descend_to_sorted();
}

void store_place(u64 i, u64 place) {
  const Words2 item = Words2(u32[](low_word(place), high_word(place)));
  if (upper) {
    Upper_store(i, 0u, item);
  } else {
    Lower_store(i, 0u, item);
  }
}

// A thread's queries lie a whole launch apart, so that few queries still spread over many blocks.
void search() {
  const u64 count = item_count();
  count_levels();
  if (indexed && u64(block_index()) * threads < count) plant_tree();
  barrier();

  const u64 stride = launch_threads();
  for (u64 first = launch_index(); first < count; first += rows * stride) {
    FOR_EACH_ROW(row) {
      queries[row] = ZERO(Item);
      if (first + row * stride < count) queries[row] = In_at(first + row * stride, 0u);
    }
    [[dont_unroll]] for (u32 side = 0u; side < Lower_PRESENT + Upper_PRESENT; ++side) {
      upper = !Lower_present || (Upper_present && side != 0u);
      if (indexed) {
        descend_index();
      } else {
        bisect();
      }
      FOR_EACH_ROW(row) {
        if (first + row * stride < count) store_place(first + row * stride, u64(places[row]));
      }
    }
  }
}

#endif
