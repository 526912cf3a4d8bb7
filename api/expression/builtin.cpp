#include "api/expression/builtin.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "api/expression/bits.hpp"
#include "api/expression/expression.hpp"
#include "api/expression/lexer.hpp"

namespace gpuprim::expression {
namespace {

struct Definition {
  std::string_view name;
  uint32_t opcode;
  uint8_t on_bool;
};

// Indexed by GPUPRIM_BUILTIN_....
constexpr std::array<Definition, 8> definitions{{
    {"", 0, GPUPRIM_BUILTIN_NONE},
    {"sum", GPUPRIM_NODE_ADD, GPUPRIM_BUILTIN_OR},
    {"prod", GPUPRIM_NODE_MUL, GPUPRIM_BUILTIN_AND},
    {"min", GPUPRIM_NODE_MIN, GPUPRIM_BUILTIN_AND},
    {"max", GPUPRIM_NODE_MAX, GPUPRIM_BUILTIN_OR},
    {"and", GPUPRIM_NODE_AND, GPUPRIM_BUILTIN_AND},
    {"or", GPUPRIM_NODE_OR, GPUPRIM_BUILTIN_OR},
    {"xor", GPUPRIM_NODE_XOR, GPUPRIM_BUILTIN_XOR},
}};

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// The operators of "name" or "(name, name, ...)"; none for any other text.
Builtins read_list(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.find(',') != std::string_view::npos) {
    return {};
  }
  Builtins builtins;
  while (builtins.size() < max_value_fields) {
    const size_t comma = text.find(',');
    const uint8_t builtin = builtin_named(trimmed(text.substr(0, comma)));
    if (builtin == GPUPRIM_BUILTIN_NONE) break;
    builtins.push_back(builtin);
    if (comma == std::string_view::npos) return builtins;
    text.remove_prefix(comma + 1);
  }
  return {};
}

uint8_t for_type(std::string_view argument, uint8_t builtin, FieldType type) {
  const Definition& definition = definitions.at(builtin);
  if (is_opaque(type)) {
    fail(GPUPRIM_ERROR_EXPRESSION, argument, ": '", definition.name, "' cannot compute on ", describe(type),
         "; give the array a scalar or record type");
  }
  if (is_float(type) && builtin >= GPUPRIM_BUILTIN_AND) {
    fail(GPUPRIM_ERROR_EXPRESSION, argument, ": '", definition.name, "' needs integers or bool, not ", describe(type),
         "; give the output an integer or bool type");
  }
  return type == GPUPRIM_BOOL ? definition.on_bool : builtin;
}

}  // namespace

uint8_t builtin_named(std::string_view name) {
  const auto* found = std::find_if(definitions.begin(), definitions.end(),
                                   [&](const Definition& definition) { return definition.name == name; });
  return found == definitions.end() ? uint8_t{GPUPRIM_BUILTIN_NONE} : static_cast<uint8_t>(found - definitions.begin());
}

std::optional<Builtins> find_builtins(std::string_view argument, std::string_view text, const FieldTypes& types) {
  if (text.size() > max_text_bytes) return std::nullopt;
  const Builtins named = read_list(text);
  if (named.empty()) return std::nullopt;
  if (named.size() != 1 && named.size() != types.size()) {
    fail(GPUPRIM_ERROR_EXPRESSION, argument, ": it names ", named.size(), " operators, but the items are ",
         describe(types), "; name one for each field, or one for all");
  }
  Builtins builtins;
  for (const FieldType type : types) {
    builtins.push_back(for_type(argument, named[named.size() == 1 ? 0 : builtins.size()], type));
  }
  return builtins;
}

std::optional<Builtins> find_builtins(std::string_view argument, const char* text, const FieldTypes& types) {
  return find_builtins(argument, std::string_view(text, strnlen(text, max_text_bytes + 1)), types);
}

Value apply_builtins(Builder& builder, const Builtins& builtins, const Value& a, const Value& b) {
  Value result;
  for (uint32_t field = 0; field < builtins.size(); ++field) {
    result.push_back(builder.binary(definitions.at(builtins[field]).opcode, a[field], b[field]));
  }
  return result;
}

uint64_t identity_bits(uint8_t builtin, FieldType type) {
  const uint64_t sign = is_signed(type) || is_float(type) ? sign_bit(type) : 0;
  switch (builtin) {
    case GPUPRIM_BUILTIN_PROD:
      return is_float(type) ? real_bits(type, 1) : 1;
    case GPUPRIM_BUILTIN_MIN:
      return is_float(type) ? infinity_bits(type) : all_bits(type) ^ sign;
    case GPUPRIM_BUILTIN_MAX:
      return is_float(type) ? infinity_bits(type) | sign : sign;
    case GPUPRIM_BUILTIN_AND:
      return all_bits(type);
    default:
      return 0;
  }
}

Value identity(Builder& builder, const Builtins& builtins, const FieldTypes& types) {
  Value value;
  for (const FieldType type : types) {
    value.push_back(builder.constant(type, identity_bits(builtins[value.size()], type)));
  }
  return value;
}

}  // namespace gpuprim::expression
