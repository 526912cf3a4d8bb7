#include "api/transfer.hpp"

#include <span>

#include "api/crew.hpp"
#include "support/arithmetic.hpp"

namespace gpuprim {
namespace {

// PCIe 5 carries a chunk in 0.16 ms, which hides the cost of a submission and a wait.
constexpr uint64_t chunk_pieces = 8;
constexpr uint64_t chunk_bytes = chunk_pieces * Crew::piece_bytes;

// So many of the ring's chunks stay in the device's queue, which then does not run dry while the calling thread copies
// a piece or wakes up. The others give each thread a few pieces.
constexpr uint64_t queued_chunks = 3;
constexpr uint64_t ring_chunks = 8;

uint64_t piece_length(const HostValues& values) { return Crew::piece_bytes / values.size; }
uint64_t piece_count(const HostValues& values) { return ceil_div(values.length, piece_length(values)); }
uint64_t chunk_length(const HostValues& values) { return chunk_pieces * piece_length(values); }
uint64_t chunk_count(const HostValues& values) { return ceil_div(values.length, chunk_length(values)); }

HostValues piece_of(const HostValues& values, uint64_t piece) { return values.part(piece, piece_length(values)); }
HostValues chunk_of(const HostValues& values, uint64_t chunk) { return values.part(chunk, chunk_length(values)); }

gpuprim_memory place_of_chunk(const HostValues& values, const gpuprim_memory& memory, uint64_t chunk) {
  return advance(memory, static_cast<int64_t>(chunk * chunk_length(values) * values.size));
}

// Such as memory that the application has pinned, which the plugin moves at full speed with no copy on the host.
bool is_known_to_device(const gpuprim_device& device, const HostValues& values) {
  gpuprim_memory memory{};
  const gpuprim_status status =
      device.try_call(&gpuprim_plugin::wrap_memory, values.first, uint64_t{0}, values.bytes(), &memory);
  if (status != GPUPRIM_OK) loader::take_plugin_error(status);
  return status == GPUPRIM_OK;
}

}  // namespace

// One transfer through the ring. Only the calling thread calls the plugin.
class HostTransfers::Pipeline {
 public:
  Pipeline(const HostTransfers& owner, const HostValues& values, const gpuprim_memory& memory)
      : device_(owner.stream_.device()),
        stream_(owner.stream_.plugin_stream()),
        ring_(owner.ring_),
        values_(values),
        memory_(memory),
        chunks_(chunk_count(values)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // After a failure, copies may still be queued on chunks that are about to go back to the pool.
  ~Pipeline() {
    if (copied_ == enqueued_) return;
    status_of([&] { device_.call(&gpuprim_plugin::stream_synchronize, stream_); });
  }

  void upload() {
    // The application's earlier work on the stream may be what writes the values.
    device_.call(&gpuprim_plugin::stream_synchronize, stream_);
    Crew crew(piece_count(values_), ring_.size() * chunk_pieces,
              [this](uint64_t piece) { pack(piece_of(values_, piece), pinned_piece(piece)); });
    while (enqueued_ < chunks_) {
      crew.finish((enqueued_ + 1) * chunk_pieces);
      enqueue_next(place_of_chunk(values_, memory_, enqueued_), pinned_chunk(enqueued_));
      if (enqueued_ - copied_ <= queued_chunks) continue;
      wait_for_next();
      crew.allow((copied_ + ring_.size()) * chunk_pieces);
    }
    while (copied_ < chunks_) wait_for_next();
  }

  void download() {
    const auto fetch_next = [&] { enqueue_next(pinned_chunk(enqueued_), place_of_chunk(values_, memory_, enqueued_)); };
    // The threads start while the device is busy.
    while (enqueued_ < std::min(chunks_, queued_chunks)) fetch_next();
    Crew crew(piece_count(values_), 0,
              [this](uint64_t piece) { unpack(pinned_piece(piece), piece_of(values_, piece)); });
    while (copied_ < chunks_) {
      if (enqueued_ < chunks_) {
        if (enqueued_ >= ring_.size()) crew.finish((enqueued_ - ring_.size() + 1) * chunk_pieces);
        fetch_next();
      }
      wait_for_next();
      crew.allow(copied_ * chunk_pieces);
    }
    crew.finish(piece_count(values_));
  }

 private:
  [[nodiscard]] const Chunk& slot_of(uint64_t chunk) const { return ring_[chunk % ring_.size()]; }
  [[nodiscard]] const gpuprim_memory& pinned_chunk(uint64_t chunk) const { return slot_of(chunk).lease.block().memory; }
  [[nodiscard]] std::byte* pinned_piece(uint64_t piece) const {
    return static_cast<std::byte*>(pinned_chunk(piece / chunk_pieces).host) +
           piece % chunk_pieces * piece_length(values_) * values_.size;
  }

  void enqueue_next(const gpuprim_memory& to, const gpuprim_memory& from) {
    const uint64_t chunk = enqueued_++;
    device_.call(&gpuprim_plugin::copy, stream_, &to, &from, chunk_of(values_, chunk).bytes());
    slot_of(chunk).copied->record(stream_);
  }

  void wait_for_next() {
    slot_of(copied_).copied->wait();
    ++copied_;
  }

  const gpuprim_device& device_;
  void* stream_;
  std::span<const Chunk> ring_;
  HostValues values_;
  gpuprim_memory memory_;
  uint64_t chunks_;
  uint64_t enqueued_ = 0;  // chunks that the device was asked to copy
  uint64_t copied_ = 0;    // of those, the ones that it is known to have copied
};

// Between two places that the host can address, the ring would only add a trip over the bus.
bool HostTransfers::gains_from_ring(const HostValues& values, const gpuprim_memory& memory) const {
  if (values.bytes() < chunk_bytes || stream_.device().is_host() || memory.host != nullptr) return false;
  return !values.is_packed() || !is_known_to_device(stream_.device(), values);
}

bool HostTransfers::uses_ring(const HostValues& values, const gpuprim_memory& memory) const {
  return ring_.size() >= std::min(ring_chunks, chunk_count(values)) && gains_from_ring(values, memory);
}

void HostTransfers::expect(const HostValues& values, const gpuprim_memory& memory) {
  if (!values.is_packed()) buffer_bytes_ = std::max(buffer_bytes_, chunk_of(values, 0).bytes());
  if (gains_from_ring(values, memory)) chunks_wanted_ = std::max(chunks_wanted_, chunk_count(values));
}

void HostTransfers::allocate() {
  if (buffer_bytes_ != 0) buffer_ = std::make_unique_for_overwrite<std::byte[]>(buffer_bytes_);
  Pool& pool = stream_.device().pool();
  while (ring_.size() < std::min(ring_chunks, chunks_wanted_)) {
    Lease lease = pool.try_take_pinned(chunk_bytes);
    if (!lease) return;
    ring_.push_back({std::move(lease), std::make_unique<Mark>(pool, stream_.id())});
  }
}

void HostTransfers::upload(const HostValues& values, const gpuprim_memory& memory) {
  if (uses_ring(values, memory)) return Pipeline(*this, values, memory).upload();
  const auto send = [&](const gpuprim_memory& to, const void* from, uint64_t bytes) {
    stream_.device().call(&gpuprim_plugin::upload, stream_.plugin_stream(), &to, from, bytes);
  };
  if (values.is_packed()) return send(memory, values.first, values.bytes());
  for (uint64_t chunk = 0; chunk < chunk_count(values); ++chunk) {
    const HostValues part = chunk_of(values, chunk);
    pack(part, buffer_.get());
    send(place_of_chunk(values, memory, chunk), buffer_.get(), part.bytes());
  }
}

void HostTransfers::download(const HostValues& values, const gpuprim_memory& memory) {
  if (uses_ring(values, memory)) return Pipeline(*this, values, memory).download();
  const auto fetch = [&](void* to, const gpuprim_memory& from, uint64_t bytes) {
    stream_.device().call(&gpuprim_plugin::download, stream_.plugin_stream(), to, &from, bytes);
  };
  if (values.is_packed()) return fetch(values.first, memory, values.bytes());
  for (uint64_t chunk = 0; chunk < chunk_count(values); ++chunk) {
    const HostValues part = chunk_of(values, chunk);
    fetch(buffer_.get(), place_of_chunk(values, memory, chunk), part.bytes());
    unpack(buffer_.get(), part);
  }
}

}  // namespace gpuprim
