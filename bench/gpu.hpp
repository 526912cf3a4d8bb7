// What the benchmark needs of the CUDA runtime, without its headers. All work goes to the legacy default stream, and
// a failure is a std::runtime_error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench {

// The work needs what the device lacks, such as more memory or a larger allocation.
struct BeyondDevice : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace bench

namespace bench::gpu {

// Makes a GPU current, and gives its name.
std::string select(uint32_t ordinal);

// Throws unless `error`, a cudaError_t, is success.
void check(int error, const char* what);

void synchronize();

// False once a kernel has faulted, after which this process can do nothing more on the GPU.
bool usable();

using Memory = std::shared_ptr<void>;
// Starts at a multiple of kAlignment.
Memory allocate(uint64_t bytes);
constexpr uint64_t kAlignment = 256;

// Between any two of host and device memory. Returns once host memory has been read or written.
void copy(void* to, const void* from, uint64_t bytes);
void fill(void* data, uint8_t byte, uint64_t bytes);

template <class T>
T read(const T* item) {
  T value{};
  copy(&value, item, sizeof value);
  return value;
}

template <class T>
void write(T* item, T value) {
  copy(item, &value, sizeof value);
}

enum class Distribution {
  kUniform,       // unsigned integers
  kNormal,        // bf16, f32 or f64
  kWaves,         // sin(i) * 10^(i mod 7)
  kOne,           // 1.0
  kCounting,      // i
  kRuns,          // ascending, in runs of 9 to 23
  kIds,           // uniform below 2^24
  kEqual,         // one value
  kSorted,        // u32, ascending over the whole range
  kZipf,          // a rank from 1 to 2^28, as likely as its reciprocal
  kZipfHashed,    // a hash of that rank
  kAnd3,          // the AND of three uniform words
  kDistinct1000,  // one of 1,000 uniform words
  kDistinct2,     // one of two uniform words
  kReversed,      // kSorted, backwards
  kNearlySorted,  // kSorted, with one item in 100 uniform
  kAnd2,          // the AND of two uniform words
  kAnd4,          // of four
  kAnd5,          // of five
  kTimestamps,    // u32 seconds or u64 nanoseconds, rising through 30 days, each late by up to a minute
  kMorton,        // u32 or u64 codes of points in 64 normal clusters in a cube
  kZerosAndNans,  // normal f32, with an eighth each of zeros and of NaNs, of either sign, and some infinities
};

// Items of 1, 2, 4 or 8 bytes. Item i is a function of i ^ salt alone.
void generate(void* data, uint64_t item_bytes, uint64_t length, Distribution distribution, uint64_t salt);

struct Differences {
  uint64_t count;
  uint64_t first;
};

Differences compare_bits(const void* a, const void* b, uint64_t item_bytes, uint64_t length);
Differences compare_floats(const float* a, const float* b, uint64_t length, float tolerance);

// A stream that, unlike the default one, can be captured.
std::shared_ptr<void> create_stream();
// How many kernels, fills and copies `work` queues on such a stream. They are not run.
int count_launches(void* stream, const std::function<void()>& work);
// Queues a kernel that does nothing.
void launch_nothing();

// Before each timed run, a buffer several times the size of the L2 cache is read several times. That empties the
// cache, and keeps the device busy until the host has queued all the work, so that none of the host's time is counted.
constexpr uint64_t kSpoilBytes = uint64_t{256} << 20U;
constexpr int kSpoilReads = 4;

class Timer {
 public:
  Timer();

  // Spoils the cache, and gives the device's time for what `work` queues.
  double seconds(const std::function<void()>& work) const;

 private:
  Memory spoil_;
  std::shared_ptr<void> start_;
  std::shared_ptr<void> stop_;
};

}  // namespace bench::gpu
