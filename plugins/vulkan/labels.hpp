// Calls by name in debuggers and profilers: a debug label around the commands of each.
#pragma once

#include <atomic>
#include <utility>

#include "plugins/vulkan/driver.hpp"

namespace gpuprim::vulkan {

// The open label of one command buffer. Threads share the queue's, and a batch may end within a call, so a label opens
// with a call's first command and closes before any other's: a call may have several, but they never cross.
class Label {
 public:
  // The entries of the plugin's table.
  static void begin_range(const char* name) { range() = {name, ++last_range}; }
  static void end_range() {
    if (Label* label = std::exchange(range(), {}).to_close) label->close();
  }

  // The application's command buffer is no longer ours when the call returns, so its label closes by then.
  Label(const Context& context, bool is_applications) : vk_(context), is_applications_(is_applications) {}

  // Comes before each command.
  void follow_range(VkCommandBuffer buffer) {
    Range& now = range();
    if (now.id == open_range_ || vk_.vkCmdBeginDebugUtilsLabelEXT == nullptr) return;
    close();
    if (now.id == 0) return;
    const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = now.name};
    vk_.vkCmdBeginDebugUtilsLabelEXT(buffer, &label);
    buffer_ = buffer;
    open_range_ = now.id;
    if (is_applications_) now.to_close = this;
  }

  void close() {
    if (std::exchange(open_range_, 0) != 0) vk_.vkCmdEndDebugUtilsLabelEXT(buffer_);
  }

 private:
  struct Range {
    const char* name = nullptr;
    uint64_t id = 0;
    Label* to_close = nullptr;
  };

  static Range& range() {
    thread_local Range of_this_thread;
    return of_this_thread;
  }

  static inline std::atomic<uint64_t> last_range{0};

  const Context& vk_;
  bool is_applications_;
  VkCommandBuffer buffer_ = nullptr;
  uint64_t open_range_ = 0;
};

}  // namespace gpuprim::vulkan
