#include <doctest/doctest.h>

#include <cmath>

#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using reference::Builtin;

struct Wanted {
  Builtin op;
  bool value;
  Type index;  // 0 for none
};

void check_arg(Trial& trial, const Layout& layout, const Items& input, const Wanted& wanted) {
  const Operand in(trial, "in", layout.in, input);
  const Operand value(trial, "value", without_prefix(layout.out), input.type(), 1);
  const Operand index(trial, "index", View::slice, wanted.index != 0 ? wanted.index : Type{GPUPRIM_I64}, 1);
  const auto function = wanted.op == Builtin::min ? gpuprim_argmin : gpuprim_argmax;
  trial.note(trial.note() + (wanted.op == Builtin::min ? ", argmin" : ", argmax"));
  trial.run([&](gpuprim_stream* stream) {
    return function(stream, in.get(), wanted.value ? value.get() : nullptr, wanted.index != 0 ? index.get() : nullptr,
                    nullptr);
  });
  const int64_t winner = reference::first_winner(input.first(in.count()), wanted.op);
  if (wanted.index != 0) index.expect(reference::cast(Items::of<int64_t>(GPUPRIM_I64, {winner}), wanted.index));
  if (wanted.value) {
    const auto fold = reference::builtin_fold(std::vector(input.fields().size(), wanted.op), input.type());
    value.expect(winner < 0 ? reference::reduce(input.first(0), fold) : input.gather({static_cast<uint64_t>(winner)}));
  }
  in.expect_unchanged();
}

void check_any_arg(Trial& trial, Type type, const Layout& layout) {
  const Type index = trial.choices().pick<Type>({0, GPUPRIM_I32, GPUPRIM_U32, GPUPRIM_I64, GPUPRIM_U64});
  const Builtin op = trial.choices().one_in(2) ? Builtin::min : Builtin::max;
  const Wanted wanted{op, index == 0 || !trial.choices().one_in(4), index};
  for (const uint64_t length : trial.sizes(type)) check_arg(trial, layout, trial.keys(type, length), wanted);
}

const RandomCases random_args("arg", {any_computable_type}, check_any_arg);

}  // namespace

TEST_CASE("argmin and argmax give the first winner") {
  run_sample("arg", {computable_types(), 3}, check_any_arg);
  run_edges("argmax of f32", [](Trial& trial, uint64_t length) {
    check_arg(trial, {}, trial.keys(GPUPRIM_F32, length), {Builtin::max, true, GPUPRIM_I64});
  });
}

// Shaders compare without looking for denormals where a warp's items have none.
TEST_CASE("a denormal beats a zero and a smaller denormal") {
  run_case(pitfall("arg of denormals"), [](Trial& trial) {
    for (const Builtin op : {Builtin::max, Builtin::min}) {
      const uint64_t sign = op == Builtin::min ? uint64_t{1} << 31U : 0;
      Items input(GPUPRIM_F32, 30'000);
      for (uint64_t i = 0; i < input.size(); ++i) input.set_bits(i, 0, 0);
      for (const auto& [index, bits] : {std::pair{101U, 1U}, std::pair{102U, 2U}, std::pair{25'000U, 3U}}) {
        input.set_bits(index, 0, sign | bits);
        check_arg(trial, {}, input, {op, true, GPUPRIM_I64});
      }
    }
  });
}

TEST_CASE("an item that equals the identity still has an index") {
  run_case("arg of infinities", [](Trial& trial) {
    for (const uint64_t length : {1, 5, 5000}) {
      trial.note(std::to_string(length) + " items");
      const auto all = [&](double value) { return numbers(GPUPRIM_F32, std::vector(length, value)); };
      check_arg(trial, {}, all(HUGE_VAL), {Builtin::min, true, GPUPRIM_I32});
      check_arg(trial, {}, all(-HUGE_VAL), {Builtin::max, true, GPUPRIM_I64});
    }
  });
}

}  // namespace gpuprim::test
