// A gpuprim_function whose nodes are bound to the call's columns and params, and to compiled loops.
#pragma once

#include <vector>

#include "block.hpp"
#include "call.hpp"
#include "loops.hpp"

namespace gpuprim::cpu {

struct Step {
  gpuprim_node node;
  Loop loop;              // leaves, LOAD and SELECT have only its arity
  gpuprim_column column;  // for ITEM and LOAD
  FieldSet needed_by;     // the results that depend on it
  bool varies;            // with the index or an operand
};

// Shared by the threads of a call, each of which runs it with an Evaluator of its own.
class Program {
 public:
  Program() = default;
  // Refuses a function with a node that the plugin does not know.
  Program(const Call& call, const gpuprim_function& function);

  [[nodiscard]] bool is_present() const { return type_.field_count() != 0; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const Block& type() const { return type_; }
  [[nodiscard]] uint32_t result(uint32_t field) const { return results_[field]; }
  [[nodiscard]] bool is_index(uint32_t field) const { return steps_[result(field)].node.opcode == GPUPRIM_NODE_INDEX; }

  // For a program that gives positions: makes a result, or the one after the last, the index.
  void set_to_index(uint32_t field);

  // For a program that gives positions: one whose result k is what columns[k] holds at position k.
  [[nodiscard]] Program loading(std::span<const gpuprim_column> columns) const;

 private:
  void add_step(const gpuprim_node& node, const gpuprim_column& column = {});
  void set_result(uint32_t field, uint32_t step);

  std::vector<Step> steps_;
  std::array<uint32_t, kMaxFields> results_{};
  Block type_;
};

// Refuses a type that does not fit in an Item.
void require_operand(const Block& type);

}  // namespace gpuprim::cpu
