// Refusals for the entry points that are not written yet.
#include <gpuprim/gpuprim.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
__attribute__((weak)) gpuprim_status gpuprim_segments_rows(uint64_t row_count, uint64_t row_length,
                                                           gpuprim_segments** segments) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_segments_offsets(const gpuprim_array* offsets,
                                                              gpuprim_segments** segments) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_segments_ranges(const gpuprim_array* begins, const gpuprim_array* ends,
                                                             gpuprim_segments** segments) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_segments_runs(const gpuprim_array* keys,
                                                           const gpuprim_runs_options* options,
                                                           gpuprim_segments** segments) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) void gpuprim_segments_retain(const gpuprim_segments* segments) {}
__attribute__((weak)) void gpuprim_segments_release(const gpuprim_segments* segments) {}
__attribute__((weak)) gpuprim_status gpuprim_shuffle(gpuprim_stream* stream, const gpuprim_array* in,
                                                     gpuprim_array* out, const gpuprim_shuffle_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_select(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                                    gpuprim_array* count, const gpuprim_select_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_partition(gpuprim_stream* stream, const gpuprim_array* in,
                                                       gpuprim_array* out, gpuprim_array* counts,
                                                       const gpuprim_partition_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_find(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* index,
                                                  const gpuprim_find_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_unique_consecutive(gpuprim_stream* stream, const gpuprim_array* keys,
                                                                gpuprim_array* unique_keys, gpuprim_array* count,
                                                                const gpuprim_unique_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_run_length_encode(gpuprim_stream* stream, const gpuprim_array* keys,
                                                               gpuprim_array* unique_keys, gpuprim_array* lengths,
                                                               gpuprim_array* count,
                                                               const gpuprim_run_length_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_expand(gpuprim_stream* stream, const gpuprim_array* in,
                                                    const gpuprim_array* lengths, gpuprim_array* out,
                                                    gpuprim_array* count, const gpuprim_expand_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_reduce_by_key(gpuprim_stream* stream, const gpuprim_array* keys,
                                                           const gpuprim_array* values, gpuprim_array* unique_keys,
                                                           gpuprim_array* totals, gpuprim_array* count,
                                                           const gpuprim_reduce_by_key_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_top_k(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                                   gpuprim_array* values, gpuprim_array* indices,
                                                   const gpuprim_top_k_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_nth(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                                 gpuprim_array* value, gpuprim_array* index,
                                                 const gpuprim_nth_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_merge(gpuprim_stream* stream, const gpuprim_array* a,
                                                   const gpuprim_array* b, gpuprim_array* out,
                                                   const gpuprim_merge_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_set_operation(gpuprim_stream* stream, uint32_t operation,
                                                           const gpuprim_array* a, const gpuprim_array* b,
                                                           gpuprim_array* out, gpuprim_array* count,
                                                           const gpuprim_merge_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_lower_bound(gpuprim_stream* stream, const gpuprim_array* sorted,
                                                         const gpuprim_array* queries, gpuprim_array* lower,
                                                         const gpuprim_search_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_upper_bound(gpuprim_stream* stream, const gpuprim_array* sorted,
                                                         const gpuprim_array* queries, gpuprim_array* upper,
                                                         const gpuprim_search_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_equal_range(gpuprim_stream* stream, const gpuprim_array* sorted,
                                                         const gpuprim_array* queries, gpuprim_array* lower,
                                                         gpuprim_array* upper, const gpuprim_search_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
__attribute__((weak)) gpuprim_status gpuprim_histogram(gpuprim_stream* stream, const gpuprim_array* in,
                                                       gpuprim_array* counts,
                                                       const gpuprim_histogram_options* options) {
  return GPUPRIM_ERROR_UNSUPPORTED;
}
