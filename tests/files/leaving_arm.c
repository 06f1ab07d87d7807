// WAVECC-TEST: 1
// OPTIONS: -Werror
// COM: The warning on such an arm is advice: a file may expect it, and need not.
#include <gpuintrin.h>

unsigned expected(unsigned trips) {
  for (;;)
    // WARNING: runs after the loop
    if (!trips--) return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(1u, ~0ull, 0);
}
// CALL: expected([0, 1, 1])
// EXPECT: [3, 3, 3]

unsigned unexpected(unsigned trips) {
  for (;;)
    if (!trips--) return __gpu_lane_mask();
}
// CALL: unexpected([0, 1, 1])
// EXPECT: [7, 7, 7]
