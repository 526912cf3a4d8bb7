// What a source reads at its own index and beside it. Kernels load runs of these values at once, and hand them to it.
#pragma once

#include <map>
#include <set>

#include "support/plugin_side.hpp"

namespace gpuprim::gpu {

struct SourceReads {
  // The value before or after an item's, in a column that is also read at the index. It is zero outside the column.
  struct Neighbour {
    uint64_t column;
    int step;  // -1 or 1

    // Whether that of item k of a run is in the run too.
    [[nodiscard]] bool is_within(uint32_t k, uint32_t run) const { return step < 0 ? k != 0 : k + 1 != run; }
  };

  std::set<uint64_t> columns;
  std::map<uint32_t, Neighbour> neighbours;  // by the number of their node

  SourceReads() = default;
  explicit SourceReads(const gpuprim_function& source) {
    const auto nodes = plugin::nodes_of(source);
    for (const gpuprim_node& node : nodes) {
      if (node.opcode == GPUPRIM_NODE_ITEM) columns.insert(node.value);
    }
    for (uint32_t number = 0; number < nodes.size(); ++number) {
      const gpuprim_node& load = nodes[number];
      if (load.opcode != GPUPRIM_NODE_LOAD || !columns.contains(load.value)) continue;
      const gpuprim_node& place = nodes[load.args[0]];
      if (place.opcode != GPUPRIM_NODE_ADD && place.opcode != GPUPRIM_NODE_SUB) continue;
      const gpuprim_node& step = nodes[place.args[1]];
      if (nodes[place.args[0]].opcode == GPUPRIM_NODE_INDEX && step.opcode == GPUPRIM_NODE_CONSTANT &&
          step.value == 1) {
        neighbours[number] = {load.value, place.opcode == GPUPRIM_NODE_ADD ? 1 : -1};
      }
    }
  }
};

}  // namespace gpuprim::gpu
