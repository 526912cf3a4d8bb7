// Loops that move values without looking at them, so that one serves all types of a size.
#pragma once

#include <gpuprim/plugin.h>

#include "block.hpp"

namespace gpuprim::cpu {

using Indices = std::span<const int64_t>;
// Of items in a block.
using Place = uint16_t;
using Places = std::span<const Place>;

void read_column(const gpuprim_column& column, Range range, const Field& to);
// `from` may overlap the range if the column is dense.
void write_column(const gpuprim_column& column, Range range, const Field& from);

// Positions outside the column read as zero.
void gather(const gpuprim_column& column, Indices positions, const Field& to);
void scatter(const gpuprim_column& column, Indices positions, const Field& from);

// Lists the places of the `count` bytes that equal `value`, and returns their number. `places` has room for `count`.
size_t find_places(const uint8_t* bytes, size_t count, uint8_t value, Place* places);

// to[i] = from[places[i]]. They do not overlap.
void pick(const Block& from, Places places, const Block& to);

// Repeats the first value.
void broadcast(const Field& field, size_t count);

void select(const uint8_t* conditions, const std::byte* if_true, const std::byte* if_false, const Field& to,
            size_t count);
void select(const uint8_t* conditions, const Block& if_true, const Block& if_false, const Block& to, size_t count);

// Deals `count` items out to `even` and `odd` in turn; `interleave` undoes it.
void deinterleave(const Block& from, size_t count, const Block& even, const Block& odd);
void interleave(const Block& even, const Block& odd, size_t count, const Block& to);

}  // namespace gpuprim::cpu
