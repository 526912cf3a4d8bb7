// The plans of the top-down radix sort that plugins/simt/sort.cuh describes, for all the items or for each segment.
#include "plugins/common/plans/sort.hpp"

#include "plugins/common/plans/full_sink.hpp"
#include "plugins/common/plans/sort_key.hpp"
#include "plugins/simt/short_sort_arguments.h"
#include "plugins/simt/sort_state.h"

namespace gpuprim::gpu {

namespace {

// A tile of one of the sort's kernels.
struct SortTile {
  uint32_t threads;
  uint32_t blocks;
  uint32_t items;     // for each thread
  uint32_t capacity;  // below threads * items only if shared memory cannot hold an item for each thread

  SortTile(const TileShape& shape, uint32_t register_bytes)
      : threads(shape.threads),
        blocks(register_bytes > shape.max_bytes / 2 ? 1 : shape.blocks),
        items(std::clamp(shape.max_bytes / register_bytes, 1U, shape.max_items)),
        capacity(threads * items) {}

  // Shrinks it, `step` items at a time, until its items and `overhead` fit in shared memory.
  template <class Overhead>
  void fit(uint32_t shared_bytes, uint32_t item_bytes, uint32_t step, Overhead overhead) {
    while (items > step && threads * items * item_bytes + overhead() > shared_bytes) items -= step;
    capacity = std::min(threads * items, (shared_bytes - overhead()) / item_bytes);
  }
};

// Of an index among all the items.
uint32_t offset_bytes(const Plan& plan) { return plan.length() > UINT32_MAX ? 8 : 4; }

// The shared memory that a partition needs for holding items back.
uint32_t held_bytes(uint32_t sector_items, const Fields& item) {
  return 2 * (sector_items - 1) * simt::digits * item.size();
}

// For ranking a tile's items. Warps of fewer than 32 lanes share their counters.
uint32_t counter_bytes(const Capabilities& device, const SortTile& tile) {
  return tile.threads / std::max(device.lanes, 32U) * simt::digits * 4;
}

// Enough to fill two sectors, or else one, with the narrowest field for which that leaves room for a tile. Even a small
// tile of whole sectors is quicker than a large one without.
uint32_t sector_items_for(const Capabilities& device, const SortTile& partition, const Fields& item) {
  constexpr uint32_t sector_bytes = 32;
  const uint32_t room = std::min(device.shared_bytes / 4 * 3, 96U << 10U);
  uint32_t most = 1;
  for (const FieldType type : item.types()) {
    const uint32_t items = std::bit_floor(sector_bytes / field_size(type) | 1U);
    if (counter_bytes(device, partition) + held_bytes(items, item) <= room) most = std::max(most, items);
  }
  return most <= 8 && held_bytes(2 * most, item) <= device.shared_bytes / 7 ? 2 * most : most;
}

// For the narrowest field that is stored side by side.
uint64_t lag_of(const Plan& plan, const gpuprim_sink& sink) {
  uint64_t narrowest = UINT64_MAX;
  uint64_t lag = 0;
  for (const uint32_t number : std::span(sink.columns, sink.positions.result_count)) {
    const gpuprim_column& column = plan.call().columns[number];
    if (!ColumnShape(column).dense || field_size(column.type) >= narrowest) continue;
    narrowest = field_size(column.type);
    lag = column.address % GPUPRIM_SCRATCH_ALIGNMENT / narrowest;
  }
  return lag;
}

struct SortTiles {
  SortTile count;
  SortTile partition;
  bool finish_holds_keys;  // and not whole items, in shared memory
  SortTile finish;
  uint32_t sector_items;  // that the partition stores together

