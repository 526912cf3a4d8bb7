// Reduce and scan across the lanes of a subgroup, on any type that has shuffles and with any operator.
//
// GPUPRIM_DEFINE_SUBGROUP_FOLDS(name, T, op) defines the functions below. `op(a, b)` is a function or a macro. It must
// be associative and need not be commutative: a comes from the earlier lanes.
//
//   name_inclusive_scan(value)          the fold of the values of this lane and those before it
//   name_exclusive_scan(value, init)    the fold of `init` and the values of the lanes before this one
//   name_reduce(value)                  the fold of all values, for every lane
//   name_reduce(value, count)           the same for the first `count` lanes, one at least
//   name_reduce_to_first(value, count)  the same, but only the first lane gets it
//
// With GPUPRIM_DEFINE_GROUP_FOLDS(name, T, op, width), each group of `width` lanes is folded by itself.
#ifndef GPUPRIM_DEVICE_SUBGROUP_GLSL
#define GPUPRIM_DEVICE_SUBGROUP_GLSL

#extension GL_EXT_control_flow_attributes : require

#include "gpuprim/device/shuffle.glsl"

// Does `statement` for each `power` of two below a `limit` of at most 128. NVIDIA's driver would not unroll a loop.
#define GPUPRIM_FOR_EACH_POWER(power, limit, statement) \
  GPUPRIM_FOR_POWER(1u, power, limit, statement)        \
  GPUPRIM_FOR_POWER(2u, power, limit, statement)        \
  GPUPRIM_FOR_POWER(4u, power, limit, statement)        \
  GPUPRIM_FOR_POWER(8u, power, limit, statement)        \
  GPUPRIM_FOR_POWER(16u, power, limit, statement)       \
  GPUPRIM_FOR_POWER(32u, power, limit, statement)       \
  GPUPRIM_FOR_POWER(64u, power, limit, statement)
#define GPUPRIM_FOR_POWER(value, power, limit, statement) \
  if (value < uint(limit)) {                              \
    const uint power = value;                             \
    statement;                                            \
  }

#define GPUPRIM_DEFINE_GROUP_FOLDS(name, T, op, width)                                                  \
  T name##_inclusive_scan(T value) {                                                                    \
    GPUPRIM_FOR_EACH_POWER(delta, width, {                                                              \
      const T before = gpuprim_shuffle_up(value, delta, uint(width));                                   \
      if (gpuprim_lane_within(width) >= delta) value = op(before, value);                               \
    })                                                                                                  \
    return value;                                                                                       \
  }                                                                                                     \
  T name##_exclusive_scan(T value, T init) {                                                            \
    const T before = gpuprim_shuffle_up(name##_inclusive_scan(value), 1u, uint(width));                 \
    return gpuprim_lane_within(width) == 0u ? init : op(init, before);                                  \
  }                                                                                                     \
  T name##_reduce_to_first(T value, uint count) {                                                       \
    GPUPRIM_FOR_EACH_POWER(delta, width, {                                                              \
      const T after = gpuprim_shuffle_xor(value, delta);                                                \
      if (count >= uint(width) || gpuprim_lane_within(width) + delta < count) value = op(value, after); \
    })                                                                                                  \
    return value;                                                                                       \
  }                                                                                                     \
  T name##_reduce(T value, uint count) {                                                                \
    return gpuprim_shuffle(name##_reduce_to_first(value, count), 0u, uint(width));                      \
  }                                                                                                     \
  T name##_reduce(T value) { return name##_reduce(value, uint(width)); }

#define GPUPRIM_DEFINE_SUBGROUP_FOLDS(name, T, op) GPUPRIM_DEFINE_GROUP_FOLDS(name, T, op, GPUPRIM_LANE_COUNT)

#endif
