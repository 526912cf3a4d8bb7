// How the HIP plugin exports a kernel, on either platform. The platform's intrinsics define GPUPRIM_LAUNCH_BOUNDS, and
// GPUPRIM_PARAMETER, through which a kernel reads its one parameter.
#pragma once

// Shared memory is static, so a code object says how much it needs, and a launch passes none.
// clang-format off
#define GPUPRIM_KERNEL(name, Arguments, Shared, threads, blocks)                                                 \
  static_assert(sizeof(Shared) <= GPUPRIM_SHARED_BYTES, "the tile overflows shared memory; use narrower items"); \
  extern "C" __global__ GPUPRIM_LAUNCH_BOUNDS(threads, blocks)                                                   \
  void gpuprim_##name(const ArgumentBlock<Arguments> parameter) {                                                \
    __shared__ __attribute__((aligned(16))) char shared_memory[sizeof(Shared)];                                  \
    const ArgumentBlock<Arguments>& block = GPUPRIM_PARAMETER(parameter);                                        \
    name(block.arguments, block.bindings, *reinterpret_cast<Shared*>(shared_memory));                            \
  }
// clang-format on

// Outputs and scratch may be pinned, and PCIe carries only these atomics: AMD GPUs can drop the others without a fault.
#define GPUPRIM_ONLY_ADD_AND_EXCHANGE 1
