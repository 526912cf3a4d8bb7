#include "tests/faults/scenarios.hpp"

#include <array>

namespace gpuprim::test {
namespace {

void sort_by(Stage& s, const char* less) {
  const gpuprim_sort_options options{.size = sizeof options,
                                     .values = s.input(),
                                     .sorted_values = s.output(),
                                     .indices = s.output(),
                                     .segments = s.segments(),
                                     .less = less};
  gpuprim_array* keys = s.in_place(1000);
  s.call(gpuprim_sort, keys, keys, &options);
}

void sort_records(Stage& s) {
  const gpuprim_sort_options options{.size = sizeof options, .segments = s.segments()};
  const Array keys = zip({s.in_place(1000), s.in_place(50), s.in_place()});
  s.call(gpuprim_sort, keys.get(), keys.get(), &options);
}

// Backends differ in where they leave the result, so the alternate array is not an output of the stage.
void sort_in_buffers(Stage& s) {
  gpuprim_array* keys = s.in_place();
  const Array spare = allocate(s.device, GPUPRIM_U32, s.length);
  const auto buffer = create<DoubleBuffer>(gpuprim_double_buffer_create, keys, spare.get());
  const gpuprim_sort_options options{.size = sizeof options, .key_buffer = buffer.get()};
  s.call(gpuprim_sort, nullptr, nullptr, &options);
  gpuprim_array* current = gpuprim_double_buffer_current(buffer.get());
  if (current != keys) require_ok(gpuprim_copy(s.stream(), current, keys, nullptr));
}

void top_k(Stage& s, uint64_t k) {
  const gpuprim_top_k_options options{.size = sizeof options, .segments = s.segments()};
  s.call(gpuprim_top_k, s.input(), k, s.output(k * s.segment_count()), s.output(k * s.segment_count()), &options);
}

template <auto primitive>
void arg(Stage& s) {
  const gpuprim_arg_options options{.size = sizeof options, .segments = s.segments()};
  s.call(primitive, s.input(), s.output(s.segment_count()), s.output(s.segment_count()), &options);
}

template <auto primitive>
void bound(Stage& s) {
  s.call(primitive, s.sorted_input(), s.input(1000), s.output(), nullptr);
}

constexpr auto all = std::to_array<Scenario>({
    {"copy", [](Stage& s) { s.call(gpuprim_copy, s.input(), s.output(), nullptr); }},
    {"transform",
     [](Stage& s) {
       const Bindings bindings{{{GPUPRIM_U32, {.u32 = 7}}}, {s.input()}};
       auto options = bindings.options<gpuprim_transform_options>();
       options.op = "x % 2 == 0 ? t0[i / 2] : x * p0";
       s.call(gpuprim_transform, s.input(), s.output(), &options);
     }},
    {"transform in place",
     [](Stage& s) {
       const gpuprim_transform_options options{sizeof options, "x + 1"};
       gpuprim_array* items = s.in_place();
       s.call(gpuprim_transform, items, items, &options);
     },
     in_chunks},
    {"scatter",
     [](Stage& s) {
       const gpuprim_scatter_options options{sizeof options, "max"};
       s.call(gpuprim_scatter, s.input(), s.input(1000), s.in_place(), &options);
     }},
    {"swap_ranges", [](Stage& s) { s.call(gpuprim_swap_ranges, s.in_place(), s.in_place(), nullptr); }},
    {"iter_swap", [](Stage& s) { s.call(gpuprim_iter_swap, s.in_place(), 1, s.in_place(), 2, nullptr); }},
    {"adjacent_difference",
     [](Stage& s) {
       const gpuprim_adjacent_difference_options options{.size = sizeof options, .segments = s.segments()};
       gpuprim_array* items = s.in_place();
       s.call(gpuprim_adjacent_difference, items, items, &options);
     },
     with_segments},
    {"reduce",
     [](Stage& s) {
       const gpuprim_reduce_options options{.size = sizeof options, .segments = s.segments()};
       s.call(gpuprim_reduce, s.input(), s.output(s.segment_count()), &options);
     },
     with_segments | in_chunks},
    {"reproducible sum",
     [](Stage& s) {
       const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
       const Array floats = map(s.input(), "f32(x)");
       const Array total = allocate(s.device, GPUPRIM_F32, 1);
       s.call(gpuprim_reduce, floats.get(), total.get(), &options);
     }},
    {"argmin", arg<gpuprim_argmin>, with_segments},
    {"argmax", arg<gpuprim_argmax>},
    {"scan",
     [](Stage& s) {
       const gpuprim_scan_options options{.size = sizeof options, .op = "a + b + 1", .segments = s.segments()};
       s.call(gpuprim_scan, s.input(), s.output(), &options);
     },
     with_segments | in_chunks},
    {"scan with a total",
     [](Stage& s) {
       const gpuprim_scan_options options{.size = sizeof options, .exclusive = 1};
       s.call(gpuprim_scan, s.input(), s.output(s.length + 1), &options);
     }},
    {"sort of keys",
     [](Stage& s) {
       const gpuprim_sort_options options{.size = sizeof options, .segments = s.segments()};
       s.call(gpuprim_sort, s.input(), s.output(), &options);
     },
     with_segments | in_chunks | steered},
    {"sort of pairs", [](Stage& s) { sort_by(s, nullptr); }, with_segments | in_chunks | steered},
    {"sort of records", sort_records, with_segments},
    {"sort with less", [](Stage& s) { sort_by(s, "a % 100 < b % 100"); }, with_segments | composed},
    {"sort in buffers", sort_in_buffers},
    {"shuffle",
     [](Stage& s) {
       gpuprim_array* items = s.in_place();
       s.call(gpuprim_shuffle, items, items, nullptr);
     }},
    {"select",
     [](Stage& s) {
       const gpuprim_select_options options{.size = sizeof options, .predicate = "x % 3 != 0", .indices = s.output()};
       gpuprim_array* items = s.in_place();
       s.call(gpuprim_select, items, items, s.output(1), &options);
     },
     in_chunks | steered},
    {"partition",
     [](Stage& s) {
       const gpuprim_partition_options options{
           .size = sizeof options, .predicate = "x % 3 == 0", .second_predicate = "x % 3 == 1"};
       s.call(gpuprim_partition, s.input(), s.output(), s.output(3), &options);
     },
     composed},
    {"find",
     [](Stage& s) {
       const gpuprim_find_options options{sizeof options, "x == 999"};
       s.call(gpuprim_find, s.input(1000), s.output(1), &options);
     }},
    {"unique", [](Stage& s) { s.call(gpuprim_unique_consecutive, s.input(3), s.output(), s.output(1), nullptr); }},
    {"run_length_encode",
     [](Stage& s) {
       const gpuprim_run_length_options options{.size = sizeof options, .offsets = s.output()};
       s.call(gpuprim_run_length_encode, s.input(3), s.output(), s.output(), s.output(1), &options);
     },
     composed},
    {"expand", [](Stage& s) { s.call(gpuprim_expand, s.input(), s.input(2), s.output(), s.output(1), nullptr); },
     composed},
    {"reduce_by_key",
     [](Stage& s) {
       s.call(gpuprim_reduce_by_key, s.input(3), s.input(), s.output(), s.output(), s.output(1), nullptr);
     }},
    {"top_k of few", [](Stage& s) { top_k(s, 10); }, with_segments | in_chunks},
    {"top_k of many", [](Stage& s) { top_k(s, 3000); }, with_segments | composed},
    {"nth", [](Stage& s) { s.call(gpuprim_nth, s.input(), s.length / 3, s.output(1), s.output(1), nullptr); }},
    {"merge",
     [](Stage& s) { s.call(gpuprim_merge, s.sorted_input(), s.sorted_input(), s.output(2 * s.length), nullptr); }},
    {"set_operation",
     [](Stage& s) {
       s.call(gpuprim_set_operation, GPUPRIM_SET_UNION, s.sorted_input(), s.sorted_input(), s.output(), s.output(1),
              nullptr);
     }},
    {"lower_bound", bound<gpuprim_lower_bound>},
    {"upper_bound", bound<gpuprim_upper_bound>},
    {"equal_range",
     [](Stage& s) { s.call(gpuprim_equal_range, s.sorted_input(), s.input(1000), s.output(), s.output(), nullptr); }},
    {"histogram",
     [](Stage& s) {
       const gpuprim_histogram_options options{sizeof options, {GPUPRIM_U32}, {GPUPRIM_U32, {.u32 = 900}}};
       s.call(gpuprim_histogram, s.input(1000), s.output(70), &options);
     },
     in_chunks},
});

// Makes calls until one fails. It allocates nothing itself.
class Chain {
 public:
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) {
    if (status == GPUPRIM_OK) status = function(arguments...);
  }

