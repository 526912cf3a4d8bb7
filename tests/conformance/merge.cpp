// The primitives that compare keys: merge, the set operations, the searches and the sort with `less`.
// The standard library's algorithms are the reference.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

#include "composed.hpp"
#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Places = std::vector<uint64_t>;

constexpr uint32_t merging = 0;
const std::vector<uint32_t> set_operations{GPUPRIM_SET_UNION, GPUPRIM_SET_INTERSECTION, GPUPRIM_SET_DIFFERENCE,
                                           GPUPRIM_SET_SYMMETRIC_DIFFERENCE};

// An order as the library is told it, and as the host works it out.
struct Order {
  uint32_t descending_fields = 0;
  std::string less;
  Bindings bindings;
  std::function<uint64_t(const Item&)> rank;  // in place of the library's own order

  template <class Options>
  [[nodiscard]] Options options(Type key) const {
    auto result = bindings.options<Options>();
    if (!less.empty()) {
      result.less = less.c_str();
    } else if (descending_fields == low_bits(static_cast<uint32_t>(fields_of(key).size()))) {
      result.descending = 1;
    } else {
      result.descending_fields = descending_fields;
    }
    return result;
  }
};

Order any_directions(Random& random, Type key) {
  return {static_cast<uint32_t>(random.below(uint64_t{1} << fields_of(key).size()))};
}

// Compares the keys of an array by their places.
class Less {
 public:
  Less(const Items& keys, const Order& order)
      : fields_(order.rank ? 1 : keys.fields().size()), words_(keys.size() * fields_) {
    for (uint64_t i = 0; i < keys.size(); ++i) {
      for (size_t k = 0; k < fields_; ++k) {
        const uint64_t word = order.rank ? order.rank(keys.get(i)) : word_of(keys.fields()[k], keys.bits(i, k));
        words_[i * fields_ + k] = (order.descending_fields >> k & 1U) != 0 ? ~word : word;
      }
    }
  }

  bool operator()(uint64_t a, uint64_t b) const {
    const uint64_t* words = words_.data();
    size_t k = 0;
    while (k + 1 < fields_ && words[a * fields_ + k] == words[b * fields_ + k]) ++k;
    return words[a * fields_ + k] < words[b * fields_ + k];
  }

 private:
  static uint64_t word_of(Type type, uint64_t bits) {
    const uint64_t sign = uint64_t{1} << (bit_width(type) - 1);
    if (!is_float(type)) return is_signed(type) ? bits ^ sign : bits;
    if (std::isnan(to_double(type, bits))) return UINT64_MAX;
    return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
  }

  size_t fields_;
  std::vector<uint64_t> words_;
};

Places places_from(uint64_t first, uint64_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), first);
  return places;
}

Places sorted_places(const Less& less, uint64_t first, uint64_t count) {
  Places places = places_from(first, count);
  std::sort(places.begin(), places.end(), [&](uint64_t a, uint64_t b) { return less(a, b) || (a < b && !less(b, a)); });
  return places;
}

// Sorts the first `middle` keys, and the others.
Items two_runs(const Items& keys, uint64_t middle, const Order& order) {
  const Less less(keys, order);
  Places places = sorted_places(less, 0, middle);
  const Places second = sorted_places(less, middle, keys.size() - middle);
  places.insert(places.end(), second.begin(), second.end());
  return keys.gather(places);
}

Items after(const Items& items, uint64_t first) { return items.gather(places_from(first, items.size() - first)); }
Items as(Type type, const Places& places) { return reference::cast(Items::of(GPUPRIM_U64, places), type); }

// Often lopsided.
uint64_t any_middle(Random& random, uint64_t length) {
  const uint64_t few = random.below(std::min<uint64_t>(length, 40) + 1);
  return random.pick<uint64_t>({0, length, few, length - few, length / 2, length / 2, random.below(length + 1),
                                random.below(length + 1), random.below(length + 1)});
}

