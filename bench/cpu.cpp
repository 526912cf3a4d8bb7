// gpuprim-bench-cpu: times the CPU plugin's sum and scan beside the standard library's parallel algorithms.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <execution>
#include <numeric>
#include <random>

#include "support/handles.hpp"

namespace {

using namespace gpuprim::handles;

constexpr size_t kLength = size_t{1} << 24U;

using Times = std::array<double, 101>;

double time_ms(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(Times times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// The two take turns, so that both meet the same load on the machine.
template <class T>
void compare(const char* name, const std::vector<T>& ours, const auto& our_work, const std::vector<T>& theirs,
             const auto& their_work) {
  Times our_times{};
  Times their_times{};
  for (size_t run = 0; run < our_times.size(); ++run) {
    our_times[run] = time_ms(our_work);
    their_times[run] = time_ms(their_work);
  }
  const double our_ms = median(our_times);
  const double their_ms = median(their_times);
  if (ours != theirs) throw std::runtime_error(std::string("the results differ for ") + name);
  std::printf("%-12s %10.2f %10.2f %8.2fx\n", name, our_ms, their_ms, their_ms / our_ms);
}

template <class T>
void run(gpuprim_stream* stream, gpuprim_type type, const std::string& type_name) {
  // Small whole numbers, so that floats too add up exactly in any order.
  std::mt19937 random(1);
  std::vector<T> in(kLength);
  std::generate(in.begin(), in.end(), [&] { return static_cast<T>(static_cast<int>(random() % 3) - 1); });
  std::vector<T> ours(kLength);
  std::vector<T> theirs(kLength);
  const Array items = wrap_host(in.data(), type, kLength);
  const Array out = wrap_host(ours.data(), type, kLength);
  const Array total = slice(out.get(), 0, 1);

  compare(("sum " + type_name).c_str(), ours,
          [&] { require_ok(gpuprim_reduce(stream, items.get(), total.get(), nullptr)); }, theirs,
          [&] { theirs[0] = std::reduce(std::execution::par_unseq, in.begin(), in.end()); });
  compare(("scan " + type_name).c_str(), ours,
          [&] { require_ok(gpuprim_scan(stream, items.get(), out.get(), nullptr)); }, theirs,
          [&] { std::inclusive_scan(std::execution::par_unseq, in.begin(), in.end(), theirs.begin()); });
}

}  // namespace

int main() {
  try {
    gpuprim_device* cpu = nullptr;
    require_ok(gpuprim_device_find("cpu", &cpu));
    const auto stream = create<Stream>(gpuprim_stream_create, cpu);
    std::printf("%-12s %10s %10s %9s\n", "2^24 items", "ours (ms)", "std (ms)", "speed-up");
    run<int32_t>(stream.get(), GPUPRIM_I32, "i32");
    run<float>(stream.get(), GPUPRIM_F32, "f32");
    run<double>(stream.get(), GPUPRIM_F64, "f64");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpuprim-bench-cpu: %s\n", error.what());
    return 1;
  }
}
