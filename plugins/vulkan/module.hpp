// From a specialisation to pipelines on one device.
#pragma once

#include <atomic>
#include <map>

#include "plugins/common/kernel_cache.hpp"
#include "plugins/vulkan/queue.hpp"

namespace gpuprim::vulkan {

// Goes through the kernel cache, and owns the pipelines that it makes. Any thread may use it, several at once.
class ModuleLoader {
 public:
  ModuleLoader(const Context& context, const Properties& properties, const ShaderTarget& target, bool full_subgroups);

  // Its kernels are launched through `queue`.
  [[nodiscard]] std::unique_ptr<gpu::Module> load(const gpu::Specialisation& specialisation, Queue& queue);

 private:
  std::unique_ptr<gpu::Kernel> load_kernel(const Shader& shader, const gpu::Specialisation::Entry& entry, Queue& queue,
                                           std::atomic<bool>& compiled);
  void check_fit(const gpu::Specialisation::Entry& entry, uint64_t shared_bytes) const;
  [[nodiscard]] Owned<VkPipeline> create_pipeline(std::span<const uint32_t> code,
                                                  const gpu::Specialisation::Entry& entry) const;
  VkPipeline keep(const gpu::CacheKey& key, Owned<VkPipeline> pipeline);
  [[nodiscard]] uint32_t resident_blocks(const gpu::Specialisation::Entry& entry, uint64_t shared_bytes) const;

  const Context& vk_;
  const Properties& properties_;
  ShaderTarget target_;
  bool full_subgroups_;
  gpu::CacheKey key_;
  Owned<VkPipelineLayout> layout_;
  std::mutex mutex_;
  std::map<std::string, Owned<VkPipeline>> pipelines_;
};

}  // namespace gpuprim::vulkan
