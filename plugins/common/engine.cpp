#include "plugins/common/engine.hpp"

#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {

namespace {

// Only a struct of another version's size is copied, to `room`.
template <class Sized>
const Sized& read(const void* sized, Sized& room) {
  if (declared_size(sized) == sizeof(Sized)) return *static_cast<const Sized*>(sized);
  return room = plugin::read_description<Sized>(sized);
}

template <class Description>
void follow(void (*planner)(Plan&, const Description&), Plan& plan, const void* description) {
  Description room;
  planner(plan, read(description, room));
}

void plan_operation(Plan& plan, uint32_t operation, const void* description) {
  switch (operation) {
    case GPUPRIM_OPERATION_MAP:
      return follow(plan_map, plan, description);
    case GPUPRIM_OPERATION_SCATTER:
      return follow(plan_scatter, plan, description);
    case GPUPRIM_OPERATION_SWAP:
      return follow(plan_swap, plan, description);
    case GPUPRIM_OPERATION_ADJACENT:
      return follow(plan_adjacent_difference, plan, description);
    case GPUPRIM_OPERATION_REDUCE:
      return follow(plan_reduce, plan, description);
    case GPUPRIM_OPERATION_SCAN:
      return follow(plan_scan, plan, description);
    case GPUPRIM_OPERATION_SORT:
      return follow(plan_sort, plan, description);
    case GPUPRIM_OPERATION_EXACT_SUM:
      return follow(plan_exact_sum, plan, description);
    case GPUPRIM_OPERATION_FIND:
      return follow(plan_find, plan, description);
    case GPUPRIM_OPERATION_COMPACT:
      return follow(plan_compact, plan, description);
    case GPUPRIM_OPERATION_REDUCE_RUNS:
      return follow(plan_reduce_runs, plan, description);
    case GPUPRIM_OPERATION_MERGE:
      return follow(plan_merge, plan, description);
    case GPUPRIM_OPERATION_MERGE_SORT:
      return follow(plan_merge_sort, plan, description);
    case GPUPRIM_OPERATION_SEARCH:
      return follow(plan_search, plan, description);
    case GPUPRIM_OPERATION_HISTOGRAM:
      return follow(plan_histogram, plan, description);
    case GPUPRIM_OPERATION_NTH:
      return follow(plan_nth, plan, description);
    case GPUPRIM_OPERATION_SEGMENT_ADJACENT:
      return follow(plan_segment_adjacent, plan, description);
    case GPUPRIM_OPERATION_SEGMENT_REDUCE:
      return follow(plan_segment_reduce, plan, description);
    case GPUPRIM_OPERATION_SEGMENT_SCAN:
      return follow(plan_segment_scan, plan, description);
    case GPUPRIM_OPERATION_SEGMENT_SORT:
      return follow(plan_segment_sort, plan, description);
    case GPUPRIM_OPERATION_EXPAND:
      return follow(plan_expand, plan, description);
    case GPUPRIM_OPERATION_TOP_K:
      return follow(plan_top_k, plan, description);
    default:
      fail(GPUPRIM_ERROR_UNSUPPORTED, "this plugin is too old for operation ", operation, "; update it");
  }
}

}  // namespace

void Engine::run(void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
  gpuprim_call call_room;
  gpuprim_plugin_segments segments_room;
  Plan plan(backend_, programs_, stream, read(call, call_room));
  if (plan.call().segments != nullptr) read(plan.call().segments, segments_room);
  plan_operation(plan, operation, description);
  if (call->prepare == 0) return;
  call->scratch_bytes = plan.scratch_bytes();
  call->kernels = plan.kernel_origin();
  plan.write_memo(*call);
}

}  // namespace gpuprim::gpu
