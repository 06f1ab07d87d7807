"""Whole kernels and functions: control flow, every kind of memory, atomics and grids, against plain Python."""

import re

import numpy as np
import pytest

from support.simulation import build, call_function, run_kernel, written

SOURCE = """
static const short table[5] = {3, -1, 4, -1, 5};
struct link { const short *to; char tag[3]; long weight; } links[2] = {{table + 2, "ab", 7}, {&table[4], "c", -9}};
int counter = 100;
SHARED int shared[256];
SHARED float total;

KERNEL collatz(int *out, const unsigned *in) {
    int i = GROUP * 100 + THREAD, steps = 0;
    unsigned x = in[i];
    if (GROUP % 3 == 1 && x > 20) return;
    for (; x != 1; steps++) {
        if (x & 1) x = 3 * x + 1;
        else for (int k = 0; k <= GROUP && !(x & 1); k++) x >>= 1;
        if (x == 40) break;
    }
    switch (steps & 3) { case 0: steps += 1000; case 1: steps += 2000; break; case 3: steps = -steps; }
    out[i] = steps;
}
KERNEL arrays(int *out, const int *in, int n) {
    int small[16], large[300];
    char bytes[9];
    for (int i = 0; i < 16; i++) small[i] = in[THREAD + i];
    for (int i = 0; i < 300; i++) large[i] = i * THREAD;
    for (int i = 0; i < 9; i++) bytes[i] = i - THREAD;
    small[n + 1] = -1;
    small[in[THREAD] & 15] += 7;
    out[THREAD] = small[in[THREAD + 1] & 15] + small[GROUP + n] + large[in[THREAD] % 300] + bytes[THREAD % 9];
}
KERNEL variables(long *out) {
    out[THREAD] = table[THREAD % 5] + *links[THREAD & 1].to * links[THREAD & 1].weight + links[0].tag[THREAD % 3];
    __builtin_amdgcn_s_barrier();
    if (THREAD == 0) counter += 5;
    __builtin_amdgcn_s_barrier();
    out[THREAD] += *(volatile int *)&counter;
}
KERNEL block_sum(int *out, const int *in) {
    shared[THREAD] = in[GROUP * 200 + THREAD];
    for (int reach = 128; reach; reach /= 2) {
        __builtin_amdgcn_s_barrier();
        if (THREAD < reach && THREAD + reach < 200) shared[THREAD] += shared[THREAD + reach];
    }
    if (THREAD == 0) out[GROUP] = shared[0];
}
KERNEL anywhere(int *out) {
    int mine = 0, *places[3] = {&mine, (int *)&shared[THREAD], out + 64 + THREAD};
    shared[THREAD] = 0;
    *places[out[THREAD] % 3] = THREAD + 1;
    out[THREAD] = mine * 1000 + shared[THREAD];
}
KERNEL atomics(int *tickets, int *counts, long *wide, float *sums, double *most, unsigned char *bytes, int *keys) {
    int i = GROUP * 70 + THREAD, key = keys[i];
    if (THREAD == 0) total = 0;
    __builtin_amdgcn_s_barrier();
    tickets[i] = __atomic_fetch_add(&counts[key], 1, __ATOMIC_RELAXED);
    __atomic_fetch_min(&wide[key], (long)i * -0x100000001, __ATOMIC_SEQ_CST);
    __atomic_fetch_max(&most[key], i * 0.5, __ATOMIC_RELAXED);
    __atomic_fetch_add(&bytes[key], 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&total, (float)key, __ATOMIC_RELAXED);
    __builtin_amdgcn_s_barrier();
    if (THREAD == 0) __atomic_fetch_add(sums, total, __ATOMIC_RELAXED);
}
KERNEL place(unsigned *out) {
    unsigned x = GROUP * __builtin_amdgcn_workgroup_size_x() + THREAD;
    unsigned y = __builtin_amdgcn_workgroup_id_y() * __builtin_amdgcn_workgroup_size_y()
        + __builtin_amdgcn_workitem_id_y();
    unsigned z = __builtin_amdgcn_workgroup_id_z() * __builtin_amdgcn_workgroup_size_z()
        + __builtin_amdgcn_workitem_id_z();
    out[(z * __builtin_amdgcn_grid_size_y() + y) * __builtin_amdgcn_grid_size_x() + x] = x | y << 8 | z << 16;
}
struct padded { char tag; double value; short rest; };
KERNEL padding(struct padded *out, struct padded start) {
    struct padded local;
    struct { unsigned low : 3, high : 9; } bits;
    bits.high = THREAD;
    local.tag = start.tag; local.value = start.value + bits.high; local.rest = -THREAD;
    out[THREAD] = local;
}
KERNEL handshake(int *flag) {
    if (GROUP == 0) { while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {} flag[1] = 2; }
    __builtin_amdgcn_wave_barrier();
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}
typedef short shorts __attribute__((ext_vector_type(2)));
typedef _Float16 halves __attribute__((ext_vector_type(2)));
typedef float floats __attribute__((ext_vector_type(2)));
#define PACKED(T) T packed_##T(T a, T b) { return a * b.yx - __builtin_elementwise_max(a, b) + a.xx; }
PACKED(shorts) PACKED(halves) PACKED(floats)
shorts gather(const short *p, int i) { return (shorts){p[i], ((const signed char *)p)[i + 5]}; }
short saturate(short a, short b) { return __builtin_elementwise_add_sat(a, b); }
float exp_log(float x) { return __builtin_expf(x) + __builtin_logf(x); }
#define EIGHT(p) long p##0, long p##1, long p##2, long p##3, long p##4, long p##5, long p##6, long p##7
long many(signed char c, EIGHT(a), EIGHT(b), _Bool flag, double last) { return c + a0 - b6 * b7 + flag + (long)last; }
"""


