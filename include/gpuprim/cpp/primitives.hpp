// The primitives, whose rules are in gpuprim.h. Each takes its inputs, its outputs, its options and a stream.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "gpuprim/cpp/options.hpp"
#include "gpuprim/cpp/stream.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {

// out[i] = in[i], for arrays of one type, which may live on different devices.
inline void copy(const input& in, const output& out, const stream& on = {}) {
  throw_if_failed(gpuprim_copy(on.get(), in.get(), out.get(), nullptr));
}

// out[i] = op(x, i). With no `in`, it fills `out`.
inline void transform(const input& in, const output& out, const transform_options& options = {},
                      const stream& on = {}) {
  throw_if_failed(gpuprim_transform(on.get(), in.get(), out.get(), detail::to_c(options).get()));
}

// out[indices[i]] = in[i], or with `op` combined with what is there.
inline void scatter(const input& in, const input& indices, const output& out, const scatter_options& options = {},
                    const stream& on = {}) {
  throw_if_failed(gpuprim_scatter(on.get(), in.get(), indices.get(), out.get(), detail::to_c(options).get()));
}

// Exchanges the items of two arrays of one type and length.
inline void swap_ranges(const output& a, const output& b, const stream& on = {}) {
  throw_if_failed(gpuprim_swap_ranges(on.get(), a.get(), b.get(), nullptr));
}

// Exchanges a[a_index] and b[b_index].
// NOLINTNEXTLINE(bugprone-exception-escape): it swaps items through the library, not C++ objects
inline void iter_swap(const output& a, std::uint64_t a_index, const output& b, std::uint64_t b_index,
                      const stream& on = {}) {
  throw_if_failed(gpuprim_iter_swap(on.get(), a.get(), a_index, b.get(), b_index, nullptr));
}

// out[i] = op(a = in[i], b = in[i - 1]), or with `right` b = in[i + 1]. The item at the edge is copied.
inline void adjacent_difference(const input& in, const output& out, const adjacent_difference_options& options = {},
                                const stream& on = {}) {
  throw_if_failed(gpuprim_adjacent_difference(on.get(), in.get(), out.get(), detail::to_c(options).get()));
}

// Folds `in`, or each segment, in the type of `out`; by default with "sum".
inline void reduce(const input& in, const output& out, const reduce_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_reduce(on.get(), in.get(), out.get(), detail::to_c(options).get()));
}

// The first smallest item and its index.
inline void argmin(const input& in, const output& value, const output& index, const arg_options& options = {},
                   const stream& on = {}) {
  throw_if_failed(gpuprim_argmin(on.get(), in.get(), value.get(), index.get(), detail::to_c(options).get()));
}

// The first largest item and its index.
inline void argmax(const input& in, const output& value, const output& index, const arg_options& options = {},
                   const stream& on = {}) {
  throw_if_failed(gpuprim_argmax(on.get(), in.get(), value.get(), index.get(), detail::to_c(options).get()));
}

// out[i] = the fold of in[0..i]. An exclusive scan into n + 1 items also writes the total.
inline void scan(const input& in, const output& out, const scan_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_scan(on.get(), in.get(), out.get(), detail::to_c(options).get()));
}

// A stable sort.
inline void sort(const input& keys, const output& sorted_keys, const sort_options& options = {},
                 const stream& on = {}) {
  throw_if_failed(gpuprim_sort(on.get(), keys.get(), sorted_keys.get(), detail::to_c(options).get()));
}

// A random order that depends only on the seed and on the number of items.
inline void shuffle(const input& in, const output& out, const shuffle_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_shuffle(on.get(), in.get(), out.get(), detail::to_c(options).get()));
}

// The items that pass, in order.
inline void select(const input& in, const output& out, const output& count, const select_options& options = {},
                   const stream& on = {}) {
  throw_if_failed(gpuprim_select(on.get(), in.get(), out.get(), count.get(), detail::to_c(options).get()));
}

// The items that pass, those that pass a second test, and the rest, each in order.
inline void partition(const input& in, const output& out, const output& counts, const partition_options& options = {},
                      const stream& on = {}) {
  throw_if_failed(gpuprim_partition(on.get(), in.get(), out.get(), counts.get(), detail::to_c(options).get()));
}

// The index of the first item that passes, or -1.
inline void find(const input& in, const output& index, const find_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_find(on.get(), in.get(), index.get(), detail::to_c(options).get()));
}

// The first key of each run.
inline void unique_consecutive(const input& keys, const output& unique_keys, const output& count,
                               const unique_options& options = {}, const stream& on = {}) {
  throw_if_failed(
      gpuprim_unique_consecutive(on.get(), keys.get(), unique_keys.get(), count.get(), detail::to_c(options).get()));
}

// The first key of each run, and its length.
inline void run_length_encode(const input& keys, const output& unique_keys, const output& lengths, const output& count,
                              const run_length_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_run_length_encode(on.get(), keys.get(), unique_keys.get(), lengths.get(), count.get(),
                                            detail::to_c(options).get()));
}

