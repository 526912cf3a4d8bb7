#include "composed.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>

#include "reference.hpp"

namespace gpuprim::test {
namespace {

using reference::Builtin;

// ---- Types

bool holds(Type wide, Type narrow) {
  if (wide == narrow || narrow == GPUPRIM_BOOL) return true;
  if (wide == GPUPRIM_BOOL || (is_float(narrow) && !is_float(wide))) return false;
  if (is_signed(narrow) && !is_signed(wide) && !is_float(wide)) return false;
  return bit_width(wide) > bit_width(narrow);
}

Type narrowest(const std::function<bool(Type)>& suits) {
  for (const Type type : {GPUPRIM_BOOL, GPUPRIM_U8, GPUPRIM_I8, GPUPRIM_U16, GPUPRIM_I16, GPUPRIM_U32, GPUPRIM_I32,
                          GPUPRIM_U64, GPUPRIM_I64, GPUPRIM_F16, GPUPRIM_BF16, GPUPRIM_F32}) {
    if (suits(type)) return type;
  }
  return GPUPRIM_F64;
}

Type promoted(Type a, Type b) {
  return narrowest([=](Type type) { return holds(type, a) && holds(type, b); });
}

Type as_number(Type type) { return type == GPUPRIM_BOOL ? Type{GPUPRIM_I64} : type; }

// ---- Terms

struct Values {
  std::array<const Item*, 2> variables;
  const Composed::Constants& constants;
};

struct Term {
  std::string text;
  Type type;
  std::function<uint64_t(const Values&)> bits;
  bool is_literal = false;  // it has the type that it would have alone
};

Term literal(const std::string& text, Type type, uint64_t bits) {
  return {text, type, [=](const Values&) { return bits; }, true};
}

// The type in which an operation on the two works. Only the second may be a literal.
Type common_type(const Term& a, const Term& b) {
  if (!b.is_literal || a.type == GPUPRIM_BOOL) return promoted(a.type, b.type);
  const Composed::Constants none;
  const uint64_t bits = b.bits({{}, none});
  return narrowest([&](Type type) {
    if (!holds(type, a.type) || is_float(type) != is_float(a.type)) return false;
    const uint64_t converted = reference::cast(b.type, bits, type);
    if (!is_float(type)) return !is_float(b.type) && integer_of(type, converted) == integer_of(b.type, bits);
    const auto is_ordinary = [](double value) { return value != 0 && std::isfinite(value); };
    return is_ordinary(to_double(type, converted)) == is_ordinary(to_double(b.type, bits));
  });
}

// Converted, with no word of it in the text.
Term implicit(const Term& a, Type type) {
  if (a.type == type) return a;
  return {a.text, type, [=, from = a.type, bits = a.bits](auto& v) { return reference::cast(from, bits(v), type); }};
}

Term cast(const Term& a, Type type) { return {name_of(type) + "(" + a.text + ")", type, implicit(a, type).bits}; }

using Operation = std::function<uint64_t(uint64_t, uint64_t)>;

// `form` has a $ for each operand.
std::string spelled(std::string form, const std::vector<std::string>& operands) {
  size_t place = 0;
  for (const std::string& operand : operands) {
    place = form.find('$', place);
    form.replace(place, 1, operand);
  }
  return form;
}

Term applied(const char* form, Type type, const Term& a, const std::function<uint64_t(uint64_t)>& operation) {
  return {spelled(form, {a.text}), type, [=, x = a.bits](const Values& v) { return operation(x(v)); }};
}

Term applied(const char* form, Type type, const Term& a, const Term& b, const Operation& operation) {
  return {spelled(form, {a.text, b.text}), type,
          [=, x = a.bits, y = b.bits](const Values& v) { return operation(x(v), y(v)); }};
}

Term builtin(const char* form, Builtin op, Type type, const Term& a, const Term& b) {
  return applied(form, type, implicit(a, type), implicit(b, type),
                 [=](uint64_t x, uint64_t y) { return reference::apply(op, type, x, y); });
}

Term arithmetic(const char* form, const Term& a, const Term& b, Wide (*on_integers)(Wide, Wide),
                double (*on_floats)(double, double)) {
  const Type type = as_number(common_type(a, b));
  return applied(form, type, implicit(a, type), implicit(b, type), [=](uint64_t x, uint64_t y) {
    if (is_float(type)) return rounded(type, on_floats(to_double(type, x), to_double(type, y)));
    return wrapped(type, on_integers(integer_of(type, x), integer_of(type, y)));
  });
}

using Ordering = std::function<std::partial_ordering(const Values&)>;

Ordering compared(const Term& a, const Term& b) {
  if (!is_float(a.type) && !is_float(b.type)) {
    return [=](const Values& v) { return integer_of(a.type, a.bits(v)) <=> integer_of(b.type, b.bits(v)); };
  }
  const Type type = common_type(a, b);
  return [=, x = implicit(a, type).bits, y = implicit(b, type).bits](const Values& v) {
    return to_double(type, x(v)) <=> to_double(type, y(v));
  };
}

// ---- Drawing

class Composer {
 public:
  Composer(Random& random, const std::vector<Composed::Variable>& variables, const Composed::Constants& constants)
      : random_(random), table_fields_(constants.params.size() == 0 ? Types{} : constants.table.fields()) {
    for (size_t n = 0; n < variables.size(); ++n) {
      const Types fields = is_opaque(variables[n].type) ? Types{} : fields_of(variables[n].type);
      for (size_t k = 0; k < fields.size(); ++k) {
        const std::string field = fields.size() == 1 ? "" : std::string(".").append(std::to_string(k));
        stored_.push_back(
            {variables[n].name + field, fields[k], [=](const Values& v) { return (*v.variables.at(n))[k]; }});
      }
    }
    varying_ = stored_;
    for (size_t k = 0; k < constants.params.size() * constants.params.fields().size(); ++k) {
      stored_.push_back({std::string("p").append(std::to_string(k)), constants.params.fields()[k],
                         [=](const Values& v) { return v.constants.params.bits(0, k); }});
    }
    for (uint64_t left = random_.below(3); left > 0; --left) {
      Term named = term(1);
      const std::string name = std::string("v").append(std::to_string(left));
      lets_ += spelled("let $ = $; ", {name, std::exchange(named.text, name)});
      varying_.push_back(named);
    }
  }

