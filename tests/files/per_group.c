// WAVECC-TEST: 1
// For groups that are known only at run time, strategy 2 loops over the groups, with one DPP reduction for each.
// TARGETS: gfx942 gfx1100 wave32 wave64
// STAGES: mir final

int f(int v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 2); }

// EMIT: asm
// CHECK-LABEL: f:
// CHECK: [[LOOP:.LBB0_[0-9]+]]:
// CHECK: v_readlane_b32
// CHECK-COUNT-4: _dpp
// CHECK: s_cbranch_{{[a-z01]+}} [[LOOP]]
// EMIT: asm
// CHECK-NOT: ds_bpermute

// CALL: f([1, 10, 2, 20, 3, 500], [0b010101, 0b001010] * 2 + [0b010101, 0b100000])
// EXPECT: [6, 30, 6, 30, 6, 500]

// CALL(wave64): f(range(64), [0xFFFFFFFF] * 32 + [0xFFFFFFFF << 32] * 32)
// EXPECT: [496] * 32 + [1520] * 32
