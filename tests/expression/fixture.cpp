#include "fixture.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "rules.hpp"

namespace gpuprim::expression::test {
namespace {

std::string show_constant(const gpuprim_node& node) {
  if (node.type == GPUPRIM_BOOL) return node.value != 0 ? "true" : "false";
  std::string number = std::to_string(node.value);
  if (is_signed(node.type)) {
    const uint32_t spare = 64 - 8 * field_size(node.type);
    number = std::to_string(static_cast<int64_t>(node.value << spare) >> spare);
  } else if (is_float(node.type)) {
    std::array<char, 16> digits{};
    number = "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), node.value, 16).ptr);
  }
  return concat(number, ":", describe(node.type));
}

std::string show_node(const gpuprim_function& function, uint32_t id) {
  const gpuprim_node& node = function.nodes[id];
  const Rule& rule = rule_of(node);
  if (node.opcode == GPUPRIM_NODE_CONSTANT) return show_constant(node);
  std::string text(node.opcode == GPUPRIM_NODE_CAST ? scalar_name(node.type) : rule.name);
  if (node.opcode == GPUPRIM_NODE_BITCAST) text += concat("<", scalar_name(node.type), ">");
  if (node.opcode <= GPUPRIM_NODE_LOAD && node.opcode != GPUPRIM_NODE_INDEX) text += std::to_string(node.value);
  for (uint32_t k = 0; k < rule.argument_count; ++k) {
    text += concat(k == 0 ? "(" : ", ", show_node(function, node.args[k]));
  }
  return rule.argument_count == 0 ? text : text + ")";
}

FieldType type_named(std::string_view name) {
  if (name.starts_with("opaque")) return GPUPRIM_OPAQUE(std::stoul(std::string(name.substr(6))));
  FieldType type = GPUPRIM_BOOL;
  while (scalar_name(type) != name) ++type;
  return type;
}

}  // namespace

FieldTypes types(std::string_view names) {
  FieldTypes result;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    result.push_back(type_named(name));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return result;
}

void check_rules(const gpuprim_function& function) {
  const std::string fault = broken_rule(function);
  CHECK_MESSAGE(fault.empty(), fault);
}

std::string show(const Builder& builder, const Value& results) {
  const Function function = builder.finish(results);
  const gpuprim_function view = function.view();
  check_rules(view);
  std::string text;
  for (const uint32_t result : std::span(view.results, view.result_count)) {
    text += concat(text.empty() ? "" : ", ", show_node(view, result));
  }
  return text;
}

std::string code(std::string_view text, const Names& names, std::string_view wanted, Broadcast broadcast) {
  Builder builder;
  ColumnScope scope(builder, names);
  try {
    const Tree tree = parse("op", text);
    return show(builder, wanted.empty() ? emit(*tree, builder, scope)
                                        : emit_as(*tree, builder, scope, types(wanted), broadcast));
  } catch (const Error& error) {
    if (error.status() != GPUPRIM_ERROR_EXPRESSION) throw;
    return error.what();
  }
}

std::string type_of(std::string_view text, std::string_view x) {
  Builder builder;
  ColumnScope scope(builder, {.x = types(x)});
  const Value value = emit(*parse("op", text), builder, scope);
  check_rules(builder.finish(value).view());
  return describe(types_of(value));
}

}  // namespace gpuprim::expression::test
