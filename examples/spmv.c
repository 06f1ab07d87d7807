// y += A x, for a sparse matrix in coordinate form. Each thread takes one entry, so rows of any length keep all lanes
// busy. A run of lanes on one row is a segment: they add up their products, and the first adds the sum to y.
#include <gpuintrin.h>

__gpu_kernel void spmv(float *y, const uint32_t *rows, const uint32_t *columns, const float *values, const float *x,
                       uint32_t entries) {
  uint32_t entry = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  if (entry >= entries)
    return;
  uint32_t row = rows[entry];
  uint64_t segment = __builtin_amdgcn_wave_match_run_i32(row);
  float sum = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(values[entry] * x[columns[entry]], segment, 0);
  if (__gpu_is_first_in_lane(segment))
    __atomic_fetch_add(&y[row], sum, __ATOMIC_RELAXED); // a row may go on in the next wave
}
