#include "plugins/common/tile.hpp"
#include "plugins/simt/find_arguments.h"

namespace gpuprim::gpu {

namespace {

// A thread holds the values that the test reads, not just its outcomes.
Tile tile_for(const Plan& plan, const gpuprim_function& passes) {
  uint32_t widest = 1;
  uint32_t bytes = 0;
  for (const gpuprim_node& node : plugin::nodes_of(passes)) {
    if (node.opcode != GPUPRIM_NODE_ITEM && node.opcode != GPUPRIM_NODE_LOAD) continue;
    widest = std::max(widest, field_size(node.type));
    bytes += field_size(node.type);
  }
  return {plan.tuning().reduce, bytes, vector_bytes / widest};
}

}  // namespace

void plan_find(Plan& plan, const gpuprim_find_operation& find) {
  const Tile tile = tile_for(plan, find.passes);
  Specialisation kernels = tile.specialise(plan, "find");
  kernels.takes<simt::FindArguments>("FindArguments");
  kernels.source("Passes", find.passes);
  kernels.sink("Index", find.index, Fields(GPUPRIM_I64));
  kernels.kernel("find_stretch", tile.threads);
  kernels.kernel("find_item", tile.threads);
  const Program& program = plan.program(kernels);

  simt::FindArguments arguments{.stretch_tiles = 1};
  const uint64_t tiles = tile.count_for(plan.length());
  if (tiles > 1) {
    // The counter's top bit closes it, and every block takes one more than there are.
    constexpr uint64_t most_stretches = 1U << 30U;
    constexpr uint64_t tile_turns = 32;
    const Kernel& kernel = program["find_stretch"];
    const uint64_t stretch_tiles = ceil_div(tiles, most_stretches);
    const uint64_t stretches = ceil_div(tiles, stretch_tiles);
    const uint64_t blocks = std::min<uint64_t>(plan.enough_blocks(stretches, kernel.resident_blocks(), tile_turns),
                                               plan.capabilities().max_blocks);
    arguments = {plan.scratch(sizeof(uint64_t)), stretch_tiles,
                 std::max(ceil_div(stretches, blocks), plan.most_pieces(tile_turns))};
    plan.clear(arguments.posts, sizeof(uint64_t));
    plan.launch(kernel, blocks, arguments);
  }
  plan.launch(program["find_item"], 1, arguments);
}

}  // namespace gpuprim::gpu
