// Devices, and what became of each plugin.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuprim/cpp/handle.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {

[[nodiscard]] inline const char* version() noexcept { return gpuprim_version(); }

// A device, which lives as long as the process. An empty one stands for the default device.
class device_ref {
 public:
  device_ref() = default;
  explicit device_ref(gpuprim_device* raw) noexcept : raw_(raw) {}

  [[nodiscard]] gpuprim_device_info info() const {
    return detail::info_of<gpuprim_device_info>(gpuprim_device_get_info, raw_);
  }
  [[nodiscard]] gpuprim_pool_info pool_info() const {
    return detail::info_of<gpuprim_pool_info>(gpuprim_device_get_pool_info, raw_);
  }
  // Keeps the pool within `bytes`; 0 lifts the limit.
  void set_pool_limit(std::uint64_t bytes) const { throw_if_failed(gpuprim_device_set_pool_limit(raw_, bytes)); }
  // Gives the pool's idle memory back to the system.
  void trim() const { throw_if_failed(gpuprim_device_trim(raw_)); }

  [[nodiscard]] gpuprim_device* get() const noexcept { return raw_; }
  explicit operator bool() const noexcept { return raw_ != nullptr; }
  friend bool operator==(device_ref a, device_ref b) noexcept { return a.raw_ == b.raw_; }
  friend bool operator!=(device_ref a, device_ref b) noexcept { return a.raw_ != b.raw_; }

 private:
  gpuprim_device* raw_ = nullptr;
};

// Best first.
[[nodiscard]] inline std::vector<device_ref> devices() {
  std::vector<device_ref> all(detail::result_of<std::uint32_t>(gpuprim_device_count));
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    all[index] = device_ref(detail::result_of<gpuprim_device*>(gpuprim_device_get, index));
  }
  return all;
}

// `reason` receives why it is the default.
[[nodiscard]] inline device_ref default_device(const char** reason = nullptr) {
  gpuprim_device* device = nullptr;
  throw_if_failed(gpuprim_device_default(&device, reason));
  return device_ref(device);
}

// "cpu", "cuda:1" or "hip,cpu".
[[nodiscard]] inline device_ref find_device(const std::string& name) {
  return device_ref(detail::result_of<gpuprim_device*>(gpuprim_device_find, detail::text(name)));
}

// Stands for every GPU of `target`, such as "sm_90". Calls on its dry streams store their kernels in `folder`.
[[nodiscard]] inline device_ref offline_device(const std::string& target, const std::string& folder = {}) {
  auto options = detail::sized<gpuprim_offline_options>();
  options.folder = detail::text_or_default(folder);
  return device_ref(detail::result_of<gpuprim_device*>(gpuprim_device_offline, detail::text(target), &options));
}

// A type of this version's own, since a vector of the C struct would have one name for all the struct's sizes.
struct candidate_info : gpuprim_candidate_info {};

// The plugins that were tried, in order.
[[nodiscard]] inline std::vector<candidate_info> candidates() {
  std::vector<candidate_info> all(detail::result_of<std::uint32_t>(gpuprim_candidate_count));
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    all[index] = detail::info_of<candidate_info>(gpuprim_candidate_get_info, index);
  }
  return all;
}

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
