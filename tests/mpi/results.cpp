// Each primitive gives what a serial reference gives on the joined arrays, and sends the bytes that docs/mpi.md states.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/conformance/operators.hpp"
#include "world.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t opening_bytes = 24;

// Kernels depend on the views, so a case chooses those once and then tries several sizes.
const std::vector<uint64_t>& totals() {
  static const std::vector<uint64_t> sizes =
      any_rank_is_emulated() ? std::vector<uint64_t>{3, 3000} : std::vector<uint64_t>{0, 1, 5, 300, 9000};
  return sizes;
}

// Short messages, so that every transfer is cut up.
void limit_messages(const Ranks& ranks, uint64_t bytes, uint64_t route = GPUPRIM_MPI_ROUTE_DEFAULT) {
  const gpuprim_mpi_options options{sizeof options, route, bytes};
  succeed(gpuprim_mpi_configure(ranks.comm, &options));
}

void expect_traffic(uint64_t collective, uint64_t sent = 0) {
  const auto expect_bytes = [](const char* kind, uint64_t counted, uint64_t stated) {
    expect(counted == stated, std::to_string(counted) + " bytes " + kind + ", not " + std::to_string(stated));
  };
  expect_bytes("went into collectives", traffic().collective, opening_bytes + collective);
  expect_bytes("were sent", traffic().sent, sent);
}

template <class Function, class... Arguments>
void run_counted(Function function, const Ranks& ranks, Arguments... arguments) {
  traffic() = {};
  succeed(function(ranks.comm, ranks.stream(), arguments...));
}

Items indices_as(Type type, const std::vector<uint64_t>& indices) {
  return reference::cast(Items::of(GPUPRIM_U64, indices), type);
}

// Each rank has its own views.
Layout any_layout(Ranks& ranks, Type in, Type out) {
  return {ranks.own.random.pick(input_views(in)), ranks.own.random.pick(output_views(out))};
}

void on_a_sample(const std::string& name, const std::function<void(Ranks&)>& body) {
  for (int k = 0; k < sample_size(); ++k) on_all_ranks(name + ", sample " + std::to_string(k), body);
}

// ------------------------------------------------------------------------------------------------- Reduce and scan

Operator any_operator(Random& random) {
  if (random.one_in(4)) return random.pick(converting_sums());
  if (random.one_in(3)) return random.one_in(3) ? affine() : random.pick(custom_operators());
  return any_builtin(random, random.pick(computable_types()));
}

// A half in "min" or "max" stays a half.
uint64_t accumulator_bytes(const Operator& op) {
  Types fields = fields_of(op.fold.out);
  size_t start = op.text.find_first_not_of('(');
  for (Type& field : fields) {
    if (is_half(field) && op.text[start] != 'm') field = GPUPRIM_F32;
    start = op.text.find(' ', start) + 1;
  }
  return size_of(record(fields));
}

void check_reduce(Ranks& ranks, const Operator& op, const Layout& layout, bool with_init) {
  for (const uint64_t total : totals()) {
    const Items items = op.input(ranks.shared, total);
    const Lengths lengths = ranks.any_lengths(total);
    const Operand in(ranks.own, "in", layout.in, ranks.part(items, lengths));
    const Operand out(ranks.own, "out", without_prefix(layout.out), op.fold.out, 1);
    const Items joined = ranks.counted(items, lengths, in.count());
    const Init init(ranks.shared, op, with_init || (joined.size() == 0 && !op.fold.identity));
    const auto options = init.options<gpuprim_reduce_options>(op);
    run_counted(gpuprim_mpi_reduce, ranks, in.get(), out.get(), &options);
    expect_traffic(accumulator_bytes(op) + size_of(op.fold.out));
    out.expect(reference::reduce(joined, init.fold()), op.match());
    in.expect_unchanged();
  }
}

TEST_CASE("reduce folds the ranks in order, and applies init once") {
  on_all_ranks("reduce of affine maps", [](Ranks& ranks) { check_reduce(ranks, affine(), {}, false); });
  unless_emulated("reduce of prefixes, with a custom operator and no init",
                  [](Ranks& ranks) { check_reduce(ranks, affine(), {View::prefix}, false); });
  on_a_sample("reduce", [](Ranks& ranks) {
    const Operator op = any_operator(ranks.shared.random);
    check_reduce(ranks, op, any_layout(ranks, op.in, op.fold.out), ranks.shared.random.one_in(2));
  });
}

