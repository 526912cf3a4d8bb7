// Copies, on one device or between two.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "api/call.hpp"

namespace gpuprim {

// Moves items between two arrays of one type and length that live on different devices, through host memory.
// Every step is prepared before the first one runs.
class Bridge {
 public:
  // Whether the arrays need one. `stream`, if there is one, must be on the device of either.
  static bool is_needed(const gpuprim_stream* stream, const Array& a, const Array& b);

  // It reads the counts of prefixes at once.
  Bridge(gpuprim_stream* stream, const Operand& a, const Operand& b);

  // A host array that will hold the items of `from`.
  const Array& fetch(const Operand& from);
  void deliver(const Array& fetched, const Operand& to);
  void run();

 private:
  [[nodiscard]] gpuprim_stream& stream_for(const Array& array) const;
  [[nodiscard]] uint64_t read_count(const Operand& operand) const;
  const Array& counted_items(const Array& array);

  struct Step {
    Step(gpuprim_stream& stream, const Operand& from, const Operand& to);
    Call call;
    bool is_dry;
  };

  gpuprim_stream* stream_;
  bool is_dry_;
  uint64_t length_ = 0;
  std::vector<std::unique_ptr<std::byte[]>> buffers_;
  std::list<Array> arrays_;
  std::list<Step> steps_;
};

}  // namespace gpuprim
