#include <doctest/doctest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "random.hpp"
#include "reference.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Options = gpuprim_histogram_options;

// The bin of an item's bits, or -1.
using BinOf = std::function<int64_t(uint64_t)>;

gpuprim_scalar real(double value) { return param(GPUPRIM_F64, from_double(GPUPRIM_F64, value)); }

gpuprim_scalar whole(Wide value) {
  if (value > UINT64_MAX) return real(static_cast<double>(value));
  return param(value < 0 ? GPUPRIM_I64 : GPUPRIM_U64, static_cast<uint64_t>(value));
}

template <class Number>
int64_t bin_among(const std::vector<Number>& edges, Number x) {
  if (!(edges.front() <= x && x <= edges.back())) return -1;
  return std::upper_bound(edges.begin(), edges.end() - 1, x) - edges.begin() - 1;
}

struct Counting {
  Trial& trial;
  Layout layout;
  Type count_type;

  void check(const Items& input, uint64_t bins, const Options& options, const BinOf& bin_of) const {
    const Operand in(trial, "in", layout.in, input);
    const Operand counts(trial, "counts", without_prefix(layout.out), count_type, bins);
    trial.run([&](gpuprim_stream* stream) { return gpuprim_histogram(stream, in.get(), counts.get(), &options); });
    std::vector<uint64_t> expected(bins);
    for (uint64_t i = 0; i < in.count(); ++i) {
      if (const int64_t bin = bin_of(input.bits(i)); bin >= 0) ++expected[bin];
    }
    counts.expect(reference::cast(Items::of(GPUPRIM_U64, expected), count_type));
    in.expect_unchanged();
  }

  // Each of the values, or of a sample from first to last, and both its neighbours, among any others.
  [[nodiscard]] Items around(Type type, const std::vector<uint64_t>& values, uint64_t others) const {
    const uint64_t used = std::min<uint64_t>(values.size(), 5000);
    Items items = make_items(trial.random, type, 3 * used + others, Pattern::extremes);
    for (uint64_t k = 0; k < 3 * used; k += 3) {
      const uint64_t value = values[k / 3 * (values.size() - 1) / std::max<uint64_t>(used - 1, 1)];
      for (uint64_t step = 0; step < 3; ++step) {
        items.set_bits(k + step, 0, (value + step - 1) & (type == GPUPRIM_BOOL ? 1 : low_bits(bit_width(type))));
      }
    }
    return items;
  }

  void check_integers(Type type, Wide lower, Wide upper, uint64_t bins, uint64_t others = 100) const {
    trial.note(std::to_string(bins) + " bins from " + std::to_string(static_cast<double>(lower)));
    std::vector<uint64_t> firsts;
    for (uint64_t j = 0; j <= bins; ++j) {
      firsts.push_back(static_cast<uint64_t>(lower + ((upper - lower) * j + bins - 1) / bins));
    }
    check(around(type, firsts, others), bins, {sizeof(Options), whole(lower), whole(upper)}, [&](uint64_t bits) {
      const Wide x = integer_of(type, bits);
      if (x < lower || x > upper) return int64_t{-1};
      return static_cast<int64_t>(x == upper ? bins - 1 : (x - lower) * bins / (upper - lower));
    });
  }

  // Integers are compared with edges of f64.
  void check_reals(Type type, double lower, double upper, uint64_t bins, uint64_t others = 100) const {
    trial.note(std::to_string(bins) + " bins over " + numbers(GPUPRIM_F64, {lower}).describe(0) + ", " +
               numbers(GPUPRIM_F64, {upper}).describe(0));
    std::vector<uint64_t> nearest;
    std::vector<double> edges;
    for (uint64_t j = 0; j <= bins; ++j) {
      const double edge =
          j == bins ? upper : lower + static_cast<double>(j) * (upper - lower) / static_cast<double>(bins);
      nearest.push_back(from_double(type, edge));
      edges.push_back(is_float(type) ? to_double(type, nearest.back()) : edge);
    }
    check(around(type, nearest, others), bins, {sizeof(Options), real(lower), real(upper)},
          [&](uint64_t bits) { return bin_among(edges, to_double(type, bits)); });
  }

  void check_units(const Items& input, uint64_t bins) const {
    check(input, bins, {sizeof(Options)}, [&](uint64_t bits) {
      const Wide x = integer_of(input.type(), bits);
      return x >= 0 && x < bins ? static_cast<int64_t>(x) : -1;
    });
  }
};

