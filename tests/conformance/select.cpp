// Select and partition.
#include <doctest/doctest.h>

#include "composed.hpp"
#include "invariance.hpp"
#include "outputs.hpp"
#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Marks = std::vector<bool>;
using Places = std::vector<uint64_t>;

// Which items are to pass: none, all, a few, all but a few, half, or whole stretches.
Marks any_marks(Trial& trial, uint64_t length) {
  Random& random = trial.random;
  const auto share = random.pick<double>({0, 1, 0.001, 0.999, 0.1, 0.5, 0.5, 0.5});
  const uint64_t stretch = random.one_in(3) ? 1 + random.below(length / 4 + 1) : 1;
  trial.note(trial.note() + ", " + std::to_string(share) + " pass in stretches of " + std::to_string(stretch));
  Marks marks(length);
  for (uint64_t i = 0; i < length; ++i) marks[i] = i % stretch == 0 ? random.fraction() < share : bool{marks[i - 1]};
  return marks;
}

bool is_zero(const Items& items, uint64_t i) { return to_double(items.fields()[0], items.bits(i)) == 0; }

// Makes the first field zero, of either sign, just where there is no mark. Elsewhere it often has a single bit set.
Items marked(Random& random, Items items, const Marks& marks) {
  const Type type = items.fields()[0];
  for (uint64_t i = 0; i < items.size(); ++i) {
    if (!marks[i]) items.set_bits(i, 0, from_double(type, random.one_in(2) ? 0.0 : -0.0));
    while (marks[i] && is_zero(items, i)) {
      items.set_bits(i, 0, type == GPUPRIM_BOOL ? 1 : uint64_t{1} << random.below(bit_width(type)));
    }
  }
  return items;
}

// What decides whether an item passes.
struct Criterion {
  enum { non_zero, predicate, flags, composed } by = predicate;
  Type flag_type = GPUPRIM_BOOL;
  View flag_view = View::allocated;
};

Criterion any_criterion(Trial& trial, Type type) {
  Random& random = trial.choices();
  if (trial.is_random() && random.one_in(3)) return {Criterion::composed};
  if (type <= GPUPRIM_F64 && random.one_in(3)) return {Criterion::non_zero};
  if (random.one_in(2)) return {};
  const Type flag = random.pick(scalar_types());
  return {Criterion::flags, flag, random.pick(input_views(flag))};
}

// Items, and a predicate or flags by which just the marked ones pass.
class Sieve {
 public:
  Sieve(Trial& trial, const Criterion& criterion, Type type, uint64_t length)
      : items(trial.input(type, length, Pattern::extremes)), passes(any_marks(trial, length)), trial_(trial) {
    if (criterion.by == Criterion::non_zero) items = marked(trial.random, items, passes);
    if (criterion.by == Criterion::predicate) write_predicate();
    if (criterion.by == Criterion::composed) compose_predicate();
    if (criterion.by != Criterion::flags) return;
    trial.note(trial.note() + ", flags " + name_of(criterion.flag_type) + " " + name_of(criterion.flag_view));
    const Items flags = make_items(trial.random, criterion.flag_type, length, Pattern::extremes);
    flags_.emplace(trial, "flags", criterion.flag_view, marked(trial.random, flags, passes));
  }

  Items items;
  Marks passes;

  // An expression that is not zero for the marked items.
  std::string look_up(const Marks& marks) {
    tables_.push_back(trial_.upload(marked(trial_.random, Items(GPUPRIM_U8, marks.size()), marks)));
    bindings_.tables.push_back(tables_.back().get());
    return std::string("t").append(std::to_string(bindings_.tables.size() - 1)).append("[i]");
  }

  [[nodiscard]] uint64_t count(uint64_t in_count) const {
    return std::min(in_count, flags_ ? flags_->count() : in_count);
  }

  template <class Options>
  [[nodiscard]] Options options() const {
    auto result = bindings_.options<Options>();
    result.predicate = predicate_.empty() ? nullptr : predicate_.c_str();
    result.flags = flags_ ? flags_->get() : nullptr;
    return result;
  }

 private:
  // It needs the item, its index, a table and a param.
  void write_predicate() {
    const bool opaque = is_opaque(items.type());
    Marks flips = passes;
    for (uint64_t i = 0; i < items.size() && !opaque; ++i) flips[i] = passes[i] == is_zero(items, i);
    bindings_.params.push_back(param(GPUPRIM_U8, 0));
    predicate_ = look_up(flips) + " > p0";
    if (!opaque) predicate_ = (items.fields().size() == 1 ? "bool(x) != (" : "bool(x.0) != (") + predicate_ + ")";
    trial_.note(trial_.note() + ", " + predicate_);
  }

  void compose_predicate() {
    const Composed& composed = composed_.emplace(trial_, item_and_index(items.type()));
    const Composed::Function predicate = composed.predicate();
    bindings_ = composed.bindings();
    predicate_ = predicate.text;
    passes = passing(predicate, items);
  }

