#include "folder.hpp"

#include <bit>
#include <numeric>

namespace gpuprim::cpu {
namespace {

// Each field has a built-in operator of its own.
class BuiltinFolder final : public Folder {
 public:
  explicit BuiltinFolder(std::span<const FoldLoops* const> loops) : loops_(loops) {}

  [[nodiscard]] bool is_exact() const override {
    return std::ranges::all_of(loops_, [](const FoldLoops* loops) { return loops->is_exact; });
  }

  Item combine(Item a, Item b) override {
    for (uint32_t k = 0; k < loops_.size(); ++k) a.words[k] = loops_[k]->combine(a.words[k], b.words[k]);
    return a;
  }

  Item reduce(const Block& in, size_t count) override {
    Item total{};
    for (uint32_t k = 0; k < loops_.size(); ++k) total.words[k] = loops_[k]->reduce(in[k].data, count);
    return total;
  }

  Item scan(const Block& in, size_t count, Item carry, bool exclusive, const Block& out) override {
    Item total{};
    for (uint32_t k = 0; k < loops_.size(); ++k) {
      total.words[k] = loops_[k]->scan(in[k].data, count, carry.words[k], exclusive, out[k].data);
    }
    return total;
  }

  void reduce_segments(const Block& in, Places bounds, const Block& out) override {
    for (uint32_t k = 0; k < loops_.size(); ++k) loops_[k]->reduce_segments(in[k].data, bounds, out[k].data);
  }

  void scan_segments(const Block& in, Places bounds, const Block& out) override {
    for (uint32_t k = 0; k < loops_.size(); ++k) loops_[k]->scan_segments(in[k].data, bounds, out[k].data);
  }

 private:
  std::span<const FoldLoops* const> loops_;
};

// Any operator, by a tree over neighbouring pairs. That keeps the order, and a whole level is one evaluation.
class TreeFolder : public Folder {
 public:
  TreeFolder(const Program& program, size_t capacity)
      : op_(program, capacity),
        lefts_(program.type(), capacity + kMaxLevels),
        rights_(program.type(), capacity),
        nodes_(program.type(), capacity) {}

  Item combine(Item a, Item b) override {
    return Item::read(op_.of(a.as_block(nodes_.block()), b.as_block(nodes_.block()), {0, 1}));
  }

  // The sweep up. It leaves the left child of every node in `lefts_`, level after level.
  Item reduce(const Block& in, size_t count) override {
    const Block* level = &in;
    for (size_t offset = 0; count > 1; count = ceil_div(count, 2), offset += count) {
      const size_t pairs = count / 2;
      const Block lefts = lefts_.block().from(offset);
      deinterleave(*level, count, lefts, rights_.block());
      level = &op_.of(lefts, rights_.block(), {0, pairs});
      // A result that is an operand would be overwritten as the next level is dealt out.
      copy_items(nodes_.block(), 0, *level, 0, pairs);
      copy_items(nodes_.block(), pairs, lefts, pairs, count % 2);
      level = &nodes_.block();
    }
    return Item::read(*level);
  }

  Item scan(const Block& in, size_t count, Item carry, bool exclusive, const Block& out) override {
    const Item total = reduce(in, count);
    const Block& before = sweep_down(count, 0, carry);
    if (exclusive) {
      copy_items(out, 0, before, 0, count);
    } else {
      copy_items(out, 0, before, 1, count - 1);
      combine(carry, total).write(out, count - 1);
    }
    return total;
  }

  void reduce_segments(const Block& in, Places bounds, const Block& out) override {
    const size_t segments = bounds.size() - 1;
    std::array<Place, kBlockItems> lasts;
    for (size_t k = 0; k < segments; ++k) lasts[k] = std::max<Place>(bounds[k + 1], 1) - 1;
    scan_short_segments(in, bounds, lefts_.block());
    pick(lefts_.block(), {lasts.data(), segments}, out);
    for (size_t k = 0; k < segments; ++k) {
      const size_t count = bounds[k + 1] - bounds[k];
      if (count > kShortItems) reduce(in.from(bounds[k]), count).write(out, k);
    }
  }

  void scan_segments(const Block& in, Places bounds, const Block& out) override {
    scan_short_segments(in, bounds, out);
    for (size_t k = 0; k + 1 < bounds.size(); ++k) {
      const size_t count = bounds[k + 1] - bounds[k];
      const size_t second = bounds[k] + size_t{1};
      if (count > kShortItems) scan(in.from(second), count - 1, Item::read(in, bounds[k]), false, out.from(second));
    }
  }

