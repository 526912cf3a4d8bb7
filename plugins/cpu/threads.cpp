#include "threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#include <future>
#include <thread>

#include "support/sanitizers.hpp"

namespace gpuprim::cpu {
namespace {

// Exit handlers may still make calls after oneTBB's static objects are destroyed. This one is made after them, so it is
// destroyed first.
std::atomic<bool> exiting = false;
const struct ExitWatch {
  ~ExitWatch() { exiting = true; }
} exit_watch;

// To be asked before any use of oneTBB.
bool may_use_threads() {
  // A forked child inherits oneTBB's locks and its record of the threads, but not the threads.
  static std::atomic<bool> forked = false;
  static const bool watching = pthread_atfork(nullptr, nullptr, [] { forked = true; }) == 0;
  return watching && !forked && !exiting;
}

#if GPUPRIM_THREAD_SANITIZER
// The sanitizer cannot see the synchronisation inside a prebuilt oneTBB, so it watches our work on plain threads.
size_t most_threads() { return 4; }

void run_turns(size_t turns, const auto& body) {
  std::vector<std::future<void>> others;
  for (size_t turn = 1; turn < turns; ++turn) others.push_back(std::async(std::launch::async, body, turn));
  body(0);
  for (std::future<void>& other : others) other.get();
}
#else
size_t most_threads() { return tbb::this_task_arena::max_concurrency(); }

// Isolated, so that a thread that waits here does not take up one of the application's tasks, which might call the
// library again while this call holds its locks.
void run_turns(size_t turns, const auto& body) {
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, turns, body, tbb::simple_partitioner()); });
}
#endif

// If oneTBB's start fails, its next use waits for that start for ever. So it gets one try.
bool have_threads_started() {
  static const bool started = [] {
    try {
      run_turns(most_threads(), [](size_t /*turn*/) {});
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }();
  return started;
}

}  // namespace

size_t threads_for(uint64_t items) {
  const uint64_t useful = items / kItemsPerThread;
  if (useful < 2 || !may_use_threads() || !have_threads_started()) return 1;
  return std::min<uint64_t>(useful, most_threads());
}

void run_members(size_t members, Callback<size_t> body) {
  if (members == 1) return body(0);
  std::atomic<size_t> started = 0;
  std::atomic<size_t> finished = 0;
  const auto run_next = [&](size_t /*turn*/) {
    body(started++);
    ++finished;
  };
  try {
    run_turns(members, run_next);
  } catch (const std::exception&) {
    if (finished != started) throw;
    // No member failed, so oneTBB could not get a thread or memory.
    while (started < members) run_next(0);
  }
}

void share_tasks(size_t members, uint64_t tasks, Callback<size_t, uint64_t> body) {
  if (members == 1 || tasks <= 1) {
    for (uint64_t task = 0; task < tasks; ++task) body(0, task);
    return;
  }
  std::atomic<uint64_t> next = 0;
  run_members(std::min<uint64_t>(members, tasks), [&](size_t member) {
    for (uint64_t task = next++; task < tasks; task = next++) body(member, task);
  });
}

// Tasks are taken in order, so a member waits only for members that are running.
void share_in_turns(size_t members, uint64_t tasks, Callback<size_t, uint64_t, Phase> body) {
  std::atomic<uint64_t> turn = 0;
  std::atomic<bool> failed = false;
  share_tasks(members, tasks, [&](size_t member, uint64_t task) {
    try {
      body(member, task, Phase::kBefore);
      while (turn != task) {
        if (failed) return;
        std::this_thread::yield();
      }
      body(member, task, Phase::kInTurn);
      turn = task + 1;
      body(member, task, Phase::kAfter);
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

}  // namespace gpuprim::cpu
