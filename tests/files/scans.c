// WAVECC-TEST: 1
// TARGETS: gfx942 gfx1100

#include <gpuintrin.h>

#define SCAN(kind, name) __builtin_amdgcn_wave_##kind##_scan_wrt_divergent_mask_##name

int offsets(int size, unsigned long m) { return SCAN(exclusive, add_i32)(size, m, 0); }

// CALL: offsets([1, 10, 2, 20, 3], [0b10101, 0b01010] * 2 + [0b10101])
// EXPECT: [0, 0, 1, 10, 3]
// SITE: offsets([-1, 5, 7], [0b101, 0b010, 0b101])

// Only a group's first lane gets the identity. The second has seen nothing but a NaN.
_Float16 least(_Float16 v, unsigned long m) { return SCAN(exclusive, fmin_f16)(v, m, 1); }

// CALL: least([nan, 2.5, 1, 7], 15)
// EXPECT: [inf, nan, 2.5, 1]
// SITE: least([bits(0x7c01), -0.0, 65504], 7)

// The header's scan is numbered after the reduction, so site 1 takes floats.
float both(int v, unsigned long m) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(__gpu_lane_scan_u32(m, v), m, 0);
}

// CALL: both([1, 2, 3], 7)
// EXPECT: 10
// SITE: both([0.5, 1.5], 3, site=1)
