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

bool sums_f32(const gpuprim_function& op) {
  for (uint32_t field = 0; field < op.result_count; ++field) {
    const gpuprim_node& sum = plugin::result_node(op, field);
    if (sum.opcode != GPUPRIM_NODE_ADD || sum.type != GPUPRIM_F32) return false;
    if (!is_field_of_either(op.nodes[sum.args[0]], field) || !is_field_of_either(op.nodes[sum.args[1]], field))
      return false;
  }
  return plugin::is_present(op);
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