  SortTiles(const Plan& plan, const SortTuning& tuning, const Fields& item, const SortKey& key)
      : count(tuning.count, std::max(key.word_bytes(), item.register_bytes() / 2)),
        partition(tuning.partition, item.register_bytes()),
        finish_holds_keys(plan.tuning().pair_finish.threads != 0 && key.word_bytes() == 4 && item.size() == 8),
        finish(!key.always_stable() ? tuning.key_finish
               : finish_holds_keys  ? plan.tuning().pair_finish
                                    : tuning.finish,
               item.size()),
        sector_items(sector_items_for(plan.capabilities(), partition, item)) {
    const Capabilities& device = plan.capabilities();
    // What each kernel keeps for each warp, and the like.
    constexpr uint32_t small_arrays = 1536;
    partition.fit(device.shared_bytes, item.size(), 1, [&] {
      const uint32_t offsets = simt::digits * offset_bytes(plan);
      return counter_bytes(device, partition) + held_bytes(sector_items, item) + offsets + small_arrays / 2;
    });
    // An odd number of items for each thread keeps the windows of tags even, and free of bank conflicts.
    finish.items |= 1U;
    if (!key.always_stable()) {
      // Shaders keep the counters where the keys will be, and may have warps of only four lanes.
      finish.fit(device.shared_bytes, key.word_bytes(), 2, [&] {
        if (plan.tuning().for_shaders) return small_arrays + finish.threads / device.lanes * 16;
        return std::max(4U << bin_bits(), counter_bytes(device, finish)) + small_arrays;
      });
      return;
    }
    finish.fit(device.shared_bytes, finish_holds_keys ? key.word_bytes() : item.size(), 2, [&] {
      const uint32_t slots = finish.threads * finish.items;
      return std::max({4U << bin_bits(), slots * 9 / 2, counter_bytes(device, finish) + 2 * slots}) + small_arrays;
    });
  }

  // About one bin for each item, and four for each thread at least.
  [[nodiscard]] uint32_t bin_bits() const { return std::bit_width(finish.threads * std::max(finish.items, 4U) / 2); }

  void declare(Specialisation& kernels) const {
    kernels.constant("count_threads", count.threads);
    kernels.constant("count_blocks", count.blocks);
    kernels.constant("count_items", count.items);
    kernels.constant("partition_threads", partition.threads);
    kernels.constant("partition_blocks", partition.blocks);
    kernels.constant("partition_items", partition.items);
    kernels.constant("partition_capacity", partition.capacity);
    kernels.constant("sector_items", sector_items);
    kernels.constant("finish_threads", finish.threads);
    kernels.constant("finish_blocks", finish.blocks);
    kernels.constant("finish_items", finish.items);
    kernels.constant("finish_capacity", finish.capacity);
    kernels.constant("finish_holds_keys", finish_holds_keys ? 1 : 0);
    kernels.constant("finish_bin_bits", bin_bits());
    kernels.constant("finish_index_bits", std::bit_width(finish.threads * finish.items - 1));
    kernels.kernel("sort_count", count.threads);
    kernels.kernel("sort_partition", partition.threads);
    kernels.kernel("sort_finish", finish.threads);
  }
};

// The tile of the kernel that sorts short segments. It merges, and takes the merge's shape.
struct ShortTile {
  uint32_t threads;
  uint32_t blocks;
  uint32_t run_items;
  uint32_t bank_items;  // between two gaps in shared memory
  uint32_t runs;        // below `threads` only if shared memory cannot hold a run for each

  ShortTile(const Plan& plan, const Fields& item) {
    constexpr uint32_t longest_run = 8;
    constexpr uint32_t bank_bytes = 128;
    const SortTile tile(plan.tuning().short_sort, item.register_bytes());
    threads = tile.threads;
    blocks = tile.blocks;
    // A run has no gap within it, and all the rows of a warp have their gaps in the same places.
    bank_items =
        std::min(std::clamp(std::bit_floor(bank_bytes / item.size()), longest_run, 32U), plan.capabilities().lanes);
    run_items = std::bit_floor(std::min({tile.items, longest_run, bank_items}));
    const uint32_t lists = threads * (4 * offset_bytes(plan) + 4) + 512;
    const uint32_t slots = (plan.capabilities().shared_bytes - lists) / item.size() - 1;
    runs = std::min(threads, slots * bank_items / (bank_items + 1) / run_items);
  }

  [[nodiscard]] uint32_t capacity() const { return runs * run_items; }

  void declare(Specialisation& kernels) const {
    kernels.constant("short_threads", threads);
    kernels.constant("short_blocks", blocks);
    kernels.constant("run_items", run_items);
    kernels.constant("bank_items", bank_items);
    kernels.constant("tile_runs", runs);
    kernels.kernel("short_sort", threads);
  }
};

// What both plans work out from a description.
struct SortSetup {
  const gpuprim_sort_operation& sort;
  Fields item;
  SortKey key;
  ItemOfKey item_of_key;
  const SortTuning& tuning;
  SortTiles tiles;
  FullSink out;
  bool long_offsets;
  uint32_t quantile_cell_bits = 0;  // 0 for no table of quantiles
  uint32_t ahead_length = 0;        // 0 if it never counts ahead

