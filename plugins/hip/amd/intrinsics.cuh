// What the kernels in plugins/simt/ need from an AMD GPU. plugins/cuda/intrinsics.cuh says what each item means.
#pragma once

#include "gpuprim/device/warp.hpp"
#include "plugins/hip/kernel.cuh"
#include "plugins/simt/words.h"

#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(GPUPRIM_LANE_COUNT == __AMDGCN_WAVEFRONT_SIZE, "hipRTC and the device disagree on the width of a wave");
#endif

// AMD's second bound counts the waves on each of a multiprocessor's four SIMDs, not its blocks.
#define GPUPRIM_LAUNCH_BOUNDS(threads, blocks) \
  __launch_bounds__(threads, ((threads) * (blocks) / GPUPRIM_LANE_COUNT + 3) / 4)

// Where the launch left it. A reference to the parameter itself can make every thread copy it to device memory.
#define GPUPRIM_PARAMETER(parameter) (*(decltype(&(parameter)))(const void*)__builtin_amdgcn_kernarg_segment_ptr())

// ROCm 5 defines __noinline__ as nothing.
#define GPUPRIM_OUT_OF_LINE __device__ __attribute__((noinline))
// A kernel that calls such a function gets a stack in device memory, whether or not it makes the call.
#define GPUPRIM_CALLS_NEED_STACK

// HIP's own is only as exact as the library that hipRTC links. A root in f64 has enough bits to round correctly a
// second time.
#define sqrtf(value) gpuprim_sqrtf(value)
GPUPRIM_DEVICE float gpuprim_sqrtf(float value) {
  double wide = value;
  // Keeps the compiler from narrowing the root again.
  asm("" : "+v"(wide));
  return static_cast<float>(sqrt(wide));
}

namespace gpuprim::simt {

// By way of the global address space, so that accesses are not flat ones, which also wait on shared memory.
GPUPRIM_DEVICE void* global_pointer(u64 address) { return (void*)(__attribute__((address_space(1))) void*)address; }
#define GPUPRIM_GLOBAL_POINTER global_pointer

// These hide HIP's own. The kernels need a barrier to order device memory too, and ROCm 5's asks only for shared
// memory.
GPUPRIM_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

GPUPRIM_DEVICE int __syncthreads_or(int vote) {
  __syncthreads();
  return ::__syncthreads_or(vote);
}

// A caller's scratch may be pinned, and PCIe carries no increment. The kernels' counters never reach their limit.
GPUPRIM_DEVICE u32 atomicInc(u32* counter, u32 /*limit*/) { return atomicAdd(counter, 1U); }

// A wave's lanes run in step, so only the compiler must be kept from moving accesses.
GPUPRIM_DEVICE void warp_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// The scope of the agent is what takes these past the caches that compute units do not keep coherent.
GPUPRIM_DEVICE u64 load_relaxed(const u64* word) {
  return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

GPUPRIM_DEVICE void store_relaxed(u64* word, u64 value) {
  __hip_atomic_store(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Leaves the SIMD to other waves, among which may be the one that is waited for.
GPUPRIM_DEVICE void pause() { __builtin_amdgcn_s_sleep(1); }

// The empty statement keeps an earlier operation's rounding from being merged with this one.
GPUPRIM_DEVICE u16 f32_to_f16_bits(f32 value) {
  asm("" : "+v"(value));
  return __builtin_bit_cast(u16, static_cast<_Float16>(value));
}

GPUPRIM_DEVICE f32 f16_bits_to_f32(u16 bits) { return static_cast<f32>(__builtin_bit_cast(_Float16, bits)); }

}  // namespace gpuprim::simt
