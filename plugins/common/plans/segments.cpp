// The operations in which each warp walks one stretch of the segments, as plugins/simt/stretch.cuh describes.
#include "plugins/common/tile.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

namespace {

// The work of a segment's end, in items. No row has fewer.
constexpr uint32_t end_weight = 4;

class Walks {
 public:
  // An item takes `register_bytes`, and `kept_bytes` of shared memory.
  // The tile decides how floats are grouped, so it follows from the types and the form of the segments alone.
  Walks(Plan& plan, uint32_t run, uint32_t register_bytes, uint32_t kept_bytes, bool labels_segments = false)
      : plan_(plan), tile_(plan.tuning().segments, register_bytes, run), labels_segments_(labels_segments) {
    const Capabilities& device = plan.capabilities();
    const bool may_overlap = plugin::is_present(plan.segments().begin);
    const uint32_t label_bytes = labels_segments || may_overlap ? 8 : 0;
    if (label_bytes != 0) tile_ = Tile(plan.tuning().segments, std::max(register_bytes, label_bytes), run);
    tile_.fit(device, static_cast<uint32_t>(round_up(kept_bytes, 4)) + label_bytes + 1, 16);

    // Lengths that memory cannot hold need no more blocks than the largest do.
    constexpr uint64_t longest = uint64_t{1} << 40U;
    const uint64_t segments = std::min(plan.segments().length, longest);
    const uint64_t items = std::min(plan.length(), longest);
    tiles_ = tile_.count_for(items + segments * end_weight);
    // Ranges may hold an item many times. Counting more repeats than these would add no block.
    constexpr uint64_t most_repeats = uint64_t{1} << 20U;
    most_tiles_ = tiles_ * std::min<uint64_t>(segments, may_overlap ? most_repeats : 1);
    // A wide item is moved by loops.
    tile_turns_ = 512 + uint64_t{4} * register_bytes;
    arguments_.max_blocks = uint64_t{plan.tuning().segment_blocks} * device.multiprocessors;
    arguments_.status = plan.call().status.address;
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }

  // It also settles the number of blocks.
  const Program& program(const Specialisation& kernels) {
    const Program& found = plan_.program(kernels);
    spread(tiles_, plan_.capabilities().max_blocks);
    return found;
  }

  // Only the device knows how much ranges overlap, and blocks for the worst case would slow every call.
  void allow_for_overlaps() {
    constexpr uint64_t affordable_blocks = 512;
    spread(most_tiles_, affordable_blocks);
  }

  [[nodiscard]] Specialisation specialise(std::string_view file, std::initializer_list<std::string_view> names) const {
    Specialisation kernels = tile_.specialise(plan_, file);
    kernels.takes<simt::WalkArguments>("WalkArguments");
    kernels.constant("end_weight", end_weight);
    kernels.constant("labels_segments", labels_segments_ ? 1 : 0);
    for (const std::string_view name : names) kernels.kernel(name, tile_.threads);
    return kernels;
  }

  // Scratch with so many bytes for each stretch.
  void take(simt::u64 simt::WalkArguments::* list, uint32_t bytes) {
    arguments_.*list = plan_.scratch(blocks() * (tile_.threads / plan_.capabilities().lanes) * bytes);
  }

  void launch(const Kernel& kernel) const { plan_.launch(kernel, blocks(), arguments_); }

 private:
  // Where the device limits the turns of loops, allows for as many blocks as `tiles` need, up to `limit`.
  void spread(uint64_t tiles, uint64_t limit) {
    arguments_.max_blocks =
        std::max<uint64_t>(arguments_.max_blocks, std::min(plan_.fewest_blocks(tiles, tile_turns_), limit));
  }

  [[nodiscard]] uint64_t blocks() const { return std::min<uint64_t>(arguments_.max_blocks, most_tiles_); }

  Plan& plan_;
  Tile tile_;
  bool labels_segments_;
  uint64_t tiles_;
  uint64_t most_tiles_;
  uint64_t tile_turns_;
  simt::WalkArguments arguments_{};
};

// The reduction of plugins/simt/segment_blocks.cuh.
class SegmentBlocks {
 public:
  // Its scratch is taken whether or not it suits, so that none grows when a length shrinks.
  SegmentBlocks(Plan& plan, const Fields& item) : plan_(plan) {
    const uint64_t cells =
        std::min(ceil_div(plan.length(), uint64_t{1} << least_cell_bits), uint64_t{1} << most_cells_bits);
    arguments_ = {.cells = plan.scratch(cells * sizeof(simt::Cell)),
                  .totals = plan.scratch(cells * round_up(item.size(), sizeof(uint32_t))),
                  .cell_bits = std::max<uint64_t>(std::bit_width(plan.length() >> most_cells_bits), least_cell_bits),
                  .status = plan.call().status.address};
  }

