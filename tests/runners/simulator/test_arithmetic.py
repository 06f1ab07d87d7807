"""C expressions of every type, simulated, against the same C compiled by gcc for the host."""

import ctypes
import functools

import numpy as np
import pytest

from support.simulation import build, host_library, run_kernel

TYPES = {
    "i1": "signed char",
    "u1": "unsigned char",
    "i2": "short",
    "u2": "unsigned short",
    "i4": "int",
    "u4": "unsigned",
    "i8": "long",
    "u8": "unsigned long",
    "f2": "_Float16",
    "f4": "float",
    "f8": "double",
}
EVERY_TYPE = ["a + b", "a - b", "a * b", "-a", "a < b ? a : b", "a >= c ? a : c", "a == b", "a != c ? b : a", "a <= b"]
INTEGER = [
    *("a / DIVISOR", "a % DIVISOR", "a / 7", "a % 10", "a * b + c", "a < 0 ? -a : a", "a & ~b | c", "a ^ b ^ c"),
    *("a << (b & 7)", "a >> (b & (8 * sizeof a - 1))", "a >> 3 & 15", "(a << 3) + b", "(a & 255) + (b >> 8 & 255)"),
    *("__builtin_popcountl(a)", "__builtin_clzl(a | 1)", "__builtin_ctzl(a | 1ul << 63)", "__builtin_bswap32(a)"),
    *(
        "(unsigned)a << (b & 31) | (unsigned)a >> (-b & 31)",
        "a < 3 ? 3 : a > 99 ? 99 : a",
        "(long)(int)a * (int)b >> 29",
    ),
    *("(a & 0xFFFFF) * (b & 0xFFF) + c", "__builtin_add_overflow(a, b, &c) + __builtin_mul_overflow(a, b, &c)"),
]
FLOAT = [
    *("a / b", "1 / c", "(T)(a * b) + c", "!(a > b)", "__builtin_isnan(a)", "!!__builtin_isinf(a)"),
    *("__builtin_isnormal(a)", "F(fabs)(a)", "F(sqrt)(a)", "F(floor)(a)", "F(ceil)(a)", "F(trunc)(a)", "F(rint)(a)"),
    *("F(round)(a)", "a == a && b == b ? F(copysign)(a, b) : 0", "sizeof a > 2 ? F(fma)(a, b, c) : 0"),
    *("sizeof a > 2 ? F(fma)(a, b, -(a * b)) : 0", "F(ldexp)(a, (i & 63) * 5 - 160)"),
    *("a != b ? F(fmin)(a + (T)0, b + (T)0) : 0", "a != b ? F(fmax)(a + (T)0, b + (T)0) : 0"),
]
COUNT = 640


def expressions(type):
    """Each with the type of its result."""
    rows = [(text, type) for text in EVERY_TYPE + (FLOAT if type[0] == "f" else INTEGER)]
    for other in TYPES:
        least, greatest = (
            (-1, 256 ** int(other[1])) if other[0] == "u" else (-(256 ** int(other[1])) // 2, 256 ** int(other[1]) // 2)
        )
        fits = f"a > {least}.0 && a < {greatest}.0" if type[0] == "f" and other[0] != "f" else "1"
        # LLVM converts a wide integer to half precision through single precision, which may round twice.
        fits = "a < 1 << 24 && -a < 1 << 24" if other == "f2" and type[0] != "f" else fits
        rows.append((f"{fits} ? ({TYPES[other]})a : 0", other))
    return rows


def source(header, index):
    lines = ["#define DIVISOR (b == 0 || b == -1 ? 3 : b)"]
    for type, name in TYPES.items():
        stores = "".join(
            f"*({TYPES[result]} *)(out + i + {row * COUNT}) = {text};\n"
            for row, (text, result) in enumerate(expressions(type))
        )
        lines += [
            f"#define T {name}\n#define F(name) __builtin_##name{'' if type == 'f8' else '##f'}",
            f"{header} {type}(long *restrict out, const T *restrict in) {{ {index} {{",
            f"T a = in[i], b = in[i + {COUNT}], c = in[i + {2 * COUNT}];\n{stores}}} }}\n#undef T\n#undef F",
        ]
    return "\n".join(lines)


def inputs(type, seed):
    """Edge values, small numbers and random bits, mixed."""
    rng, dtype = np.random.default_rng(seed), np.dtype(type)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        edges = np.array([0, 1, 0.5, 1.5, 2.5, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal], dtype)
        edges, small = np.concatenate([edges, -edges]), (rng.normal(size=3 * COUNT) * 100).astype(dtype)
    else:
        info = np.iinfo(dtype)
        edges = np.array([0, 1, 2, info.max, info.max - 1, info.min, info.min + 1, info.max // 2 + 1], dtype)
        small = rng.integers(-300, 300, 3 * COUNT).astype(dtype)
    bits = np.frombuffer(rng.bytes(3 * COUNT * dtype.itemsize), f"u{dtype.itemsize}")
    shorter = bits >> rng.integers(0, 8 * dtype.itemsize, 3 * COUNT).astype(bits.dtype)
    choices = [rng.choice(edges, 3 * COUNT), small, bits.view(dtype), shorter.view(dtype)]
    return np.choose(rng.integers(0, 4, 3 * COUNT), choices)


@functools.cache
def expected(type, seed):
    out, values = np.zeros((len(expressions(type)), COUNT), np.int64), inputs(type, seed)
    function = getattr(host_library(source("void", f"for (int i = 0; i < {COUNT}; i++)")), type)
    function(ctypes.c_void_p(out.ctypes.data), ctypes.c_void_p(values.ctypes.data))
    return out


def differences(module, type, seed, is_uniform):
    values, wanted = inputs(type, seed), expected(type, seed)
    out = np.zeros_like(wanted)
    run_kernel(module, type, [out, values], grid=COUNT if is_uniform else 1, block=1 if is_uniform else COUNT)
    for row, (text, result) in enumerate(expressions(type)):
        got, want = (array[row].view(result)[:: 8 // int(result[1])] for array in (out, wanted))
        wrong = np.flatnonzero((out[row] != wanted[row]) & ~((got != got) & (want != want)))
        if len(wrong):
            yield f"{type}: {text} of {values[wrong[0] :: COUNT]} is {got[wrong[0]]!r}, not {want[wrong[0]]!r}"


@pytest.mark.parametrize(
    ("target", "wave", "stage", "level", "is_uniform"),
    [
        ("gfx900", 64, "final", 2, False),
        ("gfx90a", 64, "selected", 0, False),
        ("gfx942", 64, "selected", 2, True),
        ("gfx950", 64, "final", 2, False),
        ("gfx1030", 64, "selected", 2, False),
        ("gfx1100", 32, "final", 2, False),
        ("gfx1151", 32, "final", 0, False),
        ("gfx1201", 32, "final", 2, True),
        ("gfx1201", 64, "selected", 2, False),
    ],
)
def test_expressions_agree_with_gcc(target, wave, stage, level, is_uniform):
    """With one thread a workgroup, LLVM moves the arithmetic to the scalar unit where it can."""
    module = build(source("KERNEL", f"int i = {'GROUP' if is_uniform else 'THREAD'};"), target, wave, stage, level)
    assert [line for type in TYPES for line in differences(module, type, 0, is_uniform)] == []
