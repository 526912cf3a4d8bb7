// Streams and events.
#pragma once

#include <cstdint>
#include <string>

#include "gpuprim/cpp/array.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {

// A point in a stream's work.
class event : public detail::handle<gpuprim_event, gpuprim_event_retain, gpuprim_event_release> {
 public:
  using handle::handle;

  [[nodiscard]] static event create(device_ref device = {}) {
    return {adopt, detail::result_of<gpuprim_event*>(gpuprim_event_create, device.get())};
  }

  [[nodiscard]] bool reached() const { return detail::result_of<std::uint32_t>(gpuprim_event_query, get()) != 0; }
  void synchronize() const { throw_if_failed(gpuprim_event_synchronize(get())); }
  // Waits for both events.
  [[nodiscard]] double seconds_since(const event& start) const {
    return detail::result_of<double>(gpuprim_event_elapsed, start.get(), get());
  }
};

// An ordered queue of work on one device. An empty handle is the null stream of gpuprim.h.
class stream : public detail::handle<gpuprim_stream, gpuprim_stream_retain, gpuprim_stream_release> {
 public:
  using handle::handle;

  [[nodiscard]] static stream create(device_ref device = {}) {
    return {adopt, detail::result_of<gpuprim_stream*>(gpuprim_stream_create, device.get())};
  }
  // Calls on it check their arguments and compile their kernels, but run nothing.
  [[nodiscard]] static stream create_dry(device_ref device = {}) {
    return {adopt, detail::result_of<gpuprim_stream*>(gpuprim_stream_create_dry, device.get())};
  }
  // The caller's cudaStream_t, hipStream_t or VkCommandBuffer, which must outlive the handle. Keep one for each.
  [[nodiscard]] static stream wrap(void* native, device_ref device = {}) {
    return {adopt, detail::result_of<gpuprim_stream*>(gpuprim_stream_wrap, device.get(), native)};
  }
  [[nodiscard]] static stream default_of(device_ref device = {}) {
    return {adopt, detail::result_of<gpuprim_stream*>(gpuprim_stream_default, device.get())};
  }

  [[nodiscard]] device_ref device() const {
    return device_ref(detail::result_of<gpuprim_device*>(gpuprim_stream_device, get()));
  }
  [[nodiscard]] void* native() const { return detail::result_of<void*>(gpuprim_stream_native, get()); }

  // Both throw GPUPRIM_ERROR_DATA if finished work has met bad data; check() does not wait.
  void synchronize() const { throw_if_failed(gpuprim_stream_synchronize(get())); }
  void check() const { throw_if_failed(gpuprim_stream_check(get())); }
  [[nodiscard]] std::string last_error() const { return gpuprim_stream_last_error(get()); }

  void record(const event& point) const { throw_if_failed(gpuprim_event_record(get(), point.get())); }
  void wait(const event& point) const { throw_if_failed(gpuprim_stream_wait(get(), point.get())); }

  // An empty array goes back to the pool.
  void set_scratch(const array<void>& scratch) const {
    throw_if_failed(gpuprim_stream_set_scratch(get(), scratch.get()));
  }
  [[nodiscard]] std::uint64_t scratch_needed() const {
    return detail::result_of<std::uint64_t>(gpuprim_stream_scratch_needed, get());
  }
  // Lets go of what recorded work holds, and sets scratch_needed() back to 0.
  void reset() const { throw_if_failed(gpuprim_stream_reset(get())); }
};

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
