// What the library does around a plugin: views, streams, the choice of device, the pool, recording and staging.
#include <algorithm>
#include <array>
#include <numeric>

#include "fixture.hpp"
#include "support/threads.hpp"

namespace gpuprim::test {
namespace {

using Codes = std::vector<uint32_t>;

Ints counting(size_t length) {
  Ints items(length);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

void sort(gpuprim_stream* stream, const Array& keys) {
  require_ok(gpuprim_sort(stream, keys.get(), keys.get(), nullptr));
}

void scan(gpuprim_stream* stream, const Array& in, const Array& out) {
  require_ok(gpuprim_scan(stream, in.get(), out.get(), nullptr));
}

void copy(gpuprim_stream* stream, const Array& in, const Array& out) {
  require_ok(gpuprim_copy(stream, in.get(), out.get(), nullptr));
}

Stream new_stream(gpuprim_device* device = mock::device()) { return create<Stream>(gpuprim_stream_create, device); }

void* data_of(const Array& array) { return info_of(array.get()).data; }

bool is_reached(const Event& event) {
  uint32_t reached = 0;
  require_ok(gpuprim_event_query(event.get(), &reached));
  return reached != 0;
}

}  // namespace

// Arrays and views

TEST_CASE("a record is laid out as its C struct") {
  struct Record {
    uint8_t a;
    double b;
    int16_t c;
  };
  const std::array<gpuprim_type, 3> fields{GPUPRIM_U8, GPUPRIM_F64, GPUPRIM_I16};
  gpuprim_type type = 0;
  require_ok(gpuprim_type_record(fields.data(), 2, &type));
  CHECK(type == GPUPRIM_PAIR(GPUPRIM_U8, GPUPRIM_F64));
  require_ok(gpuprim_type_record(fields.data(), 3, &type));
  CHECK(gpuprim_type_size(type) == sizeof(Record));
  CHECK(gpuprim_type_field_count(type) == 3);
  uint64_t offset = 0;
  require_ok(gpuprim_type_field(type, 2, &type, &offset));
  CHECK((type == GPUPRIM_I16 && offset == offsetof(Record, c)));
  CHECK(gpuprim_type_size(GPUPRIM_OPAQUE(255)) == 255);
}

TEST_CASE_FIXTURE(Machine, "an array tells where its items are") {
  Ints items = counting(6);
  const gpuprim_array_info host = info_of(slice(wrap(items).get(), 2, 3).get());
  CHECK((host.data == &items[2] && host.length == 3 && host.on_host == 1 && host.writable == 1));
  CHECK(host.device == nullptr);

  const Array on_gpu = upload(items);
  const gpuprim_array_info device = info_of(on_gpu.get());
  CHECK((device.data != nullptr && device.on_host == 0 && device.device == gpu));
  CHECK(read(create<Array>(gpuprim_array_wrap_device, gpu, device.data, GPUPRIM_I32, 2U)) == "0 1");

  const gpuprim_array_info pinned = info_of(create<Array>(gpuprim_array_allocate_pinned, gpu, GPUPRIM_U8, 1U).get());
  CHECK((pinned.data != nullptr && pinned.on_host == 1 && pinned.device == gpu));
  CHECK(info_of(allocate(mock::cpu(), GPUPRIM_U8, 1).get()).on_host == 1);

  const gpuprim_array_info mapped = info_of(map(on_gpu.get(), "(x, 0.5)").get());
  CHECK((mapped.data == nullptr && mapped.writable == 0 && mapped.device == gpu));
  CHECK(mapped.type == GPUPRIM_PAIR(GPUPRIM_I32, GPUPRIM_F64));
  CHECK(data_of(strided(on_gpu.get(), 0, {3}, {2})) == nullptr);
  CHECK(data_of(strided(on_gpu.get(), 0, {2, 3}, {3, 1})) == device.data);
  CHECK(data_of(placeholder(GPUPRIM_U8, 1)) == nullptr);
}

TEST_CASE_FIXTURE(Machine, "views of views give the items that their definitions say") {
  const Array base = upload(counting(12));
  const Array transposed = strided(base.get(), 0, {4, 3}, {1, 4});
  CHECK(read(transposed) == "0 4 8 1 5 9 2 6 10 3 7 11");
  CHECK(read(slice(transposed.get(), 4, 4)) == "5 9 2 6");
  CHECK(read(strided(transposed.get(), 11, {4}, {-3})) == "11 10 9 8");
  CHECK(read(strided(transposed.get(), 0, {3, 4}, {1, 3})) == text_of(counting(12)));
  CHECK(read(strided(base.get(), 7, {2, 2}, {1, 0})) == "7 7 8 8");
  CHECK(read(strided(base.get(), 0, {0, 5}, {1, 1})).empty());

  // A map's index is its own, whatever is later cut from it.
  const Array numbered = map(slice(base.get(), 6, 6).get(), "i32(x * 10 + i)");
  CHECK(read(slice(numbered.get(), 2, 2)) == "82 93");
  CHECK(read(strided(numbered.get(), 5, {3}, {-2})) == "115 93 71");
  CHECK(read(generate(4, "t0[i * 5 - 5] + p0", {{{GPUPRIM_I32, {.i32 = 100}}}, {transposed.get()}})) ==
        "100 100 109 107");
  CHECK(read(field(zip({base.get(), zip({transposed.get(), base.get()}).get()}).get(), 1)) == read(transposed));
}

TEST_CASE_FIXTURE(Machine, "a view costs no pass and no buffer, and keeps its bases alive") {
  Array view = generate(3, "t0[2 - i]", {.tables = {map(upload({1, 2, 3}).get(), "x * x").get()}});
  const Array out = upload({0, 0, 0});
  require_ok(gpuprim_device_trim(gpu));
  ledger = {};
  scan(stream, view, out);
  CHECK(ledger.operations == Codes{GPUPRIM_OPERATION_SCAN});
  CHECK(ledger.allocations == 1);  // the scratch
  CHECK(read(out, stream) == "9 13 14");
}

TEST_CASE_FIXTURE(Machine, "a prefix reads its count when the work runs, and clamps it") {
  const Array base = upload({4, 3, 2, 1});
  const Array count = upload({2});
  const Array first = prefix(base.get(), count.get());
  CHECK(read(first) == "4 3 -1 -1");
  CHECK(read(slice(first.get(), 1, 3)) == "3 -1 -1");
  CHECK(read(generate(4, "t0[i]", {.tables = {first.get()}})) == "4 3 0 0");
  CHECK(read(prefix(first.get(), generate(1, "1").get())) == "4 -1 -1 -1");
  write(count.get(), {-5});
  CHECK(read(first) == "-1 -1 -1 -1");
  write(count.get(), {99});
  CHECK(read(first) == "4 3 2 1");

  copy(stream, generate(1, "i32(3)"), count);
  sort(stream, first);
  CHECK(read(base, stream) == "2 3 4 1");
}

TEST_CASE_FIXTURE(Machine, "an output may be its input through a map, or another field of it") {
  const Array pairs = allocate(gpu, GPUPRIM_PAIR(GPUPRIM_I32, GPUPRIM_I32), 3);
  copy(stream, zip({upload({3, 1, 2}).get(), upload({0, 0, 0}).get()}), pairs);
  const Array keys = field(pairs.get(), 0);
  const Array sums = field(pairs.get(), 1);
  scan(stream, keys, sums);
  scan(stream, map(keys.get(), "x * 2"), keys);
  CHECK(read(sums, stream) == "3 4 6");
  CHECK(read(keys, stream) == "6 8 12");
}

TEST_CASE_FIXTURE(Machine, "a double buffer owns its arrays, and a sort leaves its result in the current one") {
  const auto buffer =
      create<DoubleBuffer>(gpuprim_double_buffer_create, upload({9, 9, 9}).get(), upload({3, 1, 2}).get());
  gpuprim_array* alternate = gpuprim_double_buffer_alternate(buffer.get());
  gpuprim_double_buffer_swap(buffer.get());
  CHECK(gpuprim_double_buffer_current(buffer.get()) == alternate);
  gpuprim_double_buffer_retain(buffer.get());
  gpuprim_double_buffer_release(buffer.get());

  const gpuprim_sort_options options{.size = sizeof options, .key_buffer = buffer.get()};
  require_ok(gpuprim_sort(stream, nullptr, nullptr, &options));
  gpuprim_array* current = gpuprim_double_buffer_current(buffer.get());
  gpuprim_array_retain(current);
  CHECK(read(Array(current), stream) == "1 2 3");
}

// Streams and events

TEST_CASE_FIXTURE(Machine, "calls on device and pinned arrays only enqueue") {
  const Array keys = upload({3, 1, 2});
  const auto pinned = create<Array>(gpuprim_array_allocate_pinned, gpu, GPUPRIM_I32, 3U);
  auto* items = static_cast<int32_t*>(data_of(pinned));
  items[2] = 0;
  ledger = {};
  sort(stream, keys);
  copy(stream, keys, pinned);
  scan(stream, pinned, pinned);
  CHECK((ledger.waits == 0 && items[2] == 0));
  require_ok(gpuprim_stream_synchronize(stream));
  CHECK(items[2] == 6);
}

TEST_CASE_FIXTURE(Machine, "a wrapped stream shares the caller's queue, and outlasts a release") {
  void* native = nullptr;
  require_ok(gpuprim_stream_native(stream, &native));
  const Array keys = upload({3, 1, 2});
  sort(create<Stream>(gpuprim_stream_wrap, gpu, native).get(), keys);
  CHECK(read(keys) == "3 1 2");
  CHECK(read(keys, stream) == "1 2 3");

  // Releasing a default stream does nothing.
  const auto shared = create<Stream>(gpuprim_stream_default, gpu);
  CHECK(create<Stream>(gpuprim_stream_default, nullptr).get() == shared.get());
  gpuprim_device* device = nullptr;
  require_ok(gpuprim_stream_device(shared.get(), &device));
  CHECK(device == gpu);
}

TEST_CASE_FIXTURE(Machine, "an event orders one stream after another, and times work") {
  const Array keys = upload({3, 1, 2});
  const auto start = create<Event>(gpuprim_event_create, gpu);
  const auto stop = create<Event>(gpuprim_event_create, gpu);
  CHECK(is_reached(stop));
  require_ok(gpuprim_stream_wait(stream, stop.get()));
  require_ok(gpuprim_event_synchronize(stop.get()));

  ledger = {};
  require_ok(gpuprim_event_record(stream, start.get()));
  sort(stream, keys);
  require_ok(gpuprim_event_record(stream, stop.get()));
  const Stream later = new_stream();
  require_ok(gpuprim_stream_wait(later.get(), stop.get()));
  scan(later.get(), keys, keys);
  CHECK((ledger.waits == 0 && !is_reached(stop)));
  CHECK(read(keys, later.get()) == "1 3 6");
  double seconds = 0;
  require_ok(gpuprim_event_elapsed(start.get(), stop.get(), &seconds));
  CHECK(seconds == 1);

  // For a stream of another device, the host waits.
  sort(stream, keys);
  require_ok(gpuprim_event_record(stream, stop.get()));
  require_ok(gpuprim_stream_wait(new_stream(mock::cpu()).get(), stop.get()));
  CHECK(is_reached(stop));
}

TEST_CASE_FIXTURE(Machine, "bad device data is reported once, by its own stream, after the work has run") {
  const Array out = upload({0, 0});
  require_ok(gpuprim_scatter(stream, upload({7, 8}).get(), upload({1, 2}).get(), out.get(), nullptr));
  CHECK(gpuprim_stream_check(stream) == GPUPRIM_OK);
  mock::finish();
  CHECK(gpuprim_stream_synchronize(nullptr) == GPUPRIM_OK);
  refused(gpuprim_stream_check(stream), "a length out of range", GPUPRIM_ERROR_DATA);
  CHECK(gpuprim_stream_synchronize(stream) == GPUPRIM_OK);
  CHECK(read(out) == "0 7");

  // The null stream also reports for calls that the CPU took in its place.
  Ints items{5};
  Ints one{0};
  require_ok(gpuprim_scatter(nullptr, wrap(items).get(), wrap(items).get(), wrap(one).get(), nullptr));
  refused(gpuprim_stream_synchronize(nullptr), "work on cpu:0", GPUPRIM_ERROR_DATA);
}

TEST_CASE_FIXTURE(Machine, "a fault of the device is reported, and the stream goes on") {
  const Array keys = upload({3, 1, 2});
  ledger.enqueue_status = GPUPRIM_ERROR_DEVICE;
  refused(gpuprim_sort(stream, keys.get(), keys.get(), nullptr), "mock: the device is on fire", GPUPRIM_ERROR_DEVICE);
  ledger.enqueue_status = GPUPRIM_ERROR_COMPILE;
  refused(gpuprim_sort(stream, keys.get(), keys.get(), nullptr), "outputs are lost: mock: the device",
          GPUPRIM_ERROR_DEVICE);
  ledger.enqueue_status = 99;
  refused(gpuprim_sort(stream, keys.get(), keys.get(), nullptr), "on fire", GPUPRIM_ERROR_INTERNAL);
  ledger = {};
  sort(stream, keys);
  CHECK(read(keys, stream) == "1 2 3");
}

TEST_CASE_FIXTURE(Machine, "a dry stream prepares, touches no memory, and gives scratch that is enough") {
  const auto dry = create<Stream>(gpuprim_stream_create_dry, gpu);
  Ints items{3, 1, 2};
  sort(dry.get(), placeholder(GPUPRIM_I32, 1000));
  const uint64_t needed = scratch_needed(dry.get());
  sort(dry.get(), wrap(items));
  CHECK(scratch_needed(dry.get()) == needed);
  require_ok(gpuprim_stream_synchronize(dry.get()));
  CHECK(ledger.preparations == 2);
  CHECK((ledger.operations.empty() && ledger.allocations == 0 && ledger.waits == 0));
  CHECK(text_of(items) == "3 1 2");
  require_ok(gpuprim_stream_reset(dry.get()));
  CHECK(scratch_needed(dry.get()) == 0);

  const Array keys = upload(counting(1000));
  const Array reversed = strided(keys.get(), 999, {1000}, {-1});
  require_ok(gpuprim_stream_set_scratch(stream, slice(allocate(gpu, GPUPRIM_U8, needed + 1).get(), 1, needed).get()));
  ledger = {};
  sort(stream, reversed);
  CHECK(ledger.allocations == 0);
  CHECK(read(slice(keys.get(), 0, 2), stream) == "999 998");
  require_ok(gpuprim_stream_set_scratch(stream, nullptr));
  sort(stream, keys);
  CHECK(ledger.scratches.front() != ledger.scratches.back());
}

// The choice of device

TEST_CASE_FIXTURE(Machine, "device arrays choose the device, and host arrays and generated ones go along") {
  Ints items{1, 2, 3};
  for (gpuprim_device* device : {mock::device(mock::second), mock::cpu()}) {
    const Array out = allocate(device, GPUPRIM_I32, 3);
    ledger = {};
    scan(nullptr, map(wrap(items).get(), "x + t0[i]", {.tables = {generate(3, "10").get()}}), out);
    CHECK(ledger.operations.size() == (device == mock::cpu() ? 0 : 1));
    CHECK(read(out) == "11 23 36");
  }
}

TEST_CASE_FIXTURE(Machine, "arrays of two devices are an error that names both") {
  const Array here = upload({1, 2});
  const Array there = upload({3, 4}, mock::device(mock::second));
  refused(gpuprim_scan(nullptr, here.get(), there.get(), nullptr), "`out` is on mock:1 but `in` is on mock:0");
  refused(gpuprim_sort(stream, there.get(), there.get(), nullptr), "`keys` is on mock:1 but `stream` is on mock:0");
  refused(gpuprim_sort(nullptr, prefix(here.get(), slice(there.get(), 0, 1).get()).get(), here.get(), nullptr),
          "mock:1");
  refused(gpuprim_copy(new_stream(mock::cpu()).get(), here.get(), there.get(), nullptr), "`stream` is on cpu:0");
  CHECK(read(there) == "3 4");
}

TEST_CASE_FIXTURE(Machine, "copies and swaps go between devices, after the work on their stream") {
  for (gpuprim_device* device : {mock::device(mock::second), mock::cpu()}) {
    const Array here = upload({3, 1, 2});
    const Array there = upload({7, 8, 9}, device);
    sort(stream, here);
    require_ok(gpuprim_swap_ranges(stream, here.get(), there.get(), nullptr));
    require_ok(gpuprim_iter_swap(nullptr, here.get(), 0, there.get(), 2, nullptr));
    CHECK(read(here) + ", " + read(there) == "3 8 9, 1 2 7");
    copy(nullptr, prefix(map(there.get(), "-x").get(), upload({2}, device).get()), here);
    CHECK(read(here) == "-1 -2 9");
  }
}

TEST_CASE_FIXTURE(Machine, "host arrays stay on the CPU unless the work repays the transfers, or a stream is given") {
  Ints few{3, 1, 2};
  Ints many = counting(500'000);
  sort(nullptr, wrap(few));
  scan(nullptr, wrap(many), wrap(many));
  CHECK(ledger.operations.empty());
  CHECK(text_of(few) == "1 2 3");
  scan(stream, wrap(few), wrap(few));
  sort(nullptr, wrap(many));
  CHECK(ledger.operations == Codes{GPUPRIM_OPERATION_SCAN, GPUPRIM_OPERATION_SORT});
}

TEST_CASE_FIXTURE(Machine, "a search of few queries stays on the CPU if threads can share it" *
                               doctest::skip(usable_cores() == 1)) {
  Ints sorted = counting(1 << 22);
  Ints queries = counting(50'000);
  Ints places(queries.size());
  require_ok(gpuprim_lower_bound(nullptr, wrap(sorted).get(), wrap(queries).get(), wrap(places).get(), nullptr));
  CHECK(ledger.operations.empty());
  CHECK(places.back() == 49'999);
}

TEST_CASE_FIXTURE(Machine, "host arrays that a GPU has no room for go there only if the call can be cut") {
  Ints many = counting(500'000);
  const Array host = wrap(many);
  require_ok(gpuprim_device_set_pool_limit(gpu, 1'000'000));
  CHECK(gpuprim_shuffle(nullptr, host.get(), host.get(), nullptr) == GPUPRIM_OK);
  CHECK(ledger.operations.empty());
  sort(nullptr, host);
  CHECK(ledger.operations.size() > 1);
  CHECK(many == counting(many.size()));
  require_ok(gpuprim_device_set_pool_limit(gpu, 0));
  ledger = {};
  require_ok(gpuprim_shuffle(nullptr, host.get(), host.get(), nullptr));
  CHECK(!ledger.operations.empty());
}

TEST_CASE_FIXTURE(Machine, "a pinned array chooses its device, and any other waits for the work on it") {
  const auto pinned = create<Array>(gpuprim_array_allocate_pinned, gpu, GPUPRIM_I32, 3U);
  for (gpuprim_device* device : {mock::device(mock::second), mock::cpu()}) {
    write(pinned.get(), {3, 1, 2});
    ledger = {};
    sort(nullptr, pinned);
    CHECK((ledger.operations.size() == 1 && ledger.waits == 0));
    const Array out = allocate(device, GPUPRIM_I32, 3);
    scan(nullptr, pinned, out);
    CHECK(read(out) == "1 3 6");
  }
}

// The pool

TEST_CASE_FIXTURE(Machine, "scratch is reused at once on its stream, and on another only when its work is over") {
  const Array a = upload({3, 1, 2});
  const Array b = upload({6, 4, 5});
  const Stream other = new_stream();
  ledger = {};
  sort(stream, a);
  sort(stream, a);
  sort(other.get(), b);
  CHECK(ledger.scratches[0] == ledger.scratches[1]);
  CHECK(ledger.scratches[0] != ledger.scratches[2]);
  CHECK((ledger.allocations == 2 && ledger.waits == 0));
  mock::finish();
  sort(new_stream().get(), b);
  CHECK(ledger.allocations == 2);
}

TEST_CASE_FIXTURE(Machine,
                  "an array that is released while queued is neither freed nor reused until the work is over") {
  const Stream other = new_stream();
  const Array sums = upload({0, 0, 0});
  const Array copied = upload({0, 0, 0});
  Array in = upload({1, 2, 3});
  void* const address = data_of(in);
  scan(stream, in, sums);
  copy(other.get(), in, copied);
  ledger = {};
  in.reset();
  require_ok(gpuprim_device_trim(gpu));
  CHECK(ledger.waits == 0);

  const Array while_both = upload({7, 7, 7});
  CHECK(read(sums, stream) == "1 3 6");
  const Array while_one = upload({8, 8, 8});
  CHECK(read(copied, other.get()) == "1 2 3");
  CHECK(data_of(upload({9, 9, 9})) == address);
}

TEST_CASE_FIXTURE(Machine, "when memory runs out the pool waits for its work and frees what it had kept") {
  const Array out = upload({0});
  require_ok(gpuprim_reduce(stream, upload(Ints(100'000, 2)).get(), out.get(), nullptr));
  ledger = {.memory_limit = mock::allocated_bytes()};
  const Array big = allocate(gpu, GPUPRIM_U8, 450'000);
  CHECK(ledger.waits > 0);
  CHECK(read(out) == "200000");
}

TEST_CASE_FIXTURE(Machine, "the pool does not hoard blocks of sizes that keep growing") {
  constexpr uint64_t mebibyte = uint64_t{1} << 20U;
  for (uint64_t bytes = mebibyte; bytes <= 16 * mebibyte; bytes += mebibyte / 2) allocate(gpu, GPUPRIM_U8, bytes);
  CHECK(mock::allocated_bytes() <= (64 + 16) * mebibyte);
}

// Recording

TEST_CASE_FIXTURE(Machine, "recorded work is replayed on new data, and holds its arrays and scratch until a reset") {
  const Array keys = upload({0, 0, 0});
  Array sorted = upload({0, 0, 0});
  const Array sums = upload({0, 0, 0});
  ledger = {};
  mock::begin_recording(stream);
  require_ok(gpuprim_sort(stream, keys.get(), sorted.get(), nullptr));
  scan(stream, sorted, sums);
  const mock::Recording recording = mock::end_recording(stream);
  CHECK((ledger.waits == 0 && ledger.scratches[0] == ledger.scratches[1]));

  sorted.reset();
  const uint64_t held = mock::allocated_bytes();
  require_ok(gpuprim_device_trim(gpu));
  CHECK(mock::allocated_bytes() == held);
  for (const auto& [items, expected] : {std::pair{Ints{3, 1, 2}, "1 3 6"}, std::pair{Ints{5, 9, 0}, "0 5 14"}}) {
    write(keys.get(), items);
    mock::replay(recording);
    CHECK(read(sums) == expected);
  }
  require_ok(gpuprim_stream_reset(stream));
  require_ok(gpuprim_device_trim(gpu));
  CHECK(mock::allocated_bytes() == 2 * GPUPRIM_SCRATCH_ALIGNMENT);
}

TEST_CASE_FIXTURE(Machine, "a sort of 501 segments is recorded as its stream's first call, and replayed on new keys") {
  constexpr int32_t count = 501;
  Ints offsets{0};
  for (int32_t segment = 0; segment < count; ++segment) offsets.push_back(offsets.back() + segment % 7);
  const Array keys = upload(Ints(offsets.back()));
  const Segments segments = at_offsets(upload(offsets).get());
  mock::begin_recording(stream);
  require_ok(gpuprim_sort(stream, keys.get(), keys.get(), WithSort({.segments = segments.get()})));
  const mock::Recording recording = mock::end_recording(stream);
  for (const int32_t step : {7919, 31}) {
    Ints items = counting(offsets.back());
    for (int32_t& item : items) item = item * step % 257;
    write(keys.get(), items);
    mock::replay(recording);
    for (int32_t k = 0; k < count; ++k) std::sort(items.begin() + offsets[k], items.begin() + offsets[k + 1]);
    CHECK(read(keys) == text_of(items));
  }
}

TEST_CASE_FIXTURE(Machine, "a recording shares its scratch with no other recording, and with no call before or after") {
  const Array keys = upload({3, 1, 2});
  ledger = {};
  sort(stream, keys);
  for (int frame = 0; frame < 2; ++frame) {
    mock::begin_recording(stream);
    sort(stream, keys);
    mock::end_recording(stream);
  }
  mock::finish();
  sort(stream, keys);
  const std::vector<uint64_t>& at = ledger.scratches;
  CHECK((at[1] != at[2] && at[1] != at[0] && at[2] != at[0]));
  CHECK(at[3] == at[0]);
}

TEST_CASE_FIXTURE(Machine, "what would wait is refused while recording, and records nothing") {
  Ints items{3, 1, 2};
  const Array keys = upload(items);
  const Array there = upload(items, mock::device(mock::second));
  mock::begin_recording(stream);
  refused(gpuprim_sort(stream, wrap(items).get(), keys.get(), nullptr), "`keys` is a host array");
  refused(gpuprim_copy(stream, keys.get(), wrap(items).get(), nullptr), "`out` is a host array");
  refused(gpuprim_swap_ranges(stream, there.get(), keys.get(), nullptr), "being recorded");
  refused(gpuprim_stream_synchronize(stream), "being recorded");
  CHECK(mock::end_recording(stream).empty());
}

// Host arrays on a GPU

TEST_CASE_FIXTURE(Machine, "only what is read goes up, and only what is written comes down") {
  Ints in{3, 1, 2};
  Ints out(3);
  scan(stream, wrap(in), wrap(out));
  CHECK(text_of(out) == "3 4 6");
  CHECK((ledger.uploaded_bytes == 12 && ledger.downloaded_bytes == 12));

  Ints spread = counting(1000);
  ledger = {};
  sort(stream, strided(wrap(spread).get(), 900, {10}, {-100}));
  CHECK((spread[0] == 900 && spread[1] == 1 && spread[900] == 0));
  CHECK((ledger.uploaded_bytes == 40 && ledger.downloaded_bytes == 40));
}

TEST_CASE_FIXTURE(Machine, "host items that a call does not write keep their values") {
  Ints grid(8, -1);
  copy(stream, upload({1, 2, 3, 4}), strided(wrap(grid).get(), 1, {2, 2}, {1, 4}));
  CHECK(text_of(grid) == "-1 1 3 -1 -1 2 4 -1");

  Ints out{7, 7, 7};
  require_ok(gpuprim_scatter(stream, upload({5}).get(), upload({1}).get(), wrap(out).get(), nullptr));
  CHECK(text_of(out) == "7 5 7");
  Ints count{2};
  scan(stream, prefix(upload({1, 1, 1}).get(), wrap(count).get()), wrap(out));
  CHECK(text_of(out) == "1 2 7");

  Ints pairs{3, -1, 1, -2};
  sort(stream, field(wrap_host(pairs.data(), GPUPRIM_PAIR(GPUPRIM_I32, GPUPRIM_I32), 2).get(), 0));
  CHECK(text_of(pairs) == "1 -1 3 -2");
}

// Plugins that offer less

TEST_CASE_FIXTURE(Machine, "a view is written out for a plugin that reads only plain arrays") {
  gpuprim_device* device = mock::device(mock::plain_only);
  const Array in = upload({1, 2, 3}, device);
  const Array out = upload({0, 0, 0}, device);
  scan(nullptr, in, out);
  CHECK(ledger.operations == Codes{GPUPRIM_OPERATION_SCAN});

  ledger = {};
  scan(nullptr, map(in.get(), "x * x"), in);
  CHECK(ledger.operations == Codes{GPUPRIM_OPERATION_MAP, GPUPRIM_OPERATION_SCAN});
  CHECK(read(in) == "1 5 14");

  Ints items{4, 9, 2};
  Ints index{-1};
  require_ok(gpuprim_argmax(new_stream(device).get(), wrap(items).get(), nullptr, wrap(index).get(), nullptr));
  CHECK(index[0] == 1);

  // The size query counts the buffer.
  const auto dry = create<Stream>(gpuprim_stream_create_dry, device);
  const Array big = placeholder(GPUPRIM_I32, 1'000'000);
  scan(dry.get(), big, big);
  const uint64_t plain = scratch_needed(dry.get());
  scan(dry.get(), map(big.get(), "-x"), big);
  CHECK(scratch_needed(dry.get()) >= plain + 4'000'000);
}

TEST_CASE_FIXTURE(Machine, "what a plugin cannot do is refused with its reason, before any work") {
  const Array keys = upload({3, 1, 2}, mock::device(mock::plain_only));
  refused(gpuprim_sort(nullptr, keys.get(), keys.get(), nullptr), "mock: there is no sort", GPUPRIM_ERROR_UNSUPPORTED);
  refused(gpuprim_sort(nullptr, map(keys.get(), "-x").get(), keys.get(), nullptr), "mock: there is no sort",
          GPUPRIM_ERROR_UNSUPPORTED);
  const Array in = upload({3, 1, 2}, mock::device(mock::no_map));
  refused(gpuprim_scan(nullptr, map(in.get(), "-x").get(), in.get(), nullptr),
          "only plain arrays can be read; writing the view out did not help: mock: there is no map",
          GPUPRIM_ERROR_UNSUPPORTED);
  CHECK(ledger.operations.empty());
}

}  // namespace gpuprim::test
