#include "backend.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace bench {
namespace {

gpuprim_device_info info_of(gpuprim_device* device) {
  gpuprim_device_info info{sizeof info};
  check(gpuprim_device_get_info(device, &info));
  return info;
}

// Shares the peer's memory, stream and timer.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(gpuprim_device* device) : Backend(device, info_of(device).ordinal) {}

  [[nodiscard]] Array mirror(const Buffer& buffer) const override {
    return make_array(gpuprim_array_wrap_device, device(), buffer.data(), buffer.type, buffer.length);
  }

  [[nodiscard]] Array poisoned_mirror(const Buffer& buffer, uint8_t poison) const override {
    gpu::fill(buffer.data(), poison, buffer.bytes());
    return mirror(buffer);
  }

  void fetch(const Array& /*mirror*/, const Buffer& /*buffer*/) const override {}

  double seconds(const std::function<void()>& work) const override { return peer_timer().seconds(work); }

  [[nodiscard]] int count_launches(const Call& call) const override {
    const std::shared_ptr<void> native = gpu::create_stream();
    gpuprim_stream* wrapped = nullptr;
    check(gpuprim_stream_wrap(device(), native.get(), &wrapped));
    const std::shared_ptr<gpuprim_stream> owner(wrapped, gpuprim_stream_release);
    return gpu::count_launches(native.get(), [&] { check(call(wrapped)); });
  }
};

// Shares nothing with the peer: arrays travel through the host, and gpuprim spoils the cache and keeps the time.
class SeparateBackend final : public Backend {
 public:
  explicit SeparateBackend(gpuprim_device* device)
      : Backend(device, 0),
        spoil_(make_array(gpuprim_array_allocate, device, GPUPRIM_U32, gpu::kSpoilBytes / sizeof(uint32_t))),
        spoil_total_(make_array(gpuprim_array_allocate, device, GPUPRIM_U32, 1)),
        start_(create_event()),
        stop_(create_event()) {
    const gpuprim_transform_options counting{.size = sizeof counting, .op = "i"};
    check(gpuprim_transform(stream(), nullptr, spoil_.get(), &counting));
  }

  [[nodiscard]] Array mirror(const Buffer& buffer) const override {
    Array array = allocate_like(buffer);
    for_each_piece(array, buffer, [&](const Piece& piece) {
      gpu::copy(host_.get(), piece.data, piece.bytes);
      check(gpuprim_copy(stream(), piece.on_host.get(), piece.mirror.get(), nullptr));
    });
    return array;
  }

  [[nodiscard]] Array poisoned_mirror(const Buffer& buffer, uint8_t poison) const override {
    Array array = allocate_like(buffer);
    gpuprim_scalar item{buffer.type};
    std::memset(&item.value, poison, gpuprim_type_size(buffer.type));
    const gpuprim_transform_options fill{.size = sizeof fill, .op = "p0", .params = &item, .param_count = 1};
    check(gpuprim_transform(stream(), nullptr, array.get(), &fill));
    return array;
  }

  void fetch(const Array& mirror, const Buffer& buffer) const override {
    for_each_piece(mirror, buffer, [&](const Piece& piece) {
      check(gpuprim_copy(stream(), piece.mirror.get(), piece.on_host.get(), nullptr));
      gpu::copy(piece.data, host_.get(), piece.bytes);
    });
  }

  double seconds(const std::function<void()>& work) const override {
    for (int k = 0; k < gpu::kSpoilReads; ++k)
      check(gpuprim_reduce(stream(), spoil_.get(), spoil_total_.get(), nullptr));
    check(gpuprim_event_record(stream(), start_.get()));
    work();
    check(gpuprim_event_record(stream(), stop_.get()));
    double elapsed = 0;
    check(gpuprim_event_elapsed(start_.get(), stop_.get(), &elapsed));
    return elapsed;
  }

  [[nodiscard]] int count_launches(const Call& /*call*/) const override {
    throw BeyondDevice("launches can be counted only on CUDA");
  }

 private:
  using Event = std::shared_ptr<gpuprim_event>;

  // Arrays travel in pieces through one buffer, since fresh pages of host memory cost more than the copies do.
  static constexpr uint64_t kPieceBytes = uint64_t{128} << 20U;

  struct Piece {
    std::byte* data;
    uint64_t bytes;
    Array on_host;
    Array mirror;
  };

  [[nodiscard]] Event create_event() const {
    gpuprim_event* event = nullptr;
    check(gpuprim_event_create(device(), &event));
    return {event, gpuprim_event_release};
  }

  [[nodiscard]] Array allocate_like(const Buffer& buffer) const {
    const uint64_t skip = reinterpret_cast<uintptr_t>(buffer.data()) % gpu::kAlignment / gpuprim_type_size(buffer.type);
    const Array whole = make_array(gpuprim_array_allocate, device(), buffer.type, skip + buffer.length);
    return skip == 0 ? whole : make_array(gpuprim_array_slice, whole.get(), skip, buffer.length);
  }

  void for_each_piece(const Array& mirror, const Buffer& buffer, const std::function<void(const Piece&)>& move) const {
    const uint64_t item_bytes = gpuprim_type_size(buffer.type);
    const uint64_t most = kPieceBytes / item_bytes;
    for (uint64_t first = 0; first < buffer.length; first += most) {
      const uint64_t length = std::min(most, buffer.length - first);
      move({buffer.as<std::byte>() + first * item_bytes, length * item_bytes,
            make_array(gpuprim_array_wrap_host, host_.get(), buffer.type, length),
            make_array(gpuprim_array_slice, mirror.get(), first, length)});
    }
  }

  std::unique_ptr<std::byte[]> host_ = std::make_unique_for_overwrite<std::byte[]>(kPieceBytes);
  Array spoil_;
  Array spoil_total_;
  Event start_;
  Event stop_;
};

}  // namespace

void check(gpuprim_status status) {
  if (status == GPUPRIM_OK) return;
  const std::string message = gpuprim_last_error();
  // Anything else that is unsupported is a failure.
  const bool too_large = status == GPUPRIM_ERROR_UNSUPPORTED && message.find("lacks allocations") != std::string::npos;
  if (status == GPUPRIM_ERROR_MEMORY || too_large) throw BeyondDevice(message);
  throw std::runtime_error(message);
}

std::unique_ptr<Backend> Backend::open(const std::string& name) {
  gpuprim_device* device = nullptr;
  check(gpuprim_device_find(name.c_str(), &device));
  if (std::string_view(info_of(device).backend) == "cuda") return std::make_unique<CudaBackend>(device);
  return std::make_unique<SeparateBackend>(device);
}

bool Backend::usable() const { return gpuprim_stream_synchronize(stream_) != GPUPRIM_ERROR_DEVICE && gpu::usable(); }

Backend::Backend(gpuprim_device* device, uint32_t peer_ordinal)
    : device_(device), info_(info_of(device)), peer_device_(gpu::select(peer_ordinal)) {
  check(gpuprim_stream_default(device, &stream_));
}

}  // namespace bench
