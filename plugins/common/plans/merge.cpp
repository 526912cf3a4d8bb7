// The operations that plugins/simt/merge_path.cuh carries: merge, the set operations and the sort by a comparator.
#include "plugins/common/plan.hpp"
#include "plugins/common/plans/full_sink.hpp"
#include "plugins/simt/merge_arguments.h"

namespace gpuprim::gpu {

namespace {

// The tiles of one call, and the launches that go through them.
class MergeTiles {
 public:
  // For `length` items in all, of which `ways` runs are merged at a time. With `counted`, the device holds a count.
  MergeTiles(Plan& plan, const Fields& item, uint32_t ways, uint64_t length, bool counted)
      : plan_(plan), shape_(plan.tuning().merge), ways_(ways), length_(length), counted_(counted) {
    // A set operation has a bit of one word for each of a thread's items and one more, and 16 bits for a slot.
    constexpr uint32_t most_thread_items = 31;
    constexpr uint32_t small_arrays = 1024;
    // Shaders hold items in whole words.
    const auto item_bytes = static_cast<uint32_t>(round_up(item.size(), sizeof(uint32_t)));
    const uint32_t slots = (plan.capabilities().shared_bytes - 4 * shape_.threads - small_arrays) / item_bytes;
    // Two pairs of runs need a thread to spare. With eight, tiles still start at whole sectors.
    const uint32_t holders = ways > 2 ? shape_.threads - 8 : shape_.threads;
    const uint32_t wanted = std::min({shape_.max_bytes / item.register_bytes() | 1U, shape_.max_items,
                                      most_thread_items, (slots - 1) / (holders + 1)});
    // An odd number keeps the threads' own slots in different banks.
    thread_items_ = (std::max(wanted, 1U) - 1) | 1U;
    items_ = std::min(holders * thread_items_, slots - thread_items_ - 1);
    if (item.register_bytes() > shape_.max_bytes / 4) shape_.blocks = 1;
  }

  [[nodiscard]] uint32_t threads() const { return shape_.threads; }
  [[nodiscard]] uint32_t items() const { return items_; }

  [[nodiscard]] Specialisation specialise(std::string_view file) const {
    Specialisation kernels = plan_.specialise(file);
    kernels.takes<simt::MergeArguments>("MergeArguments");
    kernels.constant("threads", shape_.threads);
    kernels.constant("blocks", shape_.blocks);
    kernels.constant("thread_items", thread_items_);
    kernels.constant("tile_items", items_);
    kernels.constant("cut_threads", cut_threads());
    kernels.constant("ways", ways_);
    kernels.constant("long_offsets", length_ > UINT32_MAX ? 1 : 0);
    kernels.kernel("cut_tiles", cut_threads());
    return kernels;
  }

  // For tiles that start `stride` items apart and are worked by `kernel`. Gives how many there are.
  uint64_t take_windows(const Kernel& kernel, uint32_t stride, simt::MergeArguments& arguments) {
    tiles_ = ceil_div(length_, stride);
    if (tiles_ > 1) arguments.windows = plan_.scratch(tiles_ * 2 * ways_ * sizeof(uint64_t));
    arguments.prefetched = ceil_div(kernel.resident_blocks(), 2);
    return tiles_;
  }

  void watch_for_disorder(simt::MergeArguments& arguments) const {
    arguments.disordered = plan_.scratch(sizeof(uint64_t));
    plan_.clear(arguments.disordered, sizeof(uint64_t));
  }

  void cut(const Program& program, const simt::MergeArguments& arguments) const {
    const uint32_t lanes = plan_.capabilities().lanes;
    const uint32_t warps = cut_threads() / lanes;
    if (arguments.cuts_together != 0) return plan_.launch(program["cut_tiles"], ceil_div(tiles_, warps - 1), arguments);
    launch_for(ceil_div(tiles_, warps * (lanes - 1)), program["cut_tiles"], arguments);
  }

  void launch(const Kernel& kernel, const simt::MergeArguments& arguments) const {
    launch_for(std::max<uint64_t>(tiles_, 1), kernel, arguments);
  }

 private:
  // Cuts wait for memory, so they are spread over many multiprocessors.
  [[nodiscard]] uint32_t cut_threads() const { return std::min(shape_.threads, 128U); }

  // As Plan::blocks_for, which knows only the call's own count.
  void launch_for(uint64_t pieces, const Kernel& kernel, const simt::MergeArguments& arguments) const {
    constexpr uint64_t waves = 4;
    constexpr uint64_t piece_turns = 1024;
    const uint64_t wanted = counted_ ? waves * kernel.resident_blocks() : pieces;
    plan_.launch(kernel, plan_.enough_blocks(pieces, wanted, piece_turns), arguments);
  }

