// Refusals for the operations that have no plan yet.
#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {
__attribute__((weak)) void plan_exact_sum(Plan&, const gpuprim_exact_sum_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_find(Plan&, const gpuprim_find_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_compact(Plan&, const gpuprim_compact_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_reduce_runs(Plan&, const gpuprim_reduce_runs_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_merge(Plan&, const gpuprim_merge_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_merge_sort(Plan&, const gpuprim_merge_sort_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_search(Plan&, const gpuprim_search_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_histogram(Plan&, const gpuprim_histogram_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_nth(Plan&, const gpuprim_nth_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_segment_adjacent(Plan&, const gpuprim_adjacent_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_segment_reduce(Plan&, const gpuprim_reduce_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_segment_scan(Plan&, const gpuprim_scan_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_segment_sort(Plan&, const gpuprim_sort_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_expand(Plan&, const gpuprim_expand_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void plan_top_k(Plan&, const gpuprim_top_k_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
}  // namespace gpuprim::gpu
