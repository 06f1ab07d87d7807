// The kernel of contenders.c, for stock clang: with wavecc.hpp, and with HIP's own functions.
#include <hip/hip_runtime.h>
#include <wavecc.hpp>

#if WAVE == 64
using mask_t = unsigned long long;
#else
using mask_t = unsigned;
#endif
using namespace wavecc;

// The masks are stored again so that the kernel that does nothing loads them too.
#define KERNEL(name, T, ...)                                                                                           \
  extern "C" __global__ void name(T *__restrict results, const T *__restrict values,                                   \
                                  const mask_t *__restrict masks, mask_t *__restrict copies) {                         \
    unsigned thread = threadIdx.x;                                                                                     \
    [[maybe_unused]] unsigned long long m = copies[thread] = masks[thread];                                            \
    T v = values[thread];                                                                                              \
    results[thread] = __VA_ARGS__;                                                                                     \
  }

#define REDUCTIONS(name, T, op, hip)                                                                                   \
  KERNEL(nothing_##name, T, v)                                                                                         \
  KERNEL(header_##name, T, reduce(mask_partition(m), v, op<T>()))                                                      \
  KERNEL(hip_##name, T, hip(m, v))                                                                                     \
  KERNEL(tile_2_##name, T, reduce(tiled_partition<2>(), v, op<T>()))                                                   \
  KERNEL(tile_4_##name, T, reduce(tiled_partition<4>(), v, op<T>()))                                                   \
  KERNEL(tile_8_##name, T, reduce(tiled_partition<8>(), v, op<T>()))                                                   \
  KERNEL(tile_16_##name, T, reduce(tiled_partition<16>(), v, op<T>()))                                                 \
  KERNEL(tile_32_##name, T, reduce(tiled_partition<32>(), v, op<T>()))                                                 \
  KERNEL(tile_64_##name, T, reduce(tiled_partition<64>(), v, op<T>()))

REDUCTIONS(add_i32, unsigned, plus, __reduce_add_sync)
REDUCTIONS(umax_i32, unsigned, greater, __reduce_max_sync)
REDUCTIONS(fadd_f32, float, plus, __reduce_add_sync)
REDUCTIONS(fmax_f32, float, greater, __reduce_max_sync)

// The kernel of matches.c.
#define MATCH(name, ...)                                                                                               \
  extern "C" __global__ void name(mask_t *__restrict results, const unsigned *__restrict keys,                         \
                                  unsigned *__restrict copies) {                                                       \
    unsigned thread = __builtin_amdgcn_workgroup_id_x() * WAVE + threadIdx.x, key = copies[thread] = keys[thread];     \
    results[thread] = static_cast<mask_t>(__VA_ARGS__);                                                                \
  }

MATCH(no_match, key)
MATCH(header_match, labeled_partition(coalesced_threads(), key).mask())
MATCH(hip_match, __match_any(key))
