// What the kernels in plugins/simt/ need, on fibers. plugins/cuda/intrinsics.cuh says what each item means.
#pragma once

#include "tests/fiber/builtins.hpp"

#define GPUPRIM_C_MATHS(name, count)                         \
  extern "C" float name##f(GPUPRIM_OPERANDS_##count(float)); \
  extern "C" double name(GPUPRIM_OPERANDS_##count(double));
#define GPUPRIM_OPERANDS_1(T) T
#define GPUPRIM_OPERANDS_2(T) T, T
#define GPUPRIM_OPERANDS_3(T) T, T, T

extern "C" void* memcpy(void* to, const void* from, __SIZE_TYPE__ bytes);
GPUPRIM_C_MATHS(fabs, 1)
GPUPRIM_C_MATHS(sqrt, 1)
GPUPRIM_C_MATHS(floor, 1)
GPUPRIM_C_MATHS(ceil, 1)
GPUPRIM_C_MATHS(trunc, 1)
GPUPRIM_C_MATHS(rint, 1)
GPUPRIM_C_MATHS(exp, 1)
GPUPRIM_C_MATHS(exp2, 1)
GPUPRIM_C_MATHS(log, 1)
GPUPRIM_C_MATHS(log2, 1)
GPUPRIM_C_MATHS(sin, 1)
GPUPRIM_C_MATHS(cos, 1)
GPUPRIM_C_MATHS(tan, 1)
GPUPRIM_C_MATHS(tanh, 1)
GPUPRIM_C_MATHS(fmod, 2)
GPUPRIM_C_MATHS(pow, 2)
GPUPRIM_C_MATHS(atan2, 2)
GPUPRIM_C_MATHS(fma, 3)

#include "gpuprim/device/warp.hpp"
#include "plugins/simt/words.h"

#define GPUPRIM_KERNEL(name, Arguments, Shared, threads, blocks)                                       \
  extern "C" __attribute__((visibility("default"))) const ::gpuprim::fiber::KernelInfo gpuprim_##name; \
  const ::gpuprim::fiber::KernelInfo gpuprim_##name = {                                                \
      [](::gpuprim::fiber::Machine* machine, const void* arguments, void* shared) {                    \
        ::gpuprim::fiber::machine = machine;                                                           \
        const auto& block = *static_cast<const ArgumentBlock<Arguments>*>(arguments);                  \
        name(block.arguments, block.bindings, *static_cast<Shared*>(shared));                          \
      },                                                                                               \
      threads, sizeof(Shared), sizeof(ArgumentBlock<Arguments>)};

#define GPUPRIM_OUT_OF_LINE __attribute__((noinline))

namespace gpuprim::fiber {

struct SourceLocation {
  const char* file;
  unsigned line;
};

// -fsanitize=alignment calls this, so that an access that a GPU would fault on is a fault here too.
extern "C" void __ubsan_handle_type_mismatch_v1_abort(void* data, void*) {
  const auto* location = static_cast<const SourceLocation*>(data);
  machine->fault("misaligned access", location->file, location->line);
  __builtin_unreachable();
}

}  // namespace gpuprim::fiber

namespace gpuprim::simt {

inline void warp_sync() { fiber::machine->meet(fiber::Meeting::sync, 0, 0); }

inline u64 load_relaxed(const u64* word) {
  fiber::count_poll();
  return *word;
}

inline void store_relaxed(u64* word, u64 value) {
  if (fiber::exchange(word, value) != value) fiber::machine->idle_polls = 0;
}

inline void pause() {
  fiber::count_poll();
  fiber::machine->meet(fiber::Meeting::pause, 0, 0);
}

// At 64 lanes the kernels' portable versions run instead.
#if GPUPRIM_LANE_COUNT == 32
inline u32 warp_sum(u32 value) { return fiber::machine->meet(fiber::Meeting::sum, value, 0); }
inline u32 warp_min(u32 value) { return fiber::machine->meet(fiber::Meeting::min, value, 0); }
inline u32 warp_max(u32 value) { return fiber::machine->meet(fiber::Meeting::max, value, 0); }
#define GPUPRIM_HAS_WARP_ARITHMETIC 1

inline device::lane_mask match_digit(u32 digit) { return fiber::machine->meet(fiber::Meeting::match, digit & 255U, 0); }
#define GPUPRIM_HAS_MATCH_DIGIT 1
#else
#define GPUPRIM_ONLY_ADD_AND_EXCHANGE 1
#endif

// As on NVIDIA's GPUs, both conversions lose a NaN's sign and payload.
inline u16 f32_to_f16_bits(f32 value) {
  const u32 bits = __builtin_bit_cast(u32, value);
  const u32 sign = bits >> 16 & 0x8000;
  const u32 magnitude = bits & 0x7FFFFFFF;
  if (value != value) return 0x7FFF;
  if (fabsf(value) >= 65520.0F) return sign | 0x7C00;
  if (fabsf(value) < 0x1p-14F) return sign | static_cast<u32>(rintf(fabsf(value) * 0x1p24F));
  const u32 rounded = magnitude + 0xFFF + (magnitude >> 13 & 1);
  return sign | ((rounded >> 13) - ((127 - 15) << 10));
}

inline f32 f16_bits_to_f32(u16 bits) {
  const u32 magnitude = bits & 0x7FFF;
  if (magnitude > 0x7C00) return __builtin_bit_cast(f32, 0x7FFFFFFFU);
  const f32 value = magnitude == 0x7C00 ? __builtin_inff() : __builtin_bit_cast(f32, magnitude << 13) * 0x1p112F;
  return bits == magnitude ? value : -value;
}

}  // namespace gpuprim::simt
