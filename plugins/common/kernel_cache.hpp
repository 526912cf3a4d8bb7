// Compiled kernels, kept on disk between processes. A cache that is broken or unwritable costs time, never a result.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "plugins/common/embedded.hpp"
#include "support/error.hpp"

namespace gpuprim::gpu {

// Longer code is not kept, and a file that would hold more is not read.
inline constexpr uint64_t max_code_bytes = uint64_t{64} << 20U;

// A hash of all that decides a kernel's code: source, options and target. The compiler's version is no part of it, so
// that a hit needs no compiler. Keep the key of what kernels share, and extend it for each.
class CacheKey {
 public:
  [[nodiscard]] CacheKey with(std::string_view part) const;
  [[nodiscard]] CacheKey with_files(EmbeddedFiles files) const;
  // 32 hexadecimal digits.
  [[nodiscard]] std::string text() const;

 private:
  std::array<uint64_t, 2> words_{};
};

// Any number of threads and processes may use one folder at once.
class KernelCache {
 public:
  using Compile = std::function<std::string()>;

  // `folder` is made when it is first written, and loses its least recently used entries beyond `max_bytes`.
  // `precompiled` is only read. Either may be "" for none.
  KernelCache(std::string folder, std::string precompiled, uint64_t max_bytes);

  // In GPUPRIM_CACHE_DIR, else in gpuprim/ under the XDG cache; precompiled kernels in kernels/ beside the plugin.
  static const KernelCache& standard();

  // Gives load(code), for the code that is kept under `key`, or else for what `compile` gives. Kept code that `load`
  // refuses with GPUPRIM_ERROR_COMPILE, as after a change of driver, is replaced. `label` names it in the log.
  template <class Load>
  auto get(const CacheKey& key, std::string_view label, const Compile& compile, const Load& load) const {
    if (const auto code = find(key, label)) {
      try {
        return load(*code);
      } catch (const Error& error) {
        if (error.status() != GPUPRIM_ERROR_COMPILE) throw;
      }
    }
    return load(build(key, label, compile));
  }

  [[nodiscard]] bool has(const CacheKey& key) const { return read(key).has_value(); }

 private:
  [[nodiscard]] std::optional<std::string> read(const CacheKey& key) const;
  [[nodiscard]] std::optional<std::string> find(const CacheKey& key, std::string_view label) const;
  [[nodiscard]] std::string build(const CacheKey& key, std::string_view label, const Compile& compile) const;

  std::string folder_;
  std::string precompiled_;
  uint64_t max_bytes_;
};

// Where kernels that are compiled ahead go. Unlike a cache, it evicts nothing and fails if it cannot be written.
class KernelFolder {
 public:
  // Null is the standard cache's folder. Any other is meant to be installed, so every user may read its entries.
  explicit KernelFolder(const char* folder);

  [[nodiscard]] bool has(const CacheKey& key) const;
  void put(const CacheKey& key, const std::string& code) const;
  // Compiles only what the folder lacks.
  void add(const CacheKey& key, std::string_view label, const KernelCache::Compile& compile) const;

 private:
  bool is_cache_;
  std::string folder_;
};

}  // namespace gpuprim::gpu