  // Of at most `depth` levels of operations. Its first leaf varies from item to item.
  Term term(int depth) {
    if (depth == 0) return random_.pick(varying_);
    const Term a = term(depth - 1);
    switch (random_.below(12)) {
      case 0:
        return cast(a, any_scalar_type(random_));
      case 1:
      case 2:
        return unary(a);
      case 3:
        return bitwise(integer(a), integer(other(depth)));
      case 4:
        return shifted(integer(a), integer(other(depth)));
      case 5:
        return chosen(condition(depth), a, other(depth));
      case 6:
        return of_three(a, cast(other(depth), a.type), cast(other(1), a.type));
      case 7:
        return table_fields_.empty() ? unary(a) : looked_up(integer(a));
      case 8:
        return random_.one_in(2) ? condition(depth) : with_stored_bits(a);
      default:
        return binary(a, other(depth));
    }
  }

  Term condition(int depth) {
    const Term a = term(depth - 1);
    const Term b = other(depth);
    switch (random_.below(6)) {
      case 0:
        return builtin("($ && $)", Builtin::bit_and, GPUPRIM_BOOL, a, b);
      case 1:
        return builtin("(!$ || $)", Builtin::bit_or, GPUPRIM_BOOL,
                       applied("$", GPUPRIM_BOOL, implicit(a, GPUPRIM_BOOL), std::logical_not()), b);
      case 2: {
        const Term c = term(0);
        const Term d = other(1);
        return comparison(spelled("($, $)", {a.text, c.text}), spelled("($, $)", {b.text, d.text}),
                          [first = compared(a, b), second = compared(c, d)](const Values& v) {
                            return std::is_eq(first(v)) ? second(v) : first(v);
                          });
      }
      default:
        return comparison(a.text, b.text, compared(a, b));
    }
  }

