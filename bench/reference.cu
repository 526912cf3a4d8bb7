#include <cmath>
#include <numeric>
#include <vector>

#include "items.cuh"
#include "peer.hpp"
#include "reference.hpp"

namespace bench::reference {
namespace {

using gpu::for_each;

template <class T>
struct Temporary {
  explicit Temporary(uint64_t length) : memory(gpu::allocate(length * sizeof(T))) {}
  T* get() const { return static_cast<T*>(memory.get()); }

  gpu::Memory memory;
};

// The last segment that begins at or before item i.
__device__ int segment_of(const Offsets& segments, uint64_t i) {
  int low = 0;
  int high = segments.segment_count;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    (segments.offsets[middle] <= static_cast<int>(i) ? low : high) = middle;
  }
  return low;
}

__device__ uint64_t segment_begin(const Offsets& segments, uint64_t i) {
  return segments.offsets[segment_of(segments, i)];
}

// An integer that is larger for a larger item, and the same for both zeros and for all NaNs.
__device__ uint64_t ordered_key(gpuprim_type type, uint64_t bits) {
  constexpr uint32_t kSign = 0x80000000;
  constexpr uint32_t kInfinity = 0x7F800000;
  if (type != GPUPRIM_F32 && type != GPUPRIM_BF16) return bits;
  const auto word = static_cast<uint32_t>(type == GPUPRIM_BF16 ? bits << 16 : bits);
  if ((word & ~kSign) > kInfinity) return UINT32_MAX;
  return word > kSign ? ~word : word | kSign;
}

// The items' places in each row's stable sort. It sorts them by each word of the key, low one first, and then by row.
Temporary<uint32_t> stable_order(Rows rows, bool descending) {
  const uint64_t length = rows.row_count * rows.row_length;
  const uint64_t item_bytes = gpuprim_type_size(rows.type);
  const int key_words = item_bytes == 8 ? 2 : 1;
  const int passes = key_words + (rows.row_count > 1 ? 1 : 0);
  const Temporary<uint32_t> result(length);
  const Temporary<uint32_t> words(3 * length);
  uint32_t* order = result.get();
  uint32_t* places = words.get();
  uint32_t* keys = places + length;
  uint32_t* sorted_keys = keys + length;
  for (int pass = 0; pass < passes; ++pass) {
    for_each(length, [=] __device__(uint64_t i) {
      const uint64_t place = pass == 0 ? i : order[i];
      const uint64_t key = ordered_key(rows.type, gpu::load_bits(rows.items, item_bytes, place));
      places[i] = static_cast<uint32_t>(place);
      keys[i] =
          static_cast<uint32_t>(pass < key_words ? (descending ? ~key : key) >> 32 * pass : place / rows.row_length);
    });
    peer::run(peer::sort_pairs<uint32_t>, keys, sorted_keys, places, order, static_cast<int>(length));
  }
  return result;
}

}  // namespace

template <class Real>
Real exact_sum(const Real* in, uint64_t length) {
  using Fixed = unsigned __int128;
  constexpr int kFractionBits = 90;
  constexpr uint64_t kParts = uint64_t{1} << 18U;
  const Temporary<Fixed> parts(kParts);
  for_each(kParts, [in, length, parts = parts.get()] __device__(uint64_t part) {
    Fixed total = 0;
    for (uint64_t i = part; i < length; i += kParts) {
      int exponent = 0;
      const auto digits = static_cast<int64_t>(ldexp(frexp(static_cast<double>(in[i]), &exponent), 53));
      const int shift = exponent - 53 + kFractionBits;
      total += shift >= 0 ? static_cast<Fixed>(digits) << shift : static_cast<Fixed>(digits >> -shift);
    }
    parts[part] = total;
  });
  std::vector<Fixed> on_host(kParts);
  gpu::copy(on_host.data(), parts.get(), kParts * sizeof(Fixed));
  const auto total = static_cast<__int128>(std::accumulate(on_host.begin(), on_host.end(), Fixed{0}));
  return std::ldexp(static_cast<Real>(total), -kFractionBits);
}

template float exact_sum(const float*, uint64_t);
template double exact_sum(const double*, uint64_t);

void histogram(const float* in, uint64_t length, float limit, uint32_t* counts, int bins) {
  gpu::fill(counts, 0, bins * sizeof(uint32_t));
  const float bins_per_unit = static_cast<float>(bins) / (2 * limit);
  for_each(length, [=] __device__(uint64_t i) {
    if (fabsf(in[i]) > limit) return;
    const int bin = static_cast<int>(floorf(in[i] * bins_per_unit)) + bins / 2;
    atomicAdd(counts + min(bin, bins - 1), 1U);
  });
}

// The best item has the largest word of value and inverted index. An empty segment's word of zero gives 0 and -1.
void segment_argmax(const uint32_t* in, Offsets segments, uint32_t* values, int32_t* indices) {
  using Word = unsigned long long;
  const Temporary<Word> words(segments.segment_count);
  Word* best = words.get();
  gpu::fill(best, 0, segments.segment_count * sizeof(Word));
  for_each(segments.length, [=] __device__(uint64_t i) {
    const int segment = segment_of(segments, i);
    const Word word = Word{in[i]} << 32 | ~static_cast<uint32_t>(i - segments.offsets[segment]);
    if (word > best[segment]) atomicMax(best + segment, word);
  });
  for_each(segments.segment_count, [=] __device__(uint64_t segment) {
    values[segment] = static_cast<uint32_t>(best[segment] >> 32);
    indices[segment] = static_cast<int32_t>(~best[segment]);
  });
  gpu::synchronize();
}

void segment_exclusive_sums(const uint32_t* in, Offsets segments, uint32_t* out) {
  const Temporary<uint32_t> unsegmented(segments.length);
  uint32_t* sums = unsegmented.get();
  peer::run(peer::exclusive_sum<uint32_t>, in, sums, segments.length);
  for_each(segments.length, [=] __device__(uint64_t i) { out[i] = sums[i] - sums[segment_begin(segments, i)]; });
  gpu::synchronize();
}

void segment_differences(const uint32_t* in, Offsets segments, uint32_t* out) {
  for_each(segments.length,
           [=] __device__(uint64_t i) { out[i] = i == segment_begin(segments, i) ? in[i] : in[i] - in[i - 1]; });
}

void ranked(Rows rows, uint64_t first, uint64_t count, void* values, uint32_t* indices) {
  const uint64_t item_bytes = gpuprim_type_size(rows.type);
  const Temporary<uint32_t> order = stable_order(rows, true);
  const uint32_t* places = order.get();
  for_each(rows.row_count * count, [=] __device__(uint64_t i) {
    const uint32_t place = places[i / count * rows.row_length + first + i % count];
    gpu::store_bits(values, item_bytes, i, gpu::load_bits(rows.items, item_bytes, place));
    indices[i] = static_cast<uint32_t>(place % rows.row_length);
  });
  gpu::synchronize();
}

void sort_floats(const float* keys, float* sorted_keys, const uint32_t* values, uint32_t* sorted_values,
                 uint64_t length) {
  const Temporary<uint32_t> order = stable_order({keys, GPUPRIM_F32, 1, length}, false);
  const uint32_t* places = order.get();
  for_each(length, [=] __device__(uint64_t i) {
    gpu::store_bits(sorted_keys, sizeof(float), i, gpu::load_bits(keys, sizeof(float), places[i]));
    if (values != nullptr) sorted_values[i] = values[places[i]];
  });
  gpu::synchronize();
}

}  // namespace bench::reference
