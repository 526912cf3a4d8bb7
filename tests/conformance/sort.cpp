#include <doctest/doctest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>

#include "invariance.hpp"
#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"
#include "segments.hpp"

namespace gpuprim::test {
namespace {

using reference::SortOrder;

// What a sort is asked for. A type of 0 means that there is no such operand.
struct Request {
  Layout keys;
  bool drop_keys = false;
  Type value_type = 0;
  Layout values;
  Type index_type = 0;
  View index_view = View::allocated;
  SortOrder order;
  bool array_indices = false;
  bool by_less = false;  // the order, of one unsigned key on its low bits, is given as an expression
};

gpuprim_sort_options options_for(const Items& keys, const SortOrder& order) {
  gpuprim_sort_options options{.size = sizeof options, .begin_bit = order.begin_bit, .end_bit = order.end_bit};
  if (order.descending_fields == low_bits(static_cast<uint32_t>(keys.fields().size()))) {
    options.descending = 1;
  } else {
    options.descending_fields = order.descending_fields;
  }
  return options;
}

std::string describe(const Request& request) {
  std::string text = ", descending fields " + std::to_string(request.order.descending_fields);
  if (request.order.begin_bit != 0 || request.order.end_bit != 0) {
    text += ", bits " + std::to_string(request.order.begin_bit) + " to " + std::to_string(request.order.end_bit);
  }
  if (request.value_type != 0) text += ", values " + name_of(request.value_type) + " " + name_of(request.values.in);
  if (request.index_type != 0) text += ", indices " + name_of(request.index_type) + " " + name_of(request.index_view);
  return text;
}

// Where each of the first `count` places gets its item from. A place in no segment keeps its own.
std::vector<uint64_t> order_within(const Spans& spans, const Items& keys, uint64_t count, const SortOrder& order) {
  std::vector<uint64_t> segment_of(count, spans.size());
  std::vector<uint64_t> next_place;
  for (const Span span : spans) {
    std::fill_n(segment_of.data() + span.begin, span.end - span.begin, next_place.size());
    next_place.push_back(span.begin);
  }
  std::vector<uint64_t> sources = iota(count);
  for (const uint64_t i : reference::sorted_indices(keys.first(count), order)) {
    if (segment_of[i] < spans.size()) sources[next_place[segment_of[i]]++] = i;
  }
  return sources;
}

// `old` with the segments' items taken from `sorted`.
Items within(const Spans& spans, Items old, const Items& sorted) {
  for (const Span span : spans) {
    for (uint64_t i = span.begin; i < span.end; ++i) old.assign(i, sorted, i);
  }
  return old;
}

Items indices_for(const Request& request, const Spans& spans, std::vector<uint64_t> order) {
  for (const Span span : request.array_indices ? Spans{} : spans) {
    for (uint64_t i = span.begin; i < span.end; ++i) order[i] -= span.begin;
  }
  return reference::cast(Items::of(GPUPRIM_U64, order), request.index_type);
}

// Returns the pieces that were sorted, or none if the results are unspecified.
std::optional<Spans> run_sort(Trial& trial, const Cut* cut, uint64_t count, const Call& call) {
  if (cut != nullptr) return cut->run(call, count, true) ? std::optional(cut->spans(count)) : std::nullopt;
  trial.run(call);
  return Spans{{0, count}};
}

// Returns where each sorted item came from.
std::vector<uint64_t> check_sort(Trial& trial, const Request& request, const Items& input, const Cut* cut = nullptr) {
  trial.note(trial.note() + describe(request));
  gpuprim_sort_options options = options_for(input, request.by_less ? SortOrder{} : request.order);
  options.segments = cut != nullptr ? cut->get() : nullptr;
  options.array_indices = request.array_indices ? 1 : 0;
  const gpuprim_scalar mask = param(GPUPRIM_U32, low_bits(request.order.end_bit));
  if (request.by_less) {
    options.less = request.order.descending_fields != 0 ? "(a & p0) > (b & p0)" : "(a & p0) < (b & p0)";
    options.params = &mask;
    options.param_count = 1;
  }
  const InOut keys(trial, request.keys, input, input.type(), " keys");
  uint64_t count = keys.count();
  std::optional<Items> value_items;
  std::optional<InOut> values;
  if (request.value_type != 0) {
    value_items = make_items(trial.random, request.value_type, input.size());
    values.emplace(trial, request.values, *value_items, request.value_type, " values");
    options.values = values->in();
    options.sorted_values = values->out();
    count = std::min(count, values->count());
  }
  std::optional<Operand> indices;
  if (request.index_type != 0) {
    options.indices = indices.emplace(trial, "indices", request.index_view, request.index_type, input.size()).get();
    count = std::min(count, indices->count());
  }
  gpuprim_array* sorted_keys = request.drop_keys ? nullptr : keys.out();
  const std::optional<Spans> spans = run_sort(
      trial, cut, count, [&](gpuprim_stream* on) { return gpuprim_sort(on, keys.in(), sorted_keys, &options); });
  if (!spans) {
    keys.expect_guards();
    if (values) values->expect_guards();
    if (indices) indices->expect_guards();
    return {};
  }

  std::vector<uint64_t> order = order_within(*spans, input, count, request.order);
  keys.expect(request.drop_keys ? input.first(0) : within(*spans, keys.old_output(), input.gather(order)));
  if (values && value_items) values->expect(within(*spans, values->old_output(), value_items->gather(order)));
  if (indices) indices->expect(within(*spans, indices->contents(), indices_for(request, *spans, order)));
  return order;
}

void check_segments(Trial& trial, const Cutting& cutting, Type key, const Request& request) {
  for_each_cut(trial, cutting, request.value_type != 0 ? request.value_type : key,
               [&](const Cut& cut) { check_sort(trial, request, trial.keys(key, cut.length()), &cut); });
}

SortOrder any_directions(Random& random, Type key) {
  return {static_cast<uint32_t>(random.below(uint64_t{1} << fields_of(key).size()))};
}

Request any_request(Random& random, Type key, const Layout& layout) {
  Request request{.keys = layout, .order = any_directions(random, key)};
  if (random.one_in(3)) return request;
  request.index_type = any_index_type(random);
  request.index_view = random.pick(output_views(request.index_type));
  request.drop_keys = layout.placement == Placement::apart && layout.out != View::prefix && random.one_in(4);
  return request;
}

// Several times what a GPU finishes on chip, so that the keys go through levels of partition.
std::vector<uint64_t> pattern_sizes(Trial& trial) {
  const uint64_t large = trial.device.size_cap() / (trial.device.is_software_gpu() ? 3 : 2);
  return {2500 + trial.random.below(1000), 9000 + trial.random.below(9000), large + trial.random.below(1000)};
}

// A sort through double buffers, whose arrays stay the test's own.
class Buffered {
 public:
  Buffered(Trial& trial, const std::string& name, View view, const Items& input)
      : first_(trial, name, view, input), second_(trial, "alternate " + name, view, input.type(), input.size()) {}

