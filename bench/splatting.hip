// The kernel of examples/splatting. With ON_HIP, HIP's own match and reductions stand in for wavecc.hpp.
#ifdef ON_HIP
#include <hip/hip_runtime.h>
#define WAVECC_HPP

namespace wavecc {
template <class T> struct plus {};
struct group {
  unsigned long long mask;
  __device__ unsigned thread_rank() const { return __popcll(mask & ((1ull << __lane_id()) - 1)); }
};

__device__ inline group coalesced_threads() { return {__activemask()}; }
__device__ inline group labeled_partition(group, unsigned key) { return {__match_any(key)}; }

template <class T> __device__ T reduce(group g, T value, plus<T>) {
  float fields[sizeof(T) / sizeof(float)];
  __builtin_memcpy(fields, &value, sizeof(T));
#pragma unroll
  for (float &field : fields)
    field = __reduce_add_sync(g.mask, field);
  return __builtin_bit_cast(T, fields);
}
} // namespace wavecc
#endif

#include "../examples/splatting/splatting.hpp"
