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

__device__ uint64_t rising(uint64_t i, uint64_t length) {
  const uint64_t gap = (uint64_t{1} << 32) / length;
  return i * gap + hash(i) % gap;
}

__device__ uint64_t and_of(uint64_t words, uint64_t i) {
  uint64_t bits = UINT64_MAX;
  for (uint64_t k = 0; k < words; ++k) bits &= hash(words * i + k);
  return bits;
}

__device__ uint64_t timestamp(uint64_t i, uint64_t length, uint64_t item_bytes) {
  constexpr uint64_t kSecond = 1000000000;
  constexpr uint64_t kMinute = 60 * kSecond;
  constexpr uint64_t kSpan = 30 * 24 * 60 * kMinute;
  const uint64_t nanoseconds = 1700000000 * kSecond + i * (kSpan / length) + hash(i) % kMinute;
  return item_bytes == 8 ? nanoseconds : nanoseconds / kSecond;
}

// The clusters' centres lie in the middle of the cube, further from its faces than any point is from its centre.
__device__ uint64_t morton_code(uint64_t i, uint64_t item_bytes) {
  const uint64_t axis_bits = 8 * item_bytes / 3;
  const uint64_t cluster = hash(4 * i + 3) % 64;
  uint64_t code = 0;
  for (uint64_t axis = 0; axis < 3; ++axis) {
    const double centre = 0.1 + 0.8 * static_cast<double>(hash(3 * cluster + axis) >> 11) * 0x1p-53;
    const double place = centre + 0.01 * normal<float>(hash(4 * i + axis));
    const auto cell = static_cast<uint64_t>(place * static_cast<double>(uint64_t{1} << axis_bits));
    for (uint64_t bit = 0; bit < axis_bits; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

__device__ uint32_t zero_nan_or_normal(uint64_t i) {
  constexpr uint32_t kInfinity = 0x7F800000;
  const auto bits = static_cast<uint32_t>(hash(i));
  const uint32_t sign = bits & 0x80000000;
  const uint64_t kind = hash(~i) % 256;
  if (kind < 32) return sign;
  if (kind < 64) return bits | kInfinity | 1;
  if (kind == 64) return sign | kInfinity;
  return __float_as_uint(normal<float>(hash(i)));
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
    case Distribution::kSorted:
      return rising(i, length);
    case Distribution::kZipf:
      return zipf_rank(hash(i));
    case Distribution::kZipfHashed:
      return hash(zipf_rank(hash(i)));
    case Distribution::kAnd3:
      return and_of(3, i);
    case Distribution::kDistinct1000:
      return hash(hash(i) % 1000);
    case Distribution::kDistinct2:
      return hash(hash(i) % 2);
    case Distribution::kReversed:
      return rising(length - 1 - i, length);
    case Distribution::kNearlySorted:
      return hash(~i) % 100 == 0 ? hash(i) : rising(i, length);
    case Distribution::kAnd2:
      return and_of(2, i);
    case Distribution::kAnd4:
      return and_of(4, i);
    case Distribution::kAnd5:
      return and_of(5, i);
    case Distribution::kTimestamps:
      return timestamp(i, length, item_bytes);
    case Distribution::kMorton:
      return morton_code(i, item_bytes);
    case Distribution::kZerosAndNans:
      return zero_nan_or_normal(i);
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

__global__ void nothing_kernel() {}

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
  const std::string message = std::string(what) + ": " + cudaGetErrorString(static_cast<cudaError_t>(error));
  if (error == cudaErrorMemoryAllocation) throw BeyondDevice(message);
  throw std::runtime_error(message);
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

std::shared_ptr<void> create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return {stream, [](cudaStream_t created) { cudaStreamDestroy(created); }};
}

int count_launches(void* stream, const std::function<void()>& work) {
  const auto captured = static_cast<cudaStream_t>(stream);
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(captured, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(captured, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(captured, &graph), "cudaStreamEndCapture");
  size_t nodes = 0;
  const cudaError_t counted = cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphDestroy(graph);
  check(counted, "cudaGraphGetNodes");
  return static_cast<int>(nodes);
}

void launch_nothing() {
  nothing_kernel<<<1, 1>>>();
  check(cudaGetLastError(), "launching a kernel");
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
