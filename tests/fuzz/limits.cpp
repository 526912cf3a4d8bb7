// Input over a limit is refused at once, and the worst that we know within the limits costs little.
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <ctime>

#include "support/error.hpp"
#include "support/sanitizers.hpp"
#include "tests/conformance/handles.hpp"
#include "tests/cuda/process.hpp"

namespace gpuprim::test {
namespace {

constexpr size_t expression_bytes = 4096;
constexpr size_t variable_bytes = 16384;

// One byte over `limit`, with no end: reading any more of it crashes.
const char* endless_text(size_t limit) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t bytes = (limit / page + 1) * page;
  auto* start = static_cast<char*>(mmap(nullptr, bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0);
  return static_cast<char*>(std::memset(start + bytes - limit - 1, 'x', limit + 1));
}

void require_too_long(gpuprim_status status, gpuprim_status expected, size_t limit) {
  require_mention(gpuprim_last_error(), concat("longer than ", limit, " bytes"));
  REQUIRE(status == expected);
}

// `first`, and then piece(0), piece(1), ... for as long as `last` still fits.
template <class Piece>
std::string filled(size_t limit, std::string first, const Piece& piece, std::string_view last = "") {
  for (int k = 0; first.size() + piece(k).size() + last.size() <= limit; ++k) first += piece(k);
  return first.append(last);
}

std::string longest_text(const char* first, const char* piece, const char* last = "") {
  return filled(expression_bytes, first, [&](int) { return std::string(piece); }, last);
}

// The bounds are some ten times what is measured, and do not apply under a sanitizer.
void require_cheap(const std::function<void()>& body) {
  const auto peak_mebibytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
  };
  const long memory_before = peak_mebibytes();
  const std::clock_t start = std::clock();
  body();
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const long mebibytes = peak_mebibytes() - memory_before;
  std::printf("%.3f s of processor time, %ld MiB more memory\n", seconds, mebibytes);
  if (is_sanitized) return;
  REQUIRE(seconds < 0.7);
  REQUIRE(mebibytes < 150);
}

// The sum of a view's items, on the CPU.
int64_t total_of(const Array& view) {
  int64_t total = 0;
  require_ok(gpuprim_reduce(nullptr, view.get(), wrap_host(&total, GPUPRIM_I64, 1).get(), nullptr));
  return total;
}

// Some 30,000 operations, of the 32,768 that are allowed.
Array largest_view(Array view) {
  for (int maps = 0; maps < 15; ++maps) view = map(view.get(), longest_text("x", "+x"));
  return view;
}

TEST_CASE("an expression over the limit is not read to its end") {
  in_new_process([] {
    const char* text = endless_text(expression_bytes);
    int32_t data[2]{};
    const Array in = wrap_host(data, GPUPRIM_I32, 1);
    const Array out = wrap_host(data + 1, GPUPRIM_I32, 1);
    const auto refused = [](gpuprim_status status) {
      require_too_long(status, GPUPRIM_ERROR_EXPRESSION, expression_bytes);
    };
    const auto call = [&](auto primitive, auto options) {
      options.size = sizeof options;
      refused(primitive(nullptr, in.get(), out.get(), &options));
    };
    gpuprim_array* view = nullptr;
    refused(gpuprim_array_map(in.get(), text, nullptr, &view));
    call(gpuprim_transform, gpuprim_transform_options{.op = text});
    call(gpuprim_adjacent_difference, gpuprim_adjacent_difference_options{.op = text});
    call(gpuprim_reduce, gpuprim_reduce_options{.op = text});
    call(gpuprim_reduce, gpuprim_reduce_options{.init = text});
    call(gpuprim_scan, gpuprim_scan_options{.op = text});
    call(gpuprim_sort, gpuprim_sort_options{.less = text});
    call(gpuprim_find, gpuprim_find_options{.predicate = text});
  });
}

TEST_CASE("the name of a device or a target over the limit is not read to its end") {
  in_new_process([] {
    const char* text = endless_text(variable_bytes);
    gpuprim_device* device = nullptr;
    require_too_long(gpuprim_device_find(text, &device), GPUPRIM_ERROR_ARGUMENT, variable_bytes);
    require_too_long(gpuprim_device_offline(text, nullptr, &device), GPUPRIM_ERROR_ARGUMENT, variable_bytes);
  });
}

TEST_CASE("a variable over the limit fails every call that needs a device") {
  for (const char* name : {"GPUPRIM_BACKEND", "GPUPRIM_PLUGIN_PATH"}) {
    in_new_process([&] {
      setenv(name, std::string(variable_bytes + 1, ' ').c_str(), 1);
      uint32_t count = 0;
      for (int turn = 0; turn < 2; ++turn) {
        require_too_long(gpuprim_device_count(&count), GPUPRIM_ERROR_ARGUMENT, variable_bytes);
        require_mention(gpuprim_last_error(), name);
      }
    });
  }
}

TEST_CASE("the longest variables cost little") {
  in_new_process([] {
    const auto numbered = [](const char* stem) { return [=](int k) { return concat(stem, k); }; };
    setenv("GPUPRIM_BACKEND", filled(variable_bytes, "cpu", numbered(",")).c_str(), 1);
    setenv("GPUPRIM_PLUGIN_PATH", filled(variable_bytes, "", numbered(":_")).c_str(), 1);
    require_cheap([] { REQUIRE(total_of(generate(4, "i")) == 6); });
  });
}

TEST_CASE("the longest chains cost little") {
  const auto many_names = filled(expression_bytes, "let y=i;", [](int k) { return concat("let y", k, "=y;"); }, "y");
  const std::pair<std::string, int64_t> texts[]{
      {longest_text("i", "+i"), 6 * 2048},
      {many_names, 6},
      // As trees these would have 2^400 nodes and more.
      {longest_text("let y=i;", "let y=y|y;", "y"), 6},
      {longest_text("let y=1;", "let y=i?y:y;", "y"), 4},
      // Each use of y gives a type to a long chain of choices.
      {longest_text(filled(
                        2048, "let y=", [](int) { return std::string("i?1:"); }, "0;i")
                        .c_str(),
                    "*y"),
       6},
      {longest_text("let r=(i,i,i,i,i,i,i,i);1", "&r<=r"), 4},
  };
  for (const auto& text : texts) {
    in_new_process([&] { require_cheap([&] { REQUIRE(total_of(generate(4, text.first)) == text.second); }); });
  }
}

TEST_CASE("the largest view costs little to make, to use and to outgrow") {
  in_new_process([] {
    require_cheap([] {
      const Array view = largest_view(generate(4, "i == 0 ? 1 : 0"));
      REQUIRE(total_of(view) == 0);  // 2^165 wraps
      const std::string text = longest_text("x", "+x");
      REQUIRE_THROWS_WITH(map(map(view.get(), text).get(), text), doctest::Contains("more than 32768 operations"));
    });
  });
}

TEST_CASE("many look-ups in the largest view are refused soon") {
  in_new_process([] {
    // No operation depends on the index, so those of one look-up serve all, and their number stays within its limit.
    const Array table = largest_view(generate(4, "p0", {{{GPUPRIM_I64}}}));
    const std::string text = filled(expression_bytes, "0", [](int k) { return concat("+t0[", k, "]"); });
    require_cheap([&] { REQUIRE_THROWS_WITH(generate(4, text, {{}, {table.get()}}), doctest::Contains("looked up")); });
  });
}

}  // namespace
}  // namespace gpuprim::test
