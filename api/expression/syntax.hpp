// A parsed expression: its tree in postfix order, so that nothing that walks or frees it needs to recurse.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/expression/expression.hpp"
#include "api/expression/literal.hpp"

namespace gpuprim::expression {

struct Operation;

inline constexpr std::string_view variable_names = "xiab";  // indexed by Variable

// Each takes its operands from a stack and leaves one result there, except `bind`.
struct Step {
  enum class Kind : uint8_t {
    literal,   // literals[number]
    truth,     // the bool `number`
    variable,  // the Variable `number`
    param,     // p`number`
    table,     // t`number`[operand]
    bind,      // gives the operand the next local's number
    local,     // local `number`
    field,     // operand.`number`
    record,    // of `number` operands
    cast,      // to the type `number`
    bitcast,   // likewise
    choose,    // operand ? operand : operand
    apply      // `operation`
  };

  Kind kind;
  uint32_t column;
  uint32_t number;
  const Operation* operation;
};

struct Syntax {
  std::string argument;
  SmallVector<Step, 16> steps;
  SmallVector<Literal, 4> literals;
  std::vector<uint32_t> params;
  std::vector<uint32_t> tables;
  uint32_t variables = 0;  // a bit for each Variable
};

}  // namespace gpuprim::expression
