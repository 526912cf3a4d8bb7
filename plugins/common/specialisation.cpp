#include "plugins/common/specialisation.hpp"

#include <cstring>

namespace gpuprim::gpu {

ColumnShape::ColumnShape(const gpuprim_column& column)
    : type(column.type), alignment(field_size(type)), dense(column.stride == field_size(type)) {
  if (is_opaque(type)) {
    alignment = 1U << std::countr_zero(column.address | static_cast<uint64_t>(column.stride) | field_size(type) | 16U);
  }
}

Specialisation::Part::Part(std::string_view part_name, Role part_role, const gpuprim_function& part_function,
                           const Fields& otherwise)
    : name(part_name),
      role(part_role),
      function(part_function),
      results(role != Role::sink && plugin::is_present(function) ? Fields(function) : otherwise) {}

Specialisation::Specialisation(std::string_view file, const gpuprim_call& call)
    : file_(file), call_(call), is_read_(!has_memo(call)) {
  source("Count", call.count, Fields(GPUPRIM_I64));
  if (call.segments == nullptr) return;
  source("SegmentCount", call.segments->count);
  source("SegmentOffset", call.segments->offset);
  source("SegmentBegin", call.segments->begin, Fields(GPUPRIM_I64));
  source("SegmentFault", call.segments->fault, Fields(GPUPRIM_U8));
}

// A plan always declares its file's names in the same order, so the names themselves are left out.
Specialisation::Key Specialisation::key() const {
  constexpr size_t node_words = sizeof(gpuprim_node) / sizeof(uint64_t);
  const auto pair = [](uint64_t high, uint32_t low) { return high << 32U | low; };
  Key key;
  const size_t name_words = file_.size() / sizeof(uint64_t) + 1;
  uint64_t* word = key.extend(name_words + 1 + call_.column_count + constants_.size());
  word[name_words - 1] = 0;
  std::memcpy(word, file_.data(), file_.size());
  word += name_words;
  *word++ = pair(call_.param_count, call_.column_count);
  for (const gpuprim_column& column : columns()) {
    const ColumnShape shape(column);
    *word++ = pair(shape.type, shape.alignment << 1U | (shape.dense ? 1U : 0U));
  }
  for (const Constant& constant : constants_) *word++ = constant.value;

  for (const Part& part : parts_) {
    const auto [nodes, results, node_count, result_count] = part.function;
    // The nodes give the types of a function's results.
    const auto types =
        result_count == 0 || part.role == Role::sink ? part.results.types() : std::span<const FieldType>();
    key.push_back(pair(node_count, result_count << 16U | static_cast<uint32_t>(types.size())));
    for (const FieldType type : types) key.push_back(type);
    if (result_count == 0) continue;
    std::memcpy(key.extend(node_words * node_count), nodes, node_count * sizeof *nodes);
    for (uint32_t field = 0; field < result_count; ++field) {
      key.push_back(pair(results[field], part.role == Role::sink ? part.columns[field] : 0));
    }
  }
  return key;
}

bool is_direct(const gpuprim_function& positions) {
  const auto results = plugin::results_of(positions);
  return std::all_of(results.begin(), results.end(),
                     [&](uint32_t result) { return positions.nodes[result].opcode == GPUPRIM_NODE_INDEX; });
}

}  // namespace gpuprim::gpu
