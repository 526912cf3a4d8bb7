// How generated code spells the nodes of plugin.h: each is a call of a function that the kernel files define.
#pragma once

#include <gpuprim/plugin.h>

#include <string_view>

namespace gpuprim::gpu {

struct NodeName {
  uint32_t opcode;
  std::string_view name;
  uint32_t arity;
  uint32_t cost;  // roughly, in instructions
};

// For any opcode but a leaf. Refuses one that it does not know.
const NodeName& node_name(uint32_t opcode);

// How many arguments the node has.
uint32_t arity_of(uint32_t opcode);

// Roughly, in instructions.
uint32_t cost_of(const gpuprim_function& function);

}  // namespace gpuprim::gpu
