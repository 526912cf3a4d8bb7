#include "plugins/common/plans/operator_forms.hpp"
#include "plugins/common/tile.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

namespace {

// The fields of the items that are read, and not made of the index.
Fields fetched_fields(const gpuprim_function& in) {
  Fields fetched;
  for (const uint32_t result : plugin::results_of(in)) {
    const gpuprim_node& field = in.nodes[result];
    const gpuprim_node& source = field.opcode == GPUPRIM_NODE_CAST ? in.nodes[field.args[0]] : field;
    if (source.opcode != GPUPRIM_NODE_INDEX) fetched.add(field.type);
  }
  return fetched.types().empty() ? Fields(in) : fetched;
}

}  // namespace

void plan_reduce(Plan& plan, const gpuprim_reduce_operation& reduce) {
  const Tuning& tuning = plan.tuning();
  const Fields item(reduce.in);
  // The tile decides how floats are grouped, so it follows from types alone.
  const Fields fetched = fetched_fields(reduce.in);
  const uint32_t register_bytes = std::max({fetched.widest(), fetched.size() / 2, item.size() / 4});
  Tile tile(tuning.reduce, register_bytes, std::min(tuning.reduce_run_bytes / fetched.widest(), vector_bytes));
  const bool has_index = fetched.size() < item.size();
  if (has_index) tile.rows = std::min(tile.rows, item.size() <= 16 ? 2U : 1U);
  // Records take more registers than their widest field does.
  if (item.types().size() > 1) tile.blocks = std::max(tile.blocks * 2 / 3, 1U);
  const gpuprim_function beats = has_index ? test_of_choice(reduce.op.function) : gpuprim_function{};

  Specialisation kernels = tile.specialise(plan, "reduce");
  kernels.takes<simt::ReduceArguments>("ReduceArguments");
  kernels.function("Beats", beats, item);
  kernels.source("In", reduce.in);
  kernels.function("Op", reduce.op.function, item);
  kernels.source("Init", reduce.init, item);
  kernels.source("Empty", reduce.empty);
  kernels.sink("Out", reduce.out, item);
  kernels.kernel("reduce", tile.threads);
  kernels.kernel("reduce_partials", tile.threads);
  if (tuning.cluster_blocks != 0) kernels.kernel("reduce_together", tile.threads);
  const Program& program = plan.program(kernels);

  constexpr uint64_t tile_turns = 32;
  const uint64_t fewest = plan.fewest_blocks(tile.count_for(plan.length()), tile_turns);
  // A warp's first rows cost a shader the most, since they change its choice. A choice is the same in any grouping.
  const bool wants_long_stretches = tuning.for_shaders && plugin::is_present(beats) && plan.length() <= 1U << 25U;
  const uint64_t blocks_each = wants_long_stretches ? ceil_div(tuning.reduce_blocks, 6) : tuning.reduce_blocks;
  const uint64_t max_blocks = std::max<uint64_t>(blocks_each * plan.capabilities().multiprocessors,
                                                 std::min<uint64_t>(fewest, plan.capabilities().max_blocks));
  const uint64_t blocks = std::clamp<uint64_t>(tile.count_for(plan.length()), 1, max_blocks);
  const simt::ReduceArguments arguments{blocks > 1 ? plan.scratch(blocks * item.size()) : 0, max_blocks};
  if (blocks > 1 && blocks <= tuning.cluster_blocks) {
    return plan.launch(program["reduce_together"], tuning.cluster_blocks, arguments);
  }
  plan.launch(program["reduce"], blocks, arguments);
  if (blocks > 1) plan.launch(program["reduce_partials"], 1, arguments);
}

}  // namespace gpuprim::gpu
