// The caller's own scratch, and how much of it each primitive may ask for.
#include <doctest/doctest.h>

#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using MakeCall = std::function<Call(const Operand& in, const Operand& out)>;

// Scratch of the needed size works at any address. With less, a call works or is refused, and overruns nothing.
void check_tight_scratch(Trial& trial, const Items& input, const Items& expected, const MakeCall& make_call) {
  for (const uint64_t shift : {0, 1, 255}) {
    for (const uint64_t shortfall : {0, 1, 300, 1'000'000'000}) {
      trial.note("scratch shifted by " + std::to_string(shift) + " and short by " + std::to_string(shortfall));
      const Operand in(trial, "in", View::allocated, input);
      const Operand out(trial, "out", View::allocated, expected.type(), expected.size());
      const Call call = make_call(in, out);
      const uint64_t needed = trial.dry_run(call);
      out.expect_unchanged();
      const gpuprim_status status = trial.call_with_scratch(call, needed - std::min(needed, shortfall), shift);
      if (shortfall > 0 && status == GPUPRIM_ERROR_MEMORY) {
        const std::string message = gpuprim_last_error();
        expect(message.find("scratch") != std::string::npos, "the refusal does not name scratch: " + message);
        out.expect_unchanged();
      } else {
        require_ok(status);
        out.expect(expected);
      }
      in.expect_unchanged();
    }
  }
}

// One call on placeholders of the given length.
using SizedCall = std::function<gpuprim_status(gpuprim_stream*, uint64_t length)>;

// For each item, `copied` bytes may be held in scratch and 7% of `data` besides. So may 16 MiB in all.
// On Vulkan, where blocks cannot wait for each other, `copied_on_vulkan` more may.
void run_bound(const std::string& name, uint64_t data, uint64_t copied, const SizedCall& call,
               uint64_t copied_on_vulkan = 0) {
  run_case("scratch of " + name, [&](Trial& trial) {
    const uint64_t held = copied + (trial.device.name.starts_with("vulkan") ? copied_on_vulkan : 0);
    std::vector<uint64_t> lengths = edge_sizes((uint64_t{1} << 33U) + 1);
    lengths.insert(lengths.begin(), {0, 1, 2});
    uint64_t previous = 0;
    for (const uint64_t length : lengths) {
      trial.note(std::to_string(length) + " items");
      const uint64_t needed = trial.dry_run([&](gpuprim_stream* stream) { return call(stream, length); });
      const uint64_t bound = length * held + length * data * 7 / 100 + (uint64_t{16} << 20U);
      expect(needed <= bound, "needs " + std::to_string(needed) + " bytes, over the bound of " + std::to_string(bound));
      expect(needed >= previous,
             "needs " + std::to_string(needed) + " bytes, and " + std::to_string(previous) + " for fewer items");
      previous = needed;
    }
  });
}

struct SortTypes {
  Type key;
  Type value;  // 0 for none

  [[nodiscard]] uint64_t bytes() const { return size_of(key) + (value != 0 ? size_of(value) : 0); }
  [[nodiscard]] std::string name() const { return name_of(key) + (value != 0 ? " and " + name_of(value) : ""); }
};

gpuprim_status sort_placeholders(gpuprim_stream* stream, const SortTypes& types, uint64_t length, bool in_place) {
  const Array keys = placeholder(types.key, length);
  const Array sorted_keys = placeholder(types.key, length);
  const Array values = types.value != 0 ? placeholder(types.value, length) : nullptr;
  const Array sorted_values = types.value != 0 ? placeholder(types.value, length) : nullptr;
  const gpuprim_sort_options options{sizeof options, values.get(), (in_place ? values : sorted_values).get()};
  return gpuprim_sort(stream, keys.get(), (in_place ? keys : sorted_keys).get(), &options);
}

DoubleBuffer placeholder_buffer(Type type, uint64_t length) {
  if (type == 0) return nullptr;
  return create<DoubleBuffer>(gpuprim_double_buffer_create, placeholder(type, length).get(),
                              placeholder(type, length).get());
}

// The ones that other tests compile anyway, and more in a full run.
std::vector<SortTypes> sort_types() {
  std::vector<SortTypes> types{{GPUPRIM_U32, 0}, {GPUPRIM_U32, GPUPRIM_U32}, {GPUPRIM_U8, 0}, {GPUPRIM_I64, 0}};
  if (settings().full) {
    types.insert(types.end(), {{GPUPRIM_F16, GPUPRIM_U8},
                               {GPUPRIM_F64, GPUPRIM_OPAQUE(40)},
                               {GPUPRIM_U16, GPUPRIM_OPAQUE(255)},
                               {record({GPUPRIM_U64, GPUPRIM_I64, GPUPRIM_F64}), GPUPRIM_U64}});
  }
  return types;
}

}  // namespace

