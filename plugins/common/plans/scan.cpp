#include "plugins/common/tile.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

namespace {

// Cleared scratch for the counter that hands out tiles, and for the posts of the tiles and of their groups.
simt::ScanArguments take_posts(Plan& plan, uint64_t tiles, const Fields& item) {
  const uint64_t post_bytes = ceil_div(item.size(), sizeof(uint32_t)) * sizeof(uint64_t);
  const uint64_t groups = ceil_div(tiles, plan.capabilities().lanes);
  // The counter has a cache line to itself.
  const uint64_t bytes = GPUPRIM_SCRATCH_ALIGNMENT + (tiles + groups) * post_bytes;
  const uint64_t next_tile = plan.scratch(bytes);
  plan.clear(next_tile, bytes);
  const uint64_t tile_posts = next_tile + GPUPRIM_SCRATCH_ALIGNMENT;
  return {next_tile, tile_posts, tile_posts + tiles * post_bytes};
}

}  // namespace

void plan_scan(Plan& plan, const gpuprim_scan_operation& scan) {
  // Where a block cannot wait for another, it folds a late tile's items itself. In place they may be gone by then, so a
  // launch of its own posts every tile's total first.
  const bool waits = plan.capabilities().forward_progress;
  const bool posts_first = !waits && scan.in_place != 0;
  const Fields item(scan.in);
  // The tile decides how floats are grouped, so it follows from the item's type alone.
  const Tile tile(plan.tuning().scan, item.register_bytes(), vector_bytes / item.widest());
  Specialisation kernels = tile.specialise(plan, "scan");
  kernels.takes<simt::ScanArguments>("ScanArguments");
  kernels.constant("exclusive", scan.exclusive);
  if (!waits) {
    kernels.constant("patience", plan.tuning().patience);
    kernels.constant("posts_first", posts_first ? 1 : 0);
  }
  kernels.source("In", scan.in);
  kernels.function("Op", scan.op.function, item);
  kernels.source("Init", scan.init, item);
  kernels.sink("Out", scan.out, item);
  kernels.kernel("scan", tile.threads);
  if (posts_first) kernels.kernel("post_totals", tile.threads);
  const Program& program = plan.program(kernels);
  const Kernel& kernel = program["scan"];

  const uint64_t tiles = tile.count_for(plan.length() + scan.total);
  simt::ScanArguments arguments = tiles > 1 ? take_posts(plan, tiles, item) : simt::ScanArguments{};
  arguments.writes_total = scan.total;
  if (posts_first && tiles > 1) tile.launch(plan, program["post_totals"], arguments);
  plan.launch(kernel, waits ? std::min<uint64_t>(tiles, kernel.resident_blocks()) : plan.blocks_for(kernel, tiles),
              arguments);
}

}  // namespace gpuprim::gpu
