#include "api/formula.hpp"

#include <algorithm>

#include "api/boundary.hpp"
#include "api/expression/expression.hpp"

namespace gpuprim {
namespace {

// Columns and params together. The builder bounds the nodes.
constexpr size_t most_arguments = 1024;

bool takes_one_argument(uint32_t opcode) {
  switch (opcode) {
    case GPUPRIM_NODE_NEG:
    case GPUPRIM_NODE_ABS:
    case GPUPRIM_NODE_NOT:
    case GPUPRIM_NODE_POPCOUNT:
    case GPUPRIM_NODE_CLZ:
    case GPUPRIM_NODE_CTZ:
    case GPUPRIM_NODE_BIT_REVERSE:
      return true;
    default:
      return opcode >= GPUPRIM_NODE_SQRT && opcode != GPUPRIM_NODE_POW && opcode != GPUPRIM_NODE_ATAN2;
  }
}

using Made = SmallVector<Node, 64>;

// Makes a node that names no column or param again, on the arguments in `made`.
Node remake(Builder& builder, const gpuprim_node& node, const Made& made) {
  const auto argument = [&](size_t number) { return made[node.args[number]]; };
  switch (node.opcode) {
    case GPUPRIM_NODE_CONSTANT:
      return builder.constant(node.type, node.value);
    case GPUPRIM_NODE_INDEX:
      return builder.index();
    case GPUPRIM_NODE_OPERAND_A:
      return builder.operand_a(node.type, static_cast<uint32_t>(node.value));
    case GPUPRIM_NODE_OPERAND_B:
      return builder.operand_b(node.type, static_cast<uint32_t>(node.value));
    case GPUPRIM_NODE_CAST:
      return builder.cast(argument(0), node.type);
    case GPUPRIM_NODE_BITCAST:
      return builder.bitcast(argument(0), node.type);
    case GPUPRIM_NODE_SELECT:
      return builder.select(argument(0), argument(1), argument(2));
    case GPUPRIM_NODE_FMA:
      return builder.fma(argument(0), argument(1), argument(2));
    default:
      if (takes_one_argument(node.opcode)) return builder.unary(node.opcode, argument(0));
      return builder.binary(node.opcode, argument(0), argument(1));
  }
}

bool is_direct(const Column& column) { return column.storage && !column.path; }

}  // namespace

FieldTypes Formula::types() const {
  FieldTypes types;
  for (const uint32_t result : results) types.push_back(nodes[result].type);
  return types;
}

bool Formula::is_lowered() const {
  return std::ranges::all_of(columns, [](const Column& column) { return is_direct(column); });
}

bool Formula::is_plain() const {
  const auto is_item = [](const gpuprim_node& node) { return node.opcode == GPUPRIM_NODE_ITEM; };
  return is_lowered() && std::ranges::all_of(nodes, is_item);
}

void Formula::append_leaf(const gpuprim_node& leaf) {
  results.push_back(static_cast<uint32_t>(nodes.size()));
  nodes.push_back(leaf);
}

void Formula::append_item(Column column) {
  append_leaf({.opcode = GPUPRIM_NODE_ITEM, .type = column.type, .value = columns.size()});
  columns.push_back(std::move(column));
}

void Composer::check_room() const {
  if (columns_.size() + params_.size() < most_arguments) return;
  refuse("views are nested too deeply: together they need over ", most_arguments,
         " arrays and numbers; write one of them out with gpuprim_copy");
}

Node Composer::param(FieldType type, uint64_t bits, const void* identity) {
  const auto is_same = [&](const Param& param) {
    return identity != nullptr && param.identity == identity && param.bits == bits;
  };
  const auto slot = static_cast<uint32_t>(std::find_if(params_.begin(), params_.end(), is_same) - params_.begin());
  if (slot == params_.size()) {
    check_room();
    params_.push_back({bits, identity});
  }
  return builder_.param(type, slot);
}

uint32_t Composer::slot_of(const Column& column, bool itemwise) {
  for (uint32_t slot = 0; slot < columns_.size(); ++slot) {
    if (columns_[slot].identity == &column && columns_[slot].column.itemwise == itemwise) return slot;
  }
  check_room();
  Column& added = columns_.emplace_back(Slot{column, &column}).column;
  added.itemwise = itemwise;
  if (!itemwise) added.path = nullptr;
  return static_cast<uint32_t>(columns_.size() - 1);
}

Node Composer::counter(uint64_t length) {
  columns_.push_back({Column{.stride = 1, .length = length, .type = GPUPRIM_I64}, nullptr});
  return builder_.item(GPUPRIM_I64, static_cast<uint32_t>(columns_.size() - 1));
}

Node Composer::position(const Column& column, Node index) {
  if (!column.path) return index;
  const auto number_at = [&](const int64_t& value) { return number(static_cast<uint64_t>(value), &value); };
  for (const Grid& grid : *column.path) {
    Node sum = number_at(grid.first);
    for (uint32_t axis = grid.rank - 1; axis > 0; --axis) {
      const Node extent = number_at(grid.shape[axis]);
      const Node rest = builder_.binary(GPUPRIM_NODE_DIV, index, extent);
      const Node digit = builder_.subtract(index, builder_.multiply(rest, extent));
      sum = builder_.add(sum, builder_.multiply(digit, number_at(grid.strides[axis])));
      index = rest;
    }
    index = builder_.add(sum, builder_.multiply(index, number_at(grid.strides[0])));
  }
  return index;
}

Node Composer::read(const Column& column, Node index) {
  const Node at = position(column, index);
  if (column.storage) return builder_.load(column.type, slot_of(column, false), at);
  if (column.offset == 0 && column.stride == 1) return at;
  const Node scaled = builder_.multiply(at, number(static_cast<uint64_t>(column.stride), &column.stride));
  return builder_.add(scaled, number(static_cast<uint64_t>(column.offset), &column.offset));
}

template <class Item>
Value Composer::replay(const Formula& formula, const Item& item, const Value* a, const Value* b, const Node* index) {
  Made made;
  for (const gpuprim_node& node : formula.nodes) {
    if (node.opcode == GPUPRIM_NODE_ITEM) {
      made.push_back(item(formula.columns[node.value]));
    } else if (node.opcode == GPUPRIM_NODE_LOAD) {
      made.push_back(builder_.load(node.type, slot_of(formula.columns[node.value], false), made[node.args[0]]));
    } else if (node.opcode == GPUPRIM_NODE_PARAM) {
      made.push_back(param(node.type, formula.params[node.value], &formula.params[node.value]));
    } else if (node.opcode == GPUPRIM_NODE_OPERAND_A && a != nullptr) {
      made.push_back((*a)[static_cast<uint32_t>(node.value)]);
    } else if (node.opcode == GPUPRIM_NODE_OPERAND_B && b != nullptr) {
      made.push_back((*b)[static_cast<uint32_t>(node.value)]);
    } else if (node.opcode == GPUPRIM_NODE_INDEX && index != nullptr) {
      made.push_back(*index);
    } else {
      made.push_back(remake(builder_, node, made));
    }
  }
  Value value;
  for (const uint32_t result : formula.results) value.push_back(made[result]);
  return value;
}

Value Composer::items(const Formula& formula) {
  return replay(formula, [&](const Column& column) { return builder_.item(column.type, slot_of(column, true)); });
}

Value Composer::lowered_items(const Formula& formula) {
  return replay(formula, [&](const Column& column) {
    return is_direct(column) ? builder_.item(column.type, slot_of(column, true)) : read(column, builder_.index());
  });
}

Value Composer::items_at(const Formula& formula, Node index) {
  return replay(formula, [&](const Column& column) { return read(column, index); }, nullptr, nullptr, &index);
}

Value Composer::apply(const Formula& formula, const Value& a, const Value& b) {
  const auto item = [&](const Column& column) { return builder_.item(column.type, slot_of(column, true)); };
  return replay(formula, item, &a, &b);
}

// Columns and params are numbered in the order of their first use, so equal code gives an equal formula.
Formula Composer::finish(const Value& results) const {
  Formula formula;
  builder_.finish(results, formula.nodes, formula.results);
  if (columns_.empty() && params_.empty()) return formula;

  constexpr uint64_t unused = UINT64_MAX;
  SmallVector<uint64_t, 32> renumbered(columns_.size() + params_.size(), unused);
  const auto renumber = [&](gpuprim_node& node, size_t first, auto& kept, const auto& element) {
    uint64_t& number = renumbered[first + node.value];
    if (number == unused) {
      number = kept.size();
      kept.push_back(element);
    }
    node.value = number;
  };
  for (gpuprim_node& node : formula.nodes) {
    if (node.opcode == GPUPRIM_NODE_ITEM || node.opcode == GPUPRIM_NODE_LOAD) {
      renumber(node, 0, formula.columns, columns_[node.value].column);
    } else if (node.opcode == GPUPRIM_NODE_PARAM) {
      renumber(node, columns_.size(), formula.params, params_[node.value].bits);
    }
  }
  return formula;
}

Formula joined(const Formula& first, const Formula& second) {
  if (!first || !second) return first ? first : second;
  Composer composer;
  Value fields = composer.items(first);
  fields.append(composer.items(second));
  return composer.finish(fields);
}

Formula index_as(FieldType type) {
  return compose([&](Composer&, Builder& builder) { return builder.cast(builder.index(), type); });
}

Formula converted(const Formula& formula, const FieldTypes& types, std::string_view name) {
  if (formula.types() == types) return formula;
  Composer composer;
  return composer.finish(expression::convert(composer.builder(), composer.items(formula), types, name));
}

}  // namespace gpuprim
