// Fails this process's allocations and thread starts, and the calls that mock drivers announce through hooks.hpp.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>

#include "tests/faults/hooks.hpp"

namespace gpuprim::test {

const char* name_of(Fault fault);

// A point at which a call can fail. Unlike its number among the points, this stays the same when an earlier attempt has
// left something loaded, and when threads race.
struct Site {
  Fault fault;
  uintptr_t code;
  uintptr_t stack_depth;
  int64_t objects;  // of the driver, which tells one kernel's loading from the next's
  uint64_t visit;   // how often the call has been here before

  auto operator<=>(const Site&) const = default;
};

// The first site that is not among those `tried` fails.
struct Injection {
  std::set<Site> tried;
  bool lasts = false;                      // later sites of its kind fail too
  uint64_t most_host_visits = UINT64_MAX;  // of one place that allocates host memory; later ones succeed
};

struct Damage {
  std::optional<Site> site;  // the first that failed
  uint64_t launches = 0;     // that succeeded
};

// With a null `injection` nothing fails.
void arm(const Injection* injection);
Damage disarm();

// Blocks from operator new, and objects of the driver.
struct Holdings {
  int64_t blocks;
  int64_t objects;
};
Holdings holdings();

}  // namespace gpuprim::test
