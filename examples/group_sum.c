#include <gpuintrin.h>

int group_sum(int value, unsigned key) {
  uint64_t group = __gpu_match_any_u32(__gpu_lane_mask(), key); // the lanes with my key
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(value, group, 0);
}