  Trial& trial_;
  std::optional<Composed> composed_;
  std::optional<Operand> flags_;
  std::vector<Array> tables_;
  Bindings bindings_;
  std::string predicate_;
};

struct Selection {
  const char* title;
  Type type;
  Type out;  // 0 for none
  Criterion criterion;
  Output indices;
  Output count{GPUPRIM_I64};
  Layout layout;

  [[nodiscard]] std::string name() const { return title; }
};

void check_select(Trial& trial, const Selection& selection) {
  for (const uint64_t length : trial.sizes(selection.type)) {
    const Sieve sieve(trial, selection.criterion, selection.type, length);
    Compacted items(trial, "items", selection.layout, sieve.items);
    Places places = iota(sieve.count(items.count()));
    std::erase_if(places, [&](uint64_t i) { return !sieve.passes[i]; });

    Outputs outputs(trial);
    auto options = sieve.options<gpuprim_select_options>();
    options.indices = outputs.add("indices", selection.indices, integers(places));
    gpuprim_array* out = items.out(outputs, places, selection.out);
    gpuprim_array* count = outputs.add_count(selection.count, places.size());
    outputs.run([&](gpuprim_stream* stream) { return gpuprim_select(stream, items.in(), out, count, &options); });
    items.expect(outputs);
  }
}

constexpr gpuprim_select_options non_multiples{sizeof non_multiples, "x % 3 != 0"};

Items non_multiples_of(const Items& input) {
  Places places = iota(input.size());
  std::erase_if(places, [&](uint64_t i) { return input.bits(i) % 3 == 0; });
  return input.gather(places);
}

void check_non_multiples_in_place(Trial& trial, uint64_t length) {
  const Operand data(trial, "data", View::allocated, trial.input(GPUPRIM_U32, length));
  const Items expected = non_multiples_of(data.contents());
  Outputs outputs(trial);
  gpuprim_array* count = outputs.add_count({GPUPRIM_U64}, expected.size());
  outputs.run([&](gpuprim_stream* on) { return gpuprim_select(on, data.get(), data.get(), count, &non_multiples); });
  data.expect(expected);
}

// The output to which each part goes: 0 is `out`, 1 is `second` and 2 is `rest`.
using Targets = std::vector<size_t>;

struct Partition {
  const char* title;
  Targets targets;
  Type type = GPUPRIM_U32;
  Criterion criterion;
  Output counts{GPUPRIM_U32};
  uint64_t uncounted_parts = 0;
  bool drop_out = false;
  Layout layout;

  [[nodiscard]] std::string name() const { return title; }
};

std::vector<Places> split(const Marks& first, const Marks& second, size_t part_count, uint64_t count) {
  std::vector<Places> parts(part_count);
  for (uint64_t i = 0; i < count; ++i) {
    parts[first[i] ? 0 : part_count == 3 && second[i] ? 1 : part_count - 1].push_back(i);
  }
  return parts;
}

void check_partition(Trial& trial, const Partition& partition, uint64_t length) {
  const Targets& targets = partition.targets;
  Sieve sieve(trial, partition.criterion, partition.type, length);
  const Marks second = any_marks(trial, length);
  const std::string second_predicate = targets.size() == 3 ? sieve.look_up(second) : "";
  const Operand in(trial, "in", partition.layout.in, sieve.items);
  const std::vector<Places> parts = split(sieve.passes, second, targets.size(), sieve.count(in.count()));

  Outputs outputs(trial, Outputs::Limit::own);
  const auto add = [&](const char* name, size_t target) -> gpuprim_array* {
    if (std::find(targets.begin(), targets.end(), target) == targets.end()) return nullptr;
    Places places;
    for (size_t k = 0; k < parts.size(); ++k) {
      if (targets[k] == target) places.insert(places.end(), parts[k].begin(), parts[k].end());
    }
    const Output output{partition.type, partition.layout.out};
    if (targets.back() == 0) return outputs.add_fixed(name, output, sieve.items.gather(places), length);
    return outputs.add(name, output, sieve.items.gather(places));
  };
  auto options = sieve.options<gpuprim_partition_options>();
  options.second_predicate = second_predicate.empty() ? nullptr : second_predicate.c_str();
  gpuprim_array* out = partition.drop_out ? nullptr : add("out", 0);
  options.second = add("second", 1);
  options.rest = add("rest", 2);
  Places sizes(parts.size() - partition.uncounted_parts);
  for (size_t k = 0; k < sizes.size(); ++k) sizes[k] = parts[k].size();
  gpuprim_array* counts = outputs.add_fixed("counts", partition.counts, integers(sizes), sizes.size());
  outputs.run([&](gpuprim_stream* stream) { return gpuprim_partition(stream, in.get(), out, counts, &options); });
  in.expect_unchanged();
}

void check_partitions(Trial& trial, const Partition& partition) {
  for (const uint64_t length : trial.sizes(partition.type)) check_partition(trial, partition, length);
}

