// Bad input to every entry point: each gets a status and a message that names the cause, and changes nothing.
#include <array>
#include <thread>

#include "fixture.hpp"

namespace gpuprim::test {
namespace {

constexpr gpuprim_status bad_expression = GPUPRIM_ERROR_EXPRESSION;
constexpr gpuprim_type pair = GPUPRIM_PAIR(GPUPRIM_I32, GPUPRIM_I32);

// Arrays for calls that are all refused, so that the device must get no work and no item may change.
class Refusals : public Machine {
 public:
  Refusals() { ledger = {}; }
  Refusals(const Refusals&) = delete;
  Refusals& operator=(const Refusals&) = delete;
  ~Refusals() {
    CHECK(ledger.operations.empty());
    CHECK(ledger.uploaded_bytes + ledger.downloaded_bytes == 0);
    CHECK(host_items == Ints{4, 3, 2, 1});
    CHECK(made == nullptr);
    mock::finish();
    CHECK(gpuprim_copy(nullptr, all.get(), wrap_all_.get(), nullptr) == GPUPRIM_OK);
    CHECK(all_items_ == initial_);
  }

 private:
  const Ints initial_{9, 7, 8, 6, 5, 3, 4, 2, 1, 0, 11, 10, 15, 13, 14, 12, 16};
  Ints all_items_ = Ints(initial_.size());
  Array wrap_all_ = wrap(all_items_);
  std::vector<Array> owned_;

 protected:
  gpuprim_array* own(Array array) { return owned_.emplace_back(std::move(array)).get(); }
  gpuprim_array* fresh(gpuprim_type type, uint64_t length = 4) { return own(allocate(gpu, type, length)); }
  DoubleBuffer buffer_of(gpuprim_array* current) {
    return create<DoubleBuffer>(gpuprim_double_buffer_create, current, fresh(GPUPRIM_I32));
  }

