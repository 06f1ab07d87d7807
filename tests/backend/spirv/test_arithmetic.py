"""LLVM's instructions and intrinsics, at widths that SPIR-V lacks too, give what Python computes."""

import math
import operator
import random
import re

import numpy as np
import pytest

from support.spirv import compiled


def signed(number, bits):
    return number - (number >> bits - 1 << bits)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamp(number, least, most):
    return max(least, min(number, most))


def integer_cases(n):
    """IR that computes %r from %a and %b, and the same in Python. %d is a divisor, and %s a shift that is in range."""
    t, top = f"i{n}", 1 << n - 1

    def s(number):
        return signed(number, n)

    def call(name, *operands):
        return f"%r = call {t} @llvm.{name}.{t}({', '.join(o if ' ' in o else f'{t} {o}' for o in operands)})"

    def flag(code):
        return f"{code}\n%r = zext i1 %f to {t}"

    cases = {
        f"%r = {op} {t} %a, %b": getattr(operator, op + "_" * (op in ("and", "or")))
        for op in "add sub mul and or xor".split()
    }
    cases |= {
        f"%r = udiv {t} %a, %d": lambda a, b: a // (b | 2),
        f"%r = urem {t} %a, %d": lambda a, b: a % (b | 2),
        f"%e = and {t} %d, -2\n%r = sdiv {t} %a, %e": lambda a, b: quotient(s(a), s((b | 2) & ~1)),
        f"%e = and {t} %d, -2\n%r = srem {t} %a, %e": lambda a, b: s(a) - quotient(s(a), d := s((b | 2) & ~1)) * d,
        f"%r = shl {t} %a, %s": lambda a, b: a << b % n,
        f"%r = lshr {t} %a, %s": lambda a, b: a >> b % n,
        f"%r = ashr {t} %a, %s": lambda a, b: s(a) >> b % n,
        flag(f"%f = icmp slt {t} %a, %b"): lambda a, b: s(a) < s(b),
        flag(f"%f = icmp uge {t} %a, %b"): operator.ge,
        flag(f"%f = icmp ne {t} %a, %b"): operator.ne,
        f"%e = trunc {t} %a to i5\n%r = sext i5 %e to {t}": lambda a, b: signed(a % 32, 5),
        call("smin", "%a", "%b"): lambda a, b: min(s(a), s(b)),
        call("umax", "%a", "%b"): max,
        call("abs", "%a", "i1 false"): lambda a, b: abs(s(a)),
        call("ctpop", "%a"): lambda a, b: a.bit_count(),
        call("ctlz", "%a", "i1 false"): lambda a, b: n - a.bit_length(),
        call("cttz", "%a", "i1 false"): lambda a, b: (a & -a or 1 << n).bit_length() - 1,
        call("bitreverse", "%a"): lambda a, b: int(f"{a:0{n}b}"[::-1], 2),
        call("fshl", "%a", "%b", "%b"): lambda a, b: (a << n | b) << b % n >> n,
        call("fshr", "%a", "%a", "%b"): lambda a, b: (a << n | a) >> b % n,
        call("uadd.sat", "%a", "%b"): lambda a, b: min(a + b, 2 * top - 1),
        call("usub.sat", "%a", "%b"): lambda a, b: max(a - b, 0),
        call("sadd.sat", "%a", "%b"): lambda a, b: clamp(s(a) + s(b), -top, top - 1),
        call("ssub.sat", "%a", "%b"): lambda a, b: clamp(s(a) - s(b), -top, top - 1),
        call(f"scmp.{t}", "%a", "%b"): lambda a, b: clamp(s(a) - s(b), -1, 1),
    }
    for name, overflows in (
        ("umul", lambda a, b: a * b >> n > 0),
        ("smul", lambda a, b: not -top <= s(a) * s(b) < top),
    ):
        pair = f"%p = call {{{t}, i1}} @llvm.{name}.with.overflow.{t}({t} %a, {t} %b)"
        cases[flag(f"{pair}\n%f = extractvalue {{{t}, i1}} %p, 1")] = overflows
    if n % 16 == 0:
        cases[call("bswap", "%a")] = lambda a, b: int.from_bytes(a.to_bytes(n // 8), "little")
    return cases


def kernel(type, snippets, prelude=""):
    """Each thread reads a pair, and writes a row of results. Every number has a slot of 16 bytes."""
    lines = [
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {",
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
    ]
    for slot, name in enumerate("ab"):
        lines.append(f"%{name}.at = getelementptr [2 x [2 x i64]], ptr addrspace(1) %in, i32 %id, i32 {slot}")
        lines.append(f"%{name} = load {type}, ptr addrspace(1) %{name}.at, align 8")
    lines.append(prelude)
    for slot, snippet in enumerate(snippets):
        snippet += f"\n%o = getelementptr [{len(snippets)} x [2 x i64]], ptr addrspace(1) %out, i32 %id, i32 {slot}"
        snippet += f"\nstore {type} %r, ptr addrspace(1) %o, align 8"
        lines.append(re.sub(r"%([efpro])\b", rf"%\g<1>{slot}", snippet))
    return compiled("\n".join([*lines, "ret void }"]), 0, language="ll")


def run(program, pairs, count, bits):
    data = b"".join(number.to_bytes(16, "little") for pair in pairs for number in pair)
    out = np.zeros((len(pairs), count, 16), np.uint8)
    program.run("k", out, np.frombuffer(data, np.uint8).copy(), block=len(pairs))
    return [[int.from_bytes(slot, "little") % (1 << bits) for slot in row] for row in out]


@pytest.mark.parametrize("bits", [8, 24, 32, 33, 64, 65, 128])
def test_integers(bits, device):
    rng, top = random.Random(bits), 1 << bits - 1
    edges = [0, 1, top - 1, top, 2 * top - 1]
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [tuple(rng.getrandbits(bits) >> rng.choice([0, 0, rng.randrange(bits)]) for _ in "ab") for _ in range(39)]
    cases = integer_cases(bits)
    program = kernel(f"i{bits}", list(cases), f"%d = or i{bits} %b, 2\n%s = urem i{bits} %b, {bits}")
    for pair, row in zip(pairs, run(program, pairs, len(cases), bits), strict=True):
        assert dict(zip(cases, row, strict=True)) == {code: int(f(*pair)) % (2 * top) for code, f in cases.items()}, (
            pair
        )


def extreme(choose, skips_nan):
    def result(a, b):
        numbers = [x for x in (a, b) if not math.isnan(x)]
        is_nan = len(numbers) < (1 if skips_nan else 2)
        return math.nan if is_nan else choose(numbers, key=lambda x: (x, math.copysign(1, x)))

    return result


@pytest.mark.parametrize(("type", "bits"), [("half", 16), ("float", 32), ("double", 64)])
def test_floats(type, bits, device):
    def call(name, operands="ab"):
        return f"%r = call {type} @llvm.{name}.f{bits}({', '.join(f'{type} %{name}' for name in operands)})"

    def flag(code):
        return f"%f = {code}\n%r = uitofp i1 %f to {type}"

    def in_class(classes):
        return flag(f"call i1 @llvm.is.fpclass.f{bits}({type} %a, i32 {classes})")

    cases = {
        call("minimum"): extreme(min, False),
        call("maximum"): extreme(max, False),
        call("minimumnum"): extreme(min, True),
        call("maximumnum"): extreme(max, True),
        call("copysign"): math.copysign,
        call("round", "a"): lambda a, b: math.copysign(np.floor(abs(a) + 0.5), a),
        call("rint", "a"): lambda a, b: np.rint(a),
        f"%r = call {type} @llvm.ldexp.f{bits}.i32({type} %a, i32 9)": lambda a, b: a * 512,
        f"%r = frem {type} %a, %b": np.fmod,
        f"%r = fadd {type} %a, 0.0": lambda a, b: a + 0.0,
        f"%r = fdiv {type} %a, -0.0": lambda a, b: np.divide(a, -0.0),
        f"%r = fsub {type} %a, %a": lambda a, b: a - a,
        flag(f"fcmp ueq {type} %a, %b"): lambda a, b: not (a < b or a > b),
        flag(f"fcmp one {type} %a, %b"): lambda a, b: a < b or a > b,
        flag(f"fcmp ord {type} %a, %b"): lambda a, b: a == a and b == b,
        in_class(0b1000000011): lambda a, b: math.isnan(a) or a == math.inf,
        in_class(0b0000101000): lambda a, b: math.isfinite(a) and math.copysign(1, a) < 0,
    }
    floats, words = np.dtype(f"f{bits // 8}"), np.dtype(f"u{bits // 8}")
    numbers = np.array([0.0, -0.0, 0.3, -2.5, 1.5, 60000.0, math.inf, -math.inf, math.nan], floats)
    pairs = [(a, b) for a in numbers for b in numbers]
    rows = run(kernel(type, list(cases)), [np.array(pair).view(words).tolist() for pair in pairs], len(cases), bits)
    for (a, b), row in zip(pairs, rows, strict=True):
        with np.errstate(all="ignore"):
            expected = np.array([f(float(a), float(b)) for f in cases.values()], floats)
        got = np.array(row, words).view(floats)
        assert dict(zip(cases, map(str, got), strict=True)) == dict(zip(cases, map(str, expected), strict=True)), (a, b)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("trunc", [0, 0, 1, 1]), ("rint", [0, 0, 2, 2]), ("round", [0, 1, 2, 2]), ("ceil", [1, 1, 2, 2])],
)
def test_large_doubles_are_rounded(name, expected, device):
    wholes = np.array([[2.0**24], [1e8], [2.0**50]])
    program = compiled(f"double f(double x) {{ return __builtin_{name}(x); }}")
    assert (program.call("f", wholes + np.array([0.25, 0.5, 1.5, 1.75])) - wholes).tolist() == [expected] * 3


def test_a_double_is_rounded_to_a_half_once(device):
    ties = np.array([2049, 2051, 65520, 1 + 2**-11, 1e300, 1e-300, 0, np.inf, np.nan])
    doubles = np.outer([1, -1, 1 + 2**-40, 1 - 2**-40, -1 - 2**-40, 2**-40 - 1], ties).reshape(-1, 1)
    halves = compiled("_Float16 f(double x) { return x; }").call("f", doubles)
    with np.errstate(over="ignore"):
        assert str(halves.tolist()) == str(doubles.astype(np.float16).tolist())


def test_vectors(device):
    def on_shorts(code):
        operands = "%e = bitcast i64 %a to <4 x i16>\n%f = bitcast i64 %b to <4 x i16>"
        return f"{operands}\n%p = {code}\n%r = bitcast <4 x i16> %p to i64"

    def with_element(a, index, value):
        return np.where(np.arange(4) == index, value, a)

    cases = {
        on_shorts("mul <4 x i16> %e, %f"): operator.mul,
        on_shorts("call <4 x i16> @llvm.smax.v4i16(<4 x i16> %e, <4 x i16> %f)"): np.maximum,
        on_shorts("call <4 x i16> @llvm.abs.v4i16(<4 x i16> %e, i1 false)"): lambda a, b: abs(a),
        on_shorts("insertelement <4 x i16> %e, i16 7, i64 %s"): lambda a, b: with_element(a, b[0] & 3, 7),
        on_shorts("shufflevector <4 x i16> %e, <4 x i16> %f, <4 x i32> <i32 7, i32 0, i32 0, i32 5>"): (
            lambda a, b: np.concatenate([a, b])[[7, 0, 0, 5]]
        ),
    }
    for name, fold in (("xor", np.bitwise_xor.reduce), ("smin", np.min)):
        total = f"call i16 @llvm.vector.reduce.{name}.v4i16(<4 x i16> %e)"
        code = f"%e = bitcast i64 %a to <4 x i16>\n%f = {total}\n%r = zext i16 %f to i64"
        cases[code] = lambda a, b, fold=fold: np.array([fold(a), 0, 0, 0])
    pointers = "%e = getelementptr i16, ptr addrspace(1) %b.at, <2 x i32> <i32 0, i32 3>"
    element = "%f = extractelement <2 x ptr addrspace(1)> %e, i32 1\n%p = load i16, ptr addrspace(1) %f, align 2"
    cases[f"{pointers}\n{element}\n%r = zext i16 %p to i64"] = lambda a, b: np.array([b[3], 0, 0, 0])
    shorts = np.random.default_rng(0).integers(-(2**15), 2**15, (16, 2, 4), np.int16)
    rows = run(
        kernel("i64", list(cases), "%s = and i64 %b, 3"), shorts.view(np.uint64)[..., 0].tolist(), len(cases), 64
    )
    assert rows == [[int(f(*pair).astype(np.int16).view(np.uint64)[0]) for f in cases.values()] for pair in shorts]


@pytest.mark.parametrize(
    ("type", "suffix", "dtype", "error"), [("float", "f", "f4", 2e-5), ("double", "", "f8", 1e-13)]
)
def test_the_math_builtins(type, suffix, dtype, error, device):
    names = ["exp", "exp2", "log", "log2", "sqrt", "floor", "ceil", "trunc"]
    stores = "".join(f"out[i][{n}] = __builtin_{name}{suffix}(in[i]);" for n, name in enumerate(names))
    source = f"""__attribute__((amdgpu_kernel)) void k({type} (*out)[8], const {type} *in) {{
      int i = __builtin_amdgcn_workitem_id_x(); {stores} }}"""
    numbers = np.array([0, 1, 0.3, 2.5, -1.5, 40, -40, 1e-20, 1e20, -1e20, math.inf, -math.inf, math.nan], dtype)
    out = np.zeros((len(numbers), len(names)), dtype)
    compiled(source).run("k", out, numbers, block=len(numbers))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(out.T, [getattr(np, name)(numbers) for name in names], rtol=error)
