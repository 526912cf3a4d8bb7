// A device of a plugin, with what the library keeps for it. Devices are never destroyed.
#pragma once

#include <gpuprim/plugin.h>

#include <atomic>
#include <mutex>
#include <string>

#include "api/pool.hpp"
#include "loader/catalog.hpp"
#include "loader/host.hpp"

namespace gpuprim {

enum class Origin : uint8_t { found, adopted, offline };

}  // namespace gpuprim

struct gpuprim_device {
 public:
  gpuprim_device(const gpuprim::loader::Device& found, gpuprim::Origin origin);

  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] gpuprim_device_info info() const;
  [[nodiscard]] bool is_host() const { return (found_.info.traits & GPUPRIM_TRAIT_HOST) != 0; }
  [[nodiscard]] const gpuprim_plugin& table() const { return table_; }
  [[nodiscard]] uint32_t ordinal() const { return found_.ordinal; }
  [[nodiscard]] gpuprim::Origin origin() const { return origin_; }

  // A driver does not survive a fork, nor an adopted device its release: then nothing may reach the plugin.
  [[nodiscard]] bool is_lost() const;
  void check_not_lost() const;
  // False if it had been released already.
  bool mark_released() { return !released_.exchange(true); }

  gpuprim::Pool& pool() { return pool_; }
  gpuprim_stream& default_stream();
  // Calls that work in chunks take turns, since each sizes its chunks as if it were alone.
  std::mutex& chunk_mutex() { return chunk_mutex_; }

  // Calls an entry of the plugin's table for this device.
  template <class Entry, class... Arguments>
  auto try_call(Entry gpuprim_plugin::* entry, Arguments... arguments) const {
    return (table_.*entry)(found_.ordinal, arguments...);
  }
  template <class Entry, class... Arguments>
  void call(Entry gpuprim_plugin::* entry, Arguments... arguments) const {
    check(try_call(entry, arguments...));
  }
  void check(gpuprim_status status) const { gpuprim::loader::check(table_, status); }

 private:
  gpuprim::loader::Device found_;
  gpuprim::Origin origin_;
  std::string name_;  // the plugin's does not outlive a release
  std::string label_;
  gpuprim_plugin table_;
  std::atomic<bool> released_{false};
  gpuprim::Pool pool_{*this};
  std::mutex chunk_mutex_;
  std::mutex default_stream_mutex_;
  std::atomic<gpuprim_stream*> default_stream_{nullptr};
};

namespace gpuprim {

gpuprim_device& default_device();

// The plugin of a backend, for the functions of that backend's own header.
const gpuprim_plugin& find_plugin(std::string_view backend);

// For a device that comes after the loading, and is in no list.
gpuprim_device& add_device(const loader::Device& described, Origin origin);

// Null until a call has asked for the default device and got one.
gpuprim_device* default_device_if_known() noexcept;

// The device that a caller's argument names, null being the default one. It is not lost.
gpuprim_device& named_device(gpuprim_device* device);
// The same, for a use that needs memory or a queue, which an offline device lacks.
gpuprim_device& usable_device(gpuprim_device* device);

// The CPU, if it may take calls on host arrays that are not worth sending to the default device; else null.
gpuprim_device* stand_in_device();

}  // namespace gpuprim
