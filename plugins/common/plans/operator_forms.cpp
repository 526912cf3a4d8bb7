#include "plugins/common/plans/operator_forms.hpp"

#include "plugins/common/node_names.hpp"

namespace gpuprim::gpu {

namespace {

bool is_field(const gpuprim_node& node, uint32_t operand, uint32_t field) {
  return node.opcode == operand && node.value == field;
}

bool is_field_of_either(const gpuprim_node& node, uint32_t field) {
  return is_field(node, GPUPRIM_NODE_OPERAND_A, field) || is_field(node, GPUPRIM_NODE_OPERAND_B, field);
}

// Whether the result is the second operand's field if some test is true.
bool selects_second(const gpuprim_function& op, uint32_t field) {
  const gpuprim_node& result = plugin::result_node(op, field);
  return result.opcode == GPUPRIM_NODE_SELECT && is_field(op.nodes[result.args[1]], GPUPRIM_NODE_OPERAND_B, field);
}

// How often nodes take that field, of an operand or of the result, as an argument.
uint32_t count_uses(const gpuprim_function& op, uint32_t field) {
  uint32_t uses = 0;
  for (const gpuprim_node& node : plugin::nodes_of(op)) {
    for (const uint32_t argument : std::span(node.args, arity_of(node.opcode))) {
      uses += is_field_of_either(op.nodes[argument], field) || argument == op.results[field] ? 1 : 0;
    }
  }
  return uses;
}

}  // namespace

gpuprim_function test_of_choice(const gpuprim_function& op) {
  const uint32_t* test = plugin::result_node(op, 0).args;
  for (uint32_t field = 0; field < op.result_count; ++field) {
    const uint32_t* args = plugin::result_node(op, field).args;
    if (!selects_second(op, field) || args[0] != *test) return {};
    if (!is_field(op.nodes[args[2]], GPUPRIM_NODE_OPERAND_A, field)) return {};
  }
  return {op.nodes, test, *test + 1, 1};
}

bool adds_or_compares_f32(const gpuprim_function& op) {
  bool found = false;
  for (const gpuprim_node& node : plugin::nodes_of(op)) {
    switch (node.opcode) {
      case GPUPRIM_NODE_ADD:
      case GPUPRIM_NODE_SUB:
      case GPUPRIM_NODE_MIN:
      case GPUPRIM_NODE_MAX:
      case GPUPRIM_NODE_LT:
      case GPUPRIM_NODE_LE:
        found |= op.nodes[node.args[0]].type == GPUPRIM_F32;
        break;
      case GPUPRIM_NODE_OPERAND_A:
      case GPUPRIM_NODE_OPERAND_B:
      case GPUPRIM_NODE_SELECT:
      case GPUPRIM_NODE_NEG:
      case GPUPRIM_NODE_ABS:
        if (node.type == GPUPRIM_F64) return false;
        break;
      default:
        if (is_float(node.type)) return false;
    }
  }
  return found;
}

bool sums_narrow_integer(const gpuprim_function& op) {
  if (op.result_count != 1) return false;
  const gpuprim_node& sum = plugin::result_node(op, 0);
  if (sum.opcode != GPUPRIM_NODE_ADD || !is_integer(sum.type) || field_size(sum.type) > 2) return false;
  const gpuprim_node& left = op.nodes[sum.args[0]];
  const gpuprim_node& right = op.nodes[sum.args[1]];
  return is_field_of_either(left, 0) && is_field_of_either(right, 0) && left.opcode != right.opcode;
}

bool restarts_at_flags(const gpuprim_function& op) {
  const uint32_t flag = op.result_count - 1;
  const gpuprim_node& either = plugin::result_node(op, flag);
  if (flag == 0 || either.type != GPUPRIM_BOOL || either.opcode != GPUPRIM_NODE_OR) return false;
  if (!is_field(op.nodes[either.args[0]], GPUPRIM_NODE_OPERAND_A, flag)) return false;
  if (!is_field(op.nodes[either.args[1]], GPUPRIM_NODE_OPERAND_B, flag)) return false;
  for (uint32_t field = 0; field < flag; ++field) {
    const uint32_t* args = plugin::result_node(op, field).args;
    if (!selects_second(op, field) || args[0] != either.args[1]) return false;
  }
  return count_uses(op, flag) == flag + 2;
}

gpuprim_function last_field(const gpuprim_function& function) {
  return {function.nodes, function.results + function.result_count - 1, function.node_count, 1};
}

gpuprim_function without_last_field(const gpuprim_function& function) {
  if (!plugin::is_present(function)) return function;
  return {function.nodes, function.results, function.node_count, function.result_count - 1};
}

UnflaggedOperator::UnflaggedOperator(const gpuprim_function& op) : fields_(op.result_count - 1) {
  for (const gpuprim_node& node : plugin::nodes_of(op)) {
    const bool is_flag = is_field_of_either(node, fields_);
    nodes_.push_back(is_flag ? gpuprim_node{GPUPRIM_NODE_CONSTANT, GPUPRIM_BOOL} : node);
  }
  for (uint32_t field = 0; field < fields_; ++field) results_.at(field) = plugin::result_node(op, field).args[2];
}

}  // namespace gpuprim::gpu
