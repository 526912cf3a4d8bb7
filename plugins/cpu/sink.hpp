// Stores blocks of items where a gpuprim_sink says.
#pragma once

#include "evaluator.hpp"

namespace gpuprim::cpu {

// A gpuprim_sink bound to the call's columns. Shared by the threads of a call, each with a Writer of its own.
class Sink {
 public:
  Sink(const Call& call, const gpuprim_sink& sink);

  [[nodiscard]] uint32_t field_count() const { return positions_.type().field_count(); }
  [[nodiscard]] const Program& positions() const { return positions_; }
  [[nodiscard]] const gpuprim_column& column(uint32_t field) const { return columns_[field]; }
  [[nodiscard]] bool stores(uint32_t field) const { return (stored_ >> field & 1U) != 0; }
  // The stored fields whose position is not simply the index.
  [[nodiscard]] FieldSet computed() const { return computed_; }

  // Gives each field of `type` that the sink drops, or lacks because it is absent, a dense column of scratch.
  void complete(Call& call, const Block& type);

  // Reads the items back. The sink must drop no field.
  [[nodiscard]] Program reader() const;

 private:
  Program positions_;
  std::array<gpuprim_column, kMaxFields> columns_{};
  FieldSet stored_ = 0;
  FieldSet computed_ = 0;
};

class Writer {
 public:
  Writer(const Sink& sink, size_t capacity) : sink_(&sink), positions_(sink.positions(), capacity) {
    converted_.reserve(capacity * sizeof(uint64_t));
  }

  void store(Range range, const Block& items, FieldSet fields = kAllFields);
  void store(Indices indices, const Block& items, FieldSet fields = kAllFields);
  void store(uint64_t index, Item item, const Block& type) { store(Range{index, 1}, item.as_block(type)); }

  // Where to compute the items from `first` on: in the output itself where it can be, so that storing them is free,
  // and otherwise in `staging`.
  [[nodiscard]] Block place(uint64_t first, const Block& staging) const;

  // The positions of one field of the items at `indices`.
  Indices positions(Indices indices, uint32_t field);

 private:
  // Rounds an f32 that goes into a column of halves, and cuts an i64 down to a column of counts or indices.
  Field converted(const Field& field, const gpuprim_column& column, size_t count);

  const Sink* sink_;
  Evaluator positions_;
  Room<std::byte> converted_;
};

}  // namespace gpuprim::cpu
