#include "tests/faults/injector.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "tests/real_threads.hpp"

namespace gpuprim::test {
namespace {

std::atomic<int64_t> live_blocks = 0;
std::atomic<int64_t> live_objects = 0;
std::atomic<bool> is_armed = false;
thread_local int driver_depth = 0;

struct Attempt {
  const Injection* injection = nullptr;
  std::map<Site, uint64_t> visits;
  Damage damage;

  bool fails(Site site) {
    if (injection == nullptr) return false;
    if (damage.site) {
      // What keeps a thread from starting is a lack of memory for its stack.
      const bool follows = damage.site->fault == Fault::thread && site.fault == Fault::host_memory;
      return injection->lasts && (site.fault == damage.site->fault || follows);
    }
    site.visit = visits[site]++;
    if (site.fault == Fault::host_memory && site.visit >= injection->most_host_visits) return false;
    if (injection->tried.contains(site)) return false;
    damage.site = site;
    return true;
  }
};

std::mutex mutex;
Attempt attempt;

[[gnu::noinline]] bool fails(Fault fault, const void* code) {
  if (!is_armed || driver_depth != 0 || fault == Fault::none) return false;
  const DriverCall own_allocations;
  const std::lock_guard lock(mutex);
  // A thread's descriptor lies at a fixed distance from its stack.
  const uintptr_t depth = pthread_self() - reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (attempt.fails({fault, reinterpret_cast<uintptr_t>(code), depth, live_objects, 0})) return true;
  if (fault == Fault::launch) ++attempt.damage.launches;
  return false;
}

void* aligned_block(size_t alignment, size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, alignment, bytes) == 0 ? block : nullptr;
}

void* try_new(size_t bytes, std::align_val_t alignment, const void* code) {
  if (fails(Fault::host_memory, code)) return nullptr;
  void* block = aligned_block(std::max(static_cast<size_t>(alignment), alignof(std::max_align_t)), bytes);
  if (block != nullptr && driver_depth == 0) ++live_blocks;
  return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

void delete_block(void* block) {
  if (block != nullptr && driver_depth == 0) --live_blocks;
  std::free(block);
}

struct DriverThread {
  void* (*start)(void*);
  void* argument;

  static void* run(void* pointer) {
    driver_depth = 1;
    const DriverThread thread = *static_cast<DriverThread*>(pointer);
    delete static_cast<DriverThread*>(pointer);
    return thread.start(thread.argument);
  }
};

}  // namespace

const char* name_of(Fault fault) {
  static constexpr std::array<const char*, static_cast<size_t>(Fault::count)> names{
      "none", "host memory", "device memory", "pinned memory", "thread", "compile",
      "load", "create",      "launch",        "enqueue",       "wait"};
  return names.at(static_cast<size_t>(fault));
}

void arm(const Injection* injection) {
  const std::lock_guard lock(mutex);
  attempt.injection = injection;
  is_armed = true;
}

Damage disarm() {
  is_armed = false;
  const DriverCall own_allocations;
  const std::lock_guard lock(mutex);
  return std::exchange(attempt, {}).damage;
}

Holdings holdings() { return {live_blocks, live_objects}; }

}  // namespace gpuprim::test

using namespace gpuprim::test;

bool gpuprim_test_enter_driver(Fault fault) {
  const bool result = fails(fault, __builtin_return_address(0));
  ++driver_depth;
  return result;
}

void gpuprim_test_leave_driver() { --driver_depth; }

void gpuprim_test_count_objects(int change) { live_objects += change; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)

// The memory of a device that is the host.
extern "C" void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return fails(Fault::device_memory, __builtin_return_address(0)) ? nullptr : aligned_block(alignment, bytes);
}

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                              void* argument) noexcept {
  if (fails(Fault::thread, __builtin_return_address(0))) return EAGAIN;
  const auto next = real_pthread_create();
  if (driver_depth == 0) return next(thread, attributes, start, argument);
  return next(thread, attributes, DriverThread::run, new (std::nothrow) DriverThread{start, argument});
}

// A sanitizer's runtime has every form, so none is left to forward to another.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUPRIM_REPLACE(NEW, DELETE)                                                                                  \
  void* NEW(size_t bytes) { return or_throw(try_new(bytes, {}, __builtin_return_address(0))); }                       \
  void* NEW(size_t bytes, std::align_val_t to) { return or_throw(try_new(bytes, to, __builtin_return_address(0))); }  \
  void* NEW(size_t bytes, const std::nothrow_t&) noexcept { return try_new(bytes, {}, __builtin_return_address(0)); } \
  void* NEW(size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {                                      \
    return try_new(bytes, to, __builtin_return_address(0));                                                           \
  }                                                                                                                   \
  void DELETE(void* block) noexcept { delete_block(block); }                                                          \
  void DELETE(void* block, size_t) noexcept { delete_block(block); }                                                  \
  void DELETE(void* block, std::align_val_t) noexcept { delete_block(block); }                                        \
  void DELETE(void* block, size_t, std::align_val_t) noexcept { delete_block(block); }
// NOLINTEND(bugprone-macro-parentheses)

GPUPRIM_REPLACE(operator new, operator delete)
GPUPRIM_REPLACE(operator new[], operator delete[])

#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