  // Whether the segments are few, or fill half a tile on average.
  [[nodiscard]] bool suit(const Tile& tile) const {
    const gpuprim_plugin_segments& segments = plan_.segments();
    // The choice decides how floats are grouped, so it may not depend on how many blocks the compiler makes fit.
    const uint64_t few = uint64_t{tile.blocks} * 3 / 2 * plan_.capabilities().multiprocessors;
    const uint64_t most = std::max(plan_.length() / tile.items() * 2, few);
    const uint64_t longest =
        std::min(plan_.length(), uint64_t{2} << std::max<uint64_t>(arguments_.cell_bits, one_launch_bits - 1));
    constexpr uint64_t tile_turns = 128;
    return !plugin::is_present(segments.begin) && plan_.fewest_blocks(tile.count_for(longest), tile_turns) == 0 &&
           segments.length <= std::min<uint64_t>(most, plan_.capabilities().max_blocks);
  }

  void run(const Kernel& kernel) {
    if (plan_.length() <= 1U << one_launch_bits) arguments_.cell_bits = one_launch_bits - 1;
    plan_.launch(kernel, plan_.segments().length, arguments_);
    const uint64_t cell_items = uint64_t{1} << arguments_.cell_bits;
    const uint64_t row_length = plan_.segments().row_length;
    if ((row_length != 0 ? std::min(row_length, plan_.length()) : plan_.length()) <= 2 * cell_items) return;
    arguments_.takes_cells = 1;
    plan_.launch(kernel, ceil_div(plan_.length(), cell_items), arguments_);
  }

 private:
  // One block folds so many items as soon as a second launch would.
  static constexpr uint32_t one_launch_bits = 16;
  static constexpr uint32_t least_cell_bits = 13;
  static constexpr uint32_t most_cells_bits = 12;

  Plan& plan_;
  simt::CellArguments arguments_;
};

}  // namespace

void plan_segment_reduce(Plan& plan, const gpuprim_reduce_operation& reduce) {
  const Fields item(reduce.in);
  Walks walks(plan, Tile::run_of(item, plan.tuning().reduce_run_bytes), item.register_bytes(), item.size());
  Specialisation kernels = walks.specialise("segment_reduce", {"segment_reduce", "close_segments"});
  kernels.source("In", reduce.in);
  kernels.function("Op", reduce.op.function, item);
  kernels.source("Init", reduce.init, item);
  kernels.function("Finish", reduce.finish, item);
  kernels.source("Empty", reduce.empty);
  kernels.sink("Out", reduce.out, Fields(reduce.empty));
  kernels.function("Beats", {}, item);
  static constexpr Specialisation::Arguments cell_arguments{"CellArguments", sizeof(simt::CellArguments)};
  kernels.kernel("segment_blocks", walks.tile().threads, &cell_arguments);
  const Program& program = walks.program(kernels);

  walks.allow_for_overlaps();
  walks.take(&simt::WalkArguments::tails, item.size());
  walks.take(&simt::WalkArguments::openings, item.size());
  walks.take(&simt::WalkArguments::closers, 2 * sizeof(uint64_t));
  SegmentBlocks blocks(plan, item);
  if (blocks.suit(walks.tile())) return blocks.run(program["segment_blocks"]);
  walks.launch(program["segment_reduce"]);
  walks.launch(program["close_segments"]);
}

void plan_segment_scan(Plan& plan, const gpuprim_scan_operation& scan) {
  const Fields item(scan.in);
  Walks walks(plan, Tile::run_of(item), item.register_bytes(), item.size());
  Specialisation kernels = walks.specialise("segment_scan", {"fold_stretch_tails", "segment_scan"});
  kernels.constant("exclusive", scan.exclusive);
  if (plan.tuning().for_shaders) kernels.constant("shifts_stores", 0);
  kernels.source("In", scan.in);
  kernels.function("Op", scan.op.function, item);
  kernels.source("Init", scan.init, item);
  kernels.sink("Out", scan.out, item);
  const Program& program = walks.program(kernels);

  walks.take(&simt::WalkArguments::tails, item.size());
  walks.launch(program["fold_stretch_tails"]);
  walks.launch(program["segment_scan"]);
}

void plan_segment_adjacent(Plan& plan, const gpuprim_adjacent_operation& adjacent) {
  const Fields item(adjacent.in);
  const Fields result(adjacent.combine);
  Walks walks(plan, std::min(Tile::run_of(item), Tile::run_of(result)),
              std::max(item.register_bytes(), result.register_bytes()), 0);
  Specialisation kernels = walks.specialise("segment_adjacent", {"save_stretch_edges", "segment_adjacent"});
  kernels.constant("right", adjacent.right);
  kernels.source("In", adjacent.in);
  kernels.function("Combine", adjacent.combine, item);
  kernels.function("Edge", adjacent.edge, item);
  kernels.sink("Out", adjacent.out, result);
  const Program& program = walks.program(kernels);

  if (adjacent.in_place != 0) {
    walks.take(&simt::WalkArguments::tails, item.size());
    walks.launch(program["save_stretch_edges"]);
  }
  walks.launch(program["segment_adjacent"]);
}

void plan_expand(Plan& plan, const gpuprim_expand_operation& expand) {
  const Fields result(expand.result);
  Fields place(GPUPRIM_I64);
  place.add(GPUPRIM_I64);
  Walks walks(plan, Tile::run_of(result), result.register_bytes(), 0, true);
  Specialisation kernels = walks.specialise("expand", {"expand"});
  kernels.function("Result", expand.result, place);
  kernels.sink("Out", expand.out, result);
  walks.launch(walks.program(kernels)["expand"]);
}

}  // namespace gpuprim::gpu
