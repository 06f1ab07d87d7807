// WAVECC-TEST: 1
// A mask of known shape takes one DPP step for each doubling, with no branch.
// TARGETS: gfx900 gfx942 gfx1100 gfx1201
// OPTIONS: -DSTRATEGY=0
// OPTIONS: -DSTRATEGY=2
// STAGES: mir final
#include <gpuintrin.h>

int quads(int v) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, 0xFul << (__gpu_lane_id() & ~3), STRATEGY);
}
int whole(int v) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32(v, -1, STRATEGY); }

// EMIT: asm
// CHECK-LABEL: quads:
// CHECK-NOT: s_cbranch
// CHECK: _dpp {{.*}} quad_perm:[1,0,3,2]
// CHECK: _dpp {{.*}} quad_perm:[2,3,0,1]
// CHECK-NOT: {{_dpp|ds_bpermute|s_cbranch}}
// CHECK-LABEL: whole:
// CHECK-COUNT-4: _dpp
// CHECK(gfx9*): row_bcast:15
// CHECK(gfx9*): row_bcast:31
// CHECK(wave32): v_permlanex16_b32
// CHECK-NOT: {{_dpp|ds_bpermute|s_cbranch}}

// CALL: quads(range(1, 17))
// EXPECT: [10] * 4 + [26] * 4 + [42] * 4 + [58] * 4

// CALL: quads([1, 2, 3, 4, 5, 6], exec=0b101101)
// EXPECT: [8, _, 8, 8, _, 6]

// Inactive lanes add no zero of their own.
// CALL: whole([-5, -3, -9])
// EXPECT: -3
