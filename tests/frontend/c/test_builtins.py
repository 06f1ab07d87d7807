"""The table, and the IR and results of the builtins that gcc cannot judge."""

import re
import subprocess

import numpy as np
import pytest

import wavecc
from support.c_frontend import MASKED, translate, verified
from support.tools import need
from wavecc.frontend.builtins import builtin_table

INTRINSIC = "llvm.amdgcn.wave.reduce.wrt.divergent.mask."
INTEGER_OPERATIONS = ["add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]
FLOAT_OPERATIONS = ["fadd", "fsub", "fmul", "fmin", "fmax", "fminimum", "fmaximum", "fminimumnum", "fmaximumnum"]
TYPES = {"i32": ("int", "i32"), "i64": ("long", "i64"), "f32": ("float", "float"), "f64": ("double", "double")}
PAIRS = [(op, type) for type in TYPES for op in (INTEGER_OPERATIONS if type[0] == "i" else FLOAT_OPERATIONS)]


def test_every_reduction_calls_its_intrinsic_for_each_mask_width():
    assert len(PAIRS) == 38
    source = "".join(
        f"void {op}_{type}({TYPES[type][0]} v, short narrow, long wide) "
        f"{{ {MASKED}{op}_{type}(v, narrow, 1); {MASKED}{op}_{type}(v, wide, 1 + 1); }}\n"
        for op, type in PAIRS
    )
    ir = verified(translate(source)[0])
    for op, type in PAIRS:
        body, value = re.search(rf"(?s)@{op}_{type}\(.*?\n}}", ir)[0], TYPES[type][1]
        calls = re.findall(rf"call {value} @{INTRINSIC}(\S+)\({value} %\S+, (i\d+) %\S+, i32 (\d)\)", body)
        assert calls == [(f"{op}.{type}", "i32", "1"), (f"{op}.{type}.i64", "i64", "2")]


@pytest.mark.parametrize(
    ("call", "type"),
    [
        ("add_i32(1, 1, 0)", "int"),
        ("add_i32(1u, 1, 0)", "unsigned"),
        ("or_i32((unsigned char)1, 1, 0)", "unsigned"),
        ("mul_i64(1ul, 1, 0)", "unsigned long"),
        ("mul_i64(1l, 1, 0)", "long"),
        ("xor_i64(1u, 1, 0)", "unsigned long long"),
        ("smax_i32(1u, 1, 0)", "int"),
        ("umin_i32(1, 1, 0)", "unsigned"),
        ("umax_i64(1, 1, 0)", "unsigned long long"),
        ("max_i32(1u, 1, 0)", "int"),
        ("fadd_f32(1, 1, 0)", "float"),
    ],
)
def test_result_types(call, type):
    assert translate(f'_Static_assert(_Generic({MASKED}{call}, {type}: 1, default: 0), "");')[1] == []


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"{MASKED}max_i32(v, 7, 1)", r"umax.i32\(i32 %\S+, i32 7, i32 1\)"),
        (f"{MASKED}min_i32(v, 7, 1)", r"umin.i32\(i32 %\S+, i32 7, i32 1\)"),
        ("__builtin_amdgcn_wave_reduce_max_i32(v, 0)", r"smax.i32\(i32 %\S+, i32 -1, i32 0\)"),
        ("__builtin_amdgcn_wave_reduce_min_u64(v, 2)", r"umin.i64\(i64 %\S+, i32 -1, i32 2\)"),
    ],
)
def test_other_spellings(call, expected):
    assert re.search(INTRINSIC + expected, verified(translate(f"void f(unsigned v) {{ {call}; }}")[0]))


def test_prototypes_are_clangs_and_every_builtin_gives_valid_ir():
    checks, calls = [], []
    for builtin in builtin_table().values():
        if "t" not in builtin.attributes and "divergent_mask" not in builtin.name and "match" not in builtin.name:
            arguments = ['""' if slot.base == "char" else "p" if slot.pointer else "1" for slot in builtin.parameters]
            variables = ['""' if slot.base == "char" else "p" if slot.pointer else "v" for slot in builtin.parameters]
            fixed = [slot.constant or slot.base == "strategy" for slot in builtin.parameters]
            fixed[2:] = [True] if builtin.name.endswith("probability") else fixed[2:]
            variables = ["1" if is_fixed else text for text, is_fixed in zip(variables, fixed, strict=True)]
            call = f"{builtin.name}({', '.join(arguments)})"
            checks.append(f'_Static_assert(__builtin_types_compatible_p(__typeof__({call}), {builtin.result}), "");')
            calls.append(f"void f{len(calls)}(int v) {{ {builtin.name}({', '.join(variables)}); }}")
    source = (
        "__attribute__((address_space(0))) void *p;\nvoid check(void) {\n"
        + "\n".join(checks)
        + "\n}\n"
        + "\n".join(calls)
    )
    verified(translate(source)[0])
    flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-w", "-fsyntax-only", "-xc", "-"]
    assert subprocess.run([need("clang-22"), *flags], input=source, capture_output=True, text=True).stderr == ""


def test_prototype_text():
    table = builtin_table()
    assert table[f"{MASKED}umax_i32"].prototype == f"unsigned int {MASKED}umax_i32(unsigned int, mask, strategy)"
    assert table["__builtin_memset"].prototype == "void *__builtin_memset(void *, int, unsigned long)"