// On an emulated GPU every other kernel costs seconds.
bool is_thorough(const Trial& trial) { return trial.device.is_cpu() || settings().full; }

size_t full_quota() { return settings().full ? 2 : 0; }

struct Kind {
  Type item;
  Type other;  // of the counts or of the edges

  [[nodiscard]] std::string name() const { return name_of(item) + " and " + name_of(other); }
};

void check_integer_ranges(Trial& trial, const Kind& kind) {
  const Counting counting{trial, {}, kind.other};
  const Wide least = is_signed(kind.item) ? -(Wide{1} << (bit_width(kind.item) - 1)) : 0;
  const Wide greatest = least + low_bits(bit_width(kind.item));
  for (const uint64_t bins : {1, 7, 256, 3001}) {
    counting.check_integers(kind.item, least, greatest, bins);
    counting.check_integers(kind.item, least, greatest + 1, bins);
    counting.check_integers(kind.item, INT64_MIN, Wide{1} << 64U, bins);
    counting.check_integers(kind.item, greatest - 3, greatest, bins);
    for (int draw = 0; draw < 4; ++draw) {
      const Wide width = Wide{trial.random.next() >> trial.random.below(64)} + 1;
      const Wide lower = std::max<Wide>(least + trial.random.next() % (greatest - least) - width / 2, INT64_MIN);
      counting.check_integers(kind.item, lower, std::min<Wide>(lower + width, UINT64_MAX), bins);
    }
  }
  if (!is_thorough(trial)) return;
  counting.check_integers(kind.item, least, greatest, Trial::capped(1'000'003));
  counting.check_reals(kind.item, -0.5, 100.5, 101);
  counting.check_reals(kind.item, 0.1, 3.1, 10);
  counting.check_reals(kind.item, -1e30, 1e30, 5);
  if (bit_width(kind.item) < 64) counting.check_integers(kind.item, greatest + 1, greatest + 9, 4);
}

void check_float_ranges(Trial& trial, const Kind& kind) {
  const Counting counting{trial, {}, kind.other};
  const Type type = kind.item;
  const double least = to_double(type, 1);
  const double greatest = to_double(type, from_double(type, HUGE_VAL) - 1);
  const double above_one = to_double(type, from_double(type, 1) + 20);
  counting.check_reals(type, -4, 4, 4096);
  counting.check_reals(type, 0, 1, 100);
  counting.check_reals(type, -0.3, 0.7, 10);
  counting.check_reals(type, -1, -0.0, 1);
  counting.check_reals(type, 1, above_one, 1000);
  counting.check_reals(type, -40 * least, 90 * least, 1000);
  for (int draw = 0; draw < (is_thorough(trial) ? 60 : 6); ++draw) {
    const double lower = std::ldexp(trial.random.fraction() - 0.7, static_cast<int>(trial.random.below(20)) - 10);
    const double width =
        std::ldexp(std::fabs(lower), 4 - static_cast<int>(trial.random.below(is_thorough(trial) ? 20 : 8)));
    counting.check_reals(type, lower, lower + width * (1 + trial.random.fraction()), 1 + trial.random.below(2000));
  }
  // An edge that is nearly zero shows every rounding of its formula.
  for (int draw = 0; draw < (is_thorough(trial) ? 300 : 6); ++draw) {
    const uint64_t below = 1 + trial.random.below(40);
    const uint64_t above = 1 + trial.random.below(40);
    const double step = std::ldexp(1 + trial.random.fraction(), static_cast<int>(trial.random.below(12)) - 4);
    counting.check_reals(type, -step * static_cast<double>(below), step * static_cast<double>(above), below + above);
  }
  if (!is_thorough(trial)) return;
  counting.check_reals(type, -std::min(greatest, 1e300), std::min(greatest, 1e300), 1000);
  counting.check_reals(type, -1e300, 1e40, 7);
  counting.check_reals(type, -DBL_TRUE_MIN, 1e-310, 3);
  for (const uint64_t bins : {1U << 20U, 1'500'007U, 5'000'011U})
    counting.check_reals(type, -4, 4.1, Trial::capped(bins));
}

