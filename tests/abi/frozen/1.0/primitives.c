/* The primitives and segments of gpuprim.h. Each field of each options struct decides some result. */
#include "harness.h"

static const gpuprim_scalar two = {GPUPRIM_I32, {.i32 = 2}};
static const gpuprim_array* table;
static gpuprim_segments* rows;

/* p0 is 2, and t0[0] is 10. */
#define ARGUMENTS .params = &two, .tables = &table, .param_count = 1, .table_count = 1
#define SAME_TENS .equal = "a / t0[0] + p0 == b / t0[0] + 2", ARGUMENTS
#define BY_LAST_DIGIT .less = "a % t0[0] + p0 < b % t0[0] + 2", ARGUMENTS
#define IS_EVEN .predicate = "(x + t0[0]) % p0 == 0", ARGUMENTS

static void check_moves(void) {
  gpuprim_array *a = ints("1 2 3"), *b = room(3), *places = ints("2 -1 2");
  WITH(gpuprim_copy_options, gpuprim_copy(NULL, a, b, options), );
  HOLDS(b, "1 2 3");
  WITH(gpuprim_transform_options, gpuprim_transform(NULL, a, b, options), .op = "x * p0 + t0[0]", ARGUMENTS);
  HOLDS(b, "12 14 16");
  WITH(gpuprim_scatter_options, gpuprim_scatter(NULL, a, places, b, options), .op = "sum");
  HOLDS(b, "12 14 20");
  WITH(gpuprim_swap_options, gpuprim_swap_ranges(NULL, a, b, options), );
  WITH(gpuprim_swap_options, gpuprim_iter_swap(NULL, a, 0, b, 2, options), );
  HOLDS(a, "3 14 20");
  HOLDS(b, "1 2 12");
}

static void check_differences(void) {
  gpuprim_array *in = ints("1 4 9 16 25 36"), *out = room(6);
  OK(gpuprim_adjacent_difference(NULL, in, out, NULL));
  HOLDS(out, "1 3 5 7 9 11");
  WITH(gpuprim_adjacent_difference_options, gpuprim_adjacent_difference(NULL, in, out, options),
       .op = "(b - a) * p0 + t0[0]", ARGUMENTS, .right = 1, .segments = rows);
  HOLDS(out, "16 20 9 28 32 36");
}

static void check_folds(void) {
  gpuprim_array *in = ints("3 1 4 1 5 9"), *one = room(1), *each = room(2), *index = room(2), *out = room(6);
  WITH(gpuprim_reduce_options, gpuprim_reduce(NULL, in, each, options), .op = "prod", .init = "p0 * t0[0]", ARGUMENTS,
       .segments = rows);
  HOLDS(each, "240 900");
  OK(gpuprim_array_generate(3, "i == 1 ? f32(1) : f32(1 - i) * f32(1e30)", NULL, new_array()));
  const gpuprim_array* cancelling = latest();
  gpuprim_array* sum = typed_room(GPUPRIM_F32, 1);
  WITH(gpuprim_reduce_options, gpuprim_reduce(NULL, cancelling, sum, options), .reproducible = 1);
  HOLDS(sum, "1");

  WITH(gpuprim_arg_options, gpuprim_argmin(NULL, in, each, index, options), .segments = rows, .array_indices = 1);
  HOLDS(each, "1 1");
  HOLDS(index, "1 3");
  WITH(gpuprim_arg_options, gpuprim_argmax(NULL, in, NULL, one, options), );
  HOLDS(one, "5");

  OK(gpuprim_scan(NULL, in, out, NULL));
  HOLDS(out, "3 4 8 9 14 23");
  WITH(gpuprim_scan_options, gpuprim_scan(NULL, in, out, options), .op = "a * b", .init = "p0 + t0[0]", ARGUMENTS,
       .exclusive = 1, .segments = rows);
  HOLDS(out, "12 36 36 12 12 60");
}

static void expect_sums(gpuprim_segments* segments, const char* sums) {
  gpuprim_array *in = ints("1 2 4 8"), *out = room(2);
  const gpuprim_reduce_options options = {sizeof options, .segments = segments};
  OK(gpuprim_reduce(NULL, in, out, &options));
  HOLDS(out, sums);
  gpuprim_segments_release(segments);
}

