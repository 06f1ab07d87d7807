"""Floating-point operations, with LLVM's rules for NaN and -0 where SPIR-V's own are looser."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from wavecc.backend.spirv import model
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.grammar import DECORATIONS
from wavecc.backend.spirv.integers import Integers, join, split
from wavecc.backend.spirv.model import BOOL, U32, Constant, Instruction, Refusal, Type, Value, real, u32

_OPCODES = {"fadd": "FAdd", "fsub": "FSub", "fmul": "FMul", "fdiv": "FDiv"}
_RELATIONS = {
    "eq": "Equal",
    "ne": "NotEqual",
    "lt": "LessThan",
    "le": "LessThanEqual",
    "gt": "GreaterThan",
    "ge": "GreaterThanEqual",
}


def words(b: SpirvBuilder, value: Value) -> list[Value]:
    """The bits of a float, in a way that needs no integer type of its width."""
    bits = value.type.bits
    if bits == 64:
        return split(b, value)
    if isinstance(value, Constant):
        return [u32(value.bits)]
    if bits == 16:
        value = b.op("CompositeConstruct", model.vector(value.type, 2), value, Constant(value.type))
    return [b.op("Bitcast", U32, value)]


def from_words(b: SpirvBuilder, words: Sequence[Value], type: Type) -> Value:
    if type.bits == 64:
        return join(b, words, type)
    if type.bits == 16:
        return b.op("CompositeExtract", type, b.op("Bitcast", model.vector(type, 2), words[0]), 0)
    return b.op("Bitcast", type, words[0])


def binary(b: SpirvBuilder, opcode: str, left: Value, right: Value) -> Value:
    if opcode == "frem":
        return _remainder(b, left, right)
    if opcode == "fdiv" and right in (real(left.type, 0.0), real(left.type, -0.0)):  # which lavapipe folds to 0
        opcode, right = "fmul", real(left.type, math.inf if right == real(left.type, 0.0) else -math.inf)
    return exact(b, b.op(_OPCODES[opcode], left.type, left, right))


def exact(b: SpirvBuilder, instruction: Instruction) -> Value:
    """Keeps a Vulkan driver from fusing or reordering operations, and from merging two roundings into one."""
    if b.environment.is_vulkan:
        instruction.decorations = ((DECORATIONS["NoContraction"],),)
    return instruction


def convert(b: SpirvBuilder, value: Value, type: Type) -> Value:
    if (value.type.bits, type.bits) == (64, 16):
        value = _rounded_to_odd(b, value)
    return exact(b, b.op("FConvert", type, value))


def _rounded_to_odd(b: SpirvBuilder, double: Value) -> Value:
    """Drivers go from 64 to 16 bits by way of 32, and so round twice. That does no harm after rounding to odd."""
    single = convert(b, double, model.floating(32))
    rounded, wanted = (b.extended("fabs", value) for value in (convert(b, single, double.type), double))
    went_up, went_down = b.test("FOrdLessThan", wanted, rounded), b.test("FOrdLessThan", rounded, wanted)
    bits = b.op("Bitcast", U32, single)
    odd = b.binary("BitwiseOr", b.select(went_up, b.binary("ISub", bits, 1), bits), 1)
    return b.op("Bitcast", single.type, b.select(b.op("LogicalOr", BOOL, went_up, went_down), odd, bits))


def _remainder(b: SpirvBuilder, dividend: Value, divisor: Value) -> Value:
    """Long division, in which every step is exact. OpFRem may be computed from a rounded quotient."""
    type = dividend.type
    size, unit = b.extended("fabs", dividend), b.extended("fabs", divisor)
    rest, multiple = b.variable(type), b.variable(type)
    b.set(rest, size)
    b.set(multiple, unit)

    def double() -> Value:
        twice = binary(b, "fadd", current := b.get(multiple), current)
        fits = b.op("LogicalAnd", BOOL, compare(b, "ole", twice, size), compare(b, "ogt", twice, current))
        b.set(multiple, b.select(fits, twice, current))
        return fits

    def subtract() -> Value:
        left, current = b.get(rest), b.get(multiple)
        b.set(rest, b.select(compare(b, "oge", left, current), binary(b, "fsub", left, current), left))
        b.set(multiple, binary(b, "fmul", current, real(type, 0.5)))
        return compare(b, "ogt", current, unit)

    is_defined = b.op(
        "LogicalAnd", BOOL, compare(b, "olt", size, real(type, math.inf)), compare(b, "ogt", unit, real(type, 0))
    )
    with b.when(is_defined):
        b.repeat(double)
        b.repeat(subtract)
    return b.select(is_defined, _copy_sign(b, b.get(rest), dividend), real(type, math.nan))


def is_nan(b: SpirvBuilder, *values: Value) -> Value:
    """Whether any of them is."""
    scalar = values[0].type.scalar
    infinity = scalar.quiet_nan & scalar.quiet_nan - 1
    tests: list[Value] = [
        b.op("IsNan", BOOL, value)
        for value in dict.fromkeys(values)
        if not isinstance(value, Constant) or value.bits % (1 << scalar.bits - 1) > infinity
    ]
    return reduce(lambda one, other: b.op("LogicalOr", BOOL, one, other), tests or [model.FALSE])


def compare(b: SpirvBuilder, predicate: str, left: Value, right: Value) -> Value:
    if predicate in ("true", "false"):
        return Constant(BOOL, predicate == "true")
    if predicate in ("uno", "ord"):
        return is_nan(b, left, right) if predicate == "uno" else b.op("LogicalNot", BOOL, is_nan(b, left, right))
    return b.test(("FOrd" if predicate[0] == "o" else "FUnord") + _RELATIONS[predicate[1:]], left, right)


def _sign(type: Type) -> int:
    """In the highest word."""
    return 1 << (type.bits - 1) % 32


def _is_negative(b: SpirvBuilder, value: Value) -> Value:
    return b.test("UGreaterThanEqual", words(b, value)[-1], _sign(value.type))


def _copy_sign(b: SpirvBuilder, magnitude: Value, source: Value) -> Value:
    *low, high = words(b, magnitude)
    sign = b.binary("BitwiseAnd", words(b, source)[-1], _sign(source.type))
    high = b.binary("BitwiseOr", b.binary("BitwiseAnd", high, _sign(source.type) - 1), sign)
    return from_words(b, [*low, high], source.type)


def extreme(name: str, b: SpirvBuilder, left: Value, right: Value) -> Value:
    """`name` is that of one of LLVM's six minimum and maximum intrinsics."""
    result: Value = b.extended(name[:3] + "num", left, right)
    if "imum" in name:  # two numbers that are equal can differ only in the sign of a zero
        negative, positive = (left, right) if name.startswith("min") else (right, left)
        result = b.select(b.test("FOrdEqual", left, right), b.select(_is_negative(b, left), negative, positive), result)
    if not name.endswith("num"):
        return b.select(is_nan(b, left, right), Constant(left.type, left.type.scalar.quiet_nan), result)
    if b.environment.is_vulkan or "imum" in name:  # OpenCL's instruction skips a quiet NaN, and GLSL's need not
        return b.select(is_nan(b, left), right, b.select(is_nan(b, right), left, result))
    return result