void check_edges(const Counting& counting, const Kind& kind, View view, uint64_t bins, uint64_t others) {
  Trial& trial = counting.trial;
  const bool by_value = !is_float(kind.item) && !is_float(kind.other);
  const auto number = [&](Type type, uint64_t bits) {
    return by_value ? static_cast<long double>(integer_of(type, bits)) : to_double(type, bits);
  };
  const Items drawn =
      trial.input(kind.other, bins + 1, trial.random.pick<Pattern>({Pattern::extremes, Pattern::around_zero}));
  Items sorted = drawn.gather(reference::sorted_indices(drawn));
  std::vector<long double> edges;
  std::vector<uint64_t> nearest;
  for (uint64_t j = 0; j <= bins; ++j) {
    if (std::isnan(to_double(kind.other, sorted.bits(j)))) sorted.set_bits(j, 0, from_double(kind.other, HUGE_VAL));
    edges.push_back(number(kind.other, sorted.bits(j)));
    nearest.push_back(reference::cast(kind.other, sorted.bits(j), kind.item));
  }
  const Operand given(trial, "edges", view, sorted);
  counting.check(counting.around(kind.item, nearest, others), bins, {.size = sizeof(Options), .edges = given.get()},
                 [&](uint64_t bits) { return bin_among(edges, number(kind.item, bits)); });
}

void check_given_edges(Trial& trial, const Kind& kind) {
  for (const uint64_t bins :
       is_thorough(trial) ? std::vector<uint64_t>{1, 2, 3, 4, 5, 1000} : std::vector<uint64_t>{300, 1024}) {
    check_edges({trial, {}, GPUPRIM_U32}, kind, kind.item == kind.other ? View::allocated : View::reverse, bins, 500);
  }
}

void expect_counts(Trial& trial, const std::vector<double>& items, const Options& options,
                   const std::vector<double>& expected) {
  const Operand in(trial, "in", View::allocated, numbers(GPUPRIM_I32, items));
  const Operand counts(trial, "counts", View::allocated, GPUPRIM_U64, expected.size());
  trial.run([&](gpuprim_stream* stream) { return gpuprim_histogram(stream, in.get(), counts.get(), &options); });
  counts.expect(numbers(GPUPRIM_U64, expected));
}

const RandomCases random_histograms("histogram", {any_scalar_type}, [](Trial& trial, Type type, const Layout& layout) {
  Random& choices = trial.choices();
  Random& random = trial.random;
  const Counting counting{trial, layout, any_index_type(choices)};
  const uint64_t bins = choices.one_in(4) ? any_size(random, 2000, 100'000) : any_size(random, 1, 2000);
  const uint64_t length = trial.any_length(type);
  const uint64_t kind = choices.below(6);
  if (kind == 0) {
    const Type edge = any_scalar_type(choices);
    return check_edges(counting, {type, edge}, without_prefix(any_input_view(choices, edge)), bins, length);
  }
  if (kind == 1 || is_float(type)) {
    const double lower = std::ldexp(random.fraction() - 0.7, static_cast<int>(random.below(20)) - 10);
    const double width = std::ldexp(std::fabs(lower) * (1 + random.fraction()), 4 - static_cast<int>(random.below(12)));
    return counting.check_reals(type, lower, lower + width, bins, length);
  }
  if (kind == 2) return counting.check_units(trial.keys(type, length), bins);
  const Wide lower = integer_of(type, trial.keys(type, 1).bits(0)) / 2 - static_cast<int64_t>(random.below(300));
  const uint64_t width = random.next() & low_bits(1 + random.below(std::min(bit_width(type) + 1, 63U)));
  counting.check_integers(type, lower, lower + 1 + width, bins, length);
});

}  // namespace

TEST_CASE("histogram counts every type from every kind of array") {
  run_sample("histogram", {scalar_types(), 1}, [](Trial& trial, Type type, const Layout& layout) {
    const Counting counting{trial, layout, any_index_type(trial.random)};
    for (const uint64_t length : trial.sizes(type)) {
      if (is_float(type)) {
        counting.check_reals(type, -1.5, 3, 1 + trial.random.below(300), length);
      } else {
        counting.check_units(trial.keys(type, length), 1 + trial.random.below(300));
      }
    }
  });
}

