#include "operators.hpp"

#include <algorithm>
#include <cmath>

#include "composed.hpp"

namespace gpuprim::test {
namespace {

std::vector<Builtin> builtins_of(Type scalar) {
  std::vector<Builtin> ops{Builtin::sum, Builtin::prod, Builtin::min, Builtin::max};
  if (!is_float(scalar)) ops.insert(ops.end(), {Builtin::bit_and, Builtin::bit_or, Builtin::bit_xor});
  return ops;
}

Pattern pattern_for(Builtin op) {
  if (op == Builtin::sum) return Pattern::summable;
  if (op == Builtin::prod) return Pattern::multipliable;
  if (op == Builtin::bit_and) return Pattern::rare_zeros;
  return op == Builtin::bit_or ? Pattern::rare_ones : Pattern::uniform;
}

std::string list_of(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : ", ").append(part);
  return parts.size() == 1 ? text : "(" + text + ")";
}

Operator custom(const char* text, Type type, Pattern pattern, const reference::Combine& combine) {
  return {text, type, {type, combine}, std::vector(fields_of(type).size(), pattern)};
}

Items draw(Random& random, const std::vector<Pattern>& patterns, Type type, uint64_t length) {
  Items items(type, length);
  for (size_t k = 0; k < patterns.size(); ++k) {
    fill_field(random, items, k, patterns[k] == Pattern::uniform ? random.pick(key_patterns()) : patterns[k]);
  }
  return items;
}

// Of two items it keeps the last that passes a test, or the first with the least key.
Operator choosing_operator(Trial& trial, Type type) {
  const Composed composed(trial, {{"x", type}}, Composed::Bound::nothing);
  const bool by_key = trial.choices().one_in(2);
  const Composed::Function f = by_key ? composed.key() : composed.predicate();
  const std::string test = with_x_as("b", f) + (by_key ? " < " + with_x_as("a", f) : "");
  return custom((test + " ? b : a").c_str(), type, Pattern::uniform, [=](const Item& a, const Item& b) {
    return (by_key ? f.value(b, {})[0] < f.value(a, {})[0] : f.value(b, {})[0] != 0) ? b : a;
  });
}

// Each field has a rule of its own. On integers, the last makes affine maps of a field and the one before it.
Operator fieldwise_operator(Random& random, Type type) {
  enum Rule { first, last, least, greatest, sum, product, slope_and_offset };
  constexpr std::array texts{"a.#", "b.#", "min(a.#, b.#)", "max(a.#, b.#)", "a.# + b.#", "a.# * b.#"};
  constexpr std::array ops{Builtin::min, Builtin::max, Builtin::sum, Builtin::prod};
  const Types fields = fields_of(type);
  std::vector<Rule> rules;
  std::vector<std::string> parts;
  std::vector<Pattern> patterns;
  for (size_t k = 0; k < fields.size(); ++k) {
    auto rule = static_cast<Rule>(random.below(fields[k] == GPUPRIM_BOOL ? sum : slope_and_offset));
    const bool pairs_up = is_integer(fields[k]) && k + 1 < fields.size() && fields[k + 1] == fields[k];
    if (pairs_up) rule = product;
    if (k > 0 && rules.back() == product && is_integer(fields[k]) && fields[k - 1] == fields[k])
      rule = slope_and_offset;
    std::string text = rule == slope_and_offset ? "a.# * b." + std::to_string(k - 1) + " + b.#" : texts.at(rule);
    std::replace(text.begin(), text.end(), '#', static_cast<char>('0' + k));
    rules.push_back(rule);
    parts.push_back(text);
    patterns.push_back(rule == sum || rule == product ? pattern_for(ops.at(rule - least)) : Pattern::uniform);
  }
  const auto combine = [=](Item a, const Item& b) {
    for (size_t k = 0; k < fields.size(); ++k) {
      if (rules[k] == slope_and_offset) {
        a[k] = wrapped(fields[k], a[k] * b[k - 1] + b[k]);
      } else if (rules[k] != first) {
        a[k] = rules[k] == last ? b[k] : reference::apply(ops.at(rules[k] - least), fields[k], a[k], b[k]);
      }
    }
    return a;
  };
  return {list_of(parts), type, {type, combine}, patterns};
}

Operator draw_operator(Trial& trial, Type type, bool converts) {
  Random& choices = trial.choices();
  const uint64_t kind = choices.below(10);
  if (kind == 0 && converts) return choices.pick(converting_sums());
  if (kind == 1) return choices.one_in(2) ? affine() : choices.pick(custom_operators());
  if (kind < 6) return any_builtin(choices, type);
  // A NaN may change its bits on the way into a wider accumulator, and a composed function may look at them.
  const Type accumulator = reference::accumulator_of(type);
  if (kind < 8 && accumulator == type) return choosing_operator(trial, type);
  Operator op = fieldwise_operator(choices, accumulator);
  op.in = op.fold.out = type;
  return op;
}

}  // namespace

