// Reading environment variables and the lists in them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuprim::loader {

// Of a variable's value, a device's name or a target's.
inline constexpr size_t max_text_bytes = 16384;

// A C string, cut one byte past the limit; empty for null.
std::string_view bounded(const char* text);

// It is `bounded`. Empty if it is unset, and in a set-user-ID program, whose caller must not choose the code it loads.
std::string_view read_variable(const char* name);

// Fails with GPUPRIM_ERROR_ARGUMENT, and calls the text `source`, if it is over the limit.
void require_within_limit(std::string_view source, std::string_view text);

// For messages: the start of a text, with '?' for control characters.
std::string excerpt(std::string_view text);

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);

// Keeps empty entries.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace gpuprim::loader
