// Calls on a dry stream that between them compile every kernel of plugins/simt/.
#pragma once

#include <cstdlib>
#include <string_view>
#include <vector>

#include "tests/conformance/handles.hpp"
#include "tests/variable.hpp"

namespace gpuprim::test {

// Enough for every plan to take its longest path.
inline constexpr uint64_t dry_length = uint64_t{1} << 26U;
inline constexpr uint64_t dry_segments = 4096;

inline constexpr gpuprim_type affine = GPUPRIM_PAIR(GPUPRIM_F64, GPUPRIM_F64);
inline constexpr gpuprim_type widest = 0x0D0D0D0D05050909;

class DryCalls {
 public:
  explicit DryCalls(gpuprim_device* device) : stream_(create<Stream>(gpuprim_stream_create_dry, device)) {}

  void transform(gpuprim_type type, const char* op) {
    const gpuprim_transform_options options{sizeof options, op};
    require_ok(gpuprim_transform(stream_.get(), items(type), items(type), &options));
  }

  void scatter(gpuprim_type type, const char* op) {
    const gpuprim_scatter_options options{sizeof options, op};
    require_ok(gpuprim_scatter(stream_.get(), items(type), items(GPUPRIM_I32), items(type), &options));
  }

  void swap_ranges(gpuprim_type type) {
    require_ok(gpuprim_swap_ranges(stream_.get(), items(type), items(type), nullptr));
  }

  void adjacent_difference(gpuprim_type type) {
    gpuprim_array* in_place = items(type);
    require_ok(gpuprim_adjacent_difference(stream_.get(), in_place, in_place, nullptr));
  }

  void reduce(gpuprim_type type, const char* op) {
    const gpuprim_reduce_options options{sizeof options, op};
    require_ok(gpuprim_reduce(stream_.get(), items(type), items(type, 1), &options));
  }

  void argmax(gpuprim_type type) {
    require_ok(gpuprim_argmax(stream_.get(), items(type), items(type, 1), items(GPUPRIM_I64, 1), nullptr));
  }

  void scan(gpuprim_type type, const char* op) {
    const gpuprim_scan_options options{sizeof options, op};
    require_ok(gpuprim_scan(stream_.get(), items(type), items(type), &options));
  }

  // A `value` of 0 sorts keys alone.
  void sort(gpuprim_type key, gpuprim_type value = 0) {
    gpuprim_sort_options options{sizeof options};
    if (value != 0) {
      options.values = items(value);
      options.sorted_values = items(value);
    }
    require_ok(gpuprim_sort(stream_.get(), items(key), items(key), &options));
  }

  void reproducible_sum(gpuprim_type type) {
    const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
    require_ok(gpuprim_reduce(stream_.get(), items(type), items(type, 1), &options));
  }

  void unique(gpuprim_type type) {
    gpuprim_array* in_place = items(type);
    require_ok(gpuprim_unique_consecutive(stream_.get(), in_place, in_place, items(GPUPRIM_I64, 1), nullptr));
  }

  void partition(gpuprim_type type) {
    const gpuprim_partition_options options{.size = sizeof options,
                                            .predicate = "x > 2",
                                            .second_predicate = "x > 1",
                                            .second = items(type),
                                            .rest = items(type)};
    require_ok(gpuprim_partition(stream_.get(), items(type), items(type), items(GPUPRIM_I32, 3), &options));
  }

  void find(gpuprim_type type) { require_ok(gpuprim_find(stream_.get(), items(type), items(GPUPRIM_I64, 1), nullptr)); }

  void reduce_by_key(gpuprim_type type) {
    require_ok(gpuprim_reduce_by_key(stream_.get(), items(GPUPRIM_U32), items(type), items(GPUPRIM_U32), items(type),
                                     items(GPUPRIM_I32, 1), nullptr));
  }

  void run_lengths_of_gathered(gpuprim_type type) {
    const gpuprim_array* table = items(type);
    const gpuprim_map_options map{.size = sizeof map, .tables = &table, .table_count = 1};
    const auto keys = create<Array>(gpuprim_array_map, items(GPUPRIM_U32), "t0[x]", &map);
    const gpuprim_run_length_options options{.size = sizeof options, .offsets = items(GPUPRIM_I64)};
    require_ok(gpuprim_run_length_encode(stream_.get(), keys.get(), items(type), items(GPUPRIM_U32),
                                         items(GPUPRIM_I64, 1), &options));
  }

  void expand(gpuprim_type type) {
    require_ok(gpuprim_expand(stream_.get(), items(type), items(GPUPRIM_U32), items(type), nullptr, nullptr));
  }

  void segment_reduce(gpuprim_type type) {
    const gpuprim_reduce_options options{.size = sizeof options, .segments = offsets()};
    require_ok(gpuprim_reduce(stream_.get(), items(type), items(type, dry_segments), &options));
  }

  void segment_scan(gpuprim_type type) {
    const gpuprim_scan_options options{.size = sizeof options, .segments = offsets()};
    require_ok(gpuprim_scan(stream_.get(), items(type), items(type), &options));
  }

