// The plugin's table: one device, which is the host.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "operations.hpp"

namespace gpuprim::cpu {
namespace {

std::string processor_name() {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen("/proc/cpuinfo", "re"), close);
  std::array<char, 256> buffer{};
  while (file && std::fgets(buffer.data(), buffer.size(), file.get()) != nullptr) {
    const std::string_view line = buffer.data();
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string_view::npos) {
      return std::string(line.substr(colon + 2, line.find('\n') - colon - 2));
    }
  }
  return "CPU";
}

uint64_t memory_bytes() {
  const long pages = sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? static_cast<uint64_t>(pages) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE)) : 0;
}

gpuprim_status start(uint32_t* device_count) {
  *device_count = 1;
  return GPUPRIM_OK;
}

gpuprim_status device_info(uint32_t /*device*/, gpuprim_plugin_device_info* info) {
  return plugin::at_boundary([&] {
    // Never destroyed, because an exit handler may still ask for it.
    static const auto* const name = new std::string(processor_name());
    write_sized(info, {.name = name->c_str(),
                       .memory_bytes = memory_bytes(),
                       .kind = GPUPRIM_DEVICE_CPU,
                       .subgroup_width = 1,
                       .traits = GPUPRIM_TRAIT_HOST});
  });
}

template <class Description>
void run_described(void (*operation)(Call&, const Description&), Call& call, const void* description) {
  operation(call, plugin::read_description<Description>(description));
}

void dispatch(uint32_t operation, Call& call, const void* description) {
  switch (operation) {
    case GPUPRIM_OPERATION_MAP:
      return run_described(run_map, call, description);
    case GPUPRIM_OPERATION_SCATTER:
      return run_described(run_scatter, call, description);
    case GPUPRIM_OPERATION_SWAP:
      return run_described(run_swap, call, description);
    case GPUPRIM_OPERATION_ADJACENT:
      return run_described(run_adjacent, call, description);
    case GPUPRIM_OPERATION_REDUCE:
      return run_described(run_reduce, call, description);
    case GPUPRIM_OPERATION_SCAN:
      return run_described(run_scan, call, description);
    case GPUPRIM_OPERATION_SORT:
      return run_described(run_sort, call, description);
    case GPUPRIM_OPERATION_EXACT_SUM:
      return run_described(run_exact_sum, call, description);
    case GPUPRIM_OPERATION_FIND:
      return run_described(run_find, call, description);
    case GPUPRIM_OPERATION_COMPACT:
      return run_described(run_compact, call, description);
    case GPUPRIM_OPERATION_REDUCE_RUNS:
      return run_described(run_reduce_runs, call, description);
    case GPUPRIM_OPERATION_MERGE:
      return run_described(run_merge, call, description);
    case GPUPRIM_OPERATION_MERGE_SORT:
      return run_described(run_merge_sort, call, description);
    case GPUPRIM_OPERATION_SEARCH:
      return run_described(run_search, call, description);
    case GPUPRIM_OPERATION_HISTOGRAM:
      return run_described(run_histogram, call, description);
    case GPUPRIM_OPERATION_NTH:
      return run_described(run_nth, call, description);
    case GPUPRIM_OPERATION_SEGMENT_ADJACENT:
      return run_described(run_segment_adjacent, call, description);
    case GPUPRIM_OPERATION_SEGMENT_REDUCE:
      return run_described(run_segment_reduce, call, description);
    case GPUPRIM_OPERATION_SEGMENT_SCAN:
      return run_described(run_segment_scan, call, description);
    case GPUPRIM_OPERATION_SEGMENT_SORT:
      return run_described(run_segment_sort, call, description);
    case GPUPRIM_OPERATION_EXPAND:
      return run_described(run_expand, call, description);
    case GPUPRIM_OPERATION_TOP_K:
      return run_described(run_top_k, call, description);
    default:
      fail(GPUPRIM_ERROR_UNSUPPORTED, "the cpu plugin does not know operation ", operation, "; update it");
  }
}

gpuprim_status run(uint32_t /*device*/, void* /*stream*/, uint32_t operation, gpuprim_call* described,
                   const void* description) {
  return plugin::at_boundary([&] {
    Call call(described);
    dispatch(operation, call, description);
    if (call.preparing()) described->scratch_bytes = call.scratch_bytes();
  });
}

}  // namespace
}  // namespace gpuprim::cpu

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  using namespace gpuprim::cpu;
  return gpuprim::plugin::negotiate(newest_version, host, plugin,
                                    {.name = "cpu", .start = start, .device_info = device_info, .run = run});
}
