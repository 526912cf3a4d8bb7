#include "api/crew.hpp"

#include <algorithm>

#include "support/threads.hpp"

namespace gpuprim {
namespace {

// Starting a thread may take as long as a piece does.
constexpr uint64_t fewest_pieces_for_thread = 2;

uint64_t threads_for(uint64_t pieces) {
  const uint64_t useful = pieces / fewest_pieces_for_thread;
  return useful < 2 ? 1 : std::clamp<uint64_t>(usable_cores(), 1, useful);
}

}  // namespace

Crew::Crew(uint64_t pieces, uint64_t allowed, Work work)
    : work_(std::move(work)), pieces_(pieces), allowed_(std::min(allowed, pieces)) {
  const uint64_t count = std::min<uint64_t>(threads_for(pieces) - 1, most_helpers);
  for (uint64_t number = 0; number < count; ++number) {
    Helper& helper = helpers_[number];
    try {
      helper.thread = start_without_signals([this, &helper] { help(helper); });
    } catch (const std::exception&) {
      break;
    }
  }
}

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    pieces_ = allowed_ = next_;
  }
  more_allowed_.notify_all();
  for (Helper& helper : helpers_) {
    if (helper.thread.joinable()) helper.thread.join();
  }
}

void Crew::allow(uint64_t end) {
  {
    const std::lock_guard lock(mutex_);
    allowed_ = std::min(end, pieces_);
  }
  more_allowed_.notify_all();
}

void Crew::finish(uint64_t end) {
  std::unique_lock lock(mutex_);
  awaited_ = std::min(end, pieces_);
  while (next_ < allowed_ && !is_done(awaited_)) do_next_piece(lock);
  awaited_done_.wait(lock, [&] { return is_done(awaited_); });
}

void Crew::help(Helper& helper) {
  std::unique_lock lock(mutex_);
  while (true) {
    more_allowed_.wait(lock, [&] { return next_ < allowed_ || allowed_ == pieces_; });
    if (next_ == pieces_) return;
    helper.piece = next_;
    do_next_piece(lock);
    helper.piece = no_piece;
    if (is_done(awaited_)) awaited_done_.notify_one();
  }
}

void Crew::do_next_piece(std::unique_lock<std::mutex>& lock) {
  const uint64_t piece = next_++;
  lock.unlock();
  work_(piece);
  lock.lock();
}

bool Crew::is_done(uint64_t end) const {
  return next_ >= end && std::ranges::all_of(helpers_, [&](const Helper& helper) { return helper.piece >= end; });
}

}  // namespace gpuprim
