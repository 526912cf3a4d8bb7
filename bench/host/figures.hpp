// The figures that gpuprim-bench-host prints, one table each. A failure is thrown.
#pragma once

#include <string>
#include <vector>

#include "bench/host/calls.hpp"

namespace bench::host {

struct Settings {
  std::string device;  // as for gpuprim_device_find; "" for the default
  std::vector<Call> calls;
  uint64_t items = 0;  // 0 for the table's own default, like the next
  uint64_t runs = 0;
  uint64_t pool_limit = uint64_t{2} << 30U;
};

void print_warm_calls(const Settings& settings);
// The process must not have used a device.
void print_first_calls(const Settings& settings);
void print_device_choice(const Settings& settings);
void print_sort_in_chunks(const Settings& settings);

}  // namespace bench::host
