// CUDA's side of the benchmark, as a shared library. `__reduce_*_sync` has no form for floats on these GPUs.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdint>
#include <map>
#include <string>

#include "work.h"

namespace cg = cooperative_groups;

// A group's mask is its label.
template <typename T, typename Operation> __device__ T by_label(uint32_t mask, T value, Operation operation) {
  return cg::reduce(cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), mask), value, operation);
}

static std::map<std::string, const void *> kernels;

#define KERNEL(name, step)                                                                                             \
  extern "C" __global__ void name(PARAMETERS) { TIMED_LOOP(blockIdx.x * blockDim.x + threadIdx.x, step) }              \
  static const void *registered_##name = kernels[#name] = (const void *)name;

KERNEL(sync_umax_i32, __reduce_max_sync(mask, state))
KERNEL(sync_add_i32, __reduce_add_sync(mask, state))
KERNEL(labeled_umax_i32, by_label(mask, state, cg::greater<uint32_t>()))
KERNEL(labeled_add_i32, by_label(mask, state, cg::plus<uint32_t>()))
KERNEL(labeled_fadd_f32, __float_as_uint(by_label(mask, __uint_as_float(SHORT_FLOAT(state)), cg::plus<float>())))

#define TRY(call)                                                                                                      \
  if (cudaError_t error = (call))                                                                                      \
    return cudaGetErrorString(error);

// Runs a kernel `repeats` times from the same states, and leaves the last run's in `states`. Returns null or an error.
extern "C" const char *measure(const char *name, uint32_t *states, const uint32_t *masks, uint32_t blocks,
                               uint32_t block, uint32_t rounds, uint32_t repeats, float *milliseconds) {
  const void *kernel = kernels.at(name);
  size_t bytes = sizeof(uint32_t) * blocks * block;
  uint32_t *first, *current, *device_masks, drift = 0;
  for (uint32_t **buffer : {&first, &current, &device_masks})
    TRY(cudaMalloc(buffer, bytes))
  TRY(cudaMemcpy(first, states, bytes, cudaMemcpyHostToDevice))
  TRY(cudaMemcpy(device_masks, masks, bytes, cudaMemcpyHostToDevice))
  cudaEvent_t start, end;
  TRY(cudaEventCreate(&start))
  TRY(cudaEventCreate(&end))
  void *arguments[] = {&current, &device_masks, &rounds, &drift};
  for (uint32_t repeat = 0; repeat < repeats; repeat++) {
    // An untimed run keeps the device busy while the timed one is queued, so the host's delay is not measured.
    TRY(cudaLaunchKernel(kernel, blocks, block, arguments))
    TRY(cudaMemcpyAsync(current, first, bytes, cudaMemcpyDeviceToDevice))
    TRY(cudaEventRecord(start))
    TRY(cudaLaunchKernel(kernel, blocks, block, arguments))
    TRY(cudaEventRecord(end))
    TRY(cudaEventSynchronize(end))
    TRY(cudaEventElapsedTime(&milliseconds[repeat], start, end))
  }
  TRY(cudaMemcpy(states, current, bytes, cudaMemcpyDeviceToHost))
  for (uint32_t *buffer : {first, current, device_masks})
    TRY(cudaFree(buffer))
  TRY(cudaEventDestroy(start))
  TRY(cudaEventDestroy(end))
  return nullptr;
}

extern "C" const char *device_name() {
  static cudaDeviceProp properties;
  TRY(cudaGetDeviceProperties(&properties, 0))
  return properties.name;
}