  SortSetup(Plan& plan, const gpuprim_sort_operation& description)
      : sort(description),
        item(sort.in),
        key(sort, item),
        item_of_key(sort, item, key),
        tuning(item.size() <= 4 ? plan.tuning().narrow_sort : plan.tuning().wide_sort),
        tiles(plan, tuning, item, key),
        out(plan, sort.head_length != 0 ? gpuprim_sink{} : sort.out, item),
        long_offsets(offset_bytes(plan) == 8) {}

  void declare_items(Specialisation& kernels) const {
    kernels.constant("long_offsets", long_offsets ? 1 : 0);
    kernels.source("In", sort.in);
    kernels.function("RadixKey", key.radix_key(), item);
    kernels.sink("Out", out.sink(), item);
  }

  void declare_levels(const Plan& plan, Specialisation& kernels, const FullSink& spare) const {
    kernels.takes<simt::SortArguments>("SortArguments");
    tiles.declare(kernels);
    if (plan.tuning().for_shaders) kernels.kernel("sort_split", simt::digits);
    kernels.constant("always_stable", key.always_stable() ? 1 : 0);
    // Floats have their quantiles, and wider keys would need too many levels.
    const bool may_start_low = key.always_stable() && key.word_bytes() == 4 && quantile_cell_bits == 0;
    kernels.constant("may_start_low", may_start_low ? 1 : 0);
    kernels.constant("may_be_distinct", key.may_be_distinct() ? 1 : 0);
    kernels.constant("quantile_cell_bits", quantile_cell_bits);
    kernels.constant("ahead_length", ahead_length);
    declare_items(kernels);
    kernels.function("Distinct", key.distinct(), item);
    kernels.function("ItemOfKey", item_of_key.function(), key.word());
    kernels.sink("Spare", spare.sink(), item);
    kernels.sink("Head", sort.head_length != 0 ? sort.out : gpuprim_sink{}, item);
  }

  // Calls `body` with the arguments of a round for each word of the key, the last first.
  template <class Body>
  void for_each_word(Body body) const {
    const auto word_bits = key.word_bits();
    simt::SortArguments round{.from = static_cast<uint64_t>(simt::Place::input), .in_place = sort.in_place};
    for (round.word = word_bits.size(); round.word-- > 0; round.from = static_cast<uint64_t>(simt::Place::output)) {
      round.key_bits = word_bits[round.word];
      round.head_length = round.word == 0 ? sort.head_length : 0;
      body(round);
    }
  }
};

// One block can list so many, and the device sorts them all at once.
constexpr uint64_t few_segments = simt::digits;

// Runs the levels for one word of the key after another. Its lists are sized for the worst keys.
class Levels {
 public:
  // The first level has at most `first_segments`. A segmented sort has `cells` to claim, and the plain one has none.
  Levels(Plan& plan, const Program& program, const SortSetup& setup, const FullSink& spare, uint64_t first_segments,
         uint64_t cells)
      : plan_(plan),
        program_(program),
        tuning_(setup.tuning),
        tiles_(setup.tiles),
        first_segments_(first_segments),
        cells_(cells),
        has_quantiles_(setup.quantile_cell_bits != 0) {
    const auto word_bits = setup.key.word_bits();
    const uint32_t levels = levels_for(*std::max_element(word_bits.begin(), word_bits.end()));
    const uint64_t segments = levels != 0 ? most_segments(levels - 1) : 0;
    const uint64_t extra_chunks = levels != 0 ? std::max({chunk_target(0), chunk_target(1), chunk_target(2)}) : 0;
    // A segment has one chunk, or as many as its share of the target and one more.
    const uint64_t chunks = segments + extra_chunks;
    const uint64_t wide_segments = std::min(segments, plan.length() / simt::narrow_segment);
    const uint64_t row_units = chunks + (wide_segments + extra_chunks) * (offset_bytes(plan) / sizeof(uint16_t) - 1);
    // Jobs are half full on average, but for one within each segment and one beside it.
    // A claim that becomes a job has a cell's worth of items, which are in no other.
    most_jobs_ = std::max(4 * ceil_div(plan.length(), tiles_.finish.capacity), cells);
    if (cells != 0) most_jobs_ += few_segments;
    for (uint32_t level = 0; level < levels; ++level) most_jobs_ += 2 * most_segments(level);

    arguments_.output_lag = lag_of(plan, setup.out.sink());
    arguments_.spare_lag = lag_of(plan, spare.sink());
    // The rows follow the totals and start as the claims, so that one clear serves both.
    arguments_.totals = plan.scratch(totals_bytes + std::max(row_units * simt::row_unit_bytes, claim_bytes()));
    arguments_.rows = arguments_.totals + totals_bytes;
    arguments_.jobs = plan.scratch(most_jobs_ * sizeof(simt::SortJob));
    arguments_.segments = plan.scratch(segments * sizeof(simt::SortSegment));
    arguments_.next_segments = plan.scratch(segments * sizeof(simt::SortSegment));
    arguments_.chunks = plan.scratch(chunks * sizeof(simt::SortChunk));
    arguments_.next_chunks = plan.scratch(chunks * sizeof(simt::SortChunk));
    if (has_quantiles_) arguments_.quantiles = plan.scratch(sizeof(uint32_t) << setup.quantile_cell_bits);
    if (setup.ahead_length != 0 && plan.length() >= setup.ahead_length) {
      arguments_.ahead = plan.scratch(uint64_t{ahead_blocks()} * simt::ahead_table_bytes +
                                      (simt::digits + chunk_target(1)) * sizeof(simt::ChunkAhead));
    }
  }

