#include "api/staging.hpp"

#include <algorithm>
#include <cstring>

#include "api/crew.hpp"
#include "support/arithmetic.hpp"

namespace gpuprim {
namespace {

// A column with no stride repeats one value.
uint64_t stored_length(const Column& column) {
  return column.stride == 0 ? std::min<uint64_t>(column.length, 1) : column.length;
}

uint64_t stored_bytes(const Column& column) { return stored_length(column) * field_size(column.type); }

// Stores only the values that are on the column's path.
void unpack_items(const std::byte* packed, const Column& column) {
  const HostValues values = values_of(column);
  const uint64_t piece_items = Crew::piece_bytes / values.size;
  const uint64_t pieces = ceil_div(column.item_count(), piece_items);
  const auto unpack_piece = [&](uint64_t piece) {
    const uint64_t end = std::min(column.item_count(), (piece + 1) * piece_items);
    with_size(values.size, [&](auto size) {
      for (uint64_t item = piece * piece_items; item < end; ++item) {
        const int64_t at = column.position(item);
        std::memcpy(values.first + at * values.stride, packed + at * size, size);
      }
    });
  };
  Crew(pieces, pieces, std::cref(unpack_piece)).finish(pieces);
}

}  // namespace

HostValues values_of(const Column& column) {
  return {static_cast<std::byte*>(column.storage->memory.host) + column.offset, stored_length(column), column.stride,
          field_size(column.type)};
}

void with_items_of(const Column& column, const std::function<void(const HostValues&)>& use) {
  HostValues values = values_of(column);
  values.length = column.item_count();
  if (!column.path) return use(values);
  const Stretches stretches = [&](uint64_t item) {
    const Stretch stretch = stretch_from(column, item);
    return HostValues{values.first + stretch.position * values.stride, stretch.length, stretch.step * values.stride,
                      values.size};
  };
  use({.length = values.length, .size = values.size, .stretches = &stretches});
}

Staging::Copy& Staging::copy_of(const Column& column) {
  for (Copy& copy : copies_) {
    Column& source = copy.source;
    if (distance(*source.storage, *column.storage) != source.offset - column.offset) continue;
    if (source.stride != column.stride || field_size(source.type) != field_size(column.type)) continue;
    source.length = std::max(source.length, column.length);
    return copy;
  }
  return copies_.emplace_back(Copy{column, make_placeholder(column.type, stored_bytes(column))});
}

void Staging::redirect(Column& column, Access access) {
  Copy& copy = copy_of(column);
  copy.is_read = copy.is_read || access != Access::write;
  if (access != Access::read) outputs_.push_back({column, copy.storage});
  column.storage = copy.storage;
  column.offset = 0;
  if (column.stride != 0) column.stride = field_size(column.type);
}

void Staging::allocate(Submission& submission, HostTransfers& transfers) {
  uint64_t total = 0;
  uint64_t buffer_bytes = 0;
  for (const Copy& copy : copies_) append_aligned(total, stored_bytes(copy.source));
  for (const Output& output : outputs_) {
    if (output.target.path) buffer_bytes = std::max(buffer_bytes, stored_bytes(output.target));
  }
  if (buffer_bytes != 0) buffer_ = std::make_unique_for_overwrite<std::byte[]>(buffer_bytes);

  const gpuprim_memory block = submission.take_staging(total);
  uint64_t placed = 0;
  for (const Copy& copy : copies_) {
    copy.storage->memory = advance(block, static_cast<int64_t>(append_aligned(placed, stored_bytes(copy.source))));
    if (copy.needs_upload()) transfers.expect(values_of(copy.source), copy.storage->memory);
  }
  for (const auto& [target, storage] : outputs_) {
    if (target.length != 0) transfers.expect(landing_of(target), storage->memory);
  }
}

HostValues Staging::landing_of(const Column& target) const {
  return target.path ? HostValues{buffer_.get(), stored_bytes(target)} : values_of(target);
}

void Staging::upload(HostTransfers& transfers) {
  for (const Copy& copy : copies_) {
    if (copy.needs_upload()) transfers.upload(values_of(copy.source), copy.storage->memory);
  }
}

void Staging::download(HostTransfers& transfers) {
  for (const auto& [target, storage] : outputs_) {
    if (target.length == 0) continue;
    transfers.download(landing_of(target), storage->memory);
    if (target.path) unpack_items(buffer_.get(), target);
  }
}

}  // namespace gpuprim
