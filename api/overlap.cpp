#include "api/overlap.hpp"

#include <algorithm>
#include <numeric>

#include "api/type.hpp"

namespace gpuprim {
namespace {

bool has_bytes(const Column& column) { return column.storage && column.length != 0; }

// Within the column's storage.
Interval used_bytes(const Column& column) {
  const Interval positions = used_positions(column);
  const int64_t from = column.offset + positions.low * column.stride;
  const int64_t to = column.offset + positions.high * column.stride;
  return {std::min(from, to), std::max(from, to) + field_size(column.type) - 1};
}

// `b` counts from `shift` bytes after the place that `a` counts from.
bool meet(Interval a, Interval b, std::optional<int64_t> shift) {
  return shift && *shift <= a.high - b.low && *shift >= a.low - b.high;
}

bool ranges_meet(const Column& a, const Column& b) {
  return has_bytes(a) && has_bytes(b) && meet(used_bytes(a), used_bytes(b), distance(*a.storage, *b.storage));
}

// For columns whose ranges meet and whose strides are multiples of `period`.
bool take_turns(const Column& a, const Column& b, int64_t period) {
  if (period == 0) return false;
  const int64_t apart = distance(*a.storage, *b.storage).value_or(0) + b.offset - a.offset;
  const int64_t phase = (apart % period + period) % period;
  return phase >= field_size(a.type) && period - phase >= field_size(b.type);
}

}  // namespace

bool overlap(const Column& a, const Column& b) {
  if (!ranges_meet(a, b)) return false;
  const uint32_t record_size = layout_of(a.storage->type).size;
  return record_size != layout_of(b.storage->type).size || !take_turns(a, b, record_size);
}

bool overlap(const Column& column, const Range& range) {
  if (!has_bytes(column) || range.bytes == 0) return false;
  const Interval bytes{range.offset, range.offset + static_cast<int64_t>(range.bytes) - 1};
  return meet(used_bytes(column), bytes, distance(*column.storage, *range.storage));
}

bool may_share_bytes(const Column& a, const Column& b) {
  return ranges_meet(a, b) && !take_turns(a, b, std::gcd(a.stride, b.stride));
}

bool coincide(const Column& a, const Column& b) {
  if (!a.storage || !b.storage || !a.itemwise || !b.itemwise || field_size(a.type) != field_size(b.type)) return false;
  if (distance(*a.storage, *b.storage) != a.offset - b.offset) return false;
  if (a.path || b.path) return a.path && b.path && *a.path == *b.path && a.stride == b.stride;
  return a.stride == b.stride || std::min(a.length, b.length) <= 1;
}

}  // namespace gpuprim