TEST_CASE("a call keeps within the caller's scratch") {
  const auto sum = reference::builtin_fold({reference::Builtin::sum}, GPUPRIM_U32);
  const auto calling = [](auto function) -> MakeCall {
    return [function](const Operand& in, const Operand& out) -> Call {
      return [function, &in, &out](gpuprim_stream* stream) { return function(stream, in.get(), out.get(), nullptr); };
    };
  };
  run_case(pitfall("tight scratch in a reduce"), [&](Trial& trial) {
    const Items input = trial.input(GPUPRIM_U32, Trial::capped(100'003));
    check_tight_scratch(trial, input, reference::reduce(input, sum), calling(gpuprim_reduce));
  });
  run_case(pitfall("tight scratch in a scan"), [&](Trial& trial) {
    const Items input = trial.input(GPUPRIM_U32, Trial::capped(100'003));
    check_tight_scratch(trial, input, reference::inclusive_scan(input, sum), calling(gpuprim_scan));
  });
  run_case(pitfall("tight scratch in a sort"), [&](Trial& trial) {
    const Items input = trial.input(GPUPRIM_U32, Trial::capped(50'003));
    check_tight_scratch(trial, input, input.gather(reference::sorted_indices(input)), calling(gpuprim_sort));
  });
}

TEST_CASE("a sort needs at most one copy of its data") {
  for (const SortTypes& types : sort_types()) {
    for (const bool in_place : {false, true}) {
      run_bound("a sort of " + types.name() + (in_place ? " in place" : ""), types.bytes(), types.bytes(),
                [&](gpuprim_stream* on, uint64_t length) { return sort_placeholders(on, types, length, in_place); });
    }
  }
}

TEST_CASE("a sort through double buffers needs no copy") {
  for (const SortTypes& types : sort_types()) {
    run_bound("a sort in buffers of " + types.name(), types.bytes(), 0, [&](gpuprim_stream* stream, uint64_t length) {
      const DoubleBuffer keys = placeholder_buffer(types.key, length);
      const DoubleBuffer values = placeholder_buffer(types.value, length);
      const gpuprim_sort_options options{
          .size = sizeof options, .key_buffer = keys.get(), .value_buffer = values.get()};
      return gpuprim_sort(stream, nullptr, nullptr, &options);
    });
  }
}

TEST_CASE("a sort for indices alone needs one more copy of the keys") {
  for (const Type key : {GPUPRIM_F32, GPUPRIM_U64}) {
    const uint64_t data = size_of(key) + size_of(GPUPRIM_I64);
    run_bound("an argsort of " + name_of(key), data, data + size_of(key), [&](gpuprim_stream* stream, uint64_t length) {
      const Array indices = placeholder(GPUPRIM_I64, length);
      const gpuprim_sort_options options{.size = sizeof options, .indices = indices.get()};
      return gpuprim_sort(stream, placeholder(key, length).get(), nullptr, &options);
    });
  }
}

TEST_CASE("the other primitives need no copy") {
  const auto in_place = [](auto function) -> SizedCall {
    return [function](gpuprim_stream* stream, uint64_t length) {
      const Array data = placeholder(GPUPRIM_U32, length);
      return function(stream, data.get(), data.get(), nullptr);
    };
  };
  run_bound("an adjacent difference in place", 4, 0, in_place(gpuprim_adjacent_difference));
  run_bound("a scan in place", 4, 0, in_place(gpuprim_scan));
  const auto select_in_place = [](gpuprim_stream* stream, uint64_t length) {
    const Array data = placeholder(GPUPRIM_U32, length);
    const gpuprim_select_options options{sizeof options, "x % 3 != 0"};
    return gpuprim_select(stream, data.get(), data.get(), placeholder(GPUPRIM_U64, 1).get(), &options);
  };
  run_bound("a select in place", 4, 0, select_in_place, 4);
  run_bound("a reduce by key", 8, 0, [](gpuprim_stream* stream, uint64_t length) {
    const auto column = [length](Type type) { return placeholder(type, length); };
    return gpuprim_reduce_by_key(stream, column(GPUPRIM_U32).get(), column(GPUPRIM_F32).get(),
                                 column(GPUPRIM_U32).get(), column(GPUPRIM_F32).get(),
                                 placeholder(GPUPRIM_U64, 1).get(), nullptr);
  });
  run_bound("a reduce", 4, 0, [](gpuprim_stream* stream, uint64_t length) {
    return gpuprim_reduce(stream, placeholder(GPUPRIM_U32, length).get(), placeholder(GPUPRIM_U32, 1).get(), nullptr);
  });
}

}  // namespace gpuprim::test
