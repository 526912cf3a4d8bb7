#include "api/outlet.hpp"

#include <algorithm>

namespace gpuprim {

Extent room_in(std::initializer_list<const Array*> outputs) {
  std::optional<Extent> room;
  for (const Array* out : outputs) {
    if (out != nullptr) room = room ? shorter(*room, extent_of(*out)) : extent_of(*out);
  }
  return room.value_or(Extent{INT64_MAX});
}

gpuprim_outlet outlet(Operation& operation, const Destination& destination, const Extent& room, const Formula& first) {
  operation.uses_status_word();
  return {.sink = operation.sink(destination, Access::update),
          .first = operation.function(first),
          .room = operation.function(count_of(room))};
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