static void check_segments(void) {
  gpuprim_segments* segments = NULL;
  const gpuprim_array* keys = ints("11 12 13 20");
  OK(gpuprim_segments_offsets(ints("0 1 4"), &segments));
  gpuprim_segments_retain(segments);
  gpuprim_segments_release(segments);
  expect_sums(segments, "1 14");
  OK(gpuprim_segments_ranges(ints("2 0"), ints("4 3"), &segments));
  expect_sums(segments, "12 7");
  WITH(gpuprim_runs_options, gpuprim_segments_runs(keys, options, &segments), SAME_TENS);
  expect_sums(segments, "7 8");
}

static void check_sorts(void) {
  gpuprim_array *keys = ints("21 13 32 6 15 4"), *values = ints("0 10 20 30 40 50");
  gpuprim_array *out = room(6), *moved = room(6), *indices = room(6);
  WITH(gpuprim_sort_options, gpuprim_sort(NULL, keys, out, options), .values = values, .sorted_values = moved,
       .indices = indices, .descending = 1, .segments = rows, .array_indices = 1);
  HOLDS(out, "32 21 13 15 6 4");
  HOLDS(moved, "20 0 10 40 30 50");
  HOLDS(indices, "2 0 1 4 3 5");
  WITH(gpuprim_sort_options, gpuprim_sort(NULL, keys, out, options), .descending_fields = 1, .begin_bit = 1,
       .end_bit = 3);
  HOLDS(out, "6 15 21 13 4 32");
  WITH(gpuprim_sort_options, gpuprim_sort(NULL, keys, out, options), BY_LAST_DIGIT);
  HOLDS(out, "21 32 13 4 15 6");
  WITH(gpuprim_shuffle_options, gpuprim_shuffle(NULL, values, out, options), .seed = 7);
  HOLDS(out, "10 50 0 40 30 20");
}

static void check_selection(void) {
  gpuprim_array *in = ints("1 2 3 4 5 6"), *flags = ints("1 0 0 0 1 0");
  gpuprim_array *out = room(3), *indices = room(3), *count = room(1), *counts = room(3), *all = room(6);
  WITH(gpuprim_select_options, gpuprim_select(NULL, in, out, count, options), IS_EVEN, .indices = indices);
  HOLDS(out, "2 4 6");
  HOLDS(indices, "1 3 5");
  WITH(gpuprim_select_options, gpuprim_select(NULL, in, out, count, options), .flags = flags);
  HOLDS(out, "1 5 6");
  HOLDS(count, "2");

  gpuprim_array *second = room(2), *rest = room(1);
  WITH(gpuprim_partition_options, gpuprim_partition(NULL, in, out, counts, options), IS_EVEN,
       .second_predicate = "x > 2", .second = second, .rest = rest);
  HOLDS(out, "2 4 6");
  HOLDS(second, "3 5");
  HOLDS(rest, "1");
  HOLDS(counts, "3 2 1");
  WITH(gpuprim_partition_options, gpuprim_partition(NULL, in, all, NULL, options), .flags = flags);
  HOLDS(all, "1 5 2 3 4 6");
  WITH(gpuprim_find_options, gpuprim_find(NULL, in, count, options), IS_EVEN);
  HOLDS(count, "1");
}

static void check_runs(void) {
  gpuprim_array *keys = ints("11 12 20 31 33"), *values = ints("2 3 4 5 6");
  gpuprim_array *firsts = room(3), *a = room(3), *b = room(3), *offsets = room(4), *count = room(1);
  WITH(gpuprim_unique_options, gpuprim_unique_consecutive(NULL, keys, firsts, count, options), SAME_TENS,
       .values = values, .unique_values = a, .indices = b);
  HOLDS(firsts, "11 20 31");
  HOLDS(a, "2 4 5");
  HOLDS(b, "0 2 3");
  HOLDS(count, "3");
  WITH(gpuprim_run_length_options, gpuprim_run_length_encode(NULL, keys, NULL, a, NULL, options), SAME_TENS,
       .offsets = offsets);
  HOLDS(a, "2 1 2");
  HOLDS(offsets, "0 2 3 5");
  WITH(gpuprim_reduce_by_key_options, gpuprim_reduce_by_key(NULL, keys, values, NULL, b, NULL, options), .op = "prod",
       .init = "t0[0]", SAME_TENS);
  HOLDS(b, "60 40 300");

  gpuprim_array *indices = room(5), *ranks = room(5);
  WITH(gpuprim_expand_options, gpuprim_expand(NULL, firsts, a, values, count, options), .indices = indices,
       .ranks = ranks);
  HOLDS(values, "11 11 20 31 31");
  HOLDS(indices, "0 0 1 2 2");
  HOLDS(ranks, "0 1 0 0 1");
  HOLDS(count, "5");
}

