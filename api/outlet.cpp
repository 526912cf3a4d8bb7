#include "api/outlet.hpp"

#include <algorithm>
#include <bit>

namespace gpuprim {

Extent room_in(std::initializer_list<const Array*> outputs) {
  Extent room{INT64_MAX};
  bool is_first = true;
  for (const Array* out : outputs) {
    if (out == nullptr) continue;
    if (out->count || room.count) room.count = is_first ? out->count : shorter(room, extent_of(*out)).count;
    room.length = std::min(room.length, out->length);
    is_first = false;
  }
  return room;
}

gpuprim_outlet outlet(Operation& operation, const Destination& destination, const Extent& room, const Formula& first) {
  operation.uses_status_word();
  return {.sink = operation.sink(destination, Access::update),
          .first = operation.function(first),
          .room = operation.count(room)};
}

void Results::add(const Operand& out, const Formula& items) {
  if (out.array == nullptr) return;
  require_writable(out.name, *out.array);
  fields = joined(fields, converted(items, fields_of(out.array->type), out.name));
  destination.append(out.array->items);
}

void Results::add_index(const Operand& out) {
  if (out.array != nullptr) add(out, index_as(GPUPRIM_I64));
}

Formula operand_fields(const FieldTypes& types, uint32_t first, uint32_t count) {
  Formula fields;
  for (uint32_t field = first; field < first + count; ++field) {
    fields.append_leaf({.opcode = GPUPRIM_NODE_OPERAND_A, .type = types[field], .value = field});
  }
  return fields;
}

void drop_unread_fields(Formula& in, std::initializer_list<Formula*> readers) {
  const auto for_each_operand = [&](const auto& visit) {
    for (Formula* reader : readers) {
      for (gpuprim_node& node : reader->nodes) {
        if (node.opcode == GPUPRIM_NODE_OPERAND_A || node.opcode == GPUPRIM_NODE_OPERAND_B) visit(node.value);
      }
    }
  };
  uint32_t read = 0;
  for_each_operand([&](uint64_t field) { read |= 1U << field; });
  if (read == low_bits(in.results.size())) return;
  for_each_operand([&](uint64_t& field) { field = std::popcount(read & ((1U << field) - 1)); });
  in = compose([&](Composer& composer, Builder& builder) {
    const Value fields = composer.items(in);
    Value kept;
    for (uint32_t field = 0; field < fields.size(); ++field) {
      if ((read >> field & 1U) != 0) kept.push_back(fields[field]);
    }
    return kept.empty() ? Value{builder.zero(GPUPRIM_U8)} : kept;
  });
}

void require_counts(std::string_view name, const Array& counts, uint64_t most) {
  require_indices(name, counts, most);
  if (counts.type == GPUPRIM_I32 && most > INT32_MAX) {
    refuse("`", name, "` has type i32, which is too narrow to count ", most, " items; use 64-bit integers");
  }
}

void check_count(const Array* count, uint64_t most) {
  if (count == nullptr) return;
  require_single("count", *count);
  require_counts("count", *count, most);
}

void require_an_output(std::string_view names, std::initializer_list<const Array*> outputs) {
  if (std::any_of(outputs.begin(), outputs.end(), [](const Array* out) { return out != nullptr; })) return;
  refuse(names, " are ", outputs.size() == 2 ? "both" : "all", " null; pass at least one output");
}

}  // namespace gpuprim
