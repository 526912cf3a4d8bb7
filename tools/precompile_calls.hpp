// The calls that `gpuprim precompile` makes. docs/backends.md lists them.
#pragma once

#include "commands.hpp"

namespace gpuprim::tool {

// No kernel depends on an array's address or length, except that a sort has other kernels from 2^32 items on.
constexpr uint64_t short_length = 1U << 20U;
constexpr uint64_t long_length = uint64_t{1} << 33U;

// The stream and the operands of one call.
class Dry {
 public:
  explicit Dry(gpuprim_device* device) : stream_(create<Stream>(gpuprim_stream_create_dry, device)) {}

  [[nodiscard]] gpuprim_stream* stream() const { return stream_.get(); }

  // Null for a type of 0.
  gpuprim_array* items(gpuprim_type type, uint64_t length = short_length) {
    return type != 0 ? arrays_.emplace_back(placeholder(type, length)).get() : nullptr;
  }

  gpuprim_double_buffer* buffer(gpuprim_type type, uint64_t length) {
    if (type == 0) return nullptr;
    return buffers_
        .emplace_back(create<DoubleBuffer>(gpuprim_double_buffer_create, items(type, length), items(type, length)))
        .get();
  }

  template <class Function, class... Arguments>
  const gpuprim_segments* segments(Function function, Arguments... arguments) {
    return segments_.emplace_back(create<Segments>(function, arguments...)).get();
  }

 private:
  Stream stream_;
  std::vector<Array> arrays_;
  std::vector<DoubleBuffer> buffers_;
  std::vector<Segments> segments_;
};

struct Call {
  std::string name;
  std::function<gpuprim_status(Dry&)> make;
};

using Calls = std::vector<Call>;

Calls list_calls();

}  // namespace gpuprim::tool
