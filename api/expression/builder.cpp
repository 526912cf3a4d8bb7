#include "api/expression/builder.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "api/expression/bits.hpp"

namespace gpuprim::expression {
namespace {

constexpr uint32_t no_node = UINT32_MAX;
constexpr size_t most_nodes_without_hashing = 32;

bool is_logic(uint32_t opcode) { return opcode >= GPUPRIM_NODE_AND && opcode <= GPUPRIM_NODE_NOT; }
constexpr bool is_comparison(uint32_t opcode) { return opcode >= GPUPRIM_NODE_EQ && opcode <= GPUPRIM_NODE_LE; }

constexpr uint32_t count_arguments(uint32_t opcode) {
  if (opcode < GPUPRIM_NODE_LOAD) return 0;
  switch (opcode) {
    case GPUPRIM_NODE_SELECT:
    case GPUPRIM_NODE_FMA:
      return 3;
    case GPUPRIM_NODE_ADD:
    case GPUPRIM_NODE_SUB:
    case GPUPRIM_NODE_MUL:
    case GPUPRIM_NODE_DIV:
    case GPUPRIM_NODE_REM:
    case GPUPRIM_NODE_MIN:
    case GPUPRIM_NODE_MAX:
    case GPUPRIM_NODE_AND:
    case GPUPRIM_NODE_OR:
    case GPUPRIM_NODE_XOR:
    case GPUPRIM_NODE_SHL:
    case GPUPRIM_NODE_SHR:
    case GPUPRIM_NODE_POW:
    case GPUPRIM_NODE_ATAN2:
      return 2;
    default:
      return is_comparison(opcode) ? 2 : 1;
  }
}

uint32_t argument_count(uint32_t opcode) {
  static constexpr auto counts = [] {
    std::array<uint8_t, GPUPRIM_NODE_ATAN2 + 1> table{};
    for (uint32_t each = 0; each < table.size(); ++each) table[each] = static_cast<uint8_t>(count_arguments(each));
    return table;
  }();
  return counts.at(opcode);
}

auto arguments_of(auto& node) { return std::span(node.args, argument_count(node.opcode)); }

bool computes_on(uint32_t opcode, FieldType type) {
  if (opcode >= GPUPRIM_NODE_FMA) return is_float(type);
  if (opcode >= GPUPRIM_NODE_AND && opcode < GPUPRIM_NODE_EQ) return is_integer(type) || type == GPUPRIM_BOOL;
  return opcode >= GPUPRIM_NODE_ADD && is_scalar(type);
}

[[noreturn, gnu::noinline]] void refuse_arguments(uint32_t opcode, FieldType type) {
  fail(GPUPRIM_ERROR_INTERNAL, "node ", opcode, " was given wrong arguments, of type ", type);
}

void require(bool well_typed, uint32_t opcode, FieldType type) {
  if (!well_typed) refuse_arguments(opcode, type);
}

bool same(const gpuprim_node& a, const gpuprim_node& b) {
  return a.opcode == b.opcode && a.value == b.value && a.args[0] == b.args[0] && a.args[1] == b.args[1] &&
         a.args[2] == b.args[2] && a.type == b.type;
}

uint64_t hash(const gpuprim_node& node) {
  const auto words = std::bit_cast<std::array<uint64_t, 4>>(node);
  uint64_t mixed = (words[0] ^ std::rotl(words[1], 12) ^ std::rotl(words[2], 28)) * 0x9E3779B97F4A7C15U;
  mixed = (std::rotl(mixed, 32) ^ words[3]) * 0xBF58476D1CE4E5B9U;
  return mixed >> 32U ^ mixed >> 47U;
}

}  // namespace

Node Builder::constant(FieldType type, uint64_t bits) {
  require(is_scalar(type) || bits == 0, GPUPRIM_NODE_CONSTANT, type);
  return make(GPUPRIM_NODE_CONSTANT, type, {}, is_scalar(type) ? bits & all_bits(type) : 0);
}

Node Builder::real(FieldType type, double value) {
  require(is_float(type), GPUPRIM_NODE_CONSTANT, type);
  return constant(type, real_bits(type, value));
}

Node Builder::param(FieldType type, uint32_t slot) { return make(GPUPRIM_NODE_PARAM, type, {}, slot); }
Node Builder::index() { return make(GPUPRIM_NODE_INDEX, GPUPRIM_I64, {}); }
Node Builder::operand_a(FieldType type, uint32_t field) { return make(GPUPRIM_NODE_OPERAND_A, type, {}, field); }
Node Builder::operand_b(FieldType type, uint32_t field) { return make(GPUPRIM_NODE_OPERAND_B, type, {}, field); }
Node Builder::item(FieldType type, uint32_t column) { return make(GPUPRIM_NODE_ITEM, type, {}, column); }

Value Builder::operand_a(const FieldTypes& types) {
  Value value;
  for (const FieldType type : types) value.push_back(operand_a(type, value.size()));
  return value;
}

Value Builder::operand_b(const FieldTypes& types) {
  Value value;
  for (const FieldType type : types) value.push_back(operand_b(type, value.size()));
  return value;
}

Node Builder::load(FieldType type, uint32_t column, Node position) {
  require(position.type == GPUPRIM_I64, GPUPRIM_NODE_LOAD, position.type);
  return make(GPUPRIM_NODE_LOAD, type, {position}, column);
}

Node Builder::cast(Node value, FieldType type) {
  if (value.type == type) return value;
  require(is_scalar(value.type) && is_scalar(type), GPUPRIM_NODE_CAST, value.type);
  if ((is_half(value.type) && type != GPUPRIM_F32) || (is_half(type) && value.type != GPUPRIM_F32)) {
    return cast(cast(value, GPUPRIM_F32), type);
  }
  if (const auto bits = constant_bits(value); bits && !is_float(value.type) && !is_float(type)) {
    return type == GPUPRIM_BOOL ? boolean(*bits != 0) : constant(type, extend(value.type, *bits));
  }
  return make(GPUPRIM_NODE_CAST, type, {value});
}

Node Builder::bitcast(Node value, FieldType type) {
  if (value.type == type) return value;
  const auto is_number = [](FieldType t) { return is_integer(t) || is_float(t); };
  require(is_number(value.type) && is_number(type) && field_size(value.type) == field_size(type), GPUPRIM_NODE_BITCAST,
          value.type);
  if (const auto bits = constant_bits(value)) return constant(type, *bits);
  return make(GPUPRIM_NODE_BITCAST, type, {value});
}

Node Builder::select(Node condition, Node if_true, Node if_false) {
  require(condition.type == GPUPRIM_BOOL && if_true.type == if_false.type, GPUPRIM_NODE_SELECT, if_true.type);
  if (const auto bits = constant_bits(condition)) return *bits != 0 ? if_true : if_false;
  if (if_true == if_false) return if_true;
  return make(GPUPRIM_NODE_SELECT, if_true.type, {condition, if_true, if_false});
}

Value Builder::select(Node condition, const Value& if_true, const Value& if_false) {
  require(if_true.size() == if_false.size(), GPUPRIM_NODE_SELECT, if_true[0].type);
  Value value;
  for (const Node node : if_true) value.push_back(select(condition, node, if_false[value.size()]));
  return value;
}

Node Builder::unary(uint32_t opcode, Node a) {
  require(argument_count(opcode) == 1 && computes_on(opcode, a.type), opcode, a.type);
  if (is_half(a.type)) return cast(unary(opcode, cast(a, GPUPRIM_F32)), a.type);
  if (a.type == GPUPRIM_BOOL && !is_logic(opcode)) return cast(unary(opcode, cast(a, GPUPRIM_U8)), a.type);
  if (opcode == GPUPRIM_NODE_ABS && is_unsigned(a.type)) return a;
  if (const auto bits = constant_bits(a); bits && opcode == GPUPRIM_NODE_NOT) return constant(a.type, ~*bits);
  return make(opcode, a.type, {a});
}

Node Builder::binary(uint32_t opcode, Node a, Node b) {
  require(argument_count(opcode) == 2 && computes_on(opcode, a.type) && a.type == b.type, opcode, a.type);
  if (is_half(a.type)) return binary_on_halves(opcode, a, b);
  if (a.type == GPUPRIM_BOOL && !is_logic(opcode)) return binary_on_bool(opcode, a, b);
  if (!is_float(a.type)) {
    if (const auto simpler = simplify_integer(opcode, a, b)) return *simpler;
  }
  return make(opcode, is_comparison(opcode) ? FieldType{GPUPRIM_BOOL} : a.type, {a, b});
}

Node Builder::fma(Node a, Node b, Node c) {
  require(is_float(a.type) && b.type == a.type && c.type == a.type, GPUPRIM_NODE_FMA, a.type);
  const FieldType wide = is_half(a.type) ? FieldType{GPUPRIM_F32} : a.type;
  return cast(make(GPUPRIM_NODE_FMA, wide, {cast(a, wide), cast(b, wide), cast(c, wide)}), a.type);
}

Node Builder::is_nan(Node a) { return is_float(a.type) ? binary(GPUPRIM_NODE_NE, a, a) : boolean(false); }

Node Builder::binary_on_bool(uint32_t opcode, Node a, Node b) {
  switch (opcode) {
    case GPUPRIM_NODE_ADD:
    case GPUPRIM_NODE_MAX:
      return either(a, b);
    case GPUPRIM_NODE_MUL:
    case GPUPRIM_NODE_MIN:
      return both(a, b);
    case GPUPRIM_NODE_SUB:
    case GPUPRIM_NODE_NE:
      return binary(GPUPRIM_NODE_XOR, a, b);
    case GPUPRIM_NODE_EQ:
      return invert(binary(GPUPRIM_NODE_XOR, a, b));
    case GPUPRIM_NODE_LT:
      return both(invert(a), b);
    case GPUPRIM_NODE_LE:
      return either(invert(a), b);
    default: {
      const Node wide_a = cast(a, GPUPRIM_U8);
      return cast(binary(opcode, wide_a, cast(b, GPUPRIM_U8)), GPUPRIM_BOOL);
    }
  }
}

Node Builder::binary_on_halves(uint32_t opcode, Node a, Node b) {
  const Node wide_a = cast(a, GPUPRIM_F32);
  const Node wide_b = cast(b, GPUPRIM_F32);
  if (opcode == GPUPRIM_NODE_MIN || opcode == GPUPRIM_NODE_MAX) {
    // Rounding back from f32 could alter a NaN's bits.
    const Node holds =
        opcode == GPUPRIM_NODE_MIN ? binary(GPUPRIM_NODE_LE, wide_a, wide_b) : binary(GPUPRIM_NODE_LE, wide_b, wide_a);
    return select(either(is_nan(wide_a), holds), a, b);
  }
  const Node result = binary(opcode, wide_a, wide_b);
  return is_comparison(opcode) ? result : cast(result, a.type);
}

// What lowering a view leaves behind: unit strides, zero offsets, and bounds that always hold.
std::optional<Node> Builder::simplify_integer(uint32_t opcode, Node a, Node b) {
  const auto left = constant_bits(a);
  const auto right = constant_bits(b);
  if (!left && !right) return std::nullopt;
  const auto with_constants = [&](uint64_t neutral, std::optional<uint64_t> absorbing) -> std::optional<Node> {
    if (right == neutral || (left && left == absorbing)) return a;
    if (left == neutral || (right && right == absorbing)) return b;
    return std::nullopt;
  };
  switch (opcode) {
    case GPUPRIM_NODE_ADD:
      return left && right ? constant(a.type, *left + *right) : with_constants(0, std::nullopt);
    case GPUPRIM_NODE_MUL:
      return left && right ? constant(a.type, *left * *right) : with_constants(1, 0);
    case GPUPRIM_NODE_SUB:
      if (left && right) return constant(a.type, *left - *right);
      return right == 0U ? std::optional(a) : std::nullopt;
    case GPUPRIM_NODE_DIV:
      return right == 1U ? std::optional(a) : std::nullopt;
    case GPUPRIM_NODE_REM:
      return right == 1U ? std::optional(zero(a.type)) : std::nullopt;
    case GPUPRIM_NODE_AND:
      return with_constants(all_bits(a.type), 0);
    case GPUPRIM_NODE_OR:
      return with_constants(0, all_bits(a.type));
    case GPUPRIM_NODE_XOR:
      return with_constants(0, std::nullopt);
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> Builder::constant_bits(Node node) const {
  const gpuprim_node& made = definition(node);
  return made.opcode == GPUPRIM_NODE_CONSTANT ? std::optional(made.value) : std::nullopt;
}

Function Builder::finish(const Value& results) const {
  Function function;
  finish(results, function.nodes, function.results);
  return function;
}

void Builder::finish(const Value& results, Nodes& nodes, PerField<uint32_t>& result_numbers) const {
  // Arguments come before their users, so one pass backwards finds all that is needed.
  SmallVector<uint32_t, 256> numbers(nodes_.size(), no_node);
  for (const Node result : results) numbers[result.id] = 0;
  uint32_t needed = 0;
  for (size_t id = nodes_.size(); id-- > 0;) {
    if (numbers[id] == no_node) continue;
    ++needed;
    for (const uint32_t argument : arguments_of(nodes_[id])) numbers[argument] = 0;
  }

  if (needed == nodes_.size()) {
    nodes.append(nodes_.data(), needed);
    for (const Node result : results) result_numbers.push_back(result.id);
    return;
  }
  gpuprim_node* next = nodes.extend(needed);
  for (size_t id = 0; id < nodes_.size(); ++id) {
    if (numbers[id] == no_node) continue;
    numbers[id] = static_cast<uint32_t>(next - nodes.data());
    *next = nodes_[id];
    for (uint32_t& argument : arguments_of(*next++)) argument = numbers[argument];
  }
  for (const Node result : results) result_numbers.push_back(numbers[result.id]);
}

Node Builder::make(uint32_t opcode, FieldType type, std::initializer_list<Node> args, uint64_t value) {
  gpuprim_node node{.opcode = opcode, .type = type, .value = value};
  std::transform(args.begin(), args.end(), std::begin(node.args), [](Node arg) { return arg.id; });
  return {find_or_add(node), type};
}

uint32_t Builder::find_or_add(const gpuprim_node& node) {
  const auto count = static_cast<uint32_t>(nodes_.size());
  if (count < most_nodes_without_hashing) {
    for (uint32_t id = 0; id < count; ++id) {
      if (same(nodes_[id], node)) return id;
    }
    nodes_.push_back(node);
    return count;
  }

  if (slots_.size() < 2 * nodes_.size()) grow_slots();
  uint32_t& slot = slot_of(node);
  if (slot != no_node) return slot;
  if (count == max_nodes) {
    fail(GPUPRIM_ERROR_EXPRESSION, "an operand's views and expressions need more than ", max_nodes,
         " operations for each item; write an inner view to an array with gpuprim_transform first");
  }
  nodes_.push_back(node);
  slot = count;
  return count;
}

// The slot that holds the node's number, or the free one that would.
uint32_t& Builder::slot_of(const gpuprim_node& node) {
  const size_t mask = slots_.size() - 1;
  size_t position = hash(node) & mask;
  while (slots_[position] != no_node && !same(nodes_[slots_[position]], node)) position = (position + 1) & mask;
  return slots_[position];
}

void Builder::grow_slots() {
  slots_.assign(std::bit_ceil(4 * nodes_.size()), no_node);
  for (uint32_t id = 0; id < nodes_.size(); ++id) slot_of(nodes_[id]) = id;
}

}  // namespace gpuprim::expression