def _truncate(b: SpirvBuilder, value: Value) -> Value:
    if value.type.bits < 64 or not b.environment.is_vulkan:
        return b.extended("trunc", value)
    # lavapipe's Trunc leaves a double above 2^24 as it is.
    is_below = compare(b, "olt", value, real(value.type, 0))
    return b.select(is_below, b.extended("ceil", value), b.extended("floor", value))


def _round(b: SpirvBuilder, value: Value) -> Value:
    """Halves go away from zero. GLSL's Round lets the device choose."""
    whole = _truncate(b, value)
    is_far = b.test("FOrdGreaterThanEqual", b.extended("fabs", binary(b, "fsub", value, whole)), real(value.type, 0.5))
    return b.select(is_far, binary(b, "fadd", whole, _copy_sign(b, real(value.type, 1), value)), whole)


def _round_to_even(b: SpirvBuilder, value: Value) -> Value:
    if value.type.bits < 64 or not b.environment.is_vulkan:
        return b.extended("rint", value)
    # lavapipe's RoundEven of a double takes 1.5 to 1.
    half = binary(b, "fmul", away := _round(b, value), real(value.type, 0.5))
    is_tie = compare(b, "oeq", b.extended("fabs", binary(b, "fsub", away, value)), real(value.type, 0.5))
    is_odd = compare(b, "one", _truncate(b, half), half)
    return b.select(b.op("LogicalAnd", BOOL, is_tie, is_odd), _truncate(b, value), away)


