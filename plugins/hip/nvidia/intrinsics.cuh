// On HIP's NVIDIA platform hipRTC is NVRTC, so the intrinsics are CUDA's. Kernels are exported as on AMD.
#pragma once

#include "plugins/cuda/intrinsics.cuh"
#undef GPUPRIM_KERNEL
#undef GPUPRIM_CLUSTER_KERNEL

#include "plugins/hip/kernel.cuh"

#define GPUPRIM_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#define GPUPRIM_PARAMETER(parameter) parameter
