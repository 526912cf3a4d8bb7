// The log's line for each call, and the ranges of NVTX and ROCTX.
#include <dlfcn.h>

#include "tests/cuda/mock_driver.hpp"
#include "tests/trace/fixture.hpp"

namespace gpuprim::test {
namespace {

void with_log(const std::function<void()>& body) {
  in_new_process([&] {
    setenv("GPUPRIM_LOG", "info", 1);
    body();
  });
}

std::string launches_so_far() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return concat(" at ", reinterpret_cast<decltype(&mock_counts)>(dlsym(driver, "_Z11mock_countsv"))().launches.load());
}

TEST_SUITE_BEGIN("cpu");

TEST_CASE("every primitive is one line, with its name, device and sizes") {
  with_log([] {
    const Operands operands(find_device("cpu"), 1024);
    for (const bench::host::Call& call : bench::host::all_calls()) {
      const std::string line = only_line_of([&] { require_ok(call.make(nullptr, operands)); });
      const std::string name = std::string(call.name).substr(0, std::string_view(call.name).find('.'));
      require_mention(line, concat("gpuprim info: gpuprim_", name, " on cpu:0: `"));
      require_mention(line, name == "iter_swap" ? "` 1 of u32, " : "` 1024 of ");
    }
  });
}

TEST_CASE("a dry call says so, and a refused one gives its reason") {
  with_log([] {
    const Operands operands(find_device("cpu"), 1024);
    const auto dry = create<Stream>(gpuprim_stream_create_dry, find_device("cpu"));
    require_mention(only_line_of([&] { make_call("sort", dry.get(), operands); }), "gpuprim_sort on cpu:0 (dry): ");
    const auto refused = [&] { gpuprim_scan(nullptr, operands.keys.get(), nullptr, nullptr); };
    require_mention(only_line_of(refused), "gpuprim_scan: failed: `out` is null");
  });
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("cuda");

TEST_CASE("the line says where the kernels came from") { require_origins_in_log("cuda:0", "transform.expression"); }

TEST_CASE("a swap between two devices is one line, which names both") {
  with_log([] {
    const Array a = allocate(find_device("cuda:0"), GPUPRIM_U32, 1000);
    const Array b = allocate(find_device("cuda:1"), GPUPRIM_U32, 1000);
    require_mention(only_line_of([&] { require_ok(gpuprim_swap_ranges(nullptr, a.get(), b.get(), nullptr)); }),
                    "gpuprim_swap_ranges on cuda:0 and cuda:1: `a` 1000 of u32");
  });
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("nvtx");

TEST_CASE("a call's launches are within one NVTX range of its name") {
  in_new_process([] {
    // Enough for a reduction to take two launches.
    const Operands operands(find_device("cuda:0"), 1U << 20U);
    const auto calls = [&] {
      make_call("reduce", nullptr, operands);
      make_call("transform.expression", nullptr, operands);
    };
    require_text(events_of(calls, launches_so_far),
                 "begin gpuprim_reduce at 0;end at 2;begin gpuprim_transform at 2;end at 3;");
  });
}

TEST_CASE("a call that fails ends its NVTX range") {
  in_new_process([] {
    const Operands operands(find_device("cuda:0"), 1U << 16U);
    const auto stream = create<Stream>(gpuprim_stream_create, find_device("cuda:0"));
    require_ok(gpuprim_stream_set_scratch(stream.get(), operands.count.get()));
    const auto starved = [&] {
      REQUIRE(gpuprim_reduce(stream.get(), operands.keys.get(), operands.one_out.get(), nullptr) ==
              GPUPRIM_ERROR_MEMORY);
    };
    require_text(events_of(starved), "begin gpuprim_reduce;end;");
  });
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("roctx");

TEST_CASE("a call is one ROCTX range of its name") {
  in_new_process([] {
    const Operands operands(find_device("hip:0"), 1024);
    require_text(events_of([&] { make_call("transform.expression", nullptr, operands); }),
                 "begin gpuprim_transform;end;");
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace gpuprim::test
