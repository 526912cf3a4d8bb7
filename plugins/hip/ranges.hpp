// Calls by name in AMD's profilers, if the application or a profiler has brought ROCTX into the process.
#pragma once

#include <dlfcn.h>
#include <gpuprim/plugin.h>

namespace gpuprim::hip {

struct Roctx {
  int (*push)(const char*) = reinterpret_cast<int (*)(const char*)>(dlsym(RTLD_DEFAULT, "roctxRangePushA"));
  int (*pop)() = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "roctxRangePop"));

  // Null if there is none. It is looked for at the first call, since a profiler may come in with the runtime.
  static const Roctx* get() {
    static const Roctx found;
    return found.push != nullptr && found.pop != nullptr ? &found : nullptr;
  }
};

inline void add_ranges(gpuprim_plugin& table) {
  table.range_begin = [](const char* name) {
    if (const Roctx* roctx = Roctx::get()) roctx->push(name);
  };
  table.range_end = [] {
    if (const Roctx* roctx = Roctx::get()) roctx->pop();
  };
}

}  // namespace gpuprim::hip
