// Threads that help the calling one through numbered pieces of work, and live no longer than that takes.
#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

namespace gpuprim {

// Pieces are begun in order. Making and using a crew cannot fail: what no helper does, the calling thread does.
class Crew {
 public:
  using Work = std::function<void(uint64_t piece)>;

  // What is worth handing to another thread: 0.1 to 0.2 ms of copying.
  static constexpr uint64_t piece_bytes = uint64_t{1} << 20U;

  // `work` must not throw. The first `allowed` pieces may begin at once.
  Crew(uint64_t pieces, uint64_t allowed, Work work);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Waits for the pieces that have begun, and drops the others.
  ~Crew();

  // Lets the pieces below `end` begin.
  void allow(uint64_t end);
  // Works or waits until the pieces below `end`, which are allowed, are done.
  void finish(uint64_t end);

 private:
  // A server's core copies 5 to 10 GB/s, and PCIe 5 carries about 55.
  static constexpr size_t most_helpers = 11;
  static constexpr uint64_t no_piece = UINT64_MAX;

  struct Helper {
    std::thread thread;
    uint64_t piece = no_piece;
  };

  void help(Helper& helper);
  void do_next_piece(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool is_done(uint64_t end) const;

  Work work_;
  std::mutex mutex_;
  std::condition_variable more_allowed_;
  std::condition_variable awaited_done_;
  uint64_t pieces_;
  uint64_t allowed_;
  uint64_t next_ = 0;
  uint64_t awaited_ = 0;
  std::array<Helper, most_helpers> helpers_;
};

}  // namespace gpuprim
