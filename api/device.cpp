#include "api/device.hpp"

#include <pthread.h>

#include <deque>

#include "api/boundary.hpp"
#include "api/host_table.hpp"
#include "api/stream.hpp"
#include "loader/loader.hpp"

namespace gpuprim {
namespace {

using Devices = std::deque<gpuprim_device>;

constexpr const char* fork_explanation =
    " was started before this process was made by a fork, which its driver does not survive; fork before the first "
    "call, or exec a new program in the child";

std::atomic<bool> forked{false};
std::atomic<Devices*> known_devices{nullptr};
std::atomic<gpuprim_device*> known_default{nullptr};

// The devices whose pools this thread has locked for a fork. Host devices work on in the child.
thread_local Devices* locked_devices = nullptr;

void for_host_pools(void (std::mutex::*action)()) {
  if (locked_devices == nullptr) return;
  for (gpuprim_device& device : *locked_devices) {
    if (device.is_host()) (device.pool().mutex().*action)();
  }
}

void before_fork() {
  locked_devices = known_devices;
  for_host_pools(&std::mutex::lock);
}

void after_fork_in_parent() { for_host_pools(&std::mutex::unlock); }

void after_fork_in_child() {
  for_host_pools(&std::mutex::unlock);
  forked = true;
}

// Comes before every question to the loader, since any of them may start the drivers.
void watch_for_forks() {
  [[maybe_unused]] static const int watching = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

Devices& all_devices() {
  watch_for_forks();
  // Outside the initialiser, which a plugin that calls back while it is loaded must not enter a second time.
  const std::span<const loader::Device> loaded = loader::devices();
  static Devices& devices = *[&] {
    auto made = std::make_unique<Devices>();
    for (const loader::Device& found : loaded) made->emplace_back(found, Origin::found);
    known_devices = made.get();
    return made.release();
  }();
  return devices;
}

std::span<const loader::Candidate> all_candidates() {
  watch_for_forks();
  return loader::candidates();
}

void check_index(uint32_t index, size_t count, std::string_view counter) {
  if (index >= count) refuse("`index` is ", index, ", but must be below the ", count, " that ", counter, " gives");
}

}  // namespace

gpuprim_device& default_device() {
  if (known_default == nullptr) {
    Devices& devices = all_devices();
    known_default = &devices[loader::default_device().index];
  }
  return *known_default;
}

const gpuprim_plugin& find_plugin(std::string_view backend) {
  watch_for_forks();
  const gpuprim_plugin& plugin = loader::find_plugin(backend);
  if (forked) fail(GPUPRIM_ERROR_NO_DEVICE, backend, fork_explanation);
  return plugin;
}

gpuprim_device& add_device(const loader::Device& described, Origin origin) {
  static auto* const mutex = new std::mutex;
  static auto* const added = new Devices;
  const std::lock_guard lock(*mutex);
  return added->emplace_back(described, origin);
}

gpuprim_device* default_device_if_known() noexcept { return known_default; }

gpuprim_device& named_device(gpuprim_device* device) {
  gpuprim_device& named = device != nullptr ? *device : default_device();
  named.check_not_lost();
  return named;
}

gpuprim_device& usable_device(gpuprim_device* device) {
  gpuprim_device& named = named_device(device);
  if (named.origin() == Origin::offline) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "`device` is ", named.label(),
         ", which has no memory and runs nothing; use a dry stream and placeholders");
  }
  return named;
}

