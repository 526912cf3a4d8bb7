// Large host arrays, which go through the ring of pinned chunks. The mock copies a chunk only when it is waited for, so
// a chunk that is reused or read too early gives wrong items.
#include <pthread.h>

#include <atomic>
#include <numeric>
#include <semaphore>

#include "fixture.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t chunk_items = (uint64_t{8} << 20U) / sizeof(int32_t);
constexpr uint64_t ring_chunks = 8;

Ints counting(uint64_t length, int32_t first = 0) {
  Ints items(length);
  std::iota(items.begin(), items.end(), first);
  return items;
}

bool comes_back(const Array& array, int32_t first) {
  Ints items = counting(info_of(array.get()).length, first);
  Ints back(items.size(), -1);
  require_ok(gpuprim_copy(nullptr, wrap(items).get(), array.get(), nullptr));
  require_ok(gpuprim_copy(nullptr, array.get(), wrap(back).get(), nullptr));
  return back == items;
}

// Adds 1 to every second item, last first, and must leave the others.
bool updates_every_second(gpuprim_stream* stream, uint64_t length) {
  Ints items = counting(2 * length);
  Ints expected = items;
  for (uint64_t at = 1; at < expected.size(); at += 2) ++expected[at];
  const Array view = strided(wrap(items).get(), items.size() - 1, {length}, {-2});
  require_ok(gpuprim_transform(stream, view.get(), view.get(), Sized<gpuprim_transform_options>({.op = "x + 1"})));
  return items == expected;
}

// No thread can have so large a stack.
class NoThreads {
 public:
  NoThreads() {
    pthread_getattr_default_np(&before_);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{1} << 60U);
    REQUIRE(pthread_setattr_default_np(&attributes) == 0);
    pthread_attr_destroy(&attributes);
  }
  NoThreads(const NoThreads&) = delete;
  NoThreads& operator=(const NoThreads&) = delete;
  ~NoThreads() {
    pthread_setattr_default_np(&before_);
    pthread_attr_destroy(&before_);
  }

 private:
  pthread_attr_t before_{};
};

}  // namespace

TEST_CASE_FIXTURE(Machine, "a host array of a chunk or more goes through the ring, and a smaller one to the plugin") {
  for (const uint64_t length : {chunk_items, 4 * chunk_items + 1, (ring_chunks + 2) * chunk_items - 3}) {
    CHECK(comes_back(allocate(gpu, GPUPRIM_I32, length), static_cast<int32_t>(length)));
  }
  CHECK(ledger.uploaded_bytes + ledger.downloaded_bytes == 0);
  CHECK(comes_back(allocate(gpu, GPUPRIM_I32, chunk_items - 1), 0));
  CHECK(ledger.uploaded_bytes == (chunk_items - 1) * sizeof(int32_t));
  CHECK(ledger.downloaded_bytes == ledger.uploaded_bytes);
}

TEST_CASE_FIXTURE(Machine, "chunks are allocated as needed, and kept until a trim") {
  const Array array = allocate(gpu, GPUPRIM_I32, chunk_items + 1);
  ledger.allocations = 0;
  CHECK(comes_back(array, 1));
  CHECK(comes_back(array, 2));
  CHECK(ledger.allocations == 2);
  require_ok(gpuprim_device_trim(gpu));
  CHECK(comes_back(array, 3));
  CHECK(ledger.allocations == 4);
}

TEST_CASE_FIXTURE(Machine, "a large strided host array is packed on its way, with or without pinned memory") {
  constexpr uint64_t length = chunk_items + 5;
  for (const uint64_t chunks : {0, 1, 2}) {
    CAPTURE(chunks);
    require_ok(gpuprim_device_trim(gpu));
    ledger = {.pinned_allocations_left = chunks};
    CHECK(updates_every_second(stream, length));
    CHECK(ledger.uploaded_bytes == (chunks == 2 ? 0 : length * sizeof(int32_t)));
    CHECK(ledger.downloaded_bytes == ledger.uploaded_bytes);
  }
}

TEST_CASE_FIXTURE(Machine, "a large transposed host output gets its items, and the gaps stay") {
  constexpr uint64_t rows = 1500;
  constexpr uint64_t pitch = rows + 1;
  const Array in = upload(counting(rows * rows));
  Ints items(rows * pitch, -1);
  Ints expected = items;
  for (uint64_t at = 0; at < rows * rows; ++at) expected[at / rows + at % rows * pitch] = static_cast<int32_t>(at);
  require_ok(gpuprim_copy(stream, in.get(), strided(wrap(items).get(), 0, {rows, rows}, {1, pitch}).get(), nullptr));
  CHECK((items == expected));
  CHECK(ledger.downloaded_bytes == 0);
}

TEST_CASE_FIXTURE(Machine, "host memory that the device knows needs no ring") {
  const Array pinned = create<Array>(gpuprim_array_allocate_pinned, gpu, GPUPRIM_I32, chunk_items);
  const Array as_host = wrap_host(info_of(pinned.get()).data, GPUPRIM_I32, chunk_items);
  require_ok(gpuprim_copy(stream, as_host.get(), allocate(gpu, GPUPRIM_I32, chunk_items).get(), nullptr));
  CHECK(ledger.uploaded_bytes == chunk_items * sizeof(int32_t));
}

TEST_CASE_FIXTURE(Machine, "a large transfer works where no thread can start") {
  const NoThreads no_threads;
  CHECK(comes_back(allocate(gpu, GPUPRIM_I32, 2 * chunk_items), 0));
  CHECK(ledger.uploaded_bytes == 0);
}

TEST_CASE_FIXTURE(Machine, "a transfer that fails halfway leaves no copy queued on its chunks") {
  Ints items(5 * chunk_items);
  const Array host = wrap(items);
  const Array array = allocate(gpu, GPUPRIM_I32, items.size());
  for (const bool uploads : {true, false}) {
    ledger.copies_left = 4;
    refused(gpuprim_copy(stream, (uploads ? host : array).get(), (uploads ? array : host).get(), nullptr), "the bus",
            GPUPRIM_ERROR_DEVICE);
    // The mock checks that the memory of each copy is still allocated.
    require_ok(gpuprim_device_trim(gpu));
    mock::finish();
  }
}

TEST_CASE_FIXTURE(Machine, "a call in chunks uploads the second while it works on the first") {
  std::atomic<int> uploads = 0;
  std::atomic<int> operations = 0;
  std::binary_semaphore uploading(0);
  std::binary_semaphore working(0);
  std::atomic<int> meetings = 0;
  const auto meet = [&](std::binary_semaphore& own, std::binary_semaphore& other) {
    own.release();
    if (other.try_acquire_for(std::chrono::seconds(20))) ++meetings;
  };
  ledger.before_upload = [&] {
    if (++uploads == 2) meet(uploading, working);
  };
  ledger.before_enqueue = [&] {
    if (++operations == 1) meet(working, uploading);
  };
  Ints items(100'000, 3);
  const Array host = wrap(items);
  require_ok(gpuprim_device_set_pool_limit(gpu, 100'000));
  const gpuprim_transform_options doubling{sizeof doubling, "2 * x"};
  CHECK(gpuprim_transform(stream, host.get(), host.get(), &doubling) == GPUPRIM_OK);
  require_ok(gpuprim_device_set_pool_limit(gpu, 0));
  ledger = {};
  CHECK(meetings == 2);
  CHECK(items == Ints(items.size(), 6));
}

}  // namespace gpuprim::test
