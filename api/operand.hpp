// The arrays of one call: whether they may be used together, and which device they choose.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "api/array.hpp"
#include "api/stream.hpp"

namespace gpuprim {

struct Operand {
  std::string_view name;
  const Array* array = nullptr;  // null for an optional one that the caller left out
  bool written = false;
  std::string_view alias;
  std::optional<uint32_t> number;  // its place in a list such as `tables`

  // Lets an output be exactly the input of that name.
  [[nodiscard]] Operand may_be(std::string_view input) const { return {name, array, written, input, number}; }
  [[nodiscard]] std::string quoted() const;
};

inline Operand input(std::string_view name, const Array* array) { return {name, array}; }
inline Operand output(std::string_view name, const Array* array) { return {name, array, true}; }

// Operands that are all present.
using Operands = std::span<const Operand>;

// Visits each operand's columns that have storage.
template <class Visit>
void for_each_stored_column(Operands operands, const Visit& visit) {
  for (const Operand& operand : operands) {
    operand.array->for_each_column([&](const Column& column) {
      if (column.storage) visit(operand, column);
    });
  }
}

// Refuses an output that is read-only or overlaps another operand, and says whether one is its alias.
bool check_outputs(Operands operands);

struct Effort;

// The stream that a call runs on, given the caller's, which may be null.
gpuprim_stream& choose_stream(gpuprim_stream* stream, Operands operands, const Effort& effort);

}  // namespace gpuprim
