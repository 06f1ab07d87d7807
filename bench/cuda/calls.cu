// Each kernel makes one call many times, with each result feeding the next value, beside the same with a rival's call.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/warp/warp_reduce.cuh>
#define WAVECC_HEADER_ONLY
#include <wave_reduce.h>

namespace cg = cooperative_groups;
#define CALL __device__ __forceinline__ unsigned

// A mask of 0 makes a lane exit. `one` is 1, but keeps the compiler from working on the mask outside the loop.
#define KERNEL(name, ...)                                                                                              \
  extern "C" __global__ void name(const unsigned *masks, unsigned *results, unsigned one, int repeats) {               \
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, x = thread * 2654435761u, mask = masks[thread];           \
    [[maybe_unused]] auto warp = cg::tiled_partition<32>(cg::this_thread_block());                                     \
    if (mask == 0)                                                                                                     \
      return;                                                                                                          \
    _Pragma("unroll 2") for (int pass = 0; pass < repeats; ++pass, mask *= one) x = x * 1664525u + (__VA_ARGS__ >> 3); \
    results[thread] = x;                                                                                               \
  }

// Floats from 1 to 2 with few bits, so that no sum rounds.
template <int Length> struct Floats {
  float x[Length];
  __device__ float operator[](int index) const { return x[index]; }
};

template <int Length, class Reduce> CALL floats(unsigned x, Reduce reduce) {
  Floats<Length> row;
  for (int index = 0; index < Length; ++index)
    row.x[index] = __uint_as_float((x >> index & 0x7F0000) | 0x3F800000);
  row = reduce(row);
  for (int index = 1; index < Length; ++index)
    row.x[0] += row.x[index];
  return __float_as_uint(row.x[0]);
}

template <int Length, class Group> CALL ours(Group g, unsigned x) {
  if constexpr (Length == 1)
    return floats<1>(x, [=](Floats<1> row) { return Floats<1>{wavecc::reduce(g, row.x[0], wavecc::plus<float>())}; });
  else
    return floats<Length>(x, [=](auto row) { return wavecc::reduce(g, row, wavecc::plus<float>()); });
}

template <int Length, class Sum> CALL one_by_one(unsigned x, Sum sum) {
  return floats<Length>(x, [=](auto row) {
    for (float &number : row.x)
      number = sum(number);
    return row;
  });
}

template <int Length, class Group> CALL theirs(Group g, unsigned x) {
  return one_by_one<Length>(x, [=](float number) { return cg::reduce(g, number, cg::plus<float>()); });
}

// CUB gives the total only to the first lane.
template <class T> __device__ __forceinline__ T by_cub(T number) {
  __shared__ typename cub::WarpReduce<T>::TempStorage storage;
  return __shfl_sync(~0u, cub::WarpReduce<T>(storage).Sum(number), 0);
}

KERNEL(integer_native, __reduce_add_sync(mask, x))
KERNEL(integer_ours, __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(x, mask, 0))
KERNEL(integer_from_mask, wavecc::reduce(wavecc::mask_partition(mask), x, wavecc::plus<unsigned>()))

#define FLOATS(n)                                                                                                      \
  KERNEL(match_##n##_groups, theirs<n>(cg::labeled_partition(warp, mask), x))                                          \
  KERNEL(match_##n##_ours, ours<n>(wavecc::labeled_partition(warp, mask), x))                                          \
  KERNEL(run_##n##_ours, ours<n>(wavecc::run_partition(warp, mask), x))                                                \
  KERNEL(tile_##n##_groups, theirs<n>(warp, x))                                                                        \
  KERNEL(tile_##n##_cub, one_by_one<n>(x, [](float number) { return by_cub(number); }))                                \
  KERNEL(tile_##n##_ours, ours<n>(warp, x))
FLOATS(1) FLOATS(3) FLOATS(9) FLOATS(16)

KERNEL(tile_integer_groups, cg::reduce(warp, x, cg::plus<unsigned>()))
KERNEL(tile_integer_cub, by_cub(x))
KERNEL(tile_integer_ours, wavecc::reduce(warp, x, wavecc::plus<unsigned>()))