// What is asked for. A type of 0 means that there is no such operand.
struct Request {
  Order order;
  Layout keys;
  View b_view = View::allocated;
  Type value_type = 0;
  Layout values;
  bool drop_keys = false;
  Type index_type = GPUPRIM_U32;  // of counts and bounds too
};

Request any_request(Random& random, Type key, const Layout& layout) {
  return {.order = any_directions(random, key),
          .keys = layout,
          .b_view = random.pick(input_views(key)),
          .index_type = any_index_type(random)};
}

Places combined(uint32_t operation, const Places& a, const Places& b, const Less& keys) {
  Places result;
  const auto out = std::back_inserter(result);
  const auto less = std::cref(keys);
  if (operation == merging) std::merge(a.begin(), a.end(), b.begin(), b.end(), out, less);
  if (operation == GPUPRIM_SET_UNION) std::set_union(a.begin(), a.end(), b.begin(), b.end(), out, less);
  if (operation == GPUPRIM_SET_INTERSECTION) std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), out, less);
  if (operation == GPUPRIM_SET_DIFFERENCE) std::set_difference(a.begin(), a.end(), b.begin(), b.end(), out, less);
  if (operation == GPUPRIM_SET_SYMMETRIC_DIFFERENCE) {
    std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), out, less);
  }
  return result;
}

gpuprim_array* array_of(const std::optional<Operand>& operand) { return operand ? operand->get() : nullptr; }
uint64_t count_of(const std::optional<Operand>& operand) { return operand ? operand->count() : UINT64_MAX; }

// The inputs are the two runs of `keys`. The outputs of a set operation are at times too short.
void check_merge(Trial& trial, uint32_t operation, const Request& request, const Items& keys, uint64_t middle) {
  trial.note(trial.note() + ", operation " + std::to_string(operation) + " after " + std::to_string(middle));
  const uint64_t length = operation != merging && trial.random.one_in(4) ? keys.size() / 4 : keys.size();
  const Operand a(trial, "a", request.keys.in, keys.first(middle));
  const Operand b(trial, "b", request.b_view, after(keys, middle));
  std::optional<Operand> out;
  std::optional<Operand> a_values;
  std::optional<Operand> b_values;
  std::optional<Operand> out_values;
  if (!request.drop_keys) out.emplace(trial, "out", request.keys.out, keys.type(), length);
  const Items values = request.value_type != 0 ? make_items(trial.random, request.value_type, keys.size()) : keys;
  if (request.value_type != 0) {
    a_values.emplace(trial, "a_values", request.values.in, values.first(middle));
    // A GPU compiles again for values that are left out.
    const bool spares_b = operation == GPUPRIM_SET_DIFFERENCE && (trial.device.is_cpu() || settings().full);
    if (!spares_b) b_values.emplace(trial, "b_values", View::allocated, after(values, middle));
    out_values.emplace(trial, "out_values", request.values.out, request.value_type, length);
  }
  const Operand count(trial, "count", View::slice, request.index_type, 1);

  Places expected = combined(operation, places_from(0, std::min(a.count(), count_of(a_values))),
                             places_from(middle, b.count()), Less(keys, request.order));
  const uint64_t results = expected.size();
  expected.resize(std::min({results, count_of(out), count_of(out_values)}));
  auto options = request.order.options<gpuprim_merge_options>(keys.type());
  options.a_values = array_of(a_values);
  options.b_values = array_of(b_values);
  options.out_values = array_of(out_values);
  const auto call = [&](gpuprim_stream* on) {
    if (operation == merging) return gpuprim_merge(on, a.get(), b.get(), array_of(out), &options);
    return gpuprim_set_operation(on, operation, a.get(), b.get(), array_of(out), count.get(), &options);
  };
  trial.run(call, expected.size() == results ? GPUPRIM_OK : GPUPRIM_ERROR_DATA);
  if (operation != merging) count.expect(as(request.index_type, {results}));
  if (out) out->expect(keys.gather(expected));
  if (out_values) out_values->expect(values.gather(expected));
  a.expect_unchanged();
  b.expect_unchanged();
}

