#include "plugins/common/plans/sort_key.hpp"

namespace gpuprim::gpu {

namespace {

constexpr uint32_t bits_of(FieldType type) { return 8 * field_size(type); }
constexpr uint64_t sign_bit(FieldType type) { return uint64_t{1} << (bits_of(type) - 1); }
constexpr FieldType bits_type(FieldType type) { return GPUPRIM_U8 + std::countr_zero(field_size(type)); }

// Appends nodes to a function. Floats are handled by their bits alone, so a sort needs no float support.
class Nodes {
 public:
  explicit Nodes(NodeList& nodes) : nodes_(nodes) {}

  uint32_t leaf(uint32_t opcode, FieldType type, uint64_t value = 0) { return add({opcode, type, {}, 0, value}); }
  uint32_t binary(uint32_t opcode, uint32_t a, uint32_t b) {
    const bool compares = opcode >= GPUPRIM_NODE_EQ && opcode <= GPUPRIM_NODE_LE;
    return add({opcode, compares ? FieldType{GPUPRIM_BOOL} : type_of(a), {a, b}});
  }
  uint32_t with(uint32_t opcode, uint32_t a, uint64_t value) { return binary(opcode, a, like(a, value)); }
  uint32_t select(uint32_t condition, uint32_t a, uint32_t b) {
    return add({GPUPRIM_NODE_SELECT, type_of(a), {condition, a, b}});
  }
  uint32_t cast(uint32_t a, FieldType type) { return type_of(a) == type ? a : add({GPUPRIM_NODE_CAST, type, {a}}); }

  // The unsigned integer with the bits of a field of the first operand.
  uint32_t field_bits(uint32_t field, FieldType type) {
    const uint32_t value = leaf(GPUPRIM_NODE_OPERAND_A, type, field);
    return is_float(type) ? add({GPUPRIM_NODE_BITCAST, bits_type(type), {value}}) : cast(value, bits_type(type));
  }

  uint32_t is_nan(uint32_t bits, FieldType type) {
    return binary(GPUPRIM_NODE_LT, like(bits, infinity_bits(type)), with(GPUPRIM_NODE_AND, bits, sign_bit(type) - 1));
  }

  // Unsigned integers that order as the values do. A float's counts from minus infinity, so that both zeros are one,
  // and negative NaNs wrap around to join the others.
  uint32_t ordered(uint32_t bits, FieldType type) {
    if (is_signed(type)) return with(GPUPRIM_NODE_XOR, bits, sign_bit(type));
    if (!is_float(type)) return bits;
    const uint64_t infinity = infinity_bits(type);
    const uint32_t positive = with(GPUPRIM_NODE_LT, bits, sign_bit(type));
    const uint32_t above_zero = with(GPUPRIM_NODE_ADD, bits, infinity);
    const uint32_t below_zero = binary(GPUPRIM_NODE_SUB, like(bits, sign_bit(type) + infinity), bits);
    return with(GPUPRIM_NODE_MIN, select(positive, above_zero, below_zero), 2 * infinity + 1);
  }

  // The value that is ordered so, and is neither a NaN nor a negative zero.
  uint32_t value_of(uint32_t order, FieldType type) {
    if (!is_float(type)) return cast(ordered(order, type), type);
    const uint64_t infinity = infinity_bits(type);
    const uint32_t negative = with(GPUPRIM_NODE_LT, order, infinity);
    const uint32_t above_zero = with(GPUPRIM_NODE_SUB, order, infinity);
    const uint32_t below_zero = binary(GPUPRIM_NODE_SUB, like(order, sign_bit(type) + infinity), order);
    return add({GPUPRIM_NODE_BITCAST, type, {select(negative, below_zero, above_zero)}});
  }