TEST_CASE("an integer's even bin is exact") {
  run_case("histogram with bin edges and wide bins", [](Trial& trial) {
    expect_counts(trial, {-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, {sizeof(Options), whole(0), whole(12)},
                  {2, 2, 2, 1, 2, 2, 2});
    expect_counts(trial, {-2e9, 0, 2e9 - 1}, {sizeof(Options), real(-2e9), real(2e9)}, {1, 0, 1, 1});
    const Options halves{sizeof(Options), param(GPUPRIM_F16, 0xC000), param(GPUPRIM_BF16, 0x4000)};
    expect_counts(trial, {-3, -2, -1, 0, 2, 3}, halves, {2, 2});
    expect_counts(trial, {}, halves, {0, 0, 0});
  });
  run_case("histogram of bytes", [](Trial& trial) { check_integer_ranges(trial, {GPUPRIM_I8, GPUPRIM_U32}); });
  const std::vector<Kind> kinds{{GPUPRIM_U8, GPUPRIM_I64},  {GPUPRIM_I16, GPUPRIM_U32}, {GPUPRIM_U16, GPUPRIM_U64},
                                {GPUPRIM_I32, GPUPRIM_U64}, {GPUPRIM_U32, GPUPRIM_I32}, {GPUPRIM_I64, GPUPRIM_U32},
                                {GPUPRIM_U64, GPUPRIM_U64}};
  run_choices("histogram of", kinds, full_quota(), check_integer_ranges);
}

TEST_CASE("a float is in the last even bin whose rounded edge is not above it") {
  const std::vector<Kind> kinds{
      {GPUPRIM_F16, GPUPRIM_U32}, {GPUPRIM_BF16, GPUPRIM_I64}, {GPUPRIM_F64, GPUPRIM_U32}, {GPUPRIM_F64, GPUPRIM_U64}};
  run_case("histogram of floats", [](Trial& trial) { check_float_ranges(trial, {GPUPRIM_F32, GPUPRIM_U32}); });
  run_choices("histogram of", kinds, full_quota(), check_float_ranges);
}

TEST_CASE("given edges may repeat, be infinite and have another type") {
  const std::vector<Kind> kinds{{GPUPRIM_F32, GPUPRIM_F32},  {GPUPRIM_F32, GPUPRIM_F64}, {GPUPRIM_I32, GPUPRIM_F32},
                                {GPUPRIM_U8, GPUPRIM_I16},   {GPUPRIM_I64, GPUPRIM_U64}, {GPUPRIM_U64, GPUPRIM_I8},
                                {GPUPRIM_F16, GPUPRIM_BF16}, {GPUPRIM_F64, GPUPRIM_I64}};
  run_choices("histogram between edges,", kinds, 1, check_given_edges);
}

TEST_CASE("histogram counts crowded items, in shared memory and beyond it") {
  run_case("histogram of crowded items", [](Trial& trial) {
    const Counting counting{trial, {}, GPUPRIM_U64};
    std::vector<uint64_t> sizes{70'001};
    if (is_thorough(trial))
      sizes.insert(sizes.end(), {2, 4096, 8192, 8193, 8160, 8161, 12'256, 16'288, 58'080, 58'081});
    for (const uint64_t bins : sizes) {
      for (const uint64_t distinct : {uint64_t{1}, uint64_t{2}, bins + 9}) {
        trial.note(std::to_string(distinct) + " values in " + std::to_string(bins) + " bins");
        std::vector<uint32_t> values(trial.device.size_cap() / 3);
        for (uint32_t& value : values) value = static_cast<uint32_t>(bins - 1 - trial.random.below(distinct));
        counting.check_units(Items::of(GPUPRIM_U32, values), bins);
      }
    }
  });
}

TEST_CASE("many bins need no more scratch than their counts take") {
  run_case("histogram with many bins", [](Trial& trial) {
    constexpr uint64_t bins = 1U << 25U;
    const Options options{sizeof options, whole(0), whole(bins)};
    const auto call = [&](Type type, const Array& counts) {
      return [&, type](gpuprim_stream* stream) {
        return gpuprim_histogram(stream, generate(bins, "i", {}, type).get(), counts.get(), &options);
      };
    };
    for (const Type type : {GPUPRIM_U32, GPUPRIM_F32, GPUPRIM_F64}) {
      const uint64_t scratch = trial.dry_run(call(type, placeholder(GPUPRIM_U32, bins)));
      expect(scratch <= bins * sizeof(uint32_t) + 1024, "the scratch is larger than the counts");
    }
    if (trial.device.is_software_gpu() || settings().small) {
      return leave_out("counting in 2^25 bins on " + trial.device.name + ": it is emulated, or sizes are to be small");
    }
    const Array counts = allocate(trial.device.handle, GPUPRIM_U32, bins);
    trial.run(call(GPUPRIM_U32, counts));
    expect_equal("counts", trial.download(counts.get()), Items::of(GPUPRIM_U32, std::vector<uint32_t>(bins, 1)));
  });
}

TEST_CASE("a histogram may have 2^28 bins") {
  for (const Device& device : devices()) {
    if (device.is_software_gpu() || settings().small || !settings().full) {
      leave_out("2^28 bins on " + device.name + ": the device is emulated, or the run is not a full one");
      continue;
    }
    run_case(device, "histogram with the most bins", [](Trial& trial) {
      constexpr uint64_t bins = 1U << 28U;
      const Array counts = allocate(trial.device.handle, GPUPRIM_U32, bins);
      const Options options{sizeof options, whole(0), whole(bins)};
      const Array every_fifth = generate(bins, "i * 5", {}, GPUPRIM_U32);
      require_ok(gpuprim_histogram(trial.stream(), every_fifth.get(), counts.get(), &options));
      const Operand right(trial, "the number of right counts", View::allocated, GPUPRIM_U64, 1);
      require_ok(gpuprim_reduce(trial.stream(), map(counts.get(), "x == u32(i % 5 == 0)").get(), right.get(), nullptr));
      right.expect(Items::of<uint64_t>(GPUPRIM_U64, {bins}));
    });
  }
}

TEST_CASE("a 64-bit count passes 2^32") {
  for (const Device& device : devices()) {
    if (!device.is_real_gpu()) {
      leave_out("a count above 2^32 on " + device.name + ": it is not a real GPU");
      continue;
    }
    run_case(device, "histogram with a count above 2^32", [](Trial& trial) {
      const Array in = generate((uint64_t{3} << 32U) + 5, "i < 3", {}, GPUPRIM_U32);
      const Operand counts(trial, "counts", View::allocated, GPUPRIM_U64, 2);
      trial.run([&](gpuprim_stream* stream) { return gpuprim_histogram(stream, in.get(), counts.get(), nullptr); });
      counts.expect(Items::of<uint64_t>(GPUPRIM_U64, {(uint64_t{3} << 32U) + 2, 3}));
    });
  }
}

TEST_CASE("histogram refuses bad arguments, names them, and writes nothing") {
  run_case("histogram with bad arguments", [](Trial& trial) {
    const Array floats = trial.upload(numbers(GPUPRIM_F32, {1, 2, 3}));
    const Array integers = trial.upload(numbers(GPUPRIM_I32, {1, 2, 3}));
    const Array one = slice(integers.get(), 0, 1);
    const Operand counts(trial, "counts", View::allocated, GPUPRIM_U32, 2);
    const auto refused = [&](const std::string& name, const Array& in, gpuprim_array* out, Options options) {
      options.size = sizeof options;
      const gpuprim_status status = gpuprim_histogram(trial.stream(), in.get(), out, &options);
      const std::string message = gpuprim_last_error();
      expect(status == GPUPRIM_ERROR_ARGUMENT && message.find("`" + name + "`") != std::string::npos,
             "`" + name + "` was not refused; the last error is: " + message);
    };
    refused("in", nullptr, counts.get(), {});
    refused("in", floats, counts.get(), {});
    refused("in", zip({integers.get(), integers.get()}), counts.get(), {});
    refused("counts", integers, nullptr, {});
    refused("counts", integers, floats.get(), {});
    refused("counts", integers, integers.get(), {});
    refused("counts", integers, slice(counts.get(), 0, 0).get(), {});
    refused("counts", integers, prefix(counts.get(), one.get()).get(), {});
    refused("counts", integers, placeholder(GPUPRIM_U32, (1U << 28U) + 1).get(), {});
    refused("counts", generate(uint64_t{1} << 32U, "i"), counts.get(), {});
    refused("lower", integers, counts.get(), {.upper = whole(1)});
    refused("lower", integers, counts.get(), {.lower = whole(1), .upper = whole(1)});
    refused("lower", floats, counts.get(), {.lower = real(2), .upper = real(1)});
    refused("lower", floats, counts.get(), {.lower = real(NAN), .upper = real(1)});
    refused("upper", floats, counts.get(), {.lower = real(0), .upper = real(HUGE_VAL)});
    refused("upper", floats, counts.get(), {.lower = real(-DBL_MAX), .upper = real(DBL_MAX)});
    refused("edges", floats, counts.get(), {.lower = real(0), .upper = real(1), .edges = floats.get()});
    refused("edges", floats, counts.get(), {.edges = one.get()});
    refused("edges", floats, counts.get(), {.edges = prefix(floats.get(), one.get()).get()});
    refused("edges", floats, counts.get(), {.edges = zip({floats.get(), floats.get()}).get()});
    trial.device.synchronize();
    counts.expect_unchanged();
  });
}

}  // namespace gpuprim::test
