#include "api/chunks/choice.hpp"

#include <algorithm>

#include "api/chunks/workspace.hpp"

namespace gpuprim::chunks {
namespace {

// Nothing smaller is ever cut, which spares most calls all other questions.
constexpr uint64_t fewest_bytes = 4096;

// Of the columns for which `counts` holds. It saturates.
template <class Counts>
uint64_t bytes_of(const Call& call, const Counts& counts) {
  uint64_t bytes = 0;
  for_each_stored_column(call.operands(), [&](const Operand&, const Column& column) {
    if (column.stride == 0 || !counts(*column.storage)) return;
    bytes = std::min(bytes + column.length * field_size(column.type), max_storage_bytes);
  });
  return bytes;
}

uint64_t staged_bytes(const Call& call) {
  return bytes_of(call, [&](const Storage& storage) { return !reaches(call.stream().device(), storage); });
}

// A recording refuses host arrays, and cannot wait.
bool runs_now(gpuprim_stream& stream) {
  if (stream.is_dry()) return false;
  const auto lock = stream.lock();
  return stream.recording() == 0;
}

// Another device's pinned array is a host array here, but work that was queued on it may not be over.
bool takes_over(const Call& call) {
  if (!runs_now(call.stream())) return false;
  call.wait_for_other_devices();
  return true;
}

// Small operands were not what failed. The caller's scratch is the caller's to get right, if the operands fit.
bool may_fit_in_chunks(const Call& call) {
  gpuprim_stream& stream = call.stream();
  const uint64_t bytes = bytes_of(call, [](const Storage& storage) { return storage.residence != Residence::device; });
  const bool is_limited = stream.device().pool().limit() != 0;
  if (!is_limited && stream.device().is_host()) return false;
  if (bytes <= (is_limited ? fewest_bytes : streaming_bytes / 4)) return false;
  if (staged_bytes(call) > capacity(stream.device()) / 2) return true;
  const auto lock = stream.lock();
  return !stream.caller_scratch();
}

}  // namespace

// Ranges that are scattered make many small batches, so they are left whole where they can be.
bool are_due(const Call& call, const Segments* segments) {
  gpuprim_device& device = call.stream().device();
  const uint64_t staged = staged_bytes(call);
  if (staged <= fewest_bytes) return false;
  const bool has_ranges = segments != nullptr && segments->kind == Segments::Kind::ranges;
  return staged > std::min(capacity(device) / 2, has_ranges ? UINT64_MAX : streaming_bytes) && takes_over(call);
}

// Chunks have kernels of their own, which a machine with no compiler may lack. They are compiled before any is run.
bool may_run_whole(const Call& call, const Error& error) {
  return error.status() == GPUPRIM_ERROR_COMPILE && staged_bytes(call) < capacity(call.stream().device());
}

// A device may also limit the size of one allocation, and reports that as unsupported.
bool may_cure(const Call& call, const Error& error) {
  const bool lacks_room = error.status() == GPUPRIM_ERROR_MEMORY || error.status() == GPUPRIM_ERROR_UNSUPPORTED;
  return lacks_room && !call.has_begun() && may_fit_in_chunks(call) && takes_over(call);
}

}  // namespace gpuprim::chunks
