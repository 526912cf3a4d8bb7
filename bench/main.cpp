// gpuprim-bench: runs the chosen cases on the chosen backends, and reports their times.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>

#include "options.hpp"

namespace bench {
namespace {

constexpr int kNameWidth = 30;

class Csv {
 public:
  Csv(const std::string& path, bool append) : path_(path), file_(std::fopen(path.c_str(), append ? "ae" : "we")) {
    if (!file_) fail();
    if (!append) std::fputs("case,backend,device,ours_us,peer_us\n", file_.get());
    flush();
  }

  void add(const Case& one, const gpuprim_device_info& device, const Times& times) {
    std::fprintf(file_.get(), "%s,%s,%s,%.2f,%.2f\n", one.name, device.backend, escaped(device.name).c_str(),
                 times.ours_us, times.peer_us);
    flush();
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static std::string escaped(const std::string& text) {
    if (text.find_first_of(",\"\n") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
  }

  // After each row, so that a crash in a later case loses nothing.
  void flush() const {
    if (std::fflush(file_.get()) != 0) fail();
  }

  [[noreturn]] void fail() const { throw std::runtime_error("cannot write " + path_ + ": " + std::strerror(errno)); }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
};

void list_cases(const Options& options) {
  for (const Case* one : options.cases) {
    std::printf("%-*s %9llu items: %s\n", kNameWidth, one->name, static_cast<unsigned long long>(one->data.length),
                one->summary);
  }
}

// Prints the case's row, which for a failure gives the reason.
std::optional<Times> run_case(const Case& one, const Backend& backend, int runs) {
  std::printf("%-*s ", kNameWidth, one.name);
  std::fflush(stdout);
  try {
    // What the pool kept from the last case might leave no room for this one.
    check(gpuprim_device_trim(backend.device()));
    Trial trial(backend);
    one.set_up(trial, one.data);
    const Times times = trial.measure(runs);
    std::printf("%12.1f %12.1f %8.2fx\n", times.ours_us, times.peer_us, times.peer_us / times.ours_us);
    return times;
  } catch (const std::exception& error) {
    std::printf("FAILED: %s\n", error.what());
    return std::nullopt;
  }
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

// Gives whether every case passed. `done` cases belong to earlier backends.
bool run_backend(const Backend& backend, const Options& options, int done, std::optional<Csv>& csv) {
  std::printf("gpuprim %s with %s on %s, against %s on %s\n", gpuprim_version(), backend.info().backend,
              backend.info().name, peer::version().c_str(), backend.peer_device().c_str());
  std::printf("%-*s %12s %12s %9s\n", kNameWidth, "case", "ours (us)", "peer (us)", "speed-up");
  bool passed = true;
  for (const Case* one : options.cases) {
    if (++done <= options.resume) continue;
    const std::optional<Times> times = run_case(*one, backend, options.runs);
    if (times && csv) csv->add(*one, backend.info(), *times);
    if (!times && !backend.usable()) resume_in_new_process(options, done);
    passed = passed && times;
  }
  check(gpuprim_device_trim(backend.device()));
  return passed;
}

void run_cases(const Options& options) {
  // Find what is missing before any time is spent, and before an older file of results is overwritten.
  gpu::select(0);
  for (const std::string& name : options.backends) {
    gpuprim_device* device = nullptr;
    check(gpuprim_device_find(name.c_str(), &device));
  }
  std::optional<Csv> csv;
  if (!options.csv.empty()) csv.emplace(options.csv, options.resume > 0);

  if (options.runs < kMethodRuns) {
    std::printf("These times are only for profiling: the method takes the median of at least %d runs.\n", kMethodRuns);
  }
  bool passed = options.resume == 0;
  int done = 0;
  for (const std::string& name : options.backends) {
    const int end = done + static_cast<int>(options.cases.size());
    if (end > options.resume) passed = run_backend(*Backend::open(name), options, done, csv) && passed;
    done = end;
  }
  if (!passed) throw std::runtime_error("not every case passed; see the rows marked FAILED");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const bench::Options options = bench::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::fputs(bench::kUsage, stdout);
    } else if (options.list) {
      bench::list_cases(options);
    } else {
      bench::run_cases(options);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "gpuprim-bench: %s\n", error.what());
    return dynamic_cast<const bench::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
