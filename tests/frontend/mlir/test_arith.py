"""The arith dialect against Python's exact integers and NumPy's IEEE floats."""

import itertools
import operator

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from support import mlir
from support.mlir import DTYPES, GFX942, GFX1100, LAVAPIPE, kernel, on

INTEGERS, FLOATS = ["i1", "i8", "i16", "i32", "i64"], ["f16", "f32", "f64"]
MACHINES = (GFX942, GFX1100, LAVAPIPE[8])
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def evaluate(machine, type, lines, result_type, a, b, **options):
    """Each line defines `%r` from `%a` and `%b`. Gives a row of results for each."""
    body = [f"%{name} = memref.load %{name}s[%i] : memref<?x{type}>" for name in "ab"]
    body += [line.replace("%r", f"%r{number}") for number, line in enumerate(lines)]
    body.append(mlir.store_row([f"%r{number}" for number in range(len(lines))], result_type))
    parameters = f"%as: memref<?x{type}>, %bs: memref<?x{type}>, %out: memref<?x{len(lines)}x{result_type}>"
    out = np.zeros((len(a), len(lines)), DTYPES[result_type])
    program = machine.build(kernel(parameters, "\n".join(["%i = gpu.thread_id x", *body])), **options)
    program.run("k", a, b, out, block=len(a))
    return out.T


