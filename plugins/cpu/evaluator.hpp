// Runs a Program over a block of items, one compiled loop for each node.
#pragma once

#include <optional>
#include <vector>

#include "moves.hpp"
#include "program.hpp"

namespace gpuprim::cpu {

// Whether a result may point into a dense column instead of at a copy.
enum class Reads { kInPlace, kCopied };

// In place, storing one field could overwrite the source of the next.
inline Reads reads_for(bool in_place, uint32_t stored_fields) {
  return in_place && stored_fields > 1 ? Reads::kCopied : Reads::kInPlace;
}

// Results are good until the next evaluation, and must not be written.
class Evaluator {
 public:
  Evaluator(const Program& program, size_t capacity, Reads reads = Reads::kInPlace);

  [[nodiscard]] bool is_present() const { return program_->is_present(); }
  // Whether all results point into their columns, so that `at` takes a range of any length.
  [[nodiscard]] bool copies_nothing() const;

  // Only the `wanted` fields of the result are meaningful.
  const Block& at(Range range, FieldSet wanted = kAllFields);
  const Block& at(Indices indices, FieldSet wanted = kAllFields);
  // For a function of operands. A result may point into them.
  const Block& of(const Block& a, const Block& b, Range range);

  Item item_at(uint64_t index) { return Item::read(at(Range{index, 1})); }

 private:
  struct Inputs {
    Range range;
    const int64_t* indices;  // if not null, these instead of those of `range`
    const Block* a;
    const Block* b;
  };

  struct Slot {
    Field own;
    const std::byte* values;  // `own`, unless the node's values are in memory already
  };

  const Block& run(const Inputs& inputs, FieldSet wanted);
  const std::byte* run_step(const Step& step, const Field& own, const Inputs& inputs) const;
  const std::byte* read_items(const Step& step, const Field& own, const Inputs& inputs) const;
  [[nodiscard]] bool points_into_column(const Step& step) const;

  const Program* program_;
  Reads reads_;
  Room<std::byte> room_;
  std::vector<Slot> slots_;
  Block results_;
};

// The value of a function of no index; nothing if it is absent or the call is being prepared.
std::optional<Item> evaluate_once(const Call& call, const gpuprim_function& function);

// The items that there are, of at most `bound`, by an optional function such as the call's `count`.
uint64_t count_items(const Call& call, const gpuprim_function& count, uint64_t bound);
inline uint64_t count_items(const Call& call) { return count_items(call, call.count(), call.length()); }

}  // namespace gpuprim::cpu
