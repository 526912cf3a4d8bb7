#include "api/pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "api/device.hpp"
#include "support/arithmetic.hpp"

namespace gpuprim {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20U;

// Before it grows, the pool frees cached blocks beyond this many, and beyond as many bytes as were ever on loan at
// once.
constexpr size_t most_cached_blocks = 256;
constexpr uint64_t always_cached_bytes = 64 * mebibyte;

// Small calls all share one block.
constexpr uint64_t smallest_call_block = mebibyte / 16;

// Eight sizes for each doubling, so that a size which creeps up seldom needs a new block.
uint64_t size_class(uint64_t bytes) {
  return round_up(bytes, std::clamp<uint64_t>(std::bit_floor(bytes) / 8, GPUPRIM_SCRATCH_ALIGNMENT, 32 * mebibyte));
}

bool is_free_for(Block& block, StreamId stream) {
  std::erase_if(block.uses, [&](const auto& mark) { return mark->stream() != stream && mark->reached(); });
  return std::all_of(block.uses.begin(), block.uses.end(), [&](const auto& mark) { return mark->stream() == stream; });
}

}  // namespace

gpuprim_memory advance(gpuprim_memory memory, int64_t bytes) {
  memory.address += static_cast<uint64_t>(bytes);
  if (memory.host != nullptr) memory.host = static_cast<std::byte*>(memory.host) + bytes;
  return memory;
}

Mark::Mark(Pool& pool, StreamId stream) : pool_(pool), stream_(stream), event_(pool.take_event()) {}

Mark::~Mark() { pool_.give_back_event(event_); }

void Mark::record(void* plugin_stream) {
  reached_ = false;
  pool_.device_.call(&gpuprim_plugin::event_record, plugin_stream, event_);
}

bool Mark::reached() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;  // another thread is waiting for it
  if (!reached_) {
    uint32_t reached = 0;
    pool_.device_.call(&gpuprim_plugin::event_query, event_, &reached);
    reached_ = reached != 0;
  }
  return reached_;
}

void Mark::wait() {
  const std::lock_guard lock(mutex_);
  if (!reached_) pool_.device_.call(&gpuprim_plugin::event_synchronize, event_);
  reached_ = true;
}

Lease& Lease::operator=(Lease&& other) noexcept {
  Lease(std::move(other)).swap(*this);
  return *this;
}

Lease::~Lease() {
  if (pool_ != nullptr) pool_->give_back(block_, keep_);
}

void Lease::swap(Lease& other) noexcept {
  std::swap(pool_, other.pool_);
  std::swap(block_, other.block_);
  std::swap(keep_, other.keep_);
}

// The host's allocator is a cache already, and freeing there waits for nothing.
Lease Pool::take_for_array(uint32_t kind, uint64_t bytes) {
  return {*this, take(kind, bytes, no_stream), !device_.is_host()};
}

Lease Pool::take_for_call(uint64_t bytes, StreamId stream) {
  if (!is_tight(smallest_call_block)) bytes = std::max(bytes, smallest_call_block);
  return {*this, take(GPUPRIM_MEMORY_DEVICE, bytes, stream), true};
}

Lease Pool::try_take_pinned(uint64_t bytes) {
  if (const auto cached = take_cached(GPUPRIM_MEMORY_PINNED, bytes, no_stream)) return {*this, *cached, true};
  Blocks fresh{{.bytes = bytes, .kind = GPUPRIM_MEMORY_PINNED}};
  const gpuprim_status status = try_allocate(fresh.front());
  if (status != GPUPRIM_OK) {
    loader::take_plugin_error(status);
    return {};
  }
  const std::lock_guard lock(mutex_);
  return {*this, lend(fresh, fresh.begin()), true};
}

bool Pool::is_tight(uint64_t bytes) const {
  const uint64_t limit = limit_;
  return limit != 0 && bytes > limit / 16;
}

bool Pool::is_over_limit() const {
  const uint64_t limit = limit_;
  return limit != 0 && held_bytes_ > limit;
}