 private:
  [[nodiscard]] FieldType type_of(uint32_t node) const { return nodes_[node].type; }
  uint32_t like(uint32_t node, uint64_t value) { return leaf(GPUPRIM_NODE_CONSTANT, type_of(node), value); }
  uint32_t add(const gpuprim_node& node) {
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  NodeList& nodes_;
};

}  // namespace

SortKey::SortKey(const gpuprim_sort_operation& sort, const Fields& item) {
  const auto fields = item.types().first(sort.key_fields);
  build_key(sort, fields);
  const bool partial = sort.end_bit != 0 && sort.end_bit - sort.begin_bit != bits_of(fields[0]);
  always_stable_ = fields.size() < item.types().size() || words_ > 1 || partial || item.size() > word_bytes();
  is_long_float_ = fields.size() == 1 && is_float(fields[0]) && field_size(fields[0]) >= 4;
  build_distinct(fields);
}

void SortKey::build_key(const gpuprim_sort_operation& sort, std::span<const FieldType> fields) {
  auto compared_bits = [&](FieldType type) {
    return sort.end_bit != 0 ? sort.end_bit - sort.begin_bit : bits_of(type);
  };
  uint32_t all_bits = 0;
  for (const FieldType type : fields) all_bits += compared_bits(type);
  word_type_ = all_bits <= 32 ? GPUPRIM_U32 : GPUPRIM_U64;

  Nodes nodes(key_nodes_);
  std::array<uint32_t, GPUPRIM_MAX_FIELDS> words{};
  for (uint32_t field = 0; field < fields.size(); ++field) {
    const uint32_t bits = compared_bits(fields[field]);
    uint32_t value = nodes.ordered(nodes.field_bits(field, fields[field]), fields[field]);
    if (bits != bits_of(fields[field])) {
      value = nodes.with(GPUPRIM_NODE_AND, nodes.with(GPUPRIM_NODE_SHR, value, sort.begin_bit), low_bits(bits));
    }
    if ((sort.descending_fields >> field & 1U) != 0) value = nodes.with(GPUPRIM_NODE_XOR, value, low_bits(bits));
    value = nodes.cast(value, word_type_);

    if (words_ == 0 || word_bits_[words_ - 1] + bits > 64) {
      words[words_++] = value;
    } else {
      words[words_ - 1] = nodes.binary(GPUPRIM_NODE_OR, nodes.with(GPUPRIM_NODE_SHL, words[words_ - 1], bits), value);
    }
    word_bits_[words_ - 1] += bits;
  }

  key_result_ = words[0];
  for (uint32_t word = 1; word < words_; ++word) {
    const uint32_t chosen = nodes.with(GPUPRIM_NODE_EQ, nodes.leaf(GPUPRIM_NODE_INDEX, GPUPRIM_I64), word);
    key_result_ = nodes.select(chosen, words[word], key_result_);
  }
}

void SortKey::build_distinct(std::span<const FieldType> fields) {
  Nodes nodes(distinct_nodes_);
  distinct_result_ = nodes.leaf(GPUPRIM_NODE_CONSTANT, GPUPRIM_BOOL, always_stable_ ? 1 : 0);
  for (uint32_t field = 0; field < fields.size() && !always_stable_; ++field) {
    const FieldType type = fields[field];
    if (!is_float(type)) continue;
    may_be_distinct_ = true;
    const uint32_t bits = nodes.field_bits(field, type);
    const uint32_t negative_zero = nodes.with(GPUPRIM_NODE_EQ, bits, sign_bit(type));
    const uint32_t either = nodes.binary(GPUPRIM_NODE_OR, negative_zero, nodes.is_nan(bits, type));
    distinct_result_ = nodes.binary(GPUPRIM_NODE_OR, distinct_result_, either);
  }
}

ItemOfKey::ItemOfKey(const gpuprim_sort_operation& sort, const Fields& item, const SortKey& key) {
  if (key.always_stable()) return;
  Nodes nodes(nodes_);
  const uint32_t word = nodes.leaf(GPUPRIM_NODE_OPERAND_A, key.word().types()[0]);
  uint32_t later_bits = key.word_bits()[0];
  for (const FieldType type : item.types()) {
    later_bits -= bits_of(type);
    uint32_t order =
        nodes.cast(later_bits != 0 ? nodes.with(GPUPRIM_NODE_SHR, word, later_bits) : word, bits_type(type));
    if ((sort.descending_fields >> fields_ & 1U) != 0) {
      order = nodes.with(GPUPRIM_NODE_XOR, order, low_bits(bits_of(type)));
    }
    results_[fields_++] = nodes.value_of(order, type);
  }
}

}  // namespace gpuprim::gpu
