#include "plugins/common/plans/operator_forms.hpp"
#include "plugins/common/plans/tile_prefix.hpp"
#include "plugins/simt/arguments.h"

namespace gpuprim::gpu {

namespace {

bool is_off_alignment(const Plan& plan, const gpuprim_sink& out) {
  return std::any_of(out.columns, out.columns + out.positions.result_count, [&](uint32_t number) {
    if (number == GPUPRIM_NO_COLUMN) return false;
    const gpuprim_column& column = plan.call().columns[number];
    return ColumnShape(column).dense && column.address % vector_bytes != 0;
  });
}

// With `heads`, the scan starts again at each item for which that source is true.
void plan_tiles(Plan& plan, const gpuprim_scan_operation& scan, const gpuprim_function& heads) {
  // Where a block cannot wait for another, it folds a late tile's items itself. In place they may be gone by then, so a
  // launch of its own posts every tile's total first.
  const bool posts_first = !plan.capabilities().forward_progress && scan.in_place != 0;
  const bool restarts = plugin::is_present(heads);
  const std::string_view name = restarts ? "scan_runs" : "scan";
  const Fields item(scan.in);
  // The tile decides how floats are grouped, so it follows from the item's type alone.
  const Tile tile(restarts ? plan.tuning().scan_runs : plan.tuning().scan, item.register_bytes(),
                  vector_bytes / item.widest());
  Specialisation kernels = tile.specialise(plan, name);
  kernels.takes<simt::ScanArguments>("ScanArguments");
  kernels.constant("exclusive", scan.exclusive);
  kernels.constant("posts_first", posts_first ? 1 : 0);
  if (plan.tuning().for_shaders) kernels.constant("shifts_stores", is_off_alignment(plan, scan.out) ? 1 : 0);
  const auto tail_bytes = static_cast<uint32_t>(round_up(item.size() + sizeof(uint32_t), item.alignment()));
  const TilePosts posts(plan, restarts ? tail_bytes : item.size());
  posts.declare(kernels);
  kernels.source("In", scan.in);
  if (restarts) kernels.source("Heads", heads);
  kernels.function("Op", scan.op.function, item);
  kernels.source("Init", scan.init, item);
  kernels.sink("Out", scan.out, item);
  kernels.kernel(name, tile.threads);
  if (posts_first) kernels.kernel("post_totals", tile.threads);
  const Program& program = plan.program(kernels);

  const uint64_t tiles = tile.count_for(plan.length() + scan.total);
  auto arguments = posts.take<simt::ScanArguments>(tiles);
  arguments.writes_total = scan.total;
  if (posts_first && tiles > 1) tile.launch(plan, program["post_totals"], arguments);
  launch_in_order(plan, program[name], tiles, arguments);
}

}  // namespace

void plan_scan(Plan& plan, const gpuprim_scan_operation& scan) {
  const gpuprim_function& op = scan.op.function;
  if (!restarts_at_flags(op) || scan.out.columns[op.result_count - 1] != GPUPRIM_NO_COLUMN) {
    return plan_tiles(plan, scan, {});
  }
  const UnflaggedOperator unflagged(op);
  gpuprim_scan_operation values = scan;
  values.in = without_last_field(scan.in);
  values.op.function = unflagged.function();
  values.init = without_last_field(scan.init);
  values.out.positions = without_last_field(scan.out.positions);
  plan_tiles(plan, values, last_field(scan.in));
}

}  // namespace gpuprim::gpu
