// Applies an associative operator along a block, and along a sequence of blocks. The grouping depends only on the
// number of items, and on where an operator restarts.
#pragma once

#include <memory>
#include <optional>

#include "builtins.hpp"
#include "evaluator.hpp"

namespace gpuprim::cpu {

// One thread's means of folding blocks, which hold at least one item.
class Folder {
 public:
  virtual ~Folder() = default;

  // Whether results do not depend on the grouping, and `reduce` takes any number of items.
  [[nodiscard]] virtual bool is_exact() const { return false; }

  virtual Item combine(Item a, Item b) = 0;
  virtual Item reduce(const Block& in, size_t count) = 0;
  // Writes the scan that starts from `carry`, and returns the fold of `in` alone. A field of `out` may be that of `in`.
  virtual Item scan(const Block& in, size_t count, Item carry, bool exclusive, const Block& out) = 0;

  // In these two, segment k has the items of `in` from bounds[k] up to bounds[k + 1], and `out` does not overlap `in`.
  // How a segment is grouped depends only on its length.

  // out[k] = the fold of segment k, or anything if that is empty.
  virtual void reduce_segments(const Block& in, Places bounds, const Block& out) = 0;
  // The inclusive scan of each segment.
  virtual void scan_segments(const Block& in, Places bounds, const Block& out) = 0;
};

// A gpuprim_operator bound to the call, shared by its threads.
class Operator {
 public:
  Operator(const Call& call, const gpuprim_operator& op);

  [[nodiscard]] const Block& type() const { return program_.type(); }
  [[nodiscard]] const Program& program() const { return program_; }
  // Whether the last field is known to be a flag that makes a fold forget the items before it.
  [[nodiscard]] bool restarts() const { return restarts_; }
  [[nodiscard]] std::unique_ptr<Folder> make_folder(size_t capacity) const;

 private:
  Program program_;
  std::array<const FoldLoops*, GPUPRIM_MAX_FIELDS> loops_{};
  bool built_in_ = false;
  bool restarts_ = false;
};

// One thread's means of turning a block of folds into results: `init` is applied on the left, and then `finish`.
// Either may be absent.
class Finisher {
 public:
  Finisher(const Operator& op, const Program& init, const Program& finish, size_t capacity)
      : init_(init, capacity), op_(op.program(), init.is_present() ? capacity : 1), finish_(finish, capacity) {}

  const Block& inits(size_t count) { return init_.at(Range{0, count}); }

  // `finish` is evaluated at `range`. A result may point into `folds`.
  const Block& of(const Block& folds, Range range) {
    const Block& whole = init_.is_present() ? op_.of(inits(range.count), folds, range) : folds;
    return finish_.is_present() ? finish_.of(whole, whole, range) : whole;
  }

 private:
  Evaluator init_;
  Evaluator op_;
  Evaluator finish_;
};

// A running fold that groups its items as a binary tree, so that rounding errors grow with the logarithm of their
// number.
class Cascade {
 public:
  explicit Cascade(const std::optional<Item>& start) : has_start_(start.has_value()) {
    levels_[0].total = start.value_or(Item{});
  }

  void push(Folder& folder, Item item);

  // The fold of the start and all items; there must be one or the other.
  [[nodiscard]] const Item& total() const { return levels_[depth_].total; }

 private:
  struct Level {
    Item subtree;
    Item total;  // of the start and the subtrees up to this one
  };

  // After the start, one complete subtree for each bit that is set in `pushed_`, largest first.
  std::array<Level, 65> levels_;
  size_t depth_ = 0;
  uint64_t pushed_ = 0;
  bool has_start_;
};

// The fold of a range that is not empty.
Item reduce_range(Evaluator& in, Folder& folder, Range range);

}  // namespace gpuprim::cpu
