#include "api/expression/value.hpp"

namespace gpuprim::expression {

void refuse_more_fields() { fail(GPUPRIM_ERROR_INTERNAL, "an item has more than ", max_value_fields, " fields"); }

std::string describe(FieldType type) {
  return is_opaque(type) ? concat("an opaque block of ", field_size(type), " bytes") : std::string(scalar_name(type));
}

std::string describe(const FieldTypes& types) {
  if (types.size() == 1) return describe(types[0]);
  std::string text = "(";
  for (const FieldType type : types) text += concat(text.size() > 1 ? ", " : "", describe(type));
  return text + ")";
}

}  // namespace gpuprim::expression
