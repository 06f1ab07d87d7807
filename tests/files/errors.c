// WAVECC-TEST: 1
// Each misuse of a builtin is reported at its line.
// OPTIONS: -DVARIABLE
// OPTIONS: -DRANGE
// OPTIONS: -DCOUNT
// OPTIONS: -DNAME
// OPTIONS: -DRECURSION

int f(int v, int m) {
#if defined VARIABLE
  // ERROR(-DVARIABLE): must be an integer constant expression
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, v);
#elif defined RANGE
  // ERROR(-DRANGE): strategy 3 is out of range
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 3);
#elif defined COUNT
  // ERROR(-DCOUNT): too few arguments
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m);
#elif defined NAME
  // ERROR(-DNAME): smax_i64
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i64(v, m, 0);
#else
  return v < 2 ? v : f(v - 1, m) ^ f(v - 2, m) * m; // ERROR(-DRECURSION): recursion
#endif
}
