#include "mock.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "tests/conformance/handles.hpp"

namespace gpuprim::test::mock {
namespace {

constexpr int poison = 0xA5;

struct Queue {
  Recording tasks;
  size_t done = 0;
  uint64_t recording = 0;
  Recording recorded;

  void push(std::function<void()> task) { (recording != 0 ? recorded : tasks).push_back(std::move(task)); }
  void run_until(size_t end) {
    while (done < end) std::exchange(tasks[done++], nullptr)();
  }
};

// An event.
struct Point {
  Queue* queue = nullptr;
  size_t position = 0;
};

struct Allocation {
  uint32_t device;
  uint64_t bytes;
};

struct State {
  const gpuprim_plugin_host* library = nullptr;
  gpuprim_plugin cpu{.size = sizeof cpu};
  std::array<Queue, device_count> default_queues;
  std::list<Queue> queues;  // never destroyed, since their work and events outlive them
  std::map<uint64_t, Allocation> allocations;
  uint64_t allocated_bytes = 0;
  uint64_t recordings = 0;
  Ledger ledger;
  std::mutex mutex;
};

// Never destroyed, since exit handlers release handles.
State& state() {
  static auto* const state = new State;
  return *state;
}

Queue& queue_of(void* stream) { return *static_cast<Queue*>(stream); }
Point& point_of(void* event) { return *static_cast<Point*>(event); }
void* pointer_of(const gpuprim_memory& memory) { return reinterpret_cast<void*>(memory.address); }

gpuprim_status failure(gpuprim_status status, const char* message) {
  state().library->set_error(message);
  return status;
}

template <class Result, class Value>
gpuprim_status answer(Result* result, Value value) {
  *result = value;
  return GPUPRIM_OK;
}

bool spend(uint64_t& left) {
  if (left == 0) return false;
  --left;
  return true;
}

bool is_allocated(uint32_t device, uint64_t address, uint64_t bytes) {
  const auto after = state().allocations.upper_bound(address);
  if (after == state().allocations.begin()) return false;
  const auto& [start, allocation] = *std::prev(after);
  return allocation.device == device && address + bytes <= start + allocation.bytes;
}

bool check_memory(uint32_t device, const gpuprim_call& call) {
  bool is_live = call.scratch_bytes == 0 || is_allocated(device, call.scratch.address, call.scratch_bytes);
  for (const gpuprim_column& column : std::span(call.columns, call.column_count)) {
    if (column.length == 0) continue;
    const uint64_t last = column.address + (column.length - 1) * static_cast<uint64_t>(column.stride);
    const uint64_t size = gpuprim_type_size(column.type);
    is_live = is_live && is_allocated(device, column.address, size) && is_allocated(device, last, size);
  }
  CHECK_MESSAGE(is_live, "an operation uses memory that its device does not have");
  CHECK(call.scratch.address % GPUPRIM_SCRATCH_ALIGNMENT == 0);
  return is_live;
}

gpuprim_status wait(Queue& queue, size_t position) {
  ++ledger().waits;
  queue.run_until(position);
  return GPUPRIM_OK;
}

gpuprim_status synchronize(uint32_t /*device*/, void* stream) {
  CHECK_MESSAGE(queue_of(stream).recording == 0, "the library waits for a stream that is being recorded");
  return wait(queue_of(stream), queue_of(stream).tasks.size());
}

// A copy of a call and of all that it points to, which the library keeps only until `run` returns.
class Snapshot {
 public:
  Snapshot(uint32_t operation, const gpuprim_call& original, const void* described) : call(original) {
    keep(call.columns, call.column_count);
    keep(call.params, call.param_count);
    keep(call.count);
    if (call.segments != nullptr) {
      gpuprim_plugin_segments& segments = *keep(call.segments, 1);
      for (auto* function : {&segments.count, &segments.offset, &segments.begin, &segments.fault}) keep(*function);
    }
    keep_description(operation, described);
  }

  gpuprim_call call;
  const void* description = nullptr;

