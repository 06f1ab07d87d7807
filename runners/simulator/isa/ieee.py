"""Floating-point arithmetic that NumPy lacks, or defines otherwise than the hardware does in IEEE mode."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np

from wavecc.runners.simulator.values import UNSIGNED, Array, may_be_set

F32, F64 = np.dtype("f4"), np.dtype("f8")


def bits_of(x: Array) -> Array:
    return x.view(UNSIGNED[8 * x.itemsize])


def _quiet_bit(x: Array) -> int:
    return 1 << np.finfo(x.dtype).nmant - 1


def quiet(x: Array) -> Array:
    """A NaN, made quiet."""
    return (bits_of(x) | _quiet_bit(x)).view(x.dtype)


def is_signalling(x: Array) -> Array:
    return np.isnan(x) & (bits_of(x) & _quiet_bit(x) == 0)


def _is_tiny(x: Array) -> Array:
    return np.abs(x) < np.finfo(x.dtype).smallest_normal


def flush(x: Array) -> Array:
    """Subnormal numbers become zeros."""
    return np.where(_is_tiny(x), np.copysign(x.dtype.type(0), x), x)


def classify(x: Array, classes: Array) -> Array:
    """Whether the bit of x's class is set. From bit 0: sNaN, qNaN, -inf, -normal, -subnormal, -0, +0, ... +inf."""
    size = np.select([x == 0, _is_tiny(x), np.isfinite(x)], [0, 1, 2], 3)
    index = np.where(np.isnan(x), ~is_signalling(x), np.where(np.signbit(x), 5 - size, 6 + size))
    return classes >> index.astype(classes.dtype) & 1 != 0


def extreme(a: Array, b: Array, *, greatest: bool, nan: str) -> Array:
    """The lesser or greater, with -0 below +0. `nan` says which NaNs win: "all", "signalling" or "none"."""
    zeros = (np.bitwise_and if greatest else np.bitwise_or)(bits_of(a), bits_of(b)).view(a.dtype)
    result = np.where(a == b, zeros, np.where(a > b if greatest else a < b, a, b))
    a_nan, b_nan = np.isnan(a), np.isnan(b)
    if not (may_be_set(a_nan) or may_be_set(b_nan)):
        return result
    result = np.where(b_nan, np.where(a_nan, quiet(a), a), result)
    if nan == "all":
        result = np.where(a_nan, quiet(a), np.where(b_nan, quiet(b), result))
    if nan != "none":
        result = np.where(is_signalling(a), quiet(a), np.where(is_signalling(b), quiet(b), result))
    return result


def to_integer(x: Array, dtype: np.dtype[Any]) -> Array:
    """Truncates and saturates. NaN gives 0."""
    limits = np.iinfo(dtype)
    return np.clip(np.where(np.isnan(x), 0, x.astype(F64)), limits.min, limits.max).astype(dtype)


def to_half_toward_zero(x: Array) -> Array:
    nearest = x.astype(np.float16)
    return bits_of(nearest) - (np.abs(nearest.astype(F32)) > np.abs(x))


def saturated(function: Callable[..., Array], *operands: Array) -> Array:
    """The function's result as a half, which is the greatest where it would overflow. A true infinity stays."""
    result = function(*operands).astype(np.float16)
    is_exact = reduce(np.logical_or, map(np.isinf, operands), len(operands) == 1 and operands[0] == 0)
    return np.where(is_exact, result, np.clip(result, -65504, 65504))


def to_bfloat(x: Array) -> Array:
    bits = bits_of(x)
    return np.where(np.isnan(x), bits >> 16 | 0x40, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


def fraction(x: Array) -> Array:
    return np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0)))


def sine_of_turns(x: Array) -> Array:
    """Exact at each quarter of a turn."""
    part = np.where(x == 0, x, x - np.rint(x))
    return np.sin(2 * np.pi * np.where(np.abs(part) > 0.25, np.copysign(0.5, part) - part, part))


def ldexp(x: Array, exponent: Array) -> Array:
    return np.ldexp(x.astype(F64), np.clip(exponent.astype(np.int32), -5000, 5000)).astype(x.dtype)


def _with_first_nan(result: Array, operands: list[Array], otherwise: Any) -> Array:
    """Of two NaNs, NumPy keeps either, by the place in the array, and so does LLVM."""
    if not may_be_set(is_nan := np.isnan(result)):
        return result
    return np.where(is_nan, quiet(np.select([np.isnan(x) for x in operands], operands, otherwise)), result)


def add(a: Array, b: Array) -> Array:
    return _with_first_nan(total := a + b, [a, b], total)


def multiply(a: Array, b: Array) -> Array:
    return _with_first_nan(product := a * b, [a, b], product)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its exact error."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _add_to_odd(a: Array, b: Array) -> Array:
    """The sum, rounded to the odd neighbour if it is inexact, so that rounding it again does no harm."""
    total, error = _two_sum(a, b)
    inexact = (error != 0) & np.isfinite(total)
    toward_zero = bits_of(total) - (inexact & (np.signbit(error) != np.signbit(total)))
    return (toward_zero | inexact).view(F64)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product and its exact error, by Dekker's splitting."""
    a_high, b_high = ((scaled := x * (2.0**27 + 1)) - (scaled - x) for x in (a, b))
    a_low, b_low = a - a_high, b - b_high
    product = a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def fma(a: Array, b: Array, c: Array, scale: Array | None = None) -> Array:
    """(a * b + c) * 2**scale, rounded once. The first NaN among the operands is passed on."""
    return _with_first_nan(_fused(a, b, c, scale), [a, b, c], np.nan)


