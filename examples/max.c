int f(int v, int m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i32(v, m, 1); }
