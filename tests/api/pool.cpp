// A pool's limit, and what becomes of its memory when the device fails.
#include <numeric>

#include "fixture.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20U;

class Pooled : public Machine {
 public:
  ~Pooled() { CHECK(gpuprim_device_set_pool_limit(gpu, 0) == GPUPRIM_OK); }

 protected:
  void limit_to(uint64_t bytes) const { require_ok(gpuprim_device_set_pool_limit(gpu, bytes)); }

  // Whatever else it says, the pool must own up to all that the device has given.
  [[nodiscard]] gpuprim_pool_info pool() const {
    gpuprim_pool_info info{sizeof info};
    require_ok(gpuprim_device_get_pool_info(gpu, &info));
    CHECK(info.used_bytes + info.idle_bytes == mock::allocated_bytes());
    return info;
  }

  [[nodiscard]] gpuprim_status try_allocate(uint64_t bytes) const {
    gpuprim_array* array = nullptr;
    const gpuprim_status status = gpuprim_array_allocate(gpu, GPUPRIM_U8, bytes, &array);
    gpuprim_array_release(array);
    return status;
  }

  // Leaves in the pool a mebibyte that queued work has yet to sum into the result.
  [[nodiscard]] Array queue_a_sum() const {
    Array out = upload({0});
    require_ok(gpuprim_reduce(stream, upload(Ints(mebibyte / 4, 2)).get(), out.get(), nullptr));
    return out;
  }
};

TEST_CASE_FIXTURE(Pooled, "chunks shrink to the device's largest allocation") {
  Ints keys(mebibyte);
  std::iota(keys.rbegin(), keys.rend(), 0);
  const Ints expected(keys.rbegin(), keys.rend());
  limit_to(2 * mebibyte);

  ledger.largest_allocation = 256;
  refused(gpuprim_sort(stream, wrap(keys).get(), wrap(keys).get(), nullptr), "too many chunks", GPUPRIM_ERROR_MEMORY);
  CHECK(std::equal(keys.rbegin(), keys.rend(), expected.begin()));

  ledger.largest_allocation = mebibyte / 4;
  require_ok(gpuprim_sort(stream, wrap(keys).get(), wrap(keys).get(), nullptr));
  CHECK((keys == expected));
}

}  // namespace

TEST_CASE_FIXTURE(Pooled, "a pool tells its used memory from its idle memory, and a trim frees the idle") {
  const Array kept = allocate(gpu, GPUPRIM_U8, mebibyte);
  allocate(gpu, GPUPRIM_U8, 4 * mebibyte);
  const auto pinned = create<Array>(gpuprim_array_allocate_pinned, gpu, GPUPRIM_U8, mebibyte);
  CHECK((pool().limit_bytes == 0 && pool().used_bytes == mebibyte && pool().idle_bytes == 4 * mebibyte));
  require_ok(gpuprim_device_trim(gpu));
  CHECK((pool().used_bytes == mebibyte && pool().idle_bytes == 0));
}

TEST_CASE_FIXTURE(Pooled, "a pool gives all of its limit and no more, until the limit is lifted") {
  constexpr uint64_t limit = 3 * mebibyte + GPUPRIM_SCRATCH_ALIGNMENT;
  limit_to(limit);
  ledger.memory_limit = limit;
  CHECK(pool().limit_bytes == limit);
  for (const uint64_t bytes : {limit, mebibyte, 3 * mebibyte - 1, limit}) CHECK(try_allocate(bytes) == GPUPRIM_OK);
  const Array kept = allocate(gpu, GPUPRIM_U8, mebibyte);
  CHECK(try_allocate(limit - mebibyte) == GPUPRIM_OK);
  refused(try_allocate(limit - mebibyte + 1), "limited to 3145984 bytes", GPUPRIM_ERROR_MEMORY);
  ledger = {};
  limit_to(0);
  CHECK(try_allocate(2 * limit) == GPUPRIM_OK);
}

TEST_CASE_FIXTURE(Pooled, "a call whose scratch is over the limit is refused, and has written nothing") {
  const Array keys = upload({3, 1, 2});
  limit_to(pool().used_bytes);
  refused(gpuprim_sort(stream, keys.get(), keys.get(), nullptr), "raise the limit", GPUPRIM_ERROR_MEMORY);
  CHECK(read(keys, stream) == "3 1 2");
  limit_to(mebibyte);
  require_ok(gpuprim_sort(stream, keys.get(), keys.get(), nullptr));
  CHECK(read(keys, stream) == "1 2 3");
}

TEST_CASE_FIXTURE(Pooled, "a lower limit frees idle memory once its work is over, and leaves arrays alone") {
  const Array sum = queue_a_sum();
  limit_to(1);
  CHECK((pool().idle_bytes == 0 && pool().used_bytes != 0));
  refused(try_allocate(1), "limited to 1 bytes", GPUPRIM_ERROR_MEMORY);
  CHECK(read(sum) == "524288");
}

TEST_CASE_FIXTURE(Pooled, "a wait that fails while the pool makes room loses no block, and frees none early") {
  const Array sum = queue_a_sum();
  ledger = {.memory_limit = mock::allocated_bytes(), .event_waits_left = 0};
  refused(try_allocate(mebibyte), "the wait timed out", GPUPRIM_ERROR_DEVICE);
  CHECK(pool().idle_bytes >= mebibyte);
  ledger.event_waits_left = UINT64_MAX;
  CHECK(try_allocate(mebibyte) == GPUPRIM_OK);
  CHECK(read(sum) == "524288");
}

TEST_CASE_FIXTURE(Pooled, "a call that cannot mark the end of its work waits for it before its memory is reused") {
  ledger.event_records_left = 0;
  const Array sum = queue_a_sum();
  const Array successor = upload(Ints(mebibyte / 4, 7));
  CHECK(read(sum, stream) == "524288");
}

}  // namespace gpuprim::test
