#include "folder.hpp"

#include <bit>
#include <numeric>

namespace gpuprim::cpu {
namespace {

// Each field has a built-in operator of its own.
class BuiltinFolder final : public Folder {
 public:
  explicit BuiltinFolder(std::span<const FoldLoops* const> loops) : loops_(loops) {}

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
class TreeFolder final : public Folder {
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

}  // namespace

Operator::Operator(const Call& call, const gpuprim_operator& op)
    : program_(call, op.function), built_in_(type().field_count() <= loops_.size()) {
  require_operand(type());
  for (uint32_t k = 0; built_in_ && k < type().field_count(); ++k) {
    loops_[k] = find_fold_loops(op.builtin[k], type()[k].type);
    built_in_ = loops_[k] != nullptr;
  }
}

std::unique_ptr<Folder> Operator::make_folder(size_t capacity) const {
  if (built_in_) return std::make_unique<BuiltinFolder>(std::span(loops_).first(type().field_count()));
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
  Cascade blocks(std::nullopt);
  for_each_block(range, [&](Range block) { blocks.push(folder, folder.reduce(in.at(block), block.count)); });
  return blocks.total();
}

}  // namespace gpuprim::cpu