  // The first launch will then list all the segments, with no claims.
  void list_few() { lists_few_ = true; }

  // Gives the address of the claims, which are to be made before `sort_word`.
  uint64_t clear_claims() {
    plan_.clear(arguments_.totals, totals_bytes + claim_bytes());
    return arguments_.rows;
  }

  void sort_word(const simt::SortArguments& round) {
    if (plan_.is_preparing()) return;
    arguments_.word = round.word;
    arguments_.key_bits = round.key_bits;
    arguments_.from = round.from;
    arguments_.in_place = round.in_place;
    arguments_.head_length = round.head_length;
    const auto bits = static_cast<uint32_t>(round.key_bits);
    arguments_.guesses_range = guesses_range(bits) ? 1 : 0;
    arguments_.next_chunk_target = chunk_target(0);
    const bool starts_in_count =
        cells_ == 0 && !guesses_range(bits) && arguments_.ahead == 0 && !plugin::is_present(plan_.call().count);
    if (!starts_in_count) start();

    const Kernel& count = program_["sort_count"];
    const Kernel& partition = program_["sort_partition"];
    const uint32_t levels = levels_for(bits);
    for (uint32_t level = 0; level < levels; ++level) {
      std::swap(arguments_.segments, arguments_.next_segments);
      std::swap(arguments_.chunks, arguments_.next_chunks);
      arguments_.level = level;
      arguments_.next_chunk_target = chunk_target(level + 1);
      const uint64_t segments = most_segments(level);
      const uint64_t chunks = std::min(chunk_target(level), ceil_div(plan_.length(), tiles_.partition.capacity));
      if (arguments_.ahead != 0 && level == 0) plan_.launch(program_["sort_count_ahead"], ahead_blocks(), arguments_);
      const bool starts = starts_in_count && level == 0;
      starts ? start_in(count) : launch_on_chunks(count, chunks, segments);
      if (starts || plan_.tuning().for_shaders) split(segments);
      launch_on_chunks(partition, chunks, segments);
    }
    const Kernel& finish = program_["sort_finish"];
    plan_.launch(finish, plan_.enough_blocks(most_jobs_, finish.resident_blocks(), job_turns), arguments_);
  }

 private:
  // Generous bounds on the turns of loops that a thread spends on a tile, and on a job or the split of a segment.
  static constexpr uint64_t tile_turns = 1024;
  static constexpr uint64_t job_turns = 2000;
  static constexpr uint64_t totals_bytes = GPUPRIM_SCRATCH_ALIGNMENT;
  static_assert(sizeof(simt::SortTotals) <= totals_bytes);

  [[nodiscard]] uint64_t claim_bytes() const { return cells_ * sizeof(uint64_t); }

  [[nodiscard]] uint32_t ahead_blocks() const { return plan_.capabilities().multiprocessors; }