void check_merges(Trial& trial, const std::vector<uint32_t>& operations, const Request& request, const Items& keys) {
  const uint64_t middle = any_middle(trial.random, keys.size());
  const Items runs = two_runs(keys, middle, request.order);
  const std::string note = trial.note();
  for (const uint32_t operation : operations) {
    trial.note(note);
    check_merge(trial, operation, request, runs, middle);
  }
}

enum class Bounds { lower, upper, both };

// The first `middle` of `keys` are sorted and searched, and the others are the queries.
void check_search(Trial& trial, Bounds bounds, const Request& request, const Items& keys, uint64_t middle) {
  trial.note(trial.note() + ", of which " + std::to_string(middle) + " are searched");
  const Less less(keys, request.order);
  Places places = sorted_places(less, 0, middle);
  const Operand sorted(trial, "sorted", request.keys.in, keys.gather(places));
  const Operand queries(trial, "queries", request.b_view, after(keys, middle));
  const Operand lower(trial, "lower", request.keys.out, request.index_type, keys.size() - middle);
  const Operand upper(trial, "upper", View::slice, request.index_type, keys.size() - middle);
  const auto options = request.order.options<gpuprim_search_options>(keys.type());
  trial.run([&](gpuprim_stream* on) {
    if (bounds == Bounds::lower) return gpuprim_lower_bound(on, sorted.get(), queries.get(), lower.get(), &options);
    if (bounds == Bounds::upper) return gpuprim_upper_bound(on, sorted.get(), queries.get(), upper.get(), &options);
    return gpuprim_equal_range(on, sorted.get(), queries.get(), lower.get(), upper.get(), &options);
  });

  places.resize(sorted.count());
  Places lowers;
  Places uppers;
  for (uint64_t i = 0; i < std::min(queries.count(), bounds == Bounds::upper ? UINT64_MAX : lower.count()); ++i) {
    const auto [first, end] = std::equal_range(places.begin(), places.end(), middle + i, std::cref(less));
    if (bounds != Bounds::upper) lowers.push_back(first - places.begin());
    if (bounds != Bounds::lower) uppers.push_back(end - places.begin());
  }
  lower.expect(as(request.index_type, lowers));
  upper.expect(as(request.index_type, uppers));
}

// It always asks for indices, which show whether the sort is stable.
void check_sort(Trial& trial, const Request& request, const Items& input) {
  const InOut keys(trial, request.keys, input, input.type());
  const Operand indices(trial, "indices", View::slice, request.index_type, input.size());
  auto options = request.order.options<gpuprim_sort_options>(input.type());
  options.indices = indices.get();
  const Items value_items = request.value_type ? make_items(trial.random, request.value_type, input.size()) : input;
  std::optional<InOut> values;
  if (request.value_type != 0) {
    options.values = values.emplace(trial, request.values, value_items, request.value_type, " values").in();
    options.sorted_values = values->out();
  }
  gpuprim_array* sorted_keys = request.drop_keys ? nullptr : keys.out();
  trial.run([&](gpuprim_stream* on) { return gpuprim_sort(on, keys.in(), sorted_keys, &options); });

  const uint64_t count = std::min(keys.count(), values ? values->count() : UINT64_MAX);
  const Places order = sorted_places(Less(input, request.order), 0, count);
  keys.expect(request.drop_keys ? input.first(0) : input.gather(order));
  indices.expect(as(request.index_type, order));
  if (values) values->expect(value_items.gather(order));
}

