// Finds each row's best pair with the device headers. cuda_best_pair.cu is the same in CUDA.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#include "gpuprim/device/pair.glsl"
#include "gpuprim/device/subgroup.glsl"

layout(local_size_x = 128) in;

// Pairs compare by key and then by value, so of equal costs the first column wins.
GPUPRIM_DEFINE_PAIR(Candidate, float, uint)
Candidate better(Candidate a, Candidate b) { return gpuprim_less(b, a) ? b : a; }
GPUPRIM_DEFINE_SUBGROUP_FOLDS(candidates, Candidate, better)

layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Costs { float at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) writeonly buffer Results { Candidate at[]; };
layout(push_constant) uniform Arguments {
  Costs costs;
  Results results;
  uint row_count;
  uint row_length;
};

// A subgroup takes a row at a time. Each lane finds the best of its share of the columns, and then the subgroup the
// best of those.
void main() {
  const float infinity = uintBitsToFloat(0x7F800000u);
  const uint subgroup_count = gl_NumWorkGroups.x * gl_NumSubgroups;
  for (uint row = gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID; row < row_count; row += subgroup_count) {
    Candidate best = Candidate(infinity, ~0u);
    for (uint column = gl_SubgroupInvocationID; column < row_length; column += gl_SubgroupSize) {
      best = better(best, Candidate(costs.at[row * row_length + column], column));
    }
    best = candidates_reduce(best);
    if (gl_SubgroupInvocationID == 0u) results.at[row] = best;
  }
}
