#include "options.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <string_view>

namespace bench {

const char* const kUsage = R"(Usage: gpuprim-bench [OPTION]... [CASE]...
Times gpuprim against CUB, on the same data in one process. A CASE is a name, or a glob such as 'top_k*' for a family;
the default is all of them.

  --backend NAME[,NAME]  the backends to time, such as cuda:1 or cuda,vulkan (default: cuda)
  --csv FILE             also write the times to FILE
  --runs N               timed runs of each side (default: 9; fewer are only for profiling)
  --resume N             go on with a run whose case N failed: skip the first N, and add to FILE
  --list                 name the cases, and run nothing
  -h, --help             show this text

Each result is checked before it is timed. A time is the median of the runs, by the device's timer, after a warm-up and
with the L2 cache emptied before each run. --list says where the peer is not CUB doing the same work. A case that fails
is reported, the others still run, and the exit status is 1.
)";

namespace {

constexpr int kMaxNumber = 100000;

std::vector<std::string> split_names(std::string_view text) {
  std::vector<std::string> names;
  for (size_t first = 0; first <= text.size(); first += names.back().size() + 1) {
    names.emplace_back(text.substr(first, text.find(',', first) - first));
    if (names.back().empty()) throw UsageError("--backend has an empty name; write it as cuda or cuda,vulkan");
  }
  return names;
}

int parse_number(const std::string& option, std::string_view text) {
  int number = 0;
  const char* stop = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (stop != text.data() + text.size() || number < 1 || number > kMaxNumber) {
    throw UsageError(option + " is '" + std::string(text) + "'; give a number from 1 to " + std::to_string(kMaxNumber));
  }
  return number;
}

std::vector<const Case*> all_cases() {
  std::vector<const Case*> all;
  for (const auto family :
       {fold_cases(), sort_cases(), select_cases(), segment_cases(), top_k_cases(), merge_cases()}) {
    for (const Case& one : family) all.push_back(&one);
  }
  return all;
}

// In the tables' order, and each once.
std::vector<const Case*> choose_cases(const std::vector<const char*>& patterns) {
  const auto matches = [](const char* pattern, const Case* one) { return fnmatch(pattern, one->name, 0) == 0; };
  const std::vector<const Case*> all = all_cases();
  for (const char* pattern : patterns) {
    if (std::none_of(all.begin(), all.end(), [&](const Case* one) { return matches(pattern, one); })) {
      throw UsageError("no case matches '" + std::string(pattern) + "'; --list names them");
    }
  }
  std::vector<const Case*> chosen;
  for (const Case* one : all) {
    const auto names_it = [&](const char* pattern) { return matches(pattern, one); };
    if (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), names_it)) chosen.push_back(one);
  }
  return chosen;
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
  Options options{.arguments = arguments};
  std::vector<const char*> patterns;
  for (size_t k = 0; k < arguments.size(); ++k) {
    const std::string word = arguments[k];
    const auto value = [&] {
      ++k;
      if (k == arguments.size() || *arguments[k] == '\0') throw UsageError(word + " needs a value");
      return arguments[k];
    };
    if (word == "--backend") {
      options.backends = split_names(value());
    } else if (word == "--csv") {
      options.csv = value();
    } else if (word == "--runs") {
      options.runs = parse_number(word, value());
    } else if (word == "--resume") {
      options.resume = parse_number(word, value());
    } else if (word == "--list") {
      options.list = true;
    } else if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word.starts_with('-')) {
      throw UsageError("there is no option " + word + "; --help lists them");
    } else {
      patterns.push_back(arguments[k]);
    }
  }
  options.cases = choose_cases(patterns);
  return options;
}

}  // namespace bench