  Term integer(const Term& a) {
    return is_integer(a.type) ? a : cast(a, GPUPRIM_I8 + random_.below(GPUPRIM_U64 - GPUPRIM_I8 + 1));
  }

  [[nodiscard]] const std::string& lets() const { return lets_; }

 private:
  Term other(int depth) {
    if (random_.one_in(3)) return any_literal();
    return random_.one_in(3) ? random_.pick(stored_) : term(static_cast<int>(random_.below(depth)));
  }

  Term any_literal() {
    if (random_.one_in(4)) {
      const auto text = random_.pick<std::string>({"0.5", "-2.75", "0.1", "1e-9", "1e5", "1e300", "inf", "nan"});
      return literal(text, GPUPRIM_F64, from_double(GPUPRIM_F64, std::stod(text)));
    }
    const uint64_t bits = random_.next();
    const Wide magnitude = bits >> random_.pick<uint64_t>({0, 32, 48, 55, 56, 60, 60, 62, 62});
    const Wide value = random_.one_in(4) ? -(magnitude / 2) : magnitude;
    const Type type = value > INT64_MAX ? GPUPRIM_U64 : GPUPRIM_I64;
    const std::string text = std::to_string(static_cast<uint64_t>(value < 0 ? -value : value));
    return literal(value < 0 ? "-" + text : text, type, wrapped(type, value));
  }

  Term comparison(const std::string& a, const std::string& b, const Ordering& ordering) {
    constexpr std::array symbols{"<", "<=", ">", ">=", "==", "!="};
    const size_t kind = random_.below(random_.one_in(2) ? 4 : symbols.size());
    return {spelled("($ $ $)", {a, symbols.at(kind), b}), GPUPRIM_BOOL, [=](const Values& v) {
              const std::partial_ordering order = ordering(v);
              return std::array{std::is_lt(order),   std::is_lteq(order), std::is_gt(order),
                                std::is_gteq(order), std::is_eq(order),   !std::is_eq(order)}
                  .at(kind);
            }};
  }

  Term unary(const Term& operand) {
    const Type type = as_number(operand.type);
    const Term a = implicit(operand, type);
    return is_float(type) ? of_float(a) : of_integer(operand.type == type ? a : cast(operand, type));
  }

  Term of_float(const Term& a) {
    struct Function {
      const char* form;
      double (*value)(double);
      bool is_test = false;
    };
    const auto function =
        random_.pick<Function>({{"(-$)", [](double x) { return -x; }},
                                {"abs($)", std::fabs},
                                {"floor($)", std::floor},
                                {"ceil($)", std::ceil},
                                {"trunc($)", std::trunc},
                                {"round($)", std::nearbyint},
                                {"sqrt($)", std::sqrt},
                                {"sign($)", [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1, x); }},
                                {"isnan($)", [](double x) { return std::isnan(x) ? 1.0 : 0; }, true},
                                {"isinf($)", [](double x) { return std::isinf(x) ? 1.0 : 0; }, true},
                                {"isfinite($)", [](double x) { return std::isfinite(x) ? 1.0 : 0; }, true}});
    const Type type = function.is_test ? Type{GPUPRIM_BOOL} : a.type;
    return applied(function.form, type, a,
                   [=, from = a.type](uint64_t x) { return rounded(type, function.value(to_double(from, x))); });
  }

  Term of_integer(const Term& a) {
    struct Function {
      const char* form;
      Wide (*value)(Wide x, uint64_t bits, int width);
    };
    const auto function = random_.pick<Function>(
        {{"(-$)", [](Wide x, uint64_t, int) { return -x; }},
         {"(~$)", [](Wide x, uint64_t, int) { return ~x; }},
         {"abs($)", [](Wide x, uint64_t, int) { return x < 0 ? -x : x; }},
         {"sign($)", [](Wide x, uint64_t, int) { return std::clamp<Wide>(x, -1, 1); }},
         {"round($)", [](Wide x, uint64_t, int) { return x; }},
         {"popcount($)", [](Wide, uint64_t bits, int) { return Wide{std::popcount(bits)}; }},
         {"clz($)", [](Wide, uint64_t bits, int width) { return Wide{std::countl_zero(bits) - 64 + width}; }},
         {"ctz($)", [](Wide, uint64_t bits, int width) { return Wide{std::min(std::countr_zero(bits), width)}; }},
         {"bit_reverse($)", [](Wide, uint64_t bits, int width) { return Wide{reversed_bits(bits, width)}; }}});
    return applied(function.form, a.type, a, [=, type = a.type](uint64_t x) {
      return wrapped(type, function.value(integer_of(type, x), x, static_cast<int>(bit_width(type))));
    });
  }