void check_scan(Ranks& ranks, const Operator& op, const Layout& layout, bool exclusive, bool with_init) {
  for (const uint64_t total : totals()) {
    const Items items = op.input(ranks.shared, total);
    const Lengths lengths = ranks.any_lengths(total);
    const Init init(ranks.shared, op, with_init || (exclusive && !op.fold.identity));
    auto options = init.options<gpuprim_scan_options>(op);
    options.exclusive = exclusive;
    const InOut arrays(ranks.own, layout, ranks.part(items, lengths), op.fold.out);
    run_counted(gpuprim_mpi_scan, ranks, arrays.in(), arrays.out(), &options);
    expect_traffic(accumulator_bytes(op));
    const auto scan = exclusive ? reference::exclusive_scan : reference::inclusive_scan;
    const Items results = scan(ranks.counted(items, lengths, arrays.count()), init.fold());
    arrays.expect(ranks.part(results, ranks.collect(arrays.count())), op.match());
  }
}

TEST_CASE("scan carries each rank's total on to the next") {
  on_all_ranks("scan of affine maps in place",
               [](Ranks& ranks) { check_scan(ranks, affine(), {.placement = Placement::in_place}, false, true); });
  on_a_sample("scan", [](Ranks& ranks) {
    const Operator op = any_operator(ranks.shared.random);
    Layout layout = any_layout(ranks, op.in, op.fold.out);
    if (op.in == op.fold.out) layout.placement = static_cast<Placement>(ranks.own.random.below(3));
    const bool exclusive = ranks.shared.random.one_in(2);
    check_scan(ranks, op, layout, exclusive, ranks.shared.random.one_in(2));
  });
  unless_emulated("scan into one more item on every rank", [](Ranks& ranks) {
    // Odd ranks are empty.
    const uint64_t length = ranks.rank % 2 == 0 ? 2 : 0;
    const double start = 100 + 14 * ((ranks.rank + 1) / 2);  // NOLINT(bugprone-integer-division)
    const Operand out(ranks.own, "out", View::allocated, GPUPRIM_I32, length + 1);
    const gpuprim_scan_options options{.size = sizeof options, .init = "100", .exclusive = 1};
    run_counted(gpuprim_mpi_scan, ranks, generate(length, "7").get(), out.get(), &options);
    out.expect(numbers(GPUPRIM_I32, {start, start + 7, start + 14}).first(length + 1));
  });
}

TEST_CASE("halves accumulate in f32 across ranks, but keep their bits in min and max") {
  unless_emulated("sum of f16 whose totals would not fit an f16", [](Ranks& ranks) {
    // The first rank's total overflows an f16, and the last one's takes nearly all of it back.
    std::vector<double> values(ranks.rank == 0 ? 2 : 0, 60000);
    if (ranks.is_last()) values.insert(values.end(), {-60000, -60000, 3});
    const Operand in(ranks.own, "in", View::allocated, numbers(GPUPRIM_F16, values));
    const Operand total(ranks.own, "out", View::host, GPUPRIM_F16, 1);
    run_counted(gpuprim_mpi_reduce, ranks, in.get(), total.get(), nullptr);
    total.expect(numbers(GPUPRIM_F16, {3}));
    run_counted(gpuprim_mpi_scan, ranks, in.get(), in.get(), nullptr);
    if (ranks.is_last()) expect_equal("out", in.read().gather({values.size() - 1}), numbers(GPUPRIM_F16, {3}));
  });
  unless_emulated("max of f16 with a signalling NaN", [](Ranks& ranks) {
    const Items nan = Items::of<uint16_t>(GPUPRIM_F16, {0xFC01});
    const Operand items(ranks.own, "in", View::allocated, ranks.rank == 0 ? nan : numbers(GPUPRIM_F16, {1}));
    const gpuprim_scan_options options{.size = sizeof options, .op = " ( max )"};
    run_counted(gpuprim_mpi_scan, ranks, items.get(), items.get(), &options);
    items.expect(nan);
  });
}