// The library's order in some directions, written out as a `less`.
Order spelled_out(Order order, Type key) {
  const Types fields = fields_of(key);
  for (size_t k = fields.size(); k-- > 0;) {
    const std::string field = fields.size() == 1 ? "" : "." + std::to_string(k);
    const auto before = [&](bool reversed) {
      const std::string x = (reversed ? "b" : "a") + field;
      const std::string y = (reversed ? "a" : "b") + field;
      std::string text = "(";
      text.append(x).append(" < ").append(y);
      if (is_float(fields[k])) text.append(" || " + x).append(" == " + x).append(" && " + y).append(" != " + y);
      return text + ")";
    };
    const bool descending = (order.descending_fields >> k & 1U) != 0;
    order.less =
        before(descending) + (order.less.empty() ? "" : " || !" + before(!descending) + " && (" + order.less + ")");
  }
  return order;
}

// u32 keys go by what a table holds for their remainder. It has few values, so that most keys have equals.
class TableOrder {
 public:
  explicit TableOrder(Trial& trial)
      : ranks_(make_items(trial.random, GPUPRIM_U8, 1009)), table_(trial.upload(ranks_)) {}

  [[nodiscard]] Order order() const {
    return {.less = "t0[a % p0] < t0[b % p0]",
            .bindings = {{param(GPUPRIM_U32, ranks_.size())}, {table_.get()}},
            .rank = [this](const Item& key) { return ranks_.bits(key[0] % ranks_.size()); }};
  }

 private:
  Items ranks_;
  Array table_;
};

// Several tiles on every device.
uint64_t many_items(Trial& trial) { return 20'000 + trial.random.below(20'000); }

// As p0 goes from 0 to 3: answers at random, the usual order, always true, and always false.
const char* const unruly_less = "p0 == 0 ? ((a * 2654435761 ^ b * 40503) & 4096) != 0 : p0 == 1 ? a < b : p0 == 2";

// Runs `body` with each such `less`, on unsorted keys.
void run_unruly(const std::string& name, const std::function<void(Trial&, const Order&, const Items&)>& body) {
  run_case(name + " with no order", [&](Trial& trial) {
    for (const uint64_t rule : {0, 1, 2, 3}) {
      for (const uint64_t length : {uint64_t{500}, many_items(trial)}) {
        const Items keys = trial.input(GPUPRIM_U32, length, rule == 1 ? Pattern::thousand_distinct : Pattern::uniform);
        trial.note(trial.note() + ", rule " + std::to_string(rule));
        body(trial, {.less = unruly_less, .bindings = {{param(GPUPRIM_U32, rule)}}}, keys);
      }
    }
  });
}

Places sorted_bits(const Items& items) {
  Places bits(items.size());
  for (uint64_t i = 0; i < items.size(); ++i) bits[i] = items.bits(i);
  std::sort(bits.begin(), bits.end());
  return bits;
}

void expect_refusal(gpuprim_status status, const std::string& naming) {
  const std::string message = gpuprim_last_error();
  expect(status == GPUPRIM_ERROR_ARGUMENT, "a call with a bad " + naming + " gave " + gpuprim_status_name(status));
  expect(message.find(naming) != std::string::npos, "the refusal does not name " + naming + ": " + message);
}

// Calls `check` with a request in any order, which for a sort is always a `less`, and with keys for it.
void with_any_request(Trial& trial, Type type, const Layout& layout, bool sorts,
                      const std::function<void(const Request&, const Items&)>& check) {
  Random& choices = trial.choices();
  Request request = any_request(choices, type, layout);
  std::optional<Composed> composed;
  if (choices.one_in(sorts ? 2 : 4)) {
    const Composed::Function key = composed.emplace(trial, std::vector<Composed::Variable>{{"x", type}}).key();
    request.order = {.less = with_x_as("a", key) + " < " + with_x_as("b", key),
                     .bindings = composed->bindings(),
                     .rank = [key](const Item& item) { return key.value(item, {})[0]; }};
  } else if (sorts) {
    request.order = spelled_out(request.order, type);
  }
  if (choices.one_in(2)) {
    request.value_type = any_movable_type(choices);
    request.values = any_layout(choices, request.value_type, {.in_place = sorts});
    request.drop_keys = layout.placement == Placement::apart && layout.out != View::prefix && choices.one_in(3);
  }
  check(request, trial.keys(type, trial.any_length(std::max(type, request.value_type, by_size))));
}

