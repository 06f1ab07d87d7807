// One k-means update. `accumulate` gives each point to its nearest centre, and `move_centres` takes the means.
#include <gpuintrin.h>

#define DIMENSIONS 3

static uint32_t global_id(void) { return __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x(); }

static uint32_t nearest_centre(const float *point, const float *centres, uint32_t clusters) {
  uint32_t nearest = 0;
  float least = __builtin_inff();
  for (uint32_t cluster = 0; cluster < clusters; cluster++) {
    float distance = 0;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
      float difference = point[axis] - centres[cluster * DIMENSIONS + axis];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      nearest = cluster;
    }
  }
  return nearest;
}

__gpu_kernel void accumulate(float *sums, uint32_t *sizes, const float *points, uint32_t count, const float *centres,
                             uint32_t clusters) {
  if (global_id() >= count)
    return;
  const float *point = &points[global_id() * DIMENSIONS];
  uint32_t cluster = nearest_centre(point, centres, clusters);

  // Reductions that follow each other on one mask share the work of finding their groups.
  uint64_t peers = __gpu_match_any_u32(__gpu_lane_mask(), cluster);
  uint32_t size = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(1u, peers, 0);
  float sum[DIMENSIONS];
  for (int axis = 0; axis < DIMENSIONS; axis++)
    sum[axis] = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(point[axis], peers, 0);

  if (__gpu_is_first_in_lane(peers)) {
    __atomic_fetch_add(&sizes[cluster], size, __ATOMIC_RELAXED);
    for (int axis = 0; axis < DIMENSIONS; axis++)
      __atomic_fetch_add(&sums[cluster * DIMENSIONS + axis], sum[axis], __ATOMIC_RELAXED);
  }
}

// A centre without points stays where it is.
__gpu_kernel void move_centres(float *centres, const float *sums, const uint32_t *sizes, uint32_t clusters) {
  uint32_t cluster = global_id();
  if (cluster < clusters && sizes[cluster])
    for (int axis = 0; axis < DIMENSIONS; axis++)
      centres[cluster * DIMENSIONS + axis] = sums[cluster * DIMENSIONS + axis] / sizes[cluster];
}
