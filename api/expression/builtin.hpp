// The built-in operators: "sum", "prod", "min", "max", "and", "or", "xor", or one for each field, as in "(sum, max)".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "api/expression/builder.hpp"

namespace gpuprim::expression {

// A GPUPRIM_BUILTIN_... for each field, as gpuprim_operator::builtin wants them.
using Builtins = PerField<uint8_t>;

// GPUPRIM_BUILTIN_NONE for any other word.
uint8_t builtin_named(std::string_view name);

// The operators that `text` names for items of `types`, or nothing if it is to be parsed as an expression.
// On bool, sum and max become OR, and prod and min become AND. A list of the wrong length, a bit operator on a float
// and any operator on an opaque block are GPUPRIM_ERROR_EXPRESSION, naming `argument`.
std::optional<Builtins> find_builtins(std::string_view argument, std::string_view text, const FieldTypes& types);
// The same for a C string, of which it reads no more than one byte past the limit.
std::optional<Builtins> find_builtins(std::string_view argument, const char* text, const FieldTypes& types);

Value apply_builtins(Builder& builder, const Builtins& builtins, const Value& a, const Value& b);

// What an empty input gives: 0 for sum (+0 in floats), +inf for the min of floats, all bits for and, and so on.
uint64_t identity_bits(uint8_t builtin, FieldType type);
Value identity(Builder& builder, const Builtins& builtins, const FieldTypes& types);

}  // namespace gpuprim::expression
