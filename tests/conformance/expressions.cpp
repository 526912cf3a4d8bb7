// Every opcode on edge values, against plain C++. Each kernel computes up to eight expressions, as one record.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "operand.hpp"

namespace gpuprim::test {
namespace {

enum class Tolerance { none, any_nan, few_ulps };

// An expression over the item's fields a, b and c, with the bits that it must give.
struct Result {
  std::string text;
  Type type;
  std::function<uint64_t(const Item&)> reference;
  Tolerance tolerance = Tolerance::none;
};

using Results = std::vector<Result>;

std::vector<uint64_t> edge_values(Type type) {
  if (type == GPUPRIM_BOOL) return {0, 1};
  const uint64_t sign = uint64_t{1} << (bit_width(type) - 1);
  std::vector<uint64_t> values{0, 1, sign - 1};
  if (is_float(type)) {
    for (const double value : {0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 128.0, 256.0, 32768.0, 65504.0, 65520.0, 0x1p-25,
                               0x1.8p-24, 0x1p31, 0x1p32, 0x1p63, 0x1p64, std::numeric_limits<double>::infinity()}) {
      const uint64_t bits = from_double(type, value);
      values.insert(values.end(), {bits, (bits - 1) & (sign - 1)});
    }
  } else {
    for (const int64_t value : {2L, 3L, 7L, 8L, 15L, 16L, 31L, 32L, 33L, 63L, 64L, 100L, 2049L, 65520L, (1L << 24) + 1,
                                (1L << 53) + 1, (1L << 60) + (1L << 36) + 1}) {
      values.push_back(wrapped(type, value));
    }
    values.push_back(sign);
  }
  for (size_t k = values.size(); k-- > 0;) {
    values.push_back(is_float(type) ? values[k] | sign : wrapped(type, -Wide{values[k]}));
  }
  return values;
}

uint64_t random_value(Random& random, Type type) {
  if (type == GPUPRIM_BOOL) return random.below(2);
  const uint64_t bits = random.next() & low_bits(bit_width(type));
  if (!is_float(type)) return bits >> random.below(bit_width(type));
  if (random.one_in(3)) return bits;
  const uint64_t moderate = from_double(type, std::ldexp(random.fraction() - 0.5, static_cast<int>(random.below(8))));
  if (type != GPUPRIM_F32 || random.one_in(2)) return moderate;
  // Halfway between two f16, or two bf16.
  return random.one_in(2) ? (moderate & ~0x1FFFU) | 0x1000U : (moderate & ~0xFFFFU) | 0x8000U;
}

// Every pair of edge values in the first two fields, then random items.
Items make_inputs(Random& random, const Types& fields) {
  const std::vector<uint64_t> first = edge_values(fields.front());
  const std::vector<uint64_t> second = fields.size() > 1 ? edge_values(fields[1]) : std::vector<uint64_t>{0};
  const uint64_t pairs = first.size() * second.size();
  Items items(record(fields), pairs + Trial::capped(10000));
  for (uint64_t index = 0; index < items.size(); ++index) {
    Item item{};
    for (size_t field = 0; field < fields.size(); ++field) item.at(field) = random_value(random, fields[field]);
    if (index < pairs) {
      item[0] = first[index % first.size()];
      item[1] = second[index / first.size()];
    }
    items.set(index, item);
  }
  return items;
}

bool agrees(const Result& result, uint64_t actual, uint64_t expected) {
  if (actual == expected || result.tolerance == Tolerance::none) return actual == expected;
  const bool actual_is_nan = std::isnan(to_double(result.type, actual));
  const bool expected_is_nan = std::isnan(to_double(result.type, expected));
  if (actual_is_nan || expected_is_nan) return actual_is_nan && expected_is_nan;
  return result.tolerance == Tolerance::few_ulps && std::max(actual, expected) - std::min(actual, expected) <= 5;
}

void check_results(Trial& trial, const Items& input, const Results& results, const Bindings& bindings = {}) {
  std::string text;
  for (size_t field = 0; field < input.fields().size(); ++field) {
    text += std::string("let ") + "abc"[field] + " = x." + std::to_string(field) + "; ";
  }
  Types types;
  for (const Result& result : results) {
    text += (types.empty() ? "(" : ", ") + result.text;
    types.push_back(result.type);
  }
  text += ")";

  const Operand in(trial, "in", View::allocated, input);
  const Operand out(trial, "out", View::allocated, record(types), input.size());
  auto options = bindings.options<gpuprim_transform_options>();
  options.op = text.c_str();
  trial.run([&](gpuprim_stream* stream) { return gpuprim_transform(stream, in.get(), out.get(), &options); });

  const Items actual = out.read();
  for (uint64_t index = 0; index < input.size(); ++index) {
    for (size_t field = 0; field < results.size(); ++field) {
      const uint64_t expected = results[field].reference(input.get(index));
      if (agrees(results[field], actual.bits(index, field), expected)) continue;
      expect(false, results[field].text + " on " + input.describe(index) + " has the bits " +
                        std::to_string(actual.bits(index, field)) + ", not " + std::to_string(expected));
    }
  }
}

// One case for each of the `usual` types, or in a full run for each of `all`. An item has `arity` fields of that type.
void check_types(const std::string& name, const Types& usual, const Types& all, size_t arity,
                 const std::function<Results(Type)>& results_for) {
  for (const Type type : settings().full ? all : usual) {
    run_case("expressions: " + name + " on " + name_of(type), [&](Trial& trial) {
      check_results(trial, make_inputs(trial.random, Types(arity, type)), results_for(type));
    });
  }
}

Types integer_types() {
  return {GPUPRIM_I8, GPUPRIM_I16, GPUPRIM_I32, GPUPRIM_I64, GPUPRIM_U8, GPUPRIM_U16, GPUPRIM_U32, GPUPRIM_U64};
}
Types float_types() { return {GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32, GPUPRIM_F64}; }

// The output is 64 bits wide, so that a narrow result which failed to wrap shows.
Result on_integers(Type type, const char* text, const std::function<Wide(Wide, Wide)>& reference) {
  return {text, GPUPRIM_U64, [=](const Item& item) {
            const Wide exact = reference(integer_of(type, item[0]), integer_of(type, item[1]));
            return static_cast<uint64_t>(integer_of(type, wrapped(type, exact)));
          }};
}

Result on_floats(Type type, const char* text, const std::function<double(double, double, double)>& reference,
                 Tolerance tolerance = Tolerance::any_nan) {
  const auto bits = [=](const Item& item) {
    return rounded(type, reference(to_double(type, item[0]), to_double(type, item[1]), to_double(type, item[2])));
  };
  return {text, type, bits, tolerance};
}

Result on_float(Type type, const char* text, double (*reference)(double), Tolerance tolerance = Tolerance::any_nan) {
  return on_floats(type, text, [=](double a, double, double) { return reference(a); }, tolerance);
}

// The six comparisons of two operands, as the bits of one number.
std::string all_comparisons(const std::string& a, const std::string& b) {
  std::string text = "0";
  for (const char* symbol : {"<", "<=", ">", ">=", "==", "!="}) {
    text.insert(0, "(").append(") * 2 + (").append(a).append(symbol).append(b).append(")");
  }
  return text;
}

template <class Number>
uint64_t compare_all(const Number& a, const Number& b) {
  uint64_t bits = 0;
  for (const bool holds : {(a < b), (a <= b), (a > b), (a >= b), (a == b), (a != b)}) bits = bits * 2 + (holds ? 1 : 0);
  return bits;
}

Results integer_arithmetic(Type type) {
  return {on_integers(type, "a + b", std::plus()),
          on_integers(type, "a - b", std::minus()),
          on_integers(type, "a * b", [](Wide a, Wide b) { return uint64_t(a) * uint64_t(b); }),
          on_integers(type, "a / b", [](Wide a, Wide b) { return b == 0 ? 0 : a / b; }),
          on_integers(type, "a % b", [](Wide a, Wide b) { return b == 0 ? 0 : a % b; }),
          on_integers(type, "-a ^ abs(b)", [](Wide a, Wide b) { return -a ^ (b < 0 ? -b : b); }),
          on_integers(type, "min(a, b)", [](Wide a, Wide b) { return std::min(a, b); }),
          on_integers(type, "max(a, b)", [](Wide a, Wide b) { return std::max(a, b); })};
}

Results integer_shifts(Type type) {
  const uint32_t width = bit_width(type);
  const auto count = [=](Wide b) { return static_cast<uint32_t>(b) % width; };
  const auto rotated = [=](Wide a, Wide b) {
    const Wide shifted = Wide{wrapped(type, a)} << count(b);
    return shifted | shifted >> width;
  };
  return {
      on_integers(type, "a << b", [=](Wide a, Wide b) { return a << count(b); }),
      on_integers(type, "a >> b", [=](Wide a, Wide b) { return a >> count(b); }),
      on_integers(type, "rotl(a, b)", rotated),
      on_integers(type, "rotr(a, b)", [=](Wide a, Wide b) { return rotated(a, -b); }),
      on_integers(type, "a & ~b", [](Wide a, Wide b) { return a & ~b; }),
      on_integers(type, "a | b", std::bit_or()),
      on_integers(type, "(a + b) >> 1", [=](Wide a, Wide b) { return integer_of(type, wrapped(type, a + b)) >> 1; }),
      on_integers(type, all_comparisons("a", "b").c_str(), compare_all<Wide>)};
}

Results integer_counts(Type type) {
  const int width = static_cast<int>(bit_width(type));
  return {on_integers(type, "popcount(a)", [=](Wide a, Wide) { return std::popcount(wrapped(type, a)); }),
          on_integers(type, "clz(a)", [=](Wide a, Wide) { return std::countl_zero(wrapped(type, a)) - (64 - width); }),
          on_integers(type, "ctz(a)", [=](Wide a, Wide) { return std::min(std::countr_zero(uint64_t(a)), width); }),
          on_integers(type, "bit_reverse(a)", [=](Wide a, Wide) { return reversed_bits(wrapped(type, a), width); }),
          on_integers(type, "sign(a)", [](Wide a, Wide) { return std::clamp<Wide>(a, -1, 1); }),
          on_integers(type, "clamp(a, 3, 100)", [](Wide a, Wide) { return std::clamp<Wide>(a, 3, 100); }),
          on_integers(type, "a && !b || a == 2", [](Wide a, Wide b) { return (a != 0 && b == 0) || a == 2; }),
          on_integers(type, "a ? fma(a, 3, b) : 7", [](Wide a, Wide b) { return a != 0 ? a * 3 + b : 7; })};
}

Results float_arithmetic(Type type) {
  const auto step = [=](double value) { return to_double(type, rounded(type, value)); };
  const auto fused = [=](double a, double b, double c) {
    return type == GPUPRIM_F64 ? std::fma(a, b, c) : std::fma(float(a), float(b), float(c));
  };
  const auto extreme = [=](bool smallest) {
    return [=](const Item& item) {
      const double a = to_double(type, item[0]);
      const double b = to_double(type, item[1]);
      return !std::isnan(a) && (std::isnan(b) || (smallest ? b < a : b > a)) ? item[1] : item[0];
    };
  };
  return {on_floats(type, "a - b", [](double a, double b, double) { return a - b; }),
          on_floats(type, "a * b + c", [=](double a, double b, double c) { return step(a * b) + c; }),
          on_floats(type, "fma(a, b, c)", fused),
          on_floats(type, "a / b", [](double a, double b, double) { return a / b; }),
          on_floats(type, "a % b", [](double a, double b, double) { return std::fmod(a, b); }),
          {"min(a, b)", type, extreme(true)},
          {"max(a, b)", type, extreme(false)},
          {all_comparisons("a", "b"), GPUPRIM_U8,
           [=](const Item& item) { return compare_all(to_double(type, item[0]), to_double(type, item[1])); }}};
}

Results float_rounding(Type type) {
  const auto classes = [=](const Item& item) {
    const double a = to_double(type, item[0]);
    return uint64_t{std::isnan(a) ? 1U : std::isinf(a) ? 2U : 4U};
  };
  return {on_float(type, "floor(a)", std::floor),
          on_float(type, "ceil(a)", std::ceil),
          on_float(type, "trunc(a)", std::trunc),
          on_float(type, "round(a)", std::nearbyint),
          on_float(type, "sqrt(a)", std::sqrt),
          on_float(type, "-abs(a)", [](double a) { return -std::fabs(a); }),
          on_float(type, "sign(a)", [](double a) { return a == 0 || std::isnan(a) ? a : std::copysign(1, a); }),
          {"isnan(a) + 2 * isinf(a) + 4 * isfinite(a)", GPUPRIM_U8, classes}};
}

Results float_maths(Type type) {
  const auto near = [=](const char* text, double (*reference)(double)) {
    return on_float(type, text, reference, Tolerance::few_ulps);
  };
  return {near("exp(a)", std::exp), near("exp2(a)", std::exp2), near("log(a)", std::log), near("log2(a)", std::log2),
          near("sin(a)", std::sin), near("cos(a)", std::cos),   near("tan(a)", std::tan), near("tanh(a)", std::tanh)};
}

Results float_pairs(Type type) {
  const uint64_t sign = uint64_t{1} << (bit_width(type) - 1);
  const std::string word = "bitcast<u" + std::to_string(bit_width(type)) + ">(a)";
  return {on_floats(
              type, "pow(a, b)", [](double a, double b, double) { return std::pow(a, b); }, Tolerance::few_ulps),
          on_floats(
              type, "atan2(a, b)", [](double a, double b, double) { return std::atan2(a, b); }, Tolerance::few_ulps),
          on_float(
              type, "rsqrt(a)", [](double a) { return 1 / std::sqrt(a); }, Tolerance::few_ulps),
          {"copysign(a, b)", type, [=](const Item& item) { return (item[0] & ~sign) | (item[1] & sign); }},
          {word, GPUPRIM_U64, [](const Item& item) { return item[0]; }},
          {"a ? a : b", type, [=](const Item& item) { return to_double(type, item[0]) != 0 ? item[0] : item[1]; }}};
}

uint64_t cast(Type from, Type to, uint64_t bits) {
  if (to == GPUPRIM_BOOL) return to_double(from, bits) != 0 ? 1 : 0;
  if (is_float(from)) return rounded(to, to_double(from, bits));
  const Wide value = integer_of(from, bits);
  if (!is_float(to)) return wrapped(to, value);
  return rounded(to, to == GPUPRIM_F64 ? static_cast<double>(value) : static_cast<float>(value));
}

Results casts(Type from, const Types& targets) {
  Results results;
  for (const Type to : targets) {
    results.push_back({name_of(to) + "(a)", to, [=](const Item& item) { return cast(from, to, item[0]); },
                       is_float(to) ? Tolerance::any_nan : Tolerance::none});
  }
  return results;
}

}  // namespace

TEST_CASE("expressions: integers wrap, divide by zero to zero, and mask their shift counts") {
  check_types("arithmetic", {GPUPRIM_I8, GPUPRIM_I32, GPUPRIM_U64}, integer_types(), 2, integer_arithmetic);
  check_types("shifts", {GPUPRIM_U16, GPUPRIM_I64}, integer_types(), 2, integer_shifts);
  check_types("counts", {GPUPRIM_I16, GPUPRIM_U64}, integer_types(), 2, integer_counts);
}

TEST_CASE("expressions: floats round once for each step, and are fused only by fma") {
  check_types("arithmetic", {GPUPRIM_F16, GPUPRIM_F32, GPUPRIM_F64}, float_types(), 3, float_arithmetic);
  check_types("rounding", {GPUPRIM_F32}, float_types(), 1, float_rounding);
  check_types("maths", {GPUPRIM_F32}, float_types(), 1, float_maths);
  check_types("pairs", {GPUPRIM_F32}, float_types(), 2, float_pairs);
}

TEST_CASE("expressions: casts saturate into integers, and round to even into floats") {
  check_types("casts to integers", {GPUPRIM_F32, GPUPRIM_F64}, scalar_types(), 1,
              [](Type from) { return casts(from, integer_types()); });
  check_types("casts to floats", {GPUPRIM_F32, GPUPRIM_U64}, scalar_types(), 1, [](Type from) {
    return casts(from, {GPUPRIM_BOOL, GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32, GPUPRIM_F64});
  });
}

TEST_CASE("expressions: every f16 and bf16 converts to f32 and back") {
  run_case("expressions: all halves", [](Trial& trial) {
    Items input(GPUPRIM_U16, 65536);
    for (uint64_t bits = 0; bits < input.size(); ++bits) input.set_bits(bits, 0, bits);
    Results results;
    for (const Type half : {GPUPRIM_F16, GPUPRIM_BF16}) {
      const std::string value = "bitcast<" + name_of(half) + ">(a)";
      const auto to = [=](Type type) { return [=](const Item& item) { return cast(half, type, item[0]); }; };
      results.push_back({value, GPUPRIM_F32, to(GPUPRIM_F32), Tolerance::any_nan});
      results.push_back({"f32(" + value + ")", GPUPRIM_F16, to(GPUPRIM_F16), Tolerance::any_nan});
      results.push_back({"f32(" + value + ")", GPUPRIM_BF16, to(GPUPRIM_BF16), Tolerance::any_nan});
    }
    check_results(trial, input, results);
  });
}

TEST_CASE("expressions: bytes change places in a wider word") {
  run_case("expressions: swaps of bytes", [](Trial& trial) {
    const auto two = [](const Item& item) { return (item[0] & 255) << 8 | (item[0] >> 8 & 255); };
    const auto four = [](const Item& item) { return uint64_t{__builtin_bswap32(static_cast<uint32_t>(item[0]))}; };
    for (const Type type : {GPUPRIM_U32, GPUPRIM_U64}) {
      const Items input = make_inputs(trial.random, {type});
      for (const Result& result :
           Results{{"((a & 255) << 8) | ((a >> 8) & 255)", type, two},
                   {"(u64(a & 255) << 8) | u64((a >> 8) & 255)", GPUPRIM_U64, two},
                   {"(u64(u8(a)) << 8) | u64(u8(a >> 8))", GPUPRIM_U64, two},
                   {"(u64(a & 255) << 24) | (u64(a & 65280) << 8) | u64((a >> 8) & 65280) | u64((a >> 24) & 255)",
                    GPUPRIM_U64, four}}) {
        check_results(trial, input, {result, {"a", type, [](const Item& item) { return item[0]; }}});
      }
    }
  });
}

TEST_CASE("expressions: mixed signs compare by value, and a table is zero outside its range") {
  run_case("expressions: mixed signs and tables", [](Trial& trial) {
    const Items table = trial.input(GPUPRIM_PAIR(GPUPRIM_U16, GPUPRIM_I64), 64);
    const Operand t0(trial, "t0", View::slice, table);
    const Operand t1(trial, "t1", View::allocated, GPUPRIM_U32, 0);
    const auto look_up = [&](Wide index, size_t field) {
      return index >= 0 && index < table.size() ? table.bits(static_cast<uint64_t>(index), field) : 0;
    };
    const auto a = [](const Item& item) { return integer_of(GPUPRIM_I64, item[0]); };
    const auto b = [](const Item& item) { return Wide{item[1]}; };
    const auto records = [&](const Item& item) {
      return compare_all(std::pair(a(item) & 1, b(item)), std::pair(b(item) & 1, a(item)));
    };
    const Results results{
        {all_comparisons("a", "b"), GPUPRIM_U8, [&](const Item& item) { return compare_all(a(item), b(item)); }},
        {all_comparisons("b", "p0"), GPUPRIM_U8, [&](const Item& item) { return compare_all(b(item), Wide{-1}); }},
        {all_comparisons("(a & 1, b)", "(b & 1, a)"), GPUPRIM_U8, records},
        {all_comparisons("(a > 0)", "(b > 9)"), GPUPRIM_U8,
         [&](const Item& item) { return compare_all(int{a(item) > 0}, int{b(item) > 9}); }},
        {"t0[a].0", GPUPRIM_U16, [&](const Item& item) { return look_up(a(item), 0); }},
        {"t0[b].1", GPUPRIM_I64, [&](const Item& item) { return look_up(b(item), 1); }},
        {"t1[a]", GPUPRIM_U32, [](const Item&) { return uint64_t{0}; }}};
    check_results(trial, make_inputs(trial.random, {GPUPRIM_I64, GPUPRIM_U64}), results,
                  {{param(GPUPRIM_I8, 0xFF)}, {t0.get(), t1.get()}});
  });
}

}  // namespace gpuprim::test