// Repeats in[i] lengths[i] times.
inline void expand(const input& in, const input& lengths, const output& out, const output& count,
                   const expand_options& options = {}, const stream& on = {}) {
  throw_if_failed(
      gpuprim_expand(on.get(), in.get(), lengths.get(), out.get(), count.get(), detail::to_c(options).get()));
}

// The first key of each run, and the fold of its values.
inline void reduce_by_key(const input& keys, const input& values, const output& unique_keys, const output& totals,
                          const output& count, const reduce_by_key_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_reduce_by_key(on.get(), keys.get(), values.get(), unique_keys.get(), totals.get(),
                                        count.get(), detail::to_c(options).get()));
}

// The first k items of a stable sort, largest first, and their indices.
inline void top_k(const input& in, std::uint64_t k, const output& values, const output& indices,
                  const top_k_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_top_k(on.get(), in.get(), k, values.get(), indices.get(), detail::to_c(options).get()));
}

// Item k of a stable sort, and its index.
inline void nth(const input& in, std::uint64_t k, const output& value, const output& index,
                const nth_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_nth(on.get(), in.get(), k, value.get(), index.get(), detail::to_c(options).get()));
}

// Merges two sorted arrays. Of equal keys, those of `a` come first.
inline void merge(const input& a, const input& b, const output& out, const merge_options& options = {},
                  const stream& on = {}) {
  throw_if_failed(gpuprim_merge(on.get(), a.get(), b.get(), out.get(), detail::to_c(options).get()));
}

// Of a key that sorted `a` has m times and sorted `b` n times, the result has max(m, n).
inline void set_union(const input& a, const input& b, const output& out, const output& count,
                      const merge_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_set_operation(on.get(), GPUPRIM_SET_UNION, a.get(), b.get(), out.get(), count.get(),
                                        detail::to_c(options).get()));
}

// Of a key that sorted `a` has m times and sorted `b` n times, the result has min(m, n).
inline void set_intersection(const input& a, const input& b, const output& out, const output& count,
                             const merge_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_set_operation(on.get(), GPUPRIM_SET_INTERSECTION, a.get(), b.get(), out.get(), count.get(),
                                        detail::to_c(options).get()));
}

// Of a key that sorted `a` has m times and sorted `b` n times, the result has max(m - n, 0).
inline void set_difference(const input& a, const input& b, const output& out, const output& count,
                           const merge_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_set_operation(on.get(), GPUPRIM_SET_DIFFERENCE, a.get(), b.get(), out.get(), count.get(),
                                        detail::to_c(options).get()));
}

// Of a key that sorted `a` has m times and sorted `b` n times, the result has |m - n|.
inline void set_symmetric_difference(const input& a, const input& b, const output& out, const output& count,
                                     const merge_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_set_operation(on.get(), GPUPRIM_SET_SYMMETRIC_DIFFERENCE, a.get(), b.get(), out.get(),
                                        count.get(), detail::to_c(options).get()));
}

// For each query, how many keys come before it.
inline void lower_bound(const input& sorted, const input& queries, const output& lower,
                        const search_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_lower_bound(on.get(), sorted.get(), queries.get(), lower.get(), detail::to_c(options).get()));
}

// For each query, how many keys do not come after it.
inline void upper_bound(const input& sorted, const input& queries, const output& upper,
                        const search_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_upper_bound(on.get(), sorted.get(), queries.get(), upper.get(), detail::to_c(options).get()));
}

// Both bounds, in one pass.
inline void equal_range(const input& sorted, const input& queries, const output& lower, const output& upper,
                        const search_options& options = {}, const stream& on = {}) {
  throw_if_failed(gpuprim_equal_range(on.get(), sorted.get(), queries.get(), lower.get(), upper.get(),
                                      detail::to_c(options).get()));
}

// Counts the items into even bins over [lower, upper], or into bins between `edges`.
inline void histogram(const input& in, const output& counts, const histogram_options& options = {},
                      const stream& on = {}) {
  throw_if_failed(gpuprim_histogram(on.get(), in.get(), counts.get(), detail::to_c(options).get()));
}

// A new array on the device, with the items of a host range or of another array. It is ready for any stream.
template <class Items>
[[nodiscard]] auto to_device(const Items& items, device_ref device = {}) {
  const auto source = detail::as_array(items);
  auto result = allocate<typename decltype(source)::value_type>(source.size(), device);
  const stream on = stream::default_of(device);
  const event copied = event::create(device);
  gpuprim::copy(source, result, on);
  on.record(copied);
  copied.synchronize();
  return result;
}

// The items, once the stream's earlier work is over. Those beyond a prefix's count are zero.
template <class T>
[[nodiscard]] std::vector<std::remove_const_t<T>> to_vector(const array<T>& items, const stream& on = {}) {
  const std::uint64_t length = items.size();
  if constexpr (std::is_same_v<const T, const bool>) {
    const auto bytes = std::make_unique<bool[]>(length);
    gpuprim::copy(items, gpuprim::wrap_host(bytes.get(), length), on);
    return std::vector<bool>(bytes.get(), bytes.get() + length);
  } else {
    std::vector<std::remove_const_t<T>> result(length);
    gpuprim::copy(items, result, on);
    return result;
  }
}

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
