// `gpuprim precompile`: makes a list of calls on dry streams of an offline device, which stores their kernels.
#include <fnmatch.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "commands.hpp"
#include "precompile_calls.hpp"
#include "support/error.hpp"

namespace gpuprim::tool {
namespace {

constexpr const char* usage =
    "Usage: gpuprim precompile (--target TARGET)... [--output FOLDER] [--only PATTERN]... [--jobs N]\n"
    "       gpuprim precompile --list [--only PATTERN]...\n\n"
    "Compiles the kernels of each primitive, on plain arrays of the 32- and 64-bit types, with the built-in\n"
    "operators. It needs the backend's compiler, but no GPU or driver.\n\n"
    "  --target TARGET   the kind of GPU, such as sm_90 or gfx90a; may be repeated\n"
    "  --output FOLDER   where the kernels go, by default the kernel cache; to run them with no compiler,\n"
    "                    install the folder as kernels/ beside the plugin\n"
    "  --only PATTERN    only the calls whose names match, as in 'reduce.f32.*'; may be repeated\n"
    "  --jobs N          how many to compile at once, by default one for each core\n"
    "  --list            print the names of the calls, and compile nothing\n"
    "  --help            print this text\n";

// Stops at the first failure, since the next call would most likely fail alike.
void make_calls(gpuprim_device* device, const Calls& calls, size_t jobs) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::string failure;
  size_t done = 0;
  const auto work = [&] {
    for (size_t index = next++; index < calls.size(); index = next++) {
      const Call& call = calls[index];
      try {
        Dry dry(device);
        require_ok(call.make(dry));
        const std::lock_guard lock(mutex);
        std::printf("[%zu/%zu] %s\n", ++done, calls.size(), call.name.c_str());
        std::fflush(stdout);
      } catch (const std::exception& error) {
        next = calls.size();
        const std::lock_guard lock(mutex);
        if (failure.empty()) failure = concat(call.name, ": ", error.what());
      }
    }
  };
  std::vector<std::jthread> threads(std::min(jobs, calls.size()));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  if (!failure.empty()) throw std::runtime_error(failure);
}

// 0 if `text` is not a number.
size_t parse_count(std::string_view text) {
  size_t count = 0;
  return std::from_chars(text.data(), text.data() + text.size(), count).ptr == text.data() + text.size() ? count : 0;
}

bool matches(const char* pattern, const Call& call) { return fnmatch(pattern, call.name.c_str(), 0) == 0; }

}  // namespace

int run_precompile(int argc, char** argv) {
  std::vector<const char*> targets;
  gpuprim_offline_options options{sizeof options};
  std::vector<const char*> patterns;
  size_t jobs = std::max(std::thread::hardware_concurrency(), 1U);
  bool only_lists = false;
  const std::vector<Flag> flags{{"target", true, [&](const char* value) { targets.push_back(value); }},
                                {"output", true, [&](const char* value) { options.folder = value; }},
                                {"only", true, [&](const char* value) { patterns.push_back(value); }},
                                {"jobs", true, [&](const char* value) { jobs = parse_count(value); }},
                                {"list", false, [&](const char*) { only_lists = true; }}};
  if (const auto status = parse_flags(argc, argv, usage, flags)) return *status;
  if (targets.empty() && !only_lists) return misuse(argv[0], "--target is missing", usage);
  if (jobs == 0) return misuse(argv[0], "--jobs needs a positive number", usage);

  Calls calls = list_calls();
  for (const char* pattern : patterns) {
    if (std::none_of(calls.begin(), calls.end(), std::bind_front(matches, pattern))) {
      return misuse(argv[0], concat("no call matches '", pattern, "'; --list gives their names"), usage);
    }
  }
  std::erase_if(calls, [&](const Call& call) {
    return !patterns.empty() &&
           std::none_of(patterns.begin(), patterns.end(), [&](const char* pattern) { return matches(pattern, call); });
  });

  if (only_lists) {
    for (const Call& call : calls) std::puts(call.name.c_str());
    return EXIT_SUCCESS;
  }
  // All first, so that a wrong target is found before minutes of compiling.
  std::vector<gpuprim_device*> devices;
  for (const char* target : targets) require_ok(gpuprim_device_offline(target, &options, &devices.emplace_back()));
  for (size_t k = 0; k < targets.size(); ++k) {
    make_calls(devices[k], calls, jobs);
    std::printf("The kernels for %s are in %s\n", targets[k],
                options.folder != nullptr ? options.folder : "the kernel cache");
  }
  return EXIT_SUCCESS;
}

}  // namespace gpuprim::tool