const RandomCases random_merges("merge", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  with_any_request(trial, type, layout, false,
                   [&](const Request& request, const Items& keys) { check_merges(trial, {merging}, request, keys); });
});

const RandomCases random_sets("set operation", {any_computable_type},
                              [](Trial& trial, Type type, const Layout& layout) {
                                const uint32_t operation = trial.choices().pick(set_operations);
                                with_any_request(trial, type, layout, false,
                                                 [&](const Request& request, const Items& keys) {
                                                   check_merges(trial, {operation}, request, keys);
                                                 });
                              });

const RandomCases random_searches("search", {any_computable_type}, [](Trial& trial, Type type, const Layout& layout) {
  const auto bounds = trial.choices().pick<Bounds>({Bounds::lower, Bounds::upper, Bounds::both});
  with_any_request(trial, type, layout, false, [&](const Request& request, const Items& keys) {
    check_search(trial, bounds, request, keys, any_middle(trial.random, keys.size()));
  });
});

const RandomCases random_sorts("sort with less", {any_computable_type, true},
                               [](Trial& trial, Type type, const Layout& layout) {
                                 with_any_request(trial, type, layout, true,
                                                  [&](const Request& request, const Items& keys) {
                                                    check_sort(trial, request, keys);
                                                  });
                               });

}  // namespace

TEST_CASE("merge and the set operations take every type of key in every kind of array") {
  run_sample("merge", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Request request = any_request(trial.random, type, layout);
    for (const uint64_t length : trial.sizes(type)) check_merges(trial, {merging}, request, trial.keys(type, length));
  });
  run_sample("set operation", {computable_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Request request = any_request(trial.random, type, layout);
    for (const uint64_t length : trial.sizes(type)) {
      check_merges(trial, {trial.random.pick(set_operations)}, request, trial.keys(type, length));
    }
  });
}

TEST_CASE("merge and the set operations move every type of value") {
  for (const bool sets : {false, true}) {
    const auto check = [&](Trial& trial, Type type, const Layout& layout) {
      const Request request{.value_type = type, .values = layout, .drop_keys = trial.random.one_in(3)};
      for (const uint64_t length : trial.sizes(type)) {
        const uint32_t operation = sets ? trial.random.pick(set_operations) : merging;
        check_merges(trial, {operation}, request, trial.keys(GPUPRIM_I16, length));
      }
    };
    const std::string name = sets ? "set operation" : "merge";
    run_sample(name + " values", {movable_types(), sets ? 0U : 1U}, check);
    if (!settings().full) continue;
    run_case(name + " of 255-byte values", [&](Trial& trial) { check(trial, GPUPRIM_OPAQUE(255), {}); });
  }
}

TEST_CASE("equal keys keep their order and find their partners across tiles") {
  for (const bool sets : {false, true}) {
    run_case(std::string(sets ? "set operation" : "merge") + " of f32 with long runs of equal keys", [&](Trial& trial) {
      const Request request{.value_type = GPUPRIM_U32};
      for (const Pattern pattern : {Pattern::all_equal, Pattern::two_distinct, Pattern::thousand_distinct,
                                    Pattern::zipf, Pattern::extremes, Pattern::sorted, Pattern::reversed}) {
        const Items keys = trial.keys(GPUPRIM_F32, many_items(trial), pattern);
        const uint64_t middle = keys.size() / 4 + trial.random.below(keys.size() / 2);
        const Items runs = two_runs(keys, middle, request.order);
        for (const uint32_t operation : sets ? set_operations : std::vector{merging}) {
          check_merge(trial, operation, request, runs, middle);
        }
      }
    });
  }
}

