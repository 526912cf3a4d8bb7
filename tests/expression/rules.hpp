// The rules of plugin.h for functions, written apart from the builder that must keep them.
#pragma once

#include <gpuprim/plugin.h>

#include <string>
#include <string_view>

namespace gpuprim::expression::test {

// The types that an opcode computes on.
enum class Domain { leaf, special, number, logic, integer, comparison, real };

struct Rule {
  uint32_t opcode;
  std::string_view name;
  uint32_t argument_count;
  Domain domain;
};

const Rule& rule_of(const gpuprim_node& node);

// Empty if the function keeps them all.
std::string broken_rule(const gpuprim_function& function);

}  // namespace gpuprim::expression::test
