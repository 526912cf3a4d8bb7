#include "api/column.hpp"

#include <algorithm>
#include <map>

#include "api/boundary.hpp"

namespace gpuprim {
namespace {

// Each costs divisions for every item.
constexpr size_t most_grids = 16;

using Digits = std::array<int64_t, GPUPRIM_MAX_RANK>;

Digits digits_of(const Grid& grid, int64_t index) {
  Digits digits{};
  for (uint32_t axis = grid.rank - 1; axis > 0; --axis) {
    digits[axis] = index % grid.shape[axis];
    index /= grid.shape[axis];
  }
  digits[0] = index;
  return digits;
}

int64_t apply(const Grid& grid, int64_t index) {
  const Digits digits = digits_of(grid, index);
  int64_t position = grid.first;
  for (uint32_t axis = 0; axis < grid.rank; ++axis) position += digits[axis] * grid.strides[axis];
  return position;
}

// After the first digit in which the ends differ, a digit may be anything.
Interval apply(const Grid& grid, Interval indices) {
  const Digits low = digits_of(grid, indices.low);
  const Digits high = digits_of(grid, indices.high);
  Interval positions{grid.first, grid.first};
  bool parted = false;
  for (uint32_t axis = 0; axis < grid.rank; ++axis) {
    const int64_t from = (parted ? 0 : low[axis]) * grid.strides[axis];
    const int64_t to = (parted ? grid.shape[axis] - 1 : high[axis]) * grid.strides[axis];
    positions.low += std::min(from, to);
    positions.high += std::max(from, to);
    parted = parted || low[axis] != high[axis];
  }
  return positions;
}

Interval indices_below(uint64_t length) { return {0, static_cast<int64_t>(length - 1)}; }

// `grid`, and then a grid of rank 1, as one.
Grid followed_by_line(Grid grid, const Grid& line) {
  grid.first = line.first + grid.first * line.strides[0];
  for (uint32_t axis = 0; axis < grid.rank; ++axis) grid.strides[axis] *= line.strides[0];
  return grid;
}

Path prepend(const Grid& grid, Path path) {
  if (!path.empty() && path.front().rank == 1) {
    path.front() = followed_by_line(grid, path.front());
  } else {
    path.insert(path.begin(), grid);
  }
  if (path.front() == Grid{}) path.erase(path.begin());
  if (path.size() > most_grids) {
    refuse("`base` nests strided views too deeply (", most_grids, " at most); copy it into an array first");
  }
  return path;
}

void narrow(Column& column, int64_t first, int64_t step, uint64_t length) {
  column.offset += first * column.stride;
  column.stride *= step;
  column.length = length;
  column.path = nullptr;
  column.path_items = 0;
}

}  // namespace

int64_t Column::position(uint64_t item) const {
  auto index = static_cast<int64_t>(item);
  if (path) {
    for (const Grid& grid : *path) index = apply(grid, index);
  }
  return index;
}

Interval used_positions(const Column& column) {
  Interval interval = indices_below(column.item_count());
  if (column.path) {
    for (const Grid& grid : *column.path) interval = apply(grid, interval);
  }
  return interval;
}

Stretch stretch_from(const Column& column, uint64_t item) {
  Stretch stretch{static_cast<int64_t>(item), 1, column.item_count() - item};
  if (!column.path) return stretch;
  for (const Grid& grid : *column.path) {
    const uint32_t last = grid.rank - 1;
    if (last != 0) {
      const int64_t rest_of_row = stretch.step == 1 ? grid.shape[last] - stretch.position % grid.shape[last] : 1;
      stretch.length = std::min<uint64_t>(stretch.length, rest_of_row);
    }
    stretch.position = apply(grid, stretch.position);
    stretch.step = stretch.length > 1 ? stretch.step * grid.strides[last] : 1;
  }
  return stretch;
}

void reindex(std::span<Column> columns, const Grid& grid, uint64_t length) {
  // Columns that shared a path share its successor, so that a kernel works out their position once.
  std::map<std::shared_ptr<const Path>, std::shared_ptr<const Path>> successors;
  for (Column& column : columns) {
    if (!column.itemwise) continue;
    if (length <= 1) {
      narrow(column, length == 0 ? 0 : column.position(grid.first), 1, length);
    } else if (grid.rank == 1 && !column.path) {
      narrow(column, grid.first, grid.strides[0], length);
    } else {
      Grid next = grid;
      if (!column.path) {
        const Interval used = apply(grid, indices_below(length));
        narrow(column, used.low, 1, static_cast<uint64_t>(used.high - used.low) + 1);
        next.first -= used.low;
      }
      auto& successor = successors[column.path];
      if (!successor) successor = std::make_shared<const Path>(prepend(next, column.path ? *column.path : Path{}));
      column.path = successor;
      column.path_items = length;
    }
  }
}

}  // namespace gpuprim
