#include "plugins/common/tile.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

void plan_adjacent_difference(Plan& plan, const gpuprim_adjacent_operation& adjacent) {
  const Fields item(adjacent.in);
  const Fields result(adjacent.combine);
  const Tile tile = Tile::for_moving(plan, adjacent.out, std::max(item.size(), result.size()));
  Specialisation kernels = tile.specialise(plan, "adjacent_difference");
  kernels.takes<simt::AdjacentArguments>("AdjacentArguments");
  kernels.constant("right", adjacent.right);
  kernels.source("In", adjacent.in);
  kernels.function("Combine", adjacent.combine, item);
  kernels.function("Edge", adjacent.edge, item);
  kernels.sink("Out", adjacent.out, result);
  kernels.kernel("save_edges", tile.threads);
  kernels.kernel("adjacent_difference", tile.threads);
  const Program& program = plan.program(kernels);

  simt::AdjacentArguments arguments{};
  if (adjacent.in_place != 0) {
    const uint64_t tiles = tile.count_for(plan.length());
    const Kernel& save_edges = program["save_edges"];
    arguments.edges = plan.scratch(tiles * item.size());
    if (tiles > 1) plan.launch(save_edges, plan.blocks_for(save_edges, ceil_div(tiles, tile.threads)), arguments);
  }
  tile.launch(plan, program["adjacent_difference"], arguments);
}

}  // namespace gpuprim::gpu