@pytest.mark.parametrize("name", ["exp", "exp2", "log", "log2"])
def test_double_precision_functions_are_within_two_ulp(name):
    rng = np.random.default_rng(0)
    special = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 5e-324, 1e308, 709.7, -745.0, -1074.0, 1023.9, 2**0.5]
    wide = rng.uniform(-750, 750, 2000) if "exp" in name else np.exp(rng.uniform(-740, 709, 2000))
    values = np.concatenate([special, wide, rng.uniform(0.5, 2, 2096 - len(special))])
    source = f"""#include <gpuintrin.h>
        #include <math.h>
        __gpu_kernel void k(double *v) {{ v += __gpu_block_id_x() * 64 + __gpu_thread_id_x(); *v = {name}(*v); }}"""
    results = values.copy()
    wavecc.compile(source).run("k", results, grid=64, block=64)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(values.astype(np.longdouble)).astype(np.float64)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(results[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(results[finite], expected[finite], maxulp=2)


@pytest.mark.parametrize("level", [0, 2])
def test_atomics_across_a_grid(level):
    source = """#include <gpuintrin.h>
        static int tickets;
        __gpu_kernel void k(int *ints, unsigned *highest, float *floats, double *product, int *order) {
          static __gpu_local int count;
          int id = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
          if (__gpu_thread_id_x() == 0) __atomic_store_n(&count, 0, __ATOMIC_RELAXED);
          __gpu_sync_threads();
          int new = __scoped_atomic_add_fetch(&count, 2, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
          __atomic_fetch_max(&ints[0], new, __ATOMIC_RELAXED);
          __atomic_fetch_min(&ints[1], 5 - id, __ATOMIC_ACQ_REL);
          __atomic_fetch_max(highest, 5 - id, __ATOMIC_RELAXED);
          __sync_fetch_and_xor(&ints[2], id * id);
          __atomic_fetch_add(&floats[0], 0.5f, __ATOMIC_RELAXED);
          __atomic_fetch_min(&floats[1], -id, __ATOMIC_RELAXED);
          double old, doubled;
          __atomic_load(product, &old, __ATOMIC_ACQUIRE);
          if (id % 16 == 0)
            do doubled = 2 * old;
            while (!__atomic_compare_exchange(product, &old, &doubled, 1, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
          order[__atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED)] = id;
        }"""
    ints, highest, floats = np.zeros(3, np.int32), np.zeros(1, np.uint32), np.zeros(2, np.float32)
    product, order = np.ones(1), np.zeros(150, np.int32)
    wavecc.compile(source, optimization=level).run("k", ints, highest, floats, product, order, grid=3, block=50)
    assert ints.tolist() == [100, -144, np.bitwise_xor.reduce(np.arange(150) ** 2)]
    assert (highest[0], floats.tolist(), product[0]) == (2**32 - 1, [75, -149], 1024)
    assert sorted(order) == list(range(150))


LANE = np.arange(64)
SHIFTED = np.where(LANE % 16, LANE - 1, -1)  # by row_shr:1, which leaves the old value at the start of each row


@pytest.mark.parametrize(
    ("type", "call", "sources"),
    [
        ("int", "ds_permute(4 * (v + 1 & 31 | v & 32), v)", (LANE - 1) & 31 | LANE & 32),
        ("int", "ds_swizzle(v, 4 << 10 | 31)", LANE ^ 4),
        ("int", "permlane16(v, v, 0x89abcdef, 0x01234567, 0, 0)", LANE ^ 15),
        ("int", "permlanex16(v, v, 0x76543210, 0xfedcba98, 0, 0)", LANE ^ 16),
        ("int", "permlane64(v)", LANE ^ 32),
        ("int", "mov_dpp(v, 0xb1, 15, 15, 1)", LANE ^ 1),
        *(
            (type, f"update_dpp(({type})-1, v, 0x111, 15, 15, 0)", SHIFTED)
            for type in ("short", "long", "_Float16", "double")
        ),
    ],
)
def test_lane_moves(type, call, sources):
    """Lane i holds i, so the result names the lane that was read."""
    program = wavecc.compile(f"{type} f({type} v) {{ return __builtin_amdgcn_{call}; }}", "gfx1100", 64)
    assert program.call("f", LANE.tolist()).tolist() == sources.tolist()


def test_the_hardwares_approximations():
    source = """float f(float v) {
          v = __builtin_amdgcn_rsqf(v);
          __builtin_amdgcn_sched_barrier(0);
          return v + __builtin_amdgcn_rcpf(v);
        }"""
    assert wavecc.compile(source).call("f", [4.0, 16.0]).tolist() == [2.5, 4.25]


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "tanh", "pow"])
def test_functions_of_a_float_are_within_one_ulp(name):
    rng = np.random.default_rng(0)
    special = np.float32([0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, np.inf, -np.inf, np.nan, 1e-45, 3e38, -(2**24) + 1])
    # The first lies within 2e-9 of a multiple of pi / 2.
    quarter_turns = np.float32([16367173 * 2.0**72, *(np.arange(1, 256) * np.pi / 2)])
    any_bits = rng.integers(0, 2**32, 1792, np.uint32).view(np.float32)
    x = np.concatenate([special.repeat(16), quarter_turns, any_bits, np.float32(rng.uniform(-10, 10, 1792))])
    y = np.concatenate([np.tile(special, 16), np.float32(rng.integers(-40, 40, 3840) / 4)])
    source = f"#include <math.h>\nfloat f(float x, float y) {{ return {name}f({'x, y' if name == 'pow' else 'x'}); }}"
    results = wavecc.compile(source).call("f", x.reshape(-1, 32), y.reshape(-1, 32)).ravel()
    with np.errstate(all="ignore"):
        wide = x.astype(np.longdouble)
        expected = (np.power(wide, y) if name == "pow" else getattr(np, name)(wide)).astype(np.float32)
    finite, number = np.isfinite(expected), ~np.isnan(expected)
    np.testing.assert_array_equal(results[~finite], expected[~finite])
    np.testing.assert_array_equal(np.signbit(results[number]), np.signbit(expected[number]))
    np.testing.assert_array_max_ulp(results[finite], expected[finite], maxulp=1)
