// The lanes of a warp (a wave, on AMD), for CUDA and HIP kernels. All that differs between the vendors is here.
//
// The headers of this folder need C++17 and include nothing else, so they also compile under NVRTC and hipRTC.
// With hipcc, include <hip/hip_runtime.h> first. Every lane of the warp must make a warp-wide call together.
// Of the macros, only GPUPRIM_LANE_COUNT is public. The others, and namespace `detail`, may change.
#pragma once

#if defined(__CUDACC__) && !defined(__HIP__)
#define GPUPRIM_NVIDIA_LANES 1
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define GPUPRIM_DEVICE __device__ inline __attribute__((always_inline))
#define GPUPRIM_HOST_DEVICE __host__ __device__ inline
#else
#define GPUPRIM_DEVICE inline
#define GPUPRIM_HOST_DEVICE inline
#endif

#ifndef GPUPRIM_LANE_COUNT
#if defined(__GFX8__) || defined(__GFX9__)
#define GPUPRIM_LANE_COUNT 64
#elif defined(__AMDGCN_WAVEFRONT_SIZE)
#define GPUPRIM_LANE_COUNT __AMDGCN_WAVEFRONT_SIZE
#else
#define GPUPRIM_LANE_COUNT 32
#endif
#endif

// Host compilers get the macros alone, for pair, swap and double_buffer. An emulator that supplies HIP's
// built-in functions defines GPUPRIM_EMULATED_LANES.
#if defined(__CUDACC__) || defined(__HIP__) || defined(GPUPRIM_EMULATED_LANES)

namespace gpuprim::device {

// Valid in device code.
inline constexpr int lane_count = GPUPRIM_LANE_COUNT;

// One bit for each lane.
#if GPUPRIM_LANE_COUNT == 64
using lane_mask = unsigned long long;
GPUPRIM_DEVICE int count_lanes(lane_mask lanes) { return static_cast<int>(__popcll(lanes)); }
#else
using lane_mask = unsigned;
GPUPRIM_DEVICE int count_lanes(lane_mask lanes) { return static_cast<int>(__popc(lanes)); }
#endif

#ifdef GPUPRIM_NVIDIA_LANES

GPUPRIM_DEVICE int lane_index() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// The lanes whose `vote` is true.
GPUPRIM_DEVICE lane_mask ballot(bool vote) { return __ballot_sync(~0U, vote); }

namespace detail {
GPUPRIM_DEVICE int word_at(int word, int lane, int width) { return __shfl_sync(~0U, word, lane, width); }
GPUPRIM_DEVICE int word_up(int word, int delta, int width) { return __shfl_up_sync(~0U, word, delta, width); }
GPUPRIM_DEVICE int word_down(int word, int delta, int width) { return __shfl_down_sync(~0U, word, delta, width); }
GPUPRIM_DEVICE int word_xor(int word, int mask, int width) { return __shfl_xor_sync(~0U, word, mask, width); }
}  // namespace detail

#else

GPUPRIM_DEVICE int lane_index() { return static_cast<int>(__lane_id()); }
GPUPRIM_DEVICE lane_mask ballot(bool vote) { return static_cast<lane_mask>(__ballot(vote)); }

namespace detail {
GPUPRIM_DEVICE int word_at(int word, int lane, int width) { return __shfl(word, lane & (width - 1), width); }
GPUPRIM_DEVICE int word_up(int word, int delta, int width) { return __shfl_up(word, delta, width); }
GPUPRIM_DEVICE int word_down(int word, int delta, int width) { return __shfl_down(word, delta, width); }
GPUPRIM_DEVICE int word_xor(int word, int mask, int width) { return __shfl_xor(word, mask, width); }
}  // namespace detail

#endif

// The lanes before this one.
GPUPRIM_DEVICE lane_mask lanes_below() { return (lane_mask{1} << lane_index()) - 1; }

}  // namespace gpuprim::device

#endif
