// WAVECC-TEST: 1
// Before expansion each call is one pseudo, named as in the patch.
// TARGETS: gfx900 gfx1100 wave32 wave64 gfx1201
// EMIT: pseudo-mir

// CHECK-LABEL: name: one
// CHECK: [[RESULT:%[0-9]+]]:vgpr_32 = WAVE_REDUCE_WRT_DIVERGENT_MASK_UMAX_PSEUDO_U32 %{{[0-9]+}}, %{{[0-9]+}}, 1, implicit $exec
// CHECK-NEXT: $vgpr0 = COPY [[RESULT]]
// CHECK-NOT: WAVE_REDUCE
// CHECK-NOT: V_READLANE
unsigned one(unsigned v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i32(v, m, 1); }

// CHECK-LABEL: name: two
// CHECK: vreg_64 = WAVE_REDUCE_WRT_DIVERGENT_MASK_{{.*}}ADD_PSEUDO_{{.}}64 {{.*}}, 0, implicit $exec
// CHECK: vreg_64 = WAVE_REDUCE_WRT_DIVERGENT_MASK_{{.*}}XOR_PSEUDO_{{.}}64 {{.*}}, 2, implicit $exec
// CHECK-NOT: WAVE_REDUCE
long two(long v, unsigned long m) {
  long sum = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i64(v, m, 0);
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i64(sum + v, m, 2);
}
