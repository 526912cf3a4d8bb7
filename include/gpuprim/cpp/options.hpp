// The options of the primitives. Each has the fields of its namesake in gpuprim.h, in that order, and an empty string
// or handle is the default.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuprim/cpp/view.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {

struct transform_options {
  std::string op{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
};

struct scatter_options {
  std::string op{};
};

struct adjacent_difference_options {
  std::string op{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  bool right = false;
  gpuprim::segments segments{};
};

struct reduce_options {
  std::string op{};
  std::string init{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  gpuprim::segments segments{};
  bool reproducible = false;
};

struct arg_options {
  gpuprim::segments segments{};
  bool array_indices = false;
};

struct scan_options {
  std::string op{};
  std::string init{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  bool exclusive = false;
  gpuprim::segments segments{};
};

struct sort_options {
  input values{};
  output sorted_values{};
  output indices{};
  double_buffer<void> key_buffer{};
  double_buffer<void> value_buffer{};
  bool descending = false;
  std::uint64_t descending_fields = 0;
  std::uint32_t begin_bit = 0;
  std::uint32_t end_bit = 0;
  gpuprim::segments segments{};
  bool array_indices = false;
  std::string less{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
};

struct shuffle_options {
  std::uint64_t seed = 0;
};

struct select_options {
  std::string predicate{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  input flags{};
  output indices{};
};

struct partition_options {
  std::string predicate{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  input flags{};
  std::string second_predicate{};
  output second{};
  output rest{};
};

struct find_options {
  std::string predicate{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
};

struct unique_options {
  std::string equal{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  input values{};
  output unique_values{};
  output indices{};
};

struct run_length_options {
  std::string equal{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  output offsets{};
};

struct expand_options {
  output indices{};
  output ranks{};
};

struct reduce_by_key_options {
  std::string op{};
  std::string init{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  std::string equal{};
};

struct top_k_options {
  bool smallest = false;
  gpuprim::segments segments{};
  bool array_indices = false;
};

struct nth_options {
  bool descending = false;
  input rank{};
};

struct merge_options {
  std::string less{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  bool descending = false;
  std::uint64_t descending_fields = 0;
  input a_values{};
  input b_values{};
  output out_values{};
};

struct search_options {
  std::string less{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
  bool descending = false;
  std::uint64_t descending_fields = 0;
};

struct histogram_options {
  scalar lower{};
  scalar upper{};
  input edges{};
};

namespace detail {

inline c_options<gpuprim_transform_options> to_c(const transform_options& options) {
  c_options<gpuprim_transform_options> c(options.params, options.tables);
  c->op = text_or_default(options.op);
  return c;
}

inline c_options<gpuprim_scatter_options> to_c(const scatter_options& options) {
  c_options<gpuprim_scatter_options> c;
  c->op = text_or_default(options.op);
  return c;
}

inline c_options<gpuprim_adjacent_difference_options> to_c(const adjacent_difference_options& options) {
  c_options<gpuprim_adjacent_difference_options> c(options.params, options.tables);
  c->op = text_or_default(options.op);
  c->right = options.right;
  c->segments = options.segments.get();
  return c;
}

inline c_options<gpuprim_reduce_options> to_c(const reduce_options& options) {
  c_options<gpuprim_reduce_options> c(options.params, options.tables);
  c->op = text_or_default(options.op);
  c->init = text_or_default(options.init);
  c->segments = options.segments.get();
  c->reproducible = options.reproducible;
  return c;
}

inline c_options<gpuprim_arg_options> to_c(const arg_options& options) {
  c_options<gpuprim_arg_options> c;
  c->segments = options.segments.get();
  c->array_indices = options.array_indices;
  return c;
}

inline c_options<gpuprim_scan_options> to_c(const scan_options& options) {
  c_options<gpuprim_scan_options> c(options.params, options.tables);
  c->op = text_or_default(options.op);
  c->init = text_or_default(options.init);
  c->exclusive = options.exclusive;
  c->segments = options.segments.get();
  return c;
}

inline c_options<gpuprim_sort_options> to_c(const sort_options& options) {
  c_options<gpuprim_sort_options> c(options.params, options.tables);
  c->values = options.values.get();
  c->sorted_values = options.sorted_values.get();
  c->indices = options.indices.get();
  c->key_buffer = options.key_buffer.get();
  c->value_buffer = options.value_buffer.get();
  c->descending = options.descending;
  c->descending_fields = options.descending_fields;
  c->begin_bit = options.begin_bit;
  c->end_bit = options.end_bit;
  c->segments = options.segments.get();
  c->array_indices = options.array_indices;
  c->less = text_or_default(options.less);
  return c;
}

inline c_options<gpuprim_shuffle_options> to_c(const shuffle_options& options) {
  c_options<gpuprim_shuffle_options> c;
  c->seed = options.seed;
  return c;
}

inline c_options<gpuprim_select_options> to_c(const select_options& options) {
  c_options<gpuprim_select_options> c(options.params, options.tables);
  c->predicate = text_or_default(options.predicate);
  c->flags = options.flags.get();
  c->indices = options.indices.get();
  return c;
}

inline c_options<gpuprim_partition_options> to_c(const partition_options& options) {
  c_options<gpuprim_partition_options> c(options.params, options.tables);
  c->predicate = text_or_default(options.predicate);
  c->flags = options.flags.get();
  c->second_predicate = text_or_default(options.second_predicate);
  c->second = options.second.get();
  c->rest = options.rest.get();
  return c;
}

inline c_options<gpuprim_find_options> to_c(const find_options& options) {
  c_options<gpuprim_find_options> c(options.params, options.tables);
  c->predicate = text_or_default(options.predicate);
  return c;
}

inline c_options<gpuprim_unique_options> to_c(const unique_options& options) {
  c_options<gpuprim_unique_options> c(options.params, options.tables);
  c->equal = text_or_default(options.equal);
  c->values = options.values.get();
  c->unique_values = options.unique_values.get();
  c->indices = options.indices.get();
  return c;
}

inline c_options<gpuprim_run_length_options> to_c(const run_length_options& options) {
  c_options<gpuprim_run_length_options> c(options.params, options.tables);
  c->equal = text_or_default(options.equal);
  c->offsets = options.offsets.get();
  return c;
}

inline c_options<gpuprim_expand_options> to_c(const expand_options& options) {
  c_options<gpuprim_expand_options> c;
  c->indices = options.indices.get();
  c->ranks = options.ranks.get();
  return c;
}

inline c_options<gpuprim_reduce_by_key_options> to_c(const reduce_by_key_options& options) {
  c_options<gpuprim_reduce_by_key_options> c(options.params, options.tables);
  c->op = text_or_default(options.op);
  c->init = text_or_default(options.init);
  c->equal = text_or_default(options.equal);
  return c;
}

inline c_options<gpuprim_top_k_options> to_c(const top_k_options& options) {
  c_options<gpuprim_top_k_options> c;
  c->smallest = options.smallest;
  c->segments = options.segments.get();
  c->array_indices = options.array_indices;
  return c;
}

inline c_options<gpuprim_nth_options> to_c(const nth_options& options) {
  c_options<gpuprim_nth_options> c;
  c->descending = options.descending;
  c->rank = options.rank.get();
  return c;
}

inline c_options<gpuprim_merge_options> to_c(const merge_options& options) {
  c_options<gpuprim_merge_options> c(options.params, options.tables);
  c->less = text_or_default(options.less);
  c->descending = options.descending;
  c->descending_fields = options.descending_fields;
  c->a_values = options.a_values.get();
  c->b_values = options.b_values.get();
  c->out_values = options.out_values.get();
  return c;
}

inline c_options<gpuprim_search_options> to_c(const search_options& options) {
  c_options<gpuprim_search_options> c(options.params, options.tables);
  c->less = text_or_default(options.less);
  c->descending = options.descending;
  c->descending_fields = options.descending_fields;
  return c;
}

inline c_options<gpuprim_histogram_options> to_c(const histogram_options& options) {
  c_options<gpuprim_histogram_options> c;
  c->lower = options.lower.get();
  c->upper = options.upper.get();
  c->edges = options.edges.get();
  return c;
}

}  // namespace detail
}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
