#include <doctest/doctest.h>

#include <algorithm>

#include "operators.hpp"
#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Indices = std::vector<int64_t>;

Items typed(const Indices& indices, Type type) { return reference::cast(Items::of(GPUPRIM_I64, indices), type); }

// Different indices below `bound`, and -1 here and there and wherever those run out.
Indices distinct_indices(Random& random, uint64_t length, uint64_t bound) {
  const std::vector<uint64_t> places = random.shuffled(iota(bound));
  Indices indices(length, -1);
  for (uint64_t i = 0; i < std::min(length, bound); ++i) {
    if (!random.one_in(8)) indices[i] = static_cast<int64_t>(places[i]);
  }
  return random.shuffled(indices);
}

Indices repeating_indices(Random& random, uint64_t length, uint64_t bound) {
  Indices indices(length);
  for (int64_t& index : indices) index = static_cast<int64_t>(random.below(bound));
  return indices;
}

void scatter(Trial& trial, const Operand& in, const Operand& indices, const Operand& out, const char* op = nullptr,
             gpuprim_status outcome = GPUPRIM_OK) {
  const gpuprim_scatter_options options{sizeof options, op};
  trial.run([&](gpuprim_stream* on) { return gpuprim_scatter(on, in.get(), indices.get(), out.get(), &options); },
            outcome);
  in.expect_unchanged();
  indices.expect_unchanged();
}

// Items arrive in any order, so the data is such that none gives other bits: small numbers, and no NaN or -0.
Items commuting_input(Trial& trial, Operator op, uint64_t length) {
  const Types fields = fields_of(op.in);
  for (size_t k = 0; k < fields.size(); ++k) {
    if (is_float(fields[k]) && op.patterns[k] == Pattern::uniform) op.patterns[k] = Pattern::summable;
  }
  return op.input(trial, length);
}

void check_combining(Trial& trial, const Operator& op, uint64_t length,
                     const Layout& layout = {View::allocated, View::slice}) {
  // A 16-bit float is rounded at every step, so it gets few enough items to stay exact.
  const Type wide = reference::accumulator_of(op.in);
  const uint64_t fewest = wide != op.in ? length / 8 + 1 : 1;
  const uint64_t out_length = std::max(fewest, trial.random.pick<uint64_t>({1, 3, 100, length + 1}));
  const Operand out(trial, "out", without_prefix(layout.out), commuting_input(trial, op, out_length));
  const Operand in(trial, "in", layout.in, commuting_input(trial, op, length));
  const Indices indices = repeating_indices(trial.random, length, out_length);
  scatter(trial, in, Operand(trial, "indices", View::allocated, typed(indices, GPUPRIM_I32)), out, op.text.c_str());
  const Items expected = reference::scatter(reference::cast(in.contents().first(in.count()), wide), indices,
                                            reference::cast(out.contents(), wide), op.fold.combine);
  out.expect(reference::cast(expected, op.in));
}

// Indices that an output of 100 items lacks; -1 is bad where it is not all ones in 32 or 64 bits.
Indices bad_indices(Type type) {
  Indices bad{100, 101, 127, -2, -128};
  if (bit_width(type) >= 32) bad.insert(bad.end(), {INT32_MAX, INT32_MIN});
  if (bit_width(type) == 64) bad.insert(bad.end(), {INT64_MAX, INT64_MIN, int64_t{1} << 32U, UINT32_MAX});
  if (type == GPUPRIM_U8 || type == GPUPRIM_U16) bad.push_back(-1);
  return bad;
}

void check_bad_index(Trial& trial, Type index_type, int64_t bad) {
  const Operand in(trial, "in", View::allocated, trial.input(GPUPRIM_U32, 90));
  trial.note("index " + std::to_string(bad));
  const std::vector<uint64_t> places = trial.random.shuffled(iota(100));
  Indices indices(places.begin(), places.begin() + 90);
  const auto check = [&](gpuprim_status outcome) {
    const Operand out(trial, "out", View::slice, GPUPRIM_U32, 100);
    scatter(trial, in, Operand(trial, "indices", View::allocated, typed(indices, index_type)), out, nullptr, outcome);
    out.expect(reference::scatter(in.contents(), indices, out.contents(), nullptr));
  };
  // The good call follows the previous bad one, whose report must have cleared the status word.
  check(GPUPRIM_OK);
  indices[trial.random.below(indices.size())] = bad;
  check(GPUPRIM_ERROR_DATA);
}