  // Starts afresh, as a call may be made twice.
  gpuprim_double_buffer* buffer() {
    buffer_ = create<DoubleBuffer>(gpuprim_double_buffer_create, first_.get(), second_.get());
    return buffer_.get();
  }

  void expect_in_order(const Spans& spans, const std::vector<uint64_t>& order) const {
    const gpuprim_array* current = gpuprim_double_buffer_current(buffer_.get());
    const bool in_first = current == first_.get();
    expect(in_first || current == second_.get(), "the current array is neither of the buffer's two");
    // Items in no segment need not move to the other array.
    const Items around = in_first ? first_.contents() : second_.read();
    (in_first ? first_ : second_).expect(within(spans, around, first_.contents().gather(order)));
    (in_first ? second_ : first_).expect_guards();
  }

  void expect_guards() const {
    first_.expect_guards();
    second_.expect_guards();
  }

 private:
  Operand first_;
  Operand second_;
  DoubleBuffer buffer_;
};

void check_buffered(Trial& trial, const Layout& views, const Items& input, Type value_type, const SortOrder& order,
                    const Cut* cut = nullptr) {
  trial.note(trial.note() + describe({.value_type = value_type, .values = {views.out}, .order = order}));
  Buffered keys(trial, "keys", views.in, input);
  std::optional<Buffered> values;
  if (value_type != 0) values.emplace(trial, "values", views.out, make_items(trial.random, value_type, input.size()));
  const std::optional<Spans> spans = run_sort(trial, cut, input.size(), [&](gpuprim_stream* stream) {
    gpuprim_sort_options options = options_for(input, order);
    options.segments = cut != nullptr ? cut->get() : nullptr;
    options.key_buffer = keys.buffer();
    options.value_buffer = values ? values->buffer() : nullptr;
    return gpuprim_sort(stream, nullptr, nullptr, &options);
  });
  if (!spans) {
    keys.expect_guards();
    if (values) values->expect_guards();
    return;
  }
  const std::vector<uint64_t> indices = order_within(*spans, input, input.size(), order);
  keys.expect_in_order(*spans, indices);
  if (values) values->expect_in_order(*spans, indices);
}

Items repeated(Type type, const std::vector<uint64_t>& period, uint64_t length) {
  Items items(type, length);
  for (uint64_t i = 0; i < length; ++i) items.set_bits(i, 0, period[i % period.size()]);
  return items;
}

constexpr Request with_indices{.index_type = GPUPRIM_U32};
constexpr Request with_values{.value_type = GPUPRIM_U32};

// At times on a range of bits.
SortOrder any_order(Random& random, Type key) {
  SortOrder order = any_directions(random, key);
  if (!is_integer(key) || !random.one_in(3)) return order;
  order.end_bit = 1 + random.below(bit_width(key));
  order.begin_bit = random.below(order.end_bit);
  return order;
}

Request any_request_with_values(Random& random, Type key, const Layout& layout) {
  Request request = any_request(random, key, layout);
  request.order = any_order(random, key);
  if (random.one_in(2)) return request;
  request.value_type = any_movable_type(random);
  request.values = any_layout(random, request.value_type, {.in_place = true});
  return request;
}

const RandomCases random_sorts("sort", {any_computable_type, true}, [](Trial& trial, Type type, const Layout& layout) {
  const Request request = any_request_with_values(trial.choices(), type, layout);
  check_sort(trial, request, trial.keys(type, trial.any_length(std::max(type, request.value_type, by_size))));
});

const RandomCases random_segments("segment sort", {any_computable_type, true},
                                  [](Trial& trial, Type type, const Layout& layout) {
                                    Random& choices = trial.choices();
                                    Request request = any_request_with_values(choices, type, layout);
                                    request.array_indices = request.index_type != 0 && choices.one_in(2);
                                    if (type == GPUPRIM_U32 && choices.one_in(2)) {
                                      request.by_less = true;
                                      request.order = {request.order.descending_fields, 0,
                                                       1 + static_cast<uint32_t>(trial.random.below(32))};
                                    }
                                    check_segments(trial, any_cutting(choices), type, request);
                                  });

const RandomCases random_buffers("sort in buffers", {any_computable_type}, [](Trial& trial, Type type, const Layout&) {
  Random& choices = trial.choices();
  const Type value = choices.one_in(3) ? 0 : any_movable_type(choices);
  const Layout views{without_prefix(any_output_view(choices, type)),
                     without_prefix(any_output_view(choices, value != 0 ? value : type))};
  const SortOrder order = any_order(choices, type);
  const Type wider = std::max(type, value, by_size);
  if (!choices.one_in(3)) return check_buffered(trial, views, trial.keys(type, trial.any_length(wider)), value, order);
  for_each_cut(trial, any_cutting(choices), wider, [&](const Cut& cut) {
    check_buffered(trial, views, trial.keys(type, cut.length()), value, order, &cut);
  });
});

}  // namespace

TEST_CASE("sort orders every type of key between every kind of array") {
  run_sample("sort", {computable_types(), 4, true}, [](Trial& trial, Type type, const Layout& layout) {
    const Request request = any_request(trial.random, type, layout);
    for (const uint64_t length : trial.sizes(type)) check_sort(trial, request, trial.keys(type, length));
  });
}

TEST_CASE("sort moves every type of value with its key") {
  run_sample("sort values", {movable_types(), 2, true}, [](Trial& trial, Type type, const Layout& layout) {
    const Type key = trial.random.pick(scalar_types());
    Request request = any_request(trial.random, key, {});
    request.value_type = type;
    request.values = layout;
    for (const uint64_t length : trial.sizes(type)) {
      const Items keys = trial.keys(key, length);
      trial.note(trial.note() + " of " + name_of(key));
      check_sort(trial, request, keys);
    }
  });
  run_case("sort with 255-byte values alone", [](Trial& trial) {
    for (const uint64_t length : trial.sizes(GPUPRIM_OPAQUE(255))) {
      check_sort(trial, {.drop_keys = true, .value_type = GPUPRIM_OPAQUE(255)}, trial.keys(GPUPRIM_I16, length));
    }
  });
}

TEST_CASE("sort is right and stable on every distribution of keys") {
  const auto run_patterns = [](const std::string& name, Type key, const Request& request) {
    run_case("sort of " + name + " in every distribution", [&](Trial& trial) {
      for (const Pattern pattern : key_patterns()) {
        for (const uint64_t length : pattern_sizes(trial)) check_sort(trial, request, trial.keys(key, length, pattern));
      }
    });
  };
  run_patterns("u32", GPUPRIM_U32, {});
  run_patterns("u32 pairs", GPUPRIM_U32, with_values);
  run_patterns("f32 with indices", GPUPRIM_F32, with_indices);
  run_patterns("i64 in place", GPUPRIM_I64, {.keys = {.placement = Placement::in_place}});
  run_patterns("f64 downwards", GPUPRIM_F64, {.order = {1}});
  run_patterns("wide records", record({GPUPRIM_I32, GPUPRIM_F64, GPUPRIM_U8}),
               {.index_type = GPUPRIM_I64, .order = {2}});
}

TEST_CASE("sort is right at the edges of tiles") {
  run_edges("sort of u32",
            [](Trial& trial, uint64_t length) { check_sort(trial, {}, trial.input(GPUPRIM_U32, length)); });
  run_edges("sort of u32 pairs",
            [](Trial& trial, uint64_t length) { check_sort(trial, with_values, trial.keys(GPUPRIM_U32, length)); });
}

TEST_CASE("sort partitions millions of uniform keys more than once") {
  run_case("sort of millions of keys", [](Trial& trial) {
    const uint64_t length = Trial::capped(trial.device.is_real_gpu() ? 12'000'003 : 2'500'003);
    check_sort(trial, with_values, trial.input(GPUPRIM_U32, length));
  });
}

// A real GPU chooses its first digit from a sample only on millions of keys. Fibers do so in the tests above.
TEST_CASE("sort is right where a sample of the keys misleads") {
  for (const Device& device : devices()) {
    const std::string name = "sort of millions of keys with outliers";
    if (!device.is_real_gpu()) {
      leave_out(name + ": the device is not a real GPU");
      continue;
    }
    run_case(device, name, [](Trial& trial) {
      for (const Pattern pattern : {Pattern::one_outlier, Pattern::around_power_of_two, Pattern::nested_clusters}) {
        check_sort(trial, with_values, trial.keys(GPUPRIM_U32, Trial::capped(4'200'003), pattern));
      }
    });
  }
}

// With values, these go from the lowest digit up, through as many levels as their range has digits.
TEST_CASE("sort is stable on skewed keys of any range") {
  const auto run = [](const std::string& name, const Request& request) {
    run_case("sort of skewed keys " + name, [&](Trial& trial) {
      const uint64_t length = Trial::capped(trial.device.is_real_gpu() ? 4'200'003 : 140'003);
      for (const auto& [dropped, lowest] : {std::pair{0U, 0U}, {9U, 0x7FFFF0U}}) {
        Items keys = trial.keys(GPUPRIM_U32, length, Pattern::sparse_bits);
        for (uint64_t i = 0; i < length; ++i) keys.set_bits(i, 0, (keys.bits(i, 0) >> dropped) + lowest);
        check_sort(trial, request, keys);
      }
    });
  };
  run("with values", with_values);
  run("in place and downwards", {.keys = {.placement = Placement::in_place}, .index_type = GPUPRIM_U32, .order = {1}});
}

// Floats take their first two digits from the quantiles of a sample.
TEST_CASE("sort is right where floats crowd into one quantile") {
  for (const Type type : {GPUPRIM_F32, GPUPRIM_F64}) {
    const std::string name = "sort of " + name_of(type) + " with crowded quantiles";
    run_case(type == GPUPRIM_F32 ? pitfall(name) : name, [&](Trial& trial) {
      const uint64_t length = Trial::capped(trial.device.is_real_gpu() ? 6'000'003 : 300'003);
      for (const Pattern crowd : {Pattern::bell, Pattern::narrow, Pattern::nested_clusters, Pattern::two_distinct}) {
        Items keys = trial.keys(type, length, Pattern::bell);
        const Items others = trial.keys(type, length, crowd);
        for (uint64_t i = 0; i < length; i += 2) keys.set_bits(i, 0, others.bits(i, 0));
        check_sort(trial, type == GPUPRIM_F32 ? with_indices : Request{.order = {1}}, keys);
      }
    });
  }
}

// A long sort counts its first two levels together, if a sample's first digits are scattered.
TEST_CASE("sort is right where scattered keys hide what a sample misses") {
  const auto run = [](const std::string& name, Type type, const Request& request, uint64_t least, auto change) {
    run_case("sort of many scattered keys, " + name, [&](Trial& trial) {
      const uint64_t length = trial.device.is_real_gpu() && settings().full ? (uint64_t{1} << 25U) + 12'345 : least;
      Items keys = trial.keys(type, Trial::capped(length), type == GPUPRIM_F32 ? Pattern::bell : Pattern::uniform);
      for (uint64_t i = 0; i < keys.size(); ++i) keys.set_bits(i, 0, change(i, keys.bits(i, 0)));
      check_sort(trial, request, keys);
    });
  };
  constexpr uint64_t least = 1'300'003;
  run("floats", GPUPRIM_F32, {.order = {1}}, least, [](uint64_t, uint64_t key) { return key; });
  run("floats with both zeros", GPUPRIM_F32, {}, least,
      [](uint64_t i, uint64_t key) { return i % 9973 == 0 ? i % 2 << 31U : key; });
  run("with ties and indices", GPUPRIM_U64, with_indices, least, [](uint64_t, uint64_t key) { return key >> 44U; });
  run("half with one second digit", GPUPRIM_U32, {}, least,
      [](uint64_t, uint64_t key) { return key >> 31U != 0 ? key & 0xFF00FFFFU : key; });
  run("with a bucket of several chunks", GPUPRIM_U32, {}, 2 * least,
      [](uint64_t, uint64_t key) { return key % 50 == 0 ? (key & 0xFFFFFFU) | 0x55000000U : key; });
  run("with an outlier", GPUPRIM_U32, {}, least,
      [](uint64_t i, uint64_t key) { return i == 777 ? key | 1U << 31U : key >> 4U; });
  run("with more of one than 16 bits count", GPUPRIM_U32, {}, 3 * least,
      [](uint64_t i, uint64_t key) { return i < 66'000 ? 0x12345678 : key; });
}

TEST_CASE("sort compares only the given bits") {
  struct Ranges {
    Type key;
    std::vector<SortOrder> orders;
  };
  const std::vector<Ranges> others{{GPUPRIM_I32, {{0, 0, 31}, {1, 20, 0}, {0, 31, 32}}},
                                   {GPUPRIM_I64, {{1, 5, 41}, {0, 60, 64}}},
                                   {GPUPRIM_U32, {{0, 0, 1}, {1, 3, 20}}},
                                   {GPUPRIM_I8, {{0, 2, 8}, {0, 0, 7}}},
                                   {GPUPRIM_U16, {{0, 7, 9}}}};
  for (const Device& device : devices()) {
    std::vector<Ranges> chosen = sample_of(device, "bit ranges", others, 1);
    chosen.push_back({GPUPRIM_U64, {{0, 32, 64}, {0, 1, 64}, {0, 63, 64}}});
    for (const Ranges& ranges : chosen) {
      for (const SortOrder& order : ranges.orders) {
        const Request request{.order = order};
        const std::string name = "sort of " + name_of(ranges.key) + describe(request);
        run_case(device, ranges.key == GPUPRIM_U64 ? pitfall(name) : name, [&](Trial& trial) {
          check_sort(trial, request, trial.input(ranges.key, 30'011));
          for (const uint64_t length : trial.sizes(ranges.key))
            check_sort(trial, request, trial.keys(ranges.key, length));
        });
      }
    }
  }
}

TEST_CASE("sort through double buffers leaves the result in the current arrays") {
  run_sample("sort in buffers", {computable_types(), 2, false, true},
             [](Trial& trial, Type type, const Layout& layout) {
               Type value_type = trial.random.one_in(3) ? 0 : trial.random.pick(movable_types());
               if (is_opaque(value_type) && (layout.out == View::zip || layout.out == View::field))
                 value_type = GPUPRIM_U64;
               const SortOrder order = any_directions(trial.random, type);
               const Layout views{without_prefix(layout.in), without_prefix(layout.out)};
               for (const uint64_t length : trial.sizes(is_opaque(value_type) ? value_type : type)) {
                 check_buffered(trial, views, trial.keys(type, length), value_type, order);
               }
             });
  run_case("sort in buffers of u32 pairs in every distribution", [](Trial& trial) {
    for (const Pattern pattern : key_patterns()) {
      check_buffered(trial, {}, trial.keys(GPUPRIM_U32, Trial::capped(50'000), pattern), GPUPRIM_U32, {});
    }
  });
}

TEST_CASE("sort puts NaNs last, in their order") {
  run_case(pitfall("sort of NaNs"), [](Trial& trial) {
    for (const uint64_t length : {uint64_t{32}, uint64_t{129}, Trial::capped(1'000'000)}) {
      trial.note(std::to_string(length) + " keys");
      Items keys = reference::cast(Items::of(GPUPRIM_U64, iota(length)), GPUPRIM_F32);
      keys.set_bits(0, 0, 0xFFC00000);
      keys.set_bits(1, 0, 0x7FC00000);
      const std::vector<uint64_t> order = check_sort(trial, with_indices, keys);
      expect(order[length - 2] == 0 && order[length - 1] == 1, "the NaNs are not last");
    }
  });
}

TEST_CASE("sort keeps infinities apart from the largest finite value") {
  run_case(pitfall("sort of infinities"), [](Trial& trial) {
    Items keys = trial.input(GPUPRIM_F32, Trial::capped(100'000), Pattern::bell);
    for (uint64_t i = 0; i < keys.size(); i += 3) {
      keys.set_bits(i, 0, from_double(GPUPRIM_F32, trial.random.pick<double>({-HUGE_VAL, HUGE_VAL, FLT_MAX})));
    }
    check_sort(trial, with_indices, keys);
  });
}

TEST_CASE("sort takes the two zeros as equal") {
  for (const uint32_t descending : {0, 1}) {
    run_case(pitfall(descending != 0 ? "sort of zeros downwards" : "sort of zeros upwards"), [&](Trial& trial) {
      for (const uint64_t length : {4, 400, 40'000}) {
        Items keys(GPUPRIM_F32, length);
        for (uint64_t i = 0; i < length; ++i) keys.set_bits(i, 0, i % 2 << 31U);
        for (const Type index_type : {Type{0}, Type{GPUPRIM_U32}}) {
          trial.note(std::to_string(length) + " keys");
          expect(check_sort(trial, {.index_type = index_type, .order = {descending}}, keys) == iota(length),
                 "the zeros were moved");
        }
      }
    });
  }
}

TEST_CASE("sort does not take the largest key for padding") {
  run_case(pitfall("argsort of INT32_MAX"), [](Trial& trial) {
    const Request argsort{.drop_keys = true, .index_type = GPUPRIM_I32};
    expect(check_sort(trial, argsort, numbers(GPUPRIM_I32, {5, INT32_MAX, 2})) == std::vector<uint64_t>{2, 0, 1},
           "the indices are not 2, 0, 1");
    for (const uint64_t length : trial.sizes(GPUPRIM_I32)) {
      check_sort(trial, argsort, trial.keys(GPUPRIM_I32, length, Pattern::extremes));
    }
  });
}

TEST_CASE("sort orders two bytes that follow a whole word of the key") {
  run_case(pitfall("sort of (u64,u8,u8) with few first fields"), [](Trial& trial) {
    const Cut cut(trial, {}, Lengths(200, 100));
    Items keys = trial.input(record({GPUPRIM_U64, GPUPRIM_U8, GPUPRIM_U8}), cut.length());
    for (uint64_t i = 0; i < keys.size(); ++i) keys.set_bits(i, 0, i % 3);
    check_sort(trial, with_values, keys);
    check_sort(trial, with_values, keys, &cut);
  });
}

TEST_CASE("sort is stable at every lane width") {
  run_case("sort of pairs with 257 keys", [](Trial& trial) {
    Items keys(GPUPRIM_U32, 3073);
    for (uint64_t i = 0; i < keys.size(); ++i) keys.set_bits(i, 0, 7919 * i % 257);
    check_sort(trial, with_values, keys);
  });
}

TEST_CASE("sort refuses an output one item after its input") {
  run_case("sort with a shifted overlap", [](Trial& trial) {
    const Operand data(trial, "data", View::allocated, trial.input(GPUPRIM_U32, 1001));
    const Array keys = slice(data.get(), 0, 1000);
    const Array shifted = slice(data.get(), 1, 1000);
    trial.run([&](gpuprim_stream* stream) { return gpuprim_sort(stream, keys.get(), shifted.get(), nullptr); },
              GPUPRIM_ERROR_ARGUMENT);
    data.expect_unchanged();
  });
}

TEST_CASE("sort is the same at every alignment") {
  run_shifts("sort", [](Trial& trial, const Shifts& shifts) {
    const Items keys = trial.input(GPUPRIM_U32, 20'021);
    const auto sort = [](gpuprim_stream* stream, auto* in, auto* out) { return gpuprim_sort(stream, in, out, {}); };
    expect_equal("out", shifts.run(trial, keys, keys.size(), sort), keys.gather(reference::sorted_indices(keys)));
  });
}

TEST_CASE("sort orders each segment by itself, and leaves other items untouched") {
  run_case("segment sort of u32 by offsets", [](Trial& trial) {
    check_segments(trial, {}, GPUPRIM_U32, {});
    for (const Pattern pattern : key_patterns()) {
      const Cut cut(trial, {},
                    Lengths{3000, 5, Trial::capped(trial.device.is_real_gpu() ? 300'000 : 20'000), 130, 9000});
      check_sort(trial, {}, trial.keys(GPUPRIM_U32, cut.length(), pattern), &cut);
    }
  });
  run_case(pitfall("segment sort of 70,000 short segments"), [](Trial& trial) {
    const Cut cut(trial, {}, Lengths(Trial::capped(280'000) / 4, 4));
    check_sort(trial, {}, repeated(GPUPRIM_U32, {3, 1, 2, 0}, cut.length()), &cut);
  });
  run_shifts("segment sort of 1,001 items each", [](Trial& trial, const Shifts& shifts) {
    const Cut cut(trial, {}, Spans{{0, 1001}, {1001, 2002}, {2002, 3003}}, 3003);
    const Items keys = trial.input(GPUPRIM_U32, cut.length());
    const gpuprim_sort_options options{.size = sizeof options, .segments = cut.get()};
    const auto sort = [&](gpuprim_stream* on, auto* in, auto* out) { return gpuprim_sort(on, in, out, &options); };
    expect_equal("out", shifts.run(trial, keys, keys.size(), sort),
                 keys.gather(order_within(cut.spans(keys.size()), keys, keys.size(), {})));
  });
  run_case("segment sort of f32 by ranges, in place with indices", [](Trial& trial) {
    const Cutting ranges{SegmentForm::ranges, {GPUPRIM_I64}};
    const Request request{.keys = {.placement = Placement::in_place}, .index_type = GPUPRIM_U32};
    const Cut gaps(trial, ranges, Spans{{1, 4}, {6, 9}}, 10);
    const Items keys = numbers(GPUPRIM_F32, {9, 3, 2, 1, 9, 9, 6, 5, 4, 9});
    expect_equal("keys", keys.gather(check_sort(trial, request, keys, &gaps)),
                 numbers(GPUPRIM_F32, {9, 1, 2, 3, 9, 9, 4, 5, 6, 9}));
    check_segments(trial, ranges, GPUPRIM_F32, request);
  });
  run_sample("segment sort", {computable_types(), 0, true}, [](Trial& trial, Type type, const Layout& layout) {
    Request request = any_request(trial.random, type, layout);
    request.array_indices = request.index_type != 0 && trial.random.one_in(2);
    if (trial.random.one_in(2)) request.value_type = trial.random.pick(movable_types());
    check_segments(trial, any_cutting(trial.random), type, request);
  });
}

TEST_CASE("sort takes segments through double buffers, and more of them than a grid has blocks") {
  const auto check_buffers = [](Trial& trial, const Cutting& cutting) {
    for_each_cut(trial, cutting, GPUPRIM_U32, [&](const Cut& cut) {
      check_buffered(trial, {}, trial.keys(GPUPRIM_I32, cut.length()), GPUPRIM_U32, {1}, &cut);
    });
  };
  run_case("segment sort in buffers by rows", [&](Trial& trial) {
    check_buffers(trial, {SegmentForm::rows});
    const Cut cut(trial, {SegmentForm::rows}, Lengths(Trial::capped(280'000) / 4, 4));
    check_buffered(trial, {}, repeated(GPUPRIM_I32, {3, 1, 2, 0}, cut.length()), GPUPRIM_U32, {1}, &cut);
  });
  const std::vector<Cutting> others{{SegmentForm::offsets}, {SegmentForm::ranges}, {SegmentForm::runs}};
  run_choices("segment sort in buffers by", others, 0, check_buffers);
}

TEST_CASE("sort takes `less` or a range of bits together with segments") {
  const std::vector<Cutting> cuttings{{SegmentForm::offsets, {GPUPRIM_U64, View::prefix}},
                                      {SegmentForm::ranges},
                                      {SegmentForm::runs},
                                      {SegmentForm::rows}};
  const auto checking = [](bool by_less) {
    return [by_less](Trial& trial, const Cutting& cutting) {
      check_segments(trial, cutting, GPUPRIM_U32,
                     {.keys = {View::prefix},
                      .index_type = GPUPRIM_I64,
                      .order = {1, 0, 9},
                      .array_indices = true,
                      .by_less = by_less});
    };
  };
  run_choices("segment sort of a prefix with less, by", cuttings, 1, checking(true));
  run_choices("segment sort of a prefix on 9 bits, by", cuttings, 0, checking(false));
}

}  // namespace gpuprim::test
