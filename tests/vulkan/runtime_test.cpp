// Batches, memory, faults and exits on a device that the plugin opens itself, seen through the mock loader.
// Each test runs in a child, so this program itself never loads a plugin.
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>

#include "fixture.hpp"
#include "mock_loader.h"

namespace gpuprim::test {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20U;

void synchronize() { require_ok(gpuprim_stream_synchronize(nullptr)); }

// A counter whose kernel is loaded, and on which no work is queued.
Array warm_counter() {
  Array counter = upload(nullptr, {UINT32_MAX});
  require_ok(increment(nullptr, counter));
  synchronize();
  return counter;
}

bool becomes_true(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void require_lost_for_good(const Array& array) {
  Keys words(1);
  require_failure(gpuprim_stream_synchronize(nullptr), GPUPRIM_ERROR_DEVICE, "the device was lost");
  *mock_vulkan() = {};
  require_failure(increment(nullptr, array), GPUPRIM_ERROR_DEVICE, "the device was lost");
  require_failure(gpuprim_copy(nullptr, array.get(), wrap(words).get(), nullptr), GPUPRIM_ERROR_DEVICE, "lost");
  require_failure(gpuprim_stream_synchronize(nullptr), GPUPRIM_ERROR_DEVICE, "the device was lost");
}

gpuprim_device_info default_device_info() {
  gpuprim_device_info info{.size = sizeof info};
  require_ok(gpuprim_device_get_info(nullptr, &info));
  return info;
}

}  // namespace

TEST_CASE("a burst of calls takes few submissions") {
  in_new_process([] {
    const Array counter = warm_counter();
    const int before = mock_submission_count();
    constexpr uint32_t calls = 600;
    for (uint32_t call = 0; call < calls; ++call) {
      // The pool asks whether each of these blocks is free again.
      const Array temporary = allocate(nullptr, GPUPRIM_U32, 1);
      require_ok(increment(nullptr, call % 10 == 0 ? temporary : counter));
    }
    REQUIRE(download(counter) == Keys{calls - calls / 10});
    REQUIRE(mock_submission_count() - before < calls / 2);
  });
}

TEST_CASE("work starts though nobody waits, and an event that is polled is reached") {
  in_new_process([] {
    const auto pinned = create<Array>(gpuprim_array_allocate_pinned, nullptr, GPUPRIM_U32, 1);
    auto& value = *static_cast<uint32_t*>(info_of(pinned.get()).data);
    value = 7;
    require_ok(increment(nullptr, pinned));
    REQUIRE(becomes_true([] { return mock_submission_count() == 1; }));

    const auto event = create<Event>(gpuprim_event_create, nullptr);
    require_ok(increment(nullptr, pinned));
    require_ok(gpuprim_event_record(nullptr, event.get()));
    REQUIRE(becomes_true([&] {
      uint32_t reached = 0;
      require_ok(gpuprim_event_query(event.get(), &reached));
      return reached != 0;
    }));
    REQUIRE(value == 9);
  });
}

TEST_CASE("a timed call shares a submission with its events, which give no more than the host's time") {
  in_new_process([] {
    const Array counter = warm_counter();
    const auto start = create<Event>(gpuprim_event_create, nullptr);
    const auto stop = create<Event>(gpuprim_event_create, nullptr);
    // A busy host may hold this thread up for longer than a batch stays open.
    int fewest_submissions = INT32_MAX;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const int before = mock_submission_count();
      const auto began = std::chrono::steady_clock::now();
      require_ok(gpuprim_event_record(nullptr, start.get()));
      require_ok(increment(nullptr, counter));
      require_ok(gpuprim_event_record(nullptr, stop.get()));
      double seconds = 0;
      require_ok(gpuprim_event_elapsed(start.get(), stop.get(), &seconds));
      REQUIRE(seconds > 0);
      REQUIRE(seconds <= std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
      fewest_submissions = std::min(fewest_submissions, mock_submission_count() - before);
    }
    REQUIRE(fewest_submissions == 1);
  });
}

TEST_CASE("an event keeps its time while thousands of others are recorded") {
  in_new_process([] {
    const Array counter = warm_counter();
    const auto timed = [&](const Event& start, const Event& stop) {
      require_ok(gpuprim_event_record(nullptr, start.get()));
      require_ok(increment(nullptr, counter));
      require_ok(gpuprim_event_record(nullptr, stop.get()));
    };
    const auto between = [](const Event& start, const Event& stop) {
      double seconds = 0;
      require_ok(gpuprim_event_elapsed(start.get(), stop.get(), &seconds));
      return seconds;
    };
    std::array<Event, 4> events;
    for (Event& event : events) event = create<Event>(gpuprim_event_create, nullptr);
    timed(events[0], events[1]);
    const double first = between(events[0], events[1]);
    for (int round = 1; round <= 1000; ++round) {
      timed(events[2], events[3]);
      if (round % 200 == 0) REQUIRE(between(events[2], events[3]) > 0);
    }
    REQUIRE(between(events[0], events[1]) == first);
    REQUIRE(between(events[1], events[2]) > 0);
  });
}

TEST_CASE("small arrays share allocations without overlapping, and a trim frees those") {
  in_new_process([] {
    const Array counter = warm_counter();
    const int before = mock_live_allocation_count();
    std::vector<Array> arrays(5000);
    // The second round fills the gaps that the first leaves.
    for (const size_t step : {1, 3}) {
      for (size_t k = 0; k < arrays.size(); k += step) arrays[k].reset();
      require_ok(gpuprim_device_trim(nullptr));
      for (size_t k = 0; k < arrays.size(); k += step)
        arrays[k] = allocate(nullptr, GPUPRIM_U8, 1 + k * step * 7919 % 30'000);
    }
    REQUIRE(mock_live_allocation_count() > before);
    REQUIRE(mock_live_allocation_count() < before + 5);
    std::vector<std::pair<uintptr_t, uint64_t>> ranges;
    for (const Array& array : arrays) {
      const gpuprim_array_info info = info_of(array.get());
      ranges.emplace_back(reinterpret_cast<uintptr_t>(info.data), info.length);
    }
    std::sort(ranges.begin(), ranges.end());
    const auto overlap = [](auto a, auto b) { return a.first + a.second > b.first; };
    REQUIRE((std::adjacent_find(ranges.begin(), ranges.end(), overlap) == ranges.end()));
    arrays.clear();
    require_ok(gpuprim_device_trim(nullptr));
    REQUIRE(mock_live_allocation_count() == before);
  });
}

TEST_CASE("an array above the allocation limit is refused, and one just below it is not") {
  in_new_process([] {
    mock_vulkan()->max_allocation_bytes = 65 * mebibyte;
    gpuprim_array* array = nullptr;
    require_failure(gpuprim_array_allocate(nullptr, GPUPRIM_U8, 65 * mebibyte + 1, &array), GPUPRIM_ERROR_UNSUPPORTED,
                    "the device lacks allocations of");
    require_failure(gpuprim_array_allocate(nullptr, GPUPRIM_U8, mebibyte << 30U, &array), GPUPRIM_ERROR_MEMORY,
                    "the device lacks allocations of");
    REQUIRE(allocate(nullptr, GPUPRIM_U8, 65 * mebibyte - 1024) != nullptr);
  });
}

TEST_CASE("a pointer that is not in an array of the device is refused") {
  in_new_process([] {
    const Array words = allocate(nullptr, GPUPRIM_U32, 64);
    Keys host(64);
    gpuprim_array* array = nullptr;
    require_failure(gpuprim_array_wrap_device(nullptr, host.data(), GPUPRIM_U32, 64, &array), GPUPRIM_ERROR_ARGUMENT,
                    "not the address of an array");
    require_failure(gpuprim_array_wrap_device(nullptr, info_of(words.get()).data, GPUPRIM_U32, 65, &array),
                    GPUPRIM_ERROR_ARGUMENT, "has 256 bytes");
  });
}

TEST_CASE("threads send arrays of more and of less than the staging memory there and back") {
  in_new_process([] {
    constexpr std::array<size_t, 4> lengths{5 * mebibyte + 3, mebibyte, mebibyte / 3, 5};
    std::atomic<size_t> right{0};
    std::vector<std::jthread> threads;
    threads.reserve(lengths.size());
    for (const size_t length : lengths) {
      threads.emplace_back([&, length] {
        const auto stream = create<Stream>(gpuprim_stream_create, nullptr);
        for (const uint64_t seed : {length, length + 1}) {
          const Keys words = random_keys(seed, length);
          if (download(upload(nullptr, words, stream.get()), stream.get()) == words) ++right;
        }
      });
    }
    threads.clear();
    REQUIRE(right == 2 * lengths.size());
  });
}

TEST_CASE("a device without a feature that is required is not offered, and the reason names it") {
  in_new_process([] {
    setenv("GPUPRIM_TEST_HIDE_FEATURES", "shaderInt8", 1);
    gpuprim_device* device = nullptr;
    require_failure(gpuprim_device_find("vulkan", &device), GPUPRIM_ERROR_NO_DEVICE, "the device lacks shaderInt8");
  });
}

TEST_CASE("a GPU with blocks of only 128 threads scans, but refuses to sort and so is incomplete") {
  in_new_process([] {
    *mock_vulkan() = {.max_threads = 128, .shared_bytes = 16384, .seems_hardware = 1};
    Keys words = random_keys(1, 30'000);
    const Array array = upload(nullptr, words);
    require_ok(gpuprim_scan(nullptr, array.get(), array.get(), nullptr));
    require_failure(gpuprim_sort(nullptr, array.get(), array.get(), nullptr), GPUPRIM_ERROR_UNSUPPORTED,
                    "lacks blocks of 256 threads");
    std::partial_sum(words.begin(), words.end(), words.begin());
    REQUIRE(download(array) == words);
    REQUIRE(default_device_info().incomplete != nullptr);
  });
}

TEST_CASE("a GPU with blocks of 256 threads and the least shared memory sorts") {
  in_new_process([] {
    *mock_vulkan() = {.max_threads = 256, .shared_bytes = 16384, .seems_hardware = 1};
    const Keys words = random_keys(1, 30'000);
    const Array array = upload(nullptr, words);
    require_ok(gpuprim_sort(nullptr, array.get(), array.get(), nullptr));
    REQUIRE(download(array) == sorted(words));
    REQUIRE(default_device_info().incomplete == nullptr);
  });
}

TEST_CASE("a device that is lost at a submission, even one that no call makes, fails every later call") {
  in_new_process([] {
    const Array counter = warm_counter();
    const int before = mock_submission_count();
    mock_vulkan()->fails_submissions = 1;
    const gpuprim_status status = increment(nullptr, counter);
    REQUIRE((status == GPUPRIM_OK || status == GPUPRIM_ERROR_DEVICE));
    REQUIRE(becomes_true([&] { return mock_submission_count() > before; }));
    require_lost_for_good(counter);
  });
}

TEST_CASE("a device that is lost during a wait fails every later call") {
  in_new_process([] {
    const Array counter = warm_counter();
    mock_vulkan()->fails_waits = 1;
    require_ok(increment(nullptr, counter));
    require_lost_for_good(counter);
  });
}

TEST_CASE("a program may exit with work queued, and release its handles in an exit handler") {
  in_new_process([] {
    static Array* keys = nullptr;
    static Event* event = nullptr;
    REQUIRE(std::atexit([] {
              const bool is_over = gpuprim_event_synchronize(event->get()) == GPUPRIM_OK;
              const bool is_refused = increment(nullptr, *keys) == GPUPRIM_ERROR_DEVICE;
              delete keys;
              delete event;
              if (!is_over || !is_refused) _exit(EXIT_FAILURE);
            }) == 0);
    keys = new Array(upload(nullptr, random_keys(1, 100'000)));
    event = new Event(create<Event>(gpuprim_event_create, nullptr));
    require_ok(gpuprim_scan(nullptr, keys->get(), keys->get(), nullptr));
    require_ok(gpuprim_event_record(nullptr, event->get()));
  });
}

TEST_CASE("after a fork the child is refused by name, and the parent goes on") {
  in_new_process([] {
    const Array counter = warm_counter();
    require_ok(increment(nullptr, counter));
    in_new_process([&] {
      require_failure(increment(nullptr, counter), GPUPRIM_ERROR_NO_DEVICE, "fork");
      // Drivers' own exit handlers wait for threads that the child does not have.
      _exit(EXIT_SUCCESS);
    });
    REQUIRE(download(counter) == Keys{1});
  });
}

}  // namespace gpuprim::test
