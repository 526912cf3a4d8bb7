// The library keeps formulas from call to call. No call may see anything of an earlier one.
#include <array>
#include <atomic>
#include <numeric>
#include <thread>

#include "fixture.hpp"

namespace gpuprim::test {
namespace {

gpuprim_scalar i32(int32_t value) { return {GPUPRIM_I32, {.i32 = value}}; }

Stream cpu_stream() {
  gpuprim_device* cpu = nullptr;
  require_ok(gpuprim_device_find("cpu", &cpu));
  return create<Stream>(gpuprim_stream_create, cpu);
}

// How many of the items pass.
int32_t passing(const Array& in, const std::string& predicate, std::vector<gpuprim_scalar> params = {},
                gpuprim_stream* stream = nullptr) {
  Ints count{-1};
  require_ok(gpuprim_select(stream, in.get(), nullptr, wrap(count).get(),
                            WithSelect({.predicate = predicate.c_str(),
                                        .params = params.data(),
                                        .param_count = static_cast<uint32_t>(params.size())})));
  return count[0];
}

TEST_CASE_FIXTURE(Machine, "a text that is used again takes the new params, whatever their order in it") {
  const Array in = upload({1, 2, 3, 4, 5, 6});
  const char* between = "x < p2 && x > p0 && x != p2";
  CHECK(passing(in, between, {i32(1), i32(0), i32(6)}) == 4);
  CHECK(passing(in, between, {i32(3), i32(0), i32(6)}) == 2);
  CHECK(passing(in, between, {i32(3), i32(3), i32(3)}) == 0);
  CHECK(passing(in, between, {{GPUPRIM_F32, {.f32 = 2.5F}}, i32(0), i32(6)}) == 3);
  const gpuprim_scalar only = i32(1);
  refused(gpuprim_select(stream, in.get(), nullptr, upload({0}).get(),
                         WithSelect({.predicate = between, .params = &only, .param_count = 1})),
          "p2", GPUPRIM_ERROR_EXPRESSION);
}

TEST_CASE_FIXTURE(Machine, "a text that is used again takes the new types, names and tables") {
  Ints items{-1, 1, 2};
  CHECK(passing(wrap(items), "x > 1") == 1);
  CHECK(passing(wrap_host(items.data(), GPUPRIM_U32, items.size()), "x > 1") == 2);

  const Array in = upload(items);
  const Array count = upload({0});
  refused(gpuprim_unique_consecutive(stream, in.get(), nullptr, count.get(), WithUnique({.equal = "x > 1"})), "equal",
          GPUPRIM_ERROR_EXPRESSION);

  for (const int32_t flag : {0, 1}) {
    const Array table = upload({flag, flag, 1});
    const gpuprim_array* tables = table.get();
    require_ok(gpuprim_select(stream, in.get(), nullptr, count.get(),
                              WithSelect({.predicate = "t0[i] != 0", .tables = &tables, .table_count = 1})));
    CHECK(read(count, stream) == text_of({1 + 2 * flag}));
  }
}

// Machine checks that no formula holds on to the offsets.
TEST_CASE_FIXTURE(Machine, "offsets are those of the call, and are checked against its items") {
  const auto sums = [&](const Ints& items, const Ints& offsets) {
    const Array out = upload(Ints(offsets.size() - 1));
    const Segments segments = at_offsets(upload(offsets).get());
    require_ok(gpuprim_reduce(stream, upload(items).get(), out.get(), WithReduce({.segments = segments.get()})));
    return gpuprim_stream_synchronize(stream) == GPUPRIM_ERROR_DATA ? "bad" : read(out, stream);
  };
  CHECK(sums({1, 2, 3}, {0, 1, 3}) == "1 5");
  CHECK(sums({1, 2, 3, 4, 5}, {0, 2, 3, 5}) == "3 3 9");
  CHECK(sums({1, 2, 3, 4}, {0, 2, 3, 5}) == "bad");
}

TEST_CASE("even bins follow their bounds and their number") {
  const Stream stream = cpu_stream();
  std::array items{0.5F, 1.5F, 2.5F, 3.5F};
  const auto counts = [&](float lower, float upper, size_t bins) {
    Ints out(bins);
    const gpuprim_histogram_options options{
        sizeof options, {GPUPRIM_F32, {.f32 = lower}}, {GPUPRIM_F32, {.f32 = upper}}};
    require_ok(gpuprim_histogram(stream.get(), wrap_host(items.data(), GPUPRIM_F32, items.size()).get(),
                                 wrap(out).get(), &options));
    return text_of(out);
  };
  for (int round = 0; round < 2; ++round) {
    CHECK(counts(0, 4, 2) == "2 2");
    CHECK(counts(0, 2, 2) == "1 1");
    CHECK(counts(1, 4, 2) == "1 2");
    CHECK(counts(0, 4, 4) == "1 1 1 1");
  }
}

TEST_CASE("threads that use more texts than are kept each get their own") {
  constexpr int32_t texts = 1500;
  Ints items(texts);
  std::iota(items.begin(), items.end(), 0);
  const Array in = wrap(items);
  std::atomic<int> wrong = 0;
  const auto work = [&](int32_t shift) {
    const Stream stream = cpu_stream();
    for (int32_t limit = 0; limit < texts; ++limit) {
      wrong += passing(in, "x < " + std::to_string(limit), {}, stream.get()) != limit ? 1 : 0;
      wrong += passing(in, "x >= p0", {i32(shift)}, stream.get()) != texts - shift ? 1 : 0;
    }
  };
  {
    const std::array threads{std::jthread(work, 1), std::jthread(work, 2), std::jthread(work, 3)};
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace gpuprim::test
