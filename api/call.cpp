#include "api/call.hpp"

#include <algorithm>

#include "api/overlap.hpp"
#include "api/trace.hpp"

namespace gpuprim {
namespace {

std::pmr::vector<Operand> gather(std::initializer_list<Operand> listed, const Arguments& arguments, Operands more,
                                 std::pmr::memory_resource& arena) {
  std::pmr::vector<Operand> operands(&arena);
  operands.reserve(listed.size() + arguments.tables().size() + more.size());
  for (const Operand& operand : listed) {
    if (operand.array != nullptr) operands.push_back(operand);
  }
  for (uint32_t number = 0; number < arguments.tables().size(); ++number) {
    operands.push_back({.name = "tables", .array = arguments.tables()[number], .number = number});
  }
  operands.insert(operands.end(), more.begin(), more.end());
  return operands;
}

HostValues bytes_of(const Range& range) { return {static_cast<std::byte*>(range.memory().host), range.bytes}; }

}  // namespace

Call::Call(gpuprim_stream* stream, std::initializer_list<Operand> operands, const Arguments& arguments,
           const Effort& effort, Operands more)
    : operands_(gather(operands, arguments, more, arena_)),
      in_place_(check_outputs(operands_)),
      stream_(choose_stream(stream, operands_, effort)) {
  Trace::note_operands(stream_, operands_);
}

Formula Call::temporary(const FieldTypes& types, uint64_t length) {
  Formula formula;
  for (const FieldType type : types) {
    const uint64_t bytes = storage_bytes(length, field_size(type));
    temporaries_.push_back({make_placeholder(type, bytes), append_aligned(temporary_bytes_, bytes)});
    formula.append_item(
        {.storage = temporaries_.back().storage, .stride = field_size(type), .length = length, .type = type});
  }
  return formula;
}

void Call::add_map(const Extent& extent, const Formula& in, const Destination& out) {
  add(GPUPRIM_OPERATION_MAP, extent, [&](Operation& operation) {
    return gpuprim_map_operation{.in = operation.function(in), .out = operation.sink(out)};
  });
}

void Call::add_transfer(Range from, Range to) {
  if (from.bytes != 0) transfers_.push_back({std::move(from), std::move(to)});
}

void Call::add_operation(uint32_t code, const Extent& extent, const Fill& fill) {
  Operation& operation = operations_.emplace_back(code, extent, stream_.device(), staging_, arena_, nullptr);
  fill(operation);
  const gpuprim_status status = operation.prepare();
  if (status != GPUPRIM_ERROR_UNSUPPORTED || !operation.reads_a_view()) return stream_.device().check(status);

  operations_.pop_back();
  const std::string reason = loader::take_plugin_error(status);
  try {
    add_with_plain_inputs(code, extent, fill);
  } catch (const Error& error) {
    if (error.status() != GPUPRIM_ERROR_UNSUPPORTED || std::string_view(error.what()).ends_with(reason)) throw;
    fail(status, stream_.device().info().backend, ": ", reason, "; writing the view out did not help: ", error.what());
  }
}

void Call::add_with_plain_inputs(uint32_t code, const Extent& extent, const Fill& fill) {
  Operation operation(code, extent, stream_.device(), staging_, arena_, [&](const Formula& view) {
    Formula plain = temporary(view.types(), extent.length);
    add_map(extent, view, Destination(plain));
    return plain;
  });
  fill(operation);
  stream_.device().check(operations_.emplace_back(std::move(operation)).prepare());
}

void Call::check_against_stream(const Submission& submission) const {
  const Range* scratch = submission.caller_scratch();
  if (scratch == nullptr && !submission.is_recording()) return;
  for_each_stored_column(operands_, [&](const Operand& operand, const Column& column) {
    if (scratch != nullptr && overlap(column, *scratch)) {
      refuse(operand.quoted(), " overlaps the stream's scratch; give the scratch separate memory");
    }
    if (submission.is_recording() && !reaches(stream_.device(), *column.storage)) {
      refuse(operand.quoted(), " is a host array, which cannot be used while the stream is being recorded; ",
             "use a device or pinned array");
    }
  });
}

// Another device's pinned array is a host array here, but work that was queued on it may not be over.
void Call::wait_for_other_devices() const {
  for_each_stored_column(operands_, [&](const Operand&, const Column& column) {
    const Storage& storage = *column.storage;
    if (storage.lease && storage.device != &stream_.device())
      storage.device->pool().wait_for_uses(storage.lease.block());
  });
}

void Call::claim_transfer(Submission& submission, HostTransfers& host_transfers, const Transfer& transfer) const {
  submission.use(transfer.from.storage);
  submission.use(transfer.to.storage);
  const bool from_device = transfer.from.storage->device == &stream_.device();
  const bool to_device = transfer.to.storage->device == &stream_.device();
  if (to_device && !from_device) host_transfers.expect(bytes_of(transfer.from), transfer.to.memory());
  if (from_device && !to_device) host_transfers.expect(bytes_of(transfer.to), transfer.from.memory());
}

void Call::enqueue_transfer(const Submission& submission, HostTransfers& host_transfers,
                            const Transfer& transfer) const {
  const gpuprim_memory from = transfer.from.memory();
  const gpuprim_memory to = transfer.to.memory();
  const uint64_t bytes = transfer.from.bytes;
  const bool from_device = transfer.from.storage->device == &stream_.device();
  const bool to_device = transfer.to.storage->device == &stream_.device();
  if (from_device && to_device) return submission.call(&gpuprim_plugin::copy, &to, &from, bytes);
  if (to_device) return host_transfers.upload(bytes_of(transfer.from), to);
  if (from_device) return host_transfers.download(bytes_of(transfer.to), from);
  submission.call(&gpuprim_plugin::stream_synchronize);
  std::memcpy(to.host, from.host, bytes);
}

void Call::run() {
  // Scratch holds the temporaries, and after them what each operation needs in its turn.
  uint64_t largest = 0;
  for (const Operation& operation : operations_) largest = std::max(largest, operation.scratch_bytes());
  const uint64_t scratch_bytes = temporary_bytes_ + storage_bytes(largest, 1);
  stream_.note_scratch_needed(with_alignment_slack(scratch_bytes));
  Trace::note_scratch(scratch_bytes);
  if (stream_.is_dry()) return;

  Submission submission(stream_);
  check_against_stream(submission);
  wait_for_other_devices();
  const gpuprim_memory scratch = submission.take_scratch(scratch_bytes);
  for (const auto& [storage, offset] : temporaries_) storage->memory = advance(scratch, static_cast<int64_t>(offset));
  HostTransfers host_transfers(stream_);
  staging_.allocate(submission, host_transfers);
  for (Operation& operation : operations_) operation.claim_memory(submission);
  for (const Transfer& transfer : transfers_) claim_transfer(submission, host_transfers, transfer);
  host_transfers.allocate();

  submission.enqueue([&] {
    has_begun_ = true;
    staging_.upload(host_transfers);
    for (Operation& operation : operations_) {
      operation.enqueue(submission, advance(scratch, static_cast<int64_t>(temporary_bytes_)));
    }
    staging_.download(host_transfers);
    for (const Transfer& transfer : transfers_) enqueue_transfer(submission, host_transfers, transfer);
  });
}

}  // namespace gpuprim
