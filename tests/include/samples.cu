// Kernels as CUDA programmers write them, for test_porting.py. Only the alias differs between the two builds.
#ifdef WITH_COOPERATIVE_GROUPS
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
#else
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <wavecc.hpp>
namespace cg = wavecc;
#endif

// Halves the threads that hold a partial sum, in whatever group it is given.
__device__ int sum_in_memory(cg::thread_group g, int *places, int value) {
  for (unsigned half = unsigned(g.size()) / 2; half; half /= 2) {
    places[g.thread_rank()] = value;
    g.sync();
    if (g.thread_rank() < half)
      value += places[g.thread_rank() + half];
    cg::sync(g);
  }
  return value;
}

template <unsigned Size> __device__ int sum_by_shuffles(cg::thread_block_tile<Size> tile, int value) {
  for (unsigned distance = tile.size() / 2; distance; distance /= 2)
    value += tile.shfl_down(value, distance);
  return value;
}

// Each block sums its share of the values in four ways.
extern "C" __global__ void block_sums(const int *values, int count, int *sums) {
  __shared__ int places[128], warp_sums[4];
  cg::thread_block block = cg::this_thread_block();
  cg::grid_group grid = cg::this_grid();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  dim3 place = block.group_index();
  int own = 0, *out = sums + 4 * place.x;
  for (unsigned long long index = grid.thread_rank(); index < unsigned(count); index += grid.size())
    own += values[index];

  int total = cg::reduce(warp, own, cg::plus<int>());
  if (warp.thread_rank() == 0)
    warp_sums[warp.meta_group_rank()] = total;
  block.sync();
  cg::invoke_one(block, [&] {
    for (unsigned other = 0; other < warp.meta_group_size(); ++other)
      out[0] += warp_sums[other];
  });

  total = sum_in_memory(block, places, own);
  if (block.thread_rank() == 0)
    out[1] = total;
  cg::thread_group sixteen = cg::tiled_partition(block, 16);
  total = sum_in_memory(sixteen, places + block.thread_rank() - sixteen.thread_rank(), own);
  if (sixteen.thread_rank() == 0)
    atomicAdd(out + 2, total);
  cg::thread_block_tile<8> eight = cg::tiled_partition<8>(warp);
  total = sum_by_shuffles(eight, own);
  if (eight.thread_rank() == 0)
    atomicAdd(out + 3, total);
}

__device__ int next_slot(int *counter) {
  cg::coalesced_group peers = cg::labeled_partition(cg::coalesced_threads(), counter);
  int first = 0;
  if (peers.thread_rank() == 0)
    first = atomicAdd(counter, int(peers.num_threads()));
  return peers.shfl(first, 0) + int(peers.thread_rank());
}

// Puts the values that are not negative into eight buckets of `count` places, by their remainder.
extern "C" __global__ void fill_buckets(const int *values, int count, int *sizes, int *buckets) {
  int index = int(cg::this_grid().thread_rank());
  if (index < count && values[index] >= 0)
    buckets[values[index] % 8 * count + next_slot(&sizes[values[index] % 8])] = values[index];
}

// Within each warp, moves the even values before the odd ones, and notes each side's largest and its running sum.
extern "C" __global__ void split_by_parity(int *values, int *largest, int *running) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  unsigned start = unsigned(cg::this_grid().thread_rank()) - warp.thread_rank();
  int own = values[start + warp.thread_rank()];
  unsigned evens = unsigned(__popc(warp.ballot(own % 2 == 0)));
  auto side = cg::binary_partition(warp, own % 2 != 0);
  unsigned place = start + side.thread_rank() + (side.meta_group_rank() ? evens : 0);
  warp.sync();
  values[place] = own;
  largest[place] = cg::reduce(side, own, cg::greater<int>());
  running[place] = cg::exclusive_scan(side, own);
}

// A tile of four looks at a bucket of the table at once. It inserts its key, and says whether that was new.
extern "C" __global__ void insert(const int *keys, int *table, int buckets, int *new_keys) {
  auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  int key = keys[cg::this_grid().thread_rank() / tile.size()];
  for (int bucket = key % buckets;;) {
    int *own = &table[4 * bucket + int(tile.thread_rank())], seen = atomicAdd(own, 0);
    if (tile.any(seen == key))
      return;
    unsigned empty = tile.ballot(seen == 0);
    if (!empty) {
      bucket = (bucket + 1) % buckets;
      continue;
    }
    int *slot = &table[4 * bucket + int(__ffs(int(empty))) - 1];
    if (cg::invoke_one_broadcast(tile, [=] { return atomicCAS(slot, 0, key); }) == 0) {
      cg::invoke_one(tile, [=] { atomicAdd(new_keys, 1); });
      return;
    }
  }
}
