#include "bench/host/calls.hpp"

#include <bit>

namespace bench::host {
namespace {

uint32_t scrambled(uint64_t index) {
  index = (index + 1) * 0x9E3779B97F4A7C15U;
  return static_cast<uint32_t>((index ^ index >> 29U) * 0xBF58476D1CE4E5B9U >> 32U);
}

constexpr gpuprim_scalar kThreshold{GPUPRIM_U32, {.u32 = 1U << 31U}};

// The options of a call that takes `text`, which may use p0.
template <class Options>
Options with(const char* Options::* expression, const char* text) {
  Options options{.size = sizeof options, .params = &kThreshold, .param_count = 1};
  options.*expression = text;
  return options;
}

// A call's arguments are the stream `s` and the operands `o`.
#define CALL(name, ...) {name, [](gpuprim_stream* s, const Operands& o) { __VA_ARGS__; }}

// clang-format off
constexpr Call kCalls[]{
  CALL("copy", return gpuprim_copy(s, o.keys.get(), o.out.get(), nullptr)),
  CALL("transform.expression",
       const auto options = with(&gpuprim_transform_options::op, "x * 3 + p0");
       return gpuprim_transform(s, o.keys.get(), o.out.get(), &options)),
  CALL("scatter", return gpuprim_scatter(s, o.keys.get(), o.rising.get(), o.out.get(), nullptr)),
  CALL("swap_ranges", return gpuprim_swap_ranges(s, o.out.get(), o.other_out.get(), nullptr)),
  CALL("iter_swap", return gpuprim_iter_swap(s, o.out.get(), 0, o.out.get(), 1, nullptr)),
  CALL("adjacent_difference", return gpuprim_adjacent_difference(s, o.keys.get(), o.out.get(), nullptr)),
  CALL("reduce", return gpuprim_reduce(s, o.keys.get(), o.one_out.get(), nullptr)),
  CALL("reduce.expression",
       auto options = with(&gpuprim_reduce_options::op, "a > b ? a : b");
       options.init = "0";
       return gpuprim_reduce(s, o.keys.get(), o.one_out.get(), &options)),
  CALL("reduce.reproducible",
       const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
       return gpuprim_reduce(s, o.reals.get(), o.real_out.get(), &options)),
  CALL("reduce.offsets",
       const gpuprim_reduce_options options{.size = sizeof options, .segments = o.cuts.get()};
       return gpuprim_reduce(s, o.keys.get(), o.row_out.get(), &options)),
  CALL("argmin", return gpuprim_argmin(s, o.keys.get(), o.one_out.get(), o.count.get(), nullptr)),
  CALL("argmax", return gpuprim_argmax(s, o.reals.get(), o.real_out.get(), o.count.get(), nullptr)),
  CALL("scan", return gpuprim_scan(s, o.keys.get(), o.out.get(), nullptr)),
  CALL("scan.expression",
       const auto options = with(&gpuprim_scan_options::op, "max(a, b)");
       return gpuprim_scan(s, o.keys.get(), o.out.get(), &options)),
  CALL("scan.rows",
       const gpuprim_scan_options options{.size = sizeof options, .segments = o.rows.get()};
       return gpuprim_scan(s, o.keys.get(), o.out.get(), &options)),
  CALL("sort", return gpuprim_sort(s, o.keys.get(), o.out.get(), nullptr)),
  CALL("sort.pairs",
       const gpuprim_sort_options options{sizeof options, o.rising.get(), o.other_out.get()};
       return gpuprim_sort(s, o.keys.get(), o.out.get(), &options)),
  CALL("sort.expression",
       const auto options = with(&gpuprim_sort_options::less, "a > b");
       return gpuprim_sort(s, o.keys.get(), o.out.get(), &options)),
  CALL("sort.offsets",
       const gpuprim_sort_options options{.size = sizeof options, .segments = o.cuts.get()};
       return gpuprim_sort(s, o.keys.get(), o.out.get(), &options)),
  CALL("shuffle", return gpuprim_shuffle(s, o.keys.get(), o.out.get(), nullptr)),
  CALL("select.expression",
       const auto options = with(&gpuprim_select_options::predicate, "x > p0 && i % 2 == 0");
       return gpuprim_select(s, o.keys.get(), o.out.get(), o.count.get(), &options)),
  CALL("partition.expression",
       const auto options = with(&gpuprim_partition_options::predicate, "x > p0");
       return gpuprim_partition(s, o.keys.get(), o.out.get(), o.count.get(), &options)),
  CALL("find.expression",
       const auto options = with(&gpuprim_find_options::predicate, "x == p0");
       return gpuprim_find(s, o.keys.get(), o.count.get(), &options)),
  CALL("unique_consecutive", return gpuprim_unique_consecutive(s, o.keys.get(), o.out.get(), o.count.get(), nullptr)),
  CALL("run_length_encode",
       return gpuprim_run_length_encode(s, o.keys.get(), o.out.get(), o.other_out.get(), o.count.get(), nullptr)),
  CALL("expand", return gpuprim_expand(s, o.keys.get(), o.ones.get(), o.out.get(), o.count.get(), nullptr)),
  CALL("reduce_by_key",
       return gpuprim_reduce_by_key(s, o.keys.get(), o.ones.get(), o.out.get(), o.other_out.get(), o.count.get(),
                                    nullptr)),
  CALL("top_k", return gpuprim_top_k(s, o.keys.get(), Operands::kTop, o.top_out.get(), o.other_top_out.get(), nullptr)),
  CALL("top_k.rows",
       const gpuprim_top_k_options options{.size = sizeof options, .segments = o.rows.get()};
       return gpuprim_top_k(s, o.keys.get(), Operands::kTop, o.row_top_out.get(), nullptr, &options)),
  CALL("nth", return gpuprim_nth(s, o.keys.get(), 100, o.one_out.get(), o.count.get(), nullptr)),
  CALL("merge", return gpuprim_merge(s, o.rising.get(), o.ones.get(), o.twice_out.get(), nullptr)),
  CALL("set_operation",
       return gpuprim_set_operation(s, GPUPRIM_SET_UNION, o.rising.get(), o.ones.get(), o.twice_out.get(),
                                    o.count.get(), nullptr)),
  CALL("lower_bound", return gpuprim_lower_bound(s, o.rising.get(), o.keys.get(), o.out.get(), nullptr)),
  CALL("upper_bound", return gpuprim_upper_bound(s, o.rising.get(), o.keys.get(), o.out.get(), nullptr)),
  CALL("equal_range",
       return gpuprim_equal_range(s, o.rising.get(), o.keys.get(), o.out.get(), o.other_out.get(), nullptr)),
  CALL("histogram", return gpuprim_histogram(s, o.keys.get(), o.bins_out.get(), nullptr)),
  CALL("histogram.floats",
       const gpuprim_histogram_options options{sizeof options, {GPUPRIM_F64, {.f64 = 0}}, {GPUPRIM_F64, {.f64 = 0.9}}};
       return gpuprim_histogram(s, o.reals.get(), o.bins_out.get(), &options)),
};
// clang-format on

#undef CALL

}  // namespace

Operands::Operands(gpuprim_device* device, uint64_t length) {
  const auto room = [&](uint64_t items, gpuprim_type type = GPUPRIM_U32) {
    if (device != nullptr) return allocate(device, type, items);
    return wrap_host(host_memory_.emplace_back(items).data(), type, items);
  };
  const auto filled = [&](uint64_t items, const auto& word_at, gpuprim_type type = GPUPRIM_U32) {
    std::vector<uint32_t>& words = host_memory_.emplace_back(items);
    for (uint64_t index = 0; index < items; ++index) words[index] = static_cast<uint32_t>(word_at(index));
    Array on_host = wrap_host(words.data(), type, items);
    if (device == nullptr) return on_host;
    Array array = room(items, type);
    require_ok(gpuprim_copy(nullptr, on_host.get(), array.get(), nullptr));
    return array;
  };
  const auto real = [](uint64_t index) {
    return std::bit_cast<uint32_t>(static_cast<float>(scrambled(index) >> 8U) * 0x1p-24F);
  };
  const uint64_t row_count = length / kRowLength;
  keys = filled(length, scrambled);
  reals = filled(length, real, GPUPRIM_F32);
  rising = filled(length, [](uint64_t index) { return index; });
  ones = filled(length, [](uint64_t) { return 1; });
  offsets = filled(row_count + 1, [](uint64_t row) { return row * kRowLength; });
  out = room(length);
  other_out = room(length);
  twice_out = room(2 * length);
  one_out = room(1);
  count = room(1);
  real_out = room(1, GPUPRIM_F32);
  bins_out = room(kBins);
  top_out = room(kTop);
  other_top_out = room(kTop);
  row_out = room(row_count);
  row_top_out = room(row_count * kTop);
  rows = create<Segments>(gpuprim_segments_rows, row_count, kRowLength);
  cuts = create<Segments>(gpuprim_segments_offsets, offsets.get());
}

std::span<const Call> all_calls() { return kCalls; }

}  // namespace bench::host
