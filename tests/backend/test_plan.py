"""What strategy 0 chooses. Whether the choices give right results is tested in `strategies/`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavecc
from support.tools import need

PRELUDE = """
#define R(op, v, m) __builtin_amdgcn_wave_reduce_wrt_divergent_mask_##op(v, m, 0)
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GLOBAL_ID (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + THREAD)
#define KERNEL __attribute__((amdgpu_kernel)) void
typedef unsigned long long u64;
"""


def expansions(source, target="gfx942", wave=None):
    return wavecc.compile(PRELUDE + source, target, wave)._compilation.code.expansions


def lane_bits(mask, target="gfx942", wave=None):
    (expansion,) = expansions(
        f"KERNEL k(int *p, u64 *q, u64 u) {{ p[THREAD] = R(add_i32, p[THREAD], {mask}); }}", target, wave
    )
    return expansion.choice.lane_bits


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        ("~0ull", 63),
        ("-1", 63),
        ("__builtin_amdgcn_read_exec()", 63),
        ("__builtin_amdgcn_ballot_w64(p[THREAD] >= 0)", 63),
        ("u", 63),
        ("q[__builtin_amdgcn_workgroup_id_x()]", 63),
        ("0xFFull", 7),
        ("1ull << LANE", 0),
        ("0xFull << (LANE & ~3)", 3),
        ("0xFull << (LANE / 4 * 4)", 3),
        ("0xFull << (LANE - LANE % 4)", 3),
        ("0xFFull << (LANE >> 3 << 3)", 7),
        ("0xFull << (THREAD % 64 & ~3)", 3),
        ("0xFull << (GLOBAL_ID % 64 / 4 * 4)", 3),
        ("0xFull << ((int)THREAD % 64 / 4 * 4)", 3),
        ("0xF000000000000000ull >> (60 - (LANE & 60))", 3),
        ("(0xFull << (LANE & ~3)) & __builtin_amdgcn_read_exec()", 3),
        ("(1ull << LANE) | (1ull << (LANE ^ 8))", 8),
        ("LANE < 32 ? 0xFFFFFFFFull : 0xFFFFFFFF00000000ull", 31),
        ("0x5555555555555555ull << (LANE & 1)", 62),
        ("LANE & 1 ? 0xAAAAAAAAAAAAAAAAull : 0x5555555555555555ull", 62),
        ("0x55ull << ((LANE & ~7) + LANE % 2)", 6),
        ("0xFu << (LANE & 28)", 35),  # repeated in both halves
        ("q[THREAD]", None),
        ("0xFull << (LANE & ~1)", None),
        ("0x7ull << (LANE / 3 * 3)", None),
        ("LANE < 8 ? 0xFFull : ~0xFFull", None),
        ("(0xFull << (LANE & ~3)) & q[THREAD]", None),
        ("(0xFull << (LANE & ~3)) | u", None),
    ],
)
def test_shapes_on_wave64(mask, expected):
    assert lane_bits(mask) == expected


@pytest.mark.parametrize(("mask", "expected"), [("0xFu << (THREAD & 28)", 3), ("0xFFFFFFFFull << (LANE & 32)", 31)])
def test_shapes_on_wave32(mask, expected):
    assert lane_bits(mask, "gfx1100") == expected


@given(st.integers(0, 63))
def test_every_regular_shape_is_recognised(bits):
    pattern = sum(1 << lane for lane in range(64) if lane & ~bits == 0)
    assert lane_bits(f"{pattern}ull << (LANE & {63 & ~bits})") == bits


def test_a_ballot_from_inside_a_loop_is_not_uniform_after_it():
    source = """KERNEL k(int *p) {
      u64 m; int n = p[THREAD];
      do m = __builtin_amdgcn_ballot_w64(n == 1); while (--n > 0);
      p[THREAD] = R(add_i32, (int)THREAD, m);
    }"""
    assert expansions(source)[0].choice.method == "log-step"
    rounds = np.arange(64, dtype=np.int32) % 3 + 1
    wavecc.compile(PRELUDE + source, "gfx942").run("k", rounds)
    assert list(rounds) == [sum(range(lane % 3, 64, 3)) for lane in range(64)]


@pytest.mark.parametrize(
    ("call", "method"),
    [
        ("R(add_i32, 1, m)", "uniform"),
        ("R(umax_i32, n * 3, m)", "uniform"),
        ("R(xor_i32, p[n], m)", "uniform"),
        ("R(mul_i32, n, m)", "log-step"),
        ("R(fadd_f32, 1.0f, m)", "log-step"),
        ("R(add_i32, n + THREAD, m)", "log-step"),
    ],
)
def test_uniform_values(call, method):
    (expansion,) = expansions(f"KERNEL k(int *p, u64 *q, unsigned n) {{ u64 m = q[THREAD]; p[THREAD] = {call}; }}")
    assert expansion.choice.method == method


@pytest.mark.parametrize(
    ("parameters", "body", "sizes"),
    [
        ("int *a, int *b", "int x = a[0], y = a[1]; b[0] = R(add_i32, x, m); b[1] = R(smax_i32, y, m);", [2]),
        ("int *a, int *b", "b[0] = R(add_i32, a[0], m) * 3 + R(add_i32, a[1], m) * R(or_i32, a[2], m);", [3]),
        ("int *restrict a, int *b", "b[0] = R(add_i32, a[0], m); b[1] = R(add_i32, a[1], m);", [2]),
        ("int *a, int *b", "a[0] = R(add_i32, a[0], m); a[1] = R(add_i32, a[1], m);", [2]),
        ("int *a, int *b", "b[0] = R(add_i32, a[0], m); b[1] = R(add_i32, a[1], m);", [1, 1]),  # b[0] may be a[1]
        ("int *a, int *b", "b[0] = R(add_i32, a[0] - R(smin_i32, a[0], m), m);", [1, 1]),
        ("int *a, int *b", "b[0] = R(add_i32, a[0], m) + R(add_i32, a[1], m >> 1);", [1, 1]),
    ],
)
def test_calls_on_one_mask_share_an_expansion_if_they_may(parameters, body, sizes):
    source = f"KERNEL k({parameters}, u64 *q) {{ u64 m = q[THREAD]; a += 4 * THREAD; b += 4 * THREAD; {body} }}"
    assert [len(expansion.calls) for expansion in expansions(source)] == sizes


@pytest.mark.parametrize(
    ("target", "wave", "waves", "sizes"),
    [("gfx942", 64, 4, [16]), ("gfx900", 64, 4, [8, 8]), ("gfx900", 64, 8, [4] * 4), ("gfx1100", 64, 16, [4] * 4)],
)
def test_calls_that_share_fit_the_registers(target, wave, waves, sizes):
    need("llc-22")
    loads = "".join(f"double v{i} = a[THREAD * 16 + {i}];" for i in range(16))
    stores = "".join(f"b[THREAD * 16 + {i}] = R(fadd_f64, v{i}, 0xFFFFull << (LANE & 48));" for i in range(16))
    bounds = f"__attribute__((amdgpu_flat_work_group_size(1, 64), amdgpu_waves_per_eu({waves})))"
    source = f"{bounds} KERNEL k(double *a, double *b) {{ {loads} {stores} }}"
    assert [len(expansion.calls) for expansion in expansions(source, target, wave)] == sizes
    values, sums = np.arange(1024.0).reshape(4, 16, 16), np.zeros((4, 16, 16))
    wavecc.compile(PRELUDE + source, target, wave).run("k", values, sums, block=64, stage="final")
    assert (sums == values.sum(axis=1, keepdims=True)).all()


def test_a_store_is_not_moved_past_a_load_of_the_same_place():
    source = """KERNEL k(int *a, int *b, u64 *q) {
      u64 m = q[THREAD];
      b[THREAD] = R(add_i32, (int)THREAD, m);
      b[THREAD + 64] = R(add_i32, a[THREAD], m);
    }"""
    buffer, pairs = np.zeros(128, np.int32), np.uint64(3) << (np.arange(64, dtype=np.uint64) & np.uint64(62))
    wavecc.compile(PRELUDE + source, "gfx942").run("k", buffer, buffer, pairs)
    assert list(buffer[64:]) == [2 * (2 * (lane & 62) + 1) for lane in range(64)]
