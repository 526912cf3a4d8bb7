#include "rules.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "api/expression/value.hpp"

namespace gpuprim::expression::test {
namespace {

constexpr auto rules = std::to_array<Rule>({
    {GPUPRIM_NODE_CONSTANT, "", 0, Domain::leaf},
    {GPUPRIM_NODE_PARAM, "p", 0, Domain::leaf},
    {GPUPRIM_NODE_INDEX, "i", 0, Domain::leaf},
    {GPUPRIM_NODE_OPERAND_A, "a", 0, Domain::leaf},
    {GPUPRIM_NODE_OPERAND_B, "b", 0, Domain::leaf},
    {GPUPRIM_NODE_ITEM, "x", 0, Domain::leaf},
    {GPUPRIM_NODE_LOAD, "load", 1, Domain::special},
    {GPUPRIM_NODE_CAST, "cast", 1, Domain::special},
    {GPUPRIM_NODE_BITCAST, "bits", 1, Domain::special},
    {GPUPRIM_NODE_SELECT, "select", 3, Domain::special},
    {GPUPRIM_NODE_ADD, "add", 2, Domain::number},
    {GPUPRIM_NODE_SUB, "sub", 2, Domain::number},
    {GPUPRIM_NODE_MUL, "mul", 2, Domain::number},
    {GPUPRIM_NODE_DIV, "div", 2, Domain::number},
    {GPUPRIM_NODE_REM, "rem", 2, Domain::number},
    {GPUPRIM_NODE_NEG, "neg", 1, Domain::number},
    {GPUPRIM_NODE_ABS, "abs", 1, Domain::number},
    {GPUPRIM_NODE_MIN, "min", 2, Domain::number},
    {GPUPRIM_NODE_MAX, "max", 2, Domain::number},
    {GPUPRIM_NODE_AND, "and", 2, Domain::logic},
    {GPUPRIM_NODE_OR, "or", 2, Domain::logic},
    {GPUPRIM_NODE_XOR, "xor", 2, Domain::logic},
    {GPUPRIM_NODE_NOT, "not", 1, Domain::logic},
    {GPUPRIM_NODE_SHL, "shl", 2, Domain::integer},
    {GPUPRIM_NODE_SHR, "shr", 2, Domain::integer},
    {GPUPRIM_NODE_POPCOUNT, "popcount", 1, Domain::integer},
    {GPUPRIM_NODE_CLZ, "clz", 1, Domain::integer},
    {GPUPRIM_NODE_CTZ, "ctz", 1, Domain::integer},
    {GPUPRIM_NODE_BIT_REVERSE, "bit_reverse", 1, Domain::integer},
    {GPUPRIM_NODE_EQ, "eq", 2, Domain::comparison},
    {GPUPRIM_NODE_NE, "ne", 2, Domain::comparison},
    {GPUPRIM_NODE_LT, "lt", 2, Domain::comparison},
    {GPUPRIM_NODE_LE, "le", 2, Domain::comparison},
    {GPUPRIM_NODE_FMA, "fma", 3, Domain::real},
    {GPUPRIM_NODE_SQRT, "sqrt", 1, Domain::real},
    {GPUPRIM_NODE_FLOOR, "floor", 1, Domain::real},
    {GPUPRIM_NODE_CEIL, "ceil", 1, Domain::real},
    {GPUPRIM_NODE_TRUNC, "trunc", 1, Domain::real},
    {GPUPRIM_NODE_RINT, "rint", 1, Domain::real},
    {GPUPRIM_NODE_EXP, "exp", 1, Domain::real},
    {GPUPRIM_NODE_EXP2, "exp2", 1, Domain::real},
    {GPUPRIM_NODE_LOG, "log", 1, Domain::real},
    {GPUPRIM_NODE_LOG2, "log2", 1, Domain::real},
    {GPUPRIM_NODE_POW, "pow", 2, Domain::real},
    {GPUPRIM_NODE_SIN, "sin", 1, Domain::real},
    {GPUPRIM_NODE_COS, "cos", 1, Domain::real},
    {GPUPRIM_NODE_TAN, "tan", 1, Domain::real},
    {GPUPRIM_NODE_TANH, "tanh", 1, Domain::real},
    {GPUPRIM_NODE_ATAN2, "atan2", 2, Domain::real},
});

bool is_in(Domain domain, FieldType type) {
  const bool is_real = type == GPUPRIM_F32 || type == GPUPRIM_F64;
  if (domain == Domain::real) return is_real;
  if (domain == Domain::logic) return is_integer(type) || type == GPUPRIM_BOOL;
  return is_integer(type) || (is_real && domain != Domain::integer);
}

bool is_sound_leaf(const gpuprim_node& node) {
  if (node.opcode == GPUPRIM_NODE_INDEX) return node.type == GPUPRIM_I64;
  if (node.opcode != GPUPRIM_NODE_CONSTANT) return is_scalar(node.type) || node.opcode == GPUPRIM_NODE_ITEM;
  if (is_opaque(node.type)) return node.value == 0;
  if (node.type == GPUPRIM_BOOL) return node.value <= 1;
  return field_size(node.type) == 8 || node.value >> (8 * field_size(node.type)) == 0;
}

bool is_sound_special(const gpuprim_node& node, const FieldTypes& args) {
  const FieldType from = args[0];
  const FieldType to = node.type;
  if (node.opcode == GPUPRIM_NODE_LOAD) return from == GPUPRIM_I64;
  if (node.opcode == GPUPRIM_NODE_SELECT) return from == GPUPRIM_BOOL && args[1] == to && args[2] == to;
  if (!is_scalar(from) || !is_scalar(to) || from == to) return false;
  if (node.opcode == GPUPRIM_NODE_BITCAST) {
    return field_size(from) == field_size(to) && from != GPUPRIM_BOOL && to != GPUPRIM_BOOL;
  }
  return (!is_half(from) || to == GPUPRIM_F32) && (!is_half(to) || from == GPUPRIM_F32);
}

bool is_well_typed(const gpuprim_node& node, const FieldTypes& args) {
  const Domain domain = rule_of(node).domain;
  if (domain == Domain::leaf) return is_sound_leaf(node);
  if (domain == Domain::special) return is_sound_special(node, args);
  return std::all_of(args.begin(), args.end(), [&](FieldType type) { return type == args[0]; }) &&
         is_in(domain, args[0]) && node.type == (domain == Domain::comparison ? FieldType{GPUPRIM_BOOL} : args[0]);
}

}  // namespace

const Rule& rule_of(const gpuprim_node& node) {
  const auto matches = [&](const Rule& rule) { return rule.opcode == node.opcode; };
  return rules.at(std::find_if(rules.begin(), rules.end(), matches) - rules.begin());
}

std::string broken_rule(const gpuprim_function& function) {
  std::vector<bool> used(function.node_count);
  for (const uint32_t result : std::span(function.results, function.result_count)) used.at(result) = true;
  for (uint32_t id = function.node_count; id-- > 0;) {
    const gpuprim_node& node = function.nodes[id];
    const Rule& rule = rule_of(node);
    const auto it = [&](const char* fault) { return concat("node ", id, " with opcode ", node.opcode, ' ', fault); };
    FieldTypes args;
    for (const uint32_t arg : std::span(node.args).first(rule.argument_count)) {
      if (arg >= id) return it("comes before its argument");
      used[arg] = true;
      args.push_back(function.nodes[arg].type);
    }
    for (const uint32_t unused : std::span(node.args).subspan(rule.argument_count)) {
      if (unused != 0) return it("has an argument too many");
    }
    if (!used[id]) return it("is not used");
    if (!is_well_typed(node, args)) return it("has a wrong type");
  }
  return "";
}

}  // namespace gpuprim::expression::test
