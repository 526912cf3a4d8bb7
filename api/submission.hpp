// One call's turn on a stream: the memory that it takes, and the note of when that memory is free again.
#pragma once

#include <mutex>

#include "api/stream.hpp"
#include "support/small_vector.hpp"

namespace gpuprim {

// For a handler that has caught a failure after outputs may have been written. Only GPUPRIM_ERROR_DEVICE allows that,
// so a lack of memory or of a kernel takes that status.
[[noreturn]] void rethrow_after_writing();

class Submission {
 public:
  explicit Submission(gpuprim_stream& stream);

  [[nodiscard]] bool is_recording() const { return recording_ != 0; }
  // Null if scratch comes from the pool.
  [[nodiscard]] const Range* caller_scratch() const { return caller_scratch_; }

  // All of these come before `enqueue`, so that a lack of memory leaves the outputs untouched.
  void use(const std::shared_ptr<Storage>& storage);
  gpuprim_memory take_scratch(uint64_t bytes);
  gpuprim_memory take_staging(uint64_t bytes);
  gpuprim_memory status_word();

  // Calls an entry of the plugin's table on the stream.
  template <class Entry, class... Arguments>
  void call(Entry gpuprim_plugin::* entry, Arguments... arguments) const {
    // A host device takes an operation's memory before it writes. Any other may run out between two launches.
    if (!stream_.device().is_host()) may_have_written_ = true;
    stream_.device().call(entry, stream_.plugin_stream(), arguments...);
    may_have_written_ = true;
  }

  template <class Work>
  void enqueue(const Work& work) {
    const std::shared_ptr<Mark> mark = make_mark();
    try {
      work();
    } catch (...) {
      // Part of the work may be queued. The first failure is the one to report.
      status_of([&] { place(mark); });
      if (may_have_written_) rethrow_after_writing();
      throw;
    }
    place(mark);
  }

 private:
  void use(Block& block);
  gpuprim_memory take_caller_scratch(uint64_t bytes);
  gpuprim_memory take_pooled(Lease& lease, uint64_t bytes);
  [[nodiscard]] std::shared_ptr<Mark> make_mark() const;
  void place(const std::shared_ptr<Mark>& mark) const;

  gpuprim_stream& stream_;
  std::unique_lock<std::mutex> lock_;
  uint64_t recording_;
  const Range* caller_scratch_ = nullptr;
  Lease scratch_;
  Lease staging_;
  SmallVector<Block*, 8> blocks_;
  mutable bool may_have_written_ = false;
};

// What a caller must provide for `bytes` of scratch, at any alignment.
constexpr uint64_t with_alignment_slack(uint64_t bytes) {
  return bytes == 0 ? 0 : bytes + GPUPRIM_SCRATCH_ALIGNMENT - 1;
}

}  // namespace gpuprim
