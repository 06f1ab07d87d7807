// The sums into memory of wavecc.hpp, for test_sums.py.
#include "kernels.hpp"

using namespace wavecc;

struct Values {
  float3 position;
  float weight, colours[14];
  double energy;
  int charge;
  unsigned count;
  long long steps;
};

// A lane's key names its sum, and the key's low bits make some pointers null.
template <class Add> DEVICE static void with_pairs(const Lane *lanes, const Values *in, Values *sums, Add add) {
  u64 key = lanes[thread()].key;
  const Values &own = in[thread()];
  Values &sum = sums[key / 4];
  add(key & 1 ? nullptr : &sum.position, own.position, &sum.energy, own.energy, key & 2 ? nullptr : &sum.weight,
      own.weight, &sum.charge, own.charge, sum.colours, own.colours, nullptr, 1.0f, &sum.count, own.count, &sum.steps,
      own.steps);
}

#define ACCUMULATE(shape, ...)                                                                                         \
  KERNEL shape##_sums(const Lane *lanes, const Values *in, Values *sums) {                                             \
    __VA_ARGS__(lanes, [=](auto g) { with_pairs(lanes, in, sums, [=](auto &&...all) { accumulate(g, all...); }); });   \
  }

ACCUMULATE(groups, in_groups)
ACCUMULATE(runs, in_runs)
ACCUMULATE(tiles, in_tiles<1, 8>)

KERNEL scattered_sums(const Lane *lanes, const Values *in, Values *sums) {
  if (lanes[thread()].turn >= 0)
    with_pairs(lanes, in, sums, [](auto &&...all) { scatter_add(all...); });
}

KERNEL shared_sums(const Lane *lanes, const float3 *in, float *out) {
  SHARED float sums[64][3];
  unsigned own = thread() % wave_size();
  for (unsigned axis = 0; axis < 3; ++axis)
    sums[own][axis] = 0;
  this_thread_block().sync();
  scatter_add(sums[lanes[thread()].key % wave_size()], in[thread()]);
  accumulate(tiled_partition<32>(), &sums[0][1], in[thread()].z);
  this_thread_block().sync();
  for (unsigned axis = 0; axis < 3; ++axis)
    out[3 * thread() + axis] = sums[own][axis];
}

KERNEL atomics(const Lane *lanes, unsigned *counts, float *sums, unsigned *old_counts, float *old_sums) {
  unsigned i = thread();
  if (lanes[i].turn < 0)
    return;
  old_counts[i] = atomic_add(counts + lanes[i].key, lanes[i].rank);
  old_sums[i] = atomic_add(sums + lanes[i].key, float(lanes[i].rank));
}