  Term binary(const Term& a, const Term& b) {
    const Type type = common_type(a, b);
    switch (random_.below(8)) {
      case 0:
        return builtin("min($, $)", Builtin::min, type, a, b);
      case 1:
        return builtin("max($, $)", Builtin::max, type, a, b);
      case 2:
        return builtin("($ * $)", Builtin::prod, as_number(type), a, b);
      case 3:
        return arithmetic(
            "($ - $)", a, b, [](Wide x, Wide y) { return x - y; }, [](double x, double y) { return x - y; });
      case 4:
        return arithmetic(
            "($ / $)", a, b, [](Wide x, Wide y) { return y == 0 ? 0 : x / y; },
            [](double x, double y) { return x / y; });
      case 5:
        return arithmetic("($ % $)", a, b, [](Wide x, Wide y) { return y == 0 ? 0 : x % y; }, std::fmod);
      default:
        return builtin("($ + $)", Builtin::sum, as_number(type), a, b);
    }
  }

  Term bitwise(const Term& a, const Term& b) {
    const Type type = is_float(common_type(a, b)) ? Type{GPUPRIM_U64} : common_type(a, b);
    if (random_.one_in(2)) return builtin("($ ^ $)", Builtin::bit_xor, type, a, b);
    if (random_.one_in(2)) return builtin("($ & $)", Builtin::bit_and, type, a, b);
    return builtin("($ | $)", Builtin::bit_or, type, a, b);
  }

  Term shifted(const Term& a, const Term& b) {
    constexpr std::array forms{"($ << $)", "($ >> $)", "rotl($, $)", "rotr($, $)"};
    const size_t kind = random_.below(forms.size());
    return applied(forms.at(kind), a.type, a, b, [=, type = a.type](uint64_t x, uint64_t y) {
      const uint32_t width = bit_width(type);
      const uint64_t count = (kind == 3 ? 0 - y : y) % width;
      if (kind == 1) return wrapped(type, integer_of(type, x) >> count);
      const Wide moved = Wide{x} << count;
      return wrapped(type, kind == 0 ? moved : moved | moved >> width);
    });
  }

  static Term chosen(const Term& condition, const Term& a, const Term& b) {
    const Type type = common_type(a, b);
    return {spelled("($ ? $ : $)", {condition.text, a.text, b.text}), type,
            [holds = condition.bits, x = implicit(a, type).bits, y = implicit(b, type).bits](const Values& v) {
              return holds(v) != 0 ? x(v) : y(v);
            }};
  }

  // The three have one type.
  Term of_three(const Term& a, const Term& b, const Term& c) {
    if (random_.one_in(2)) {
      return builtin("clamp($, $)", Builtin::min, a.type, builtin("$, $", Builtin::max, a.type, a, b), c);
    }
    const Type type = as_number(a.type);
    Term sum = builtin("fma($, $)", Builtin::sum, type, builtin("$, $", Builtin::prod, type, a, b), c);
    if (!is_float(type)) return sum;
    sum.bits = [=](const Values& v) {
      const double x = to_double(type, a.bits(v));
      const double y = to_double(type, b.bits(v));
      const double z = to_double(type, c.bits(v));
      return rounded(type, type == GPUPRIM_F64 ? std::fma(x, y, z) : std::fma(float(x), float(y), float(z)));
    };
    return sum;
  }