def _fused(a: Array, b: Array, c: Array, scale: Array | None) -> Array:
    scale = scale if scale is not None and (may_be_set(scale) if a.dtype != F64 else scale.any()) else None
    for operand in (a, b, c) if scale is None and a.itemsize > 2 else ():
        if hasattr(operand, "fma"):  # compiled code has an instruction for it, which NumPy lacks
            return operand.fma(a, b, c)
    if a.dtype != F64:
        total = _add_to_odd(a.astype(F64) * b.astype(F64), c.astype(F64))  # the product is exact
        return (total if scale is None else np.ldexp(total, scale)).astype(a.dtype)

    # Boldo and Melquiond's emulation, which is right wherever no step overflows or underflows.
    a, b, c, scale = np.broadcast_arrays(a, b, c, np.int32(0) if scale is None else scale)
    product, product_error = _two_product(a, b)
    total, total_error = _two_sum(c, product)
    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    result = np.where(ordinary, total + _add_to_odd(total_error, product_error), product + c)
    result = np.ldexp(np.where(ordinary & ~np.isfinite(c), c + c, result), scale)
    risky = ~np.isfinite(result) | (np.abs(product) < 2.0**-900) | ((scale != 0) & (np.abs(result) < 2.0**-1000))
    for place in zip(*np.nonzero(ordinary & np.isfinite(c) & risky), strict=True):
        exact = (Fraction(a[place]) * Fraction(b[place]) + Fraction(c[place])) * Fraction(2) ** int(scale[place])
        try:
            result[place] = float(exact)
        except OverflowError:
            result[place] = math.inf if exact > 0 else -math.inf
    return result


@cache
def _windows_of_two_over_pi() -> Array:
    """The 53 bits from each place on, of the 1,201 that the hardware keeps. Pi is by Machin's formula."""
    one = 1 << 1300

    def arccot(n: int) -> int:
        return sum(one // n**power // (power if power % 4 == 1 else -power) for power in range(1, 600, 2))

    bits = (one << 1202) // (16 * arccot(5) - 4 * arccot(239))
    return np.array([bits << place + 53 >> 1201 & (1 << 53) - 1 for place in range(1202)], F64)


def trig_preop(x: Array, segment: Array) -> Array:
    """A part of 2/pi, by which `sin` and `cos` reduce a large x. Bits that give only whole turns are skipped."""
    place = 53 * segment.astype(np.int32) + np.maximum(_exponent(x) - 1077, 0)
    return np.ldexp(_windows_of_two_over_pi()[np.minimum(place, 1201)], 128 * (_exponent(x) >= 1968) - 53 - place)


# Division is a Newton iteration between these three steps, which keep it clear of overflow and subnormal numbers.


def _exponent(x: Array) -> Array:
    info = np.finfo(x.dtype)
    return (bits_of(x) >> info.nmant & (1 << info.nexp) - 1).astype(np.int32)


def _scale_step(x: Array) -> int:
    return 64 if x.dtype == F32 else 128


def _division_scales(denominator: Array, numerator: Array) -> tuple[Array, Array]:
    """The powers of two, in steps, by which to scale each."""
    widest_gap, least_exponent = (96, 23) if numerator.dtype == F32 else (768, 53)
    gap = _exponent(numerator) - _exponent(denominator)
    huge_quotient, tiny_reciprocal = gap >= widest_gap, _is_tiny(1 / denominator)
    # Hardware also takes the least normal quotients for tiny, where AMD's pseudocode does not.
    tiny_quotient = _is_tiny(numerator / denominator) | (gap <= np.finfo(numerator.dtype).minexp)
    cases = [
        (huge_quotient, 1, 0),
        (_is_tiny(denominator), 1, 1),
        (tiny_reciprocal & tiny_quotient, -1, 0),
        (tiny_reciprocal, -1, -1),
        (tiny_quotient, 0, 1),
        (_exponent(numerator) <= least_exponent, 1, 1),
    ]
    conditions, for_denominator, for_numerator = zip(*cases, strict=True)
    return np.select(conditions, for_denominator), np.select(conditions, for_numerator)


def div_scale(x: Array, denominator: Array, numerator: Array) -> Array:
    for_denominator, for_numerator = _division_scales(denominator, numerator)
    scaled = ldexp(x, np.where(x == denominator, for_denominator, for_numerator) * _scale_step(x))
    return np.where((numerator == 0) | (denominator == 0), np.nan, scaled)


def div_scale_flag(result: Array, x: Array, denominator: Array, numerator: Array) -> Array:
    """Whether the quotient comes out scaled. Hardware also sets it where a zero makes the result NaN."""
    for_denominator, for_numerator = _division_scales(denominator, numerator)
    return (
        (for_denominator != for_numerator) | (numerator == 0) | (denominator == 0) | (np.isnan(result) & ~np.isnan(x))
    )


def div_fmas(a: Array, b: Array, c: Array, is_scaled: Array) -> Array:
    return fma(a, b, c, (np.where(np.abs(c) >= 2, 1, -1) * _scale_step(c) * is_scaled).astype(np.int32))


def div_fixup(quotient: Array, denominator: Array, numerator: Array) -> Array:
    info = np.finfo(quotient.dtype)
    special = ~np.isfinite(numerator) | ~np.isfinite(denominator) | (numerator == 0) | (denominator == 0)
    size = np.abs(quotient)
    if quotient.dtype in (F32, F64):  # a quotient of halves is computed in single precision, and stays in range
        vanishes = _exponent(numerator) - _exponent(denominator) < info.minexp - info.nmant - 1
        size = np.where(vanishes, 0, np.where(np.isnan(quotient), np.inf, size))
    signed = np.where(np.signbit(numerator) != np.signbit(denominator), -size, size)
    return np.where(special, numerator / denominator, signed)
