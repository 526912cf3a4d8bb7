#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

struct Format {
  int precision;  // the bits of a significand
  int least;      // the exponent of the least denormal
  int greatest;   // and of the greatest power of two

  [[nodiscard]] double largest() const { return std::ldexp(2 - std::ldexp(1.0, 1 - precision), greatest); }
};

Format format_of(Type type) {
  if (type == GPUPRIM_F16) return {11, -24, 15};
  if (type == GPUPRIM_BF16) return {8, -133, 127};
  return type == GPUPRIM_F32 ? Format{24, -149, 127} : Format{53, -1074, 1023};
}

// A sum of finite numbers in binary, with a signed counter for each power of two.
class BinarySum {
 public:
  void add(double value) {
    int exponent = 0;
    const auto significand = static_cast<int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
    counters_[exponent - 53 - lowest] += significand % (1 << 26);
    counters_[exponent - 27 - lowest] += significand / (1 << 26);
  }

  [[nodiscard]] double rounded(const Format& format) const {
    const bool negative = bits_of(1).back() != 0;
    const std::vector<int64_t> bits = bits_of(negative ? -1 : 1);
    const auto top = static_cast<int>(std::find(bits.rbegin(), bits.rend(), 1).base() - bits.begin()) - 1;
    const int last = std::max(top + 1 - format.precision, format.least - lowest);
    int64_t kept = 0;
    for (int bit = top; bit >= last; --bit) kept = 2 * kept + bits[bit];
    const bool above_half = std::find(bits.begin(), bits.end(), 1) - bits.begin() < last - 1;
    if (bits[last - 1] != 0 && (above_half || kept % 2 != 0)) ++kept;
    const double magnitude = std::ldexp(static_cast<double>(kept), last + lowest);
    return (negative ? -1 : 1) * (magnitude > format.largest() ? HUGE_VAL : magnitude);
  }

 private:
  static constexpr int lowest = -1200;

  // Of the sum times `sign`, in two's complement.
  [[nodiscard]] std::vector<int64_t> bits_of(int64_t sign) const {
    std::vector<int64_t> bits;
    int64_t carry = 0;
    for (const int64_t counter : counters_) {
      carry += sign * counter;
      bits.push_back(carry & 1);
      carry >>= 1;
    }
    return bits;
  }

  std::vector<int64_t> counters_ = std::vector<int64_t>(2400);
};

Items exact_sum(const Items& in, double init, Type type) {
  BinarySum finite;
  double special = 0;
  for (uint64_t i = 0; i <= in.size(); ++i) {
    const double value = i < in.size() ? to_double(in.type(), in.bits(i)) : init;
    if (std::isfinite(value)) {
      finite.add(value);
    } else {
      special += value;
    }
  }
  Items sum = numbers(type, {std::isfinite(special) ? finite.rounded(format_of(type)) : special});
  const uint64_t quiet = uint64_t{1} << (format_of(type).precision - 2);
  if (std::isnan(special)) sum.set_bits(0, 0, from_double(type, HUGE_VAL) | quiet);
  return sum;
}

struct Sum {
  Type in;
  Type out;

  [[nodiscard]] std::string name() const { return name_of(in) + " into " + name_of(out); }
};

// `init` must be a value of both types.
void check_sum(Trial& trial, const Layout& layout, const Items& input, Type type, std::optional<double> init = {}) {
  const Operand in(trial, "in", layout.in, input);
  const Operand out(trial, "out", without_prefix(layout.out), type, 1);
  const Bindings bindings{{param(type, from_double(type, init.value_or(0)))}};
  auto options = bindings.options<gpuprim_reduce_options>();
  options.init = init ? "p0" : nullptr;
  options.reproducible = 1;
  trial.run([&](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.get(), out.get(), &options); });
  out.expect(exact_sum(input.first(in.count()), init.value_or(0), type));
  in.expect_unchanged();
}

double random_number(Random& random, int low_exponent, int high_exponent) {
  const int exponent = low_exponent + static_cast<int>(random.below(high_exponent - low_exponent));
  return std::ldexp(random.one_in(2) ? 1 + random.fraction() : -1 - random.fraction(), exponent);
}

// `values` in a random order among numbers of every exponent, which cancel.
Items among_noise(Random& random, Type type, std::vector<double> values, uint64_t length) {
  const Format format = format_of(type);
  while (values.size() + 1 < length) {
    values.push_back(random_number(random, format.least, format.greatest));
    values.push_back(-values.back());
  }
  return numbers(type, random.shuffled(values));
}

// Numbers of a few neighbouring exponents, anywhere in the type's range.
std::vector<double> cluster(Random& random, Type type, uint64_t length) {
  const Format format = format_of(type);
  const int low = format.least + static_cast<int>(random.below(format.greatest - format.least - 20));
  std::vector<double> values(length);
  for (double& value : values) value = random_number(random, low, low + 20);
  return values;
}

