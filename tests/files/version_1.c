// A frozen sample of version 1 of the format, with every directive and every form of value.
// Each release must pass it as it stands. Never edit it: a later version gets a sample of its own.
// WAVECC-TEST: 1
// TARGETS: gfx942, gfx1100 wave32 wave64
// OPTIONS: -O2 -DSCALE=2
// OPTIONS: -O1 -D SCALE=3 -I .
// STAGES: mir final
// NOTE: This is prose.
// COM: So is this, though it says CHECK: nothing.

#define REDUCE(name) __builtin_amdgcn_wave_reduce_wrt_divergent_mask_##name

// WARNING(wave64): a 32-bit mask
int narrow(int v, int m) { return REDUCE(add_i32)(v, m, 0); }
int cut(long v, long m) { return REDUCE(add_i32)(v, m, 0); } // WARNING: truncated
int sum(int v, unsigned long m) { return SCALE * REDUCE(add_i32)(v, m, 1); }
float least(float v, unsigned long m) { return REDUCE(fminimum_f32)(v, m, 0); }

// CALL: sum([1, 2, 3], 0b111, exec=0x5, max_steps=10_000)
// EXPECT(-O2): [8, _, 8]
// EXPECT(-DSCALE=3): 12

// CALL(gfx11* wave32, gfx942 -O2): narrow([lane // 2 for lane in range(4)], [0x3] * 2 +
//     [0xC] * 2)
// EXPECT: [0, 0,
//          2, 2]

// CALL: narrow([[1, 2], [3, 4]], 3, exec=[0b11, 0b10])
// EXPECT: [[3, 3], [_, 4]]

// CALL: narrow([1] * wave, ~0)
// EXPECT: wave

// CALL: least([0.0, -0.0, nan, 1, -inf, bits(0x3f800000)], [3, 3, 12, 12, 1 << 4, 1 << 5])
// EXPECT: [bits(0x80000000), -0.0, nan, nan, -inf, 1]

// CALL: sum(1, 0)
// FAULT: broken mask contract

// SITE: sum([7, 5, 9], [0, 7, 7], exec=0x6, site=1)

struct Point { int count; float xy[2]; };
__attribute__((amdgpu_kernel)) void divide(struct Point *points, void *ids, float by, int *unused) {
  unsigned id = __builtin_amdgcn_workgroup_id_x();
  points[id].count++;
  points[id].xy[1] /= by;
  ((short *)ids)[id] = id;
}

// LAUNCH: divide([(1, [0, 1]), (5, [2, 6])], int16([9] * 3), 3, None, grid=(2, 1), block=1)
// EXPECT: points = approx([(2, [0, 0.3333]), (6, [_, 2])], rel=1e-3, abs=0)
// EXPECT: arg2 = [0, 1, 9]

// EMIT: ll
// CHECK-LABEL: @narrow(
// CHECK: [[RESULT:%[^ ]+]] = {{.*}}call i32
// CHECK-SAME: add.i32(
// CHECK-NEXT: ret i32 [[RESULT]]
// CHECK-NEXT{LITERAL}: }
// CHECK-EMPTY:
// CHECK-NOT(wave32): wavefrontsize64
// EMIT(-O2): ll
// CHECK-DAG: @least(
// CHECK-DAG: @sum(
// CHECK-COUNT-2: attributes
