// The extensions and scalar types of all shaders. It comes first.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#if INT64_ATOMICS
#extension GL_EXT_shader_atomic_int64 : require
#endif
#if FLOAT32_ATOMIC_ADD
#extension GL_EXT_shader_atomic_float : require
#endif

// GLSL has no words for SPIR-V's execution modes DenormPreserve and SignedZeroInfNanPreserve.
#extension GL_EXT_spirv_intrinsics : require
#if PRESERVES_DENORMALS32
spirv_execution_mode(capabilities = [4464], 4459, 32);
#endif
#if PRESERVES_SPECIALS32
spirv_execution_mode(capabilities = [4466], 4461, 32);
#endif

#define GPUPRIM_LANE_COUNT LANES
#include "gpuprim/device/subgroup.glsl"

#define i32 int
#define i64 int64_t
#define u8 uint8_t
#define u16 uint16_t
#define u32 uint
#define u64 uint64_t

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// For a loop over a thread's items, which keeps them in registers. Where that would take long to compile, it stays a
// loop.
#if KEEPS_LOOPS
#define UNROLLED [[dont_unroll]]
#else
#define UNROLLED [[unroll]]
#endif

// Does `statement` for each k below `count` for which k * stride < left. Where the first encloses the others, NVIDIA's
// driver works out their common address only once.
#define FOR_EACH_LEFT(k, count, stride, left, statement) \
  if (0 < i32(left)) {                                   \
    UNROLLED for (u32 k = 0u; k < count; ++k) {          \
      if (k == 0u || i32(k * stride) < i32(left)) {      \
        statement;                                       \
      }                                                  \
    }                                                    \
  }

u32 low_word(u64 value) { return unpackUint2x32(value).x; }
u32 high_word(u64 value) { return unpackUint2x32(value).y; }
u64 join_words(u32 low, u32 high) { return packUint2x32(uvec2(low, high)); }

u32 ceil_div(u32 value, u32 divisor) { return (value + divisor - 1u) / divisor; }
u64 ceil_div(u64 value, u64 divisor) { return (value + divisor - 1ul) / divisor; }

// The bits needed to write `value`.
u32 bit_width(u32 value) { return u32(findMSB(value) + 1); }
u32 bit_width(u64 value) {
  return high_word(value) != 0u ? 32u + bit_width(high_word(value)) : bit_width(low_word(value));
}

// An item, or an opaque block, is held as the words of its C struct, with zeros for padding.
#define DEFINE_WORDS(Name, count)                                                             \
  struct Name {                                                                               \
    u32 words[count];                                                                         \
  };                                                                                          \
  Name no_##Name() {                                                                          \
    Name zeros;                                                                               \
    [[unroll]] for (u32 w = 0u; w < count; ++w) zeros.words[w] = 0u;                          \
    return zeros;                                                                             \
  }                                                                                           \
  Name choose(bool first, Name a, Name b) {                                                   \
    [[unroll]] for (u32 w = 0u; w < count; ++w) b.words[w] = first ? a.words[w] : b.words[w]; \
    return b;                                                                                 \
  }

#define ZERO(Name) PASTE(no_, Name)()
