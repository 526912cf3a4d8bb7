// The queries in which timed events keep the device's clock.
#pragma once

#include <mutex>

#include "plugins/vulkan/physical_device.hpp"

namespace gpuprim::vulkan {

struct Query {
  VkQueryPool pool = nullptr;  // null for no query
  uint32_t index = 0;
};

// Any thread may use it.
class Timestamps {
 public:
  Timestamps(const Context& context, const Properties& properties, uint32_t family)
      : vk_(context),
        valid_bits_(properties.queue_families[family].timestampValidBits),
        tick_seconds_(properties.limits.timestampPeriod * 1e-9) {}

  // No query if the queue has no clock.
  Query take() {
    if (valid_bits_ == 0) return {};
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) add_pool();
    const Query query = spare_.back();
    spare_.pop_back();
    return query;
  }

  // It may still be in use: the queue orders that use before the next.
  void give_back(Query query) {
    const std::lock_guard lock(mutex_);
    if (query.pool != nullptr) spare_.push_back(query);
  }

  // Of queries whose work is over. The clock may have wrapped, and `stop` may be the earlier.
  [[nodiscard]] double seconds_between(Query start, Query stop) const {
    if (valid_bits_ == 0) fail(GPUPRIM_ERROR_UNSUPPORTED, "the device lacks timestamps on its queue; use a host clock");
    const uint32_t unused_bits = 64 - valid_bits_;
    const int64_t ticks = static_cast<int64_t>((read(stop) - read(start)) << unused_bits) >> unused_bits;
    return static_cast<double>(ticks) * tick_seconds_;
  }

 private:
  void add_pool() {
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 64};
    // Room for every query, so that none is lost to a lack of memory.
    spare_.reserve((pools_.size() + 1) * info.queryCount);
    pools_.push_back(vk_.create(vk_.vkCreateQueryPool, vk_.vkDestroyQueryPool, info, "create a query pool"));
    for (uint32_t index = 0; index < info.queryCount; ++index) spare_.push_back({pools_.back().get(), index});
  }

  [[nodiscard]] uint64_t read(Query query) const {
    uint64_t ticks = 0;
    check(vk_.vkGetQueryPoolResults(vk_.device, query.pool, query.index, 1, sizeof ticks, &ticks, sizeof ticks,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read a timestamp");
    return ticks;
  }

  const Context& vk_;
  uint32_t valid_bits_;
  double tick_seconds_;
  std::mutex mutex_;
  std::vector<Owned<VkQueryPool>> pools_;
  std::vector<Query> spare_;
};

}  // namespace gpuprim::vulkan
