// A weighted histogram. The lanes that hit one bin add up their weights, and only the first of them touches memory.
#include <gpuintrin.h>

__gpu_kernel void histogram(uint32_t *bins, const uint32_t *keys, const uint32_t *weights, uint32_t count) {
  uint32_t row = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  if (row >= count)
    return;
  uint32_t key = keys[row];
  uint64_t peers = __gpu_match_any_u32(__gpu_lane_mask(), key);
  uint32_t total = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(weights[row], peers, 0);
  if (__gpu_is_first_in_lane(peers))
    __atomic_fetch_add(&bins[key], total, __ATOMIC_RELAXED);
}
