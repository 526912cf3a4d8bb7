// What the tests of the log and of profilers share. Each runs in a new process, since variables are read once.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "bench/host/calls.hpp"
#include "tests/cuda/process.hpp"
#include "tests/fiber/temporary_folder.hpp"
#include "tests/trace/profiler.h"

namespace gpuprim::test {

using namespace handles;
using bench::host::Operands;

inline void make_call(std::string_view name, gpuprim_stream* stream, const Operands& operands) {
  const auto calls = bench::host::all_calls();
  const auto call = std::find_if(calls.begin(), calls.end(), [&](const auto& each) { return each.name == name; });
  REQUIRE(call != calls.end());
  require_ok(call->make(stream, operands));
}

inline gpuprim_device* find_device(const char* name) {
  gpuprim_device* device = nullptr;
  require_ok(gpuprim_device_find(name, &device));
  return device;
}

inline void require_text(const std::string& text, const std::string& expected) {
  INFO("the text: ", doctest::String(text.c_str()), "\nexpected: ", doctest::String(expected.c_str()));
  REQUIRE((text == expected));
}

// The one line that `body` writes to stderr, less those that say which compiler was loaded.
inline std::string only_line_of(const std::function<void()>& body) {
  const TemporaryFolder folder;
  const int saved = dup(STDERR_FILENO);
  const int file = open(folder.write("log", "").c_str(), O_WRONLY);
  dup2(file, STDERR_FILENO);
  body();
  dup2(saved, STDERR_FILENO);
  close(file);
  close(saved);
  std::string text = folder.read("log");
  if (text.starts_with("gpuprim info: cuda: loaded NVRTC")) text.erase(0, text.find('\n') + 1);
  INFO("the log: ", doctest::String(text.c_str()));
  REQUIRE(std::count(text.begin(), text.end(), '\n') == 1);
  return text;
}

// Makes the call twice in a process with an empty cache, and twice in the next.
inline void require_origins_in_log(const char* device_name, const char* call) {
  const TemporaryFolder cache;
  for (const char* first_origin : {"kernels compiled", "kernels from disk"}) {
    in_new_process([&] {
      setenv("GPUPRIM_LOG", "info", 1);
      setenv("GPUPRIM_CACHE_DIR", cache.path().c_str(), 1);
      const Operands operands(find_device(device_name), 1024);
      for (const char* origin : {first_origin, "kernels from memory"}) {
        const std::string line = only_line_of([&] { make_call(call, nullptr, operands); });
        require_mention(line, concat(" on ", device_name, ": `in` 1024 of u32"));
        require_mention(line, origin);
      }
    });
  }
}

// What the profiler sees during `body`, each event followed by what `note` then gives and a ';'.
inline std::string events_of(const std::function<void()>& body, std::string (*note)() = nullptr) {
  static std::mutex mutex;
  static std::string events;
  static std::string (*noted)() = nullptr;
  noted = note;
  profiler_watch([](const char* event, const char* name) {
    const std::lock_guard lock(mutex);
    events += concat(event, *name != '\0' ? " " : "", name, noted != nullptr ? noted() : "", ';');
  });
  body();
  profiler_watch(nullptr);
  return std::exchange(events, "");
}

}  // namespace gpuprim::test
