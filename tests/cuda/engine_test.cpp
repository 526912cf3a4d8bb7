// What an operation's preparation hands to its run, on a backend that only notes its launches.
#include "plugins/common/engine.hpp"

#include <doctest/doctest.h>

#include <ostream>

#include "plugins/common/specialisation.hpp"
#include "plugins/cuda/tuning.hpp"

namespace gpuprim::gpu {
namespace {

// A stream is a string, to which each launch adds its kernel's name.
class NotedKernel final : public Kernel {
 public:
  explicit NotedKernel(std::string_view name) : name_(name) {}
  [[nodiscard]] uint32_t resident_blocks() const override { return 1; }
  void launch(void* stream, uint32_t /*blocks*/, std::span<const uint64_t> /*arguments*/) const override {
    static_cast<std::string*>(stream)->append(name_).append(" ");
  }

 private:
  std::string name_;
};

class NotedModule final : public Module {
  std::unique_ptr<Kernel> kernel(std::string_view name, uint32_t /*threads*/) override {
    return std::make_unique<NotedKernel>(name);
  }
};

class NotingBackend final : public Backend {
 public:
  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] const Tuning& tuning() const override { return tuning_; }
  std::unique_ptr<Module> compile(const Specialisation& specialisation) override {
    CHECK_FALSE(specialisation.entries().empty());
    ++compiles;
    return std::make_unique<NotedModule>();
  }
  void clear(void* /*stream*/, const gpuprim_memory& /*memory*/, uint64_t /*bytes*/) override {}

  int compiles = 0;

 private:
  Capabilities capabilities_{.lanes = 32, .shared_bytes = 1U << 16U, .multiprocessors = 1, .max_blocks = 1024};
  Tuning tuning_ = cuda::tuning_for(75);
};

// Without a progress guarantee, a compaction in place has two programs.
class InPlace {
 protected:
  gpuprim_call prepared() {
    gpuprim_call call{.size = sizeof call, .prepare = 1, .column_count = 1, .columns = &column_, .length = length};
    engine_.run(nullptr, GPUPRIM_OPERATION_COMPACT, &call, &compact_);
    return call;
  }

  std::string launches(gpuprim_call call) {
    std::string names;
    call.prepare = 0;
    call.scratch.address = GPUPRIM_SCRATCH_ALIGNMENT;
    engine_.run(&names, GPUPRIM_OPERATION_COMPACT, &call, &compact_);
    return names;
  }

  NotingBackend backend;

 private:
  static constexpr uint64_t length = 10;
  static constexpr uint32_t zero = 0;
  static constexpr gpuprim_node item{.opcode = GPUPRIM_NODE_ITEM, .type = GPUPRIM_U8};
  static constexpr gpuprim_node operand{.opcode = GPUPRIM_NODE_OPERAND_A, .type = GPUPRIM_U8};
  static constexpr gpuprim_node index{.opcode = GPUPRIM_NODE_INDEX, .type = GPUPRIM_I64};
  static constexpr gpuprim_node room{.opcode = GPUPRIM_NODE_CONSTANT, .type = GPUPRIM_I64, .value = length};
  static gpuprim_function just(const gpuprim_node& node) { return {&node, &zero, 1, 1}; }

  gpuprim_column column_{.address = 1U << 20U, .stride = 1, .length = length, .type = GPUPRIM_U8};
  gpuprim_compact_operation compact_{.size = sizeof compact_,
                                     .in = just(item),
                                     .way = just(operand),
                                     .result = just(operand),
                                     .outlets = {{.sink = {just(index), &zero}, .room = just(room)}},
                                     .way_count = 1,
                                     .in_place = 1};
  Engine engine_{backend};
};

TEST_CASE_FIXTURE(InPlace, "a run launches the same with its memo, without it, and after other preparations") {
  static const gpuprim_plugin_host host{sizeof host};
  plugin::host() = &host;
  gpuprim_call call = prepared();
  CHECK(std::ranges::count(call.memo, nullptr) == std::ssize(call.memo) - 2);
  CHECK(std::ranges::equal(prepared().memo, call.memo));
  CHECK(launches(call) == "map compact ");
  std::ranges::fill(call.memo, nullptr);
  CHECK(launches(call) == "map compact ");
  CHECK(backend.compiles == 2);
}

}  // namespace
}  // namespace gpuprim::gpu
