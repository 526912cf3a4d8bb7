// A stream: the plugin's queue, and what the library keeps beside it.
#pragma once

#include <gpuprim/plugin.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "api/boundary.hpp"
#include "api/device.hpp"
#include "api/storage.hpp"
#include "api/trace.hpp"

namespace gpuprim {

enum class StreamKind : uint8_t {
  created,
  wrapped,
  dry,
  shared  // a default stream: any thread may use it, and it is never destroyed
};

}  // namespace gpuprim

struct gpuprim_stream : gpuprim::Counted {
 public:
  gpuprim_stream(gpuprim_device& device, gpuprim::StreamKind kind, void* native = nullptr);
  gpuprim_stream(const gpuprim_stream&) = delete;
  gpuprim_stream& operator=(const gpuprim_stream&) = delete;
  ~gpuprim_stream();

  [[nodiscard]] gpuprim_device& device() const { return device_; }
  [[nodiscard]] gpuprim::StreamId id() const { return id_; }
  [[nodiscard]] bool is_dry() const { return kind_ == gpuprim::StreamKind::dry; }
  [[nodiscard]] bool is_shared() const { return kind_ == gpuprim::StreamKind::shared; }

  // The right to use the plugin's stream, and the members that say so. Only a shared stream has anything to lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock();
  // The same for a primitive. Those on a host device run side by side, unless they share the caller's scratch.
  [[nodiscard]] std::unique_lock<std::mutex> lock_for_call();

  // These need the lock.
  [[nodiscard]] void* plugin_stream() const { return plugin_stream_; }
  [[nodiscard]] uint64_t recording() const;
  [[nodiscard]] const std::optional<gpuprim::Range>& caller_scratch() const { return caller_scratch_; }
  void hold(const std::shared_ptr<gpuprim::Storage>& storage) { held_storage_.insert(storage); }
  gpuprim_memory recording_scratch(uint64_t recording, uint64_t bytes);

  void set_scratch(std::optional<gpuprim::Range> scratch);
  void note_scratch_needed(uint64_t bytes);
  [[nodiscard]] uint64_t scratch_needed() const { return scratch_needed_; }
  void reset();

  gpuprim::Block& status_word();
  void check_status_word();

  void set_error(const char* message);
  const char* copy_error(gpuprim::Message& copy);

 private:
  gpuprim_device& device_;
  gpuprim::StreamKind kind_;
  gpuprim::StreamId id_;
  void* plugin_stream_ = nullptr;

  std::mutex mutex_;
  std::optional<gpuprim::Range> caller_scratch_;
  std::atomic<bool> has_caller_scratch_{false};
  std::atomic<uint64_t> scratch_needed_{0};
  std::set<std::shared_ptr<gpuprim::Storage>> held_storage_;
  std::multimap<uint64_t, gpuprim::Lease> held_scratch_;  // by recording

  std::mutex report_mutex_;  // for the two below, which must not wait for a call that is running
  gpuprim::Lease status_word_;
  std::string error_;
};

namespace gpuprim {

// The stream that a caller's argument names, null being the default device's. Its device is not lost.
gpuprim_stream& usable_stream(gpuprim_stream* stream);

// Where calls with a null stream run when stand_in_device() takes them. The default stream reports for it.
gpuprim_stream& stand_in_stream();

void set_stream_error(gpuprim_stream* stream, const char* message) noexcept;

// For an entry point that takes a stream, which also keeps the message. It is traced under the name of its caller.
template <class Body>
gpuprim_status at_boundary(gpuprim_stream* stream, const Body& body,
                           const char* function = __builtin_FUNCTION()) noexcept {
  Trace trace(function);
  return status_of(body, [&](const char* message) {
    set_last_error(message);
    set_stream_error(stream, message);
    trace.note_failure(message);
  });
}

}  // namespace gpuprim