TEST_CASE("all ranks get the same bits of a float sum, on every run") {
  unless_emulated("sum of rough floats", [](Ranks& ranks) {
    const Operand in(ranks.own, "in", View::allocated, rough_floats(5000, ranks.rank));
    const Operand out(ranks.own, "out", View::allocated, GPUPRIM_F32, 1);
    run_counted(gpuprim_mpi_reduce, ranks, in.get(), out.get(), nullptr);
    const Lengths first_run(ranks.size, out.read().bits(0));
    run_counted(gpuprim_mpi_reduce, ranks, in.get(), out.get(), nullptr);
    expect(ranks.collect(out.read().bits(0)) == first_run, "the sums differ");
  });
}

// The reference is the call on one device, which the conformance suite checks against exact arithmetic.
void check_reproducible(Ranks& ranks, const Items& items, Type out_type, View view, const char* init = nullptr) {
  const gpuprim_reduce_options options{.size = sizeof options, .init = init, .reproducible = 1};
  const Lengths lengths = ranks.any_lengths(items.size());
  const Operand in(ranks.own, "in", view, ranks.part(items, lengths));
  const Operand out(ranks.own, "out", View::allocated, out_type, 1);
  run_counted(gpuprim_mpi_reduce, ranks, in.get(), out.get(), &options);
  expect_traffic(320 + size_of(out_type));
  const Operand joined(ranks.own, "the joined items", View::allocated, ranks.counted(items, lengths, in.count()));
  const Operand expected(ranks.own, "the sum on one device", View::allocated, out_type, 1);
  require_ok(gpuprim_reduce(ranks.stream(), joined.get(), expected.get(), &options));
  out.expect(expected.read());
}

// Floats of all exponents whose sum is far smaller than most of them.
Items cancelling(Random& random, Type type, uint64_t pairs) {
  const int reach = type == GPUPRIM_F64 ? 1000 : type == GPUPRIM_F16 ? 12 : 120;
  std::vector<double> values{std::ldexp(1, -reach)};
  while (values.size() < 2 * pairs) {
    const double value = std::ldexp(random.fraction(), static_cast<int>(random.below(2 * reach)) - reach);
    values.insert(values.end(), {value, -value});
  }
  return numbers(type, random.shuffled(values));
}

TEST_CASE("a reproducible sum has the bits of one device") {
  const Types floats{GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32, GPUPRIM_F64};
  unless_emulated("reproducible sum that cancels over all the exponents of f64", [](Ranks& ranks) {
    check_reproducible(ranks, cancelling(ranks.shared.random, GPUPRIM_F64, 1000), GPUPRIM_F64, View::allocated);
  });
  unless_emulated("reproducible sum with infinities and NaNs", [](Ranks& ranks) {
    for (const double last : {1.0, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
      check_reproducible(ranks, numbers(GPUPRIM_F64, {HUGE_VAL, 1, 2, 3, last}), GPUPRIM_F64, View::allocated);
    }
  });
  unless_emulated("reproducible sum with an init that is rounded to f32", [](Ranks& ranks) {
    check_reproducible(ranks, numbers(GPUPRIM_F32, {-0.1, 0, 0}), GPUPRIM_F32, View::allocated, "let c = 0.1; c");
  });
  unless_emulated("reproducible sum of a long host array", [](Ranks& ranks) {
    check_reproducible(ranks, rough_floats(1'200'000 * std::min(ranks.size, 2), 0), GPUPRIM_F32, View::host);
  });
  on_a_sample("reproducible sum", [&](Ranks& ranks) {
    Random& random = ranks.shared.random;
    const Type type = random.pick(random.one_in(4) ? scalar_types() : floats);
    const Type out_type = random.pick(floats);
    const Items items = is_float(type) ? cancelling(random, type, random.below(300)) : ranks.shared.input(type, 500);
    check_reproducible(ranks, items, out_type, any_layout(ranks, type, type).in, random.one_in(2) ? "0.1" : nullptr);
  });
}

// ------------------------------------------------------------------------------------------------------------ Sort

struct SortCase {
  Type key;
  Type value = 0;
  Type index = 0;
  bool wants_keys = true;
  reference::SortOrder order;
  bool by_last_digit = false;  // with `less`, on unsigned keys
  Layout keys;
  Layout values;
  std::vector<Pattern> patterns = key_patterns();
};

std::vector<uint64_t> sorted_order(const SortCase& sort, const Items& keys) {
  if (!sort.by_last_digit) return reference::sorted_indices(keys, sort.order);
  std::vector<uint64_t> order = iota(keys.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](uint64_t a, uint64_t b) { return keys.bits(a) % 10 > keys.bits(b) % 10; });
  return order;
}