  Plan& plan_;
  TileShape shape_;
  uint32_t ways_;
  uint64_t length_;
  bool counted_;
  uint32_t thread_items_;
  uint32_t items_;
  uint64_t tiles_ = 0;
};

Specialisation specialise_two_inputs(const MergeTiles& tiles, std::string_view file,
                                     const gpuprim_merge_operation& merge) {
  const Fields item(merge.a);
  Specialisation kernels = tiles.specialise(file);
  kernels.source("In", merge.a);
  kernels.source("Second", merge.b);
  kernels.source("SecondCount", merge.b_count, Fields(GPUPRIM_I64));
  kernels.function("Less", merge.less, item);
  kernels.sink("Out", merge.out.sink, item);
  kernels.source("Room", merge.out.room, Fields(GPUPRIM_I64));
  return kernels;
}

uint32_t kept_by(uint32_t set_operation) {
  switch (set_operation) {
    case GPUPRIM_SET_UNION:
      return simt::keeps_lone_first | simt::keeps_lone_second | simt::keeps_partners;
    case GPUPRIM_SET_INTERSECTION:
      return simt::keeps_partners;
    case GPUPRIM_SET_DIFFERENCE:
      return simt::keeps_lone_first;
    case GPUPRIM_SET_SYMMETRIC_DIFFERENCE:
      return simt::keeps_lone_first | simt::keeps_lone_second;
    default:
      fail(GPUPRIM_ERROR_UNSUPPORTED, "the plugin does not know set operation ", set_operation, "; update it");
  }
}

void plan_set_operation(Plan& plan, const gpuprim_merge_operation& merge, MergeTiles& tiles,
                        simt::MergeArguments arguments) {
  arguments.keeps = kept_by(merge.set_operation);
  Specialisation kernels = specialise_two_inputs(tiles, "set_operation", merge);
  kernels.sink("Total", merge.count, Fields(GPUPRIM_I64));
  kernels.kernel("combine_tiles", tiles.threads());
  kernels.kernel("sum_results", tiles.threads());
  const Program& program = plan.program(kernels);
  const Kernel& combine = program["combine_tiles"];

  if (const uint64_t count = tiles.take_windows(combine, tiles.items() - 1, arguments); count > 1) {
    arguments.results = plan.scratch(count * sizeof(uint64_t));
    tiles.cut(program, arguments);
    tiles.launch(combine, arguments);
    plan.launch(program["sum_results"], 1, arguments);
    if (!plugin::is_present(merge.out.sink.positions)) return;
  }
  arguments.writes = 1;
  tiles.launch(combine, arguments);
}

}  // namespace

void plan_merge(Plan& plan, const gpuprim_merge_operation& merge) {
  const bool counted = plugin::is_present(plan.call().count) || plugin::is_present(merge.b_count);
  MergeTiles tiles(plan, Fields(merge.a), 2, plan.length() + merge.b_length, counted);
  simt::MergeArguments arguments{
      .second_length = merge.b_length,
      .too_small_flag = plan.call().status.address + GPUPRIM_CAUSE_OUTPUT_TOO_SMALL * sizeof(uint32_t)};
  if (merge.set_operation != 0) return plan_set_operation(plan, merge, tiles, arguments);

  Specialisation kernels = specialise_two_inputs(tiles, "merge", merge);
  kernels.kernel("merge_tiles", tiles.threads());
  const Program& program = plan.program(kernels);
  if (tiles.take_windows(program["merge_tiles"], tiles.items(), arguments) > 1) {
    tiles.watch_for_disorder(arguments);
    tiles.cut(program, arguments);
  }
  tiles.launch(program["merge_tiles"], arguments);
}

void plan_merge_sort(Plan& plan, const gpuprim_merge_sort_operation& sort) {
  constexpr uint32_t ways = 4;
  const Fields item(sort.in);
  MergeTiles tiles(plan, item, ways, plan.length(), plugin::is_present(plan.call().count));
  const FullSink out(plan, sort.out, item);
  const FullSink spare(plan, sort.spare, item);

  Specialisation kernels = tiles.specialise("merge_sort");
  kernels.source("In", sort.in);
  kernels.function("Less", sort.less, item);
  kernels.sink("Out", out.sink(), item);
  kernels.sink("Spare", spare.sink(), item);
  // A warp passes each item that it looks at to all its lanes.
  const bool may_cut_together = item.size() <= 16 && !plan.tuning().for_shaders;
  kernels.constant("may_cut_together", may_cut_together ? 1 : 0);
  kernels.kernel("sort_tiles", tiles.threads());
  kernels.kernel("merge_tiles", tiles.threads());
  const Program& program = plan.program(kernels);

  simt::MergeArguments arguments{};
  uint64_t runs = tiles.take_windows(program["merge_tiles"], tiles.items(), arguments);
  arguments.cuts_together = may_cut_together && runs <= uint64_t{24} * plan.capabilities().multiprocessors ? 1 : 0;
  if (runs > 1) tiles.watch_for_disorder(arguments);
  tiles.launch(program["sort_tiles"], arguments);
  for (; runs > 1; runs = ceil_div(runs, ways), ++arguments.pass) {
    tiles.cut(program, arguments);
    tiles.launch(program["merge_tiles"], arguments);
  }
}

}  // namespace gpuprim::gpu