  void segment_difference(gpuprim_type type) {
    const gpuprim_adjacent_difference_options options{.size = sizeof options, .segments = offsets()};
    require_ok(gpuprim_adjacent_difference(stream_.get(), items(type), items(type), &options));
  }

  void segment_sort(gpuprim_type type) {
    const gpuprim_sort_options options{.size = sizeof options, .segments = offsets()};
    require_ok(gpuprim_sort(stream_.get(), items(type), items(type), &options));
  }

  void merge_sort(gpuprim_type type) {
    const gpuprim_sort_options options{.size = sizeof options, .less = "a * a < b * b"};
    require_ok(gpuprim_sort(stream_.get(), items(type), items(type), &options));
  }

  // A `row_count` of 1 gives no segments.
  void top_k(gpuprim_type type, uint64_t row_count, uint64_t k) {
    const gpuprim_top_k_options options{
        .size = sizeof options,
        .segments = row_count > 1 ? segments(gpuprim_segments_rows, row_count, dry_length / row_count) : nullptr};
    require_ok(gpuprim_top_k(stream_.get(), items(type), k, items(type, row_count * k),
                             items(GPUPRIM_I32, row_count * k), &options));
  }

  void nth(gpuprim_type type) {
    require_ok(gpuprim_nth(stream_.get(), items(type), dry_length / 2, items(type, 1), items(GPUPRIM_I64, 1), nullptr));
  }

  void merge(gpuprim_type type) {
    require_ok(gpuprim_merge(stream_.get(), items(type), items(type), items(type, 2 * dry_length), nullptr));
  }

  void set_union(gpuprim_type type) {
    require_ok(gpuprim_set_operation(stream_.get(), GPUPRIM_SET_UNION, items(type), items(type), items(type),
                                     items(GPUPRIM_I32, 1), nullptr));
  }

  void equal_range(gpuprim_type type) {
    require_ok(
        gpuprim_equal_range(stream_.get(), items(type), items(type), items(GPUPRIM_I32), items(GPUPRIM_I32), nullptr));
  }

  void histogram(gpuprim_type type, uint64_t bins) {
    const gpuprim_histogram_options options{sizeof options, {GPUPRIM_I32}, {GPUPRIM_I32, {.i32 = 100}}};
    require_ok(gpuprim_histogram(stream_.get(), items(type), items(GPUPRIM_U32, bins), &options));
  }

 private:
  template <class Function, class... Arguments>
  const gpuprim_segments* segments(Function function, Arguments... arguments) {
    return segments_.emplace_back(create<Segments>(function, arguments...)).get();
  }

  const gpuprim_segments* offsets() { return segments(gpuprim_segments_offsets, items(GPUPRIM_I32, dry_segments + 1)); }

  gpuprim_array* items(gpuprim_type type, uint64_t count = dry_length) {
    return arrays_.emplace_back(placeholder(type, count)).get();
  }

  Stream stream_;
  std::vector<Array> arrays_;
  std::vector<Segments> segments_;
};

inline void call_every_kernel(DryCalls& calls, gpuprim_type type) {
  calls.transform(type, "x * x");
  calls.scatter(type, "max");
  calls.swap_ranges(type);
  calls.adjacent_difference(type);
  calls.reduce(type, "sum");
  calls.argmax(type);
  calls.scan(type, "sum");
  calls.sort(type);
  calls.reproducible_sum(gpuprim_type_size(type) == 8 ? GPUPRIM_F64 : GPUPRIM_F32);
  calls.unique(type);
  calls.partition(type);
  calls.find(type);
  calls.reduce_by_key(type);
  calls.expand(type);
  calls.segment_reduce(type);
  calls.segment_scan(type);
  calls.segment_difference(type);
  calls.segment_sort(type);
  calls.merge_sort(type);
  calls.top_k(type, 1, 100);
  calls.top_k(type, dry_segments, 8);
  calls.nth(type);
  calls.merge(type);
  calls.set_union(type);
  calls.equal_range(type);
  calls.histogram(type, 1000);
}

inline void call_awkward_cases(DryCalls& calls) {
  calls.transform(GPUPRIM_F64, "pow(sin(x), 2) + fma(x, x, sqrt(x)) % 3");
  calls.scatter(GPUPRIM_OPAQUE(13), nullptr);
  calls.scan(affine, "(a.0 * b.0, a.1 * b.0 + b.1)");
  calls.reduce(widest, "min");
  calls.run_lengths_of_gathered(GPUPRIM_U64);
}

inline void call_every_type(DryCalls& calls) {
  for (gpuprim_type other = GPUPRIM_I8; other <= GPUPRIM_F64; ++other) call_every_kernel(calls, other);
  calls.scan(widest, "sum");
  calls.sort(widest, widest);
  calls.sort(GPUPRIM_U32, GPUPRIM_OPAQUE(256));
}

}  // namespace gpuprim::test
