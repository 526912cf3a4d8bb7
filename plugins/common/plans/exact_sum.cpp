#include "plugins/common/tile.hpp"
#include "plugins/simt/exact_sum_arguments.h"

namespace gpuprim::gpu {

namespace {

// A significand is shifted by less than a digit, and cut into pieces of 16 bits, of which the top one takes the rest.
struct LimbShape {
  uint32_t digit_bits;
  uint32_t limbs;          // for 2^64 items of the largest exponent
  uint32_t pieces_a_word;  // that stay below 2^30 together
};

constexpr LimbShape f32_limbs{8, 40, 1U << 14U};
constexpr LimbShape f64_limbs{16, 135, 1U << 10U};

// Each adds less than 2^17 to a signed word of the total.
constexpr uint64_t most_blocks = 1U << 13U;

// One for each bank, if they fit beside the limbs' totals.
uint32_t columns_for(const LimbShape& shape, const Capabilities& capabilities) {
  constexpr uint32_t banks = 32;
  constexpr uint32_t other_words = 4;
  const uint32_t room = capabilities.shared_bytes / (shape.limbs * 4) - other_words;
  return std::min({banks, capabilities.lanes, std::bit_floor(room)});
}

}  // namespace

void plan_exact_sum(Plan& plan, const gpuprim_exact_sum_operation& sum) {
  const Fields item(sum.in);
  const FieldType result = plan.call().columns[sum.out.columns[0]].type;
  const LimbShape& shape = item.types()[0] == GPUPRIM_F32 ? f32_limbs : f64_limbs;
  const uint32_t columns = columns_for(shape, plan.capabilities());
  const Tile tile(plan.tuning().reduce, item.size(), vector_bytes / item.size());

  Specialisation kernels = tile.specialise(plan, "exact_sum");
  kernels.takes<simt::ExactSumArguments>("ExactSumArguments");
  kernels.constant("in_fraction_bits", fraction_bits(item.types()[0]));
  kernels.constant("out_fraction_bits", fraction_bits(result));
  kernels.constant("digit_bits", shape.digit_bits);
  kernels.constant("limbs", shape.limbs);
  kernels.constant("columns", columns);
  kernels.constant("carry_tiles", std::bit_floor(shape.pieces_a_word * columns / tile.items()));
  kernels.source("In", sum.in);
  kernels.source("Init", sum.init, item);
  kernels.sink("Out", sum.out, Fields(result));
  kernels.kernel("exact_sum", tile.threads);
  kernels.kernel("round_total", tile.threads);
  const Program& program = plan.program(kernels);
  const Kernel& kernel = program["exact_sum"];

  const uint64_t tiles = tile.count_for(plan.length());
  if (tiles <= 1) return plan.launch(kernel, 1, simt::ExactSumArguments{});
  const uint64_t bytes = round_up((shape.limbs * columns + 1) * sizeof(uint32_t), sizeof(uint64_t));
  const simt::ExactSumArguments arguments{plan.scratch(bytes)};
  plan.clear(arguments.total, bytes);
  constexpr uint64_t tile_turns = 32;
  plan.launch(kernel, std::min(plan.enough_blocks(tiles, kernel.resident_blocks(), tile_turns), most_blocks),
              arguments);
  plan.launch(program["round_total"], 1, arguments);
}

}  // namespace gpuprim::gpu
