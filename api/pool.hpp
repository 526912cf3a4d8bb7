// A device's memory, reused in stream order: at once on the stream that last used it, elsewhere when that use is over.
#pragma once

#include <gpuprim/plugin.h>

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace gpuprim {

// Names a stream, and is never used for another.
using StreamId = uint64_t;
inline constexpr StreamId no_stream = 0;

class Pool;

// A point in a stream's work, such as the end of a call's.
class Mark {
 public:
  Mark(Pool& pool, StreamId stream);
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark();

  [[nodiscard]] StreamId stream() const { return stream_; }
  // Only a mark that no other thread has may be recorded again.
  void record(void* plugin_stream);
  bool reached();
  void wait();

 private:
  Pool& pool_;
  StreamId stream_;
  void* event_;
  std::mutex mutex_;  // an event gets one call at a time
  bool reached_ = false;
};

struct Block {
  gpuprim_memory memory{};
  uint64_t bytes = 0;
  uint32_t kind = GPUPRIM_MEMORY_DEVICE;
  std::vector<std::shared_ptr<Mark>> uses;  // the latest on each stream; guarded by the pool
};

// A block on loan. It goes back without waiting for the work that uses it.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept { swap(other); }
  Lease& operator=(Lease&& other) noexcept;
  ~Lease();

  explicit operator bool() const { return pool_ != nullptr; }
  [[nodiscard]] Block& block() const { return *block_; }

 private:
  friend class Pool;
  Lease(Pool& pool, std::list<Block>::iterator block, bool keep) : pool_(&pool), block_(block), keep_(keep) {}
  void swap(Lease& other) noexcept;

  Pool* pool_ = nullptr;
  std::list<Block>::iterator block_;
  bool keep_ = true;
};

class Pool {
 public:
  explicit Pool(gpuprim_device& device) : device_(device) {}

  // Memory that no queued work uses. `kind` is a GPUPRIM_MEMORY_....
  Lease take_for_array(uint32_t kind, uint64_t bytes);
  // Device memory that no queued work uses, except on `stream`.
  Lease take_for_call(uint64_t bytes, StreamId stream);
  // Pinned memory that no queued work uses and that a call can do without: empty if the device has none to spare.
  Lease try_take_pinned(uint64_t bytes);

  void note_use(std::span<Block* const> blocks, const std::shared_ptr<Mark>& mark);
  void wait_for_uses(const Block& block);

  // Frees the blocks that are neither on loan nor in use.
  void trim();

  // The most device memory that it may hold; 0 for no limit.
  [[nodiscard]] uint64_t limit() const { return limit_; }
  void set_limit(uint64_t bytes);
  gpuprim_pool_info info();

  // Held across a fork, so that the child does not inherit it locked.
  std::mutex& mutex() { return mutex_; }

 private:
  friend class Lease;
  friend class Mark;
  using Blocks = std::list<Block>;

  // Whether a block is so large a part of the limit that it must have nothing to spare.
  [[nodiscard]] bool is_tight(uint64_t bytes) const;
  [[nodiscard]] bool is_over_limit() const;
  Blocks::iterator take(uint32_t kind, uint64_t bytes, StreamId stream);
  // If no cached block suits, it makes room for a new one.
  std::optional<Blocks::iterator> take_cached(uint32_t kind, uint64_t bytes, StreamId stream);
  Blocks::iterator lend(Blocks& from, Blocks::iterator block);
  void give_back(Blocks::iterator block, bool keep) noexcept;
  Block allocate(uint32_t kind, uint64_t wanted, uint64_t needed);
  gpuprim_status try_allocate(Block& block);
  void reserve(uint64_t bytes);
  void shrink(uint64_t most_bytes, size_t most_blocks);
  // Waits for the oldest cached block, of one kind or of any, and frees it. False if there is none.
  bool evict(std::optional<uint32_t> kind);
  void deallocate(const Blocks& blocks) noexcept;

  void* take_event();
  void give_back_event(void* event) noexcept;

  gpuprim_device& device_;
  std::mutex mutex_;
  Blocks lent_;
  Blocks cached_;  // the latest to come back is first
  uint64_t lent_bytes_ = 0;
  uint64_t peak_bytes_ = 0;
  uint64_t cached_bytes_ = 0;
  std::atomic<uint64_t> limit_{0};
  std::atomic<uint64_t> held_bytes_{0};  // device memory, from just before it is allocated until it is freed

  std::mutex event_mutex_;
  std::vector<void*> spare_events_;
};

// The place `bytes` further on.
gpuprim_memory advance(gpuprim_memory memory, int64_t bytes);

}  // namespace gpuprim