 private:
  template <class Element>
  Element* keep(const Element*& elements, size_t count) {
    const auto copy = std::make_shared<std::vector<Element>>(elements, elements + count);
    kept_.push_back(copy);
    elements = copy->data();
    return copy->data();
  }
  void keep(gpuprim_function& function) {
    keep(function.nodes, function.node_count);
    keep(function.results, function.result_count);
  }
  void keep(gpuprim_operator& op) { keep(op.function); }
  void keep(gpuprim_sink& sink) {
    keep(sink.positions);
    keep(sink.columns, sink.positions.result_count);
  }
  void keep(gpuprim_outlet& outlet) {
    keep(outlet.sink);
    keep(outlet.first);
    keep(outlet.room);
  }
  void keep(decltype(gpuprim_compact_operation::outlets)& outlets) {
    for (gpuprim_outlet& outlet : outlets) keep(outlet);
  }
  template <class Description, class... Parts>
  void keep_parts(const void* described, Parts Description::*... parts) {
    const auto* original = static_cast<const Description*>(described);
    Description* copy = keep(original, 1);
    (keep(copy->*parts), ...);
    description = copy;
  }

  void keep_description(uint32_t operation, const void* described) {
    using Scatter = gpuprim_scatter_operation;
    using Adjacent = gpuprim_adjacent_operation;
    using Reduce = gpuprim_reduce_operation;
    using Scan = gpuprim_scan_operation;
    using Sort = gpuprim_sort_operation;
    using ExactSum = gpuprim_exact_sum_operation;
    using Compact = gpuprim_compact_operation;
    using Runs = gpuprim_reduce_runs_operation;
    using MergeSort = gpuprim_merge_sort_operation;
    switch (operation) {
      case GPUPRIM_OPERATION_MAP:
        return keep_parts(described, &gpuprim_map_operation::in, &gpuprim_map_operation::out);
      case GPUPRIM_OPERATION_SCATTER:
        return keep_parts(described, &Scatter::in, &Scatter::target, &Scatter::out, &Scatter::out_count, &Scatter::op);
      case GPUPRIM_OPERATION_SWAP:
        return keep_parts(described, &gpuprim_swap_operation::a, &gpuprim_swap_operation::b);
      case GPUPRIM_OPERATION_ADJACENT:
      case GPUPRIM_OPERATION_SEGMENT_ADJACENT:
        return keep_parts(described, &Adjacent::in, &Adjacent::combine, &Adjacent::edge, &Adjacent::out);
      case GPUPRIM_OPERATION_REDUCE:
      case GPUPRIM_OPERATION_SEGMENT_REDUCE:
        return keep_parts(described, &Reduce::in, &Reduce::op, &Reduce::init, &Reduce::empty, &Reduce::out,
                          &Reduce::finish);
      case GPUPRIM_OPERATION_SCAN:
      case GPUPRIM_OPERATION_SEGMENT_SCAN:
        return keep_parts(described, &Scan::in, &Scan::op, &Scan::init, &Scan::out);
      case GPUPRIM_OPERATION_SORT:
      case GPUPRIM_OPERATION_SEGMENT_SORT:
        return keep_parts(described, &Sort::in, &Sort::out, &Sort::spare);
      case GPUPRIM_OPERATION_EXACT_SUM:
        return keep_parts(described, &ExactSum::in, &ExactSum::init, &ExactSum::out);
      case GPUPRIM_OPERATION_FIND:
        return keep_parts(described, &gpuprim_find_operation::passes, &gpuprim_find_operation::index);
      case GPUPRIM_OPERATION_COMPACT:
        return keep_parts(described, &Compact::in, &Compact::way, &Compact::same, &Compact::result, &Compact::outlets,
                          &Compact::counts);
      case GPUPRIM_OPERATION_REDUCE_RUNS:
        return keep_parts(described, &Runs::keys, &Runs::same, &Runs::head, &Runs::heads, &Runs::in, &Runs::op,
                          &Runs::init, &Runs::finish, &Runs::totals, &Runs::count);
      case GPUPRIM_OPERATION_MERGE_SORT:
        return keep_parts(described, &MergeSort::in, &MergeSort::less, &MergeSort::out, &MergeSort::spare);
      case GPUPRIM_OPERATION_EXPAND:
        return keep_parts(described, &gpuprim_expand_operation::result, &gpuprim_expand_operation::out);
      default:
        FAIL_CHECK("the mock cannot queue operation ", operation);
    }
  }

