// WAVECC-TEST: 1
// A match gives each lane the mask of its group. A lane that is off neither joins nor ends a run.
// TARGETS: gfx942 gfx1100
// STAGES: mir final
#include <gpuintrin.h>

uint64_t any(int key) { return __builtin_amdgcn_wave_match_any_i32(key); }
uint64_t run(long key) { return __builtin_amdgcn_wave_match_run_i64(key); }
int sum(int value, int key) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(value, __gpu_match_any_u32(-1, key), 0);
}

// CALL: any([7, 7, 9, 7, -7])
// EXPECT: [0b01011, 0b01011, 0b00100, 0b01011, 0b10000]
// CALL: run([7, 7, 9, 7, 0x100000007])
// EXPECT: [0b00011, 0b00011, 0b00100, 0b01000, 0b10000]
// CALL: run([7, 7, 9, 7, 0], exec=0b01011)
// EXPECT: [0b01011, 0b01011, 0, 0b01011, 0]

// A function's matches are numbered after its reductions.
// SITE: sum([1, 2, 3], [0b101, 0b010, 0b101], site=1)
// SITE: sum([7, 9, 7], site=2)
