// WAVECC-TEST: 1
// Strategy 1 is the patch's loop over the active lanes.
// TARGETS: gfx900 gfx942 gfx1100 wave32 wave64 gfx1201
// STAGES: mir final

unsigned f(unsigned v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i32(v, m, 1); }

// EMIT: mir
// CHECK-LABEL: body:
// CHECK: wavecc.begin 0 umax.i32.i64 strategy=1{{.*}}, def [[VALUE:%[0-9]+]]:vgpr_32
// CHECK: [[EXEC:%[0-9]+]]:{{[a-z_0-9]+}} = S_MOV_B{{32|64}} $exec
// CHECK: S_BRANCH %[[LOOP:bb.[0-9]+]]
// CHECK: [[LOOP]]:
// CHECK: [[WAITING:%[0-9]+]]:{{[a-z_0-9]+}} = PHI [[EXEC]],
// CHECK-NEXT: [[TOTALS:%[0-9]+]]:vgpr_32 = PHI
// CHECK: [[LANE:%[0-9]+]]:sreg_32 = S_FF1_I32_B{{32|64}} [[WAITING]]
// CHECK-NEXT: [[OWN:%[0-9]+]]:{{[a-z_0-9]+}} = V_READLANE_B32 [[VALUE]], [[LANE]]
// CHECK: [[LEADER:%[0-9]+]]:sreg_32 = S_FF1_I32_B{{32|64}}
// CHECK-NEXT: [[OLD:%[0-9]+]]:{{[a-z_0-9]+}} = V_READLANE_B32 [[TOTALS]], [[LEADER]]
// CHECK-NEXT: [[NEW:%[0-9]+]]:sreg_32 = S_MAX_U32 [[OLD]], [[OWN]]
// CHECK: [[RESULTS:%[0-9]+]]:vgpr_32 = V_WRITELANE_B32 [[NEW]], {{.*}}, [[TOTALS]]
// CHECK: S_BITSET0_B{{32|64}} [[LANE]], [[WAITING]]
// CHECK: S_CBRANCH_SCC1 %[[LOOP]]
// CHECK(wave32, gfx9*): DS_BPERMUTE_B32 %{{[0-9]+}}, [[RESULTS]], 0
// CHECK: wavecc.end 0
// CHECK-NOT: PSEUDO

// Two groups that interleave.
// CALL: f([3, 8, 5, 1], [0b0101, 0b1010] * 2)
// EXPECT: [5, 8, 5, 8]

// The comparison is unsigned.
// CALL: f([1, 0x80000000], 0b11)
// EXPECT: 0x80000000

// The group's lowest named lane is inactive. The patch gives 0.
// CALL: f([77, 5, 9], 0b111, exec=0b110)
// EXPECT: [_, 9, 9]

// Masks need only share their lowest bit.
// CALL: f([4, 6, 2], [0b001, 0b011, 0b101])
// EXPECT: [6, 6, 6]

// A group that spans both halves of the wave.
// CALL(wave64): f(range(64), 1 | 1 << 32, exec=1 | 1 << 32)
// EXPECT: 32

// CALL: f([1, 2], 0b100)
// FAULT: the mask names no active lane in lanes 0