static void check_ranks(void) {
  gpuprim_array *in = ints("30 10 20 60 40 50"), *values = room(4), *indices = room(4);
  WITH(gpuprim_top_k_options, gpuprim_top_k(NULL, in, 2, values, indices, options), .smallest = 1, .segments = rows,
       .array_indices = 1);
  HOLDS(values, "10 20 40 50");
  HOLDS(indices, "1 2 4 5");
  OK(gpuprim_array_generate(100000, "i32(i % 99998)", NULL, new_array()));
  OK(gpuprim_top_k(NULL, latest(), 4, values, NULL, NULL));
  HOLDS(values, "99997 99996 99995 99994");
  gpuprim_array *rank = ints("1"), *value = room(1), *index = room(1);
  WITH(gpuprim_nth_options, gpuprim_nth(NULL, in, 0, value, index, options), .descending = 1, .rank = rank);
  HOLDS(value, "50");
  HOLDS(index, "5");
}

static void check_merges(void) {
  gpuprim_array *a = ints("31 13"), *b = ints("22 13"), *a_values = ints("1 2"), *b_values = ints("3 4");
  gpuprim_array *out = room(4), *values = room(4), *count = room(1);
  WITH(gpuprim_merge_options, gpuprim_merge(NULL, a, b, out, options), BY_LAST_DIGIT, .a_values = a_values,
       .b_values = b_values, .out_values = values);
  HOLDS(out, "31 22 13 13");
  HOLDS(values, "1 3 2 4");
  WITH(gpuprim_merge_options, gpuprim_set_operation(NULL, GPUPRIM_SET_INTERSECTION, a, b, out, count, options),
       .descending = 1);
  HOLDS(out, "13 22 13 13");
  HOLDS(count, "1");
  WITH(gpuprim_merge_options, gpuprim_set_operation(NULL, GPUPRIM_SET_UNION, a, b, out, count, options),
       .descending_fields = 1);
  HOLDS(out, "31 22 13 13");
  HOLDS(count, "3");
}

static void check_searches(void) {
  gpuprim_array *sorted = ints("41 32 32 13"), *queries = ints("32 9"), *lower = room(2), *upper = room(2);
  WITH(gpuprim_search_options, gpuprim_lower_bound(NULL, sorted, queries, lower, options), .descending = 1);
  HOLDS(lower, "1 4");
  WITH(gpuprim_search_options, gpuprim_upper_bound(NULL, sorted, queries, upper, options), .descending_fields = 1);
  HOLDS(upper, "3 4");
  queries = ints("92 90");
  WITH(gpuprim_search_options, gpuprim_equal_range(NULL, sorted, queries, lower, upper, options), BY_LAST_DIGIT);
  HOLDS(lower, "1 0");
  HOLDS(upper, "3 0");
}

static void check_histograms(void) {
  gpuprim_array *in = ints("1 2 5 6 10 11"), *edges = ints("0 2 11"), *counts = room(2);
  WITH(gpuprim_histogram_options, gpuprim_histogram(NULL, in, counts, options), .lower = two,
       .upper = {GPUPRIM_F64, {.f64 = 10}});
  HOLDS(counts, "2 2");
  WITH(gpuprim_histogram_options, gpuprim_histogram(NULL, in, counts, options), .edges = edges);
  HOLDS(counts, "1 5");
}

void check_primitives(void) {
  table = ints("10");
  OK(gpuprim_segments_rows(2, 3, &rows));
  check_moves();
  check_differences();
  check_folds();
  check_segments();
  check_sorts();
  check_selection();
  check_runs();
  check_ranks();
  check_merges();
  check_searches();
  check_histograms();
  gpuprim_segments_release(rows);
  OK(gpuprim_stream_synchronize(NULL));
}
