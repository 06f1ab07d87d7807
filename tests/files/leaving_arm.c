// WAVECC-TEST: 1
// OPTIONS: -Werror
// COM: An arm that leaves its loop runs in its pass.
#include <gpuintrin.h>

unsigned count(unsigned trips) {
  for (;;)
    if (!trips--) return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(1u, ~0ull, 0);
}
// CALL: count([0, 1, 1])
// EXPECT: [1, 2, 2]

unsigned lanes(unsigned trips) {
  for (;;)
    if (!trips--) return __gpu_lane_mask();
}
// CALL: lanes([0, 1, 1])
// EXPECT: [1, 6, 6]
