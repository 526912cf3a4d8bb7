// Fuzzes the parsers of GPUPRIM_BACKEND, GPUPRIM_PLUGIN_PATH and GPUPRIM_LOG against readers that share no code with
// them. The input is the value. No folder that it names is looked at.
#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "loader/host.hpp"
#include "loader/search.hpp"
#include "loader/selector.hpp"
#include "loader/text.hpp"
#include "target.hpp"

namespace gpuprim::fuzz {
namespace {

using loader::Selector;

// entry { "," entry }, where an entry is name [ ":" digits ] between blanks. Empty if the text is not that.
std::vector<Selector> reference_selectors(const char* next) {
  std::vector<Selector> selectors;
  do {
    Selector& selector = selectors.emplace_back();
    next += std::strspn(next, " \t");
    for (; std::isalnum(static_cast<unsigned char>(*next)) != 0 || *next == '_'; ++next) {
      selector.backend += static_cast<char>(std::tolower(*next));
    }
    if (selector.backend.empty()) return {};
    if (*next == ':') {
      if (std::strspn(++next, "0123456789") == 0) return {};
      char* end = nullptr;
      const unsigned long long ordinal = std::strtoull(next, &end, 10);
      if (ordinal > UINT32_MAX) return {};
      selector.ordinal = static_cast<uint32_t>(ordinal);
      next = end;
    }
    next += std::strspn(next, " \t");
  } while (*next++ == ',');
  return next[-1] == '\0' ? selectors : std::vector<Selector>{};
}

void check_message(const std::string& message) {
  const auto is_control = [](char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; };
  require(message.size() < 400 && std::none_of(message.begin(), message.end(), is_control),
          "a message is one short line", message);
}

void check_devices(const std::vector<Selector>& selectors) {
  static const gpuprim_plugin cuda{.name = "cuda"};
  static const gpuprim_plugin cpu{.name = "cpu"};
  const std::array<loader::Device, 3> devices{{{&cuda, 0}, {&cuda, 1}, {&cpu, 0}}};
  const auto first_naming = [&](const loader::Device* device) {
    return std::find_if(selectors.begin(), selectors.end(), [&](const Selector& selector) {
      return selector.backend == device->plugin->name && (!selector.ordinal || selector.ordinal == device->ordinal);
    });
  };
  std::vector<const loader::Device*> named;
  for (const loader::Device& device : devices) {
    if (first_naming(&device) != selectors.end()) named.push_back(&device);
  }
  std::sort(named.begin(), named.end(),
            [&](auto* a, auto* b) { return std::pair(first_naming(a), a) < std::pair(first_naming(b), b); });
  require(loader::select_devices(selectors, devices) == named, "the devices are those named, once and in order");
}

void check_backend(const std::string& value) {
  std::vector<Selector> selectors;
  check_message(refusal(GPUPRIM_ERROR_ARGUMENT, [&] {
    selectors = loader::parse_selectors("GPUPRIM_BACKEND", loader::bounded(value.c_str()));
  }));
  const auto right = reference_selectors(value.size() <= loader::max_text_bytes ? value.c_str() : "");
  const auto same = [](const Selector& a, const Selector& b) {
    return a.backend == b.backend && a.ordinal == b.ordinal;
  };
  require(std::equal(selectors.begin(), selectors.end(), right.begin(), right.end(), same),
          "a list of devices is read by its grammar");
  check_devices(selectors);
}

void check_plugin_path(const std::string& value) {
  std::vector<std::string_view> folders;
  const std::string message =
      refusal(GPUPRIM_ERROR_ARGUMENT, [&] { folders = loader::parse_plugin_path(loader::bounded(value.c_str())); });
  check_message(message);
  require(message.empty() == (value.size() <= loader::max_text_bytes), "only a path over the limit is refused");

  std::string cut = message.empty() ? value : "";
  std::vector<std::string_view> right;
  for (char* folder = std::strtok(cut.data(), ":"); folder != nullptr; folder = std::strtok(nullptr, ":")) {
    right.emplace_back(folder);
  }
  require(folders == right, "the folders are the entries that are not empty");
}

void check_log(const std::string& value) {
  const auto is = [&](const char* name) { return strcasecmp(value.c_str(), name) == 0; };
  std::optional<uint32_t> right;
  if (value.empty()) right = 0;
  if (is("error")) right = GPUPRIM_LOG_ERROR;
  if (is("info")) right = GPUPRIM_LOG_INFO;
  if (is("debug")) right = GPUPRIM_LOG_DEBUG;
  require(loader::parse_log_level(loader::bounded(value.c_str())) == right, "a level is read in any letter case");
}

}  // namespace
}  // namespace gpuprim::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpuprim::fuzz;
  const std::string_view input = Input(data, size).rest();
  const std::string value(input.substr(0, input.find('\0')));
  check_backend(value);
  check_plugin_path(value);
  check_log(value);
  return 0;
}
