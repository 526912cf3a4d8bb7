// First calls, forks, exits and limits. Each test runs in a child, so this program itself never loads a plugin.
#include "tests/cuda/process.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <latch>
#include <numeric>
#include <thread>

#include "fixture.hpp"
#include "support/sanitizers.hpp"
#include "tests/real_threads.hpp"

namespace {
bool threads_are_refused = false;
}

// Stands in for a limit on threads, which root would be exempt from.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" GPUPRIM_API int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                                          void* argument) noexcept {
  if (threads_are_refused) return EAGAIN;
  return gpuprim::test::real_pthread_create()(thread, attributes, start, argument);
}

namespace gpuprim::test {
namespace {

// Enough items for the CPU plugin to use its threads.
bool sorts_on(gpuprim_device* device) {
  Ints expected(300'000);
  std::iota(expected.begin(), expected.end(), 0);
  Ints items(expected.rbegin(), expected.rend());
  const auto stream = create<Stream>(gpuprim_stream_default, device);
  const Array keys = wrap(items);
  return gpuprim_sort(stream.get(), keys.get(), keys.get(), nullptr) == GPUPRIM_OK && items == expected;
}

void require_lost(gpuprim_status status) {
  REQUIRE(status == GPUPRIM_ERROR_NO_DEVICE);
  require_mention(gpuprim_last_error(), "fork");
}

// Handles of every kind, with work queued on them.
struct Handles {
  explicit Handles(gpuprim_device* device)
      : stream(create<Stream>(gpuprim_stream_create, device)),
        event(create<Event>(gpuprim_event_create, device)),
        keys(upload({3, 1, 2}, device)) {
    require_ok(gpuprim_sort(stream.get(), keys.get(), keys.get(), nullptr));
    require_ok(gpuprim_event_record(stream.get(), event.get()));
  }

  Stream stream;
  Event event;
  Array keys;
};

// The child must exit with 0, and write nothing.
void require_silent_exit(const std::function<void()>& body) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = start_process([&] {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    unsetenv("GPUPRIM_LOG");
    body();
  });
  close(ends[1]);
  std::array<char, 4096> output{};
  const ssize_t bytes = ::read(ends[0], output.data(), output.size() - 1);
  close(ends[0]);
  CHECK_MESSAGE(bytes == 0, std::string(output.data()));
  require_success(child);
}

void keep_to_one_core() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  REQUIRE(sched_setaffinity(0, sizeof cores, &cores) == 0);
}

// The status of `call`, made while the address space may grow by only `bytes`.
gpuprim_status with_memory_limit(uint64_t bytes, const std::function<gpuprim_status()>& call) {
  std::array<char, 32> pages{};
  std::FILE* sizes = std::fopen("/proc/self/statm", "re");
  REQUIRE(sizes != nullptr);
  REQUIRE(std::fgets(pages.data(), pages.size(), sizes) != nullptr);
  std::fclose(sizes);
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_AS, &before) == 0);
  const rlimit tight{std::strtoull(pages.data(), nullptr, 10) * sysconf(_SC_PAGESIZE) + bytes, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  const gpuprim_status status = call();
  REQUIRE(setrlimit(RLIMIT_AS, &before) == 0);
  return status;
}

}  // namespace

