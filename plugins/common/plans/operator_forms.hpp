// The forms of operators for which there are quicker kernels. They are told from the nodes, not by name.
#pragma once

#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {

// For an operator that gives one of its operands whole: the test that it gives the second. It is absent for others, and
// refers to `op`.
gpuprim_function test_of_choice(const gpuprim_function& op);

// Whether it adds or compares its operands' f32, and has no other way to come by one. Multiples of a power of two then
// give only such multiples.
bool adds_or_compares_f32(const gpuprim_function& op);

// Whether it is the sum of one integer of 8 or 16 bits.
bool sums_narrow_integer(const gpuprim_function& op);

// Whether the last field is a flag, by which an item forgets all that came before it.
bool restarts_at_flags(const gpuprim_function& op);

gpuprim_function last_field(const gpuprim_function& function);
gpuprim_function without_last_field(const gpuprim_function& function);

// What an operator that restarts at flags does to the other fields where there is no flag.
class UnflaggedOperator {
 public:
  explicit UnflaggedOperator(const gpuprim_function& op);

  [[nodiscard]] gpuprim_function function() const {
    return {nodes_.data(), results_.data(), static_cast<uint32_t>(nodes_.size()), fields_};
  }

 private:
  uint32_t fields_;
  std::array<uint32_t, Fields::capacity> results_{};
  SmallVector<gpuprim_node, 24> nodes_;
};

}  // namespace gpuprim::gpu
