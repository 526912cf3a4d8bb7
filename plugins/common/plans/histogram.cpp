#include "plugins/common/tile.hpp"
#include "plugins/simt/histogram_arguments.h"

namespace gpuprim::gpu {

namespace {

// A block's counters. Their number is a constant of the kernel, so it takes only a few values.
struct Counters {
  static constexpr uint32_t banks = 32;
  // A copy of each byte's counter in each bank.
  static constexpr uint32_t usual = 256 * banks;

  bool by_value;
  bool cached;
  uint32_t words;
  uint32_t copies = 1;

  Counters(const Plan& plan, const Fields& item, uint32_t bins) : by_value(item.size() == 1) {
    const uint32_t room = plan.capabilities().shared_bytes / sizeof(uint32_t) - banks;
    cached = !by_value && bins > room;
    words = std::min(usual, std::bit_floor(room));
    if (by_value || cached) return;
    if (bins > words) words = std::min(std::bit_ceil(bins), room);
    copies = std::min(std::bit_floor(words / bins), banks);
  }
};

// So many that no counter of a block can wrap.
uint64_t fewest_blocks_for(uint64_t length) { return ceil_div(length, uint64_t{1} << 31U); }

}  // namespace

void plan_histogram(Plan& plan, const gpuprim_histogram_operation& histogram) {
  const Fields item(histogram.in);
  const Counters counters(plan, item, static_cast<uint32_t>(histogram.bins));
  // Each bin takes a register.
  const Tile tile(plan.tuning().histogram, counters.by_value ? 1 : item.register_bytes(), vector_bytes / item.size());
  Specialisation kernels = tile.specialise(plan, "histogram");
  kernels.takes<simt::HistogramArguments>("HistogramArguments");
  kernels.constant("counters", counters.words);
  kernels.constant("spare_counters", Counters::banks);
  kernels.constant("by_value", counters.by_value ? 1 : 0);
  kernels.constant("cached", counters.cached ? 1 : 0);
  kernels.source("In", histogram.in);
  kernels.function("Bin", histogram.bin, item);
  kernels.sink("Counts", histogram.counts, Fields(plan.call().columns[histogram.counts.columns[0]].type));
  kernels.kernel("clear_counts", tile.threads);
  kernels.kernel("histogram", tile.threads);
  const Program& program = plan.program(kernels);

  constexpr uint64_t tile_turns = 64;
  const simt::HistogramArguments arguments{histogram.bins, counters.copies};
  const auto launch = [&](const Kernel& kernel, uint64_t tiles, uint64_t fewest) {
    const uint64_t wanted = std::max<uint64_t>(kernel.resident_blocks(), fewest);
    plan.launch(kernel, plan.enough_blocks(tiles, wanted, tile_turns), arguments);
  };
  launch(program["clear_counts"], ceil_div(histogram.bins, tile.threads), 1);
  launch(program["histogram"], tile.count_for(plan.length()), fewest_blocks_for(plan.length()));
}

}  // namespace gpuprim::gpu
