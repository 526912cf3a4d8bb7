#include "api/trace.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "api/operand.hpp"

namespace gpuprim {
namespace {

using Clock = std::chrono::steady_clock;

struct ThisThread {
  Trace* trace = nullptr;
  void (*end_range)() = nullptr;  // of the plugin that has a range open

  void close_range() {
    if (end_range != nullptr) std::exchange(end_range, nullptr)();
  }
};

thread_local ThisThread this_thread;

const char* describe_kernels(uint32_t origin) {
  switch (origin) {
    case GPUPRIM_KERNELS_IN_MEMORY:
      return "kernels from memory, ";
    case GPUPRIM_KERNELS_ON_DISK:
      return "kernels from disk, ";
    case GPUPRIM_KERNELS_COMPILED:
      return "kernels compiled, ";
    default:
      return "";
  }
}

}  // namespace

struct Trace::Line {
  Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::vector<const gpuprim_device*> devices;
  std::string operands;
  bool is_dry = false;
  uint32_t kernels = 0;
  uint64_t scratch_bytes = 0;
  std::string failure;

  // Nothing for a function that only manages a stream, unless it fails.
  void write(const char* function) const {
    if (devices.empty() && failure.empty()) return;
    std::string text = function;
    for (const gpuprim_device* device : devices)
      text += concat(device == devices[0] ? " on " : " and ", device->label());
    text += concat(is_dry ? " (dry): " : ": ", operands);
    if (!failure.empty()) return loader::log(GPUPRIM_LOG_INFO, text, "failed: ", failure);
    const auto time = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
    loader::log(GPUPRIM_LOG_INFO, text, scratch_bytes, " bytes of scratch, ", describe_kernels(kernels), time.count(),
                " us on the host");
  }
};

Trace::Helper::Helper(Trace* trace) noexcept : has_joined_(this_thread.trace == nullptr) {
  if (has_joined_) this_thread.trace = trace;
}

Trace::Helper::~Helper() {
  if (!has_joined_) return;
  this_thread.close_range();
  this_thread.trace = nullptr;
}

Trace::Trace(const char* function) noexcept : function_(function), caller_(this) {
  if (loader::plugin_host().log_level >= GPUPRIM_LOG_INFO && current() == this) line_.reset(new (std::nothrow) Line);
}

Trace::~Trace() {
  if (line_) status_of([&] { line_->write(function_); });
}

Trace* Trace::current() noexcept { return this_thread.trace; }

Trace::Line* Trace::current_line() { return current() != nullptr ? current()->line_.get() : nullptr; }

void Trace::note_operands(const gpuprim_stream& stream, Operands operands) {
  note_device(stream.device());
  Line* line = current_line();
  if (line == nullptr) return;
  const std::lock_guard lock(line->mutex);
  if (!line->operands.empty()) return;
  line->is_dry = stream.is_dry();
  for (const Operand& operand : operands) {
    line->operands +=
        concat(operand.quoted(), " ", operand.array->length, " of ", type_name(operand.array->type), ", ");
  }
}

void Trace::note_device(const gpuprim_device& device) {
  ThisThread& thread = this_thread;
  if (thread.trace == nullptr) return;
  const gpuprim_plugin& plugin = device.table();
  if (plugin.range_begin != nullptr && plugin.range_end != nullptr && plugin.range_end != thread.end_range) {
    thread.close_range();
    plugin.range_begin(thread.trace->function_);
    thread.end_range = plugin.range_end;
  }
  Line* line = thread.trace->line_.get();
  if (line == nullptr) return;
  const std::lock_guard lock(line->mutex);
  if (std::count(line->devices.begin(), line->devices.end(), &device) == 0) line->devices.push_back(&device);
}

void Trace::note_kernels(uint32_t origin) {
  Line* line = current_line();
  if (line == nullptr) return;
  const std::lock_guard lock(line->mutex);
  line->kernels = std::max(line->kernels, origin);
}

void Trace::note_scratch(uint64_t bytes) {
  Line* line = current_line();
  if (line == nullptr) return;
  const std::lock_guard lock(line->mutex);
  line->scratch_bytes = std::max(line->scratch_bytes, bytes);
}

// A compiler's message has many lines.
void Trace::note_failure(const char* message) noexcept {
  if (line_) status_of([&] { line_->failure.assign(message, std::strcspn(message, "\n")); });
}

}  // namespace gpuprim
