#include "plugins/common/plans/tile_prefix.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

void plan_scan(Plan& plan, const gpuprim_scan_operation& scan) {
  // Where a block cannot wait for another, it folds a late tile's items itself. In place they may be gone by then, so a
  // launch of its own posts every tile's total first.
  const bool posts_first = !plan.capabilities().forward_progress && scan.in_place != 0;
  const Fields item(scan.in);
  // The tile decides how floats are grouped, so it follows from the item's type alone.
  const Tile tile(plan.tuning().scan, item.register_bytes(), vector_bytes / item.widest());
  Specialisation kernels = tile.specialise(plan, "scan");
  kernels.takes<simt::ScanArguments>("ScanArguments");
  kernels.constant("exclusive", scan.exclusive);
  kernels.constant("posts_first", posts_first ? 1 : 0);
  declare_tile_prefix(plan, kernels);
  kernels.source("In", scan.in);
  kernels.function("Op", scan.op.function, item);
  kernels.source("Init", scan.init, item);
  kernels.sink("Out", scan.out, item);
  kernels.kernel("scan", tile.threads);
  if (posts_first) kernels.kernel("post_totals", tile.threads);
  const Program& program = plan.program(kernels);

  const uint64_t tiles = tile.count_for(plan.length() + scan.total);
  auto arguments = take_posts<simt::ScanArguments>(plan, tiles, item.size());
  arguments.writes_total = scan.total;
  if (posts_first && tiles > 1) tile.launch(plan, program["post_totals"], arguments);
  launch_in_order(plan, program["scan"], tiles, arguments);
}

}  // namespace gpuprim::gpu