@pytest.fixture(
    scope="module",
    params=[
        ("gfx900", 64, "selected", 0),
        ("gfx906", 64, "final", 2),
        ("gfx1030", 64, "allocated", 2),
        ("gfx908", 64, "final", 0),
        ("gfx942", 64, "selected", 2),
        ("gfx950", 64, "final", 2),
        ("gfx1030", 32, "final", 2),
        ("gfx1100", 32, "selected", 2),
        ("gfx1100", 64, "final", 0),
        ("gfx1201", 32, "selected", 0),
        ("gfx1201", 64, "final", 2),
    ],
    ids=lambda param: "-".join(map(str, param)),
)
def module(request):
    return build(SOURCE, *request.param)


def collatz(x, group):
    if group % 3 == 1 and x > 20:
        return 0
    steps = 0
    while x != 1:
        x = 3 * x + 1 if x & 1 else x >> min(group + 1, (x & -x).bit_length() - 1)
        if x == 40:
            break
        steps += 1
    return [steps + 3000, steps + 2000, steps, -steps][steps & 3]


def test_lanes_and_waves_diverge(module):
    values, out = np.random.default_rng(0).integers(1, 27, 500, np.uint32), np.zeros(500, np.int32)
    report = run_kernel(module, "collatz", [out, values], grid=5, block=100)
    assert out.tolist() == [collatz(x, i // 100) for i, x in enumerate(values.tolist())]
    assert report.waves == 5 * -(-100 // module.target.wave)


def test_local_arrays(module):
    values, out = np.random.default_rng(1).integers(0, 1000, 60, np.int32), np.zeros(40, np.int32)
    run_kernel(module, "arrays", [out, values, 5], grid=1, block=40)
    for thread in range(40):
        small = values[thread : thread + 16].copy()
        small[6] = -1
        small[values[thread] & 15] += 7
        others = values[thread] % 300 * thread + thread % 9 - thread
        assert out[thread] == small[values[thread + 1] & 15] + small[5] + others


def test_variables_start_from_their_initialisers_in_every_run(module):
    for _ in range(2):
        out = np.zeros(70, np.int64)
        run_kernel(module, "variables", [out], grid=1, block=70)
        assert out.tolist() == [[3, -1, 4, -1, 5][i % 5] + [28, -45][i & 1] + b"ab\0"[i % 3] + 105 for i in range(70)]


def test_barriers_order_the_waves_of_each_workgroup(module):
    values, out = np.random.default_rng(2).integers(-99, 99, (7, 200), np.int32), np.zeros(7, np.int32)
    run_kernel(module, "block_sum", [out, values], grid=7, block=200)
    assert out.tolist() == values.sum(axis=1).tolist()


def test_one_flat_store_reaches_three_address_spaces(module):
    out = np.concatenate([np.arange(64), np.zeros(64)]).astype(np.int32)
    run_kernel(module, "anywhere", [out], grid=1, block=64)
    assert out[:64].tolist() == [(i + 1) * [1000, 1, 0][i % 3] for i in range(64)]
    assert out[64:].tolist() == [(i + 1) * (i % 3 == 2) for i in range(64)]


def test_atomics(module):
    keys = np.random.default_rng(3).integers(0, 23, 210, np.int32)
    tickets, counts, wide = np.zeros(210, np.int32), np.zeros(23, np.int32), np.zeros(23, np.int64)
    sums, most, small = np.zeros(1, np.float32), np.zeros(23), np.zeros(23, np.uint8)
    run_kernel(module, "atomics", [tickets, counts, wide, sums, most, small, keys], grid=3, block=70)
    assert counts.tolist() == small.tolist() == np.bincount(keys).tolist()
    assert sums[0] == keys.sum()
    for key in range(23):
        last = int(np.flatnonzero(keys == key)[-1])
        assert sorted(tickets[keys == key]) == list(range(counts[key]))
        assert (wide[key], most[key]) == (last * -0x100000001, last / 2)


def test_three_dimensions(module):
    out = np.zeros((8, 9, 14), np.uint32)
    run_kernel(module, "place", [out], grid=(2, 3, 4), block=(7, 3, 2))
    z, y, x = np.indices(out.shape)
    assert (out == x | y << 8 | z << 16).all()


def test_padding_and_unset_bit_fields_are_not_errors(module):
    out = np.zeros(9, np.dtype([("tag", "i1"), ("value", "f8"), ("rest", "i2")], align=True))
    run_kernel(module, "padding", [out, (7, 0.5, 0)], grid=1, block=9)
    assert out.tolist() == [(7, i + 0.5, -i) for i in range(9)]


def test_a_spinning_wave_does_not_starve_the_one_it_waits_for():
    flag = np.zeros(2, np.int32)
    run_kernel(build(SOURCE, "gfx1100", 32, "selected", 2), "handshake", [flag], grid=2, block=1)
    assert flag.tolist() == [1, 2]


@pytest.mark.parametrize(("name", "dtype"), [("shorts", np.int16), ("halves", np.float16), ("floats", np.float32)])
def test_packed_arithmetic(module, name, dtype):
    a, b = (np.random.default_rng(4).normal(size=(2, 30, 2)) * 50).astype(dtype)
    result, _ = call_function(module, f"packed_{name}", [a, b])
    assert (result == a * b[:, ::-1] - np.maximum(a, b) + a[:, :1]).all()


def test_loads_into_halves_of_a_register(module):
    values = np.random.default_rng(5).integers(-30000, 30000, 20, np.int16)
    result, _ = call_function(module, "gather", [values, range(20)])
    assert result.T.tolist() == [values.tolist(), values.view(np.int8)[5:25].tolist()]


def test_saturation(module):
    result, _ = call_function(module, "saturate", [[30000, -30000, 5], [30000, -30000, -7]])
    assert result.tolist() == [32767, -32768, -2]


def test_exp_and_log(module):
    x = np.array([1e-42, 1e-20, 0.3, 1, 2.5, 40, 88], np.float32)
    result, _ = call_function(module, "exp_log", [x])
    np.testing.assert_allclose(result, np.exp(x.astype(float)) + np.log(x.astype(float)), rtol=1e-6)


def test_arguments_that_overflow_to_the_stack(module):
    result, _ = call_function(module, "many", [[-3, 4], *range(10, 26), [True, False], 1e12])
    assert result.tolist() == [c + 10 - 24 * 25 + flag + 10**12 for c, flag in [(-3, 1), (4, 0)]]


def test_branches_too_long_for_s_branch():
    source = SOURCE[: SOURCE.index("KERNEL arrays")]
    module = build(source, "gfx1100", 32, "final", 0, llc_flags=("-amdgpu-s-branch-bits=6",))
    assert any(instruction.opcode == "S_SETPC_B64" for instruction in module.functions["collatz"].instructions())
    out = np.zeros(9, np.int32)
    run_kernel(module, "collatz", [out, np.arange(1, 10, dtype=np.uint32)], grid=1, block=9)
    assert out.tolist() == [collatz(x, 0) for x in range(1, 10)]


@pytest.mark.parametrize("target", ["gfx900", "gfx1100"])
@pytest.mark.parametrize("stage", ["selected", "final"])
def test_a_function_that_flushes_subnormals_still_divides_exactly(target, stage):
    source = "float times(float a, float b) { return a * b; } float over(float a, float b) { return a / b; }"
    module = build(source, target, stage=stage, flags=("-fdenormal-fp-math=preserve-sign",))
    a, b = np.array([[1e-20, 1e-40, 3e-37, 7], [1e-20, 1e30, 3, 1e38]], np.float32)
    assert call_function(module, "times", [a[:3], b[:3]])[0].tolist() == [0, 0, a[2] * b[2]]
    assert call_function(module, "over", [a[2:], b[2:]])[0].tolist() == (a / b)[2:].tolist()


@pytest.mark.parametrize("target", ["gfx90a", "gfx1030", "gfx1100"])
def test_dot_products(target):
    source = """
    typedef _Float16 halves __attribute__((ext_vector_type(2)));
    #define TERM(n) (signed char)(a >> n) * (signed char)(b >> n)
    int bytes(int a, int b) { return a + TERM(0) + TERM(8) + TERM(16) + TERM(24); }
    float reals(halves a, halves b) { return __builtin_amdgcn_fdot2(a.yx, -b, 0.25f, 0); }
    """
    module = build(source, target, stage="final")
    a, b = np.random.default_rng(6).integers(-128, 128, (2, 20, 4), np.int8)
    words = [x.view(np.int32)[:, 0] for x in (a, b)]
    assert (call_function(module, "bytes", words)[0] == words[0] + (a.astype(np.int32) * b).sum(axis=1)).all()
    assert call_function(module, "reals", [[1, 2], [3, 40]])[0][0] == 0.25 - 2 * 3 - 1 * 40


def test_a_dead_block_does_not_fall_into_the_next():
    body = """
        S_BRANCH %bb.2
      bb.1:
        successors:
      bb.2:
        %0:vgpr_32 = PHI $vgpr1, %bb.0
        $vgpr0 = COPY %0
        SI_RETURN
    """
    assert call_function(written(body), "f", [[1], [2]])[0].tolist() == [2]


@pytest.mark.parametrize("target", ["gfx900", "gfx908", "gfx942", "gfx1030", "gfx1201"])
def test_spills(target):
    """Too many live values for the registers: they go to lanes of a VGPR, to AGPRs and to the stack."""
    count = 120
    loads = "".join(f"int v{n} = in[THREAD + {n}], s{n} = FIRST(v{n});" for n in range(count))
    stores = "".join(f"sum = sum * 3 + (v{n} ^ s{n});" for n in range(count))
    source = f"""
    #define FIRST __builtin_amdgcn_readfirstlane
    __attribute__((amdgpu_num_vgpr(40))) KERNEL k(unsigned *out, volatile int *in) {{
        {loads} unsigned sum = 0;
        while (sum < in[THREAD] % 3) sum++;
        {stores} out[THREAD] = sum;
    }}"""
    module = build(source, target, stage="final")
    assert any(re.match("SCRATCH_ST|BUFFER_ST|V_ACCVGPR_WRITE", i.opcode) for i in module.functions["k"].instructions())
    values, out = np.random.default_rng(7).integers(0, 1 << 30, count + 20, np.uint32), np.zeros(20, np.uint32)
    run_kernel(module, "k", [out, values], grid=1, block=20)
    expected = values[:20] % 3
    for n in range(count):
        expected = expected * 3 + (values[n : n + 20] ^ values[n])
    assert out.tolist() == expected.tolist()


@pytest.mark.parametrize(("target", "stage"), [("gfx900", "final"), ("gfx942", "selected"), ("gfx1100", "final")])
def test_opencl_with_local_memory_of_the_callers_size(target, stage):
    source = """
    kernel void k(global float3 *out, constant uchar4 *in, local int *shared, short2 by) {
        shared[THREAD] = in[THREAD].w * by.y;
        __builtin_amdgcn_s_barrier();
        out[THREAD] = (float3)(shared[THREAD ^ 64], in[THREAD].x, by.x) / 4;
    }"""
    module = build(source, target, stage=stage, flags=("-x", "cl", "-cl-std=CL2.0"))
    values, out = np.random.default_rng(8).integers(0, 256, (128, 4), np.uint8), np.zeros((128, 4), np.float32)
    run_kernel(module, "k", [out, values, 512, [3, -5]], grid=1, block=128)
    assert out[:, :3].tolist() == [[int(values[i ^ 64, 3]) * -5 / 4, values[i, 0] / 4, 0.75] for i in range(128)]