  template <class Handle, class Function, class... Arguments>
  Handle make(Function function, Arguments... arguments) {
    typename Handle::pointer handle = nullptr;
    call(function, arguments..., &handle);
    return Handle(handle);
  }

  gpuprim_status status = GPUPRIM_OK;
};

void use_arrays(Chain& chain, gpuprim_device* device) {
  std::array<uint32_t, 8> items{};
  const std::array<uint64_t, 2> shape{2, 4};
  const std::array<int64_t, 2> strides{1, 2};
  const auto on_device = chain.make<Array>(gpuprim_array_allocate, device, GPUPRIM_U32, items.size());
  const auto pinned = chain.make<Array>(gpuprim_array_allocate_pinned, device, GPUPRIM_U32, items.size());
  gpuprim_array_info info{sizeof info};
  chain.call(gpuprim_array_get_info, on_device.get(), &info);
  chain.make<Array>(gpuprim_array_wrap_device, device, info.data, GPUPRIM_U32, items.size());
  chain.make<Array>(gpuprim_array_wrap_host_const, items.data(), GPUPRIM_U32, items.size());
  chain.make<Array>(gpuprim_array_placeholder, GPUPRIM_U32, items.size());
  const auto host = chain.make<Array>(gpuprim_array_wrap_host, items.data(), GPUPRIM_U32, items.size());
  const auto count = chain.make<Array>(gpuprim_array_slice, host.get(), 0, 1);
  const auto turned = chain.make<Array>(gpuprim_array_strided, pinned.get(), 0, 2, shape.data(), strides.data());
  const std::array<const gpuprim_array*, 2> both{on_device.get(), turned.get()};
  const auto zipped = chain.make<Array>(gpuprim_array_zip, both.data(), 2);
  const auto mapped = chain.make<Array>(gpuprim_array_map, zipped.get(), "(x.0 + i, min(x.1, 5))", nullptr);
  chain.make<Array>(gpuprim_array_field, mapped.get(), 1);
  chain.make<Array>(gpuprim_array_prefix, mapped.get(), count.get());
  chain.make<Array>(gpuprim_array_generate, 5, "f32(i) * 0.5", nullptr);
  chain.make<DoubleBuffer>(gpuprim_double_buffer_create, on_device.get(), pinned.get());
  chain.make<Segments>(gpuprim_segments_rows, 2, 4);
  chain.make<Segments>(gpuprim_segments_offsets, host.get());
  chain.make<Segments>(gpuprim_segments_ranges, on_device.get(), pinned.get());
  chain.make<Segments>(gpuprim_segments_runs, zipped.get(), nullptr);
}

void use_streams(Chain& chain, gpuprim_device* device) {
  const auto stream = chain.make<Stream>(gpuprim_stream_create, device);
  const auto wrapped = chain.make<Stream>(gpuprim_stream_wrap, device, nullptr);
  chain.make<Stream>(gpuprim_stream_create_dry, device);
  chain.make<Stream>(gpuprim_stream_default, device);
  const auto event = chain.make<Event>(gpuprim_event_create, device);
  double seconds = 0;
  chain.call(gpuprim_event_record, stream.get(), event.get());
  chain.call(gpuprim_stream_wait, wrapped.get(), event.get());
  chain.call(gpuprim_event_elapsed, event.get(), event.get(), &seconds);
  chain.call(gpuprim_stream_synchronize, stream.get());
}

}  // namespace

std::span<const Scenario> scenarios() { return all; }

void use_handles(Stage& stage) {
  stage.attempt([&] {
    Chain chain;
    use_arrays(chain, stage.device);
    use_streams(chain, stage.device);
    chain.call(gpuprim_device_trim, stage.device);
    return chain.status;
  });
}

}  // namespace gpuprim::test
