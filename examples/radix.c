// One stable pass of a radix sort, by a digit of 4 bits. `table` has a row for each digit and a column for each wave.
#include <gpuintrin.h>

#define DIGITS 16
#define SUM __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32
#define SUM_BEFORE __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i32

static uint32_t thread(void) { return __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x(); }
static uint32_t waves(uint32_t count) { return (count + __gpu_num_lanes() - 1) / __gpu_num_lanes(); }
static uint32_t cell(uint32_t digit, uint32_t count) { return digit * waves(count) + thread() / __gpu_num_lanes(); }

// How many keys with each digit each wave has. The table starts as zeros.
__gpu_kernel void tally(uint32_t *table, const uint32_t *keys, uint32_t count, uint32_t shift) {
  if (thread() >= count)
    return;
  uint32_t digit = (keys[thread()] >> shift) % DIGITS;
  uint64_t peers = __builtin_amdgcn_wave_match_any_i32(digit); // four bits take four ballots
  uint32_t size = SUM(1, peers, 0);
  if (__gpu_is_first_in_lane(peers))
    table[cell(digit, count)] = size;
}

// One wave turns the counts into the places where those keys start.
__gpu_kernel void accumulate(uint32_t *table, uint32_t count) {
  if (thread() >= __gpu_num_lanes())
    return;
  uint32_t carry = 0;
  for (uint32_t i = thread(); i < DIGITS * waves(count); i += __gpu_num_lanes()) {
    uint32_t size = table[i];
    table[i] = carry + SUM_BEFORE(size, ~0ull, 0);
    carry += SUM(size, ~0ull, 0);
  }
}

// A key's rank among its wave's keys with the same digit is an exclusive sum of ones, which moves no data.
__gpu_kernel void scatter(uint32_t *sorted, const uint32_t *table, const uint32_t *keys, uint32_t count,
                          uint32_t shift) {
  if (thread() >= count)
    return;
  uint32_t key = keys[thread()], digit = (key >> shift) % DIGITS;
  uint32_t rank = SUM_BEFORE(1, __builtin_amdgcn_wave_match_any_i32(digit), 0);
  sorted[table[cell(digit, count)] + rank] = key;
}
