// Our side of the comparison: one device of gpuprim, and how data and timers reach it.
#pragma once

#include <gpuprim/gpuprim.h>

#include <functional>
#include <memory>
#include <string>

#include "gpu.hpp"

namespace bench {

// Throws gpuprim's message unless `status` is success.
void check(gpuprim_status status);

using Call = std::function<gpuprim_status(gpuprim_stream*)>;

using Array = std::shared_ptr<gpuprim_array>;

// The array that create(arguments..., &array) makes.
template <class Create, class... Arguments>
Array make_array(Create create, Arguments... arguments) {
  gpuprim_array* array = nullptr;
  check(create(arguments..., &array));
  return {array, gpuprim_array_release};
}

using Segments = std::shared_ptr<gpuprim_segments>;

template <class Create, class... Arguments>
Segments make_segments(Create create, Arguments... arguments) {
  gpuprim_segments* segments = nullptr;
  check(create(arguments..., &segments));
  return {segments, gpuprim_segments_release};
}

// Items in the memory of the peer's GPU, where data is generated and results are compared.
struct Buffer {
  gpuprim_type type;
  uint64_t length;
  gpu::Memory memory = gpu::allocate(bytes());

  [[nodiscard]] uint64_t bytes() const { return length * gpuprim_type_size(type); }
  [[nodiscard]] void* data() const { return memory.get(); }
  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data());
  }
  [[nodiscard]] Buffer first(uint64_t count) const { return {type, count, memory}; }
  [[nodiscard]] Buffer after(uint64_t count) const {
    return {type, length - count, {memory, as<std::byte>() + count * gpuprim_type_size(type)}};
  }
};

class Backend {
 public:
  // `name` is written as for gpuprim_device_find. The peer's GPU becomes current: the same one for "cuda:N", and
  // otherwise the first.
  static std::unique_ptr<Backend> open(const std::string& name);

  virtual ~Backend() = default;

  [[nodiscard]] const gpuprim_device_info& info() const { return info_; }
  [[nodiscard]] const std::string& peer_device() const { return peer_device_; }
  [[nodiscard]] gpuprim_device* device() const { return device_; }
  [[nodiscard]] gpuprim_stream* stream() const { return stream_; }
  [[nodiscard]] const gpu::Timer& peer_timer() const { return peer_timer_; }

  // False once a fault has left either side's device unusable.
  [[nodiscard]] bool usable() const;

  // An array of the device with the items of `buffer`, which must outlive it, and as far off alignment.
  [[nodiscard]] virtual Array mirror(const Buffer& buffer) const = 0;
  // The same for a buffer whose items are to be set to bytes of `poison`.
  [[nodiscard]] virtual Array poisoned_mirror(const Buffer& buffer, uint8_t poison) const = 0;
  // Brings `buffer` up to date with its mirror, which may be longer.
  virtual void fetch(const Array& mirror, const Buffer& buffer) const = 0;
  // As gpu::Timer::seconds, for work on `stream`.
  virtual double seconds(const std::function<void()>& work) const = 0;
  // How many kernels, fills and copies the call queues.
  [[nodiscard]] virtual int count_launches(const Call& call) const = 0;

 protected:
  Backend(gpuprim_device* device, uint32_t peer_ordinal);

 private:
  gpuprim_device* device_;
  gpuprim_device_info info_;
  gpuprim_stream* stream_ = nullptr;
  std::string peer_device_;
  gpu::Timer peer_timer_;
};

}  // namespace bench
