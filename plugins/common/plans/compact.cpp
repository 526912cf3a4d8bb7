// The operations whose results are numbered as they are found: compaction, and the reduction of runs.
#include <optional>

#include "plugins/common/plans/full_sink.hpp"
#include "plugins/common/plans/tile_prefix.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

namespace {

// A count with the head that stands after the last item.
uint32_t count_bytes(const Plan& plan) { return plan.length() >= UINT32_MAX ? 8 : 4; }

struct OutletNames {
  std::string_view sink;
  std::string_view first;
  std::string_view room;
};

void declare_outlet(Specialisation& kernels, const OutletNames& names, const gpuprim_outlet& outlet,
                    const Fields& item) {
  kernels.sink(names.sink, outlet.sink, item);
  kernels.source(names.first, outlet.first, Fields(GPUPRIM_I64));
  kernels.source(names.room, outlet.room, Fields(GPUPRIM_I64));
}

// Where blocks can wait for each other, each has one more warp and keeps two tiles, as in plugins/simt/tile_scout.cuh.
bool has_scout(const Plan& plan) { return plan.capabilities().forward_progress; }

void fit(const Plan& plan, Tile& tile, uint32_t item_bytes, uint32_t warp_bytes) {
  const uint32_t tiles = has_scout(plan) ? 2 : 1;
  tile.fit(plan.capabilities(), tiles * item_bytes, tiles * warp_bytes);
}

Specialisation specialise(const Plan& plan, const Tile& tile, const TilePosts& posts, std::string_view file) {
  Specialisation kernels = tile.specialise(plan, file);
  kernels.takes<simt::CompactArguments>("CompactArguments");
  kernels.constant("long_counts", count_bytes(plan) == 8 ? 1 : 0);
  posts.declare(kernels);
  kernels.kernel(file, tile.threads + (has_scout(plan) ? plan.capabilities().lanes : 0));
  return kernels;
}

Fields results_or(const gpuprim_function& function, const Fields& otherwise) {
  return plugin::is_present(function) ? Fields(function) : otherwise;
}

// Whether a run's total is its length, as an integer of one or two words.
bool counts_items(const gpuprim_reduce_runs_operation& reduce) {
  if (reduce.in.result_count != 1 || reduce.op.builtin[0] != GPUPRIM_BUILTIN_SUM) return false;
  const gpuprim_node& item = plugin::result_node(reduce.in, 0);
  return item.opcode == GPUPRIM_NODE_CONSTANT && item.value == 1 && !is_float(item.type) && field_size(item.type) >= 4;
}

}  // namespace

void plan_compact(Plan& plan, const gpuprim_compact_operation& compact) {
  constexpr uint32_t widest_packed = 32;
  const Fields item(compact.in);
  const Fields result = results_or(compact.result, item);
  const bool compares_neighbours = plugin::is_present(compact.same);
  const bool packs_results = plugin::is_present(compact.result) && result.size() <= widest_packed;
  // An input that is read late, for a wide result or for another block's tile, must not be overwritten.
  const bool reads_once = packs_results && plan.capabilities().forward_progress;
  std::optional<FullSink> copy;
  if (compact.in_place != 0 && !reads_once) {
    copy.emplace(plan, gpuprim_sink{}, item);
    plan_map(plan, {.size = sizeof(gpuprim_map_operation), .in = compact.in, .out = copy->sink()});
  }

  const uint32_t packed_bytes = packs_results ? static_cast<uint32_t>(round_up(result.size(), 4)) : 4;
  const uint32_t summary_bytes = compact.way_count * count_bytes(plan);
  Tile tile(plan.tuning().compact, std::max(item.register_bytes(), packed_bytes), Tile::run_of(item));
  fit(plan, tile, packed_bytes, 3 * summary_bytes);

  const TilePosts posts(plan, summary_bytes);
  Specialisation kernels = specialise(plan, tile, posts, "compact");
  kernels.constant("ways", compact.way_count);
  kernels.constant("counted_ways", plugin::is_present(compact.counts.positions) ? compact.counted_ways : 0);
  kernels.constant("compares_neighbours", compares_neighbours ? 1 : 0);
  kernels.constant("packs_results", packs_results ? 1 : 0);
  const gpuprim_sink copied = copy ? copy->sink() : gpuprim_sink{};
  if (copy) {
    kernels.sink("In", copied, item);
  } else {
    kernels.source("In", compact.in);
  }
  kernels.function("Way", compares_neighbours ? compact.same : compact.way, item);
  kernels.function("Result", compact.result, item);
  static constexpr std::array<OutletNames, GPUPRIM_MAX_WAYS> names{
      {{"Out0", "First0", "Room0"}, {"Out1", "First1", "Room1"}, {"Out2", "First2", "Room2"}}};
  for (uint32_t way = 0; way < GPUPRIM_MAX_WAYS; ++way) {
    declare_outlet(kernels, names.at(way), way < compact.way_count ? compact.outlets[way] : gpuprim_outlet{}, result);
  }
  kernels.sink("Counts", compact.counts, Fields(GPUPRIM_I64));
  const bool saves_edges = compact.in_place != 0 && compares_neighbours && !copy;
  kernels.constant("saves_edges", saves_edges ? 1 : 0);
  if (saves_edges) kernels.kernel("save_edges", tile.threads);
  const Program& program = plan.program(kernels);

  const uint64_t tiles = std::max<uint64_t>(tile.count_for(plan.length()), 1);
  auto arguments = posts.take<simt::CompactArguments>(tiles);
  arguments.status = plan.call().status.address;
  if (saves_edges && tiles > 1) {
    const Kernel& save_edges = program["save_edges"];
    arguments.edges = plan.scratch(tiles * item.size());
    plan.launch(save_edges, plan.blocks_for(save_edges, ceil_div(tiles, tile.threads)), arguments);
  }
  launch_in_order(plan, program["compact"], tiles, arguments, item.size() + result.size());
}