void check_overwriting(Trial& trial, Type type, const Layout& layout) {
  const Type index_type = any_index_type(trial.choices());
  const View index_view = trial.choices().pick(input_views(index_type));
  for (const uint64_t length : trial.sizes(type)) {
    const Operand in(trial, "in", layout.in, trial.input(type, length));
    trial.note(trial.note() + ", indices " + name_of(index_type) + " " + name_of(index_view));
    const Operand out(trial, "out", layout.out, type, trial.random.one_in(3) ? length / 2 + 3 : length + 9);
    const Indices indices = distinct_indices(trial.random, length, out.count());
    const Operand index_array(trial, "indices", index_view, typed(indices, index_type));
    scatter(trial, in, index_array, out);
    const Items used = in.contents().first(std::min(in.count(), index_array.count()));
    out.expect(reference::scatter(used, indices, out.contents(), nullptr));
  }
}

const RandomCases random_scatters("scatter", {any_movable_type}, check_overwriting);

const RandomCases random_combinations("combining scatter", {any_computable_type},
                                      [](Trial& trial, Type type, const Layout& layout) {
                                        const Operator op = any_builtin(trial.choices(), type);
                                        check_combining(trial, op, trial.any_length(type), layout);
                                      });

}  // namespace

TEST_CASE("scatter puts each item at its index, and skips index -1") {
  run_sample("scatter", {movable_types(), 3}, check_overwriting);
}

TEST_CASE("of items scattered to one index, one wins") {
  run_case("scatter to equal indices", [](Trial& trial) {
    for (const uint64_t length : trial.sizes(GPUPRIM_U32)) {
      trial.note(std::to_string(length) + " items");
      const Indices indices = repeating_indices(trial.random, length, length / 4 + 1);
      const Operand in(trial, "in", View::allocated,
                       reference::cast(Items::of(GPUPRIM_U64, iota(length)), GPUPRIM_U32));
      const Operand out(trial, "out", View::slice, GPUPRIM_U32, length / 4 + 1);
      scatter(trial, in, Operand(trial, "indices", View::allocated, typed(indices, GPUPRIM_I32)), out);
      const Items actual = out.read();
      Items expected = reference::scatter(in.contents(), indices, out.contents(), nullptr);
      for (uint64_t place = 0; place < actual.size(); ++place) {
        const uint64_t winner = actual.bits(place);
        if (winner < length && indices[winner] == static_cast<int64_t>(place)) expected.set_bits(place, 0, winner);
      }
      expect_equal("out", actual, expected);
    }
  });
}

TEST_CASE("scatter combines items with a built-in operator") {
  const Type mixed = record({GPUPRIM_U8, GPUPRIM_F64, GPUPRIM_I16, GPUPRIM_I64});
  const Operator by_field = builtin({Builtin::bit_xor, Builtin::sum, Builtin::min, Builtin::prod}, mixed, mixed);
  for (const Device& device : devices()) {
    std::vector<Operator> ops = sample_of(device, "combining scatter", scalar_builtins(), 2);
    ops.push_back(by_field);
    for (const Operator& op : ops) {
      run_case(device, "scatter with " + op.name(), [&](Trial& trial) {
        for (const uint64_t length : {0, 1, 33, 1000, 20'001}) check_combining(trial, op, length);
      });
    }
  }
}

TEST_CASE("an index outside the output is skipped and reported") {
  Types index_types = scalar_types();
  std::erase_if(index_types, [](Type type) { return !is_integer(type); });
  for (const Device& device : devices()) {
    for (const Type type : sample_of(device, "bad indices", index_types, 2)) {
      run_case(device, "scatter to bad " + name_of(type) + " indices", [&](Trial& trial) {
        for (const int64_t bad : bad_indices(type)) check_bad_index(trial, type, bad);
      });
    }
  }
}

TEST_CASE("scatter stops at the count of an output that is a prefix") {
  run_case("scatter beyond a prefix", [](Trial& trial) {
    const Operand in(trial, "in", View::allocated, numbers(GPUPRIM_U32, {10, 20, 30}));
    const Operand indices(trial, "indices", View::allocated, numbers(GPUPRIM_I32, {1, 2, 0}));
    const Operand out(trial, "out", View::slice, GPUPRIM_U32, 5);
    const Array first_two = prefix(out.get(), trial.upload(numbers(GPUPRIM_U8, {2})).get());
    trial.run([&](gpuprim_stream* on) { return gpuprim_scatter(on, in.get(), indices.get(), first_two.get(), {}); },
              GPUPRIM_ERROR_DATA);
    out.expect(numbers(GPUPRIM_U32, {30, 10}));
  });
}

}  // namespace gpuprim::test
