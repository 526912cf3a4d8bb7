// What a GPU backend gives the plans: facts about one device, and kernels that it compiles and launches.
// Failures are thrown as Error.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "plugins/common/tuning.hpp"

namespace gpuprim::gpu {

class Specialisation;

struct Capabilities {
  uint32_t lanes;
  uint32_t shared_bytes;  // the most that one block may have
  uint32_t multiprocessors;
  uint32_t max_blocks;  // in one launch
  // A block that has started keeps running while others wait for it.
  bool forward_progress;
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  // How many of its blocks the whole device holds at once.
  [[nodiscard]] virtual uint32_t resident_blocks() const = 0;
  // Enqueues it after all earlier work of the stream, whose writes it sees. `arguments` is its one parameter.
  virtual void launch(void* stream, uint32_t blocks, std::span<const uint64_t> arguments) const = 0;
};

// One kernel file, specialised. It outlives its kernels.
class Module {
 public:
  virtual ~Module() = default;
  // Loads the kernel `name`, so that launching it allocates nothing and cannot be refused.
  virtual std::unique_ptr<Kernel> kernel(std::string_view name, uint32_t threads) = 0;

  uint32_t origin = 0;  // a GPUPRIM_KERNELS_..., if the backend knows
};

// Any thread may call any function, several at once.
class Backend {
 public:
  virtual ~Backend() = default;
  [[nodiscard]] virtual const Capabilities& capabilities() const = 0;
  [[nodiscard]] virtual const Tuning& tuning() const = 0;
  // Prints the specialisation in the backend's language and compiles it, or finds it in the kernel cache.
  virtual std::unique_ptr<Module> compile(const Specialisation& specialisation) = 0;
  // Enqueues a fill with zeros. The address and the size are multiples of 8.
  virtual void clear(void* stream, const gpuprim_memory& memory, uint64_t bytes) = 0;
};

}  // namespace gpuprim::gpu