TEST_CASE("a set operation can count its results and store none") {
  for (const Device& device : devices()) {
    for (const Type type : sample_of(device, "set counts", Types{GPUPRIM_U16, GPUPRIM_F64}, 0)) {
      run_case(device, "set operation that only counts " + name_of(type), [&](Trial& trial) {
        for (const uint64_t length : {uint64_t{0}, uint64_t{100}, many_items(trial)}) {
          check_merges(trial, set_operations, {.drop_keys = true}, trial.keys(type, length));
        }
      });
    }
  }
}

TEST_CASE("the searches take every type of key in every kind of array") {
  run_sample("search", {computable_types(), 2}, [](Trial& trial, Type type, const Layout& layout) {
    const Request request = any_request(trial.random, type, layout);
    const auto bounds = trial.random.pick<Bounds>({Bounds::lower, Bounds::upper, Bounds::both});
    for (const uint64_t length : trial.sizes(type)) {
      check_search(trial, bounds, request, trial.keys(type, length), any_middle(trial.random, length));
    }
  });
}

// A GPU answers so many queries through an index, whose levels change at powers of two.
TEST_CASE("many queries find their bounds") {
  run_case("search with many queries", [](Trial& trial) {
    constexpr uint64_t queries = 17'000;
    for (const uint64_t middle : {1, 2047, 2048, 4096, 8191, 8192, 8193, 16'385, 65'536, 65'537, 140'003}) {
      if (middle != Trial::capped(middle)) continue;
      const auto pattern = trial.random.pick<Pattern>({Pattern::uniform, Pattern::zipf, Pattern::extremes});
      check_search(trial, Bounds::both, {}, trial.keys(GPUPRIM_F32, middle + queries, pattern), middle);
    }
  });
}

TEST_CASE("sort with less orders every type of key, and moves every type of value") {
  run_sample("sort with less", {computable_types(), 1, true}, [](Trial& trial, Type type, const Layout& layout) {
    Request request = any_request(trial.random, type, layout);
    request.order = spelled_out(request.order, type);
    for (const uint64_t length : trial.sizes(type)) check_sort(trial, request, trial.keys(type, length));
  });
  const auto check_values = [](Trial& trial, Type type, const Layout& layout) {
    const Request request{.order = spelled_out({}, GPUPRIM_I16),
                          .value_type = type,
                          .values = layout,
                          .drop_keys = trial.random.one_in(3)};
    for (const uint64_t length : trial.sizes(type)) check_sort(trial, request, trial.keys(GPUPRIM_I16, length));
  };
  run_sample("sort with less, values", {movable_types(), 0, true}, check_values);
  // Shared memory holds fewer of these than a block has threads. Lavapipe takes a minute to compile for them.
  for (const Device& device : devices()) {
    if (device.is_software_gpu() && device.name.starts_with("vulkan") && !settings().full) continue;
    run_case(device, "sort with less, 256-byte values",
             [&](Trial& trial) { check_values(trial, GPUPRIM_OPAQUE(256), {}); });
  }
}

TEST_CASE("less may read params and tables") {
  run_case("sort with less from a table, on a prefix", [](Trial& trial) {
    const TableOrder table(trial);
    const Request request{.order = table.order(), .keys = {View::prefix}};
    // The counts of a prefix need different numbers of passes.
    for (const uint64_t length : {90'000, 700, 5000, 5000, 100, 20'000, 1400}) {
      check_sort(trial, request, trial.input(GPUPRIM_U32, Trial::capped(length)));
    }
  });
  for (const Device& device : devices()) {
    if (!device.is_cpu() && !settings().full) continue;
    run_case(device, "merge, set operation and search with less from a table", [](Trial& trial) {
      const TableOrder table(trial);
      const Request request{.order = table.order(), .keys = {View::prefix}, .b_view = View::prefix};
      for (const uint64_t length : trial.sizes(GPUPRIM_U32)) {
        const Items keys = trial.input(GPUPRIM_U32, length);
        check_merges(trial, {merging, trial.random.pick(set_operations)}, request, keys);
        check_search(trial, Bounds::both, request, keys, length / 2);
      }
    });
  }
}

