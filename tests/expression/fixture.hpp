// Emits texts in a scope of plain columns, and checks each function that comes out against the rules of plugin.h.
#pragma once

#include <string>
#include <string_view>

#include "column_scope.hpp"

namespace gpuprim::expression::test {

// "f32", "i32 u8" or "opaque12".
FieldTypes types(std::string_view names);

// Fails the test if `function` breaks a rule.
void check_rules(const gpuprim_function& function);

// The results as terms, such as "add(x0, 1:i32), a1". Float constants show their bits in hex. Checks the rules too.
std::string show(const Builder& builder, const Value& results);

// `show` of the text, or the message of its GPUPRIM_ERROR_EXPRESSION. With `wanted` types it is emitted as those.
std::string code(std::string_view text, const Names& names, std::string_view wanted = "",
                 Broadcast broadcast = Broadcast::no);
inline std::string code(std::string_view text, const char* x = "i32") { return code(text, {.x = types(x)}); }

// The text's own type.
std::string type_of(std::string_view text, std::string_view x);

// The status and message of what `body` throws, as "2: op: ...".
template <class Body>
std::string refusal(const Body& body) {
  std::string message;
  const gpuprim_status status = status_of(body, [&](const char* text) { message = text; });
  return concat(status, ": ", message);
}

}  // namespace gpuprim::expression::test
