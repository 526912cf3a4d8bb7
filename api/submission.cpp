#include "api/submission.hpp"

#include "support/arithmetic.hpp"

namespace gpuprim {
namespace {

// Made ahead, since a copy of it needs no memory.
const Error& outputs_lost = *new Error(
    GPUPRIM_ERROR_DEVICE, "memory ran out after the call's work had begun, so its outputs are lost; free some memory");

}  // namespace

void rethrow_after_writing() {
  if (status_of([] { throw; }) == GPUPRIM_ERROR_MEMORY) throw Error(outputs_lost);
  try {
    throw;
  } catch (const Error& error) {
    if (error.status() != GPUPRIM_ERROR_COMPILE) throw;
    fail(GPUPRIM_ERROR_DEVICE, "the call's work had begun, so its outputs are lost: ", error.what());
  }
}

Submission::Submission(gpuprim_stream& stream)
    : stream_(stream), lock_(stream.lock_for_call()), recording_(stream.recording()) {
  if (stream.is_shared() && !lock_) return;
  const std::optional<Range>& scratch = stream.caller_scratch();
  if (scratch) caller_scratch_ = &*scratch;
}

void Submission::use(const std::shared_ptr<Storage>& storage) {
  if (!storage->lease || storage->device != &stream_.device()) return;
  if (is_recording()) stream_.hold(storage);
  use(storage->lease.block());
}

// Work on a host device is over when the call returns, and recorded work holds its memory.
void Submission::use(Block& block) {
  if (stream_.device().is_host() || is_recording()) return;
  blocks_.push_back(&block);
}

gpuprim_memory Submission::take_scratch(uint64_t bytes) {
  if (bytes == 0) return {};
  if (caller_scratch_ != nullptr) return take_caller_scratch(bytes);
  if (is_recording()) return stream_.recording_scratch(recording_, bytes);
  return take_pooled(scratch_, bytes);
}

// Copies of host arrays come from the pool even when the caller has set scratch: how much they need depends on where
// the arrays are, which a size query on placeholders cannot know.
gpuprim_memory Submission::take_staging(uint64_t bytes) {
  return bytes == 0 ? gpuprim_memory{} : take_pooled(staging_, bytes);
}

gpuprim_memory Submission::take_caller_scratch(uint64_t bytes) {
  gpuprim_memory memory = caller_scratch_->memory();
  if (stream_.device().is_host()) memory.address = reinterpret_cast<uintptr_t>(memory.host);
  const uint64_t skipped = round_up(memory.address, GPUPRIM_SCRATCH_ALIGNMENT) - memory.address;
  if (skipped + bytes > caller_scratch_->bytes) {
    fail(GPUPRIM_ERROR_MEMORY, "the stream's scratch has ", caller_scratch_->bytes, " bytes and this call needs ",
         with_alignment_slack(bytes), "; set as much as gpuprim_stream_scratch_needed gives");
  }
  use(caller_scratch_->storage);
  return advance(memory, static_cast<int64_t>(skipped));
}

gpuprim_memory Submission::take_pooled(Lease& lease, uint64_t bytes) {
  lease = stream_.device().pool().take_for_call(bytes, stream_.id());
  use(lease.block());
  return lease.block().memory;
}

gpuprim_memory Submission::status_word() {
  Block& block = stream_.status_word();
  use(block);
  return block.memory;
}

std::shared_ptr<Mark> Submission::make_mark() const {
  return blocks_.empty() ? nullptr : std::make_shared<Mark>(stream_.device().pool(), stream_.id());
}

void Submission::place(const std::shared_ptr<Mark>& mark) const {
  if (!mark) return;
  const auto note = [&] {
    mark->record(stream_.plugin_stream());
    stream_.device().pool().note_use(blocks_, mark);
  };
  if (status_of(note) == GPUPRIM_OK) return;
  // The pool will take the blocks to be free, so they must be.
  try {
    stream_.device().call(&gpuprim_plugin::stream_synchronize, stream_.plugin_stream());
  } catch (...) {
    rethrow_after_writing();
  }
}

}  // namespace gpuprim