Pool::Blocks::iterator Pool::take(uint32_t kind, uint64_t bytes, StreamId stream) {
  if (const auto cached = take_cached(kind, bytes, stream)) return *cached;
  Blocks fresh(1);
  const uint64_t needed = round_up(bytes, GPUPRIM_SCRATCH_ALIGNMENT);
  fresh.front() = allocate(kind, is_tight(bytes) ? needed : size_class(bytes), needed);
  const std::lock_guard lock(mutex_);
  return lend(fresh, fresh.begin());
}

std::optional<Pool::Blocks::iterator> Pool::take_cached(uint32_t kind, uint64_t bytes, StreamId stream) {
  if (kind == GPUPRIM_MEMORY_DEVICE && is_over_limit()) return std::nullopt;
  const uint64_t largest = is_tight(bytes) ? round_up(bytes, GPUPRIM_SCRATCH_ALIGNMENT) : 2 * size_class(bytes);
  std::unique_lock lock(mutex_);
  for (auto block = cached_.begin(); block != cached_.end(); ++block) {
    if (block->kind != kind || block->bytes < bytes || block->bytes > largest) continue;
    if (!is_free_for(*block, stream)) continue;
    cached_bytes_ -= block->bytes;
    return lend(cached_, block);
  }
  const uint64_t most_bytes = std::max(always_cached_bytes, peak_bytes_);
  lock.unlock();

  shrink(most_bytes, most_cached_blocks);
  return std::nullopt;
}

Pool::Blocks::iterator Pool::lend(Blocks& from, Blocks::iterator block) {
  lent_.splice(lent_.begin(), from, block);
  lent_bytes_ += block->bytes;
  peak_bytes_ = std::max(peak_bytes_, lent_bytes_);
  return block;
}

void Pool::give_back(Blocks::iterator block, bool keep) noexcept {
  if (device_.is_lost()) return;
  Blocks unwanted;
  {
    const std::lock_guard lock(mutex_);
    lent_bytes_ -= block->bytes;
    if (keep) cached_bytes_ += block->bytes;
    Blocks& to = keep ? cached_ : unwanted;
    to.splice(to.begin(), lent_, block);
  }
  deallocate(unwanted);
}

Block Pool::allocate(uint32_t kind, uint64_t wanted, uint64_t needed) {
  Block block{.kind = kind};
  const auto succeeds = [&](uint64_t bytes) {
    block.bytes = bytes;
    const gpuprim_status status = try_allocate(block);
    // Rounding up must not be what takes a block over a device's limit.
    const bool may_retry = status == GPUPRIM_ERROR_MEMORY || (status == GPUPRIM_ERROR_UNSUPPORTED && bytes > needed);
    if (!may_retry) device_.check(status);
    return status == GPUPRIM_OK;
  };
  if (succeeds(wanted)) return block;
  loader::take_plugin_error(GPUPRIM_ERROR_MEMORY);
  while (evict(std::nullopt)) {
  }
  if (succeeds(needed)) return block;
  fail(GPUPRIM_ERROR_MEMORY, device_.label(), " is out of ", kind == GPUPRIM_MEMORY_PINNED ? "pinned " : "",
       "memory: ", needed, " bytes were needed (", loader::take_plugin_error(GPUPRIM_ERROR_MEMORY),
       "); release arrays or work on fewer items");
}

gpuprim_status Pool::try_allocate(Block& block) {
  const uint64_t counted = block.kind == GPUPRIM_MEMORY_DEVICE ? block.bytes : 0;
  if (counted != 0) reserve(counted);
  const gpuprim_status status = device_.try_call(&gpuprim_plugin::allocate, block.kind, block.bytes, &block.memory);
  if (status != GPUPRIM_OK) held_bytes_ -= counted;
  return status;
}

void Pool::reserve(uint64_t bytes) {
  while (true) {
    const uint64_t limit = limit_;
    uint64_t held = held_bytes_;
    if (limit == 0 || held + bytes <= limit) {
      if (held_bytes_.compare_exchange_weak(held, held + bytes)) return;
    } else if (bytes > limit || !evict(GPUPRIM_MEMORY_DEVICE)) {
      fail(GPUPRIM_ERROR_MEMORY, "the pool of ", device_.label(), " is limited to ", limit, " bytes, of which ",
           info().used_bytes, " are in use, and ", bytes,
           " more were needed; release arrays, work on fewer items or raise the limit");
    }
  }
}

