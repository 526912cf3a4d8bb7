#include "bench/host/figures.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>

namespace bench::host {
namespace {

constexpr uint64_t kSmallLength = 1U << 16U;

uint64_t or_else(uint64_t setting, uint64_t otherwise) { return setting != 0 ? setting : otherwise; }

gpuprim_device* find_device(const std::string& name) {
  gpuprim_device* device = nullptr;
  require_ok(name.empty() ? gpuprim_device_default(&device, nullptr) : gpuprim_device_find(name.c_str(), &device));
  return device;
}

void print_device(gpuprim_device* device) {
  const gpuprim_device_info info = info_of(device);
  std::printf("gpuprim %s with %s on %s\n", gpuprim_version(), info.backend, info.name);
}

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median of what `measure` gives, after one run that compiles and fills the pool.
double warm_median(uint64_t runs, const auto& measure) {
  measure();
  std::vector<double> values(runs);
  std::generate(values.begin(), values.end(), measure);
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Runs `body` in a process of its own, whose every cache of kernels, the driver's too, is in `folder`.
void in_new_process(const std::string& folder, const auto& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    for (const char* name : {"GPUPRIM_CACHE_DIR", "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH", "XDG_CACHE_HOME"}) {
      setenv(name, folder.c_str(), 1);
    }
    try {
      body();
    } catch (const std::exception& error) {
      std::printf("%s\n", error.what());
      std::exit(EXIT_FAILURE);
    }
    std::exit(EXIT_SUCCESS);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) throw std::runtime_error("a process failed");
}

struct EmptyFolder {
  EmptyFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make the folder " + path);
  }
  EmptyFolder(const EmptyFolder&) = delete;
  EmptyFolder& operator=(const EmptyFolder&) = delete;
  ~EmptyFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "gpuprim-bench-XXXXXX";
};

void print_first_call(const Settings& settings, const Call& call) {
  gpuprim_device* device = find_device(settings.device);
  const auto stream = create<Stream>(gpuprim_stream_create, device);
  const Operands operands(device, or_else(settings.items, kSmallLength));
  const std::clock_t start = std::clock();
  const double seconds = seconds_of([&] {
    require_ok(call.make(stream.get(), operands));
    require_ok(gpuprim_stream_synchronize(stream.get()));
  });
  std::printf(" %10.1f %10.1f", 1e3 * seconds, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

uint64_t sum_of(gpuprim_stream* stream, const Array& keys) {
  uint64_t sum = 0;
  require_ok(gpuprim_reduce(stream, keys.get(), wrap_host(&sum, GPUPRIM_U64, 1).get(), nullptr));
  return sum;
}

// To the device and back, a piece at a time.
void send_and_fetch(gpuprim_stream* stream, const Array& items, const Array& on_device) {
  const uint64_t length = info_of(items.get()).length;
  const uint64_t most = info_of(on_device.get()).length;
  for (uint64_t first = 0; first < length; first += most) {
    const Array piece = slice(items.get(), first, std::min(most, length - first));
    const Array room = slice(on_device.get(), 0, std::min(most, length - first));
    require_ok(gpuprim_copy(stream, piece.get(), room.get(), nullptr));
    require_ok(gpuprim_copy(stream, room.get(), piece.get(), nullptr));
  }
}

}  // namespace

void print_warm_calls(const Settings& settings) {
  // Few enough that no driver's queue fills, which would make the host wait.
  constexpr int kBatch = 16;
  gpuprim_device* device = find_device(settings.device);
  const auto stream = create<Stream>(gpuprim_stream_create, device);
  const Operands operands(device, or_else(settings.items, kSmallLength));
  print_device(device);
  std::printf("%-24s %10s\n", "call", "host (us)");
  for (const Call& call : settings.calls) {
    const double seconds = warm_median(or_else(settings.runs, 101), [&] {
      const double batch = seconds_of([&] {
        for (int k = 0; k < kBatch; ++k) require_ok(call.make(stream.get(), operands));
      });
      require_ok(gpuprim_stream_synchronize(stream.get()));
      return batch / kBatch;
    });
    std::printf("%-24s %10.2f\n", call.name, 1e6 * seconds);
  }
}

void print_first_calls(const Settings& settings) {
  in_new_process(EmptyFolder().path, [&] { print_device(find_device(settings.device)); });
  std::printf("%-24s %21s %21s\n", "", "empty cache (ms)", "filled cache (ms)");
  std::printf("%-24s %10s %10s %10s %10s\n", "call", "wall", "CPU", "wall", "CPU");
  for (const Call& call : settings.calls) {
    const EmptyFolder cache;
    std::printf("%-24s", call.name);
    for (int turn = 0; turn < 2; ++turn) in_new_process(cache.path, [&] { print_first_call(settings, call); });
    std::puts("");
  }
}

void print_device_choice(const Settings& settings) {
  if (const char* backend = std::getenv("GPUPRIM_BACKEND"); backend != nullptr && *backend != '\0') {
    throw std::runtime_error("with GPUPRIM_BACKEND set, a null stream makes no choice; unset it, and use --device");
  }
  gpuprim_device* device = find_device(settings.device);
  const auto on_gpu = create<Stream>(gpuprim_stream_create, device);
  const auto on_cpu = create<Stream>(gpuprim_stream_create, find_device("cpu"));
  print_device(device);
  std::printf("%-24s %10s %12s %12s %12s %10s\n", "call", "items", "CPU (us)", "GPU (us)", "null (us)", "null/best");
  for (uint64_t length = 1024; length <= or_else(settings.items, 1U << 26U); length *= 4) {
    const Operands operands(nullptr, length);
    for (const Call& call : settings.calls) {
      const auto microseconds = [&](gpuprim_stream* stream) {
        return 1e6 * warm_median(or_else(settings.runs, length <= kSmallLength ? 21 : 3),
                                 [&] { return seconds_of([&] { require_ok(call.make(stream, operands)); }); });
      };
      // The three take turns, and each keeps its best, as the CPU's speed drifts.
      double cpu = HUGE_VAL;
      double gpu = HUGE_VAL;
      double chosen = HUGE_VAL;
      for (int turn = 0; turn < 3; ++turn) {
        cpu = std::min(cpu, microseconds(on_cpu.get()));
        gpu = std::min(gpu, microseconds(on_gpu.get()));
        chosen = std::min(chosen, microseconds(nullptr));
      }
      const double ratio = chosen / std::min(cpu, gpu);
      std::printf("%-24s %10llu %12.1f %12.1f %12.1f %10.2f%s\n", call.name, static_cast<unsigned long long>(length),
                  cpu, gpu, chosen, ratio, ratio > 1.2 ? "  over 1.2" : "");
    }
  }
}

void print_sort_in_chunks(const Settings& settings) {
  gpuprim_device* device = find_device(settings.device);
  const auto stream = create<Stream>(gpuprim_stream_create, device);
  const auto on_cpu = create<Stream>(gpuprim_stream_create, find_device("cpu"));
  const uint64_t length = or_else(settings.items, uint64_t{1} << 32U);
  const auto memory = std::make_unique_for_overwrite<uint32_t[]>(length);
  const Array keys = wrap_host(memory.get(), GPUPRIM_U32, length);
  const gpuprim_transform_options uniform{
      sizeof uniform, "let h = u64(i + 1) * 0x9E3779B97F4A7C15; (h ^ h >> 29) * 0xBF58476D1CE4E5B9 >> 32"};
  require_ok(gpuprim_transform(on_cpu.get(), nullptr, keys.get(), &uniform));
  const uint64_t sum = sum_of(on_cpu.get(), keys);

  double transfers = 0;
  {
    const uint64_t piece = std::max<uint64_t>(settings.pool_limit / 2 / sizeof(uint32_t), 1);
    const Array on_device = allocate(device, GPUPRIM_U32, std::min(piece, length));
    send_and_fetch(stream.get(), slice(keys.get(), 0, std::min(piece, length)), on_device);
    transfers = seconds_of([&] { send_and_fetch(stream.get(), keys, on_device); });
  }
  require_ok(gpuprim_device_trim(device));
  require_ok(gpuprim_device_set_pool_limit(device, settings.pool_limit));
  // Only a real call loads the kernels of chunks. This one's input is left as it is.
  {
    const uint64_t some = std::min(length, settings.pool_limit / sizeof(uint32_t));
    const auto sorted = std::make_unique_for_overwrite<uint32_t[]>(some);
    require_ok(gpuprim_sort(stream.get(), slice(keys.get(), 0, some).get(),
                            wrap_host(sorted.get(), GPUPRIM_U32, some).get(), nullptr));
  }
  const double sort = seconds_of([&] { require_ok(gpuprim_sort(stream.get(), keys.get(), keys.get(), nullptr)); });
  if (!std::is_sorted(memory.get(), memory.get() + length) || sum_of(on_cpu.get(), keys) != sum) {
    throw std::runtime_error("the result is not the sorted keys");
  }

  print_device(device);
  std::printf("%12s %12s %12s %14s %10s\n", "keys (MiB)", "limit (MiB)", "sort (s)", "transfers (s)", "ratio");
  std::printf("%12.1f %12.1f %12.3f %14.3f %10.2f\n", static_cast<double>(length * sizeof(uint32_t)) * 0x1p-20,
              static_cast<double>(settings.pool_limit) * 0x1p-20, sort, transfers, sort / transfers);
}

}  // namespace bench::host
