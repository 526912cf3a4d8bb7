// Where the values of one field are. Slices and strided views change only this, never the code that reads it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "api/storage.hpp"
#include "support/scalar.hpp"

namespace gpuprim {

// Takes an index to first + j0 * strides[0] + j1 * strides[1] + ..., where j are its row-major digits in `shape`.
// The first digit has no limit, and shape[0] is 0.
struct Grid {
  int64_t first = 0;
  uint32_t rank = 1;
  std::array<int64_t, GPUPRIM_MAX_RANK> shape{};
  std::array<int64_t, GPUPRIM_MAX_RANK> strides{1};

  bool operator==(const Grid&) const = default;
};

// Grids that are applied in turn to take an item's index to its position in a column.
using Path = std::vector<Grid>;

// `length` values, `stride` bytes apart. With no storage it is a counter, whose value is offset + stride * position.
struct Column {
  std::shared_ptr<Storage> storage;
  int64_t offset = 0;
  int64_t stride = 0;
  uint64_t length = 0;
  FieldType type = 0;
  bool itemwise = true;              // read once for each item; else looked up at any position
  std::shared_ptr<const Path> path;  // null if item i is at position i
  uint64_t path_items = 0;           // how many items follow the path

  [[nodiscard]] uint64_t item_count() const { return path ? path_items : length; }
  [[nodiscard]] int64_t position(uint64_t item) const;
};

// Both ends are included.
struct Interval {
  int64_t low = 0;
  int64_t high = 0;
};

// Holds every position of a column that is not empty, and little more.
Interval used_positions(const Column& column);

// Items whose positions are `step` apart.
struct Stretch {
  int64_t position = 0;
  int64_t step = 1;
  uint64_t length = 0;
};

// One that begins at `item`, and is not empty.
Stretch stretch_from(const Column& column, uint64_t item);

// Changes the itemwise columns so that they have `length` items, item i being what was item grid(i).
void reindex(std::span<Column> columns, const Grid& grid, uint64_t length);

}  // namespace gpuprim