void check_any_select(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  check_select(
      trial, {"", type, type, any_criterion(trial, type), any_index_output(random), any_index_output(random), layout});
}

const RandomCases random_selections("select", {any_movable_type, true}, check_any_select);

void check_any_partition(Trial& trial, Type type, const Layout& layout) {
  Random& random = trial.choices();
  const auto targets = random.pick<Targets>({{0, 0}, {0, 2}, {0, 0, 0}, {0, 1, 1}, {0, 0, 2}, {0, 1, 2}});
  check_partitions(trial, {"", targets, type, any_criterion(trial, type), any_index_output(random),
                           random.below(targets.size()), false, layout});
}

const RandomCases random_partitions("partition", {any_movable_type}, check_any_partition);

}  // namespace

TEST_CASE("select keeps the items that pass, of every type and between every kind of array") {
  run_sample("select", {movable_types(), 2, true}, check_any_select);
}

TEST_CASE("select gives items, indices, both or only their number") {
  run_case("select by flags, with indices", [](Trial& trial) {
    check_select(trial, {"", GPUPRIM_F32, GPUPRIM_F32, {Criterion::flags}, {GPUPRIM_I32}});
  });
  const std::vector<Selection> others{
      {"indices of non-zero floats", GPUPRIM_F32, 0, {Criterion::non_zero}, {GPUPRIM_I64}},
      {"for the count alone", GPUPRIM_U8, 0, {}, {}, {GPUPRIM_U32}},
      {"into a wider type", GPUPRIM_I8, GPUPRIM_I64, {}, {}, {}},
      {"by a prefix of float flags", GPUPRIM_U16, GPUPRIM_U16, {Criterion::flags, GPUPRIM_F32, View::prefix}},
      {"of 255-byte items", GPUPRIM_OPAQUE(255), GPUPRIM_OPAQUE(255), {Criterion::flags, GPUPRIM_I64}}};
  run_choices("select", others, 1, check_select);
}

TEST_CASE("select in place reads each item before it is overwritten") {
  run_edges("select in place", check_non_multiples_in_place);
  run_case("select in place of millions of items", [](Trial& trial) {
    for (int run = 0; run < (trial.device.is_real_gpu() ? 5 : 1); ++run) {
      check_non_multiples_in_place(trial, Trial::capped(trial.device.is_software_gpu() ? 1'200'001 : (1U << 22U) + 1));
    }
  });
}

TEST_CASE("select is the same at every alignment") {
  run_shifts("select", [](Trial& trial, const Shifts& shifts) {
    const Items input = trial.input(GPUPRIM_U8, 20'021);
    const Items expected = non_multiples_of(input);
    const auto select = [](auto* on, auto* in, auto* out) {
      return gpuprim_select(on, in, out, nullptr, &non_multiples);
    };
    expect_equal("out", shifts.run(trial, input, expected.size(), select), expected);
  });
}

TEST_CASE("partition keeps each part in order, in an output of its own or after the part before it") {
  const std::vector<Partition> usual{{"in two, into one output", {0, 0}},
                                     {"in three, into three outputs", {0, 1, 2}, GPUPRIM_I64, {}, {GPUPRIM_I64}}};
  const std::vector<Partition> others{
      {"in two, into two outputs", {0, 2}, GPUPRIM_U32, {Criterion::flags}},
      {"in three, into one output", {0, 0, 0}},
      {"in three, the rest after the second part", {0, 1, 1}, GPUPRIM_U16, {Criterion::non_zero}},
      {"in three, the second part after the first", {0, 0, 2}, GPUPRIM_F64, {Criterion::flags}},
      {.title = "in two, for the rest alone", .targets = {0, 2}, .uncounted_parts = 1, .drop_out = true},
      {.title = "in three, for the counts alone", .targets = {0, 0, 0}, .drop_out = true}};
  run_choices("partition", usual, usual.size(), check_partitions);
  run_choices("partition", others, 1, check_partitions);
  run_case("partition of a prefix of 255-byte items, in long loops", [](Trial& trial) {
    constexpr Type type = GPUPRIM_OPAQUE(255);
    const uint64_t length = Trial::capped(320'000);
    const Items item = make_items(trial.random, type, 1);
    const int64_t stride = 0;
    const auto copies = create<Array>(gpuprim_array_strided, trial.upload(item).get(), 0, 1, &length, &stride);
    const auto in = create<Array>(gpuprim_array_prefix, copies.get(), trial.upload(integers({length})).get());
    const Operand out(trial, "out", View::allocated, type, length);
    const gpuprim_partition_options thirds{
        .size = sizeof thirds, .predicate = "i % 3 == 0", .second_predicate = "i % 3 == 1"};
    trial.run([&](auto* on) { return gpuprim_partition(on, in.get(), out.get(), nullptr, &thirds); });
    out.expect(item.gather(Places(length, 0)));
  });
  run_sample("partition", {movable_types(), 1}, check_any_partition);
}

}  // namespace gpuprim::test
