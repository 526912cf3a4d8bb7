// A device's one queue, which all its streams share. Commands gather in a batch, which is one submission.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <thread>

#include "plugins/vulkan/timestamps.hpp"

namespace gpuprim::vulkan {

// The number of a batch, which is the value that the queue's timeline semaphore takes when that batch is over.
using Ticket = uint64_t;

// Any thread may use it. After a submission or a wait has failed, so does every later use.
class Queue {
 public:
  enum class Owner {
    library,     // a thread of ours submits a batch that nobody has waited for in a short while
    application  // it has other users, so it is touched only during a call, whose work is submitted when that ends
  };

  Queue(const Context& context, uint32_t family, uint32_t index, Owner owner, const gpuprim_memory& arguments);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Gives `body` the Commands of the open batch.
  template <class Body>
  Ticket record(const Body& body) {
    const std::lock_guard lock(mutex_);
    begin_command();
    body(commands_);
    return latest_;
  }
  // The same for a plugin's stream, which is null for the queue, or the Commands of the application's command buffer.
  template <class Body>
  void record(void* stream, const Body& body) {
    if (stream == nullptr) return void(record(body));
    Commands& commands = *static_cast<Commands*>(stream);
    commands.label_as_this_call();
    body(commands);
  }
  Ticket record_timestamp(Timestamps& timestamps, Query& query);
  void end_call();

  // Stands for all that has been recorded.
  [[nodiscard]] Ticket latest() const { return latest_; }
  void submit(Ticket ticket);
  // Submits nothing.
  bool reached(Ticket ticket);
  void wait(Ticket ticket);

  // Ends our thread and waits for all work.
  void finish() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  struct Batch {
    VkCommandBuffer buffer;
    Ticket ticket;
  };

  [[nodiscard]] bool is_open() const { return submitted_ < latest_; }
  void begin_command();
  void open_batch();
  void add_idle_batch();
  void submit_batch();
  void submit_when_due();
  [[nodiscard]] VkResult wait_on_timeline(Ticket ticket) const;
  void note_reached(Ticket ticket);
  void check_or_break(VkResult result, std::string_view action);
  void check_not_broken() const;

  const Context& vk_;
  Owner owner_;
  VkQueue handle_ = nullptr;
  Owned<VkCommandPool> pool_;
  Owned<VkSemaphore> timeline_;

  std::atomic<Ticket> latest_{0};
  std::atomic<Ticket> submitted_{0};
  std::atomic<Ticket> reached_{0};
  std::atomic<VkResult> failure_{VK_SUCCESS};

  std::mutex mutex_;  // for the queue, the pool and the members below
  Commands commands_;
  std::list<Batch> batches_;  // oldest first
  uint32_t command_count_ = 0;
  bool has_timestamp_ = false;
  Clock::time_point due_;
  bool submitter_is_idle_ = false;
  bool finishing_ = false;
  std::condition_variable wake_submitter_;
  std::thread submitter_;
};

}  // namespace gpuprim::vulkan