// A sanitizer's runtime does not survive the limit.
TEST_CASE("a sort on the CPU that is refused for lack of memory has written nothing" * doctest::skip(is_sanitized)) {
  in_new_process([] {
    setenv("GPUPRIM_BACKEND", "cpu", 1);
    keep_to_one_core();
    // The many equal keys come last, so that the largest bucket is met when the others are in the output.
    Ints unsorted(500'000);
    for (int k = 0; k < std::ssize(unsorted); ++k) unsorted[k] = k % 2 == 0 ? -k : 1'000'000;
    Ints items = unsorted;
    Ints places(items.size());
    const Array keys = wrap(items);
    const Array indices = wrap(places);
    const gpuprim_sort_options options{.size = sizeof options, .indices = indices.get()};
    const auto sort = [&] { return gpuprim_sort(nullptr, keys.get(), keys.get(), &options); };
    require_ok(gpuprim_device_trim(nullptr));

    int refusals = 0;
    for (uint64_t bytes = 1U << 20U;; bytes += 1U << 18U) {
      items = unsorted;
      const gpuprim_status status = with_memory_limit(bytes, sort);
      if (status == GPUPRIM_OK) break;
      REQUIRE(status == GPUPRIM_ERROR_MEMORY);
      REQUIRE((items == unsorted));
      ++refusals;
    }
    REQUIRE(refusals > 0);
    REQUIRE(std::is_sorted(items.begin(), items.end()));
  });
}

TEST_CASE("the CPU works alone when it can start no thread") {
  in_new_process([] {
    setenv("GPUPRIM_BACKEND", "cpu", 1);
    threads_are_refused = true;
    REQUIRE(sorts_on(nullptr));
    REQUIRE(sorts_on(nullptr));
  });
}

TEST_CASE("16 threads make their first call together") {
  in_new_process([] {
    setenv("GPUPRIM_BACKEND", "cpu", 1);
    std::array<bool, 16> right{};
    std::latch ready(right.size());
    std::array<std::thread, right.size()> threads;
    for (size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::thread([&, k] {
        ready.arrive_and_wait();
        right[k] = sorts_on(nullptr);
      });
    }
    for (std::thread& thread : threads) thread.join();
    REQUIRE(std::count(right.begin(), right.end(), false) == 0);
  });
}

TEST_CASE("with GPUPRIM_BACKEND set, the CPU does not stand in for the default device") {
  in_new_process([] {
    mock::register_plugin();
    setenv("GPUPRIM_BACKEND", "mock,cpu", 1);
    Ints items{3, 1, 2};
    require_ok(gpuprim_sort(nullptr, wrap(items).get(), wrap(items).get(), nullptr));
    REQUIRE(text_of(items) == "1 2 3");
    REQUIRE(mock::ledger().operations.size() == 1);
  });
}

TEST_CASE("an unknown backend fails a primitive, which writes nothing") {
  in_new_process([] {
    setenv("GPUPRIM_BACKEND", "abacus", 1);
    Ints items{3, 1, 2};
    REQUIRE(gpuprim_sort(nullptr, wrap(items).get(), wrap(items).get(), nullptr) == GPUPRIM_ERROR_NO_DEVICE);
    require_mention(gpuprim_last_error(), "GPUPRIM_BACKEND=abacus");
    require_mention(gpuprim_stream_last_error(nullptr), "GPUPRIM_BACKEND=abacus");
    REQUIRE(text_of(items) == "3 1 2");
  });
}

TEST_CASE("a fork before the first call that needs a device costs nothing") {
  in_new_process([] {
    Ints items{3, 1, 2};
    const Array negated = map(wrap(items).get(), "-x");
    REQUIRE(gpuprim_sort(nullptr, nullptr, nullptr, nullptr) == GPUPRIM_ERROR_ARGUMENT);
    in_new_process([&] {
      REQUIRE(sorts_on(mock::device()));
      require_mention(gpuprim_stream_last_error(nullptr), "`keys` is null");
      REQUIRE(read(negated) == "-3 -1 -2");
    });
  });
}

TEST_CASE("after a fork a GPU is refused by name, while the CPU and the parent go on") {
  in_new_process([] {
    auto handles = std::make_unique<Handles>(mock::device());
    REQUIRE(sorts_on(mock::cpu()));
    in_new_process([&] {
      gpuprim_array* array = nullptr;
      require_lost(gpuprim_sort(nullptr, handles->keys.get(), handles->keys.get(), nullptr));
      require_mention(gpuprim_stream_last_error(nullptr), "fork");
      require_lost(gpuprim_stream_synchronize(handles->stream.get()));
      require_lost(gpuprim_event_synchronize(handles->event.get()));
      require_lost(gpuprim_array_allocate(nullptr, GPUPRIM_U8, 1, &array));
      require_lost(gpuprim_device_trim(nullptr));
      handles.reset();
      REQUIRE(sorts_on(mock::cpu()));
      REQUIRE(read(generate(3, "i")) == "0 1 2");
      REQUIRE(gpuprim_stream_check(nullptr) == GPUPRIM_OK);
      REQUIRE(gpuprim_stream_synchronize(nullptr) == GPUPRIM_OK);
    });
    REQUIRE(read(handles->keys, handles->stream.get()) == "1 2 3");
  });
}

TEST_CASE("a program may exit with live handles") {
  require_silent_exit([] {
    const Handles on_gpu(mock::device());
    const Handles on_cpu(mock::cpu());
    std::exit(sorts_on(mock::cpu()) ? EXIT_SUCCESS : EXIT_FAILURE);
  });
}

TEST_CASE("an exit handler from before the first call may release handles, make calls and read errors") {
  require_silent_exit([] {
    static std::array<Handles*, 2> live{};
    REQUIRE(std::atexit([] {
              for (const Handles* handles : live) delete handles;
              const bool is_refused = gpuprim_device_count(nullptr) != GPUPRIM_OK && *gpuprim_last_error() != '\0';
              if (!is_refused || !sorts_on(mock::cpu())) _exit(EXIT_FAILURE);
            }) == 0);
    live = {new Handles(mock::device()), new Handles(mock::cpu())};
    REQUIRE(sorts_on(mock::cpu()));
  });
}

}  // namespace gpuprim::test