  // Only a float that was stored has known bits.
  Term with_stored_bits(const Term& a) {
    const Term b = random_.pick(stored_);
    if (b.type == GPUPRIM_BOOL) return binary(a, b);
    if (is_float(b.type) && random_.one_in(2)) {
      const uint64_t sign = uint64_t{1} << (bit_width(b.type) - 1);
      return applied("copysign($, $)", b.type, cast(a, b.type), b,
                     [=](uint64_t x, uint64_t y) { return (x & ~sign) | (y & sign); });
    }
    Types targets = scalar_types();
    std::erase_if(targets, [&](Type type) { return type == GPUPRIM_BOOL || bit_width(type) != bit_width(b.type); });
    const Type target = random_.pick(targets);
    return binary(a, {spelled("bitcast<$>($)", {name_of(target), b.text}), target, b.bits});
  }

  Term looked_up(const Term& place) {
    const Term index = random_.one_in(2) ? place : cast(place, random_.pick<Type>({GPUPRIM_I8, GPUPRIM_U8}));
    const size_t field = random_.below(table_fields_.size());
    return {spelled("t0[$].$", {index.text, std::to_string(field)}), table_fields_[field], [=](const Values& v) {
              const Wide at = integer_of(index.type, index.bits(v));
              const Items& table = v.constants.table;
              return at >= 0 && at < table.size() ? table.bits(static_cast<uint64_t>(at), field) : 0;
            }};
  }

  Random& random_;
  Types table_fields_;
  std::vector<Term> stored_;
  std::vector<Term> varying_;
  std::string lets_;
};

Composed::Function function_of(Trial& trial, const Composer& composer, const std::vector<Term>& terms,
                               const std::shared_ptr<Composed::Constants>& constants) {
  std::string text;
  for (const Term& term : terms) text.append(text.empty() ? "(" : ", ").append(term.text);
  text = composer.lets() + text + ")";
  trial.mention(text);
  return {text, [=](const Item& first, const Item& second) {
            Item result{};
            for (size_t k = 0; k < terms.size(); ++k) result[k] = terms[k].bits({{&first, &second}, *constants});
            return result;
          }};
}

}  // namespace

Composed::Composed(Trial& trial, std::vector<Variable> variables, Bound bound)
    : trial_(trial), variables_(std::move(variables)) {
  if (bound == Bound::nothing) return;
  Random& choices = trial.choices();
  const auto data = [&](Type type, uint64_t length) {
    return make_items(trial.random, type, length, trial.random.pick(key_patterns()));
  };
  const Items& params = constants_->params = data(record({any_scalar_type(choices), any_scalar_type(choices)}), 1);
  for (size_t k = 0; k < params.fields().size(); ++k) {
    bindings_.params.push_back(param(params.fields()[k], params.bits(0, k)));
  }
  trial.mention("params " + name_of(params.type()) + " " + params.describe(0));
  const Type type = any_computable_type(choices);
  constants_->table = data(type, trial.random.below(300));
  const View view = choices.one_in(2) ? View::allocated : without_prefix(choices.pick(input_views(type)));
  table_ = std::make_shared<Operand>(trial, "t0", view, constants_->table);
  bindings_.tables.push_back(table_->get());
}

Composed::Function Composed::results(Type out) const {
  Composer composer(trial_.choices(), variables_, *constants_);
  const Types fields = fields_of(out);
  std::vector<Term> terms;
  for (const Type field : fields) terms.push_back(implicit(composer.term(fields.size() > 2 ? 2 : 3), field));
  return function_of(trial_, composer, terms, constants_);
}

Composed::Function Composed::predicate() const {
  Composer composer(trial_.choices(), variables_, *constants_);
  return function_of(trial_, composer, {composer.condition(3)}, constants_);
}

Composed::Function Composed::key() const {
  Composer composer(trial_.choices(), variables_, *constants_);
  const Term key = composer.integer(composer.term(2));
  const Type type = trial_.choices().pick<Type>({GPUPRIM_U8, GPUPRIM_U32, GPUPRIM_U64});
  return function_of(trial_, composer, {cast(key, type)}, constants_);
}

std::vector<bool> passing(const Composed::Function& predicate, const Items& items) {
  std::vector<bool> passes(items.size());
  const bool opaque = is_opaque(items.type());
  for (uint64_t i = 0; i < items.size(); ++i) passes[i] = predicate.value(opaque ? Item{} : items.get(i), {i})[0] != 0;
  return passes;
}

}  // namespace gpuprim::test
