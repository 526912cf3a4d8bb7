// The commands that the backend records, each behind a barrier that orders it after all earlier ones.
#pragma once

#include <span>

#include "plugins/vulkan/labels.hpp"
#include "plugins/vulkan/memory.hpp"

namespace gpuprim::vulkan {

struct Pipeline {
  VkPipeline handle;
  VkPipelineLayout layout;
  bool arguments_pushed;
};

class Commands {
 public:
  // Device memory for the arguments that are too long to push: two slots, used in turn.
  static constexpr uint64_t slot_bytes = 4096;
  static constexpr uint64_t argument_bytes = 2 * slot_bytes;

  // `replayed` says that the commands may run again, or in another order than they were recorded in.
  Commands(const Context& context, const gpuprim_memory& arguments, bool replayed)
      : vk_(context), arguments_(arguments), replayed_(replayed), label_(context, replayed) {}

  [[nodiscard]] const gpuprim_memory& arguments() const { return arguments_; }
  [[nodiscard]] VkCommandBuffer buffer() const { return buffer_; }
  void record_into(VkCommandBuffer buffer) { buffer_ = buffer; }
  // The next commands are for the call that this thread is in, if any.
  void label_as_this_call() { label_.follow_range(buffer_); }
  void end_label() { label_.close(); }

  void dispatch(const Pipeline& pipeline, uint32_t blocks, std::span<const uint64_t> words) {
    uint64_t address = 0;
    if (!pipeline.arguments_pushed) {
      address = write_arguments(words);
      words = {&address, 1};
    }
    barrier();
    vk_.vkCmdBindPipeline(buffer_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    vk_.vkCmdPushConstants(buffer_, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           static_cast<uint32_t>(words.size_bytes()), words.data());
    vk_.vkCmdDispatch(buffer_, blocks, 1, 1);
  }

  void copy(const gpuprim_memory& to, const gpuprim_memory& from, uint64_t bytes) {
    const VkBufferCopy region{offset_of(from), offset_of(to), bytes};
    barrier();
    vk_.vkCmdCopyBuffer(buffer_, buffer_of(from), buffer_of(to), 1, &region);
  }

  void clear(const gpuprim_memory& memory, uint64_t bytes) {
    barrier();
    vk_.vkCmdFillBuffer(buffer_, buffer_of(memory), offset_of(memory), bytes, 0);
  }

  void reset(VkQueryPool pool, uint32_t queries) { vk_.vkCmdResetQueryPool(buffer_, pool, 0, queries); }

  // The time at which all earlier commands are over.
  void timestamp(VkQueryPool pool, uint32_t query) {
    vk_.vkCmdWriteTimestamp(buffer_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  }

  // A semaphore alone does not make the device's writes visible to the host.
  void show_to_host() { barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT); }

 private:
  static constexpr VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  static constexpr VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  static constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

  void barrier(VkPipelineStageFlags later_stages = stages, VkAccessFlags later_accesses = reads | writes) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, later_accesses};
    vk_.vkCmdPipelineBarrier(buffer_, stages, later_stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  // The words travel in the command buffer, so they last as long as it does and reach device memory just in time.
  // The slot's last reader is already behind a barrier, that of the launch which used the other slot.
  uint64_t write_arguments(std::span<const uint64_t> words) {
    if (replayed_) barrier();
    slot_ = 1 - slot_;
    const gpuprim_memory slot = advance(arguments_, slot_ * slot_bytes);
    vk_.vkCmdUpdateBuffer(buffer_, buffer_of(slot), offset_of(slot), words.size_bytes(), words.data());
    return slot.address;
  }

  [[nodiscard]] uint64_t offset_of(const gpuprim_memory& memory) const {
    return memory.address - vk_.address_of(buffer_of(memory));
  }

  const Context& vk_;
  gpuprim_memory arguments_;
  bool replayed_;
  Label label_;
  VkCommandBuffer buffer_ = nullptr;
  uint64_t slot_ = 0;
};

}  // namespace gpuprim::vulkan
