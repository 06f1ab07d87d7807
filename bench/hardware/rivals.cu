// CUDA's side of the benchmark, as a shared library. `__reduce_*_sync` has no form for floats on these GPUs.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cstdint>
#include <map>
#include <string>

#include "work.h"

namespace cg = cooperative_groups;

// A group's mask is its label.
__device__ cg::coalesced_group labeled(uint32_t mask) {
  return cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), mask);
}

static std::map<std::string, const void *> kernels;

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define REGISTER(name) static const void *registered_##name = kernels[#name] = (const void *)name;
#define KERNEL(name, step)                                                                                             \
  extern "C" __global__ void name(PARAMETERS) { TIMED_LOOP(THREAD, step) }                                             \
  REGISTER(name)

KERNEL(sync_umax_i32, __reduce_max_sync(mask, state))
KERNEL(sync_add_i32, __reduce_add_sync(mask, state))
KERNEL(sync_match_any_i32, __match_any_sync(~0u, mask))
KERNEL(labeled_umax_i32, cg::reduce(labeled(mask), state, cg::greater<uint32_t>()))
KERNEL(labeled_add_i32, cg::reduce(labeled(mask), state, cg::plus<uint32_t>()))
KERNEL(labeled_fadd_f32,
       __float_as_uint(cg::reduce(labeled(mask), __uint_as_float(SHORT_FLOAT(state)), cg::plus<float>())))
KERNEL(labeled_inclusive_add_i32, cg::inclusive_scan(labeled(mask), state))

#define HISTOGRAM uint32_t *bins, const uint32_t *keys, const uint32_t *weights, uint32_t count

extern "C" __global__ void plain_histogram(HISTOGRAM) {
  if (THREAD < count)
    atomicAdd(&bins[keys[THREAD]], weights[THREAD]);
}
REGISTER(plain_histogram)

extern "C" __global__ void sync_histogram(HISTOGRAM) {
  uint32_t active = __ballot_sync(~0u, THREAD < count);
  if (THREAD >= count)
    return;
  uint32_t key = keys[THREAD], peers = __match_any_sync(active, key), total = __reduce_add_sync(peers, weights[THREAD]);
  if (threadIdx.x % 32 == __ffs(peers) - 1)
    atomicAdd(&bins[key], total);
}
REGISTER(sync_histogram)

#define TRY(call)                                                                                                      \
  if (cudaError_t error = (call))                                                                                      \
    return cudaGetErrorString(error);

// Runs a kernel `repeats` times from the same arrays. It writes only the first, which is left as the last run's.
// The four arguments are arrays of `lengths` words, or scalars where that is 0. Returns null or an error.
extern "C" const char *measure(const char *name, uint32_t **given, const uint32_t *lengths, uint32_t blocks,
                               uint32_t block, uint32_t repeats, float *milliseconds) {
  const void *kernel = kernels.at(name);
  uint32_t *buffers[4] = {}, *first, *&current = buffers[0];
  void *arguments[4];
  for (int n = 0; n < 4; n++) {
    arguments[n] = lengths[n] ? (void *)&buffers[n] : given[n];
    if (lengths[n]) {
      TRY(cudaMalloc(&buffers[n], sizeof(uint32_t) * lengths[n]))
      TRY(cudaMemcpy(buffers[n], given[n], sizeof(uint32_t) * lengths[n], cudaMemcpyHostToDevice))
    }
  }
  size_t bytes = sizeof(uint32_t) * lengths[0];
  TRY(cudaMalloc(&first, bytes))
  TRY(cudaMemcpy(first, current, bytes, cudaMemcpyDeviceToDevice))
  cudaEvent_t start, end;
  TRY(cudaEventCreate(&start))
  TRY(cudaEventCreate(&end))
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
  TRY(cudaMemcpy(given[0], current, bytes, cudaMemcpyDeviceToHost))
  for (uint32_t *buffer : {first, buffers[0], buffers[1], buffers[2], buffers[3]})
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