 private:
  static constexpr size_t kMaxLevels = std::bit_width(kBlockItems);
  // A longer segment repays a tree of its own.
  static constexpr size_t kShortItems = 128;

  // Scans all short segments at once, in steps that double each item's reach. Other items are only copied.
  void scan_short_segments(const Block& in, Places bounds, const Block& out) {
    const size_t items = bounds.back();
    std::array<uint8_t, kBlockItems> ranks{};
    size_t longest = 0;
    for (size_t k = 0; k + 1 < bounds.size(); ++k) {
      const size_t count = bounds[k + 1] - bounds[k];
      if (count > kShortItems) continue;
      std::iota(ranks.data() + bounds[k], ranks.data() + bounds[k + 1], uint8_t{0});
      longest = std::max(longest, count);
    }
    copy_items(out, 0, in, 0, items);
    std::array<uint8_t, kBlockItems> reaches;
    for (size_t reach = 1; reach < longest; reach *= 2) {
      const size_t count = items - reach;
      for (size_t i = 0; i < count; ++i) reaches[i] = ranks[reach + i] >= static_cast<uint8_t>(reach) ? 1 : 0;
      const Block later = out.from(reach);
      select(reaches.data(), op_.of(out, later, {0, count}), later, nodes_.block(), count);
      copy_items(later, 0, nodes_.block(), 0, count);
    }
  }

  // The fold of all that comes before each node of the level that has `count` nodes, and its lefts at `offset`.
  const Block& sweep_down(size_t count, size_t offset, const Item& carry) {
    if (count == 1) {
      carry.write(nodes_.block());
      return nodes_.block();
    }
    const size_t parents = ceil_div(count, 2);
    const Block& before_parents = sweep_down(parents, offset + parents, carry);
    const Block& before_rights = op_.of(before_parents, lefts_.block().from(offset), {0, count / 2});
    const Block& before = &before_parents == &nodes_.block() ? rights_.block() : nodes_.block();
    interleave(before_parents, before_rights, count, before);
    return before;
  }

  Evaluator op_;
  Buffer lefts_;
  Buffer rights_;
  Buffer nodes_;
};

// Built-in operators on all fields but the last, a flag that starts them afresh.
class RestartingFolder final : public TreeFolder {
 public:
  RestartingFolder(const Program& program, std::span<const FoldLoops* const> loops, size_t capacity)
      : TreeFolder(program, capacity), values_(loops), flag_(loops.size()), scanned_(program.type(), capacity) {}

  Item combine(Item a, Item b) override { return b.words[flag_] != 0 ? b : values_.combine(a, b); }

  Item reduce(const Block& in, size_t count) override {
    const Places bounds = find_restarts(in, count);
    const bool restarts = bounds.size() > 1;
    const size_t first = restarts ? bounds[bounds.size() - 2] : 0;
    Item total = values_.reduce(in.from(first), count - first);
    total.words[flag_] = restarts ? 1 : 0;
    return total;
  }

  Item scan(const Block& in, size_t count, Item carry, bool exclusive, const Block& out) override {
    const Places bounds = find_restarts(in, count);
    const size_t lead = bounds[0];
    const Item of_lead = lead != 0 ? values_.scan(in, lead, carry, exclusive, out) : Item{};
    std::fill_n(out[flag_].as<uint8_t>(), lead, carry.words[flag_]);
    if (lead == count) return of_lead;

    const Block& scanned = scanned_.block();
    values_.scan_segments(in, bounds, scanned);
    std::fill_n(scanned[flag_].as<uint8_t>() + lead, count - lead, 1);
    const size_t shift = exclusive ? 1 : 0;
    copy_items(out, lead + shift, scanned, lead, count - lead - shift);
    if (exclusive) (lead != 0 ? combine(carry, of_lead) : carry).write(out, lead);
    return Item::read(scanned, count - 1);
  }

 private:
  // The places that have the flag, and then `count`.
  Places find_restarts(const Block& in, size_t count) {
    const size_t found = find_places(in[flag_].as<uint8_t>(), count, 1, bounds_.data());
    bounds_[found] = static_cast<Place>(count);
    return {bounds_.data(), found + 1};
  }

