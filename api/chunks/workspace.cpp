#include "api/chunks/workspace.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <tuple>

#include "support/arithmetic.hpp"
#include "support/threads.hpp"

namespace gpuprim::chunks {
namespace {

// Chunks that are a multiple of this leave arrays as aligned as they were.
constexpr uint64_t chunk_step = 256;

gpuprim_memory memory_of(const Column& column) { return advance(column.storage->memory, column.offset); }

bool is_same_table(const Column& a, const Column& b) {
  return a.storage == b.storage && a.offset == b.offset && a.stride == b.stride && a.length == b.length &&
         a.type == b.type;
}

// With no thread to be had, one comes after the other.
void side_by_side(const std::function<void()>& there, const std::function<void()>& here) {
  std::exception_ptr failure;
  const auto guarded = [&, trace = Trace::current()] {
    const Trace::Helper helper(trace);
    try {
      there();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  std::thread thread;
  try {
    thread = start_without_signals(guarded);
  } catch (const std::exception&) {
    guarded();
  }
  try {
    here();
  } catch (...) {
    if (thread.joinable()) thread.join();
    throw;
  }
  if (thread.joinable()) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

uint64_t capacity(gpuprim_device& device) {
  const uint64_t memory = device.is_host() ? 0 : device.info().memory_bytes;
  const uint64_t limit = device.pool().limit();
  return std::min(memory != 0 ? memory : max_storage_bytes, limit != 0 ? limit : max_storage_bytes);
}

uint64_t read_count(gpuprim_stream& stream, const Extent& extent) {
  uint64_t count = extent.length;
  if (!extent.count) return count;
  const Array on_host = whole_array(make_host_storage(GPUPRIM_I64, &count), 1);
  Call call(&stream, {});
  call.add_map({1}, extent.count, Destination(on_host.items));
  call.run();
  return count;
}

void set_status(gpuprim_stream& stream, uint32_t cause) {
  std::atomic_ref(static_cast<uint32_t*>(stream.status_word().memory.host)[cause]).store(1);
}

void Workspace::run(gpuprim_stream& stream, uint64_t length, uint64_t most_bytes, const Job& job) {
  gpuprim_device& device = stream.device();
  const Need need = rehearse(device, length, most_bytes, job);
  {
    const auto lock = stream.lock();
    device.call(&gpuprim_plugin::stream_synchronize, stream.plugin_stream());
  }
  // A host device works on after a fork, which must not find this locked.
  const auto turn = device.is_host() ? std::unique_lock<std::mutex>() : std::unique_lock(device.chunk_mutex());
  Workspace workspace(device, need.chunk_length, StreamKind::created);
  workspace.allocate_or_shrink(need, length, job);
  try {
    job(workspace);
    workspace.wait(workspace.main_);
  } catch (...) {
    if (workspace.has_written_) rethrow_after_writing();
    throw;
  }
  workspace.main_.check_status_word();
}

// Half of the capacity is left to the application, unless what does not shrink with the chunks needs it.
Workspace::Need Workspace::rehearse(gpuprim_device& device, uint64_t length, uint64_t most_bytes, const Job& job) {
  const uint64_t total = capacity(device);
  uint64_t chunk_length = round_up(std::clamp<uint64_t>(length, 1, std::min(total, most_bytes)), chunk_step);
  while (true) {
    Workspace trial(device, chunk_length, StreamKind::dry);
    job(trial);
    const Need need{chunk_length, trial.tables_.most, trial.arrays_.most, trial.slots_.most,
                    round_up(trial.main_.scratch_needed(), GPUPRIM_SCRATCH_ALIGNMENT)};
    const uint64_t fixed = need.tables + need.arrays;
    const uint64_t room = total - std::min(total, fixed);
    const uint64_t budget = std::min(most_bytes, room / 2);
    const uint64_t bytes = need.slots + need.scratch;
    const bool is_short = need.slots <= budget / 4 || chunk_length == chunk_step;
    if (room != 0 && bytes <= (is_short ? room : budget)) return need;
    if (room == 0 || chunk_length == chunk_step) {
      fail(GPUPRIM_ERROR_MEMORY, device.label(), " can give a call ", total,
           " bytes, and even in chunks this one needs ", fixed + bytes, ", of which ", fixed,
           " for tables and results that are not cut into chunks; ", "raise the pool's limit, or use smaller tables");
    }
    const double share = std::min(0.875, static_cast<double>(budget) / static_cast<double>(bytes));
    const auto shorter = static_cast<uint64_t>(static_cast<double>(chunk_length) * share);
    chunk_length = std::max(shorter / chunk_step, uint64_t{1}) * chunk_step;
  }
}

Workspace::Workspace(gpuprim_device& device, uint64_t chunk_length, StreamKind kind)
    : chunk_length_(chunk_length), main_(device, kind), side_(device, kind) {}

// After a failure, work may still be queued on the block that is about to go back to the pool.
Workspace::~Workspace() {
  for (gpuprim_stream* stream : {&main_, &side_}) status_of([&] { wait(*stream); });
}

// A device may limit the size of one allocation. Unlike its free memory, that is the same on every run.
void Workspace::allocate_or_shrink(const Need& need, uint64_t length, const Job& job) {
  try {
    allocate(need);
  } catch (const Error& error) {
    if (error.status() != GPUPRIM_ERROR_UNSUPPORTED) throw;
    const Need less = rehearse(device(), length, (need.slots + need.scratch) / 2, job);
    if (less.chunk_length >= chunk_length_) throw;
    chunk_length_ = less.chunk_length;
    allocate_or_shrink(less, length, job);
  }
}

void Workspace::allocate(const Need& need) {
  arrays_.base = need.tables;
  slots_.base = arrays_.base + need.arrays;
  const uint64_t scratch = slots_.base + need.slots;
  lease_ = device().pool().take_for_call(std::max<uint64_t>(scratch + need.scratch, 1), no_stream);
  block_ = make_device_storage(Residence::device, &device(), GPUPRIM_U8);
  block_->memory = lease_.block().memory;
  main_.set_scratch(Range{block_, static_cast<int64_t>(scratch), need.scratch});
}

Formula Workspace::place(Region& region, const FieldTypes& types, uint64_t length) {
  Formula formula;
  for (const FieldType type : types) {
    const uint64_t bytes = storage_bytes(length, field_size(type));
    const auto offset = static_cast<int64_t>(region.base + append_aligned(region.used, bytes));
    formula.append_item({.storage = block_ ? block_ : make_placeholder(type, bytes),
                         .offset = block_ ? offset : 0,
                         .stride = field_size(type),
                         .length = length,
                         .type = type});
  }
  region.most = std::max(region.most, region.used);
  return formula;
}

void Workspace::in_phase(const std::function<void()>& phase) {
  const std::pair before(arrays_.used, slots_.used);
  phase();
  wait(main_);
  std::tie(arrays_.used, slots_.used) = before;
}

Column Workspace::table_of(const Column& column) {
  for (const auto& [table, copy] : copies_) {
    if (is_same_table(table, column)) return copy;
  }
  const HostValues values = values_of(column);
  Column copy = place(tables_, {column.type}, values.length).columns[0];
  load(values, copy);
  copy.itemwise = false;
  copy.length = column.length;
  if (column.stride == 0) copy.stride = 0;
  return copies_.emplace_back(column, copy).second;
}

Formula Workspace::with_tables(Formula formula) {
  for (Column& column : formula.columns) {
    if (!column.itemwise && column.storage && !reaches(device(), *column.storage)) column = table_of(column);
  }
  return formula;
}

void Workspace::pipeline(uint64_t steps, const Step& fetch, const Step& work) {
  const auto fetch_all = [&](uint64_t step) {
    fetch(step);
    wait(side_);
  };
  if (steps != 0 && !is_rehearsal()) fetch_all(0);
  for (uint64_t step = 0; step < steps; ++step) {
    const auto work_all = [&] {
      work(step);
      wait(main_);
    };
    if (is_rehearsal() || step + 1 == steps) {
      work_all();
    } else {
      side_by_side([&] { fetch_all(step + 1); }, work_all);
    }
  }
}

void Workspace::send(gpuprim_stream& stream, const HostValues& values, const Column& to) {
  if (is_rehearsal() || values.length == 0) return;
  HostTransfers transfers(stream);
  transfers.expect(values, memory_of(to));
  transfers.allocate();
  transfers.upload(values, memory_of(to));
}

void Workspace::download(const Column& from, const HostValues& values) {
  if (is_rehearsal() || values.length == 0) return;
  HostTransfers transfers(main_);
  transfers.expect(values, memory_of(from));
  transfers.allocate();
  transfers.download(values, memory_of(from));
}

void Workspace::compute(const std::function<void(Call&)>& add) {
  Call call(&main_, {});
  add(call);
  call.run();
}

void Workspace::store(const Formula& from, const Formula& to, uint64_t length) {
  const Formula source = part_of(from, {0, length});
  const Formula target = part_of(to, {0, length});
  for (uint32_t field = 0; field < target.results.size() && length != 0; ++field) {
    const Column& column = target.column_of(field);
    if (column.storage->residence == Residence::device) {
      compute([&](Call& call) {
        call.add_map({length}, some_fields(source, field, 1), Destination(some_fields(target, field, 1)));
      });
    } else if (!is_rehearsal()) {
      with_items_of(column, [&](const HostValues& items) { download(source.column_of(field), items); });
    }
  }
}

void Workspace::deliver(const Formula& from, const Formula& to, uint64_t length) {
  has_written_ = true;
  store(from, to, length);
}

void Workspace::wait(gpuprim_stream& stream) {
  if (!is_rehearsal()) device().call(&gpuprim_plugin::stream_synchronize, stream.plugin_stream());
}

}  // namespace gpuprim::chunks
