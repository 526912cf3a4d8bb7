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
  --sweep                run the points of the sweep in place of the cases
  --list                 name the cases, and run nothing
  -h, --help             show this text

Each result is checked before it is timed. A time is the median of the runs, by the device's timer, after a warm-up and
with the L2 cache emptied before each run. --list says where the peer is not CUB doing the same work. A case that fails
is reported, the others still run, and the exit status is 1.

The sweep varies size, type, alignment and data, one at a time, from 2^26 uniform u32. A point is named
PRIMITIVE/TYPE/ITEMS/DATA, with /unaligned, /host or /launches after it where that applies, and is chosen as a case is:
'sort/*', '*/zipf'. A point that the device has no room for is left out. The output ends with the points that are left
out, that failed, and that are under their floors, which --list gives. Only failures make the exit status 1.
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

std::vector<Point> all_cases() {
  std::vector<Point> all;
  for (const auto family :
       {fold_cases(), sort_cases(), select_cases(), segment_cases(), top_k_cases(), merge_cases()}) {
    for (const Case& one : family) all.push_back({one.name, one.summary, one.set_up, one.data});
  }
  return all;
}

// In the tables' order, and each once.
std::vector<Point> choose_points(bool sweep, const std::vector<const char*>& patterns) {
  const auto matches = [](const char* pattern, const Point& point) {
    return fnmatch(pattern, point.name.c_str(), 0) == 0;
  };
  std::vector<Point> points = sweep ? sweep_points() : all_cases();
  for (const char* pattern : patterns) {
    if (std::none_of(points.begin(), points.end(), [&](const Point& point) { return matches(pattern, point); })) {
      throw UsageError(sweep ? "no point matches '" + std::string(pattern) + "'; --sweep --list names them"
                             : "no case matches '" + std::string(pattern) + "'; --list names them");
    }
  }
  std::erase_if(points, [&](const Point& point) {
    const auto names_it = [&](const char* pattern) { return matches(pattern, point); };
    return !patterns.empty() && std::none_of(patterns.begin(), patterns.end(), names_it);
  });
  return points;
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
    } else if (word == "--sweep") {
      options.sweep = true;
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
  options.points = choose_points(options.sweep, patterns);
  return options;
}

}  // namespace bench