Items Operator::input(Trial& trial, uint64_t length) const {
  trial.note(std::to_string(length) + " items, " + text);
  return draw(trial.random, patterns, in, length);
}

Match Operator::match() const { return reference::accumulator_of(fold.out) == fold.out ? Match::bits : Match::any_nan; }

std::string Operator::name() const {
  return text + " of " + name_of(in) + (in == fold.out ? "" : " into " + name_of(fold.out));
}

Operator builtin(const std::vector<Builtin>& ops, Type in, Type out) {
  constexpr std::array names{"sum", "prod", "min", "max", "and", "or", "xor"};
  std::vector<std::string> parts;
  std::vector<Pattern> patterns;
  for (const Builtin op : ops) {
    parts.emplace_back(names[static_cast<size_t>(op)]);
    patterns.push_back(pattern_for(op));
  }
  return {list_of(parts), in, reference::builtin_fold(ops, out), patterns};
}

Operator builtin(Builtin op, Type type) { return builtin({op}, type, type); }

Operator any_builtin(Random& random, Type type) {
  std::vector<Builtin> ops;
  for (const Type field : fields_of(type)) ops.push_back(random.pick(builtins_of(field)));
  return builtin(ops, type, type);
}

std::vector<Operator> scalar_builtins() {
  std::vector<Operator> ops;
  for (const Type type : scalar_types()) {
    for (const Builtin op : builtins_of(type)) ops.push_back(builtin(op, type));
  }
  return ops;
}

std::vector<Operator> converting_sums() {
  const auto sum = [](Type in, Type out) { return builtin({Builtin::sum}, in, out); };
  return {sum(GPUPRIM_BOOL, GPUPRIM_I64), sum(GPUPRIM_I8, GPUPRIM_I32),  sum(GPUPRIM_U8, GPUPRIM_U64),
          sum(GPUPRIM_I32, GPUPRIM_I64),  sum(GPUPRIM_U64, GPUPRIM_U16), sum(GPUPRIM_F16, GPUPRIM_F64),
          sum(GPUPRIM_F16, GPUPRIM_F32),  sum(GPUPRIM_F32, GPUPRIM_F64), sum(GPUPRIM_F32, GPUPRIM_BF16),
          sum(GPUPRIM_F64, GPUPRIM_I32)};
}

Operator affine() {
  return custom("(a.0 * b.0, a.1 * b.0 + b.1)", record({GPUPRIM_U32, GPUPRIM_U32}), Pattern::multipliable,
                [](const Item& a, const Item& b) {
                  return Item{a[0] * b[0] & low_bits(32), (a[1] * b[0] + b[1]) & low_bits(32)};
                });
}

std::vector<Operator> custom_operators() {
  const auto last_non_zero = [](const Item& a, const Item& b) { return b[0] != 0 ? b : a; };
  const auto triangular_product = [](const Item& a, const Item& b) {
    return Item{a[0] + b[0], a[1] + b[1], a[2] + b[2] + a[0] * b[1]};
  };
  const auto first_and_last = [](const Item& a, const Item& b) { return Item{a[0], b[1]}; };
  return {custom("b != 0 ? b : a", GPUPRIM_U8, Pattern::rare_ones, last_non_zero),
          custom("(a.0 + b.0, a.1 + b.1, a.2 + b.2 + a.0 * b.1)", record({GPUPRIM_U64, GPUPRIM_U64, GPUPRIM_U64}),
                 Pattern::summable, triangular_product),
          custom("(a.0, b.1)", record({GPUPRIM_I16, GPUPRIM_F64}), Pattern::bell, first_and_last)};
}

Operator any_operator(Trial& trial, Type type, bool converts) {
  Operator op = draw_operator(trial, type, converts);
  trial.mention("op: " + op.text);
  return op;
}

Init::Init(Trial& trial, const Operator& op, bool wanted) : fold_(op.fold) {
  if (!wanted) return;
  const Items value = draw(trial.random, op.patterns, fold_.out, 1);
  fold_.init = reference::cast(value, reference::accumulator_of(fold_.out)).get(0);
  std::vector<std::string> parts;
  for (size_t k = 0; k < value.fields().size(); ++k) {
    parts.push_back(std::string("p").append(std::to_string(k)));
    bindings_.params.push_back(param(value.fields()[k], value.bits(0, k)));
  }
  text_ = list_of(parts);
  trial.note(trial.note() + ", init " + value.describe(0));
}

Items rough_floats(uint64_t length, double phase) {
  constexpr std::array scales{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
  std::vector<double> values(length);
  for (uint64_t i = 0; i < length; ++i) values[i] = std::sin(static_cast<double>(i) + phase) * scales[i % 7];
  return numbers(GPUPRIM_F32, values);
}

}  // namespace gpuprim::test
