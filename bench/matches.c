// One kernel, built around each way to find equal keys. The benchmark defines WAVE, KEY (of a word `k`) and RESULT.
#include <stdint.h>

#if WAVE == 64
typedef uint64_t mask_t;
#else
typedef uint32_t mask_t;
#endif
#define BALLOT(p) (mask_t) __builtin_amdgcn_ballot_w64(p)
#define LOWEST(m) (WAVE == 64 ? __builtin_ctzll(m) : __builtin_ctz(m))

// The algorithm of rocPRIM's match_any: a ballot for each bit of the key.
static mask_t each_bit(uint32_t key, int bits) {
  uint32_t low = BALLOT(1), high = (uint64_t)BALLOT(1) >> 32;
#pragma unroll
  for (int bit = 0; bit < bits; bit++) {
    int32_t side = (int32_t)(key << (31 - bit)) >> 31;
    uint64_t ballot = BALLOT(side != 0);
    low &= ~((uint32_t)ballot ^ side);
    high &= ~((uint32_t)(ballot >> 32) ^ side);
  }
  return (uint64_t)high << 32 | low;
}

// A pass for each group, as in clang's and HIP's headers, but with no divergent branch.
static mask_t each_group(uint32_t key) {
  mask_t peers = 0, waiting = BALLOT(1);
  do {
    _Bool same = key == (uint32_t)__builtin_amdgcn_readlane(key, LOWEST(waiting));
    mask_t group = BALLOT(same);
    peers = same ? group : peers;
    waiting ^= group;
  } while (waiting);
  return peers;
}

// The keys are stored again so that the kernel without a match loads them too.
__attribute__((amdgpu_kernel)) void kernel(mask_t *restrict results, const uint32_t *restrict words,
                                           uint32_t *restrict copies) {
  unsigned thread = __builtin_amdgcn_workgroup_id_x() * WAVE + __builtin_amdgcn_workitem_id_x();
  uint32_t k = words[thread], key = copies[thread] = KEY;
  results[thread] = RESULT;
}
