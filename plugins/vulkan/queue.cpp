#include "plugins/vulkan/queue.hpp"

#include <utility>

#include "plugins/common/device.hpp"
#include "support/threads.hpp"

namespace gpuprim::vulkan {
namespace {

// A submission costs tens of microseconds, so a burst of calls is worth gathering for about this long.
constexpr std::chrono::microseconds batch_time{200};
// Longer after a timestamp, so that the work that it times and the one that ends it are in the same batch.
constexpr std::chrono::microseconds timed_batch_time{2000};
constexpr uint32_t max_batch_commands = 1024;

}  // namespace

Queue::Queue(const Context& context, uint32_t family, uint32_t index, Owner owner, const gpuprim_memory& arguments)
    : vk_(context), owner_(owner), commands_(context, arguments, false) {
  vk_.vkGetDeviceQueue(vk_.device, family, index, &handle_);
  const VkCommandPoolCreateInfo pool{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = family};
  pool_ = vk_.create(vk_.vkCreateCommandPool, vk_.vkDestroyCommandPool, pool, "create a command pool");
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  timeline_ = vk_.create(vk_.vkCreateSemaphore, vk_.vkDestroySemaphore, semaphore, "create a semaphore");
  if (owner == Owner::library) submitter_ = start_without_signals([this] { submit_when_due(); });
}

Queue::~Queue() { finish(); }

Ticket Queue::record_timestamp(Timestamps& timestamps, Query& query) {
  return record([&](Commands& commands) {
    query = timestamps.write(commands, !has_timestamp_);
    if (!std::exchange(has_timestamp_, true)) due_ = Clock::now() + timed_batch_time;
  });
}

void Queue::end_call() {
  if (owner_ == Owner::application) submit(latest_);
}

void Queue::submit(Ticket ticket) {
  if (ticket <= submitted_) return;
  const std::lock_guard lock(mutex_);
  if (ticket > submitted_) submit_batch();
}

bool Queue::reached(Ticket ticket) {
  check_not_broken();
  if (ticket > reached_ && ticket <= submitted_) {
    Ticket now = 0;
    check_or_break(vk_.vkGetSemaphoreCounterValue(vk_.device, timeline_.get(), &now), "ask how far work has come");
    note_reached(now);
  }
  return ticket <= reached_;
}

void Queue::wait(Ticket ticket) {
  check_not_broken();
  if (ticket <= reached_) return;
  submit(ticket);
  check_or_break(wait_on_timeline(ticket), "wait for work");
  note_reached(ticket);
}

void Queue::finish() noexcept {
  gpu::quietly([&] {
    std::unique_lock lock(mutex_);
    finishing_ = true;
    lock.unlock();
    wake_submitter_.notify_one();
    if (submitter_.joinable()) submitter_.join();
    submit(latest_);
  });
  // What was submitted before a failure may still be running.
  if (const Ticket last = submitted_; last > reached_ && wait_on_timeline(last) == VK_SUCCESS) note_reached(last);
}

void Queue::begin_command() {
  check_not_broken();
  if (is_open() && command_count_ >= max_batch_commands) submit_batch();
  if (!is_open()) open_batch();
  ++command_count_;
  commands_.label_as_this_call();
}

// A failure here loses no work, so the queue goes on.
void Queue::open_batch() {
  if (batches_.empty() || !reached(batches_.front().ticket)) add_idle_batch();
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk_.vkBeginCommandBuffer(batches_.front().buffer, &info), "begin a command buffer");
  batches_.splice(batches_.end(), batches_, batches_.begin());
  batches_.back().ticket = latest_ + 1;
  commands_.record_into(batches_.back().buffer);
  ++latest_;
  command_count_ = 0;
  has_timestamp_ = false;
  due_ = Clock::now() + batch_time;
  if (submitter_is_idle_) wake_submitter_.notify_one();
}

void Queue::add_idle_batch() {
  std::list<Batch> added(1);
  const VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_.get(), .commandBufferCount = 1};
  check(vk_.vkAllocateCommandBuffers(vk_.device, &info, &added.front().buffer), "allocate a command buffer");
  batches_.splice(batches_.begin(), added);
}

void Queue::submit_batch() {
  check_not_broken();
  const Batch batch = batches_.back();
  commands_.end_label();
  commands_.show_to_host();
  check_or_break(vk_.vkEndCommandBuffer(batch.buffer), "end a command buffer");
  VkSemaphore timeline = timeline_.get();
  const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             .signalSemaphoreValueCount = 1,
                                             .pSignalSemaphoreValues = &batch.ticket};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &values,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &batch.buffer,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &timeline};
  check_or_break(vk_.vkQueueSubmit(handle_, 1, &info, nullptr), "submit work");
  submitted_ = batch.ticket;
}

void Queue::submit_when_due() {
  std::unique_lock lock(mutex_);
  while (!finishing_) {
    submitter_is_idle_ = !is_open() || failure_ != VK_SUCCESS;
    if (submitter_is_idle_) {
      wake_submitter_.wait(lock);
    } else if (const Clock::time_point now = Clock::now(); now < due_) {
      // No longer, since the next batch may be due before this one would have been.
      wake_submitter_.wait_until(lock, std::min(due_, now + batch_time));
    } else {
      // The next use of the queue reports a failure.
      gpu::quietly([&] { submit_batch(); });
    }
  }
}

VkResult Queue::wait_on_timeline(Ticket ticket) const {
  VkSemaphore timeline = timeline_.get();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline,
                                 .pValues = &ticket};
  return vk_.vkWaitSemaphores(vk_.device, &info, UINT64_MAX);
}

void Queue::note_reached(Ticket ticket) {
  Ticket known = reached_;
  while (known < ticket && !reached_.compare_exchange_weak(known, ticket)) {
  }
}

// Whatever the cause, work that was accepted is gone.
void Queue::check_or_break(VkResult result, std::string_view action) {
  if (result == VK_SUCCESS) return;
  failure_ = result;
  fail(GPUPRIM_ERROR_DEVICE, describe_failure(result, action));
}

void Queue::check_not_broken() const {
  if (const VkResult failure = failure_; failure != VK_SUCCESS) {
    fail(GPUPRIM_ERROR_DEVICE, describe_failure(failure, "finish earlier work"));
  }
}

}  // namespace gpuprim::vulkan
