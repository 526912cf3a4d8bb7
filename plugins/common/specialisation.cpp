#include "plugins/common/specialisation.hpp"

namespace gpuprim::gpu {

namespace {

template <class T>
void append_bytes(std::string& key, std::span<const T> values) {
  const auto count = static_cast<uint32_t>(values.size());
  key.append(reinterpret_cast<const char*>(&count), sizeof count);
  key.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

void append_word(std::string& key, uint64_t word) { key.append(reinterpret_cast<const char*>(&word), sizeof word); }

}  // namespace

ColumnShape::ColumnShape(const gpuprim_column& column)
    : type(column.type), alignment(field_size(type)), dense(column.stride == field_size(type)) {
  if (is_opaque(type)) {
    alignment = 1U << std::countr_zero(column.address | static_cast<uint64_t>(column.stride) | field_size(type) | 16U);
  }
}

Specialisation::Specialisation(std::string_view file, const gpuprim_call& call) : file_(file), call_(call) {
  constants_.reserve(24);
  parts_.reserve(6);
  entries_.reserve(6);
  source("Count", call.count, Fields(GPUPRIM_I64));
  if (call.segments == nullptr) return;
  source("SegmentCount", call.segments->count);
  source("SegmentOffset", call.segments->offset);
  source("SegmentBegin", call.segments->begin, Fields(GPUPRIM_I64));
  source("SegmentFault", call.segments->fault, Fields(GPUPRIM_U8));
}

void Specialisation::source(std::string_view name, const gpuprim_function& function, const Fields& otherwise) {
  parts_.push_back({name, Role::source, function, plugin::is_present(function) ? Fields(function) : otherwise});
}

void Specialisation::function(std::string_view name, const gpuprim_function& function, const Fields& operands) {
  parts_.push_back(
      {name, Role::function, function, plugin::is_present(function) ? Fields(function) : operands, operands});
}

void Specialisation::sink(std::string_view name, const gpuprim_sink& sink, const Fields& item) {
  parts_.push_back({name, Role::sink, sink.positions, item, {}, sink.columns});
}

// A plan always declares its file's names in the same order, so the names themselves are left out.
void Specialisation::write_key(std::string& key) const {
  key.assign(file_);
  key += '\0';
  append_word(key, uint64_t{call_.param_count} << 32U | call_.column_count);
  for (const gpuprim_column& column : columns()) {
    const ColumnShape shape(column);
    append_word(key, uint64_t{shape.type} << 32U | shape.alignment << 1U | (shape.dense ? 1U : 0U));
  }
  for (const Constant& constant : constants_) append_word(key, constant.value);
  for (const Part& part : parts_) {
    append_bytes(key, plugin::nodes_of(part.function));
    append_bytes(key, plugin::results_of(part.function));
    append_bytes(key, part.results.types());
    if (part.role == Role::sink) append_bytes(key, std::span(part.columns, part.function.result_count));
  }
}

bool is_direct(const gpuprim_function& positions) {
  const auto results = plugin::results_of(positions);
  return std::all_of(results.begin(), results.end(),
                     [&](uint32_t result) { return positions.nodes[result].opcode == GPUPRIM_NODE_INDEX; });
}

}  // namespace gpuprim::gpu
