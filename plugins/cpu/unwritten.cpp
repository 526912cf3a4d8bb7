// Refusals for the operations that are not written yet.
#include "operations.hpp"

namespace gpuprim::cpu {
__attribute__((weak)) void run_exact_sum(Call&, const gpuprim_exact_sum_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_find(Call&, const gpuprim_find_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_compact(Call&, const gpuprim_compact_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_reduce_runs(Call&, const gpuprim_reduce_runs_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_merge(Call&, const gpuprim_merge_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_merge_sort(Call&, const gpuprim_merge_sort_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_search(Call&, const gpuprim_search_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_histogram(Call&, const gpuprim_histogram_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_nth(Call&, const gpuprim_nth_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_segment_adjacent(Call&, const gpuprim_adjacent_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_segment_reduce(Call&, const gpuprim_reduce_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_segment_scan(Call&, const gpuprim_scan_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_segment_sort(Call&, const gpuprim_sort_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_expand(Call&, const gpuprim_expand_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
__attribute__((weak)) void run_top_k(Call&, const gpuprim_top_k_operation&) {
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this operation is not written yet");
}
}  // namespace gpuprim::cpu