std::vector<std::vector<double>> hard_sums(const Sum& sum) {
  const Format format = format_of(sum.out);
  const double tiny = std::ldexp(1.0, format_of(sum.in).least);
  const double least = std::ldexp(1.0, format.least);
  const double normal = std::ldexp(least, format.precision - 1);
  const double half = std::ldexp(1.0, -format.precision);
  const double large = std::min(format.largest(), format_of(sum.in).largest());
  const double half_beyond = large / (2 - 2 * half) * half;
  return {{},
          {-0.0},
          {tiny, tiny, tiny},
          {normal, -least},
          {least / 2},
          {least / 2, tiny},
          {least, least / 2},
          {1, half},
          {1, half, tiny},
          {1, half, half, half},
          {1, half, half, half, -tiny},
          {1, -half / 2},
          {1, -half / 2, -tiny},
          {large, large, -large},
          {large, large},
          {large, half_beyond},
          {large, half_beyond, -tiny},
          {HUGE_VAL, -large, -large},
          {HUGE_VAL, HUGE_VAL},
          {HUGE_VAL, -HUGE_VAL},
          {NAN},
          {NAN, HUGE_VAL}};
}

void check_hard_sums(Trial& trial, const Sum& sum) {
  int number = 0;
  for (std::vector<double> values : hard_sums(sum)) {
    trial.note("hard sum " + std::to_string(number++));
    for (const uint64_t length : {0, 9000}) {
      check_sum(trial, {}, among_noise(trial.random, sum.in, values, length), sum.out);
      for (double& value : values) value = -value;
      if (length == 0) check_sum(trial, {}, numbers(sum.in, values), sum.out);
    }
  }
}

// The fullest significand, at the shifts that make its pieces largest, so often that a block must carry.
void check_carries(Trial& trial, const Sum& sum) {
  const Format format = format_of(sum.in);
  const double value = std::ldexp(std::ldexp(1.0, format.precision) - 1, format.least + 15);
  trial.note("equal items");
  for (const double sign : {1, -1}) {
    check_sum(trial, {}, numbers(sum.in, std::vector(trial.device.size_cap(), sign * value)), sum.out);
  }
  trial.note("equal items, and a far smaller one");
  for (int doublings = 24; doublings < 33; ++doublings) {
    std::vector values(1024, std::ldexp(value, doublings));
    values[0] = value;
    for (size_t i = 1; i < 1024; ++i) values.push_back(-values[i]);
    check_sum(trial, {}, numbers(sum.in, values), sum.out);
  }
}

void check_rounding(Trial& trial, const Sum& sum) {
  check_hard_sums(trial, sum);
  check_carries(trial, sum);
  std::vector<double> rough(20'000);
  for (size_t i = 0; i < rough.size(); ++i) rough[i] = std::sin(i) * std::pow(10.0, i % 7) / 1e4;
  trial.note("shuffled items");
  for (int order = 0; order < 3; ++order) check_sum(trial, {}, numbers(sum.in, trial.random.shuffled(rough)), sum.out);
}

void check_noisy_sums(Trial& trial, Type type, const Layout& layout) {
  for (const uint64_t length : trial.sizes(type)) {
    trial.note(std::to_string(length) + " items");
    const std::vector<double> values = cluster(trial.random, type, trial.random.one_in(2) ? length : length % 50);
    const double init = trial.random.one_in(8) ? -HUGE_VAL : cluster(trial.random, type, 1)[0];
    check_sum(trial, layout, among_noise(trial.random, type, values, length), type,
              to_double(type, from_double(type, init)));
  }
}

const RandomCases random_sums("reproducible sum", {any_float_type}, check_noisy_sums);

}  // namespace

TEST_CASE("a reproducible sum is exact, from every kind of array") {
  const Types floats{GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32, GPUPRIM_F64};
  run_sample("reproducible sum", {floats, 1}, check_noisy_sums);
}

TEST_CASE("a reproducible sum is rounded once, to nearest even, in any order") {
  run_choices<Sum>("reproducible sum of", {{GPUPRIM_F32, GPUPRIM_F32}, {GPUPRIM_F64, GPUPRIM_F64}}, 2, check_rounding);
  const std::vector<Sum> others{{GPUPRIM_F16, GPUPRIM_F16},  {GPUPRIM_BF16, GPUPRIM_BF16}, {GPUPRIM_F32, GPUPRIM_F16},
                                {GPUPRIM_F32, GPUPRIM_BF16}, {GPUPRIM_F32, GPUPRIM_F64},   {GPUPRIM_F64, GPUPRIM_F32},
                                {GPUPRIM_F64, GPUPRIM_F16}};
  run_choices("reproducible sum of", others, 1, check_rounding);
}

// Long enough for the words of every block to overflow if they were not carried.
TEST_CASE("a reproducible sum of very many equal items is exact") {
  if (!settings().full) return;
  for (const Device& device : devices()) {
    for (const Type type : {GPUPRIM_F32, GPUPRIM_F64}) {
      run_case(device, "reproducible sum of very many " + name_of(type), [&](Trial& trial) {
        const int doublings = device.is_real_gpu() ? 35 : 24;
        const Format format = format_of(type);
        const double value = std::ldexp(1 - std::ldexp(1.0, format.precision), format.least + 15);
        const Array in = generate(uint64_t{1} << doublings, "p0", {{param(type, from_double(type, value))}});
        const Operand out(trial, "out", View::allocated, type, 1);
        const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
        trial.run([&](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.get(), out.get(), &options); });
        out.expect(numbers(type, {std::ldexp(value, doublings)}));
      });
    }
  }
}

}  // namespace gpuprim::test
