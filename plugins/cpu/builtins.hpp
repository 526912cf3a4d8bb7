// The compiled loops of the built-in operators, for one field. A single value is passed as a word of an Item.
#pragma once

#include <gpuprim/plugin.h>

#include "moves.hpp"

namespace gpuprim::cpu {

struct FoldLoops {
  bool is_exact;  // in any grouping
  uint64_t (*combine)(uint64_t a, uint64_t b);
  // As the functions of a Folder.
  uint64_t (*reduce)(const std::byte* in, size_t count);
  uint64_t (*scan)(const std::byte* in, size_t count, uint64_t carry, bool exclusive, std::byte* out);
  void (*reduce_segments)(const std::byte* in, Places bounds, std::byte* out);
  void (*scan_segments)(const std::byte* in, Places bounds, std::byte* out);
};

// column[positions[i]] = op(column[positions[i]], in[i]), in order.
using CombineLoop = void (*)(const gpuprim_column& column, Indices positions, const std::byte* in);

// Null unless `builtin` is a GPUPRIM_BUILTIN_... that applies to `type`.
const FoldLoops* find_fold_loops(uint32_t builtin, FieldType type);
CombineLoop find_combine_loop(uint32_t builtin, FieldType type);

}  // namespace gpuprim::cpu
