// What lets a loop over a block keep up with memory.
#pragma once

#include <cstdint>

#include "support/sanitizers.hpp"

namespace gpuprim::cpu {

// The processor's own prefetcher stops at the end of a page. An address beyond the array does no harm.
inline void prefetch_next_page(const void* item) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(item) + 4096));
}

// The build under the thread sanitizer is the one that tests the plain loops.
#if defined(__x86_64__) && !GPUPRIM_THREAD_SANITIZER
// Calls `loop`, which is also compiled for AVX2 together with what is inlined into it: plain x86-64 has neither 64-bit
// comparisons nor shifts by lane. Fused multiply-adds stay off, so results are the same on every processor.
template <class Loop>
auto with_wide_vectors(const Loop& loop) {
  struct Avx2 {
    [[gnu::target("avx2"), gnu::flatten]] static auto run(Loop own) { return own(); }
  };
  return __builtin_cpu_supports("avx2") ? Avx2::run(loop) : loop();
}
#else
template <class Loop>
auto with_wide_vectors(const Loop& loop) {
  return loop();
}
#endif

}  // namespace gpuprim::cpu
