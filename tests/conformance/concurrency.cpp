// Several threads or processes on one device at once.
#include <doctest/doctest.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <list>
#include <thread>

#include "operand.hpp"
#include "plain.hpp"
#include "reference.hpp"
#include "support/sanitizers.hpp"

namespace gpuprim::test {
namespace {

constexpr size_t thread_count = 16;
constexpr uint64_t mebibyte = uint64_t{1} << 20U;

double load_seconds(const Device& device) {
  if (const char* chosen = std::getenv("GPUPRIM_TEST_LOAD_SECONDS")) return std::stod(chosen);
  return settings().full && !device.is_software_gpu() ? 60 : 1;
}

uint64_t worker_length(const Device& device) { return device.size_cap() / (device.is_real_gpu() ? 1 : 4); }

// A software driver compiles every kernel anew in each process.
std::span<const PlainCall> worker_calls(const Device& device) {
  return device.is_software_gpu() ? common_calls().first(2) : common_calls();
}

// Works in rounds for so many seconds, and at least once, and gives the number of calls. A round queues each primitive
// on new data, on a GPU many times over, before it waits: so its kernels meet those of other streams.
uint64_t keep_busy(Trial& trial, gpuprim_stream* stream, uint64_t length, double seconds,
                   std::span<const PlainCall> calls = common_calls()) {
  struct Job {
    Job(Trial& trial, const PlainCall& plain, PlainCall::Data data)
        : plain(plain),
          in(trial, "in", trial.random.one_in(4) ? View::host : View::allocated, std::move(data.in)),
          out(trial, plain.name, View::allocated, GPUPRIM_U32, data.out.size()),
          expected(std::move(data.out)) {}

    const PlainCall& plain;
    Operand in;
    Operand out;
    Items expected;
  };
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const uint64_t repeats = trial.device.is_real_gpu() && !settings().small ? 50 : 1;
  uint64_t made = 0;
  do {
    std::list<Job> jobs;
    for (const PlainCall& plain : calls)
      jobs.emplace_back(trial, plain, plain.draw(trial, length + trial.random.below(1000)));
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
      for (const Job& job : jobs) require_ok(job.plain.call(stream, job.in.get(), job.out.get()));
    }
    made += repeats * jobs.size();
    if (stream == nullptr) trial.device.synchronize();
    require_ok(gpuprim_stream_synchronize(trial.stream()));
    for (const Job& job : jobs) job.out.expect(job.expected);
  } while (std::chrono::steady_clock::now() < end);
  return made;
}

struct Memory {
  uint64_t pooled;
  uint64_t unfreed;    // by a trim
  uint64_t allocated;  // by malloc, and not freed
  uint64_t resident;
};

uint64_t pooled_bytes(const Device& device) {
  gpuprim_pool_info pool{sizeof pool};
  require_ok(gpuprim_device_get_pool_info(device.handle, &pool));
  return pool.used_bytes + pool.idle_bytes;
}

// The resident size is taken when the pool and the host's allocator have given back what is idle.
Memory measure_memory(const Device& device) {
  Memory memory{.pooled = pooled_bytes(device)};
  require_ok(gpuprim_device_trim(device.handle));
  memory.unfreed = pooled_bytes(device);
  const struct mallinfo2 heap = mallinfo2();
  memory.allocated = heap.uordblks + heap.hblkhd;
  malloc_trim(0);
  std::FILE* sizes = std::fopen("/proc/self/statm", "re");
  expect(sizes != nullptr, "cannot open /proc/self/statm");
  const bool is_read = std::fscanf(sizes, "%*u %" SCNu64, &memory.resident) == 1;
  std::fclose(sizes);
  expect(is_read, "cannot read /proc/self/statm");
  memory.resident *= sysconf(_SC_PAGESIZE);
  return memory;
}

// Throws what the first of them threw.
void on_threads(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (size_t k = 0; k < count; ++k) {
    threads.emplace_back([&, k] {
      try {
        work(k);
      } catch (...) {
        errors[k] = std::current_exception();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs this program's worker on one device. Returns its wait status.
int run_worker(const Device& device, uint64_t seed) {
  std::vector<std::string> arguments{"gpuprim-conformance", "--test-case=worker process", "--no-skip", "--minimal"};
  std::vector<std::string> variables{"GPUPRIM_BACKEND=" + device.name, "GPUPRIM_TEST_SEED=" + std::to_string(seed),
                                     settings().small ? "GPUPRIM_TEST_SMALL=1" : "GPUPRIM_TEST_SMALL=0",
                                     "GPUPRIM_TEST_LOAD_SECONDS=" + std::to_string(load_seconds(device))};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("GPUPRIM_TEST_") || variable.starts_with("GPUPRIM_BACKEND=")) continue;
    variables.emplace_back(variable);
  }
  pid_t child = 0;
  expect(posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, null_terminated(arguments).data(),
                     null_terminated(variables).data()) == 0,
         "cannot start a worker process");
  int status = 0;
  expect(waitpid(child, &status, 0) == child, "cannot wait for a worker process");
  return status;
}

}  // namespace

TEST_CASE("threads work at once on their own streams, in memory that stays flat") {
  run_case("load of 16 threads on their own streams", [](Trial& shared) {
    const Device& device = shared.device;
    std::list<Trial> owned;
    std::vector<Trial*> trials;
    trials.reserve(thread_count);
    for (size_t k = 0; k < thread_count; ++k)
      trials.push_back(&owned.emplace_back(device, "thread " + std::to_string(k)));
    std::atomic<uint64_t> calls = 0;
    const auto work_for = [&](double seconds) {
      on_threads(thread_count, [&](size_t k) {
        calls += keep_busy(*trials[k], trials[k]->stream(), device.size_cap() / thread_count, seconds);
      });
      return measure_memory(device);
    };
    // The first stretch loads the kernels, and lets every cache and allocator reach its size.
    work_for(0);
    const Memory warm = work_for(load_seconds(device) / 4);
    calls = 0;
    const Memory last = work_for(load_seconds(device));
    std::printf("%s: %" PRIu64 " calls in %g s; KiB before and after:", device.name.c_str(), calls.load(),
                load_seconds(device));
    const auto print = [&](const char* name, uint64_t Memory::* size) {
      std::printf(" %s %" PRIu64 " %" PRIu64, name, warm.*size >> 10U, last.*size >> 10U);
    };
    print("pool", &Memory::pooled);
    print("heap", &Memory::allocated);
    print("resident", &Memory::resident);
    std::puts("");
    expect(last.unfreed == warm.unfreed, "the pool has memory that a trim does not free");
    // A pool may keep 64 MiB idle, or as much as was ever in use, which depends on how the threads meet.
    expect(last.pooled <= 2 * std::max(warm.pooled, 64 * mebibyte), "the pool has grown");
    // A sanitizer holds freed memory back.
    if (is_sanitized) return;
    expect(last.allocated <= warm.allocated + 8 * mebibyte, "the heap has grown");
    // A trim leaves each thread's arena what is free at its end, which varies by many megabytes.
    expect(last.resident <= warm.resident + thread_count * 16 * mebibyte, "the process has grown");
  });
}

TEST_CASE("threads share the default stream") {
  run_case("threads on the default stream", [](Trial& shared) {
    on_threads(thread_count, [&](size_t k) {
      Trial trial(shared.device, "thread " + std::to_string(k));
      keep_busy(trial, nullptr, trial.device.size_cap() / thread_count, trial.device.is_real_gpu() ? 1 : 0);
    });
  });
}

TEST_CASE("a handle is made, used and released on three threads") {
  run_case("handles across threads", [](Trial& trial) {
    const Items keys = trial.input(GPUPRIM_U32, 20'000);
    const Operand out(trial, "out", View::allocated, keys.type(), keys.size());
    Stream stream;
    Array in;
    on_threads(1, [&](size_t) {
      stream = create<Stream>(gpuprim_stream_create, trial.device.handle);
      in = trial.upload(keys);
    });
    const auto done = create<Event>(gpuprim_event_create, trial.device.handle);
    on_threads(1, [&](size_t) {
      require_ok(gpuprim_sort(stream.get(), in.get(), out.get(), nullptr));
      require_ok(gpuprim_event_record(stream.get(), done.get()));
    });
    on_threads(1, [&](size_t) {
      in.reset();
      stream.reset();
    });
    require_ok(gpuprim_stream_wait(trial.stream(), done.get()));
    out.expect(keys.gather(reference::sorted_indices(keys)));
  });
}

TEST_CASE("processes that share a device all finish") {
  run_case("load of 8 processes at once", [](Trial& trial) {
    // This leaves the kernels in the cache, so that the workers spend their time on the device.
    keep_busy(trial, trial.stream(), worker_length(trial.device), 0, worker_calls(trial.device));
    on_threads(8, [&](size_t k) {
      const int status = run_worker(trial.device, settings().seed * 8 + k);
      expect(status == 0, "a worker ended with wait status " + std::to_string(status));
    });
  });
}

// Started by the test above.
TEST_CASE("worker process" * doctest::skip()) {
  run_case("worker process", [](Trial& trial) {
    // The signal ends a worker that makes no progress, which fails the test.
    const double seconds = load_seconds(trial.device);
    alarm(600 + static_cast<unsigned>(seconds));
    keep_busy(trial, trial.stream(), worker_length(trial.device), seconds, worker_calls(trial.device));
    alarm(0);
  });
}

}  // namespace gpuprim::test