  Array all = upload(initial_);
  gpuprim_array* in = own(slice(all.get(), 0, 4));
  gpuprim_array* shifted = own(slice(all.get(), 1, 4));
  gpuprim_array* out = own(slice(all.get(), 5, 4));
  gpuprim_array* longer = own(slice(all.get(), 5, 5));
  gpuprim_array* other = own(slice(all.get(), 10, 4));
  gpuprim_array* one = own(slice(all.get(), 16, 1));
  gpuprim_array* first_of_in = own(slice(in, 0, 1));
  gpuprim_array* mapped = own(map(other, "x"));
  gpuprim_array* floats = fresh(GPUPRIM_F32);
  gpuprim_array* pairs = fresh(pair);
  gpuprim_array* blocks = fresh(GPUPRIM_OPAQUE(4));
  Ints host_items{4, 3, 2, 1};
  gpuprim_array* host = own(wrap(host_items));
  gpuprim_array* made = nullptr;  // for the results of constructors
};

// Options as a later version would declare them.
template <class Options>
struct Newer {
  Options known{sizeof(Newer)};
  uint64_t added = 0;
};

// `call` takes a dry stream and options, and is good in all else.
template <class Options, class Call>
void check_sizes_of_options(const Call& call) {
  const auto dry = create<Stream>(gpuprim_stream_create_dry, mock::device());
  Newer<Options> options;
  CHECK(call(dry.get(), &options.known) == GPUPRIM_OK);
  options.added = 1;
  refused(call(dry.get(), &options.known), "unknown option");
  for (const uint64_t size : {uint64_t{0}, uint64_t{sizeof(Options) - 1}, UINT64_MAX}) {
    options.known.size = size;
    refused(call(dry.get(), &options.known), "set its `size`");
  }
}

// The checks that all primitives with one input and an output of its length share.
template <class Function>
void check_in_and_out(Function primitive, gpuprim_stream* stream, gpuprim_array* in, gpuprim_array* out) {
  refused(primitive(stream, nullptr, out, nullptr), "` is null");
  refused(primitive(stream, in, nullptr, nullptr), "` is null");
  refused(primitive(stream, in, slice(out, 0, 3).get(), nullptr), "has length 3");
  refused(primitive(stream, in, map(out, "x").get(), nullptr), "read-only, because it is a map");
  refused(primitive(stream, in, strided(out, 0, {4}, {0}).get(), nullptr), "may give an item twice");
  refused(primitive(stream, in, strided(in, 3, {4}, {-1}).get(), nullptr), "overlaps");
  refused(primitive(stream, in, prefix(out, slice(out, 0, 1).get()).get(), nullptr), "overlaps the count");
  refused(primitive(stream, in, placeholder(GPUPRIM_I32, 4).get(), nullptr), "is a placeholder");
  const Ints constants(4);
  const auto constant = create<Array>(gpuprim_array_wrap_host_const, constants.data(), GPUPRIM_I32, 4U);
  refused(primitive(stream, in, constant.get(), nullptr), "wraps const memory");
}

}  // namespace

TEST_CASE("the version and the statuses have names") {
  CHECK(std::string(gpuprim_version()) == PROJECT_VERSION);
  CHECK(std::string(gpuprim_status_name(GPUPRIM_ERROR_MEMORY)) == "GPUPRIM_ERROR_MEMORY");
  CHECK(std::string(gpuprim_status_name(GPUPRIM_ERROR_INTERNAL)) == "GPUPRIM_ERROR_INTERNAL");
  CHECK(std::string(gpuprim_status_name(-1)) == gpuprim_status_name(GPUPRIM_ERROR_INTERNAL + 1));
}

TEST_CASE_FIXTURE(Machine, "a message is kept by the thread and by the stream, and a success leaves it") {
  CHECK(std::string(gpuprim_stream_last_error(stream)).empty());
  refused(gpuprim_device_count(nullptr), "`count` is null");
  std::thread([&] {
    CHECK(std::string(gpuprim_last_error()).empty());
    refused(gpuprim_sort(stream, nullptr, nullptr, nullptr), "`keys` is null");
  }).join();
  require_ok(gpuprim_stream_synchronize(stream));
  CHECK(std::string(gpuprim_last_error()).starts_with("`count` is null"));
  CHECK(std::string(gpuprim_stream_last_error(stream)).starts_with("`keys` is null"));
  refused(gpuprim_scan(nullptr, nullptr, nullptr, nullptr), "`in` is null");
  CHECK(std::string(gpuprim_stream_last_error(nullptr)).starts_with("`in` is null"));
}

TEST_CASE("what is not a type is refused") {
  const std::array<gpuprim_type, 9> fields{GPUPRIM_U8, pair};
  gpuprim_type type = 0;
  refused(gpuprim_type_record(nullptr, 1, &type), "`fields` is null");
  refused(gpuprim_type_record(fields.data(), 1, nullptr), "`type` is null");
  refused(gpuprim_type_record(fields.data(), 0, &type), "`field_count` is 0");
  refused(gpuprim_type_record(fields.data(), 9, &type), "`field_count` is 9");
  refused(gpuprim_type_record(fields.data(), 2, &type), "`fields[1]` is not a scalar");
  refused(gpuprim_type_field(pair, 2, &type, nullptr), "`field` is 2");
  for (const gpuprim_type bad : {gpuprim_type{0}, gpuprim_type{GPUPRIM_F64 + 1}, GPUPRIM_PAIR(0, GPUPRIM_U8),
                                 GPUPRIM_OPAQUE(0), GPUPRIM_OPAQUE(257), GPUPRIM_PAIR(GPUPRIM_U8, 0xFF)}) {
    CHECK(gpuprim_type_size(bad) + gpuprim_type_field_count(bad) == 0);
    refused(gpuprim_type_field(bad, 0, &type, nullptr), "not a type");
  }
  CHECK(type == 0);
}

TEST_CASE_FIXTURE(Refusals, "questions about devices refuse bad input") {
  gpuprim_device* device = nullptr;
  refused(gpuprim_device_get(1000, &device), "`index` is 1000");
  refused(gpuprim_device_get(0, nullptr), "`device` is null");
  refused(gpuprim_device_default(nullptr, nullptr), "`device` is null");
  refused(gpuprim_device_find(nullptr, &device), "`name` is null");
  refused(gpuprim_device_find("cpu", nullptr), "`device` is null");
  refused(gpuprim_device_find("abacus", &device), "\"abacus\" matches none", GPUPRIM_ERROR_NO_DEVICE);
  refused(gpuprim_device_find("mock:9", &device), "mock:0, mock:1", GPUPRIM_ERROR_NO_DEVICE);
  CHECK(device == nullptr);

  gpuprim_device_info info{};
  gpuprim_candidate_info candidate{sizeof candidate};
  refused(gpuprim_device_get_info(gpu, nullptr), "`info` is null");
  refused(gpuprim_device_get_info(gpu, &info), "set its `size`");
  refused(gpuprim_candidate_count(nullptr), "`count` is null");
  refused(gpuprim_candidate_get_info(1000, &candidate), "`index` is 1000");
  refused(gpuprim_candidate_get_info(0, nullptr), "`info` is null");
}

TEST_CASE_FIXTURE(Machine, "an info struct of another size gets what both sides know") {
  gpuprim_device_info older{.size = offsetof(gpuprim_device_info, backend), .kind = 99};
  require_ok(gpuprim_device_get_info(nullptr, &older));
  CHECK(std::string(older.name) == "Mock");
  CHECK((older.backend == nullptr && older.kind == 99));

  Newer<gpuprim_device_info> newer{.added = 99};
  require_ok(gpuprim_device_get_info(gpu, &newer.known));
  CHECK(newer.known.size == sizeof newer.known);
  CHECK((newer.known.subgroup_width == 32 && newer.added == 99));
}

TEST_CASE_FIXTURE(Refusals, "the constructors of arrays refuse bad input") {
  for (const auto constructor : {gpuprim_array_allocate, gpuprim_array_allocate_pinned}) {
    for (gpuprim_device* device : {gpu, mock::cpu()}) {
      refused(constructor(device, 0, 1, &made), "not a type");
      refused(constructor(device, GPUPRIM_U8, 1, nullptr), "`array` is null");
      refused(constructor(device, GPUPRIM_U64, UINT64_MAX / 4, &made), "more than any memory", GPUPRIM_ERROR_MEMORY);
      refused(constructor(device, GPUPRIM_U8, uint64_t{1} << 60U, &made), "is out of", GPUPRIM_ERROR_MEMORY);
    }
  }
  char* bytes = reinterpret_cast<char*>(host_items.data());
  refused(gpuprim_array_wrap_host(nullptr, GPUPRIM_I32, 1, &made), "`data` is null");
  refused(gpuprim_array_wrap_host(bytes + 1, GPUPRIM_I32, 1, &made), "not aligned for i32");
  refused(gpuprim_array_wrap_host(bytes, GPUPRIM_I32, UINT64_MAX, &made), "`length` is");
  refused(gpuprim_array_wrap_host(bytes, GPUPRIM_I32, 1, nullptr), "`array` is null");
  refused(gpuprim_array_wrap_host_const(bytes, 99, 1, &made), "not a type");
  refused(gpuprim_array_wrap_device(gpu, nullptr, GPUPRIM_I32, 1, &made), "`data` is null");
  refused(gpuprim_array_wrap_device(gpu, bytes, GPUPRIM_I32, 1, &made), "mock: that is not device memory");
  refused(gpuprim_array_placeholder(0, 1, &made), "not a type");
  refused(gpuprim_array_placeholder(GPUPRIM_U16, UINT64_MAX, &made), "`length` is");
  gpuprim_array_info info{sizeof info};
  refused(gpuprim_array_get_info(nullptr, &info), "`array` is null");
  refused(gpuprim_array_get_info(in, nullptr), "`info` is null");
}

TEST_CASE_FIXTURE(Refusals, "slices and strided views stay inside their base") {
  refused(gpuprim_array_slice(nullptr, 0, 0, &made), "`base` is null");
  refused(gpuprim_array_slice(in, 0, 1, nullptr), "`view` is null");
  refused(gpuprim_array_slice(in, 5, 0, &made), "outside `base`");
  refused(gpuprim_array_slice(in, 2, 3, &made), "outside `base`");
  refused(gpuprim_array_slice(in, 2, UINT64_MAX, &made), "outside `base`");

  const auto grid = [&](gpuprim_array* base, uint64_t first, std::vector<uint64_t> shape, std::vector<int64_t> steps) {
    return gpuprim_array_strided(base, first, static_cast<uint32_t>(shape.size()), shape.data(), steps.data(), &made);
  };
  const uint64_t extent = 1;
  refused(grid(nullptr, 0, {1}, {1}), "`base` is null");
  refused(grid(in, 0, {}, {}), "`rank` is 0");
  refused(grid(in, 0, std::vector<uint64_t>(9, 1), std::vector<int64_t>(9, 1)), "`rank` is 9");
  refused(gpuprim_array_strided(in, 0, 1, nullptr, nullptr, &made), "`shape` is null");
  refused(gpuprim_array_strided(in, 0, 1, &extent, nullptr, &made), "`strides` is null");
  refused(grid(in, 0, {3}, {2}), "outside `base`");
  refused(grid(in, 2, {4}, {-1}), "outside `base`");
  refused(grid(in, 4, {1}, {1}), "outside `base`");
  refused(grid(in, 0, {2, 2}, {3, 1}), "outside `base`");
  refused(grid(in, 0, {3}, {INT64_MIN}), "outside `base`");
  refused(grid(in, 0, {uint64_t{1} << 32U, uint64_t{1} << 32U}, {0, 0}), "`shape` has more than");
  refused(grid(own(prefix(in, one)), 0, {2}, {2}), "`base` is a prefix");
}

TEST_CASE_FIXTURE(Refusals, "the other views refuse bad input") {
  const auto zipped = [&](std::vector<const gpuprim_array*> arrays) {
    return gpuprim_array_zip(arrays.data(), static_cast<uint32_t>(arrays.size()), &made);
  };
  refused(gpuprim_array_zip(nullptr, 2, &made), "`arrays` is null");
  refused(zipped({}), "`array_count` is 0");
  refused(zipped({in, nullptr}), "`arrays[1]` is null");
  refused(zipped({in, longer}), "`arrays[1]` has length 5");
  refused(zipped({in, blocks}), "opaque");
  refused(zipped({pairs, pairs, pairs, pairs, in}), "more than the 8 fields");
  refused(gpuprim_array_field(nullptr, 0, &made), "`base` is null");
  refused(gpuprim_array_field(pairs, 2, &made), "`field` is 2");

  const gpuprim_map_options bad_type{.size = sizeof bad_type, .type = 99};
  refused(gpuprim_array_map(nullptr, "x", nullptr, &made), "`base` is null");
  refused(gpuprim_array_map(in, nullptr, nullptr, &made), "`expression` is null");
  refused(gpuprim_array_map(in, "x +", nullptr, &made), "column 4", bad_expression);
  refused(gpuprim_array_map(in, "x", &bad_type, &made), "not a type");
  refused(gpuprim_array_generate(4, "x", nullptr, &made), "'x' does not exist", bad_expression);
  refused(gpuprim_array_generate(UINT64_MAX, "i", nullptr, &made), "below 2^63");

  refused(gpuprim_array_prefix(nullptr, one, &made), "`base` is null");
  refused(gpuprim_array_prefix(in, nullptr, &made), "`count` is null");
  refused(gpuprim_array_prefix(in, out, &made), "`count` has length 4");
  refused(gpuprim_array_prefix(in, fresh(GPUPRIM_F32, 1), &made), "`count` has type f32");
}

TEST_CASE_FIXTURE(Refusals, "a double buffer needs two separate, writable arrays of one type and length") {
  gpuprim_double_buffer* buffer = nullptr;
  refused(gpuprim_double_buffer_create(nullptr, out, &buffer), "`current` is null");
  refused(gpuprim_double_buffer_create(in, nullptr, &buffer), "`alternate` is null");
  refused(gpuprim_double_buffer_create(in, out, nullptr), "`buffer` is null");
  refused(gpuprim_double_buffer_create(in, floats, &buffer), "`alternate` has type f32");
  refused(gpuprim_double_buffer_create(in, longer, &buffer), "`alternate` has length 5");
  refused(gpuprim_double_buffer_create(in, mapped, &buffer), "`alternate` is read-only");
  refused(gpuprim_double_buffer_create(in, in, &buffer), "overlaps");
  refused(gpuprim_double_buffer_create(in, shifted, &buffer), "overlaps");
  CHECK(buffer == nullptr);
  CHECK(gpuprim_double_buffer_current(nullptr) == nullptr);
  CHECK(gpuprim_double_buffer_alternate(nullptr) == nullptr);

  // Null handles are ignored.
  gpuprim_double_buffer_swap(nullptr);
  gpuprim_double_buffer_retain(nullptr);
  gpuprim_double_buffer_release(nullptr);
  gpuprim_array_retain(nullptr);
  gpuprim_array_release(nullptr);
  gpuprim_stream_retain(nullptr);
  gpuprim_stream_release(nullptr);
  gpuprim_event_retain(nullptr);
  gpuprim_event_release(nullptr);
}

TEST_CASE_FIXTURE(Refusals, "streams and events refuse bad input") {
  for (const auto constructor : {gpuprim_stream_create, gpuprim_stream_create_dry, gpuprim_stream_default}) {
    refused(constructor(gpu, nullptr), "`stream` is null");
  }
  gpuprim_stream* wrapped = nullptr;
  refused(gpuprim_stream_wrap(gpu, nullptr, nullptr), "`stream` is null");
  refused(gpuprim_stream_wrap(mock::cpu(), &wrapped, &wrapped), "`native` is not null");
  refused(gpuprim_stream_device(stream, nullptr), "`device` is null");
  refused(gpuprim_stream_native(stream, nullptr), "`native` is null");
  refused(gpuprim_stream_scratch_needed(stream, nullptr), "`bytes` is null");
  refused(gpuprim_stream_set_scratch(stream, mapped), "`scratch` is read-only");
  refused(gpuprim_stream_set_scratch(stream, host), "not in the memory of mock:0");
  refused(gpuprim_stream_set_scratch(stream, own(strided(in, 0, {2}, {2}))), "not side by side");
  refused(gpuprim_stream_set_scratch(stream, own(placeholder(GPUPRIM_U8, 9))), "`scratch` is a placeholder");

  const auto event = create<Event>(gpuprim_event_create, gpu);
  const auto elsewhere = create<Event>(gpuprim_event_create, mock::cpu());
  uint32_t reached = 0;
  double seconds = 0;
  refused(gpuprim_event_create(gpu, nullptr), "`event` is null");
  refused(gpuprim_event_record(stream, nullptr), "`event` is null");
  refused(gpuprim_event_record(stream, elsewhere.get()), "`event` belongs to cpu:0 and `stream` to mock:0");
  refused(gpuprim_stream_wait(stream, nullptr), "`event` is null");
  refused(gpuprim_event_query(nullptr, &reached), "`event` is null");
  refused(gpuprim_event_query(event.get(), nullptr), "`reached` is null");
  refused(gpuprim_event_synchronize(nullptr), "`event` is null");
  refused(gpuprim_event_elapsed(event.get(), event.get(), &seconds), "`start` was never recorded");
  require_ok(gpuprim_event_record(nullptr, event.get()));
  require_ok(gpuprim_event_record(nullptr, elsewhere.get()));
  refused(gpuprim_event_elapsed(event.get(), nullptr, &seconds), "`stop` is null");
  refused(gpuprim_event_elapsed(event.get(), event.get(), nullptr), "`seconds` is null");
  refused(gpuprim_event_elapsed(event.get(), elsewhere.get(), &seconds), "one device");
}

TEST_CASE_FIXTURE(Refusals, "options may be longer while the rest is zero, and never shorter") {
  using On = gpuprim_stream*;
  check_sizes_of_options<gpuprim_copy_options>([&](On on, auto* with) { return gpuprim_copy(on, in, out, with); });
  check_sizes_of_options<gpuprim_transform_options>(
      [&](On on, auto* with) { return gpuprim_transform(on, in, out, with); });
  check_sizes_of_options<gpuprim_scatter_options>(
      [&](On on, auto* with) { return gpuprim_scatter(on, in, other, out, with); });
  check_sizes_of_options<gpuprim_swap_options>(
      [&](On on, auto* with) { return gpuprim_swap_ranges(on, in, out, with); });
  check_sizes_of_options<gpuprim_swap_options>(
      [&](On on, auto* with) { return gpuprim_iter_swap(on, in, 0, out, 0, with); });
  check_sizes_of_options<gpuprim_adjacent_difference_options>(
      [&](On on, auto* with) { return gpuprim_adjacent_difference(on, in, out, with); });
  check_sizes_of_options<gpuprim_reduce_options>([&](On on, auto* with) { return gpuprim_reduce(on, in, one, with); });
  for (const auto find : {gpuprim_argmin, gpuprim_argmax}) {
    check_sizes_of_options<gpuprim_arg_options>([&](On on, auto* with) { return find(on, in, one, nullptr, with); });
  }
  check_sizes_of_options<gpuprim_scan_options>([&](On on, auto* with) { return gpuprim_scan(on, in, out, with); });
  check_sizes_of_options<gpuprim_sort_options>([&](On on, auto* with) { return gpuprim_sort(on, in, out, with); });
  check_sizes_of_options<gpuprim_shuffle_options>(
      [&](On on, auto* with) { return gpuprim_shuffle(on, in, out, with); });
  check_sizes_of_options<gpuprim_select_options>(
      [&](On on, auto* with) { return gpuprim_select(on, in, out, one, with); });
  check_sizes_of_options<gpuprim_partition_options>(
      [&](On on, auto* with) { return gpuprim_partition(on, in, out, one, with); });
  check_sizes_of_options<gpuprim_find_options>([&](On on, auto* with) { return gpuprim_find(on, in, one, with); });
  check_sizes_of_options<gpuprim_unique_options>(
      [&](On on, auto* with) { return gpuprim_unique_consecutive(on, in, out, one, with); });
  check_sizes_of_options<gpuprim_run_length_options>(
      [&](On on, auto* with) { return gpuprim_run_length_encode(on, in, out, other, one, with); });
  check_sizes_of_options<gpuprim_expand_options>(
      [&](On on, auto* with) { return gpuprim_expand(on, in, other, out, one, with); });
  check_sizes_of_options<gpuprim_reduce_by_key_options>(
      [&](On on, auto* with) { return gpuprim_reduce_by_key(on, in, in, out, other, one, with); });
  check_sizes_of_options<gpuprim_map_options>([&](On, auto* with) {
    gpuprim_array* view = nullptr;
    const gpuprim_status status = gpuprim_array_map(in, "x", with, &view);
    gpuprim_array_release(view);
    return status;
  });
}

TEST_CASE_FIXTURE(Refusals, "an output must exist, be writable, have the input's length and not overlap it") {
  const auto check = [&](auto primitive) {
    check_in_and_out(primitive, stream, in, out);
    refused(primitive(stream, in, shifted, nullptr), "overlaps");
    refused(primitive(stream, shifted, in, nullptr), "overlaps");
    // Addresses show an overlap whatever the handles are.
    refused(primitive(nullptr, own(slice(host, 0, 3)), own(wrap_host(&host_items[1], GPUPRIM_I32, 3)), nullptr),
            "overlaps");
  };
  check(gpuprim_copy);
  check(gpuprim_transform);
  check(gpuprim_swap_ranges);
  check(gpuprim_adjacent_difference);
  check(gpuprim_scan);
  check(gpuprim_sort);
  check(gpuprim_shuffle);

  const Array gathered = generate(4, "t0[3 - i]", {.tables = {in}});
  refused(gpuprim_transform(stream, gathered.get(), in, nullptr), "`out` overlaps `in` without being exactly");
  refused(gpuprim_copy(stream, pairs, own(zip({out, out})), nullptr), "zips arrays that overlap");
}

TEST_CASE_FIXTURE(Refusals, "copies and swaps refuse bad input") {
  refused(gpuprim_copy(stream, floats, out, nullptr), "`out` has type i32 and `in` has type f32");
  refused(gpuprim_copy(stream, in, in, nullptr), "`out` overlaps `in`");
  refused(gpuprim_swap_ranges(stream, in, floats, nullptr), "`b` has type f32");
  refused(gpuprim_swap_ranges(stream, mapped, out, nullptr), "`a` is read-only");
  refused(gpuprim_iter_swap(stream, nullptr, 0, out, 0, nullptr), "`a` is null");
  refused(gpuprim_iter_swap(stream, in, 0, nullptr, 0, nullptr), "`b` is null");
  refused(gpuprim_iter_swap(stream, in, 4, out, 0, nullptr), "`a_index` is 4");
  refused(gpuprim_iter_swap(stream, in, 0, host, UINT64_MAX, nullptr), "`b_index` is");
  refused(gpuprim_iter_swap(stream, in, 0, floats, 0, nullptr), "`b` has type f32");
  refused(gpuprim_iter_swap(stream, in, 0, mapped, 0, nullptr), "`b` is read-only");
}

TEST_CASE_FIXTURE(Refusals, "expressions, params and tables are checked") {
  const auto transform = [&](const char* op, const Bindings& bindings = {}, gpuprim_array* from = nullptr) {
    auto options = bindings.options<gpuprim_transform_options>();
    options.op = op;
    return gpuprim_transform(stream, from, out, &options);
  };
  refused(transform("i + * 2"), "op: column 5", bad_expression);
  refused(transform(""), "op: column 1", bad_expression);
  refused(transform("x"), "'x' does not exist", bad_expression);
  refused(transform("p1", {.params = {{GPUPRIM_I32}}}), "'p1' does not exist", bad_expression);
  refused(transform("t0[i]"), "'t0' does not exist", bad_expression);
  refused(transform("(i, i)"), "field", bad_expression);
  refused(transform("x & 1", {}, floats), "f32", bad_expression);
  refused(transform("x + 1", {}, blocks), "opaque", bad_expression);
  refused(transform("p0", {.params = {{pair}}}), "`params[0]` does not have a scalar type");
  refused(transform("t0[i]", {.tables = {nullptr}}), "`tables[0]` is null");
  refused(transform("t1[i]", {.tables = {in, out}}), "`out` overlaps `tables[1]`");
  refused(transform(nullptr, {}, pairs), "field");
  refused(transform(nullptr, {}, blocks), "opaque");

  const gpuprim_transform_options no_params{.size = sizeof no_params, .param_count = 1};
  const gpuprim_transform_options no_tables{.size = sizeof no_tables, .table_count = 1};
  refused(gpuprim_transform(stream, in, out, &no_params), "`params` is null");
  refused(gpuprim_transform(stream, in, out, &no_tables), "`tables` is null");
}

TEST_CASE_FIXTURE(Refusals, "scatter and adjacent difference refuse bad input") {
  refused(gpuprim_scatter(stream, nullptr, other, out, nullptr), "`in` is null");
  refused(gpuprim_scatter(stream, in, nullptr, out, nullptr), "`indices` is null");
  refused(gpuprim_scatter(stream, in, other, nullptr, nullptr), "`out` is null");
  refused(gpuprim_scatter(stream, in, floats, out, nullptr), "`indices` has type f32");
  refused(gpuprim_scatter(stream, in, one, out, nullptr), "`indices` has length 1");
  refused(gpuprim_scatter(stream, in, other, in, nullptr), "`out` overlaps `in`");
  refused(gpuprim_scatter(stream, in, out, out, nullptr), "`out` overlaps `indices`");
  const gpuprim_scatter_options custom{sizeof custom, "a + b"};
  const gpuprim_scatter_options bitwise{sizeof bitwise, "xor"};
  refused(gpuprim_scatter(stream, in, other, out, &custom), "not a built-in operator");
  refused(gpuprim_scatter(stream, in, other, floats, &bitwise), "f32", bad_expression);
  refused(gpuprim_scatter(stream, blocks, other, fresh(GPUPRIM_OPAQUE(4)), &bitwise), "opaque", bad_expression);

  const gpuprim_adjacent_difference_options sideways{.size = sizeof sideways, .right = 2};
  const gpuprim_adjacent_difference_options unary{.size = sizeof unary, .op = "x"};
  refused(gpuprim_adjacent_difference(stream, in, out, &sideways), "`right` is 2");
  refused(gpuprim_adjacent_difference(stream, in, out, &unary), "'x' does not exist", bad_expression);
  refused(gpuprim_adjacent_difference(stream, blocks, blocks, nullptr), "opaque");
}

TEST_CASE_FIXTURE(Refusals, "reduce and scan refuse bad input") {
  const auto reduce = [&](const gpuprim_array* from, const char* op, const char* init = nullptr) {
    const gpuprim_reduce_options options{sizeof options, op, init};
    return gpuprim_reduce(stream, from, one, &options);
  };
  refused(reduce(nullptr, "sum"), "`in` is null");
  refused(reduce(blocks, "sum"), "`in` has an opaque type");
  refused(reduce(pairs, "sum"), "field");
  refused(reduce(in, "summ"), "op: column 1", bad_expression);
  refused(reduce(in, "(sum, max)"), "field", bad_expression);
  refused(reduce(in, "sum", "a"), "init: column 1", bad_expression);
  refused(reduce(own(slice(in, 0, 0)), "a + b"), "set `init`");
  refused(reduce(own(prefix(out, first_of_in)), "a + b"), "set `init`");
  refused(gpuprim_reduce(stream, in, nullptr, nullptr), "`out` is null");
  refused(gpuprim_reduce(stream, in, out, nullptr), "`out` has length 4");
  refused(gpuprim_reduce(stream, in, first_of_in, nullptr), "`out` overlaps `in`");

  const auto scan = [&](gpuprim_array* to, const char* op, uint64_t exclusive) {
    const gpuprim_scan_options options{.size = sizeof options, .op = op, .exclusive = exclusive};
    return gpuprim_scan(stream, in, to, &options);
  };
  refused(scan(out, "sum", 2), "`exclusive` is 2");
  refused(scan(out, "a + b", 1), "`init` is null");
  refused(scan(out, "a +", 0), "op: column 4", bad_expression);
  refused(scan(longer, "sum", 0), "`out` has length 5");
  refused(scan(own(prefix(longer, one)), "sum", 1), "`out` is a prefix");
  refused(scan(blocks, "sum", 0), "`out` has an opaque type");
}

TEST_CASE_FIXTURE(Refusals, "argmin and argmax refuse bad input") {
  const Array beyond_i32 = generate((uint64_t{1} << 31U) + 1, "i");
  for (const auto find : {gpuprim_argmin, gpuprim_argmax}) {
    refused(find(stream, nullptr, one, nullptr, nullptr), "`in` is null");
    refused(find(stream, in, nullptr, nullptr, nullptr), "both null");
    refused(find(stream, blocks, nullptr, one, nullptr), "opaque");
    refused(find(stream, in, out, nullptr, nullptr), "`value` has length 4");
    refused(find(stream, in, nullptr, out, nullptr), "`index` has length 4");
    refused(find(stream, in, nullptr, fresh(GPUPRIM_I16, 1), nullptr), "`index` has type i16");
    refused(find(stream, beyond_i32.get(), nullptr, one, nullptr), "too narrow");
    refused(find(stream, in, one, one, nullptr), "`value` overlaps `index`");
    refused(find(stream, pairs, one, nullptr, nullptr), "field");
  }
}

TEST_CASE_FIXTURE(Refusals, "sort refuses bad input") {
  const auto sort = [&](const gpuprim_array* keys, gpuprim_array* sorted, gpuprim_sort_options options = {}) {
    options.size = sizeof options;
    return gpuprim_sort(stream, keys, sorted, &options);
  };
  refused(sort(in, floats), "`sorted_keys` has type f32");
  refused(sort(blocks, blocks), "`keys` has an opaque type");
  refused(sort(in, out, {.values = other}), "only one of `values` and `sorted_values`");
  refused(sort(in, out, {.sorted_values = other}), "only one of `values` and `sorted_values`");
  refused(sort(in, out, {.values = other, .sorted_values = floats}), "`sorted_values` has type f32");
  refused(sort(in, out, {.values = one, .sorted_values = one}), "`values` has length 1");
  refused(sort(in, out, {.values = other, .sorted_values = out}), "`sorted_keys` overlaps `sorted_values`");
  refused(sort(in, out, {.values = other, .sorted_values = in}), "`sorted_values` overlaps `keys`");
  refused(sort(in, out, {.indices = floats}), "`indices` has type f32");
  refused(sort(in, out, {.indices = one}), "`indices` has length 1");
  refused(sort(in, nullptr, {.indices = in}), "`indices` overlaps `keys`");
  refused(sort(in, out, {.descending = 2}), "`descending` is 2");
  refused(sort(pairs, pairs, {.descending_fields = 4}), "`descending_fields`");
  refused(sort(in, out, {.begin_bit = 8, .end_bit = 8}), "not a range of bits");
  refused(sort(in, out, {.begin_bit = 32}), "not a range of bits");
  refused(sort(in, out, {.end_bit = 33}), "not a range of bits");
  refused(sort(floats, floats, {.end_bit = 8}), "need integer keys");

  const DoubleBuffer keys = buffer_of(in);
  const DoubleBuffer values = buffer_of(other);
  refused(sort(in, out, {.key_buffer = keys.get()}), "`key_buffer` takes the place of `keys`");
  refused(sort(in, out, {.value_buffer = values.get()}), "without `key_buffer`");
  refused(sort(nullptr, nullptr, {.key_buffer = keys.get(), .value_buffer = keys.get()}), "overlaps");
  CHECK(gpuprim_double_buffer_current(keys.get()) == in);
}

TEST_CASE_FIXTURE(Refusals, "a comparator and a reproducible sum refuse what they do not go with") {
  refused(gpuprim_sort(stream, in, out, WithSort({.descending = 1, .less = "a < b"})), "`less` decides the order");
  refused(gpuprim_sort(stream, in, out, WithSort({.end_bit = 8, .less = "a < b"})), "`less` decides the order");
  refused(gpuprim_sort(stream, in, out, WithSort({.less = "x < b"})), "less: column 1", bad_expression);

  gpuprim_array* sum = fresh(GPUPRIM_F32, 1);
  const Segments row = in_rows(1, 4);
  refused(gpuprim_reduce(stream, floats, sum, WithReduce({.reproducible = 2})), "`reproducible` is 2");
  refused(gpuprim_reduce(stream, floats, one, WithReduce({.reproducible = 1})), "`out` has type i32");
  refused(gpuprim_reduce(stream, pairs, sum, WithReduce({.reproducible = 1})), "sums scalars");
  refused(gpuprim_reduce(stream, floats, sum, WithReduce({.op = "max", .reproducible = 1})), "`op` is not");
  refused(gpuprim_reduce(stream, floats, sum, WithReduce({.op = "a + b", .reproducible = 1})), "`op` is not");
  refused(gpuprim_reduce(stream, floats, sum, WithReduce({.segments = row.get(), .reproducible = 1})), "`segments`");
}

TEST_CASE_FIXTURE(Refusals, "what does not describe segments is refused") {
  gpuprim_segments* segments = nullptr;
  const gpuprim_runs_options unary{sizeof unary, "x"};
  refused(gpuprim_segments_rows(1, 1, nullptr), "`segments` is null");
  refused(gpuprim_segments_rows(uint64_t{1} << 32U, uint64_t{1} << 32U, &segments), "`row_count`");
  refused(gpuprim_segments_offsets(nullptr, &segments), "`offsets` is null");
  refused(gpuprim_segments_offsets(floats, &segments), "`offsets` has type f32");
  refused(gpuprim_segments_ranges(nullptr, in, &segments), "`begins` is null");
  refused(gpuprim_segments_ranges(in, floats, &segments), "`ends` has type f32");
  refused(gpuprim_segments_ranges(in, one, &segments), "`ends` has length 1");
  refused(gpuprim_segments_runs(nullptr, nullptr, &segments), "`keys` is null");
  refused(gpuprim_segments_runs(blocks, nullptr, &segments), "`keys` has an opaque type");
  refused(gpuprim_segments_runs(in, &unary, &segments), "equal: column 1", bad_expression);
  CHECK(segments == nullptr);
}

TEST_CASE_FIXTURE(Refusals, "segments must fit a call's arrays, and are its operands") {
  const auto check = [&](const Segments& pieces, std::string_view words) {
    const gpuprim_segments* segments = pieces.get();
    gpuprim_array* three = own(slice(out, 0, 3));
    refused(gpuprim_reduce(stream, in, three, WithReduce({.segments = segments})), words);
    refused(gpuprim_argmax(stream, in, nullptr, three, WithArg({.segments = segments})), words);
    refused(gpuprim_scan(stream, in, out, WithScan({.segments = segments})), words);
    refused(gpuprim_adjacent_difference(stream, in, out, WithAdjacent({.segments = segments})), words);
    refused(gpuprim_sort(stream, in, out, WithSort({.segments = segments})), words);
  };
  check(in_rows(3, 2), "3 rows of 2 items");
  check(in_runs(one), "`segments.keys` has length 1");
  check(in_runs(out), "overlaps `segments.keys`");
  check(at_offsets(out), "overlaps `segments.offsets`");
  check(at_offsets(own(allocate(mock::device(mock::second), GPUPRIM_I32, 4))), "`segments.offsets` is on mock:1");

  const Segments rows = in_rows(2, 2);
  const Segments cut = at_offsets(own(slice(other, 0, 2)));
  refused(gpuprim_reduce(stream, in, out, WithReduce({.segments = rows.get()})), "`segments` has 2 segments");
  refused(gpuprim_argmin(stream, in, one, nullptr, WithArg({.segments = rows.get()})), "`value` has length 1");
  refused(gpuprim_reduce(stream, in, one, WithReduce({.op = "b", .segments = cut.get()})), "a segment may be empty");
  refused(gpuprim_scan(stream, in, longer, WithScan({.exclusive = 1, .segments = rows.get()})), "there is no total");
  refused(gpuprim_sort(stream, in, out, WithSort({.segments = rows.get(), .array_indices = 2})),
          "`array_indices` is 2");
}

TEST_CASE_FIXTURE(Refusals, "select, partition and find refuse bad input") {
  refused(gpuprim_select(stream, nullptr, out, one, nullptr), "`in` is null");
  refused(gpuprim_select(stream, in, nullptr, nullptr, nullptr), "are all null");
  refused(gpuprim_select(stream, in, mapped, one, nullptr), "`out` is read-only");
  refused(gpuprim_select(stream, in, shifted, one, nullptr), "`out` overlaps `in`");
  refused(gpuprim_select(stream, in, pairs, one, nullptr), "field");
  refused(gpuprim_select(stream, in, out, other, nullptr), "`count` has length 4");
  refused(gpuprim_select(stream, in, out, fresh(GPUPRIM_U8, 1), nullptr), "`count` has type u8");
  refused(gpuprim_select(stream, own(generate(uint64_t{1} << 31U, "i")), out, one, nullptr), "too narrow");
  refused(gpuprim_select(stream, blocks, blocks, one, nullptr), "opaque");
  refused(gpuprim_select(stream, in, out, one, WithSelect({.predicate = "a"})), "predicate: column 1", bad_expression);
  refused(gpuprim_select(stream, in, out, one, WithSelect({.predicate = "x", .flags = other})), "only one of them");
  refused(gpuprim_select(stream, in, out, one, WithSelect({.flags = pairs})), "`flags` has type");
  refused(gpuprim_select(stream, in, out, one, WithSelect({.flags = longer})), "`flags` has length 5");
  refused(gpuprim_select(stream, in, out, one, WithSelect({.flags = out})), "`out` overlaps `flags`");
  refused(gpuprim_select(stream, in, out, one, WithSelect({.indices = floats})), "`indices` has type f32");

  refused(gpuprim_partition(stream, in, nullptr, nullptr, nullptr), "are all null");
  refused(gpuprim_partition(stream, in, in, one, nullptr), "`out` overlaps `in`");
  refused(gpuprim_partition(stream, in, out, other, nullptr), "there are 2 parts");
  refused(gpuprim_partition(stream, in, out, one, WithPartition({.second = other})), "without `second_predicate`");
  refused(gpuprim_partition(stream, in, out, one, WithPartition({.rest = floats})), "`rest` has type f32");
  refused(gpuprim_partition(stream, in, out, one, WithPartition({.rest = out})), "`out` overlaps `rest`");

  refused(gpuprim_find(stream, in, nullptr, nullptr), "`index` is null");
  refused(gpuprim_find(stream, in, out, nullptr), "`index` has length 4");
  refused(gpuprim_find(stream, in, first_of_in, nullptr), "`index` overlaps `in`");
}

TEST_CASE_FIXTURE(Refusals, "the primitives on runs refuse bad input") {
  refused(gpuprim_unique_consecutive(stream, nullptr, out, one, nullptr), "`keys` is null");
  refused(gpuprim_unique_consecutive(stream, blocks, blocks, one, nullptr), "`keys` has an opaque type");
  refused(gpuprim_unique_consecutive(stream, in, shifted, one, nullptr), "`unique_keys` overlaps `keys`");
  refused(gpuprim_unique_consecutive(stream, in, out, one, WithUnique({.values = other})), "set both or neither");

  refused(gpuprim_run_length_encode(stream, in, nullptr, nullptr, nullptr, nullptr), "are all null");
  refused(gpuprim_run_length_encode(stream, in, in, out, one, nullptr), "`unique_keys` overlaps `keys`");
  refused(gpuprim_run_length_encode(stream, in, out, floats, one, nullptr), "`lengths` has type f32");
  refused(gpuprim_run_length_encode(stream, in, out, other, one, WithRunLength({.offsets = floats})),
          "`offsets` has type f32");

  refused(gpuprim_reduce_by_key(stream, in, nullptr, out, other, one, nullptr), "`values` is null");
  refused(gpuprim_reduce_by_key(stream, in, longer, nullptr, other, one, nullptr), "`values` has length 5");
  refused(gpuprim_reduce_by_key(stream, in, blocks, out, other, one, nullptr), "`values` has an opaque type");
  refused(gpuprim_reduce_by_key(stream, in, other, out, other, one, nullptr), "`totals` overlaps `values`");

  refused(gpuprim_expand(stream, in, nullptr, out, one, nullptr), "`lengths` is null");
  refused(gpuprim_expand(stream, nullptr, other, out, one, nullptr), "`in` is null");
  refused(gpuprim_expand(stream, in, floats, out, one, nullptr), "`lengths` has type f32");
  refused(gpuprim_expand(stream, in, one, out, nullptr, nullptr), "`lengths` has length 1");
  refused(gpuprim_expand(stream, in, other, in, one, nullptr), "`out` overlaps `in`");
  refused(gpuprim_expand(stream, in, other, out, one, WithExpand({.ranks = floats})), "`ranks` has type f32");
}

TEST_CASE_FIXTURE(Refusals, "a lack of memory, of scratch or of a kernel comes before any work") {
  ledger.memory_limit = mock::allocated_bytes();
  refused(gpuprim_sort(stream, in, in, nullptr), "mock:0 is out of memory", GPUPRIM_ERROR_MEMORY);
  refused(gpuprim_scan(stream, host, host, nullptr), "mock:0 is out of memory", GPUPRIM_ERROR_MEMORY);
  ledger.memory_limit = UINT64_MAX;

  ledger.preparation_status = GPUPRIM_ERROR_COMPILE;
  refused(gpuprim_scan(stream, host, out, nullptr), "mock: the compiler is broken", GPUPRIM_ERROR_COMPILE);
  ledger.preparation_status = GPUPRIM_OK;

  // One byte past an aligned address, none of what is needed is to spare.
  require_ok(gpuprim_stream_reset(stream));
  require_ok(gpuprim_stream_set_scratch(stream, fresh(GPUPRIM_U8, 0)));
  refused(gpuprim_sort(stream, in, in, nullptr), "the stream's scratch has 0 bytes", GPUPRIM_ERROR_MEMORY);
  const uint64_t needed = scratch_needed(stream);
  require_ok(gpuprim_stream_set_scratch(stream, own(slice(fresh(GPUPRIM_U8, needed), 1, needed - 1))));
  refused(gpuprim_sort(stream, in, in, nullptr), "this call needs " + std::to_string(needed), GPUPRIM_ERROR_MEMORY);

  require_ok(gpuprim_stream_set_scratch(stream, all.get()));
  refused(gpuprim_sort(stream, in, in, nullptr), "`keys` overlaps the stream's scratch");
}

}  // namespace gpuprim::test
