// What a source reads at its own index and beside it. Kernels load runs of these values at once, and hand them to it.
#pragma once

#include <algorithm>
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

  // Whether the source computes from its columns, and the first fields of an item can hold their values meanwhile. A
  // kernel may then do other work between the loads and their first use.
  bool can_defer = false;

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
    can_defer = neighbours.empty() && fits_in_item(source) && computes_from_columns(source);
  }

 private:
  [[nodiscard]] bool fits_in_item(const gpuprim_function& source) const {
    return std::ranges::all_of(plugin::nodes_of(source), [&](const gpuprim_node& node) {
      if (node.opcode != GPUPRIM_NODE_ITEM) return true;
      const auto field = static_cast<uint32_t>(std::distance(columns.begin(), columns.find(node.value)));
      return field < source.result_count && plugin::result_node(source, field).type == node.type;
    });
  }

  [[nodiscard]] bool computes_from_columns(const gpuprim_function& source) const {
    return std::ranges::any_of(plugin::results_of(source).first(columns.size()),
                               [&](uint32_t result) { return source.nodes[result].opcode != GPUPRIM_NODE_ITEM; });
  }
};

}  // namespace gpuprim::gpu
