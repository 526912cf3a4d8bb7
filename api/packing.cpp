#include "api/packing.hpp"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpuprim {
namespace {

// For a piece of something larger than the caches. An ordinary store first reads its line, which is half as much
// traffic again, and memcpy avoids that only for sizes far above a piece's.
void copy_past_caches(std::byte* to, const std::byte* from, uint64_t bytes) {
  uint64_t done = 0;
#ifdef __SSE2__
  constexpr uint64_t line_bytes = 64;
  done = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % line_bytes);
  std::memcpy(to, from, done);
  for (; bytes - done >= line_bytes; done += line_bytes) {
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* line = reinterpret_cast<__m128i*>(to + done);
    for (int part = 0; part < 4; ++part) _mm_stream_si128(line + part, _mm_loadu_si128(source + part));
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

void copy_values(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                 const HostValues& values) {
  // The fence costs more than a short stretch gains.
  constexpr uint64_t fewest_bytes_past_caches = 4096;
  if (values.is_packed() && values.bytes() < fewest_bytes_past_caches)
    return void(std::memcpy(to, from, values.bytes()));
  if (values.is_packed()) return copy_past_caches(to, from, values.bytes());
  with_size(values.size, [=, length = static_cast<int64_t>(values.length)](auto size) {
    for (int64_t at = 0; at < length; ++at) std::memcpy(to + at * to_stride, from + at * from_stride, size);
  });
}

// `copy` takes values that have a stride, and the offset of their first byte among the packed ones.
template <class Copy>
void for_each_stretch(const HostValues& values, const Copy& copy) {
  if (values.stretches == nullptr) return copy(values, 0);
  for (uint64_t done = 0; done < values.length;) {
    HostValues stretch = (*values.stretches)(values.skipped + done);
    stretch.length = std::min(stretch.length, values.length - done);
    copy(stretch, done * values.size);
    done += stretch.length;
  }
}

}  // namespace

void pack(const HostValues& values, std::byte* packed) {
  for_each_stretch(values, [&](const HostValues& part, uint64_t offset) {
    copy_values(packed + offset, part.size, part.first, part.stride, part);
  });
}

void unpack(const std::byte* packed, const HostValues& values) {
  for_each_stretch(values, [&](const HostValues& part, uint64_t offset) {
    copy_values(part.first, part.stride, packed + offset, part.size, part);
  });
}

}  // namespace gpuprim
