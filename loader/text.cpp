#include "loader/text.hpp"

#include <cstdlib>
#include <cstring>

#include "support/error.hpp"

namespace gpuprim::loader {

std::string_view bounded(const char* text) {
  return text != nullptr ? std::string_view(text, strnlen(text, max_text_bytes + 1)) : "";
}

std::string_view read_variable(const char* name) { return bounded(secure_getenv(name)); }

void require_within_limit(std::string_view source, std::string_view text) {
  if (text.size() > max_text_bytes) {
    fail(GPUPRIM_ERROR_ARGUMENT, source, " is longer than ", max_text_bytes, " bytes; shorten it");
  }
}

std::string excerpt(std::string_view text) {
  constexpr size_t most_bytes = 80;
  std::string start(text.substr(0, most_bytes));
  for (char& letter : start) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7F') letter = '?';
  }
  return text.size() > most_bytes ? start + "..." : start;
}

// Not std::tolower or strcasecmp, whose answers depend on the application's locale.
std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> entries;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    entries.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  entries.push_back(text);
  return entries;
}

}  // namespace gpuprim::loader
