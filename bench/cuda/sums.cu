// The kernels of examples/splatting. With WAY, a rival's calls stand in for those of wavecc.hpp.
#define BY_GROUPS 1      // cooperative groups reduce each number, and one lane adds them all
#define BY_ATOMICS 2     // each lane adds its own numbers, unless they are all zero
#define BY_CUB 3         // as BY_GROUPS, with cub::WarpReduce
#define BY_CUB_BATCHED 4 // cub::WarpReduceBatched leaves each total in a lane of its own, and those add at once
#define NO_SUM 5         // no sum at all, which bounds what a better one could gain

#ifdef WAY
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#if WAY == BY_CUB
#include <cub/warp/warp_reduce.cuh>
#elif WAY == BY_CUB_BATCHED
#include <cub/warp/warp_reduce_batched.cuh>
#endif
#define WAVECC_HPP

namespace wavecc {
using namespace cooperative_groups;

template <class Warp, int Channels>
__device__ __forceinline__ void accumulate(Warp warp, float2 *mean, float2 d_mean, float3 *conic, float3 d_conic,
                                           float *opacity, float d_opacity, float *colour,
                                           float (&d_colour)[Channels]) {
  constexpr int length = 6 + Channels;
  float row[length] = {d_mean.x, d_mean.y, d_conic.x, d_conic.y, d_conic.z, d_opacity};
  for (int channel = 0; channel < Channels; ++channel)
    row[6 + channel] = d_colour[channel];
  auto place = [=](int index) {
    float *start = index < 2 ? &mean->x : index < 5 ? &conic->x - 2 : index < 6 ? opacity - 5 : colour - 6;
    return start + index;
  };
#if WAY == BY_CUB_BATCHED
  __shared__ typename cub::WarpReduceBatched<float, length>::TempStorage storage;
  float total = cub::WarpReduceBatched<float, length>(storage).Sum(row);
  if (warp.thread_rank() < length)
    atomicAdd(place(warp.thread_rank()), total);
#elif WAY == NO_SUM
  float total = 0;
  for (float number : row)
    total += number;
  if (total == 123456.75f)
    *opacity = total;
#else
  for (float &number : row) {
#if WAY == BY_GROUPS
    number = reduce(warp, number, plus<float>());
#elif WAY == BY_CUB
    __shared__ cub::WarpReduce<float>::TempStorage storage;
    number = cub::WarpReduce<float>(storage).Sum(number);
#endif
  }
  if (WAY == BY_ATOMICS ? d_opacity != 0 : warp.thread_rank() == 0)
#pragma unroll
    for (int index = 0; index < length; ++index)
      atomicAdd(place(index), row[index]);
#endif
}

// The benchmark fills every warp.
template <class T, int Length> __device__ __forceinline__ void scatter_add(T *sum, T (&row)[Length]) {
#if WAY == BY_GROUPS
  auto g = labeled_partition(tiled_partition<32>(this_thread_block()), int(size_t(sum) / sizeof(T)));
  for (T &number : row)
    number = reduce(g, number, plus<T>());
  if (g.thread_rank() == 0)
#endif
#pragma unroll
    for (int index = 0; index < Length; ++index)
      atomicAdd(sum + index, row[index]);
}
} // namespace wavecc
#endif

#ifdef LENGTH
#include "../../examples/splatting/rows.hpp"
#else
#include "../../examples/splatting/splatting.hpp"
#endif
