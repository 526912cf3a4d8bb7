// The operations of plugin.h. Each plans its work, which is all that a preparation does, and then runs it.
#pragma once

#include "call.hpp"

namespace gpuprim::cpu {

void run_map(Call& call, const gpuprim_map_operation& operation);
void run_scatter(Call& call, const gpuprim_scatter_operation& operation);
void run_swap(Call& call, const gpuprim_swap_operation& operation);
void run_adjacent(Call& call, const gpuprim_adjacent_operation& operation);
void run_reduce(Call& call, const gpuprim_reduce_operation& operation);
void run_scan(Call& call, const gpuprim_scan_operation& operation);
void run_sort(Call& call, const gpuprim_sort_operation& operation);
void run_exact_sum(Call& call, const gpuprim_exact_sum_operation& operation);
void run_find(Call& call, const gpuprim_find_operation& operation);
void run_compact(Call& call, const gpuprim_compact_operation& operation);
void run_reduce_runs(Call& call, const gpuprim_reduce_runs_operation& operation);
void run_merge(Call& call, const gpuprim_merge_operation& operation);
void run_merge_sort(Call& call, const gpuprim_merge_sort_operation& operation);
void run_search(Call& call, const gpuprim_search_operation& operation);
void run_histogram(Call& call, const gpuprim_histogram_operation& operation);
void run_nth(Call& call, const gpuprim_nth_operation& operation);
void run_segment_adjacent(Call& call, const gpuprim_adjacent_operation& operation);
void run_segment_reduce(Call& call, const gpuprim_reduce_operation& operation);
void run_segment_scan(Call& call, const gpuprim_scan_operation& operation);
void run_segment_sort(Call& call, const gpuprim_sort_operation& operation);
void run_expand(Call& call, const gpuprim_expand_operation& operation);
void run_top_k(Call& call, const gpuprim_top_k_operation& operation);

}  // namespace gpuprim::cpu
