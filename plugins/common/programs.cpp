#include "plugins/common/programs.hpp"

#include "plugins/common/specialisation.hpp"
#include "support/plugin_side.hpp"

namespace gpuprim::gpu {
namespace {

// scripts/sanitize-kernels reads these lines.
class LoggedKernel final : public Kernel {
 public:
  LoggedKernel(std::string label, std::unique_ptr<Kernel> kernel)
      : label_(std::move(label)), kernel_(std::move(kernel)) {}

  [[nodiscard]] uint32_t resident_blocks() const override { return kernel_->resident_blocks(); }

  void launch(void* stream, uint32_t blocks, std::span<const uint64_t> arguments) const override {
    plugin::log(GPUPRIM_LOG_DEBUG, "launch ", label_, ", blocks: ", blocks);
    kernel_->launch(stream, blocks, arguments);
  }

 private:
  std::string label_;
  std::unique_ptr<Kernel> kernel_;
};

// Only the remainder of floats has a loop, which takes the gap between their exponents in steps.
uint64_t turns_of_functions(const Specialisation& specialisation) {
  uint64_t turns = 0;
  for (const Specialisation::Part& part : specialisation.parts()) {
    for (const gpuprim_node& node : plugin::nodes_of(part.function)) {
      if (node.opcode == GPUPRIM_NODE_REM && is_float(node.type)) turns += node.type == GPUPRIM_F64 ? 192 : 8;
    }
  }
  return turns;
}

}  // namespace

Program::Program(Backend& backend, const Specialisation& specialisation)
    : module_(backend.compile(specialisation)), function_turns_(turns_of_functions(specialisation)) {
  for (const auto& [name, threads, arguments] : specialisation.entries()) {
    std::unique_ptr<Kernel> kernel = module_->kernel(name, threads);
    if (plugin::host()->log_level >= GPUPRIM_LOG_DEBUG) {
      kernel = std::make_unique<LoggedKernel>(concat(specialisation.file(), '/', name), std::move(kernel));
    }
    kernels_.emplace_back(name, std::move(kernel));
  }
}

void Program::refuse(std::string_view name) {
  fail(GPUPRIM_ERROR_INTERNAL, "the plan did not declare the kernel ", name);
}

Programs::Found Programs::find(Backend& backend, const Specialisation& specialisation) {
  Slot& found = slot(specialisation.key());
  if (!found.is_loaded.load(std::memory_order_acquire)) {
    const std::lock_guard lock(found.mutex);
    if (!found.program) found.program = std::make_unique<Program>(backend, specialisation);
    found.is_loaded.store(true, std::memory_order_release);
    return {*found.program, found.program->origin()};
  }
  return {*found.program, GPUPRIM_KERNELS_IN_MEMORY};
}

// Every call pays for it, and a sum, which is taken in vectors, is enough for a table of a prime size.
size_t Programs::Hash::operator()(Key key) const {
  uint64_t sum = 0;
#pragma GCC unroll 4
  for (const uint64_t word : key) sum += word;
  return sum;
}

Programs::Slot& Programs::slot(Key key) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = slots_.find(key); found != slots_.end()) return found->second;
  }
  const std::lock_guard lock(mutex_);
  return slots_[{key.begin(), key.end()}];
}

}  // namespace gpuprim::gpu
