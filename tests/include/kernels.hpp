// What the kernels of these tests share, as freestanding C++, as HIP and as CUDA.
#include <wavecc.hpp>

#if defined(__HIP__) || defined(__CUDACC__)
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#define KERNEL extern "C" __global__ void
#define DEVICE __device__
#define SHARED __shared__
#else
#define KERNEL extern "C" __attribute__((amdgpu_kernel)) void
#define DEVICE
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
struct float3 {
  float x, y, z;
};
#endif

using u64 = unsigned long long;

// The groups take turns, so they diverge from each other. A lane whose turn is negative exits at once.
struct Lane {
  u64 mask, key;
  int turn;
  unsigned rank;
};

#ifdef __CUDACC__
constexpr unsigned MOST_LANES = 32;
DEVICE inline unsigned wave_size() { return 32; }
DEVICE inline unsigned thread() { return blockIdx.x * 32 + threadIdx.x; }

// The lanes of a group arrive one by one, and the others wait for the group to finish.
template <class Group, class Work> DEVICE static void in_turns(Group g, int own, Work work) {
#pragma unroll 1
  for (int turn = 0; turn < 2; ++turn, __syncwarp())
    if (turn == own) {
      if (blockIdx.x % 4 == 3 && threadIdx.x % 3 == 0) {
        __nanosleep(100 * threadIdx.x);
        work(g);
      } else {
        work(g);
      }
    }
}
#else
constexpr unsigned MOST_LANES = 64;
DEVICE inline unsigned wave_size() { return __builtin_amdgcn_wavefrontsize(); }
DEVICE inline unsigned thread() {
  return __builtin_amdgcn_workgroup_id_x() * wave_size() + __builtin_amdgcn_workitem_id_x();
}

template <class Group, class Work> DEVICE static void in_turns(Group g, int own, Work work) {
  for (int turn = 0; __builtin_amdgcn_ballot_w64(turn <= own); ++turn)
    if (turn == own)
      work(g);
}
#endif

template <class Work> DEVICE static void in_groups(const Lane *lanes, Work work) {
  if (Lane own = lanes[thread()]; own.turn >= 0)
    in_turns(wavecc::mask_partition(own.mask), own.turn, work);
}

// Runs of the lanes' masks.
template <class Work> DEVICE static void in_runs(const Lane *lanes, Work work) {
  if (Lane own = lanes[thread()]; own.turn >= 0)
    in_turns(wavecc::run_partition(wavecc::mask_partition(~0ull), own.mask), own.turn, work);
}

// The sizes from `N` up, by factors of `Step`. A lane's mask is that of its tile.
template <unsigned N = 1, unsigned Step = 2, class Work> DEVICE static void in_tiles(const Lane *lanes, Work work) {
  Lane own = lanes[thread()];
  if (own.turn >= 0 && N <= wave_size() && own.mask == ~0ull >> (64 - N) << (thread() % wave_size() & -N))
    return in_turns(wavecc::tiled_partition<N>(), own.turn, work);
  if constexpr (Step * N <= MOST_LANES)
    in_tiles<Step * N, Step>(lanes, work);
}