  // Each segment may add one more to the `chunks`.
  void launch_on_chunks(const Kernel& kernel, uint64_t chunks, uint64_t segments) {
    const uint64_t more = std::min(simt::digits, 2 * plan_.capabilities().multiprocessors);
    const uint64_t one_each = chunks + plan_.enough_blocks(segments, more, tile_turns);
    const uint64_t resident = std::min<uint64_t>(chunks + segments, kernel.resident_blocks());
    plan_.launch(kernel, plan_.tuning().for_shaders ? one_each : resident, arguments_);
  }

  void split(uint64_t segments) {
    const Kernel& kernel = program_[plan_.tuning().for_shaders ? "sort_split" : "sort_count"];
    simt::SortArguments splitting = arguments_;
    splitting.only_splits = 1;
    plan_.launch(kernel, plan_.enough_blocks(segments, kernel.resident_blocks(), job_turns), splitting);
  }

  void start() {
    if (cells_ == 0) return plan_.launch(program_["sort_start"], 1, arguments_);
    if (lists_few_) {
      return plan_.launch(program_["sort_list_few"], 1,
                          simt::ListFewArguments{arguments_, plan_.call().status.address});
    }
    const Kernel& list = program_["sort_list"];
    const uint64_t cells_each = simt::digits / plan_.capabilities().lanes;
    plan_.launch(list, plan_.blocks_for(list, ceil_div(cells_, cells_each)), arguments_);
  }

  // That saves a launch, which is a tenth of a small sort.
  void start_in(const Kernel& count) {
    const uint64_t tiles = ceil_div(plan_.length(), tiles_.partition.capacity);
    simt::SortArguments first = arguments_;
    first.starts = 1;
    plan_.launch(count, ceil_div(tiles, ceil_div(tiles, chunk_target(0))), first);
  }

  [[nodiscard]] bool guesses_range(uint32_t bits) const {
    // A sample of floats saves whole levels, and so pays sooner.
    const uint64_t shortest =
        has_quantiles_ ? std::min<uint64_t>(tuning_.sampled_length, 1U << 18U) : tuning_.sampled_length;
    return cells_ == 0 && plan_.length() >= shortest && bits > 2 * simt::digit_bits;
  }

  [[nodiscard]] uint32_t levels_for(uint32_t bits) const {
    if (first_segments_ == 0) return 0;
    return static_cast<uint32_t>(ceil_div(bits, simt::digit_bits)) + (guesses_range(bits) ? 1 : 0);
  }

  [[nodiscard]] uint64_t most_segments(uint32_t level) const {
    const uint64_t by_length = plan_.length() / (tiles_.finish.capacity + 1);
    uint64_t most = std::min(first_segments_, by_length);
    for (uint32_t k = 0; k < level; ++k) most = std::min(most * simt::digits, by_length);
    return most;
  }

  // A chunk's items are counted in 31 bits.
  [[nodiscard]] uint64_t chunk_target(uint32_t level) const {
    const uint64_t tiles = ceil_div(plan_.length(), tiles_.partition.capacity);
    uint64_t each = level == 0 ? tuning_.first_chunks : level == 1 ? tuning_.second_chunks : tuning_.later_chunks;
    // One block sums the first level's chunks, which short ones do not repay: one wave of them is enough.
    constexpr uint64_t long_chunk_tiles = 16;
    if (level == 0 && tiles < long_chunk_tiles * each * plan_.capabilities().multiprocessors) {
      each = std::min<uint64_t>(each, std::max(tuning_.partition.blocks, 2U));
    }
    return std::max(plan_.enough_blocks(tiles, each * plan_.capabilities().multiprocessors, tile_turns),
                    ceil_div(plan_.length(), 1U << 30U));
  }

