// One kernel, built around each way to reduce. The benchmark defines T, OP (such as umax_i32), COMBINE and RESULT.
#include <stdint.h>

#define PASTE(a, b) a##b
#define BUILTIN(op) PASTE(__builtin_amdgcn_wave_reduce_wrt_divergent_mask_, op)
#define REDUCE BUILTIN(OP)
#define SCAN_BUILTIN(kind, op) PASTE(__builtin_amdgcn_wave_##kind##_scan_wrt_divergent_mask_, op)
#define INCLUSIVE SCAN_BUILTIN(inclusive, OP)
#define EXCLUSIVE SCAN_BUILTIN(exclusive, OP)

#if WAVE == 64
typedef uint64_t mask_t;
#else
typedef uint32_t mask_t;
#endif
#define LOWEST(m) (WAVE == 64 ? __builtin_ctzll(m) : __builtin_ctz(m))

static unsigned lane_id(void) {
  unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  return WAVE == 64 ? __builtin_amdgcn_mbcnt_hi(~0u, low) : low;
}

static T fetch(T value, unsigned lane) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(lane << 2, __builtin_bit_cast(int, value)));
}

// The inclusive scan that is first to hand: each lane fetches the lanes of its group below it, one at a time.
static T shuffle_loop(T value, mask_t mask) {
  T total = value;
  for (mask_t below = mask & (((mask_t)1 << lane_id()) - 1); __builtin_amdgcn_ballot_w64(below != 0);
       below &= below - 1) {
    T other = fetch(value, LOWEST(below));
    if (below)
      total = COMBINE(total, other);
  }
  return total;
}

// A better one: a loop that doubles each lane's reach, by fetching its partner's pointer too.
static T doubling_loop(T value, mask_t mask) {
  mask_t below = mask & (((mask_t)1 << lane_id()) - 1);
  int partner = WAVE - 1 - (WAVE == 64 ? __builtin_clzll(below) : __builtin_clz(below)); // -1 for the first lane
  while (__builtin_amdgcn_ballot_w64(partner >= 0)) {
    T other = fetch(value, partner);
    int next = __builtin_amdgcn_ds_bpermute(partner << 2, partner);
    if (partner >= 0)
      value = COMBINE(value, other), partner = next;
  }
  return value;
}

// The masks are stored again so that the kernel without a reduction loads them too.
__attribute__((amdgpu_kernel)) void kernel(T *restrict results, const T *restrict values, const mask_t *restrict masks,
                                           mask_t *restrict copies) {
  unsigned thread = __builtin_amdgcn_workitem_id_x();
  T inputs[VALUES];
  mask_t mask[MASKS];
#pragma unroll
  for (int i = 0; i < MASKS; i++)
    copies[i * 64 + thread] = mask[i] = masks[i * 64 + thread];
#pragma unroll
  for (int i = 0; i < VALUES; i++)
    inputs[i] = values[i * 64 + thread];
#pragma unroll
  for (int i = 0; i < VALUES; i++) {
    T v = inputs[i];
    mask_t m = mask[i % MASKS];
    results[i * 64 + thread] = RESULT;
  }
}