  std::vector<std::shared_ptr<void>> kept_;
};

const char* why_unsupported(uint32_t device, uint32_t operation, const void* description) {
  if (device < plain_only || operation == GPUPRIM_OPERATION_SWAP) return nullptr;
  if (operation == GPUPRIM_OPERATION_SORT) return "there is no sort";
  if (operation == GPUPRIM_OPERATION_MAP) return device == no_map ? "there is no map" : nullptr;
  // The other descriptions start as a map's does.
  gpuprim_function in{};
  std::memcpy(&in, static_cast<const char*>(description) + offsetof(gpuprim_map_operation, in), sizeof in);
  const auto is_item = [](const gpuprim_node& node) { return node.opcode == GPUPRIM_NODE_ITEM; };
  return std::all_of(in.nodes, in.nodes + in.node_count, is_item) ? nullptr : "only plain arrays can be read";
}

gpuprim_status prepare(uint32_t device, uint32_t operation, gpuprim_call* call, const void* description) {
  ++ledger().preparations;
  if (ledger().preparation_status != GPUPRIM_OK) return failure(ledger().preparation_status, "the compiler is broken");
  if (const char* reason = why_unsupported(device, operation, description)) {
    return failure(GPUPRIM_ERROR_UNSUPPORTED, reason);
  }
  const gpuprim_status status = state().cpu.run(0, nullptr, operation, call, description);
  // As on a GPU, every operation needs scratch, and more of it for more items.
  call->scratch_bytes += call->length + 1;
  return status;
}

gpuprim_status run(uint32_t device, void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
  if (call->prepare != 0) return prepare(device, operation, call, description);
  if (ledger().enqueue_status != GPUPRIM_OK) return failure(ledger().enqueue_status, "the device is on fire");
  ledger().operations.push_back(operation);
  ledger().scratches.push_back(call->scratch.address);
  queue_of(stream).push([=, snapshot = Snapshot(operation, *call, description)]() mutable {
    if (!check_memory(device, snapshot.call)) return;
    std::memset(pointer_of(snapshot.call.scratch), poison, snapshot.call.scratch_bytes);
    CHECK(state().cpu.run(0, nullptr, operation, &snapshot.call, snapshot.description) == GPUPRIM_OK);
  });
  return GPUPRIM_OK;
}

gpuprim_status allocate(uint32_t device, uint32_t kind, uint64_t bytes, gpuprim_memory* memory) {
  const bool is_pinned = kind == GPUPRIM_MEMORY_PINNED;
  if (is_pinned && !spend(ledger().pinned_allocations_left)) return failure(GPUPRIM_ERROR_MEMORY, "nothing is pinned");
  if (bytes > ledger().largest_allocation) return failure(GPUPRIM_ERROR_UNSUPPORTED, "no allocation is so large");
  const bool fits = (is_pinned ? 0 : state().allocated_bytes) + bytes <= ledger().memory_limit;
  void* data = fits ? std::aligned_alloc(GPUPRIM_SCRATCH_ALIGNMENT, bytes) : nullptr;
  if (data == nullptr) return failure(GPUPRIM_ERROR_MEMORY, "the limit is reached");
  std::memset(data, poison, bytes);
  *memory = {nullptr, reinterpret_cast<uintptr_t>(data), is_pinned ? data : nullptr};
  state().allocations[memory->address] = {device, bytes};
  if (!is_pinned) state().allocated_bytes += bytes;
  ++ledger().allocations;
  return GPUPRIM_OK;
}

void deallocate(uint32_t /*device*/, uint32_t kind, const gpuprim_memory* memory) {
  if (kind == GPUPRIM_MEMORY_DEVICE) state().allocated_bytes -= state().allocations.at(memory->address).bytes;
  state().allocations.erase(memory->address);
  std::free(pointer_of(*memory));
}

void fill_memory_entries(gpuprim_plugin& table) {
  table.allocate = allocate;
  table.deallocate = deallocate;
  table.wrap_memory = [](uint32_t device, void* native, uint64_t offset, uint64_t bytes, gpuprim_memory* memory) {
    const uint64_t address = reinterpret_cast<uintptr_t>(native) + offset;
    if (!is_allocated(device, address, bytes)) return failure(GPUPRIM_ERROR_ARGUMENT, "that is not device memory");
    return answer(memory, gpuprim_memory{.address = address});
  };
  table.upload = [](uint32_t device, void* stream, const gpuprim_memory* to, const void* from, uint64_t bytes) {
    const gpuprim_status status = synchronize(device, stream);
    CHECK(is_allocated(device, to->address, bytes));
    std::memcpy(pointer_of(*to), from, bytes);
    ledger().uploaded_bytes += bytes;
    return status;
  };
  table.download = [](uint32_t device, void* stream, void* to, const gpuprim_memory* from, uint64_t bytes) {
    const gpuprim_status status = synchronize(device, stream);
    CHECK(is_allocated(device, from->address, bytes));
    std::memcpy(to, pointer_of(*from), bytes);
    ledger().downloaded_bytes += bytes;
    return status;
  };
  table.copy = [](uint32_t device, void* stream, const gpuprim_memory* to, const gpuprim_memory* from,
                  uint64_t bytes) -> gpuprim_status {
    if (!spend(ledger().copies_left)) return failure(GPUPRIM_ERROR_DEVICE, "the bus is down");
    queue_of(stream).push([device, bytes, to = *to, from = *from] {
      CHECK(is_allocated(device, to.address, bytes));
      CHECK(is_allocated(device, from.address, bytes));
      std::memcpy(pointer_of(to), pointer_of(from), bytes);
    });
    return GPUPRIM_OK;
  };
}

void fill_stream_entries(gpuprim_plugin& table) {
  table.stream_create = [](uint32_t, void** stream) { return answer(stream, &state().queues.emplace_back()); };
  table.stream_wrap = [](uint32_t device, void* native, void** stream) {
    return answer(stream, native != nullptr ? native : &state().default_queues.at(device));
  };
  table.stream_destroy = [](uint32_t, void*) {};
  table.stream_native = [](uint32_t, void* stream) { return stream; };
  table.stream_synchronize = synchronize;
  table.stream_recording = [](uint32_t, void* stream, uint64_t* id) { return answer(id, queue_of(stream).recording); };
  table.stream_wait = [](uint32_t, void* stream, void* event) -> gpuprim_status {
    queue_of(stream).push([point = point_of(event)] { point.queue->run_until(point.position); });
    return GPUPRIM_OK;
  };
}

void fill_event_entries(gpuprim_plugin& table) {
  table.event_create = [](uint32_t, uint32_t, void** event) { return answer(event, new Point); };
  table.event_destroy = [](uint32_t, void* event) { delete &point_of(event); };
  table.event_record = [](uint32_t, void* stream, void* event) {
    if (!spend(ledger().event_records_left)) return failure(GPUPRIM_ERROR_DEVICE, "the event is stuck");
    return answer(&point_of(event), Point{&queue_of(stream), queue_of(stream).tasks.size()});
  };
  table.event_query = [](uint32_t, void* event, uint32_t* reached) {
    return answer(reached, point_of(event).queue->done >= point_of(event).position ? 1U : 0U);
  };
  table.event_synchronize = [](uint32_t, void* event) {
    if (!spend(ledger().event_waits_left)) return failure(GPUPRIM_ERROR_DEVICE, "the wait timed out");
    return wait(*point_of(event).queue, point_of(event).position);
  };
  // Each task takes a second.
  table.event_elapsed = [](uint32_t, void* start, void* stop, double* seconds) {
    return answer(seconds, static_cast<double>(point_of(stop).position - point_of(start).position));
  };
}

gpuprim_status describe(uint32_t device, gpuprim_plugin_device_info* info) {
  return answer(info, gpuprim_plugin_device_info{.size = sizeof *info,
                                                 .name = "Mock",
                                                 .incomplete = device >= plain_only ? "it lacks much" : nullptr,
                                                 .kind = GPUPRIM_DEVICE_DISCRETE_GPU,
                                                 .subgroup_width = 32,
                                                 .traits = GPUPRIM_TRAIT_NATIVE});
}

template <auto Entry, auto... Others>
void lock_around(gpuprim_plugin& table) {
  static const auto unlocked = table.*Entry;
  table.*Entry = [](auto... arguments) {
    const std::lock_guard lock(state().mutex);
    return unlocked(arguments...);
  };
  if constexpr (sizeof...(Others) != 0) lock_around<Others...>(table);
}

void add_hooks(gpuprim_plugin& table) {
  static const gpuprim_plugin plain = table;
  table.upload = [](auto... arguments) {
    ledger().before_upload();
    return plain.upload(arguments...);
  };
  table.run = [](uint32_t device, void* stream, uint32_t operation, gpuprim_call* call, const void* description) {
    if (call->prepare == 0) ledger().before_enqueue();
    return plain.run(device, stream, operation, call, description);
  };
}

gpuprim_status entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  state().library = host;
  *plugin = {.size = sizeof *plugin,
             .version = GPUPRIM_PLUGIN_VERSION,
             .name = "mock",
             .start = [](uint32_t* count) { return answer(count, device_count); },
             .device_info = describe,
             .run = run};
  fill_memory_entries(*plugin);
  fill_stream_entries(*plugin);
  fill_event_entries(*plugin);
  // A call in chunks uses these on two threads.
  using Table = gpuprim_plugin;
  lock_around<&Table::run, &Table::allocate, &Table::deallocate, &Table::upload, &Table::download, &Table::copy,
              &Table::stream_synchronize, &Table::event_record, &Table::event_query, &Table::event_synchronize>(
      *plugin);
  add_hooks(*plugin);