  Plan& plan_;
  const Program& program_;
  const SortTuning& tuning_;
  const SortTiles& tiles_;
  uint64_t first_segments_;
  uint64_t cells_;
  bool has_quantiles_;
  bool lists_few_ = false;
  uint64_t most_jobs_;
  simt::SortArguments arguments_{};
};

uint64_t short_sort_blocks(const Plan& plan, const Kernel& kernel, const ShortTile& tile, const Fields& item,
                           uint64_t segments) {
  constexpr uint64_t waves = 4;
  // Tiles may be half empty, and a wide item is moved by a loop.
  const uint64_t tile_turns = 2048 + uint64_t{64} * item.size();
  const uint64_t tiles = ceil_div(plan.length(), tile.capacity()) + ceil_div(segments, tile.threads);
  // One block has no search to make.
  if (plan.length() <= tile.capacity() && segments <= tile.threads) return std::min<uint64_t>(segments, 1);
  return plan.enough_blocks(std::min(tiles, segments), waves * kernel.resident_blocks(), tile_turns);
}

}  // namespace

void plan_sort(Plan& plan, const gpuprim_sort_operation& sort) {
  SortSetup setup(plan, sort);
  if (setup.key.is_long_float()) setup.quantile_cell_bits = plan.capabilities().shared_bytes >= 48 * 1024 ? 13 : 11;
  // For wide items and keys it would save little.
  const auto word_bits = setup.key.word_bits();
  const bool may_count_ahead = setup.item.size() <= 16 && word_bits.size() == 1 && word_bits[0] >= 2 * simt::digit_bits;
  if (may_count_ahead && plan.capabilities().shared_bytes > simt::ahead_table_bytes + 4096) {
    setup.ahead_length = setup.tuning.ahead_length;
  }
  const FullSink spare(plan, sort.spare, setup.item);
  Specialisation kernels = plan.specialise("sort");
  setup.declare_levels(plan, kernels, spare);
  kernels.kernel("sort_start", simt::digits);
  if (setup.ahead_length != 0) kernels.kernel("sort_count_ahead", simt::ahead_threads);
  const Program& program = plan.program(kernels);
  if (plan.length() == 0) return;

  if (plan.length() <= setup.tiles.finish.capacity) {
    setup.for_each_word([&](const simt::SortArguments& round) { plan.launch(program["sort_finish"], 1, round); });
    return;
  }
  Levels levels(plan, program, setup, spare, 1, 0);
  setup.for_each_word([&](const simt::SortArguments& round) { levels.sort_word(round); });
}

void plan_segment_sort(Plan& plan, const gpuprim_sort_operation& sort, const gpuprim_plugin_segments& segments) {
  const SortSetup setup(plan, sort);
  const ShortTile tile(plan, setup.item);
  const uint64_t row_length = segments.row_length != 0 ? segments.row_length : UINT64_MAX;
  const uint32_t job_items = std::max(setup.tiles.finish.capacity, tile.capacity());
  // Rows that are sorted on chip never move to the spare.
  const FullSink spare = row_length > job_items ? FullSink(plan, sort.spare, setup.item) : setup.out;
  gpuprim_call call = plan.call();
  call.segments = &segments;

  Specialisation short_kernels("short_sort", call);
  short_kernels.takes<simt::ShortSortArguments>("ShortSortArguments");
  tile.declare(short_kernels);
  setup.declare_items(short_kernels);
  const Kernel& short_sort = plan.program(short_kernels)["short_sort"];

  const bool may_list_few =
      !plan.tuning().for_shaders && !plugin::is_present(segments.begin) && job_items == setup.tiles.finish.capacity;
  std::optional<Levels> levels;
  if (row_length > tile.capacity()) {
    const uint32_t cell_items = tile.capacity() + 1;
    Specialisation kernels("segment_sort", call);
    setup.declare_levels(plan, kernels, spare);
    kernels.constant("cell_items", cell_items);
    kernels.kernel("sort_list", simt::digits);
    if (may_list_few) kernels.kernel("sort_list_few", few_segments);
    const Program& program = plan.program(kernels);
    const uint64_t longest = segments.length != 0 ? std::min(row_length, plan.length()) : 0;
    if (longest >= cell_items) {
      levels.emplace(plan, program, setup, spare, longest > job_items ? segments.length : 0,
                     ceil_div(plan.length(), cell_items));
    }
  }

  if (levels && may_list_few && segments.length <= few_segments) {
    levels->list_few();
    return setup.for_each_word([&](const simt::SortArguments& round) { levels->sort_word(round); });
  }
  const uint64_t blocks = short_sort_blocks(plan, short_sort, tile, setup.item, segments.length);
  setup.for_each_word([&](const simt::SortArguments& round) {
    plan.launch(
        short_sort, blocks,
        simt::ShortSortArguments{.claims = levels ? levels->clear_claims() : 0,
                                 .word = round.word,
                                 .reads_output = round.from == static_cast<uint64_t>(simt::Place::output) ? 1U : 0U,
                                 .status = call.status.address});
    if (levels) levels->sort_word(round);
  });
}

void plan_segment_sort(Plan& plan, const gpuprim_sort_operation& sort) {
  plan_segment_sort(plan, sort, plan.segments());
}

}  // namespace gpuprim::gpu