TEST_CASE("with no order among the keys, a sort and a merge still keep every item") {
  run_unruly("sort with less", [](Trial& trial, const Order& order, const Items& keys) {
    const Operand in(trial, "keys", View::slice, keys);
    const auto options = order.options<gpuprim_sort_options>(keys.type());
    const Operand out(trial, "out", View::slice, keys.type(), keys.size());
    trial.run([&](gpuprim_stream* on) { return gpuprim_sort(on, in.get(), out.get(), &options); });
    expect(sorted_bits(out.read()) == sorted_bits(keys), "`out` does not have the items of `keys`");
  });
  run_unruly("merge", [](Trial& trial, const Order& order, const Items& keys) {
    const Operand a(trial, "a", View::slice, keys.first(keys.size() / 3));
    const Operand b(trial, "b", View::slice, after(keys, keys.size() / 3));
    const Operand out(trial, "out", View::slice, keys.type(), keys.size());
    const auto options = order.options<gpuprim_merge_options>(keys.type());
    trial.run([&](gpuprim_stream* on) { return gpuprim_merge(on, a.get(), b.get(), out.get(), &options); });
    expect(sorted_bits(out.read()) == sorted_bits(keys), "`out` does not have the items of `a` and `b`");
  });
}

TEST_CASE("with no order among the keys, set operations and searches stay inside their arrays") {
  run_unruly("set operation", [](Trial& trial, const Order& order, const Items& keys) {
    const Operand a(trial, "a", View::slice, keys.first(keys.size() / 2));
    const Operand b(trial, "b", View::slice, after(keys, keys.size() / 2));
    const Operand out(trial, "out", View::slice, keys.type(), keys.size());
    const Operand count(trial, "count", View::slice, GPUPRIM_U64, 1);
    const auto options = order.options<gpuprim_merge_options>(keys.type());
    trial.run([&](gpuprim_stream* on) {
      return gpuprim_set_operation(on, GPUPRIM_SET_UNION, a.get(), b.get(), out.get(), count.get(), &options);
    });
    expect(count.read().bits(0) <= keys.size(), "there are more results than items");
    const Places known = sorted_bits(keys);
    for (const uint64_t key : sorted_bits(out.read().first(count.read().bits(0)))) {
      expect(std::binary_search(known.begin(), known.end(), key), "a result is in neither input");
    }
  });
  run_unruly("search", [](Trial& trial, const Order& order, const Items& keys) {
    const Operand sorted(trial, "sorted", View::slice, keys);
    const Operand lower(trial, "lower", View::slice, GPUPRIM_U32, keys.size());
    const auto options = order.options<gpuprim_search_options>(keys.type());
    trial.run(
        [&](gpuprim_stream* on) { return gpuprim_lower_bound(on, sorted.get(), sorted.get(), lower.get(), &options); });
    expect(sorted_bits(lower.read()).back() <= keys.size(), "a bound is past the end");
  });
}

