// What one call of an entry point shows to others: a line in the log, and a named range in profilers.
#pragma once

#include <gpuprim/plugin.h>

#include <cstdint>
#include <memory>
#include <span>

namespace gpuprim {

struct Operand;

// It spans the entry point. One that is made within another, on the same thread, does nothing.
class Trace {
 public:
  // `function` lives as long as the process.
  explicit Trace(const char* function) noexcept;
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  // The one that this thread's work belongs to, or null.
  static Trace* current() noexcept;

  // Makes the work of another thread belong to `trace`, which may be null.
  class Helper {
   public:
    explicit Helper(Trace* trace) noexcept;
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;
    ~Helper();

   private:
    bool has_joined_;
  };

  // These add to the current one, if there is one. Its line has the operands that come first.
  static void note_operands(const gpuprim_stream& stream, std::span<const Operand> operands);
  // What the thread does next is on that device.
  static void note_device(const gpuprim_device& device);
  // `origin` is a GPUPRIM_KERNELS_..., or 0.
  static void note_kernels(uint32_t origin);
  static void note_scratch(uint64_t bytes);

  void note_failure(const char* message) noexcept;

 private:
  struct Line;

  static Line* current_line();

  const char* function_;
  std::unique_ptr<Line> line_;  // only if it is logged
  Helper caller_;
};

}  // namespace gpuprim
