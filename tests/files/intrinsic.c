// WAVECC-TEST: 1
// The builtins become intrinsic calls, and the width of the mask picks the overload.
// TARGETS: gfx1100 gfx942
// OPTIONS: -O0
// OPTIONS: -O2
// EMIT: ll

// CHECK-LABEL: define {{.*}}i32 @patch(
// CHECK: call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(i32 %{{[^,]+}}, i32 %{{[^,]+}}, i32 1)
int patch(int v, int m) {
  // WARNING: compares as unsigned, and this value may be negative
  // WARNING(wave64): a 32-bit mask is repeated in both halves
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i32(v, m, 1);
}

// CHECK-LABEL: define {{.*}}i32 @wide_mask(
// CHECK: call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32.i64(i32 %{{[^,]+}}, i64 %{{[^,]+}}, i32 0)
unsigned wide_mask(unsigned v, unsigned long m) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i32(v, m, 0);
}

// CHECK-LABEL: define {{.*}}double @all_ones(
// CHECK: call double @llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f64(double %{{[^,]+}}, i32 -1, i32 2)
double all_ones(double v) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f64(v, -1, 1 + 1); }

// EMIT: ll
// CHECK-DAG: declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(i32, i32, i32 immarg) [[GROUP:#[0-9]+]]
// CHECK-DAG: declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32.i64(i32, i64, i32 immarg) [[GROUP]]
// At -O2 LLVM may add `mustprogress`, which `willreturn` implies.
// CHECK: attributes [[GROUP]] = { convergent {{(mustprogress )?}}nocallback nofree nounwind willreturn memory(none) }
