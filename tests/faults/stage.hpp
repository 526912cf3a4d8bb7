// The arrays and the stream of one attempt at a call, and what the call did to them.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "tests/conformance/handles.hpp"
#include "tests/faults/injector.hpp"
#include "tests/keys.hpp"

namespace gpuprim::test {

enum class Placement : uint8_t {
  device,
  host,
  strided,       // every other item of a host array
  host_results,  // inputs and long outputs on the device, and single results on the host
  chunked        // host arrays, and a pool too small for them
};

enum class Form : uint8_t { whole, rows, offsets, ranges, runs };

struct Setting {
  Placement placement;
  Form form;
  uint64_t length;
};

// "on host arrays, by rows, 5000 items"
std::string describe(const Setting& setting);

struct Outcome {
  gpuprim_status status = GPUPRIM_OK;
  std::string message;
  Damage damage;
  bool inputs_changed = false;
  bool outputs_changed = false;
  Keys outputs;
};

// All items are u32. The same requests give the same data on every stage.
class Stage {
 public:
  Stage(gpuprim_device* device, const Setting& setting, const Injection* injection, bool dry = false);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  gpuprim_device* const device;
  const uint64_t length;

  // Items below `bound`.
  gpuprim_array* input(uint32_t bound = UINT32_MAX) { return place(draw(bound), false); }
  gpuprim_array* sorted_input() { return place(ramp(length, 2, 3), false); }
  gpuprim_array* in_place(uint32_t bound = UINT32_MAX) { return place(draw(bound), true); }
  gpuprim_array* output(uint64_t count) { return place(Keys(count, 0xDEADBEEF), true); }
  gpuprim_array* output() { return output(length); }

  // Null for Form::whole, which counts as one segment.
  const gpuprim_segments* segments();
  [[nodiscard]] uint64_t segment_count() const;

  // Only `work` meets faults.
  template <class Work>
  void attempt(const Work& work) {
    arm(injection_);
    outcome_.status = work();
    outcome_.damage = disarm();
  }

  template <class Primitive, class... Arguments>
  void call(Primitive primitive, Arguments... arguments) {
    attempt([&] { return primitive(stream(), arguments...); });
  }

  [[nodiscard]] gpuprim_stream* stream() const { return stream_.get(); }

  // Waits, and reads the arrays back.
  Outcome finish();

 private:
  struct Placed {
    Keys before;
    Keys on_host;
    bool is_output;
    bool is_on_device = false;
    Array array;
  };

  // Item i is first + i * step / divisor.
  static Keys ramp(uint64_t count, uint64_t step, uint64_t divisor = 1, uint64_t first = 0);
  Keys draw(uint32_t bound);
  gpuprim_array* place(const Keys& items, bool is_output);

  Setting setting_;
  const Injection* injection_;
  Stream stream_;
  std::list<Placed> placed_;
  Segments segments_;
  Outcome outcome_;
};

}  // namespace gpuprim::test
