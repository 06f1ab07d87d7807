// CUDA's or HIP's own groups as arguments, for test_porting.py.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
#else
#include <cooperative_groups.h>
#endif
#include <wavecc.hpp>

namespace cg = cooperative_groups;

template <class Group> __device__ void calls(const Group &g, int value, int *out, int *total) {
  out[0] = wavecc::reduce(g, value, wavecc::plus<int>());
  out[1] = wavecc::exclusive_scan(g, value);
  out[2] = int(wavecc::labeled_partition(g, value % 3).size());
  out[3] = int(wavecc::binary_partition(g, value % 2).size());
  out[4] = int(wavecc::run_partition(g, value / 4).size());
  out[5] = wavecc::reduce(wavecc::tiled_partition(g, 2), value, wavecc::greater<int>());
  out[6] = wavecc::invoke_one_broadcast(g, [=] { return value; });
  wavecc::invoke_one(g, [=] { out[7] = 1; });
  wavecc::accumulate(g, total, value);
  wavecc::sync(g);
}

// A thread's value is its number. The second group is every other lane of a tile of eight.
extern "C" __global__ void own_groups(int *out, int *totals) {
  int own = int(threadIdx.x);
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  calls(tile, own, out + 16 * own, totals + own / 8);
  out[16 * own + 7] += 2 * int(wavecc::tiled_partition<4>(tile).meta_group_rank());
#ifdef __HIP__
  for (int turn = 0; __any(turn <= own / 8); ++turn)
    if (turn == own / 8 && own % 2)
      calls(cg::coalesced_threads(), own, out + 16 * own + 8, totals + own / 8);
#else
  if (cg::coalesced_group odd = cg::binary_partition(tile, own % 2); own % 2)
    calls(odd, own, out + 16 * own + 8, totals + own / 8);
#endif
}