// A rank sends just the items that end up on another.
void expect_sort_traffic(const Ranks& ranks, const SortCase& sort, const Traffic& counted,
                         const std::vector<uint64_t>& order, const Lengths& counts, const Lengths& rooms) {
  const uint64_t first = total_of({counts.begin(), counts.begin() + ranks.rank});
  const Items sources = ranks.part(Items::of(GPUPRIM_U64, order), rooms);
  uint64_t leaving = counts[ranks.rank];
  for (uint64_t k = 0; k < sources.size(); ++k) leaving -= sources.bits(k) - first < counts[ranks.rank] ? 1 : 0;
  const uint64_t item =
      size_of(sort.key) + (sort.value ? size_of(sort.value) : 0) + (sort.index ? size_of(sort.index) : 0);
  expect(counted.sent == leaving * item, "other bytes were sent than those of the items that change rank");

  const uint64_t per_cut = 8 + 64 * (size_of(sort.key) + 16);
  const uint64_t for_cuts = counted.collective - opening_bytes - 8 * ranks.size;
  expect(for_cuts % per_cut == 0 && for_cuts / per_cut <= counted.exscans * (ranks.size - 1), "the cuts cost too much");
  expect(std::pow(10, counted.exscans) <= 10.0 * static_cast<double>(order.size() + 1),
         "the cuts took too many rounds");
}

void check_sort(Ranks& ranks, const SortCase& sort, uint64_t total, const Lengths* given_lengths = nullptr) {
  const Items keys = ranks.shared.keys(sort.key, total, ranks.shared.random.pick(sort.patterns));
  const Items values = make_items(ranks.shared.random, sort.value != 0 ? sort.value : Type{GPUPRIM_U8}, total);
  const Lengths lengths = given_lengths != nullptr ? *given_lengths : ranks.any_lengths(total);
  const Operand in_keys(ranks.own, "keys", sort.keys.in, ranks.part(keys, lengths));
  const Operand in_values(ranks.own, "values", sort.value != 0 ? sort.values.in : View::host,
                          ranks.part(values, lengths));
  const uint64_t count = std::min(in_keys.count(), in_values.count());
  const Lengths counts = ranks.collect(count);
  const bool balanced = given_lengths != nullptr || ranks.shared.random.one_in(2);
  const Lengths rooms = balanced ? ranks.even_lengths(total_of(counts)) : ranks.any_lengths(total_of(counts));

  const uint64_t room = rooms[ranks.rank];
  const Operand out_keys(ranks.own, "sorted_keys", without_prefix(sort.keys.out), sort.key, room);
  const Operand out_values(ranks.own, "sorted_values", without_prefix(sort.values.out), values.type(), room);
  const Operand indices(ranks.own, "indices", View::slice, sort.index != 0 ? sort.index : Type{GPUPRIM_U8}, room);
  const Operand ten(ranks.own, "tables", View::allocated, numbers(GPUPRIM_U8, {0, 10}));
  const Bindings bindings = sort.by_last_digit ? Bindings{{param(GPUPRIM_I32, 1)}, {ten.get()}} : Bindings{};
  auto options = bindings.options<gpuprim_sort_options>();
  options.values = sort.value != 0 ? in_values.get() : nullptr;
  options.sorted_values = sort.value != 0 ? out_values.get() : nullptr;
  options.indices = sort.index != 0 ? indices.get() : nullptr;
  const bool all_down = sort.order.descending_fields + 1 == 1U << keys.fields().size() && total % 2 == 0;
  (all_down ? options.descending : options.descending_fields) = all_down ? 1 : sort.order.descending_fields;
  options.begin_bit = sort.order.begin_bit;
  options.end_bit = sort.order.end_bit;
  options.less = sort.by_last_digit ? "a % t0[p0] > b % t0[p0]" : nullptr;
  run_counted(gpuprim_mpi_sort, ranks, in_keys.get(), sort.wants_keys ? out_keys.get() : nullptr, &options);

  const Items joined = ranks.counted(keys, lengths, count);
  const std::vector<uint64_t> order = sorted_order(sort, joined);
  if (sort.wants_keys) out_keys.expect(ranks.part(joined.gather(order), rooms));
  if (sort.value != 0) out_values.expect(ranks.part(ranks.counted(values, lengths, count).gather(order), rooms));
  if (sort.index != 0) indices.expect(ranks.part(indices_as(sort.index, order), rooms));
  in_keys.expect_unchanged();
  expect_sort_traffic(ranks, sort, traffic(), order, counts, rooms);
}

