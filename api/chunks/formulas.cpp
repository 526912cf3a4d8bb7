#include "api/chunks/formulas.hpp"

namespace gpuprim::chunks {

Formula part_of(Formula formula, Span span) {
  for (gpuprim_node& node : formula.nodes) {
    if (node.opcode != GPUPRIM_NODE_INDEX) continue;
    node = {.opcode = GPUPRIM_NODE_ITEM, .type = GPUPRIM_I64, .value = formula.columns.size()};
    formula.columns.push_back({.stride = 1, .length = span.end(), .type = GPUPRIM_I64});
  }
  reindex(formula.columns, {.first = static_cast<int64_t>(span.first)}, span.length);
  return formula;
}

Formula some_fields(const Formula& formula, uint32_t first, uint32_t count) {
  if (count == 0) return {};
  return compose([&](Composer& composer, Builder&) { return composer.items(formula).slice(first, count); });
}

Formula shifted_indices(const Formula& indices, uint64_t first) {
  return compose([&](Composer& composer, Builder& builder) {
    const Node index = composer.items(indices)[0];
    const Node shifted = builder.add(index, composer.param(index.type, first));
    return builder.select(builder.equal(index, builder.constant(index.type, UINT64_MAX)), index, shifted);
  });
}

}  // namespace gpuprim::chunks
