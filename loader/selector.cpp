#include "loader/selector.hpp"

#include <algorithm>
#include <charconv>

#include "loader/text.hpp"
#include "support/error.hpp"

namespace gpuprim::loader {
namespace {

std::optional<uint32_t> parse_ordinal(std::string_view text) {
  uint32_t ordinal = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), ordinal);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return ordinal;
}

std::optional<Selector> parse_selector(std::string_view text) {
  const size_t colon = text.find(':');
  Selector selector{.backend = to_lower(text.substr(0, colon))};
  if (!is_backend_name(selector.backend)) return std::nullopt;
  if (colon == std::string_view::npos) return selector;
  selector.ordinal = parse_ordinal(text.substr(colon + 1));
  if (!selector.ordinal) return std::nullopt;
  return selector;
}

bool matches(const Selector& selector, const Device& device) {
  return selector.backend == device.plugin->name && selector.ordinal.value_or(device.ordinal) == device.ordinal;
}

}  // namespace

bool is_backend_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

std::vector<Selector> parse_selectors(std::string_view source, std::string_view text) {
  require_within_limit(source, text);
  std::vector<Selector> selectors;
  for (const std::string_view entry : split(text, ',')) {
    std::optional<Selector> selector = parse_selector(trim(entry));
    if (!selector) {
      fail(GPUPRIM_ERROR_ARGUMENT, source, " \"", excerpt(text), "\" is malformed at \"", excerpt(entry),
           "\"; write backends or devices with commas between them, as in \"cpu\", \"cuda:1\" or \"hip,cpu\"");
    }
    selectors.push_back(std::move(*selector));
  }
  return selectors;
}

std::vector<const Device*> select_devices(std::span<const Selector> selectors, std::span<const Device> devices) {
  std::vector<const Device*> selected;
  for (const Selector& selector : selectors) {
    for (const Device& device : devices) {
      const bool is_new = std::find(selected.begin(), selected.end(), &device) == selected.end();
      if (is_new && matches(selector, device)) selected.push_back(&device);
    }
  }
  return selected;
}

}  // namespace gpuprim::loader
