// gpuprim-bench-host: times what calls cost the host.
#include <fnmatch.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "bench/host/figures.hpp"

namespace bench::host {
namespace {

constexpr const char* kUsage =
    "Usage: gpuprim-bench-host TABLE [--device NAME] [--items N] [--runs N] [--limit BYTES] [PATTERN]...\n\n"
    "  warm     the host's time in each call on device arrays, of 64Ki items\n"
    "  first    each call as a process's first, with an empty and with a filled cache, after the driver's start\n"
    "  choice   each call on host arrays of 1Ki to 64Mi items: on the CPU, on the GPU, and with a null stream\n"
    "  chunks   a sort of 4Gi u32 on the host under a pool limit of 2Gi, beside sending them and fetching them once\n\n"
    "A number may end in Ki, Mi or Gi. Patterns, such as 'sort*', choose among the calls; by default all are made.\n";

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

uint64_t parse_number(const std::string& text) {
  static const std::map<std::string, unsigned> shifts{{"", 0}, {"Ki", 10}, {"Mi", 20}, {"Gi", 30}};
  char* end = nullptr;
  const uint64_t number = std::strtoull(text.c_str(), &end, 10);
  const auto shift = shifts.find(end);
  if (shift == shifts.end() || number == 0 || number > uint64_t{INT64_MAX} >> shift->second) {
    throw UsageError("'" + text + "' is not a positive number");
  }
  return number << shift->second;
}

void add_calls(std::vector<Call>& calls, const std::string& pattern) {
  const size_t before = calls.size();
  std::ranges::copy_if(all_calls(), std::back_inserter(calls),
                       [&](const Call& call) { return fnmatch(pattern.c_str(), call.name, 0) == 0; });
  if (calls.size() == before) throw UsageError("no call matches '" + pattern + "'");
}

Settings parse_settings(std::span<const std::string> words) {
  Settings settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto value = [&] {
      if (word + 1 == words.end()) throw UsageError(*word + " needs a value");
      return *++word;
    };
    if (*word == "--device") {
      settings.device = value();
    } else if (*word == "--items") {
      settings.items = parse_number(value());
    } else if (*word == "--runs") {
      settings.runs = parse_number(value());
    } else if (*word == "--limit") {
      settings.pool_limit = parse_number(value());
    } else {
      add_calls(settings.calls, *word);
    }
  }
  if (settings.calls.empty()) add_calls(settings.calls, "*");
  if (settings.items % Operands::kRowLength != 0) throw UsageError("--items needs a multiple of 256");
  return settings;
}

void run(const std::vector<std::string>& words) {
  const std::map<std::string, void (*)(const Settings&)> tables{{"warm", print_warm_calls},
                                                                {"first", print_first_calls},
                                                                {"choice", print_device_choice},
                                                                {"chunks", print_sort_in_chunks}};
  if (words.empty() || !tables.contains(words[0])) throw UsageError("name one of the tables");
  tables.at(words[0])(parse_settings(std::span(words).subspan(1)));
}

}  // namespace
}  // namespace bench::host

int main(int argc, char** argv) {
  try {
    if (argc == 2 && std::string_view(argv[1]) == "--help") {
      std::fputs(bench::host::kUsage, stdout);
    } else {
      bench::host::run({argv + 1, argv + argc});
    }
    return 0;
  } catch (const bench::host::UsageError& error) {
    std::fprintf(stderr, "gpuprim-bench-host: %s\n\n%s", error.what(), bench::host::kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "gpuprim-bench-host: %s\n", error.what());
    return 1;
  }
}
