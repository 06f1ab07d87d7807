// WAVECC-TEST: 1
// Strategy 1 combines in ascending lane order, bit for bit, with or without scalar float arithmetic.
// TARGETS: gfx942 gfx1100 gfx1201
// STAGES: mir final

float sum(float v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(v, m, 1); }

// EMIT: mir
// CHECK(gfx1201): S_ADD_F32
// CHECK-NOT(gfx942, gfx1100): S_ADD_F32
// CHECK(gfx942, gfx1100): V_ADD_F32

// A float holds 2^24 but not 2^24 + 1, so the ones count only if they come first.
// CALL: sum([16777216, 1, 1], 0b111)
// EXPECT: 16777216
// CALL: sum([1, 1, 16777216], 0b111)
// EXPECT: 16777218

// The sum starts at -0.0.
// CALL: sum([-0.0, -0.0, 0.0], [0b011, 0b011, 0b100])
// EXPECT: [-0.0, -0.0, 0.0]

float difference(float v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f32(v, m, 1); }
// CALL: difference([1, 2, 3, 4], 0xF)
// EXPECT: -10
