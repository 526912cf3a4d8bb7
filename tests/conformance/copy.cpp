#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

void check_copy(Trial& trial, const Layout& layout, const Items& input) {
  const InOut arrays(trial, layout, input, input.type());
  trial.run([&](gpuprim_stream* stream) { return gpuprim_copy(stream, arrays.in(), arrays.out(), nullptr); });
  arrays.expect(input.first(arrays.count()));
}

void check_copies(Trial& trial, Type type, const Layout& layout) {
  for (const uint64_t length : trial.sizes(type)) check_copy(trial, layout, trial.input(type, length));
}

const RandomCases random_copies("copy", {any_movable_type}, check_copies);

}  // namespace

// Its kernels are the cheapest, so this is the test that takes every type and view into a default run.
TEST_CASE("copy moves every type between every kind of array") {
  run_sample("copy", {movable_types(), every_type_and_view}, check_copies);
}

TEST_CASE("copy moves a long prefix of wide items") {
  run_case("copy of a prefix of 255-byte items, in long loops", [](Trial& trial) {
    constexpr Type type = GPUPRIM_OPAQUE(255);
    const uint64_t length = Trial::capped(1'100'000);
    const Items item = make_items(trial.random, type, 1);
    const Array copies = strided(trial.upload(item).get(), 0, {length}, {0});
    const Array count = trial.upload(Items::of<uint64_t>(GPUPRIM_U64, {length}));
    const Array out = allocate(trial.device.handle, type, length);
    require_ok(gpuprim_copy(trial.stream(), create<Array>(gpuprim_array_prefix, copies.get(), count.get()).get(),
                            out.get(), nullptr));
    expect_equal("the last item", trial.download(slice(out.get(), length - 1, 1).get()), item);
  });
}

TEST_CASE("copy reads and writes wrapped device memory") {
  run_case("copy of wrapped device memory", [](Trial& trial) {
    const Items input = trial.input(GPUPRIM_U32, 10'001);
    const Operand in(trial, "in", View::slice, input);
    const Operand out(trial, "out", View::slice, input.type(), input.size());
    const auto wrap = [&](const Operand& operand) {
      return create<Array>(gpuprim_array_wrap_device, trial.device.handle, info_of(operand.get()).data, input.type(),
                           input.size());
    };
    trial.run([&](gpuprim_stream* stream) { return gpuprim_copy(stream, wrap(in).get(), wrap(out).get(), nullptr); });
    out.expect(input);
    in.expect_unchanged();
  });
}

// A GPU's pinned chunks have 8 MiB, and its ring has 8 of them.
TEST_CASE("copy moves host arrays that need many pinned chunks") {
  run_case("copy of large host arrays", [](Trial& trial) {
    const auto there_and_back = [&](gpuprim_type type, uint64_t bytes, int64_t step) {
      const uint64_t size = gpuprim_type_size(type);
      const uint64_t length = Trial::capped(bytes / size + 1);
      std::vector<uint8_t> in(length * size * step + size);
      for (uint64_t at = 0; at < in.size(); ++at) in[at] = static_cast<uint8_t>(at * 0x9E3779B97F4A7C15 >> 56U);
      std::vector<uint8_t> out(in.size());
      const auto view = [&](std::vector<uint8_t>& memory) {
        return strided(wrap_host(memory.data(), type, memory.size() / size).get(), 1, {length}, {step});
      };
      const Array array = allocate(trial.device.handle, type, length);
      require_ok(gpuprim_copy(trial.stream(), view(in).get(), array.get(), nullptr));
      require_ok(gpuprim_copy(trial.stream(), array.get(), view(out).get(), nullptr));
      for (uint64_t gap = 0; gap <= length * step; gap += step) {
        std::fill_n(&in[gap * size], size, 0);
        if (step == 1) break;
      }
      CHECK((out == in));
    };
    there_and_back(GPUPRIM_U8, uint64_t{75} << 20U, 1);
    there_and_back(GPUPRIM_OPAQUE(200), uint64_t{17} << 20U, 2);
  });
}

TEST_CASE("copy goes from one device to another") {
  run_across_devices("copy", [](Trial& from, Trial& to) {
    for (const View view : {View::slice, View::step}) {
      for (const uint64_t length : from.sizes(GPUPRIM_U32)) {
        const Operand in(from, "in", view, from.input(GPUPRIM_U32, length));
        const Operand out(to, "out", view, GPUPRIM_U32, length);
        require_ok(gpuprim_copy(nullptr, in.get(), out.get(), nullptr));
        from.device.synchronize();
        to.device.synchronize();
        out.expect(in.contents());
        in.expect_unchanged();
      }
    }
  });
}

}  // namespace gpuprim::test