void check_sort(Ranks& ranks, const SortCase& sort) {
  limit_messages(ranks, 4096);
  for (const uint64_t total : totals()) {
    check_sort(ranks, sort, total);
    expect(traffic().longest_sent <= 4096, "a message was longer than the limit");
  }
}

SortCase any_sort(Ranks& ranks) {
  Random& random = ranks.shared.random;
  SortCase sort{random.pick(computable_types())};
  if (random.one_in(2)) sort.value = random.pick(movable_types());
  if (random.one_in(2)) sort.index = any_index_type(random);
  sort.wants_keys = (sort.value == 0 && sort.index == 0) || !random.one_in(4);
  sort.order.descending_fields = random.below(1U << fields_of(sort.key).size());
  if (is_integer(sort.key) && random.one_in(2)) {
    sort.order.end_bit = random.one_in(2) ? bit_width(sort.key) : 1 + random.below(bit_width(sort.key));
    sort.order.begin_bit = random.below(sort.order.end_bit);
  }
  sort.keys = any_layout(ranks, sort.key, sort.key);
  if (sort.value != 0) sort.values = any_layout(ranks, sort.value, sort.value);
  return sort;
}

TEST_CASE("sort is stable, and fills each rank's outputs exactly") {
  on_all_ranks("sort of pairs", [](Ranks& ranks) { check_sort(ranks, {GPUPRIM_U32, GPUPRIM_U32}); });
  on_all_ranks("sort of equal keys, from one rank to all", [](Ranks& ranks) {
    Lengths lengths(ranks.size);
    lengths.back() = 5001;
    check_sort(ranks, {.key = GPUPRIM_U32, .value = GPUPRIM_U32, .patterns = {Pattern::all_equal}}, 5001, &lengths);
  });
  unless_emulated("sort of every pattern of keys", [](Ranks& ranks) {
    for (const Pattern pattern : key_patterns()) {
      const Lengths lengths = ranks.even_lengths(40'000);
      check_sort(ranks, {.key = GPUPRIM_F32, .index = GPUPRIM_I64, .patterns = {pattern}}, 40'000, &lengths);
    }
  });
  unless_emulated("sort by a comparator with params and tables", [](Ranks& ranks) {
    check_sort(ranks, {.key = GPUPRIM_U16, .value = GPUPRIM_OPAQUE(3), .index = GPUPRIM_I32, .by_last_digit = true});
  });
  unless_emulated("sort of signed keys by bits that include the sign, and by bits that do not", [](Ranks& ranks) {
    for (const uint32_t end_bit : {0, 15}) check_sort(ranks, {.key = GPUPRIM_I16, .order = {1, 3, end_bit}});
  });
  on_a_sample("sort", [](Ranks& ranks) { check_sort(ranks, any_sort(ranks)); });
}

TEST_CASE("locate gives the lengths of a balanced sort, whose outputs may overlap its inputs") {
  unless_emulated("sort of a prefix into its own base", [](Ranks& ranks) {
    const uint64_t count = 7 * ranks.rank;
    const Operand storage(ranks.own, "keys", View::allocated, GPUPRIM_I64, 7 * ranks.size);
    const Operand counter(ranks.own, "count", View::allocated, Items::of<uint64_t>(GPUPRIM_U64, {count}));
    const Array keys = prefix(storage.get(), counter.get());
    gpuprim_mpi_place place{sizeof place};
    run_counted(gpuprim_mpi_locate, ranks, keys.get(), &place);
    expect_traffic(0);
    const Lengths counts = ranks.collect(count);
    const Lengths shares = ranks.even_lengths(total_of(counts));
    expect(place.total == total_of(counts) && place.count == count && place.share_count == shares[ranks.rank] &&
               place.first == total_of({counts.begin(), counts.begin() + ranks.rank}) &&
               place.share_first == total_of({shares.begin(), shares.begin() + ranks.rank}),
           "the place is wrong");

    const Array reversed = generate(7 * ranks.size, "p0 - i", {{param(GPUPRIM_I64, place.total - 1 - place.first)}});
    require_ok(gpuprim_copy(ranks.stream(), reversed.get(), keys.get(), nullptr));
    run_counted(gpuprim_mpi_sort, ranks, keys.get(), slice(storage.get(), 1, place.share_count).get(), nullptr);
    expect_equal("sorted_keys", ranks.own.download(slice(storage.get(), 1, place.share_count).get()),
                 ranks.part(indices_as(GPUPRIM_I64, iota(place.total)), shares));
  });
}

// ------------------------------------------------------------------------------------------------ Top-k, histogram

struct TopKCase {
  Type type;
  uint64_t k;
  Type index = GPUPRIM_I32;  // 0 for none
  bool wants_values = true;
  bool smallest = false;
  Layout layout;
};

void check_top_k(Ranks& ranks, const TopKCase& top) {
  limit_messages(ranks, 256);
  for (const uint64_t total : totals()) {
    const Items items = ranks.shared.keys(top.type, total);
    const Lengths lengths = ranks.any_lengths(total);
    const Operand in(ranks.own, "in", top.layout.in, ranks.part(items, lengths));
    const Operand values(ranks.own, "values", without_prefix(top.layout.out), top.type, top.k);
    const Operand indices(ranks.own, "indices", View::allocated, top.index != 0 ? top.index : Type{GPUPRIM_U8}, top.k);
    const gpuprim_top_k_options options{sizeof options, top.smallest};
    run_counted(gpuprim_mpi_top_k, ranks, in.get(), top.k, top.wants_values ? values.get() : nullptr,
                top.index != 0 ? indices.get() : nullptr, &options);

    const Items joined = ranks.counted(items, lengths, in.count());
    std::vector<uint64_t> order =
        reference::sorted_indices(joined, {top.smallest ? 0 : (1U << joined.fields().size()) - 1});
    order.resize(top.k, UINT64_MAX);
    Items expected(top.type, top.k);
    for (uint64_t k = 0; k < top.k; ++k) expected.set(k, k < joined.size() ? joined.get(order[k]) : Item{});
    if (top.wants_values) values.expect(expected);
    if (top.index != 0) indices.expect(indices_as(top.index, order));

    // A rank sends for as many ranks as the lowest set bit of its number.
    const Lengths counts = ranks.collect(in.count());
    const int end = std::min(ranks.rank + (ranks.rank & -ranks.rank), ranks.size);
    const uint64_t forwarded = std::min(top.k, total_of({counts.begin() + ranks.rank, counts.begin() + end}));
    const uint64_t index_bytes = top.index != 0 ? size_of(top.index) : 0;
    expect_traffic(std::min(top.k, joined.size()) * ((top.wants_values ? size_of(top.type) : 0) + index_bytes),
                   forwarded * (size_of(top.type) + index_bytes));
  }
}

TEST_CASE("top-k gives the start of the stable sort, with joined indices") {
  on_all_ranks("top 100 of f32", [](Ranks& ranks) { check_top_k(ranks, {GPUPRIM_F32, 100}); });
  on_a_sample("top-k", [](Ranks& ranks) {
    Random& random = ranks.shared.random;
    TopKCase top{random.pick(computable_types()), random.pick<uint64_t>({0, 1, 7, 200, 3000}), any_index_type(random)};
    if (random.one_in(3)) top.index = 0;
    top.wants_values = top.index == 0 || !random.one_in(3);
    top.smallest = random.one_in(2);
    top.layout = any_layout(ranks, top.type, top.type);
    check_top_k(ranks, top);
  });
}

// Bin j holds the numbers from 2 j + 10 on, whether it comes from bounds or from edges.
void check_histogram(Ranks& ranks, Type type, Type count_type, uint64_t bins, bool by_edges, const Layout& layout) {
  limit_messages(ranks, 256);
  std::vector<double> edges;
  for (uint64_t edge = 0; edge <= bins; ++edge) edges.push_back(static_cast<double>(2 * edge + 10));
  const Operand edge_array(ranks.own, "edges", View::allocated, numbers(type, edges));
  gpuprim_histogram_options options{sizeof options, param(GPUPRIM_U8, 10), param(GPUPRIM_U64, 2 * bins + 10)};
  if (by_edges) options = {.size = sizeof options, .edges = edge_array.get()};
  for (const uint64_t total : totals()) {
    std::vector<double> values(total);
    for (double& value : values) value = static_cast<double>(ranks.shared.random.below(2 * bins + 20));
    const Items items = numbers(type, values);
    const Lengths lengths = ranks.any_lengths(total);
    const Operand in(ranks.own, "in", layout.in, ranks.part(items, lengths));
    const Operand counts(ranks.own, "counts", without_prefix(layout.out), count_type, bins);
    run_counted(gpuprim_mpi_histogram, ranks, in.get(), counts.get(), &options);
    expect_traffic(bins * size_of(count_type));

    const Items joined = reference::cast(ranks.counted(items, lengths, in.count()), GPUPRIM_U64);
    std::vector<uint64_t> expected(bins);
    for (uint64_t k = 0; k < joined.size(); ++k) {
      if (joined.bits(k) - 10 <= 2 * bins) ++expected[std::min((joined.bits(k) - 10) / 2, bins - 1)];
    }
    counts.expect(indices_as(count_type, expected));
  }
}

TEST_CASE("histogram adds up the ranks' counts") {
  on_all_ranks("histogram of u32",
               [](Ranks& ranks) { check_histogram(ranks, GPUPRIM_U32, GPUPRIM_U32, 200, false, {}); });
  on_a_sample("histogram", [](Ranks& ranks) {
    Random& random = ranks.shared.random;
    const Type type = random.pick<Type>({GPUPRIM_I16, GPUPRIM_U32, GPUPRIM_I64, GPUPRIM_F16, GPUPRIM_F32, GPUPRIM_F64});
    const Type count_type = any_index_type(random);
    const uint64_t bins = random.pick<uint64_t>({1, 7, 700});
    check_histogram(ranks, type, count_type, bins, random.one_in(2), any_layout(ranks, type, count_type));
  });
}

// ------------------------------------------------------------------------------------------------------- Transfers

gpuprim_mpi_info transfers_of(const Ranks& ranks) {
  gpuprim_mpi_info info{sizeof info};
  succeed(gpuprim_mpi_get_info(ranks.comm, &info));
  return info;
}

TEST_CASE("device memory takes the route that it is told to, if it can") {
  for (const uint64_t route : {GPUPRIM_MPI_ROUTE_STAGED, GPUPRIM_MPI_ROUTE_DIRECT}) {
    on_all_ranks("sort by route " + std::to_string(route), [route](Ranks& ranks) {
      // The pointers of the fiber backend are the host's, so it stands for a GPU whose memory MPI takes.
      const Device& device = ranks.own.device;
      const bool direct = route == GPUPRIM_MPI_ROUTE_DIRECT && device.name.starts_with("fiber");
      limit_messages(ranks, 1000, device.is_real_gpu() ? uint64_t{GPUPRIM_MPI_ROUTE_STAGED} : route);
      const Lengths lengths = ranks.even_lengths(3000);
      check_sort(ranks, {.key = GPUPRIM_U32, .value = GPUPRIM_U32, .patterns = {Pattern::uniform}}, 3000, &lengths);
      // With outputs as long as the inputs, a rank receives as much as it sends.
      const uint64_t moved = device.is_cpu() ? 0 : 2 * traffic().sent;
      const gpuprim_mpi_info info = transfers_of(ranks);
      expect(info.message_bytes == 1000 && info.direct_bytes == (direct ? moved : 0) &&
                 info.staged_bytes == (direct ? 0 : moved),
             "the items took another route");
    });
  }
}

// The mock driver computes nothing, but its device pointers are the host's.
TEST_CASE("MPI is asked whether it takes CUDA's memory" * doctest::skip(std::getenv("MOCK_CUDA_DEVICES") == nullptr)) {
  on_all_ranks("routes on the mock driver", [](Ranks& ranks) {
    const Array counts = allocate(ranks.own.device.handle, GPUPRIM_U32, 10);
    const auto goes_direct = [&](bool mpi_can, const char* variable, uint64_t route) {
      claim_of_cuda_support() = mpi_can;
      setenv("GPUPRIM_MPI_ROUTE", variable, 1);
      limit_messages(ranks, 0, route);
      const uint64_t before = transfers_of(ranks).direct_bytes;
      run_counted(gpuprim_mpi_histogram, ranks, counts.get(), allocate(nullptr, GPUPRIM_U32, 10).get(), nullptr);
      return transfers_of(ranks).direct_bytes != before;
    };
    expect(goes_direct(true, "", 0) && !goes_direct(false, "", 0), "MPI's answer was ignored");
    expect(goes_direct(false, "direct", 0) && !goes_direct(true, "staged", 0), "the variable was ignored");
    expect(!goes_direct(true, "direct", GPUPRIM_MPI_ROUTE_STAGED), "the option was ignored");
  });
}

TEST_CASE("the caller's messages and communicators are left alone") {
  on_all_ranks("sort while the caller awaits any message", [](Ranks& ranks) {
    const int next = (ranks.rank + 1) % ranks.size;
    std::array<int, 2> received{-1, -1};
    std::array<MPI_Request, 4> requests{};
    // One message is under way during the first sort, and a receive that matches anything during the second.
    MPI_Isend(&ranks.rank, 1, MPI_INT, next, 0, ranks.comm, requests.data());
    check_sort(ranks, {GPUPRIM_U32, GPUPRIM_U32}, 2000);
    MPI_Irecv(received.data(), 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, ranks.comm, &requests[1]);
    MPI_Irecv(&received[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, ranks.comm, &requests[2]);
    check_sort(ranks, {GPUPRIM_U32, GPUPRIM_U32}, 2000);
    MPI_Isend(&ranks.size, 1, MPI_INT, next, 0, ranks.comm, &requests[3]);
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    expect(received == std::array{(ranks.rank + ranks.size - 1) % ranks.size, ranks.size}, "a message was disturbed");
  });
  unless_emulated("scan on two communicators in reverse order", [](Ranks& world) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(world.comm, world.rank % 2, -world.rank, &half);
    Ranks ranks(half, world.shared);
    check_scan(ranks, affine(), {.placement = Placement::in_place}, false, true);
    MPI_Comm_free(&half);
  });
}

TEST_CASE("host arrays need no stream") {
  unless_emulated("sort of host arrays in place", [](Ranks& ranks) {
    const Items keys = ranks.shared.keys(GPUPRIM_U64, 9000, Pattern::uniform);
    const Lengths lengths = ranks.any_lengths(keys.size());
    const Operand own(ranks.own, "keys", View::host, ranks.part(keys, lengths));
    succeed(gpuprim_mpi_sort(ranks.comm, nullptr, own.get(), own.get(), nullptr));
    own.expect(ranks.part(keys.gather(reference::sorted_indices(keys)), lengths));
    const gpuprim_mpi_info info = transfers_of(ranks);
    expect(info.direct_bytes + info.staged_bytes == 0, "host arrays went through device memory");
  });
}

// It needs about 9 GiB of memory.
void sort_over_two_gibibytes(Ranks& ranks) {
  constexpr uint64_t total = (uint64_t{1} << 25U) + 1000;
  const Type wide = record(Types(8, GPUPRIM_U64));
  const uint64_t length = ranks.rank == 0 ? total : 0;
  const uint64_t room = ranks.is_last() ? total : 0;
  const Array keys = generate(length, "u32(p0 - i)", {{param(GPUPRIM_I64, total - 1)}});
  const Array values = generate(length, "(i, 1, 2, 3, 4, 5, 6, ~i)", {}, wide);
  const Array sorted = allocate(ranks.own.device.handle, wide, room);
  limit_messages(ranks, INT32_MAX);
  const gpuprim_sort_options options{sizeof options, values.get(), sorted.get()};
  run_counted(gpuprim_mpi_sort, ranks, keys.get(), nullptr, &options);
  expect(traffic().sent == length * 68 && traffic().longest_sent == (length != 0 ? INT32_MAX - 63 : 0),
         "the transfer was not cut at the limit");
  constexpr uint64_t piece = 1U << 20U;
  for (uint64_t first = 0; first < room; first += piece) {
    const Items items = ranks.own.download(slice(sorted.get(), first, std::min(piece, room - first)).get());
    for (uint64_t k = 0; k < items.size(); ++k) {
      const uint64_t source = total - 1 - first - k;
      if (items.get(k) != Item{source, 1, 2, 3, 4, 5, 6, ~source})
        expect(false, "a value is wrong: " + items.describe(k));
    }
  }
}

TEST_CASE("one rank can send another more than 2^31 bytes" * doctest::skip(!settings().full || settings().small)) {
  if (any_rank_is_emulated()) return leave_out("a transfer of 2^31 bytes: an emulated device is too slow");
  on_all_ranks("sort that sends over 2 GiB", [](Ranks& ranks) {
    if (ranks.size == 1) return leave_out("a transfer of 2^31 bytes: there is only one rank");
    sort_over_two_gibibytes(ranks);
  });
}

}  // namespace
}  // namespace gpuprim::test