def signed(number, bits):
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def integer_meanings(type):
    """From a line to its meaning on unsigned operands. That is None where MLIR leaves the result undefined."""
    bits = int(type[1:])

    def s(function):
        return lambda a, b: function(signed(a, bits), signed(b, bits))

    def towards_zero(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def shift(function):
        return lambda a, b: function(a, b) if b < bits else None

    plain = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}
    plain |= {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}
    plain |= {"minui": min, "maxui": max, "minsi": s(min), "maxsi": s(max)}
    plain |= {"shli": shift(operator.lshift), "shrui": shift(operator.rshift)}
    plain |= {"shrsi": shift(lambda a, b: signed(a, bits) >> b)}
    meanings = {f"%r = arith.{name} %a, %b : {type}": meaning for name, meaning in plain.items()}

    if bits > 1:
        dividing = {"divui": operator.floordiv, "remui": operator.mod, "ceildivui": lambda a, b: -(-a // b)}
        dividing |= {"divsi": s(towards_zero), "remsi": s(lambda a, b: a - b * towards_zero(a, b))}
        dividing |= {"floordivsi": s(operator.floordiv), "ceildivsi": s(lambda a, b: -(-a // b))}
        odd = f"%r.1 = arith.constant 1 : {type}\n%r.b = arith.ori %b, %r.1 : {type}\n"
        for name, divide in dividing.items():
            meanings[f"{odd}%r = arith.{name} %a, %r.b : {type}"] = lambda a, b, divide=divide: (
                None if (a, b | 1) == (1 << bits - 1, (1 << bits) - 1) else divide(a, b | 1)
            )

    meanings[f"%r.low, %r = arith.mului_extended %a, %b : {type}"] = lambda a, b: a * b >> bits
    meanings[f"%r.low, %r = arith.mulsi_extended %a, %b : {type}"] = s(lambda a, b: a * b >> bits)
    meanings[f"%r, %r.high = arith.mulsi_extended %a, %b : {type}"] = operator.mul
    flags = {f"%r.sum, %r.f = arith.addui_extended %a, %b : {type}, i1": lambda a, b: a + b >> bits}
    flags[f"%r.difference, %r.f = arith.subui_extended %a, %b : {type}, i1"] = operator.lt
    for name, relation in RELATIONS.items():
        for prefix, holds in {"": relation}.items() if name in ("eq", "ne") else (("u", relation), ("s", s(relation))):
            flags[f"%r.f = arith.cmpi {prefix}{name}, %a, %b : {type}"] = holds
    for line, holds in flags.items():
        selected = f"{line}\n%r.not = arith.constant -1 : {type}\n%r.a = arith.xori %a, %r.not : {type}\n"
        selected += f"%r = arith.select %r.f, %a, %r.a : {type}"
        meanings[selected] = lambda a, b, holds=holds: a if holds(a, b) else ~a
    return meanings


def integer_pairs(type):
    bits = int(type[1:])
    edges = [0, 1, 2, 7, -1, -2, -7, 100, 1 << bits - 1, (1 << bits - 1) - 1, 0x9E3779B97F4A7C15, 0x3C6EF372FE94F82B]
    pairs = list(itertools.product({edge % (1 << bits) for edge in edges}, repeat=2))
    return pairs, *np.array(pairs, np.uint64).T.astype(DTYPES[type], order="C")


@pytest.mark.parametrize("type", INTEGERS)
@on(GFX1100, LAVAPIPE[8])
def test_integer_operations(machine, type):
    meanings, (pairs, a, b) = integer_meanings(type), integer_pairs(type)
    for (line, meaning), got in zip(meanings.items(), evaluate(machine, type, meanings, type, a, b), strict=True):
        for pair, result in zip(pairs, mlir.bits_of(got).tolist(), strict=True):
            assert meaning(*pair) is None or result == meaning(*pair) % (1 << int(type[1:])), f"{line} of {pair}"


def float_pairs(type):
    edges = [0.0, -0.0, 1, -1, 0.3, -2.5, 7, 1000.5, np.inf, -np.inf, np.nan, finfo(DTYPES[type]).max]
    return np.array(list(itertools.product(edges, repeat=2))).T.astype(DTYPES[type], order="C")


def extreme(a, b, is_minimum, skips_nan):
    is_less = (a < b) | ((a == b) & np.signbit(a))
    return np.where(
        np.isnan(a),
        b if skips_nan else a,
        np.where(np.isnan(b), a if skips_nan else b, np.where(is_less == is_minimum, a, b)),
    )


@mlir.on_pairs("type", [*itertools.product(MACHINES, FLOATS), (GFX942, "bf16"), (GFX1100, "bf16")])
@np.errstate(all="ignore")
def test_float_operations(machine, type):
    a, b = float_pairs(type)
    plain = {"addf": a + b, "subf": a - b, "mulf": a * b, "divf": a / b, "remf": np.fmod(a, b)}
    for end, (ending, skips_nan) in itertools.product(("min", "max"), (("imumf", 0), ("imumnumf", 1), ("numf", 1))):
        plain[end + ending] = extreme(a, b, end == "min", skips_nan)
    expected = {f"%r = arith.{name} %a, %b : {type}": result for name, result in plain.items()}
    expected[f"%r = arith.negf %a : {type}"] = -a
    unordered = np.isnan(a) | np.isnan(b)
    predicates = {"false": False, "true": True, "ord": ~unordered, "uno": unordered}
    for name, relation in RELATIONS.items():
        predicates |= {f"o{name}": relation(a, b) & ~unordered, f"u{name}": relation(a, b) | unordered}
    for name, holds in predicates.items():
        expected[f"%r.f = arith.cmpf {name}, %a, %b : {type}\n%r = arith.uitofp %r.f : i1 to {type}"] = holds

    for (line, wanted), got in zip(expected.items(), evaluate(machine, type, expected, type, a, b), strict=True):
        if "minnumf" in line or "maxnumf" in line:  # either zero may win
            got, wanted = got + 0, wanted + 0
        if machine.target == "vulkan" and "arith.divf" in line:  # Vulkan may flush a subnormal quotient
            got = np.where(np.abs(wanted) < np.finfo(a.dtype).tiny, wanted, got)
        mlir.assert_same(got, wanted, line)


@on(GFX1100, LAVAPIPE[8])
def test_integer_casts(machine):
    _, a, _ = integer_pairs("i64")
    expected = {}
    for type in INTEGERS[:-1]:
        bits, narrowed = int(type[1:]), f"%r.n = arith.trunci %a : i64 to {type}\n"
        for letter, value in (("u", a % (1 << bits)), ("s", signed(a % (1 << bits), bits))):
            expected[f"{narrowed}%r = arith.ext{letter}i %r.n : {type} to i64"] = value
            through = f"%r.f = arith.{letter}itofp %r.n : {type} to f64\n%r = arith.fpto{letter}i %r.f : f64 to i64"
            expected[narrowed + through] = value
            cast = "arith.index_cast" + "ui" * (letter == "u")
            expected[f"{narrowed}%r.i = {cast} %r.n : {type} to index\n%r = {cast} %r.i : index to i64"] = value
    expected[
        "%r.f = arith.sitofp %a : i64 to f32\n%r.d = arith.extf %r.f : f32 to f64\n%r = arith.bitcast %r.d : f64 to i64"
    ] = a.astype(np.float32).astype(np.float64).view(np.int64)
    for (line, wanted), got in zip(expected.items(), evaluate(machine, "i64", expected, "i64", a, a), strict=True):
        mlir.assert_same(got, wanted, line)


NARROWINGS = [
    *itertools.product(MACHINES, ["f32 f16", "f64 f32", "f64 f16"]),
    (GFX942, "f32 bf16"),
    (GFX1100, "f64 bf16"),
]


@mlir.on_pairs("types", NARROWINGS)
@np.errstate(all="ignore")
def test_truncf_in_every_rounding_mode(machine, types):
    wide, narrow = types.split()
    limits = finfo(DTYPES[narrow])
    sizes = [1 + float(limits.eps) * quarters / 4 for quarters in range(9)]
    sizes += [0, 0.1, float(limits.max) * 0.9963, float(limits.max) * 1.0001, float(limits.max) * 4, np.inf, np.nan]
    sizes += [float(limits.smallest_subnormal) * quarters / 4 for quarters in range(7) if machine.target != "vulkan"]
    a = np.array([*sizes, *(-size for size in sizes)], DTYPES[wide])
    nearest = a.astype(DTYPES[narrow])
    down = np.where(nearest > a, np.nextafter(nearest, DTYPES[narrow](-np.inf)), nearest)
    up = np.where(nearest < a, np.nextafter(nearest, DTYPES[narrow](np.inf)), nearest)
    expected = {"": nearest, "downward": down, "upward": up, "toward_zero": np.where(a < 0, up, down)}
    expected["to_nearest_away"] = np.where(a - down == up - a, np.where(a < 0, down, up), nearest)
    lines = [f"%r = arith.truncf %a {mode} : {wide} to {narrow}" for mode in expected]
    for (mode, wanted), got in zip(expected.items(), evaluate(machine, wide, lines, narrow, a, a), strict=True):
        mlir.assert_same(got, wanted, mode)


@np.errstate(all="ignore")
def test_conversions_of_bf16():
    a = np.array([0, -0.0, 1, -2.5, 257, 1000.5, 65504, 6e-8], np.float16)
    through = "%r.x = arith.fptosi %a : f16 to {0}\n%r = arith.sitofp %r.x : {0} to bf16".format
    lines = ["%r = arith.convertf %a : f16 to bf16", through("i32"), through("i64")]
    whole = a.astype(np.int64)
    mlir.assert_same(evaluate(GFX1100, "f16", lines, "bf16", a, a), np.array([a, whole, whole], np.float64))
    b = np.array([1e-40, -3.5, 65536, np.nan], bfloat16)
    lines = [
        "%r = arith.extf %a : bf16 to f64",
        "%r.h = arith.convertf %a : bf16 to f16\n%r = arith.extf %r.h : f16 to f64",
    ]
    mlir.assert_same(evaluate(GFX942, "bf16", lines, "f64", b, b), [b.astype(np.float64), [0, -3.5, np.inf, np.nan]])


def test_flush_denormals():
    tiny = np.finfo(np.float32).tiny
    a = np.array([tiny / 2, -tiny / 2, tiny, -1, np.inf, np.nan], np.float32)
    (got,) = evaluate(GFX1100, "f32", ["%r = arith.flush_denormals %a : f32"], "f32", a, a)
    mlir.assert_same(got, [0.0, -0.0, *a[2:]])


LONG = np.arange(120) * 37 % 101 - 50


@pytest.mark.parametrize(
    ("constant", "expected"),
    [
        ("dense<[0.1, -0.0, 0x7F800001]> : vector<3xf32>", np.array([0x3DCCCCCD, 1 << 31, 0x7F800001], np.uint32)),
        ("dense<[0.1, 65504.0, 6.0e-8]> : vector<3xf16>", np.array([0.1, 65504, 6e-8], np.float16)),
        ("dense<[0.1, 1.0e-40, 0x7F81]> : vector<3xbf16>", np.array([0x3DCD, 1, 0x7F81], np.uint16)),
        ("dense<1.0e-320> : vector<2xf64>", np.array([1e-320] * 2)),
        ("dense<[[255, -128], [0, 1]]> : vector<2x2xi8>", np.array([-1, -128, 0, 1], np.int8)),
        ("dense<[true, false]> : vector<2xi1>", np.array([True, False])),
        (f"dense<{LONG.tolist()}> : vector<120xi16>", LONG.astype(np.int16)),
        (f"dense<{str((LONG > 0).tolist()).lower()}> : vector<120xi1>", LONG > 0),
    ],
    ids=lambda value: value.rpartition(" ")[2] if isinstance(value, str) else "",
)
def test_constants_keep_their_bits(constant, expected):
    type = constant.rpartition(" ")[2]
    element = type.rpartition("x")[2][:-1]
    flat = f"vector<{len(expected)}x{element}>"
    body = f"""
        %i = gpu.thread_id x
        %c = arith.constant {constant}
        %flat = vector.shape_cast %c : {type} to {flat}
        %e = vector.extract %flat[%i] : {element} from {flat}
        memref.store %e, %out[%i] : memref<?x{element}>"""
    out = np.zeros(len(expected), DTYPES[element])
    mlir.build(kernel(f"%out: memref<?x{element}>", body)).run("k", out, block=len(out))
    assert out.tobytes() == expected.tobytes()