  void* cpu = dlopen(CPU_PLUGIN_PATH, RTLD_NOW | RTLD_LOCAL);
  if (cpu == nullptr) return failure(GPUPRIM_ERROR_NO_DEVICE, dlerror());
  const auto cpu_entry = reinterpret_cast<gpuprim_plugin_entry_function>(dlsym(cpu, "gpuprim_plugin_entry"));
  return cpu_entry(newest_version, host, &state().cpu);
}

gpuprim_device* find(const std::string& name) {
  if (state().library == nullptr) register_plugin();
  gpuprim_device* found = nullptr;
  require_ok(gpuprim_device_find(name.c_str(), &found));
  return found;
}

Queue& native_queue(gpuprim_stream* stream) {
  void* native = nullptr;
  require_ok(gpuprim_stream_native(stream, &native));
  return queue_of(native);
}

}  // namespace

void register_plugin() {
  unsetenv("GPUPRIM_BACKEND");
  require_ok(gpuprim_register_plugin(entry));
}

gpuprim_device* device(Ordinal ordinal) { return find("mock:" + std::to_string(ordinal)); }

gpuprim_device* cpu() { return find("cpu"); }

Ledger& ledger() { return state().ledger; }

uint64_t allocated_bytes() { return state().allocated_bytes; }

// The newest stream goes first, which is the order most likely to show a missing dependency.
void finish() {
  std::for_each(state().queues.rbegin(), state().queues.rend(),
                [](Queue& queue) { queue.run_until(queue.tasks.size()); });
  for (Queue& queue : state().default_queues) queue.run_until(queue.tasks.size());
}

void begin_recording(gpuprim_stream* stream) { native_queue(stream).recording = ++state().recordings; }

Recording end_recording(gpuprim_stream* stream) {
  Queue& queue = native_queue(stream);
  queue.recording = 0;
  return std::exchange(queue.recorded, {});
}

void replay(const Recording& recording) {
  for (const auto& task : recording) task();
}

}  // namespace gpuprim::test::mock
