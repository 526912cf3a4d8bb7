// The operations that move each item once: map, scatter and swap.
#include "plugins/common/tile.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

void plan_map(Plan& plan, const gpuprim_map_operation& map) {
  const Fields item(map.in);
  Tile tile = Tile::for_moving(plan, map.out, item.size());
  // Memory is then not the limit, and a short call ends sooner.
  constexpr uint32_t many_nodes = 96;
  if (map.in.node_count > many_nodes) tile.run = tile.rows = 1;
  Specialisation kernels = tile.specialise(plan, "map");
  kernels.source("In", map.in);
  kernels.sink("Out", map.out, item);
  kernels.kernel("map", tile.threads);
  tile.launch(plan, plan.program(kernels)["map"], simt::NoArguments{});
}

void plan_scatter(Plan& plan, const gpuprim_scatter_operation& scatter) {
  const Fields item(scatter.in);
  const Tile tile(plan.tuning().map, item.register_bytes() + 4, 1);
  Specialisation kernels = tile.specialise(plan, "scatter");
  kernels.takes<simt::ScatterArguments>("ScatterArguments");
  uint32_t builtins = 0;
  for (uint32_t field = 0; field < GPUPRIM_MAX_FIELDS; ++field) {
    builtins |= uint32_t{scatter.op.builtin[field]} << 4 * field;
  }
  kernels.constant("builtins", builtins);
  kernels.source("In", scatter.in);
  kernels.source("Target", scatter.target);
  kernels.source("OutCount", scatter.out_count, Fields(GPUPRIM_I64));
  kernels.function("Op", scatter.op.function, item);
  kernels.sink("Out", scatter.out, item);
  kernels.kernel("scatter", tile.threads);
  const uint64_t bad_index_flag = plan.call().status.address + GPUPRIM_CAUSE_BAD_INDEX * sizeof(uint32_t);
  tile.launch(plan, plan.program(kernels)["scatter"], simt::ScatterArguments{scatter.out_length, bad_index_flag});
}

void plan_swap(Plan& plan, const gpuprim_swap_operation& swap) {
  Fields item;
  for (const uint32_t column : std::span(swap.a.columns, swap.a.positions.result_count)) {
    item.add(plan.call().columns[column].type);
  }
  const Tile tile = Tile::for_moving(plan, swap.a, 2 * item.size());
  Specialisation kernels = tile.specialise(plan, "swap");
  kernels.sink("A", swap.a, item);
  kernels.sink("B", swap.b, item);
  kernels.kernel("swap_ranges", tile.threads);
  tile.launch(plan, plan.program(kernels)["swap_ranges"], simt::NoArguments{});
}

}  // namespace gpuprim::gpu
