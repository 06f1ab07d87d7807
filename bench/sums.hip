// Sums into memory, and over runs. Each `no_` kernel does the same loads and stores as those after it, but no sum.
#include <hip/hip_runtime.h>
#ifdef WITH_BUILTINS
#include <wave_reduce.h>
#endif
#include <wavecc.hpp>

using namespace wavecc;

#define ROWS(name, length, ...)                                                                                        \
  extern "C" __global__ void name##_##length(float *sums, const float *rows) {                                         \
    float row[length];                                                                                                 \
    __builtin_memcpy(row, rows + threadIdx.x * length, sizeof row);                                                    \
    [[maybe_unused]] auto wave = tiled_partition<WAVE>();                                                              \
    __VA_ARGS__;                                                                                                       \
  }

template <int Length> __device__ void one_by_one(thread_block_tile<WAVE> wave, float *sums, float (&row)[Length]) {
  for (float &number : row)
    number = reduce(wave, number, plus<float>());
  if (wave.thread_rank() == 0)
    for (int index = 0; index < Length; ++index)
      atomicAdd(sums + index, row[index]);
}

#define LENGTH(length)                                                                                                 \
  ROWS(no_sum, length, for (float number : row) asm volatile("" ::"v"(number)))                                        \
  ROWS(accumulate, length, accumulate(wave, sums, row))                                                                \
  ROWS(one_by_one, length, one_by_one(wave, sums, row))
#ifndef WITH_BUILTINS
LENGTH(3) LENGTH(9) LENGTH(22)
#endif

#define RUNS(name, ...)                                                                                                \
  extern "C" __global__ void name(float *values, const unsigned *keys) {                                               \
    unsigned key = keys[threadIdx.x];                                                                                  \
    float value = values[threadIdx.x];                                                                                 \
    __VA_ARGS__;                                                                                                       \
    values[threadIdx.x] = value;                                                                                       \
  }

RUNS(no_runs, asm volatile("" : "+v"(value) : "v"(key)))
#ifdef WITH_BUILTINS
RUNS(runs, auto run = __builtin_amdgcn_wave_match_run_i32(key);
     value = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(value, run, 0))
#else
RUNS(runs, value = reduce(run_partition(coalesced_threads(), key), value, plus<float>()))
#endif
