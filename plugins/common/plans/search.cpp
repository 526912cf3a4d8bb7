#include "plugins/common/tile.hpp"
#include "plugins/simt/search_arguments.h"

namespace gpuprim::gpu {

namespace {

// Building the index reads all the sorted items once. One query that uses it saves about as much as reading so many.
constexpr uint32_t items_per_query = 128;
// More searches in a thread only take longer to compile.
constexpr uint32_t most_rows = 4;
// A generous bound on the turns of loops that a thread spends on its rows of queries.
constexpr uint64_t search_turns = 1024;

// The tree leaves most of the memory that it shares with the L1 cache to that.
uint32_t tree_items_for(const Plan& plan, uint32_t threads, uint32_t item_bytes) {
  const uint32_t bytes = std::min(plan.capabilities().shared_bytes, 32U << 10U);
  return std::min(16 * threads, std::bit_floor(bytes / item_bytes));
}

}  // namespace

void plan_search(Plan& plan, const gpuprim_search_operation& search) {
  const Fields item(search.queries);
  // Shaders hold items in whole words.
  const auto item_bytes = static_cast<uint32_t>(round_up(item.size(), sizeof(uint32_t)));
  Tile tile(plan.tuning().search, item.register_bytes(), 1);
  tile.rows = std::min(tile.rows, most_rows);
  tile.run = item_bytes == sizeof(uint32_t) ? 8 : 4;
  const uint32_t tree_items = tree_items_for(plan, tile.threads, item_bytes);
  const uint32_t indexed_queries = 32 * tile.threads;

  Specialisation kernels = tile.specialise(plan, "search");
  kernels.takes<simt::SearchArguments>("SearchArguments");
  kernels.constant("run_bits", std::countr_zero(tile.run));
  kernels.constant("tree_items", tree_items);
  kernels.constant("indexed_queries", indexed_queries);
  kernels.constant("items_per_query", items_per_query);
  kernels.constant("long_offsets", search.sorted_length > UINT32_MAX - tile.run ? 1 : 0);
  kernels.source("In", search.queries);
  kernels.source("Sorted", search.sorted);
  kernels.source("SortedCount", search.sorted_count, Fields(GPUPRIM_I64));
  kernels.function("Less", search.less, item);
  kernels.sink("Lower", search.lower, Fields(GPUPRIM_I64));
  kernels.sink("Upper", search.upper, Fields(GPUPRIM_I64));
  kernels.kernel("build_index", tile.threads);
  kernels.kernel("search", tile.threads);
  const Program& program = plan.program(kernels);

  // The kernels decide by the counts. Room is taken even where they cannot want an index, as fewer items would.
  simt::SearchArguments arguments{.sorted_length = search.sorted_length};
  const bool few_items = search.sorted_length / items_per_query <= plan.length();
  const uint64_t indexed_items = few_items ? search.sorted_length : (plan.length() + 1) * items_per_query;
  if (plan.length() >= indexed_queries && indexed_items >= tree_items) {
    constexpr uint64_t most_levels = 32;
    const uint64_t nodes = indexed_items / tile.run / (tile.run - 1) + most_levels;
    arguments.index = plan.scratch(nodes * tile.run * item_bytes);
    const Kernel& build = program["build_index"];
    const uint64_t pieces = ceil_div(nodes * tile.run, tile.threads);
    if (few_items || plugin::is_present(search.sorted_count)) {
      plan.launch(build, plan.enough_blocks(pieces, build.resident_blocks(), most_levels), arguments);
    }
  }
  const Kernel& kernel = program["search"];
  const uint64_t pieces = ceil_div(plan.length(), tile.threads);
  plan.launch(kernel, plan.enough_blocks(pieces, kernel.resident_blocks(), search_turns), arguments);
}

}  // namespace gpuprim::gpu
