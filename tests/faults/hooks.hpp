// How a mock of a driver lets the program that loads it fail its calls and count its objects. In a program without
// tests/faults/injector.cpp the hooks are null, and nothing fails.
#pragma once

#include <cstdint>

namespace gpuprim::test {

enum class Fault : uint8_t {
  none,  // a call that cannot be failed
  host_memory,
  device_memory,
  pinned_memory,
  thread,
  compile,
  load,
  create,   // of a stream, an event or another small object
  launch,   // of a kernel
  enqueue,  // of a copy, a fill or an event
  wait,     // or a query
  count
};

}  // namespace gpuprim::test

extern "C" {
// Whether the call is to fail.
[[gnu::weak, gnu::visibility("default")]] bool gpuprim_test_enter_driver(gpuprim::test::Fault fault);
[[gnu::weak, gnu::visibility("default")]] void gpuprim_test_leave_driver();
[[gnu::weak, gnu::visibility("default")]] void gpuprim_test_count_objects(int change);
}

namespace gpuprim::test {

// While it lives, what this thread allocates is the driver's: it neither fails nor counts.
class DriverCall {
 public:
  [[gnu::always_inline]] explicit DriverCall(Fault fault = Fault::none)
      : fails_(gpuprim_test_enter_driver != nullptr && gpuprim_test_enter_driver(fault)) {}
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall() {
    if (gpuprim_test_leave_driver != nullptr) gpuprim_test_leave_driver();
  }

  [[nodiscard]] bool fails() const { return fails_; }

 private:
  bool fails_;
};

inline void count_objects(int change) {
  if (gpuprim_test_count_objects != nullptr) gpuprim_test_count_objects(change);
}

}  // namespace gpuprim::test
