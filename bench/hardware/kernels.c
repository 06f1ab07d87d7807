// wavecc's side of the benchmark. STRATEGY and GROUP are defined when it is compiled.
#include <gpuintrin.h>

#include "work.h"

#define REDUCE(name, value) __builtin_amdgcn_wave_reduce_wrt_divergent_mask_##name(value, GROUP, STRATEGY)

static uint32_t thread(void) { return __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x(); }

__gpu_kernel void umax_i32(PARAMETERS) { TIMED_LOOP(thread(), REDUCE(umax_i32, state)) }

__gpu_kernel void add_i32(PARAMETERS) { TIMED_LOOP(thread(), REDUCE(add_i32, state)) }

__gpu_kernel void fadd_f32(PARAMETERS) {
  TIMED_LOOP(thread(), __builtin_bit_cast(uint32_t, REDUCE(fadd_f32, __builtin_bit_cast(float, SHORT_FLOAT(state)))))
}

__gpu_kernel void inclusive_add_i32(PARAMETERS) {
  TIMED_LOOP(thread(), __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i32(state, mask, STRATEGY))
}

__gpu_kernel void match_any_i32(PARAMETERS) { TIMED_LOOP(thread(), (uint32_t)__builtin_amdgcn_wave_match_any_i32(mask)) }

// What examples/histogram.c is measured against.
__gpu_kernel void histogram(uint32_t *bins, const uint32_t *keys, const uint32_t *weights, uint32_t count) {
  if (thread() < count)
    __atomic_fetch_add(&bins[keys[thread()]], weights[thread()], __ATOMIC_RELAXED);
}
