#include <stdexcept>

#include "items.cuh"

namespace bench::gpu {
namespace {

// SplitMix64.
__device__ uint64_t hash(uint64_t i) {
  uint64_t bits = i + 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

// Box-Muller, from the top and the bottom 24 bits.
template <class Real>
__device__ Real normal(uint64_t bits) {
  const Real uniform = static_cast<Real>((bits >> 40) + 1) * Real{0x1p-24F};
  const Real half_turns = static_cast<Real>(bits & 0xFFFFFF) * Real{0x1p-23F};
  return sqrt(-2 * log(uniform)) * cospi(half_turns);
}

// As an f64, an f32 or, cut short, a bf16.
__device__ uint64_t float_bits(double value, uint64_t item_bytes) {
  if (item_bytes == 8) return __double_as_longlong(value);
  return __float_as_uint(static_cast<float>(value)) >> (item_bytes == 2 ? 16 : 0);
}

// Inverts the harmonic numbers, taken as ln(k + 1/2) + gamma: that is 2% low at k = 1, and closer from there on.
__device__ uint64_t zipf_rank(uint64_t bits) {
  constexpr double kRanks = 0x1p28;
  constexpr double kGamma = 0.5772156649015329;
  const double harmonic = static_cast<double>(bits >> 11) * 0x1p-53 * (log(kRanks + 0.5) + kGamma);
  return static_cast<uint64_t>(fmin(ceil(exp(harmonic - kGamma) - 0.5), kRanks));
}

__device__ uint64_t draw(Distribution distribution, uint64_t i, uint64_t length, uint64_t item_bytes) {
  switch (distribution) {
    case Distribution::kUniform:
      return hash(i);
    case Distribution::kNormal:
      return float_bits(item_bytes == 8 ? normal<double>(hash(i)) : normal<float>(hash(i)), item_bytes);
    case Distribution::kWaves:
      return float_bits(sin(static_cast<double>(i)) * exp10(static_cast<double>(i % 7)), item_bytes);
    case Distribution::kOne:
      return float_bits(1, item_bytes);
    case Distribution::kCounting:
      return i;
    case Distribution::kRuns:
      return (i + hash(i / 16) % 8) / 16;
    case Distribution::kIds:
      return hash(i) & 0xFFFFFF;
    case Distribution::kEqual:
      return hash(0);
    case Distribution::kSorted: {
      const uint64_t gap = (uint64_t{1} << 32) / length;
      return i * gap + hash(i) % gap;
    }
    case Distribution::kZipf:
      return zipf_rank(hash(i));
    case Distribution::kZipfHashed:
      return hash(zipf_rank(hash(i)));
    case Distribution::kAnd3:
      return hash(3 * i) & hash(3 * i + 1) & hash(3 * i + 2);
    case Distribution::kDistinct1000:
      return hash(hash(i) % 1000);
  }
  return 0;
}

struct SameBits {
  const void* a;
  const void* b;
  uint64_t item_bytes;

  __device__ bool operator()(uint64_t i) const { return load_bits(a, item_bytes, i) == load_bits(b, item_bytes, i); }
};

// False for a NaN on either side.
struct Close {
  const float* a;
  const float* b;
  float tolerance;

  __device__ bool operator()(uint64_t i) const { return fabsf(a[i] - b[i]) <= tolerance; }
};

template <class Agree>
struct Tally {
  Agree agree;
  Differences* differences;

  __device__ void operator()(uint64_t i) const {
    if (agree(i)) return;
    atomicAdd(reinterpret_cast<unsigned long long*>(&differences->count), 1ULL);
    atomicMin(reinterpret_cast<unsigned long long*>(&differences->first), static_cast<unsigned long long>(i));
  }
};

template <class Agree>
Differences count_differences(uint64_t length, Agree agree) {
  Differences differences{0, length};
  const Memory on_device = allocate(sizeof differences);
  copy(on_device.get(), &differences, sizeof differences);
  for_each(length, Tally<Agree>{agree, static_cast<Differences*>(on_device.get())});
  copy(&differences, on_device.get(), sizeof differences);
  return differences;
}

// The words are zero, so nothing is stored and the cache is left with no dirty line for the timed work to write back.
struct Spoil {
  uint4* words;

  __device__ void operator()(uint64_t i) const {
    if (words[i].x != 0) words[i].x = 0;
  }
};

std::shared_ptr<void> create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  return {event, [](cudaEvent_t created) { cudaEventDestroy(created); }};
}

}  // namespace

void check(int error, const char* what) {
  if (error == cudaSuccess) return;
  // Otherwise the next case would be blamed for it too.
  cudaGetLastError();
  throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(static_cast<cudaError_t>(error)));
}

std::string select(uint32_t ordinal) {
  constexpr const char* kNoGpu = "the peer, CUB, needs an NVIDIA GPU and its driver, and none can be used";
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, static_cast<int>(ordinal)), kNoGpu);
  check(cudaSetDevice(static_cast<int>(ordinal)), kNoGpu);
  return properties.name;
}

void synchronize() { check(cudaDeviceSynchronize(), "waiting for the GPU"); }

bool usable() { return cudaDeviceSynchronize() == cudaSuccess; }

Memory allocate(uint64_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes), "cudaMalloc");
  return {data, [](void* allocated) { cudaFree(allocated); }};
}

void copy(void* to, const void* from, uint64_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

void fill(void* data, uint8_t byte, uint64_t bytes) { check(cudaMemsetAsync(data, byte, bytes), "cudaMemsetAsync"); }

void generate(void* data, uint64_t item_bytes, uint64_t length, Distribution distribution, uint64_t salt) {
  for_each(length, [=] __device__(uint64_t i) {
    store_bits(data, item_bytes, i, draw(distribution, i ^ salt, length, item_bytes));
  });
}

Differences compare_bits(const void* a, const void* b, uint64_t item_bytes, uint64_t length) {
  return count_differences(length, SameBits{a, b, item_bytes});
}

Differences compare_floats(const float* a, const float* b, uint64_t length, float tolerance) {
  return count_differences(length, Close{a, b, tolerance});
}

Timer::Timer() : spoil_(allocate(kSpoilBytes)), start_(create_event()), stop_(create_event()) {
  fill(spoil_.get(), 0, kSpoilBytes);
}

double Timer::seconds(const std::function<void()>& work) const {
  const auto start = static_cast<cudaEvent_t>(start_.get());
  const auto stop = static_cast<cudaEvent_t>(stop_.get());
  for (int k = 0; k < kSpoilReads; ++k) for_each(kSpoilBytes / sizeof(uint4), Spoil{static_cast<uint4*>(spoil_.get())});
  check(cudaEventRecord(start), "cudaEventRecord");
  work();
  check(cudaEventRecord(stop), "cudaEventRecord");
  check(cudaEventSynchronize(stop), "waiting for the timed work");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "cudaEventElapsedTime");
  return milliseconds * 1e-3;
}

}  // namespace bench::gpu
