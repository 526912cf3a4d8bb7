// gpuprim-bench: runs the chosen cases, or points of the sweep, on the chosen backends, and reports their times.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>

#include "options.hpp"
#include "report.hpp"

namespace bench {
namespace {

void list_points(const Options& options) {
  const int width = name_width(options.points);
  for (const Point& point : options.points) {
    std::printf("%-*s %10llu items: %s\n", width, point.name.c_str(),
                static_cast<unsigned long long>(point.data.length), point.summary);
  }
}

Times measure(const Point& point, const Backend& backend, int runs) {
  // What the pool kept from the last point might leave no room for this one.
  check(gpuprim_device_trim(backend.device()));
  Trial trial(backend, point.skip);
  point.set_up(trial, point.data);
  if (point.against == Against::kLaunches) return trial.measure_against_launches(runs);
  return point.against == Against::kCubOnHost ? trial.measure_on_host(runs) : trial.measure(runs);
}

// Gives whether the point was timed.
bool run_point(const Point& point, const Backend& backend, const Options& options, Report& report) {
  report.begin(point);
  std::optional<Times> times;
  try {
    times = measure(point, backend, options.runs);
  } catch (const BeyondDevice& error) {
    report.add_untimed(point, options.sweep ? Verdict::kLeftOut : Verdict::kFailed, error.what());
  } catch (const std::exception& error) {
    report.add_untimed(point, Verdict::kFailed, error.what());
  }
  if (times) report.add_times(point, *times);
  return times.has_value();
}

// Only a new process can use a GPU again after a fault.
[[noreturn]] void resume_in_new_process(const Options& options, int done) {
  std::string program = "gpuprim-bench";
  std::string option = "--resume";
  std::string number = std::to_string(done);
  std::vector<char*> words{program.data()};
  for (char* word : options.arguments) words.push_back(word);
  for (char* word : {option.data(), number.data(), static_cast<char*>(nullptr)}) words.push_back(word);
  std::fflush(stdout);
  execv("/proc/self/exe", words.data());
  throw std::runtime_error(std::string("cannot start again after a fault of the device: ") + std::strerror(errno));
}

// `done` points belong to earlier backends.
void run_backend(const Backend& backend, const Options& options, int done, Report& report) {
  report.begin(backend);
  for (const Point& point : options.points) {
    if (++done <= options.resume) continue;
    if (run_point(point, backend, options, report) || backend.usable()) continue;
    // The next process learns of these points only from the file.
    if (options.csv.empty()) report.summarize();
    resume_in_new_process(options, done);
  }
  check(gpuprim_device_trim(backend.device()));
}

void run_points(const Options& options) {
  // Find what is missing before any time is spent, and before an older file of results is overwritten.
  gpu::select(0);
  for (const std::string& name : options.backends) {
    gpuprim_device* device = nullptr;
    check(gpuprim_device_find(name.c_str(), &device));
  }
  Report report(options);

  if (options.runs < kMethodRuns) {
    std::printf("These times are only for profiling: the method takes the median of at least %d runs.\n", kMethodRuns);
  }
  int done = 0;
  for (const std::string& name : options.backends) {
    const int end = done + static_cast<int>(options.points.size());
    if (end > options.resume) run_backend(*Backend::open(name), options, done, report);
    done = end;
  }
  report.summarize();
  if (options.resume > 0 || report.has_failure()) {
    throw std::runtime_error("not every case passed; see the rows marked FAILED");
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const bench::Options options = bench::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::fputs(bench::kUsage, stdout);
    } else if (options.list) {
      bench::list_points(options);
    } else {
      bench::run_points(options);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "gpuprim-bench: %s\n", error.what());
    return dynamic_cast<const bench::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