void plan_reduce_runs(Plan& plan, const gpuprim_reduce_runs_operation& reduce) {
  const Fields key(reduce.keys);
  const Fields item(reduce.in);
  const Fields head = results_or(reduce.head, key);
  const auto total_bytes = static_cast<uint32_t>(round_up(item.size(), 4));
  const auto summary_bytes =
      static_cast<uint32_t>(round_up(round_up(total_bytes, count_bytes(plan)) + count_bytes(plan), item.alignment()));
  // The tile decides how floats are grouped, so it follows from the types alone.
  const uint32_t run_bytes = plan.tuning().reduce_run_bytes;
  // Lengths follow from the places of the heads, so only the keys are held, as in a compaction.
  const bool counts = counts_items(reduce);
  Tile tile = counts ? Tile(plan.tuning().compact, key.register_bytes(), Tile::run_of(key))
                     : Tile(plan.tuning().reduce_runs, std::max(key.register_bytes(), item.register_bytes()),
                            std::min(Tile::run_of(key, run_bytes), Tile::run_of(item, run_bytes)));
  const uint32_t kept_bytes = std::max<uint32_t>(counts ? 0 : total_bytes, has_scout(plan) ? 2 : 0) + sizeof(uint16_t);
  fit(plan, tile, kept_bytes, 3 * (total_bytes + 16) + head.size());

  const TilePosts posts(plan, summary_bytes);
  Specialisation kernels = specialise(plan, tile, posts, "reduce_runs");
  kernels.constant("counts_items", counts ? 1 : 0);
  kernels.source("Keys", reduce.keys);
  kernels.function("Same", reduce.same, key);
  kernels.source("Head", reduce.head, key);
  declare_outlet(kernels, {"Heads", "HeadsFirst", "HeadsRoom"}, reduce.heads, head);
  kernels.source("In", reduce.in);
  kernels.function("Op", reduce.op.function, item);
  kernels.source("Init", reduce.init, item);
  kernels.function("Finish", reduce.finish, item);
  declare_outlet(kernels, {"Totals", "TotalsFirst", "TotalsRoom"}, reduce.totals, results_or(reduce.finish, item));
  kernels.sink("RunCount", reduce.count, Fields(GPUPRIM_I64));
  const Program& program = plan.program(kernels);

  const uint64_t tiles = tile.count_for(plan.length() + 1);
  auto arguments = posts.take<simt::CompactArguments>(tiles);
  arguments.status = plan.call().status.address;
  launch_in_order(plan, program["reduce_runs"], tiles, arguments);
}

}  // namespace gpuprim::gpu
