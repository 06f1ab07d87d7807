// WAVECC-TEST: 1
// For groups that are known only at run time, strategy 0 jumps along pointers, with no loop over lanes or groups.
// TARGETS: gfx942 gfx1100 gfx1201 wave32 wave64
// STAGES: mir final

int f(int v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 0); }

// EMIT: mir
// CHECK-LABEL: body:
// CHECK: wavecc.begin 0 add.i32.i64 strategy=0 groups=any values=any
// A round fetches a value and a pointer, and 32 lanes take five rounds.
// CHECK-COUNT-9: DS_BPERMUTE_B32
// EMIT: mir
// CHECK-NOT: V_WRITELANE
// CHECK-NOT: S_BITSET0

// CALL: f([1, 10, 2, 20, 3, 500], [0b010101, 0b001010] * 2 + [0b010101, 0b100000])
// EXPECT: [6, 30, 6, 30, 6, 500]

// The even lanes of 32 add up to 16 * 15, and the odd ones to 16 * 16.
// CALL: f(range(32), [0x55555555, 0xAAAAAAAA] * 16)
// EXPECT: [240, 256] * 16

// CALL: f(range(wave), -1)
// EXPECT(wave32): 496
// EXPECT(wave64): 2016

// CALL: f([1, 2, 3], [0b011, 0b110, 0b110])
// FAULT: lane 0 names lane 1, which has another mask