// Oldest first, and only what no work uses.
void Pool::shrink(uint64_t most_bytes, size_t most_blocks) {
  Blocks unwanted;
  try {
    const std::lock_guard lock(mutex_);
    auto end = cached_.end();
    while (end != cached_.begin() && (cached_bytes_ > most_bytes || cached_.size() > most_blocks)) {
      const auto block = std::prev(end);
      if (is_free_for(*block, no_stream)) {
        cached_bytes_ -= block->bytes;
        unwanted.splice(unwanted.end(), cached_, block);
      } else {
        end = block;
      }
    }
  } catch (...) {
    deallocate(unwanted);
    throw;
  }
  deallocate(unwanted);
}

void Pool::trim() { shrink(0, 0); }

void Pool::set_limit(uint64_t bytes) {
  limit_ = bytes;
  while (is_over_limit() && evict(GPUPRIM_MEMORY_DEVICE)) {
  }
}

gpuprim_pool_info Pool::info() {
  const auto device_bytes = [](const Blocks& blocks) {
    uint64_t bytes = 0;
    for (const Block& block : blocks) bytes += block.kind == GPUPRIM_MEMORY_DEVICE ? block.bytes : 0;
    return bytes;
  };
  const std::lock_guard lock(mutex_);
  return {.limit_bytes = limit_, .used_bytes = device_bytes(lent_), .idle_bytes = device_bytes(cached_)};
}

bool Pool::evict(std::optional<uint32_t> kind) {
  Blocks oldest;
  {
    const std::lock_guard lock(mutex_);
    const auto block =
        std::find_if(cached_.rbegin(), cached_.rend(), [&](const Block& idle) { return !kind || idle.kind == *kind; });
    if (block == cached_.rend()) return false;
    cached_bytes_ -= block->bytes;
    oldest.splice(oldest.end(), cached_, std::prev(block.base()));
  }
  try {
    wait_for_uses(oldest.front());
  } catch (...) {
    const std::lock_guard lock(mutex_);
    cached_bytes_ += oldest.front().bytes;
    cached_.splice(cached_.end(), oldest);
    throw;
  }
  deallocate(oldest);
  return true;
}

void Pool::deallocate(const Blocks& blocks) noexcept {
  for (const Block& block : blocks) {
    device_.try_call(&gpuprim_plugin::deallocate, block.kind, &block.memory);
    if (block.kind == GPUPRIM_MEMORY_DEVICE) held_bytes_ -= block.bytes;
  }
}

void Pool::note_use(std::span<Block* const> blocks, const std::shared_ptr<Mark>& mark) {
  const std::lock_guard lock(mutex_);
  for (Block* block : blocks) {
    auto& uses = block->uses;
    const auto earlier =
        std::find_if(uses.begin(), uses.end(), [&](const auto& use) { return use->stream() == mark->stream(); });
    if (earlier != uses.end()) {
      *earlier = mark;
      continue;
    }
    // A long-lived array may see any number of streams come and go.
    std::erase_if(uses, [](const auto& use) { return use->reached(); });
    uses.push_back(mark);
  }
}

void Pool::wait_for_uses(const Block& block) {
  std::unique_lock lock(mutex_);
  const auto uses = block.uses;
  lock.unlock();
  for (const auto& mark : uses) mark->wait();
}

void* Pool::take_event() {
  {
    const std::lock_guard lock(event_mutex_);
    if (!spare_events_.empty()) {
      void* event = spare_events_.back();
      spare_events_.pop_back();
      return event;
    }
  }
  void* event = nullptr;
  device_.call(&gpuprim_plugin::event_create, 0U, &event);
  return event;
}

void Pool::give_back_event(void* event) noexcept {
  try {
    const std::lock_guard lock(event_mutex_);
    spare_events_.push_back(event);
  } catch (const std::exception&) {
    device_.try_call(&gpuprim_plugin::event_destroy, event);
  }
}

}  // namespace gpuprim
