// The programs that one device has loaded.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "plugins/common/backend.hpp"

namespace gpuprim::gpu {

// A module and its kernels.
class Program {
 public:
  Program(Backend& backend, const Specialisation& specialisation);

  const Kernel& operator[](std::string_view name) const {
    for (const auto& [own_name, kernel] : kernels_) {
      if (own_name == name) return *kernel;
    }
    refuse(name);
  }
  [[nodiscard]] uint32_t origin() const { return module_->origin; }
  // The most turns that the loops in its functions take, if each function is evaluated once.
  [[nodiscard]] uint64_t function_turns() const { return function_turns_; }

 private:
  [[noreturn]] static void refuse(std::string_view name);

  std::unique_ptr<Module> module_;
  uint64_t function_turns_;
  std::vector<std::pair<std::string, std::unique_ptr<Kernel>>> kernels_;
};

class Programs {
 public:
  struct Found {
    const Program& program;
    uint32_t origin;  // a GPUPRIM_KERNELS_..., or 0
  };

  // Threads that want different programs compile side by side; those that want the same one wait for the first.
  Found find(Backend& backend, const Specialisation& specialisation);

 private:
  using Key = std::span<const uint64_t>;

  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Program> program;
    std::atomic<bool> is_loaded{false};
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(Key key) const;
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(Key a, Key b) const { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }
  };

  Slot& slot(Key key);

  std::shared_mutex mutex_;
  std::unordered_map<std::vector<uint64_t>, Slot, Hash, Equal> slots_;
};

}  // namespace gpuprim::gpu