gpuprim_device* stand_in_device() {
  static gpuprim_device* const stand_in = []() -> gpuprim_device* {
    if (default_device().is_host() || loader::is_overridden()) return nullptr;
    for (gpuprim_device& device : all_devices()) {
      if (device.is_host() && device.info().incomplete == nullptr) return &device;
    }
    return nullptr;
  }();
  return stand_in;
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_device::gpuprim_device(const loader::Device& found, Origin origin)
    : found_(found),
      origin_(origin),
      name_(found.info.name),
      label_(origin == Origin::offline ? concat("the offline device ", name_) : loader::label(found)),
      table_(*found.plugin) {
  if (is_host()) complete_host_table(table_);
}

gpuprim_device_info gpuprim_device::info() const {
  return {.name = name_.c_str(),
          .backend = table_.name,
          .incomplete = found_.info.incomplete,
          .memory_bytes = found_.info.memory_bytes,
          .ordinal = found_.ordinal,
          .kind = found_.info.kind,
          .subgroup_width = found_.info.subgroup_width};
}

bool gpuprim_device::is_lost() const { return released_ || (forked.load(std::memory_order_relaxed) && !is_host()); }

void gpuprim_device::check_not_lost() const {
  if (released_) fail(GPUPRIM_ERROR_NO_DEVICE, label_, " was released, and its arrays with it; adopt the device again");
  if (is_lost()) fail(GPUPRIM_ERROR_NO_DEVICE, label_, fork_explanation);
}

gpuprim_stream& gpuprim_device::default_stream() {
  check_not_lost();
  if (default_stream_ == nullptr) {
    const std::lock_guard lock(default_stream_mutex_);
    if (default_stream_ == nullptr) default_stream_ = new gpuprim_stream(*this, StreamKind::shared);
  }
  return *default_stream_;
}

gpuprim_status gpuprim_register_plugin(gpuprim_plugin_entry_function entry) {
  return at_boundary([&] { loader::register_plugin(entry); });
}

gpuprim_status gpuprim_device_count(uint32_t* count) {
  return at_boundary([&] {
    uint32_t& result = required("count", count);
    result = static_cast<uint32_t>(all_devices().size());
  });
}

gpuprim_status gpuprim_device_get(uint32_t index, gpuprim_device** device) {
  return at_boundary([&] {
    required("device", device);
    check_index(index, all_devices().size(), "gpuprim_device_count");
    *device = &all_devices()[index];
  });
}

gpuprim_status gpuprim_device_default(gpuprim_device** device, const char** reason) {
  return at_boundary([&] {
    required("device", device);
    *device = &default_device();
    if (reason != nullptr) *reason = loader::default_reason().c_str();
  });
}

gpuprim_status gpuprim_device_find(const char* name, gpuprim_device** device) {
  return at_boundary([&] {
    required("name", name);
    required("device", device);
    Devices& devices = all_devices();
    *device = &devices[loader::find_device(name).index];
  });
}

gpuprim_status gpuprim_device_offline(const char* target, const gpuprim_offline_options* options,
                                      gpuprim_device** device) {
  return at_boundary([&] {
    const auto opts = read_options(options);
    required("target", target);
    required("device", device);
    if (opts.folder != nullptr && *opts.folder == '\0') refuse("`folder` is empty; name one, or leave it null");
    watch_for_forks();
    if (forked) fail(GPUPRIM_ERROR_NO_DEVICE, "every backend", fork_explanation);
    *device = &add_device(loader::offline_device(target, opts.folder), Origin::offline);
  });
}

gpuprim_status gpuprim_device_get_info(gpuprim_device* device, gpuprim_device_info* info) {
  return at_boundary([&] { write_info(info, (device != nullptr ? *device : default_device()).info()); });
}

gpuprim_status gpuprim_device_get_pool_info(gpuprim_device* device, gpuprim_pool_info* info) {
  return at_boundary([&] { write_info(info, named_device(device).pool().info()); });
}

gpuprim_status gpuprim_device_set_pool_limit(gpuprim_device* device, uint64_t bytes) {
  return at_boundary([&] { named_device(device).pool().set_limit(bytes); });
}

gpuprim_status gpuprim_device_trim(gpuprim_device* device) {
  return at_boundary([&] { named_device(device).pool().trim(); });
}

gpuprim_status gpuprim_candidate_count(uint32_t* count) {
  return at_boundary([&] {
    uint32_t& result = required("count", count);
    result = static_cast<uint32_t>(all_candidates().size());
  });
}

gpuprim_status gpuprim_candidate_get_info(uint32_t index, gpuprim_candidate_info* info) {
  return at_boundary([&] {
    check_index(index, all_candidates().size(), "gpuprim_candidate_count");
    const loader::Candidate& candidate = all_candidates()[index];
    write_info(info, {.path = candidate.path.c_str(),
                      .backend = candidate.backend.c_str(),
                      .reason = candidate.reason.c_str(),
                      .fate = candidate.fate,
                      .device_count = candidate.device_count});
  });
}
