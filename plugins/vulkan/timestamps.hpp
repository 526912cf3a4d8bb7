// The queries in which timed events keep the device's clock.
#pragma once

#include <memory>

#include "plugins/vulkan/commands.hpp"
#include "plugins/vulkan/physical_device.hpp"

namespace gpuprim::vulkan {

struct Query {
  std::shared_ptr<const VkQueryPool> pool;  // null for no query; while it is held, the pool is not reset
  uint32_t index = 0;
};

// A query must be reset before it is written, which on an H100 delays the next timestamp by 6 to 12 µs. So each is
// written once, and whole pools are reset, if possible ahead of the work that is timed.
class Timestamps {
 public:
  Timestamps(const Context& context, const Properties& properties, uint32_t family)
      : vk_(context),
        valid_bits_(properties.queue_families[family].timestampValidBits),
        tick_seconds_(properties.limits.timestampPeriod * 1e-9) {}

  [[nodiscard]] bool has_clock() const { return valid_bits_ != 0; }

  // One thread at a time. `is_first` says that it is the first of its batch, and so is unlikely to end an interval.
  Query write(Commands& commands, bool is_first) {
    if (used_ >= (is_first ? pool_queries / 2 : pool_queries)) {
      current_ = idle_pool();
      commands.reset(*pools_[current_].lent, pool_queries);
      used_ = 0;
    }
    commands.timestamp(*pools_[current_].lent, used_);
    return {pools_[current_].lent, used_++};
  }

  // Of queries whose work is over. The clock may have wrapped, and `stop` may be the earlier.
  [[nodiscard]] double seconds_between(const Query& start, const Query& stop) const {
    if (!has_clock()) fail(GPUPRIM_ERROR_UNSUPPORTED, "the device lacks timestamps on its queue; use a host clock");
    const uint32_t unused_bits = 64 - valid_bits_;
    const int64_t ticks = static_cast<int64_t>((read(stop) - read(start)) << unused_bits) >> unused_bits;
    return static_cast<double>(ticks) * tick_seconds_;
  }

 private:
  static constexpr uint32_t pool_queries = 256;

  struct Pool {
    Owned<VkQueryPool> owned;
    std::shared_ptr<const VkQueryPool> lent;
  };

  // It may still be written: the queue orders that before the reset.
  size_t idle_pool() {
    for (size_t number = 0; number < pools_.size(); ++number) {
      if (pools_[number].lent.use_count() == 1) return number;
    }
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = pool_queries};
    auto owned = vk_.create(vk_.vkCreateQueryPool, vk_.vkDestroyQueryPool, info, "create a query pool");
    auto lent = std::make_shared<const VkQueryPool>(owned.get());
    pools_.push_back({std::move(owned), std::move(lent)});
    return pools_.size() - 1;
  }

  [[nodiscard]] uint64_t read(const Query& query) const {
    uint64_t ticks = 0;
    check(vk_.vkGetQueryPoolResults(vk_.device, *query.pool, query.index, 1, sizeof ticks, &ticks, sizeof ticks,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read a timestamp");
    return ticks;
  }

  const Context& vk_;
  uint32_t valid_bits_;
  double tick_seconds_;
  std::vector<Pool> pools_;
  size_t current_ = 0;
  uint32_t used_ = pool_queries;
};

}  // namespace gpuprim::vulkan
