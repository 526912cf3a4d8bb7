#include "sink.hpp"

namespace gpuprim::cpu {

Sink::Sink(const Call& call, const gpuprim_sink& sink) : positions_(call, sink.positions) {
  for (uint32_t k = 0; k < field_count(); ++k) {
    if (sink.columns[k] == GPUPRIM_NO_COLUMN) continue;
    columns_[k] = call.column(sink.columns[k]);
    stored_ |= 1U << k;
    if (!positions_.is_index(k)) computed_ |= 1U << k;
  }
}

void Sink::complete(Call& call, const Block& type) {
  for (uint32_t k = 0; k < type.field_count(); ++k) {
    if (stores(k)) continue;
    positions_.set_to_index(k);
    columns_[k] = {.address = call.take_scratch(call.length(), type[k].size),
                   .stride = type[k].size,
                   .length = call.length(),
                   .type = type[k].type};
    stored_ |= 1U << k;
  }
}

Program Sink::reader() const { return positions_.loading({columns_.data(), field_count()}); }

void Writer::store(Range range, const Block& items, FieldSet fields) {
  const Block& positions = positions_.at(range, sink_->computed() & fields);
  for (uint32_t k = 0; k < sink_->field_count(); ++k) {
    if (!sink_->stores(k) || (fields >> k & 1U) == 0) continue;
    const gpuprim_column& column = sink_->column(k);
    const Field values = converted(items[k], column, range.count);
    if ((sink_->computed() >> k & 1U) != 0) {
      scatter(column, {positions[k].as<int64_t>(), range.count}, values);
    } else {
      write_column(column, range, values);
    }
  }
}

void Writer::store(Indices indices, const Block& items, FieldSet fields) {
  const Block& positions = positions_.at(indices, fields);
  for (uint32_t k = 0; k < sink_->field_count(); ++k) {
    if (!sink_->stores(k) || (fields >> k & 1U) == 0) continue;
    const gpuprim_column& column = sink_->column(k);
    scatter(column, {positions[k].as<int64_t>(), indices.size()}, converted(items[k], column, indices.size()));
  }
}

Block Writer::place(uint64_t first, const Block& staging) const {
  Block block = staging;
  for (uint32_t k = 0; k < block.field_count(); ++k) {
    const gpuprim_column& column = sink_->column(k);
    if (sink_->stores(k) && sink_->positions().is_index(k) && column.type == block[k].type &&
        column.stride == block[k].size) {
      block[k].data = address_of(column, first);
    }
  }
  return block;
}

Indices Writer::positions(Indices indices, uint32_t field) {
  return {positions_.at(indices, 1U << field)[field].as<int64_t>(), indices.size()};
}

Field Writer::converted(const Field& field, const gpuprim_column& column, size_t count) {
  if (field.type == column.type) return field;
  const uint32_t size = field_size(column.type);
  const Field values{converted_.reserve(count * size).data(), column.type, size};
  find_loop(GPUPRIM_NODE_CAST, column.type, field.type).run(values.data, {field.data}, count);
  return values;
}

}  // namespace gpuprim::cpu
