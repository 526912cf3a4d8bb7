#include "plugins/common/node_names.hpp"

#include <array>

#include "support/plugin_side.hpp"

namespace gpuprim::gpu {

namespace {

constexpr uint32_t division = 24;
constexpr uint32_t series = 40;

constexpr auto names = std::to_array<NodeName>({
    {GPUPRIM_NODE_CAST, "cast", 1, 1},
    {GPUPRIM_NODE_BITCAST, "bit_cast", 1, 0},
    {GPUPRIM_NODE_SELECT, "select", 3, 1},
    {GPUPRIM_NODE_ADD, "add", 2, 1},
    {GPUPRIM_NODE_SUB, "sub", 2, 1},
    {GPUPRIM_NODE_MUL, "mul", 2, 1},
    {GPUPRIM_NODE_DIV, "div", 2, division},
    {GPUPRIM_NODE_REM, "rem", 2, division},
    {GPUPRIM_NODE_NEG, "neg", 1, 1},
    {GPUPRIM_NODE_ABS, "abs", 1, 1},
    {GPUPRIM_NODE_MIN, "min", 2, 2},
    {GPUPRIM_NODE_MAX, "max", 2, 2},
    {GPUPRIM_NODE_AND, "bit_and", 2, 1},
    {GPUPRIM_NODE_OR, "bit_or", 2, 1},
    {GPUPRIM_NODE_XOR, "bit_xor", 2, 1},
    {GPUPRIM_NODE_NOT, "bit_not", 1, 1},
    {GPUPRIM_NODE_SHL, "shl", 2, 1},
    {GPUPRIM_NODE_SHR, "shr", 2, 1},
    {GPUPRIM_NODE_POPCOUNT, "popcount", 1, 1},
    {GPUPRIM_NODE_CLZ, "clz", 1, 1},
    {GPUPRIM_NODE_CTZ, "ctz", 1, 2},
    {GPUPRIM_NODE_BIT_REVERSE, "bit_reverse", 1, 1},
    {GPUPRIM_NODE_EQ, "eq", 2, 1},
    {GPUPRIM_NODE_NE, "ne", 2, 1},
    {GPUPRIM_NODE_LT, "lt", 2, 1},
    {GPUPRIM_NODE_LE, "le", 2, 1},
    {GPUPRIM_NODE_FMA, "fma", 3, 1},
    {GPUPRIM_NODE_SQRT, "sqrt", 1, 8},
    {GPUPRIM_NODE_FLOOR, "floor", 1, 1},
    {GPUPRIM_NODE_CEIL, "ceil", 1, 1},
    {GPUPRIM_NODE_TRUNC, "trunc", 1, 1},
    {GPUPRIM_NODE_RINT, "rint", 1, 1},
    {GPUPRIM_NODE_EXP, "exp", 1, series},
    {GPUPRIM_NODE_EXP2, "exp2", 1, series},
    {GPUPRIM_NODE_LOG, "log", 1, series},
    {GPUPRIM_NODE_LOG2, "log2", 1, series},
    {GPUPRIM_NODE_POW, "pow", 2, series},
    {GPUPRIM_NODE_SIN, "sin", 1, series},
    {GPUPRIM_NODE_COS, "cos", 1, series},
    {GPUPRIM_NODE_TAN, "tan", 1, series},
    {GPUPRIM_NODE_TANH, "tanh", 1, series},
    {GPUPRIM_NODE_ATAN2, "atan2", 2, series},
});

}  // namespace

const NodeName& node_name(uint32_t opcode) {
  for (const NodeName& name : names) {
    if (name.opcode == opcode) return name;
  }
  fail(GPUPRIM_ERROR_UNSUPPORTED, "this plugin is too old for opcode ", opcode, "; update it");
}

uint32_t arity_of(uint32_t opcode) {
  if (opcode < GPUPRIM_NODE_CAST) return opcode == GPUPRIM_NODE_LOAD ? 1 : 0;
  return node_name(opcode).arity;
}

uint32_t cost_of(const gpuprim_function& function) {
  uint32_t cost = 0;
  for (const gpuprim_node& node : plugin::nodes_of(function)) {
    if (node.opcode < GPUPRIM_NODE_CAST) {
      cost += node.opcode == GPUPRIM_NODE_LOAD ? 4 : 0;
      continue;
    }
    const uint32_t own = node_name(node.opcode).cost;
    const bool by_constant = own == division && function.nodes[node.args[1]].opcode == GPUPRIM_NODE_CONSTANT;
    cost += by_constant ? 4 : own;
  }
  return cost;
}

}  // namespace gpuprim::gpu
