// Slot allocation by key. Each row gets `sizes[row]` slots in its key's bucket, and one atomic serves all rows of a wave
// that have that key. The scan and the sum share their rounds.
#include <gpuintrin.h>

__gpu_kernel void allocate(uint32_t *offsets, uint32_t *used, const uint32_t *keys, const uint32_t *sizes,
                           uint32_t count) {
  uint32_t row = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  if (row >= count)
    return;
  uint32_t key = keys[row], size = sizes[row], start = 0;
  uint64_t peers = __builtin_amdgcn_wave_match_any_i32(key);
  uint32_t before = __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i32(size, peers, 0);
  uint32_t total = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(size, peers, 0);
  if (__gpu_is_first_in_lane(peers))
    start = __atomic_fetch_add(&used[key], total, __ATOMIC_RELAXED);
  offsets[row] = before + __gpu_shuffle_idx_u32(peers, __gpu_first_lane_id(peers), start, __gpu_num_lanes());
}