def _scale(b: SpirvBuilder, value: Value, exponent: Value) -> Value:
    """`ldexp`, whose overflow GLSL leaves undefined, by three factors that are each in range."""
    scalar, n = value.type.scalar, Integers(b, 32)
    bias = (1 << scalar.bits - scalar.fraction_bits - 2) - 1
    for _ in range(3):
        part = n.extreme("smax", n.extreme("smin", exponent, u32(bias)), u32(1 - bias))
        high = n.binary("shl", n.binary("add", part, bias), scalar.fraction_bits % 32)
        value = binary(b, "fmul", value, from_words(b, [u32(0), high][-1 - scalar.bits // 64 :], value.type))
        exponent = n.binary("sub", exponent, part)
    return value


def _transcendental(name: str, b: SpirvBuilder, value: Value) -> Value:
    if b.environment.is_vulkan and value.type.bits == 64:
        raise Refusal(f"Vulkan has no '{name}' of a double")
    return b.extended(name, value)


def is_in_class(b: SpirvBuilder, value: Value, classes: Constant) -> Value:
    """`llvm.is.fpclass`. Its bits stand for two kinds of NaN, and then for the numbers from -infinity to +infinity."""
    scalar = value.type.scalar
    *low, high = words(b, value)
    # The lower word of a double matters only in being zero or not.
    size = b.binary("BitwiseAnd", high, _sign(value.type) - 1)
    size = b.binary("BitwiseOr", size, b.extended("umin", low[0], u32(1))) if low else size
    normal = 1 << scalar.fraction_bits % 32
    infinity = _sign(value.type) - normal
    negative = _is_negative(b, value)
    own = b.select(negative, u32(1 << 5), u32(1 << 6))
    for least, if_negative, if_positive in (
        (1, 4, 7),
        (normal, 3, 8),
        (infinity, 2, 9),
        (infinity + 1, 0, 0),
        (infinity + normal // 2, 1, 1),
    ):
        signed = b.select(negative, u32(1 << if_negative), u32(1 << if_positive))
        own = b.select(b.test("UGreaterThanEqual", size, least), signed, own)
    return b.test("INotEqual", b.binary("BitwiseAnd", own, classes), 0)


def _extended(name: str, b: SpirvBuilder, *operands: Value) -> Value:
    return b.extended(name, *operands)


INTRINSICS: dict[str, Callable[..., Value]] = {
    **{name: partial(_extended, name) for name in ("fabs", "floor", "ceil", "sqrt")},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), _round_to_even),
    **{name: partial(_transcendental, name) for name in ("exp", "exp2", "log", "log2")},
    **{end + rule: partial(extreme, end + rule) for end in ("min", "max") for rule in ("num", "imum", "imumnum")},
    "fma": lambda b, *operands: exact(b, b.extended("fma", *operands)),
    "copysign": _copy_sign,
    "trunc": _truncate,
    "round": _round,
    "ldexp": _scale,
    "is.fpclass": is_in_class,
    "fmuladd": lambda b, left, right, addend: binary(b, "fadd", binary(b, "fmul", left, right), addend),
    "canonicalize": lambda b, value: binary(b, "fmul", value, real(value.type, 1)),
}