  BuiltinFolder values_;
  uint32_t flag_;
  Buffer scanned_;
  std::array<Place, kBlockItems + 1> bounds_;
};

uint32_t builtin_of(uint32_t opcode) {
  switch (opcode) {
    case GPUPRIM_NODE_ADD:
      return GPUPRIM_BUILTIN_SUM;
    case GPUPRIM_NODE_MUL:
      return GPUPRIM_BUILTIN_PROD;
    case GPUPRIM_NODE_MIN:
      return GPUPRIM_BUILTIN_MIN;
    case GPUPRIM_NODE_MAX:
      return GPUPRIM_BUILTIN_MAX;
    case GPUPRIM_NODE_AND:
      return GPUPRIM_BUILTIN_AND;
    case GPUPRIM_NODE_OR:
      return GPUPRIM_BUILTIN_OR;
    case GPUPRIM_NODE_XOR:
      return GPUPRIM_BUILTIN_XOR;
    default:
      return GPUPRIM_BUILTIN_NONE;
  }
}

// A scan by key has the operator (b.flag ? b.k : op(a.k, b.k), ..., a.flag | b.flag). Gives the built-in `op` of field
// k if the program has that form.
uint32_t restarted_builtin(const Program& program, uint32_t k) {
  const auto node = [&](uint32_t step) -> const gpuprim_node& { return program.steps()[step].node; };
  const auto is_operand = [&](uint32_t step, uint32_t opcode, uint32_t field) {
    return node(step).opcode == opcode && node(step).value == field;
  };
  const auto builtin_on = [&](uint32_t step, uint32_t field) -> uint32_t {
    const gpuprim_node& op = node(step);
    const bool in_order =
        is_operand(op.args[0], GPUPRIM_NODE_OPERAND_A, field) && is_operand(op.args[1], GPUPRIM_NODE_OPERAND_B, field);
    return in_order ? builtin_of(op.opcode) : uint32_t{GPUPRIM_BUILTIN_NONE};
  };
  const uint32_t flag = program.type().field_count() - 1;
  const gpuprim_node& choice = node(program.result(k));
  const bool restarts =
      builtin_on(program.result(flag), flag) == GPUPRIM_BUILTIN_OR && choice.opcode == GPUPRIM_NODE_SELECT &&
      is_operand(choice.args[0], GPUPRIM_NODE_OPERAND_B, flag) && is_operand(choice.args[1], GPUPRIM_NODE_OPERAND_B, k);
  return restarts ? builtin_on(choice.args[2], k) : uint32_t{GPUPRIM_BUILTIN_NONE};
}

}  // namespace

Operator::Operator(const Call& call, const gpuprim_operator& op) : program_(call, op.function) {
  require_operand(type());
  const auto find_loops = [&](uint32_t fields, const auto& builtin_for) {
    if (fields > loops_.size()) return false;
    for (uint32_t k = 0; k < fields; ++k) {
      loops_[k] = find_fold_loops(builtin_for(k), type()[k].type);
      if (loops_[k] == nullptr) return false;
    }
    return true;
  };
  const uint32_t fields = type().field_count();
  built_in_ = find_loops(fields, [&](uint32_t k) { return op.builtin[k]; });
  restarts_ =
      !built_in_ && fields > 1 && find_loops(fields - 1, [&](uint32_t k) { return restarted_builtin(program_, k); });
}

std::unique_ptr<Folder> Operator::make_folder(size_t capacity) const {
  const uint32_t fields = type().field_count();
  if (built_in_) return std::make_unique<BuiltinFolder>(std::span(loops_).first(fields));
  if (restarts_) return std::make_unique<RestartingFolder>(program_, std::span(loops_).first(fields - 1), capacity);
  return std::make_unique<TreeFolder>(program_, capacity);
}

void Cascade::push(Folder& folder, Item item) {
  for (int merges = std::countr_one(pushed_++); merges > 0; --merges) {
    item = folder.combine(levels_[depth_--].subtree, item);
  }
  const Item all = depth_ > 0 || has_start_ ? folder.combine(total(), item) : item;
  levels_[++depth_] = {item, all};
}

Item reduce_range(Evaluator& in, Folder& folder, Range range) {
  if (in.copies_nothing() && folder.is_exact()) return folder.reduce(in.at(range), range.count);
  Cascade blocks(std::nullopt);
  for_each_block(range, [&](Range block) { blocks.push(folder, folder.reduce(in.at(block), block.count)); });
  return blocks.total();
}

}  // namespace gpuprim::cpu
