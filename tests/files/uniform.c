// WAVECC-TEST: 1
// When all lanes hold one value, no data moves between them: the result follows from the size of the group.
// TARGETS: gfx942 gfx1100
// STAGES: mir final

int sum(unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(3, m, 0); }
int parity(unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i32(30, m, 0); }
int largest(unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32(-7, m, 0); }

// EMIT: asm
// CHECK-NOT: {{_dpp|ds_bpermute|v_readlane|s_cbranch}}
// EMIT: asm
// CHECK-LABEL: sum:
// CHECK: v_bcnt_u32_b32
// CHECK-LABEL: parity:
// CHECK: v_bcnt_u32_b32
// CHECK-LABEL: largest:
// CHECK-NOT: v_bcnt

// CALL: sum([0b01101, 0b10010, 0b01101, 0b01101, 0b10010])
// EXPECT: [9, 6, 9, 9, 6]
// CALL: sum([0b111] * 3, exec=0b101)
// EXPECT: [6, _, 6]
// CALL: parity([0b01101, 0b10010, 0b01101, 0b01101, 0b10010])
// EXPECT: [30, 0, 30, 30, 0]
// CALL: largest([0b11] * 2)
// EXPECT: -7
