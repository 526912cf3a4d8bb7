// The command line of gpuprim-bench.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.hpp"

namespace bench {

// Fewer runs than this serve a profiler, but do not make a result.
constexpr int kMethodRuns = 9;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Options {
  std::span<char* const> arguments;
  std::vector<Point> points;  // the chosen cases, or points of the sweep
  std::vector<std::string> backends{"cuda"};
  std::string csv;
  int runs = kMethodRuns;
  int resume = 0;  // how many points, counted across the backends, an earlier process has run
  bool sweep = false;
  bool list = false;
  bool help = false;
};

extern const char* const kUsage;

Options parse_options(std::span<char* const> arguments);

}  // namespace bench
