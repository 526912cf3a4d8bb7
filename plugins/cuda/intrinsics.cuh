// What the kernels in plugins/simt/ need from an NVIDIA GPU beyond the built-in functions that CUDA and HIP share.
#pragma once

#include "gpuprim/device/warp.hpp"
#include "plugins/simt/words.h"

// Exports the device function `name` as the kernel gpuprim_NAME, for blocks of `threads` of which `blocks` should fit
// on a multiprocessor. The host learns how much shared memory to give it from the size of gpuprim_NAME_shared.
#define GPUPRIM_KERNEL(name, Arguments, Shared, threads, blocks) \
  GPUPRIM_EXPORT_KERNEL(name, Arguments, Shared, __launch_bounds__(threads, blocks))
#define GPUPRIM_EXPORT_KERNEL(name, Arguments, Shared, attributes)                                    \
  extern "C" {                                                                                        \
  __device__ char gpuprim_##name##_shared[sizeof(Shared)];                                            \
  __global__ attributes void gpuprim_##name(const __grid_constant__ ArgumentBlock<Arguments> block) { \
    await_earlier_kernel();                                                                           \
    extern __shared__ __align__(16) char shared_memory[];                                             \
    name(block.arguments, block.bindings, *reinterpret_cast<Shared*>(shared_memory));                 \
  }                                                                                                   \
  }

// The same for a launch of eight blocks, which run at once and may call cluster_sync().
#if __CUDA_ARCH__ >= 900
#define GPUPRIM_CLUSTER_KERNEL(name, Arguments, Shared, threads) \
  GPUPRIM_EXPORT_KERNEL(name, Arguments, Shared, __cluster_dims__(8) __launch_bounds__(threads, 1))
#endif

// For code that should be compiled once, however many places call it.
#define GPUPRIM_OUT_OF_LINE __device__ __noinline__

namespace gpuprim::simt {

// Tells the compiler that an address is not one of shared memory. With __cvta_global_to_generic, which says the same,
// NVRTC 13.0 never finishes compiling some kernels.
GPUPRIM_DEVICE void* global_pointer(u64 address) {
  void* pointer = reinterpret_cast<void*>(address);
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}
#define GPUPRIM_GLOBAL_POINTER global_pointer

// From sm_90 on, a kernel is launched while the one before it ends, which saves about a microsecond.
GPUPRIM_DEVICE void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// A barrier for all threads of a cluster, which orders their accesses to memory.
#if __CUDA_ARCH__ >= 900
GPUPRIM_DEVICE void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory"); }
#endif

// Orders the shared-memory accesses of a warp's lanes.
GPUPRIM_DEVICE void warp_sync() { __syncwarp(); }

// A word that other blocks of the same launch read or write. It is never torn, and orders nothing else.
GPUPRIM_DEVICE u64 load_relaxed(const u64* word) {
  u64 value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}

GPUPRIM_DEVICE void store_relaxed(u64* word, u64 value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
}

// Called by a whole warp between two polls of another block's word.
GPUPRIM_DEVICE void pause() {}

// Called by one thread: starts to bring memory into the cache that all multiprocessors share.
#if __CUDA_ARCH__ >= 900
GPUPRIM_DEVICE void prefetch_bytes(u64 address, u32 bytes) {
  const u32 skipped = -static_cast<u32>(address) % 16;
  if (bytes < skipped + 16) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(address + skipped), "r"((bytes - skipped) & ~15U));
}
#define GPUPRIM_HAS_PREFETCH 1
#endif

// Over all lanes, for all lanes.
#if __CUDA_ARCH__ >= 800
GPUPRIM_DEVICE u32 warp_sum(u32 value) { return __reduce_add_sync(~0U, value); }
GPUPRIM_DEVICE u32 warp_min(u32 value) { return __reduce_min_sync(~0U, value); }
GPUPRIM_DEVICE u32 warp_max(u32 value) { return __reduce_max_sync(~0U, value); }
#define GPUPRIM_HAS_WARP_ARITHMETIC 1
#endif

// The lanes whose `digit` has the same low 8 bits as this one's. Eight ballots beat the hardware's match.
GPUPRIM_DEVICE device::lane_mask match_digit(u32 digit) {
  // Votes are inverted by the multiplier, which is otherwise idle. The compiler must not know this factor.
  const u32 minus_one = -gridDim.z;
  u32 same = ~0U;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    u32 agree;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set mad.lo.s32 %0, %0, %3, %3; }"
        : "=&r"(agree)
        : "r"(digit), "r"(1U << bit), "r"(minus_one));
    same &= agree;
  }
  return same;
}
#define GPUPRIM_HAS_MATCH_DIGIT 1

// Rounds to nearest even.
GPUPRIM_DEVICE u16 f32_to_f16_bits(f32 value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

GPUPRIM_DEVICE f32 f16_bits_to_f32(u16 bits) {
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

}  // namespace gpuprim::simt