// The inputs are views, whose lengths make a GPU's kernels hold 64-bit offsets. Only a real GPU reads all of them.
TEST_CASE("set operations and searches take more than 2^32 items") {
  constexpr uint64_t length = (uint64_t{1} << 32U) + 30'002;  // a multiple of 6
  for (const Device& device : devices()) {
    if (device.is_software_gpu() && !settings().full) continue;
    run_case(device, "set operation beyond 2^32 items", [](Trial& trial) {
      const uint64_t read = trial.device.is_real_gpu() ? length : 30'000;
      const Array a = prefix(generate(length, "i / 2").get(), trial.upload(as(GPUPRIM_U64, {read})).get());
      const Array b = generate(read / 6, "i * 3");
      const Operand count(trial, "count", View::slice, GPUPRIM_U64, 1);
      require_ok(gpuprim_set_operation(trial.stream(), GPUPRIM_SET_DIFFERENCE, a.get(), b.get(), nullptr, count.get(),
                                       nullptr));
      count.expect(as(GPUPRIM_U64, {read - read / 6}));
    });
    run_case(device, "search beyond 2^32 items", [](Trial& trial) {
      constexpr uint64_t queries = 17'000;
      // With the shorter count there are enough queries for an index.
      for (const uint64_t count : {length, uint64_t{140'000}}) {
        const Array sorted = prefix(generate(length, "i / 2").get(), trial.upload(as(GPUPRIM_U64, {count})).get());
        const Places keys = places_from(count / 2 - queries + 5, queries);
        Places bounds;
        for (const uint64_t key : keys) bounds.push_back(std::min(2 * key + 2, count));
        const Operand upper(trial, "upper", View::slice, GPUPRIM_U64, queries);
        const Array probes = trial.upload(as(GPUPRIM_I64, keys));
        require_ok(gpuprim_upper_bound(trial.stream(), sorted.get(), probes.get(), upper.get(), nullptr));
        upper.expect(as(GPUPRIM_U64, bounds));
      }
    });
  }
}

TEST_CASE("merge, the set operations and the searches refuse operands that do not fit") {
  run_case("merge, set operation and search refusals", [](Trial& trial) {
    const Array three = trial.upload(numbers(GPUPRIM_U32, {1, 2, 3}));
    const Array floats = trial.upload(numbers(GPUPRIM_F32, {1, 2, 3}));
    const Operand out(trial, "out", View::slice, GPUPRIM_U32, 6);
    const Array half = slice(out.get(), 0, 3);
    const gpuprim_array* in = three.get();
    gpuprim_stream* on = trial.stream();
    const auto merge = [&](gpuprim_merge_options options) {
      options.size = sizeof options;
      return gpuprim_merge(on, in, in, out.get(), &options);
    };
    expect_refusal(gpuprim_merge(on, in, nullptr, out.get(), nullptr), "`b`");
    expect_refusal(gpuprim_merge(on, in, floats.get(), out.get(), nullptr), "`b` has type");
    expect_refusal(gpuprim_merge(on, in, in, half.get(), nullptr), "`out` has length");
    expect_refusal(gpuprim_merge(on, in, in, nullptr, nullptr), "`out_values`");
    expect_refusal(gpuprim_merge(on, half.get(), in, out.get(), nullptr), "overlaps `a`");
    expect_refusal(merge({.less = "a < b", .descending = 1}), "`descending`");
    expect_refusal(merge({.descending_fields = 2}), "`descending_fields`");
    expect_refusal(merge({.a_values = in, .b_values = in}), "`out_values`");
    expect_refusal(merge({.a_values = in, .out_values = out.get()}), "`b_values`");
    expect_refusal(gpuprim_set_operation(on, 0, in, in, out.get(), nullptr, nullptr), "`operation`");
    expect_refusal(gpuprim_set_operation(on, GPUPRIM_SET_UNION, in, in, nullptr, half.get(), nullptr), "`count`");
    expect_refusal(gpuprim_lower_bound(on, in, floats.get(), half.get(), nullptr), "`queries` has type");
    expect_refusal(gpuprim_lower_bound(on, in, in, floats.get(), nullptr), "`lower` has type");
    expect_refusal(gpuprim_upper_bound(on, in, in, out.get(), nullptr), "`upper` has length");
    expect_refusal(gpuprim_upper_bound(on, generate(uint64_t{1} << 32U, "u32(i)").get(), in, half.get(), nullptr),
                   "too narrow");
    expect_refusal(gpuprim_equal_range(on, in, in, nullptr, nullptr, nullptr), "`lower` and `upper`");
    out.expect_unchanged();
  });
}

}  // namespace gpuprim::test
