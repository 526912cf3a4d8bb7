#include "api/stream.hpp"

#include <cstring>

#include "api/array.hpp"

namespace gpuprim {
namespace {

constexpr uint64_t status_word_bytes = GPUPRIM_MAX_CAUSES * sizeof(uint32_t);

std::atomic<StreamId> last_stream_id{no_stream};
std::atomic<gpuprim_stream*> known_stand_in{nullptr};

// The null stream's message while no default stream can keep it: before the plugins are loaded, or if there is none.
std::mutex homeless_error_mutex;
Message homeless_error;

const char* describe_cause(uint32_t cause) {
  switch (cause) {
    case GPUPRIM_CAUSE_BAD_INDEX:
      return "an index, an offset or a length out of range; check the indices, the segments and the lengths";
    case GPUPRIM_CAUSE_OUTPUT_TOO_SMALL:
      return "an output that was too small, and filled it; pass a longer one";
    case GPUPRIM_CAUSE_TOO_MUCH_OVERLAP:
      return "ranges that overlap more than its driver can follow, and gave wrong results; pass fewer at a time";
    default:
      return "bad data of a kind that this version does not know";
  }
}

gpuprim_status create(gpuprim_device* device, StreamKind kind, void* native, gpuprim_stream** stream) {
  return at_boundary([&] {
    required("stream", stream);
    *stream = new gpuprim_stream(kind == StreamKind::dry ? named_device(device) : usable_device(device), kind, native);
  });
}

void check(gpuprim_stream& stream) {
  stream.check_status_word();
  gpuprim_stream* stand_in = known_stand_in;
  if (stand_in != nullptr && stream.is_shared() && &stream.device() == &default_device()) stand_in->check_status_word();
}

// After a fork the stand-in takes all the calls with a null stream, so it also answers for them.
gpuprim_stream& awaited_stream(gpuprim_stream* stream) {
  const bool stands_in = stream == nullptr && default_device().is_lost() && stand_in_device() != nullptr;
  return stands_in ? stand_in_stream() : usable_stream(stream);
}

void synchronize(gpuprim_stream& stream) {
  if (stream.is_dry()) return;
  const auto lock = stream.lock();
  if (stream.recording() != 0)
    refuse("`stream` is being recorded, so its work is not running; end the recording first");
  stream.device().call(&gpuprim_plugin::stream_synchronize, stream.plugin_stream());
}

Range checked_scratch(const gpuprim_stream& stream, const Array& scratch) {
  require_writable("scratch", scratch);
  std::optional<Range> range = scratch.dense_range();
  if (!range || scratch.count) refuse("`scratch` is a view whose items are not side by side; pass an array or a slice");
  if (range->storage->residence == Residence::nowhere && !stream.is_dry()) {
    refuse("`scratch` is a placeholder, which only a dry stream takes; allocate it");
  }
  if (!reaches(stream.device(), *range->storage)) {
    refuse("`scratch` is not in the memory of ", stream.device().label(), "; allocate it on the stream's device");
  }
  return *std::move(range);
}

}  // namespace

gpuprim_stream& usable_stream(gpuprim_stream* stream) {
  if (stream == nullptr) return default_device().default_stream();
  stream->device().check_not_lost();
  return *stream;
}

gpuprim_stream& stand_in_stream() {
  static gpuprim_stream& stream = *(known_stand_in = new gpuprim_stream(*stand_in_device(), StreamKind::shared));
  return stream;
}

void set_stream_error(gpuprim_stream* stream, const char* message) noexcept {
  const auto keep = [&] {
    if (stream != nullptr) return stream->set_error(message);
    // A failure must not be what loads the plugins.
    gpuprim_device* device = default_device_if_known();
    if (device != nullptr && !device->is_lost()) return device->default_stream().set_error(message);
    const std::lock_guard lock(homeless_error_mutex);
    homeless_error.assign(message);
  };
  status_of(keep);
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_stream::gpuprim_stream(gpuprim_device& device, StreamKind kind, void* native)
    : device_(device), kind_(kind), id_(++last_stream_id) {
  if (kind == StreamKind::created) {
    device.call(&gpuprim_plugin::stream_create, &plugin_stream_);
  } else if (kind != StreamKind::dry) {
    device.call(&gpuprim_plugin::stream_wrap, native, &plugin_stream_);
  }
}

gpuprim_stream::~gpuprim_stream() {
  if (!is_dry() && !device_.is_lost()) device_.try_call(&gpuprim_plugin::stream_destroy, plugin_stream_);
}

std::unique_lock<std::mutex> gpuprim_stream::lock() {
  return is_shared() ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
}

std::unique_lock<std::mutex> gpuprim_stream::lock_for_call() {
  return device_.is_host() && !has_caller_scratch_ ? std::unique_lock<std::mutex>() : lock();
}

uint64_t gpuprim_stream::recording() const {
  uint64_t recording = 0;
  if (!device_.is_host()) device_.call(&gpuprim_plugin::stream_recording, plugin_stream_, &recording);
  return recording;
}

// Calls in one recording run in order, so they share blocks. Nothing else may: a replay can come at any time.
gpuprim_memory gpuprim_stream::recording_scratch(uint64_t recording, uint64_t bytes) {
  const auto [first, last] = held_scratch_.equal_range(recording);
  for (auto held = first; held != last; ++held) {
    if (held->second.block().bytes >= bytes) return held->second.block().memory;
  }
  return held_scratch_.emplace(recording, device_.pool().take_for_call(bytes, no_stream))->second.block().memory;
}

void gpuprim_stream::set_scratch(std::optional<Range> scratch) {
  const auto held = lock();
  caller_scratch_ = std::move(scratch);
  has_caller_scratch_ = caller_scratch_.has_value();
}

void gpuprim_stream::note_scratch_needed(uint64_t bytes) {
  uint64_t most = scratch_needed_;
  while (most < bytes && !scratch_needed_.compare_exchange_weak(most, bytes)) {
  }
}

void gpuprim_stream::reset() {
  const auto held = lock();
  held_storage_.clear();
  held_scratch_.clear();
  scratch_needed_ = 0;
}

Block& gpuprim_stream::status_word() {
  const std::lock_guard held(report_mutex_);
  if (!status_word_) {
    status_word_ = device_.pool().take_for_array(GPUPRIM_MEMORY_PINNED, status_word_bytes);
    std::memset(status_word_.block().memory.host, 0, status_word_bytes);
  }
  return status_word_.block();
}

void gpuprim_stream::check_status_word() {
  const std::lock_guard held(report_mutex_);
  if (!status_word_) return;
  auto* flags = static_cast<uint32_t*>(status_word_.block().memory.host);
  std::string causes;
  for (uint32_t cause = 0; cause < GPUPRIM_MAX_CAUSES; ++cause) {
    const std::atomic_ref flag(flags[cause]);
    if (flag.load() == 0) continue;
    flag.store(0);
    causes += concat(causes.empty() ? "" : "; it also met ", describe_cause(cause));
  }
  if (!causes.empty()) fail(GPUPRIM_ERROR_DATA, "work on ", device_.label(), " met ", causes);
}

void gpuprim_stream::set_error(const char* message) {
  const std::lock_guard held(report_mutex_);
  error_ = message;
}

const char* gpuprim_stream::copy_error(Message& copy) {
  const std::lock_guard held(report_mutex_);
  return copy.assign(error_);
}

gpuprim_status gpuprim_stream_create(gpuprim_device* device, gpuprim_stream** stream) {
  return create(device, StreamKind::created, nullptr, stream);
}

gpuprim_status gpuprim_stream_wrap(gpuprim_device* device, void* native, gpuprim_stream** stream) {
  return create(device, StreamKind::wrapped, native, stream);
}

gpuprim_status gpuprim_stream_create_dry(gpuprim_device* device, gpuprim_stream** stream) {
  return create(device, StreamKind::dry, nullptr, stream);
}

gpuprim_status gpuprim_stream_default(gpuprim_device* device, gpuprim_stream** stream) {
  return at_boundary([&] {
    required("stream", stream);
    *stream = &usable_device(device).default_stream();
  });
}

void gpuprim_stream_retain(gpuprim_stream* stream) {
  if (stream != nullptr && !stream->is_shared()) retain(stream);
}

void gpuprim_stream_release(gpuprim_stream* stream) {
  if (stream != nullptr && !stream->is_shared()) release(stream);
}

gpuprim_status gpuprim_stream_device(gpuprim_stream* stream, gpuprim_device** device) {
  return at_boundary(stream, [&] {
    required("device", device);
    *device = stream != nullptr ? &stream->device() : &default_device();
  });
}

gpuprim_status gpuprim_stream_native(gpuprim_stream* stream, void** native) {
  return at_boundary(stream, [&] {
    required("native", native);
    gpuprim_stream& named = usable_stream(stream);
    const auto lock = named.lock();
    *native = named.is_dry() ? nullptr : named.device().try_call(&gpuprim_plugin::stream_native, named.plugin_stream());
  });
}

gpuprim_status gpuprim_stream_synchronize(gpuprim_stream* stream) {
  return at_boundary(stream, [&] {
    gpuprim_stream& named = awaited_stream(stream);
    synchronize(named);
    check(named);
  });
}

gpuprim_status gpuprim_stream_check(gpuprim_stream* stream) {
  return at_boundary(stream, [&] { check(awaited_stream(stream)); });
}

gpuprim_status gpuprim_stream_reset(gpuprim_stream* stream) {
  return at_boundary(stream, [&] { usable_stream(stream).reset(); });
}

gpuprim_status gpuprim_stream_set_scratch(gpuprim_stream* stream, gpuprim_array* scratch) {
  return at_boundary(stream, [&] {
    gpuprim_stream& named = usable_stream(stream);
    named.set_scratch(scratch != nullptr ? std::optional(checked_scratch(named, *scratch)) : std::nullopt);
  });
}

gpuprim_status gpuprim_stream_scratch_needed(gpuprim_stream* stream, uint64_t* bytes) {
  return at_boundary(stream, [&] {
    required("bytes", bytes);
    *bytes = usable_stream(stream).scratch_needed();
  });
}

const char* gpuprim_stream_last_error(gpuprim_stream* stream) {
  thread_local Message copy;
  const char* text = "";
  status_of([&] { text = (stream != nullptr ? *stream : usable_stream(nullptr)).copy_error(copy); });
  if (stream != nullptr || *text != '\0') return text;
  const std::lock_guard lock(homeless_error_mutex);
  return copy.assign(homeless_error.text());
}
