// The benchmark over VK_NV_shader_subgroup_partitioned, in GLSL. A definition of the kernel's name picks it.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_NV_shader_subgroup_partitioned : require

#define uint32_t uint
#include "work.h"

layout(local_size_x = 256) in;
#define THREAD gl_GlobalInvocationID.x

#ifdef histogram
layout(binding = 0) buffer Bins { uint bins[]; };
layout(binding = 1) readonly buffer Keys { uint keys[]; };
layout(binding = 2) readonly buffer Weights { uint weights[]; };
layout(push_constant) uniform Scalars { uint count; };

void main() {
  if (THREAD >= count)
    return;
  uint key = keys[THREAD];
  uvec4 peers = subgroupPartitionNV(key);
  uint total = subgroupPartitionedAddNV(weights[THREAD], peers);
  if (subgroupBallotFindLSB(peers) == gl_SubgroupInvocationID)
    atomicAdd(bins[key], total);
}
#else
layout(binding = 0) buffer States { uint states[]; };
layout(binding = 1) readonly buffer Masks { uint masks[]; };
layout(push_constant) uniform Scalars { uint rounds, drift; };

#define GROUP uvec4(mask, 0, 0, 0)
#if defined(umax_i32)
#define STEP subgroupPartitionedMaxNV(state, GROUP)
#elif defined(add_i32)
#define STEP subgroupPartitionedAddNV(state, GROUP)
#elif defined(fadd_f32)
#define STEP floatBitsToUint(subgroupPartitionedAddNV(uintBitsToFloat(SHORT_FLOAT(state)), GROUP))
#elif defined(inclusive_add_i32)
#define STEP subgroupPartitionedInclusiveAddNV(state, GROUP)
#elif defined(match_any_i32)
#define STEP subgroupPartitionNV(mask).x
#endif

void main() { TIMED_LOOP(THREAD, STEP) }
#endif
